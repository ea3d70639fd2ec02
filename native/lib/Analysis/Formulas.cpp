#include "Analysis/Formulas.h"

#include "Analysis/Views.h"
#include "Dialect/Sched.h"
#include "Element/ElementEmitter.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace nereid {

/// Formulas are evaluated by recursion, and again for each layout; long ones are better kept.
constexpr unsigned maxFormulaDepth = 12;
/// An address gains more from being one: it can be a box, and be worked out for later trips.
constexpr unsigned maxAddressDepth = 48;

llvm::SetVector<Value> addressTiles(Operation *function) {
  llvm::SetVector<Value> tiles;
  function->walk([&](mem::AccessOpInterface access) {
    tiles.insert_range(std::array{access.getArgument(), access.getOffset(), access.getMask()});
  });
  for (size_t next = 0; next < tiles.size(); ++next)
    if (Operation *op = tiles[next].getDefiningOp();
        op != nullptr && isTile(tiles[next]) && (isPointwise(op) || viewOf(tiles[next])))
      tiles.insert_range(op->getOperands());
  return tiles;
}

bool isPointwise(Operation *op) {
  return isa<tt::JoinOp>(op) || (!isa<arith::ConstantOp>(op) && ElementEmitter::isElementwise(op));
}

Formulas::Formulas(Operation *function, function_ref<bool(Operation *)> isLookedUp) {
  llvm::SetVector<Value> addresses = addressTiles(function);
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getNumResults() == 0 || !isTile(op->getResult(0)))
      return;
    bool isView = viewOf(op->getResult(0)).has_value();
    if (!isView && !isPointwise(op) &&
        !isa<arith::ConstantOp, tt::MakeRangeOp, sched::LookupOp>(op) &&
        !(isLookedUp && isLookedUp(op)))
      return;
    unsigned depth = 0;
    for (Value operand : op->getOperands()) {
      if (isTile(operand) && !contains(operand))
        return;
      depth = std::max(depth, depths.lookup(operand) + (isView ? 0 : 1));
    }
    if (isView || isa<sched::LookupOp>(op) ||
        depth <= (addresses.contains(op->getResult(0)) ? maxAddressDepth : maxFormulaDepth))
      for (Value result : op->getResults())
        depths[result] = depth;
  });
}

} // namespace nereid
