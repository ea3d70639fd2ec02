// Left alone, the assembler takes all the registers that it can use. With a product or a reduction
// on many warps, that leaves one program on a processor, and nothing to hide its waits behind.

#include "Analysis/Proven.h"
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

/// Whether the producer's lone warp may be all that keeps a third program off the processor.
static bool nearlyFitsThrice(const Schedule &schedule) {
  // Each of the four schedulers has its own registers, so warps take them in fours.
  unsigned limit = Target::registersInProcessor / llvm::alignTo(3 * schedule.threads(), 4 * 32);
  unsigned estimate = estimateRegisters(schedule);
  return !schedule.function->hasAttr(proven::oneWave) && estimate > limit &&
         estimate <= limit * 17 / 16;
}

/// A producer that gathers, or has many tiles to find, spills with only its least share.
static void shareWithProducer(const Schedule &schedule) {
  // Registers change hands eight at a time.
  constexpr unsigned unit = 8;
  if (schedule.warps == twoGroupsWarps &&
      registersAtProducts(schedule) + unit <= schedule.registerLimit())
    attribute::setNumber(schedule.function, attribute::spareRegisters, 2 * unit);
}

void limitRegisters(const Schedule &schedule) {
  // What the driver keeps for each block is counted in the limit of one only.
  constexpr unsigned reservedBytes = 1024;
  if (schedule.roles && sched::RolesOp(schedule.roles).getWarps() > 1)
    return shareWithProducer(schedule);
  unsigned fitting = (schedule.target.sharedBytes + reservedBytes) /
                     (attribute::number(schedule.function, attribute::sharedUsed) + reservedBytes);
  unsigned wanted = 1;
  if (schedule.roles)
    wanted = fitting >= 3 && nearlyFitsThrice(schedule) ? 3 : 1;
  else if (schedule.target.isAmd() || schedule.warps < twoGroupsWarps)
    return;
  else if (!schedule.products.empty())
    wanted = residentPrograms(schedule);
  else if (nearlyFitsTwice(schedule))
    wanted = 2;
  if (unsigned blocks = std::min(wanted, fitting); blocks > 1)
    attribute::setNumber(schedule.function, attribute::residentBlocks, blocks);
}

} // namespace nereid::gpu
