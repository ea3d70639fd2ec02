#include "Gpu/Schedule/ScratchNeeds.h"

#include "Analysis/Views.h"
#include "Dialect/Extensions.h"
#include "Gpu/Schedule/Conversions.h"
#include "Gpu/Schedule/Reduction.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

uint64_t bytesOf(Value value, uint32_t indexBits) {
  return uint64_t{elementBytes(value)} << llvm::popcount(indexBits);
}

uint64_t bytesOf(Value value) { return bytesOf(value, indexBits(value)); }

class NeedFinder {
public:
  explicit NeedFinder(const Schedule &schedule) : schedule(schedule) {}

  ScratchNeed find(Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<sched::ConvertOp, tt::ReduceOp, tt::ScanOp, tt::MapElementwiseOp, tt::CountingSortOp,
              scf::WhileOp>([&](auto known) { add(known); })
        .Case([&](tt::GatherOp gather) { addWhole(bytesOf(gather.getSrc())); })
        .Case([&](tt::HistogramOp histogram) { addWhole(bytesOf(histogram)); })
        .Case<mem::AtomicRMWOp, mem::AtomicCASOp>([&](Operation *) {
          if (!op->use_empty())
            handOut(op->getResult(0), schedule.threadsOf(op));
        });
    if (op->hasAttr(attribute::readByOne) && isa<mem::LoadOp>(op))
      handOut(op->getResult(0), schedule.threadsOf(op));
    for (OpResult result : op->getResults())
      if (isTakenFromFirstThread(result))
        handOut(result, schedule.layoutOf(result).threads);
    return need;
  }

private:
  void addWhole(uint64_t bytes) {
    need.pieces.push_back(bytes);
    need.isDivisible = false;
    need.meets = true;
  }

  void exchange(Value tile, const Layout &from, const LinearMap &to) {
    need.pieces.push_back(bytesOf(tile, from.indexBits));
    need.meets |= !staysInWarps(from.threads, to, from.indexBits, schedule.target.laneBits);
  }

  /// From the first of the threads that hold copies to the others.
  void handOut(Value value, const LinearMap &threads) {
    if (threads.ignored() != 0)
      exchange(value, {threads, indexBits(value)}, threads);
  }

  void add(sched::ConvertOp convert) {
    uint32_t alike = schedule.coalescing().constantBits(convert.getSource());
    Layout from = schedule.layoutOf(convert.getSource()).without(alike);
    LinearMap to = schedule.layoutOf(convert).without(alike).threads;
    if (!needsNoExchange(from.threads, to))
      exchange(convert, from, to);
  }

  void add(tt::ReduceOp reduce) {
    Reduction plan(schedule, reduce);
    if (!needsNoExchange(plan.partial.threads, plan.gathered))
      for (Value source : reduce.getSrcs())
        exchange(source, plan.partial, plan.gathered);
  }

  /// The warps learn one another's totals, for a few bits of the axis at a time.
  void add(tt::ScanOp scan) {
    Value first = scan.getSrcs().front();
    uint32_t axis = axisMap(first, scan.getAxis()).reach();
    LinearMap threads = schedule.threadsOf(scan);
    SmallVector<uint32_t> inWarps =
        bitsOf(LinearMap(threads.columns().drop_front(schedule.target.laneBits)).reach() & axis);
    for (size_t next = 0; next < inWarps.size(); next += maxWarpBitsInRegisters)
      for (Value source : scan.getSrcs())
        need.pieces.push_back(bytesOf(source, indexBits(first) & ~(axis & (inWarps[next] - 1))));
    need.meets = !inWarps.empty();
  }

  void add(tt::MapElementwiseOp map) {
    for (Value result : map.getResults())
      if (!result.use_empty())
        handOut(result, layoutOfElements(schedule, map).threads);
  }

  void add(tt::CountingSortOp sort) {
    addWhole(bytesOfCounts(schedule.warps, sort.getWidth()));
    for (Value source : sort.getSrcs())
      addWhole(bytesOf(source));
  }

  void add(scf::WhileOp loop) {
    if (loop->hasAttr(attribute::spins))
      addWhole(spinSlotBytes * (1 + llvm::count_if(loop.getResults(), [](Value result) {
                                  return !result.use_empty();
                                })));
  }

  const Schedule &schedule;
  ScratchNeed need;
};

} // namespace

ScratchNeed scratchFor(const Schedule &schedule, Operation *op) {
  return NeedFinder(schedule).find(op);
}

bool isTakenFromFirstThread(OpResult result) {
  auto assembly = dyn_cast<tt::InlineAsmOp>(result.getOwner());
  if (!assembly)
    return isa<mem::ClockOp>(result.getOwner());
  return !isTile(result) && !assembly.getPure() && !result.use_empty() &&
         !assembly->getParentOfType<tt::ReduceOp>() && !assembly->getParentOfType<tt::ScanOp>();
}

} // namespace nereid::gpu
