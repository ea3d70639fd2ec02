#include "Gpu/Schedule/Reduction.h"

#include "Analysis/Views.h"

namespace nereid::gpu {

Reduction::Reduction(const Schedule &schedule, tt::ReduceOp reduce)
    : axis(axisMap(reduce.getSrcs().front(), reduce.getAxis()).reach()),
      source{schedule.threadsOf(reduce), indexBits(reduce.getSrcs().front())},
      partial(source.without(axis & source.registerBits())),
      gathered(LinearMap::spread(source.indexBits & ~axis)
                   .after(schedule.layoutOf(reduce.getResult().front()).threads)) {
  unsigned laneBits = schedule.target.laneBits;
  LinearMap warps(source.threads.columns().drop_front(laneBits));
  for (unsigned lane = 0; lane < laneBits; ++lane) {
    uint32_t bit = source.threads[lane] & axis;
    if (bit == 0)
      continue;
    uint32_t spare = partial.registerBits();
    // What goes through shared memory anyway may be scattered in any way.
    partial.threads.set(lane, (warps.reach() & axis) != 0 ? llvm::bit_floor(spare)
                                                          : gathered[lane] & spare);
    partial.indexBits &= ~bit;
  }
  // The bits that number warps go to registers, and then to idle lanes.
  unsigned moved = 0;
  for (uint32_t bit : warps.columns()) {
    unsigned idleLane = llvm::countr_zero(gathered.ignored());
    if ((bit & axis) != 0 && ++moved > maxWarpBitsInRegisters && idleLane < laneBits)
      gathered.set(idleLane, bit);
  }
}

bool bearsChains(mlir::Operation *op) {
  return llvm::all_of(op->getOperandTypes(), [](mlir::Type type) {
    mlir::Type element = mlir::getElementTypeOrSelf(type);
    return element.isInteger() || element.getIntOrFloatBitWidth() >= 32;
  });
}

uint32_t scannedInTurn(tt::ScanOp scan, const Layout &layout) {
  uint32_t bits = 0;
  for (uint32_t bit : bitsOf(axisMap(scan.getSrcs().front(), scan.getAxis()).reach())) {
    if ((bit & layout.registerBits()) == 0 || llvm::popcount(bits) == maxBitsInTurn)
      break;
    bits |= bit;
  }
  return bearsChains(scan) ? bits : 0;
}

} // namespace nereid::gpu
