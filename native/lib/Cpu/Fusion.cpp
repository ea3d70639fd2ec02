#include "Cpu/Fusion.h"

#include "Cpu/Arrangement.h"
#include "Element/ElementEmitter.h"

using namespace mlir;

namespace nereid::cpu {
namespace {

constexpr unsigned cheapEnough = 48;
/// Elements are computed by recursion.
constexpr unsigned deepestFusion = 256;

unsigned ownCost(Operation *op) {
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return matchPattern(op->getOperand(1), m_Constant()) ? 8 : cheapEnough + 1;
  if (isa<arith::DivFOp, arith::RemFOp, tt::PreciseDivFOp, tt::PreciseSqrtOp,
          tt::ExternElementwiseOp>(op) ||
      (isa<math::MathDialect>(op->getDialect()) && !isa<math::AbsFOp, math::AbsIOp>(op)))
    return cheapEnough + 1;
  bool computesFloats = ElementEmitter::isElementwise(op) && op->getNumOperands() > 0 &&
                        !getElementTypeOrSelf(op->getResult(0)).isInteger();
  return computesFloats ? 12 : 1;
}

} // namespace

Fusion::Fusion(tt::FuncOp kernel) {
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) { priceOperation(op); });
  kernel.walk([&](Block *block) { planBlock(*block); });
}

bool Fusion::canFuse(Operation *op) const {
  return op->getNumResults() > 0 && isa<RankedTensorType>(op->getResult(0).getType()) &&
         (ElementEmitter::isElementwise(op) ||
          isa<tt::MakeRangeOp, tt::SplatOp, tt::ExpandDimsOp, tt::ReshapeOp, tt::BroadcastOp,
              tt::TransOp, tt::SplitOp, tt::JoinOp>(op)) &&
         (!turnsRows(op) || readsNoBuffer(op->getOperand(0)));
}

bool Fusion::readsNoBuffer(Value value) const {
  return !isa<RankedTensorType>(value.getType()) || selfContained.contains(value.getDefiningOp());
}

void Fusion::priceOperation(Operation *op) {
  if (!canFuse(op))
    return;
  unsigned cost = ownCost(op);
  for (Value operand : op->getOperands())
    cost += costs.lookup(operand.getDefiningOp());
  if (cost > cheapEnough)
    return;
  costs[op] = cost;
  if (llvm::all_of(op->getOperands(), [&](Value operand) { return readsNoBuffer(operand); }))
    selfContained.insert(op);
}

Fusion::Consumer Fusion::consumerOf(Operation *op) const {
  std::optional<Consumer> only;
  for (OpOperand &use : op->getUses()) {
    Operation *user = use.getOwner();
    Consumer consumer{user};
    if (isFused(user)) {
      consumer = fused.lookup(user);
      // These read each element more than once, and those read them in another order.
      if (isa<tt::BroadcastOp, tt::SplitOp>(user))
        consumer.loop = nullptr;
      else if (consumer.loop != nullptr && isa<tt::TransOp, tt::JoinOp>(user))
        consumer.loop = user;
    } else if (isa<tt::DotOp>(user) || isa<scf::SCFDialect>(user->getDialect())) {
      consumer.loop = &use;
    }
    if (user->getBlock() != op->getBlock() || (only && only->loop != consumer.loop))
      return {};
    only = {consumer.loop, std::max(consumer.depth + 1, only.value_or(Consumer()).depth)};
  }
  return only && only->depth < deepestFusion ? *only : Consumer();
}

Operation *Fusion::lastReaderOf(Operation *op, ValueRange values) const {
  Operation *last = op;
  for (Value value : values)
    for (Operation *user : value.getUsers()) {
      Operation *reader = op->getBlock()->findAncestorOpInBlock(*user);
      if (isFused(reader))
        reader = lastReaders.lookup(reader);
      if (last->isBeforeInBlock(reader))
        last = reader;
    }
  return last;
}

void Fusion::planBlock(Block &block) {
  for (Operation &op : llvm::reverse(block)) {
    Consumer consumer = canFuse(&op) ? consumerOf(&op) : Consumer();
    if (consumer.loop != nullptr || costs.contains(&op)) {
      lastReaders[&op] = lastReaderOf(&op, op.getResults());
      fused[&op] = consumer;
      continue;
    }
    for (Value result : op.getResults())
      if (isa<RankedTensorType>(result.getType()))
        dead[lastReaderOf(&op, result)].push_back(result);
  }
}

bool Fusion::isFoldedAtOnce(Operation *op) const {
  Operation *last = lastReaderOf(op, op->getResults());
  if (!isa<tt::ScanOp, tt::ReduceOp>(last))
    return false;
  for (Operation *between = op->getNextNode(); between != last; between = between->getNextNode())
    if (!isFused(between) &&
        !(isMemoryEffectFree(between) && between->getNumRegions() == 0 &&
          llvm::none_of(between->getOperandTypes(), llvm::IsaPred<RankedTensorType>)))
      return false;
  return true;
}

ArrayRef<Value> Fusion::deadAfter(Operation *op) const {
  auto found = dead.find(op);
  return found == dead.end() ? ArrayRef<Value>() : found->second;
}

} // namespace nereid::cpu
