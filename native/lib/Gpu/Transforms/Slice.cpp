#include "Gpu/Transforms/Slice.h"

#include "Analysis/Views.h"
#include "Gpu/Schedule/Attributes.h"

#include <mlir/IR/Iterators.h>

using namespace mlir;

namespace nereid::gpu {

Slice uniformSlice(tt::FuncOp function) {
  return {function, [](Operation *op) { return !isa<tt::GetProgramIdOp>(op); }};
}

bool programsAreEquallyLong(tt::FuncOp function) {
  Slice bounds = uniformSlice(function);
  return !function
              .walk([&](LoopLikeOpInterface loop) {
                auto counted = dyn_cast<scf::ForOp>(*loop);
                return counted && bounds.add({counted.getLowerBound(), counted.getUpperBound(),
                                              counted.getStep()})
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              })
              .wasInterrupted();
}

void eraseDeadOperations(tt::FuncOp function) {
  function.getBody().walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

bool Slice::add(ValueRange needed) {
  llvm::append_range(pending, needed);
  return drain();
}

bool Slice::reach(Operation *op) {
  operations.insert(op);
  return enter(op->getParentOp()) && drain();
}

bool Slice::tryToInclude(Operation *op) {
  Slice larger = *this;
  if (!larger.reach(op) || !larger.add(op->getOperands()))
    return false;
  *this = std::move(larger);
  return true;
}

void Slice::clone(TileBuilder &b, Block &block, IRMapping &mapping, Value guard) const {
  for (Operation &op : block.without_terminator()) {
    if (!contains(&op))
      continue;
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op)) {
      cloneControl(b, &op, mapping, guard);
      continue;
    }
    Operation *copy = b.clone(op, mapping);
    if (!guard)
      continue;
    TileBuilder before(copy);
    auto restrict = [&](OpOperand &condition) {
      condition.set(before.createOrFold<arith::AndIOp>(
          before.spread(guard, condition.get().getType()), condition.get()));
    };
    if (auto load = dyn_cast<mem::LoadOp>(copy))
      restrict(load.getMaskMutable());
    else if (auto start = dyn_cast<sched::StartLoadOp>(copy))
      restrict(start.getGuardMutable());
  }
}

void Slice::cloneControl(TileBuilder &b, Operation *op, IRMapping &mapping, Value guard) const {
  auto counted = dyn_cast<scf::ForOp>(op);
  auto tested = dyn_cast<scf::WhileOp>(op);
  // The values that an operation passes its last operands on to, and those that its results are.
  auto receiversOf = [&](Operation *passing) -> ValueRange {
    if (counted)
      return counted.getRegionIterArgs();
    if (tested)
      return isa<scf::ConditionOp>(passing) ? tested.getAfterArguments()
                                            : tested.getBeforeArguments();
    return passing == op ? ValueRange() : op->getResults();
  };
  auto operandsOf = [&](Operation *passing) {
    ValueRange receivers = receiversOf(passing);
    size_t fixed = passing->getNumOperands() - receivers.size();
    SmallVector<Value> kept;
    for (auto [position, operand] : llvm::enumerate(passing->getOperands()))
      if (position < fixed || contains(receivers[position - fixed]))
        kept.push_back(mapping.lookupOrDefault(operand));
    return kept;
  };
  SmallVector<Value> results;
  for (auto [result, name] :
       llvm::zip_equal(op->getResults(), receiversOf(op->getRegion(0).front().getTerminator())))
    if (contains(name))
      results.push_back(result);

  Operation *copy = b.insert(Operation::create(op->getLoc(), op->getName(),
                                               ValueRange(results).getTypes(), operandsOf(op),
                                               NamedAttrList(), nullptr, {}, op->getNumRegions()));
  attribute::inherit(op, copy);
  mapping.map(results, copy->getResults());
  OpBuilder::InsertionGuard restore(b);
  for (auto [region, copied] : llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    for (Block &block : region) {
      Block *body = b.createBlock(&copied);
      for (BlockArgument argument : block.getArguments())
        if (contains(argument) || (counted && argument == counted.getInductionVar()))
          mapping.map(argument, body->addArgument(argument.getType(), argument.getLoc()));
      clone(b, block, mapping, guard);
      Operation *end = block.getTerminator();
      b.insert(Operation::create(end->getLoc(), end->getName(), {}, operandsOf(end),
                                 NamedAttrList(), nullptr, {}, 0));
    }
  }
}

bool Slice::canSkipAhead(scf::ForOp loop) const {
  return llvm::all_of(loop.getRegionIterArgs(), [&](BlockArgument carried) {
    return !contains(carried) || (!isTile(carried) && constantIncrement(loop, carried));
  });
}

bool Slice::drain() {
  while (!pending.empty())
    if (!follow(pending.pop_back_val()))
      return false;
  return true;
}

bool Slice::enter(Operation *op) {
  for (; op != scope && operations.insert(op).second; op = op->getParentOp()) {
    if (!admits(op))
      return false;
    if (auto loop = dyn_cast<scf::ForOp>(op))
      pending.append({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      pending.push_back(loop.getConditionOp().getCondition());
    else
      llvm::append_range(pending, op->getOperands());
  }
  return true;
}

bool Slice::follow(Value value) {
  Operation *owner = ownerOf(value);
  if (!scope->isAncestor(owner)) {
    given.insert(value);
    return true;
  }
  if (!values.insert(value).second)
    return true;
  llvm::append_range(pending, passedInto(value));
  return enter(owner);
}

} // namespace nereid::gpu
