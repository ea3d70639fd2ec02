// Decides which products may be fused with a sum, and says so with the flag `contract`.

#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {
namespace {

/// Whether every use adds or subtracts the value, with at most moves and negations in between.
bool isOnlySummed(Value product) {
  SmallVector<Value> pending = {product};
  while (!pending.empty())
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (isa<arith::NegFOp>(user) || onlyMovesElements(user)) {
        pending.push_back(user->getResult(0));
      } else if (isa<tt::ReduceOp, tt::ScanOp>(user)) {
        Region &combiner = user->getRegion(0);
        pending.push_back(combiner.getArgument(use.getOperandNumber()));
        pending.push_back(combiner.getArgument(use.getOperandNumber() + user->getNumOperands()));
      } else if (!isa<arith::AddFOp, arith::SubFOp>(user)) {
        return false;
      }
    }
  return true;
}

} // namespace

bool onlyMovesElements(Operation *op) {
  return isa<tt::SplatOp, tt::BroadcastOp, tt::ExpandDimsOp, tt::ReshapeOp, tt::TransOp>(op);
}

bool textAllowsFusion(Operation *op) {
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op) && !op->hasAttr("nereid.unfused");
}

// LLVM turns a product that is converted into a product of the narrower type, and would then fuse
// that with a sum on the other side of the conversion.
LogicalResult limitFusion(tt::FuncOp kernel) {
  kernel.walk([](arith::MulFOp product) {
    if (!isOnlySummed(product))
      product.setFastmath(arith::FastMathFlags::none);
  });
  return success();
}

} // namespace nereid
