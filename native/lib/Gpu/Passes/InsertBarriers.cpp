// Keeps accesses to global memory in source order where different threads may touch one address.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

class BarrierPlacer {
public:
  explicit BarrierPlacer(const Schedule &schedule) : schedule(schedule) {}

  void visit(Block &block) {
    for (Operation &op : block) {
      if (isa<mem::BarrierOp>(op))
        open.clear();
      else if (auto access = dyn_cast<mem::AccessOpInterface>(op))
        order(access);
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        visitBranch(branch);
      else if (isa<LoopLikeOpInterface>(op))
        visitLoop(&op);
      else if (auto roles = dyn_cast<sched::RolesOp>(op))
        visit(roles.getConsumer().front());
      else if (isa<tt::MapElementwiseOp>(op))
        visitMap(&op);
    }
  }

private:
  /// An access that some thread may not have made yet, and the loop whose earlier trip made it.
  using Open = std::pair<mem::AccessOpInterface, Operation *>;

  void visitBranch(scf::IfOp branch) {
    auto before = open;
    visit(*branch.thenBlock());
    std::swap(before, open);
    if (branch.elseBlock() != nullptr)
      visit(*branch.elseBlock());
    open.set_union(before);
  }

  void visitLoop(Operation *loop) {
    // Barriers that only concern what came before go in front of the loop.
    SmallVector<mem::AccessOpInterface> inside;
    loop->walk([&](mem::AccessOpInterface access) { inside.push_back(access); });
    if (llvm::any_of(inside, [&](mem::AccessOpInterface access) { return mustWait(access); }))
      insertBefore(loop);
    auto before = open;
    for (mem::AccessOpInterface access : inside)
      if (!schedule.aliasing.readsConstantMemory(access))
        open.insert({access, loop});
    for (Region &region : loop->getRegions()) {
      visit(region.front());
      before.set_union(open);
    }
    open = before;
  }

  /// An element is one thread's, and nothing orders it with the others.
  void visitMap(Operation *map) {
    SmallVector<mem::AccessOpInterface> inside;
    map->walk([&](mem::AccessOpInterface access) {
      if (!schedule.aliasing.readsConstantMemory(access))
        inside.push_back(access);
    });
    if (llvm::any_of(inside, [&](mem::AccessOpInterface access) { return mustWait(access); }))
      insertBefore(map);
    for (mem::AccessOpInterface access : inside)
      open.insert({access, nullptr});
  }

  void order(mem::AccessOpInterface access) {
    if (schedule.aliasing.readsConstantMemory(access))
      return;
    if (mustWait(access))
      insertBefore(access);
    open.insert({access, nullptr});
  }

  void insertBefore(Operation *op) {
    OpBuilder(op).create<mem::BarrierOp>(op->getLoc());
    open.clear();
  }

  bool mustWait(mem::AccessOpInterface access) const {
    if (schedule.aliasing.readsConstantMemory(access))
      return false;
    return llvm::any_of(open, [&](Open earlier) {
      return schedule.aliasing.mayAlias(earlier.first, access) && !commute(earlier.first, access) &&
             !staysInThread(earlier, access) &&
             !(sharesLanes(earlier.first, access) && tripsAreApart(access, earlier.second));
    });
  }

  static bool commute(Operation *a, Operation *b) {
    if (isa<mem::LoadOp>(a) && isa<mem::LoadOp>(b))
      return true;
    auto first = dyn_cast<mem::AtomicRMWOp>(a);
    auto second = dyn_cast<mem::AtomicRMWOp>(b);
    return first && second && a->use_empty() && b->use_empty() &&
           first.getElementType() == second.getElementType() &&
           first.getKind() == second.getKind() && first.getKind() < tt::RMWOp::Exchange;
  }

  static bool sharesLanes(mem::AccessOpInterface a, mem::AccessOpInterface b) {
    return a.getOffset() == b.getOffset() && a.getKnownArgument() &&
           a.getKnownArgument() == b.getKnownArgument() && a.getElementType() == b.getElementType();
  }

  /// Whether each address that both touch is touched by one and the same thread.
  bool staysInThread(Open earlier, mem::AccessOpInterface access) const {
    auto [first, loop] = earlier;
    if (first->getParentOfType<tt::MapElementwiseOp>() ||
        access->getParentOfType<tt::MapElementwiseOp>())
      return false;
    // The first thread alone touches a single element of memory that can change.
    if (indexWidth(first.getOffset()) == 0 && indexWidth(access.getOffset()) == 0)
      return true;
    const LinearMap &threads = schedule.threadsOf(access);
    auto isPassedOn = [&](Operation *op) {
      return op->hasAttr(attribute::slabAxis) ||
             (isa<mem::StoreOp>(op) && op->hasAttr(attribute::skewed));
    };
    return !isPassedOn(first) && !isPassedOn(access) && sharesLanes(first, access) &&
           schedule.threadsOf(first) == threads && threads.ignored() == 0 &&
           schedule.coalescing().isOneToOne(access, loop);
  }

  const Schedule &schedule;
  llvm::SetVector<Open> open;
};

} // namespace

void insertBarriers(const Schedule &schedule) {
  BarrierPlacer(schedule).visit(schedule.function->getRegion(0).front());
}

} // namespace nereid::gpu
