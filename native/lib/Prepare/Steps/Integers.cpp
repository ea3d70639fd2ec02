#include "Dialect/TileBuilder.h"
#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {
namespace {

/// Divides by 1 in place of 0 or -1, and multiplies the quotient by what the divisor was. That
/// gives 0, and a negation that wraps. The remainder is 0 for all three.
void defineDivision(Operation *op) {
  TileBuilder b(op);
  Value divisor = op->getOperand(1);
  Type type = divisor.getType();
  // A combining region runs in no set order or place, so it cannot report a fault.
  bool isLane = isa<RankedTensorType>(type) || op->getParentOfType<tt::ReduceOp>() ||
                op->getParentOfType<tt::ScanOp>();
  if (!isLane)
    b.create<tt::AssertOp>(b.compare(arith::CmpIPredicate::ne, divisor, 0), "division by zero");

  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp>(op);
  // In one bit, 1 is -1, and every division is a conjunction.
  if (getElementTypeOrSelf(type).isInteger(1)) {
    replaceOperation(op, isa<arith::RemSIOp, arith::RemUIOp>(op)
                             ? b.zero(type)
                             : b.create<arith::AndIOp>(op->getOperand(0), divisor).getResult());
    return;
  }
  Value isSpecial = b.compare(arith::CmpIPredicate::eq, divisor, 0);
  if (isSigned)
    isSpecial =
        b.createOrFold<arith::OrIOp>(isSpecial, b.compare(arith::CmpIPredicate::eq, divisor, -1));
  Value one = b.integer(type, 1);
  op->setOperand(1, b.select(isSpecial, one, divisor));
  if (isa<arith::RemSIOp, arith::RemUIOp>(op))
    return;
  Value factor = b.select(isSpecial, divisor, one);
  b.setInsertionPointAfter(op);
  auto product = b.create<arith::MulIOp>(op->getResult(0), factor);
  op->getResult(0).replaceAllUsesExcept(product, product);
}

} // namespace

LogicalResult defineIntegers(tt::FuncOp kernel) {
  kernel.walk([](Operation *op) {
    if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op)) {
      defineDivision(op);
    } else if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op)) {
      Value count = op->getOperand(1);
      op->setOperand(1, TileBuilder(op).apply<arith::AndIOp>(
                            count, getElementTypeOrSelf(count).getIntOrFloatBitWidth() - 1));
    }
  });
  return success();
}

} // namespace nereid
