// Each warp repeats a program's scalar work and adds a step to its reductions, and takes a place
// that another program could have. So a warp should have enough elements to be worth that.

#include "Analysis/Loops.h"
#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {

/// In a thread; and the same where the kernel has a reduction or a scan.
constexpr uint64_t fewestElements = 2;
constexpr uint64_t fewestCombined = 8;
/// The same where no loop repays a warp's start, or where programs wait for one another and keep
/// their places meanwhile.
constexpr uint64_t fewestInOnePass = 16;
/// Threads that each move less cannot keep memory busy.
constexpr uint64_t fewestBytes = 8;
/// A program with fewer warps cannot keep a processor busy by itself.
constexpr uint64_t schedulers = 4;
/// A processor holds 32 programs, which need so many warps each to fill it.
constexpr uint64_t fillingWarps = 2;
/// With so many in each thread, and a producer, a processor has registers for only one program.
constexpr uint64_t crowdingSums = 192;
constexpr int64_t twoGroupsRows = 128;

/// Rows of at most so many bytes, if they start anywhere, have a large share of partial sectors.
constexpr uint64_t shortRowBytes = 128;
/// With so many warps in each, a processor runs at most eight programs.
constexpr uint64_t sparseWarps = 8;

/// Neighbouring programs then write the rest of those sectors. The more programs run at once, the
/// further apart in time the parts reach the L2 cache, and the longer it takes over them.
static bool storesPartialSectors(const Schedule &schedule, mem::AccessOpInterface access) {
  if (!isa<mem::StoreOp>(access))
    return false;
  const Coalescing &coalescing = schedule.coalescing();
  size_t run = coalescing.run(access).size();
  uint64_t rowBytes = uint64_t{accessBytes(access)} << run;
  return run != 0 && run < indexWidth(access.getOffset()) && rowBytes <= shortRowBytes &&
         accessBytes(access) << coalescing.vector(access).size() <
             std::min<uint64_t>(rowBytes, chunkBytes);
}

/// It then takes so little of the program's time that one whole vector is enough for a thread.
static bool followsLongLoop(Operation *op) {
  for (Operation *earlier = op->getPrevNode(); earlier != nullptr; earlier = earlier->getPrevNode())
    if (isa<scf::ForOp, tt::ReduceOp, tt::ScanOp>(earlier))
      return isa<scf::ForOp>(earlier) && !isShortLoop(earlier);
  return false;
}

/// Sums that fill a warp group's registers leave it alone on the processor, with nothing to run
/// while it waits. Two groups can halve the rows.
static bool needsSecondGroup(const Schedule &schedule) {
  if (!schedule.target.hasWarpGroups || 2 * schedule.warps != twoGroupsWarps)
    return false;
  llvm::DenseMap<Operation *, uint64_t> sums;
  bool needs = false;
  WalkResult walk = schedule.function->walk([&](Operation *op) {
    if (isa<tt::InlineAsmOp>(op))
      return WalkResult::interrupt();
    auto dot = dyn_cast<tt::DotOp>(op);
    if (!dot || !isa<LoopLikeOpInterface>(op->getParentOp()))
      return WalkResult::advance();
    uint64_t &registers = sums[op->getParentOp()];
    registers += uint64_t{1} << indexWidth(dot) >> schedule.threadBits();
    needs |= registers >= crowdingSums;
    return shapeOf(dot).front() >= twoGroupsRows ? WalkResult::advance() : WalkResult::interrupt();
  });
  return needs && !walk.wasInterrupted();
}

void chooseWarps(const Schedule &schedule) {
  if (needsSecondGroup(schedule))
    return attribute::setNumber(schedule.function, attribute::warps, twoGroupsWarps);
  uint64_t elements = 1;
  uint64_t bytes = 1;
  bool combines = false;
  bool combinesOften = false;
  bool loops = false;
  bool waits = false;
  bool takesAll = false;
  bool sharesSectors = false;
  schedule.function->walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      elements = std::max<uint64_t>(elements, indexBits(operand) + 1);
    if (auto access = dyn_cast<mem::AccessOpInterface>(op)) {
      bytes = std::max(bytes, uint64_t{accessBytes(access)} << indexWidth(access.getOffset()));
      sharesSectors |= storesPartialSectors(schedule, access);
    }
    combines |= isa<tt::ReduceOp, tt::ScanOp>(op);
    combinesOften |= isa<tt::ReduceOp, tt::ScanOp>(op) && !followsLongLoop(op);
    loops |= isa<LoopLikeOpInterface>(op);
    waits |= isa<mem::AtomicRMWOp, mem::AtomicCASOp>(op) && op->getParentOfType<scf::WhileOp>();
    // A product has its own rules, and assembly may count on the threads that it has asked for.
    takesAll |= isa<tt::DotOp, tt::InlineAsmOp>(op);
    // An element with control flow of its own is work enough for a thread. Sines have some.
    takesAll |= isa<tt::MapElementwiseOp>(op) ||
                (isa<math::SinOp, math::CosOp, math::TanOp>(op) &&
                 op->getParentOfType<LoopLikeOpInterface>() && isTile(op->getResult(0))) ||
                (isa<LoopLikeOpInterface>(op) && op->getParentOfType<tt::ReduceOp>());
  });
  uint64_t inLane = elements / schedule.target.warpSize();
  uint64_t warps = inLane / fewestElements;
  uint64_t moving = bytes / schedule.target.warpSize() / fewestBytes;
  uint64_t worthwhile = moving;
  if (combines)
    worthwhile = inLane / (waits || !loops ? fewestInOnePass : fewestCombined);
  if (combines && !combinesOften)
    worthwhile = std::max(worthwhile, bytes / schedule.target.warpSize() / chunkBytes);
  uint64_t least = combines ? std::clamp(moving, fillingWarps, schedulers) : schedulers;
  warps = std::min(warps, std::max(worthwhile, least));
  uint64_t most = schedule.warps;
  if (sharesSectors && !combines && !loops)
    most = std::max(most, sparseWarps);
  if (!takesAll)
    attribute::setNumber(schedule.function, attribute::warps, std::clamp<uint64_t>(warps, 1, most));
}

} // namespace nereid::gpu
