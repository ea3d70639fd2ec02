// Left alone, the assembler takes all the registers that it can use. With a product or a reduction
// on many warps, that leaves one program on a processor, and nothing to hide its waits behind.

#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Occupancy.h"

namespace nereid::gpu {

/// Of a kernel with no product.
static bool nearlyFitsTwice(const Schedule &schedule) {
  // Smaller programs come at least in pairs anyway, and larger ones have too few registers for it.
  constexpr unsigned pairedThreads = 512;
  constexpr unsigned limit = Target::registersInProcessor / (2 * pairedThreads);
  bool combines = false;
  // A kernel with a loop is mostly launched with one program for each processor.
  bool loops = false;
  schedule.function->walk([&](mlir::Operation *op) {
    combines |= mlir::isa<tt::ReduceOp, tt::ScanOp>(op);
    loops |= mlir::isa<mlir::LoopLikeOpInterface>(op);
  });
  if (!combines || loops || schedule.threads() != pairedThreads)
    return false;
  // The assembler saves some by changing the order. Far under the limit, it would take more.
  unsigned tiles = registersInTiles(schedule);
  return tiles > limit * 3 / 4 && tiles <= limit * 3 / 2;
}

/// A producer that gathers, or has many tiles to find, spills with only its least share.
static void shareWithProducer(const Schedule &schedule) {
  // Registers change hands eight at a time.
  constexpr unsigned unit = 8;
  if (sched::RolesOp(schedule.roles).getWarps() > 1 && schedule.warps == twoGroupsWarps &&
      registersAtProducts(schedule) + unit <= schedule.registerLimit())
    attribute::setNumber(schedule.function, attribute::spareRegisters, 2 * unit);
}

void limitRegisters(const Schedule &schedule) {
  // What the driver keeps for each block is counted in the limit of one only.
  constexpr unsigned reservedBytes = 1024;
  if (schedule.roles)
    return shareWithProducer(schedule);
  if (schedule.target.isAmd() || schedule.warps < twoGroupsWarps)
    return;
  unsigned wanted = nearlyFitsTwice(schedule) ? 2 : 1;
  if (!schedule.products.empty())
    wanted = residentPrograms(schedule);
  unsigned fitting = (schedule.target.sharedBytes + reservedBytes) /
                     (attribute::number(schedule.function, attribute::sharedUsed) + reservedBytes);
  if (unsigned blocks = std::min(wanted, fitting); blocks > 1)
    attribute::setNumber(schedule.function, attribute::residentBlocks, blocks);
}

} // namespace nereid::gpu
