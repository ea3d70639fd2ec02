// torch.compile writes min(a, b) as `a * (a <= b) + b * (b < a)`. Nothing can bound that, and it
// costs five instructions for one. Its maximum of floats costs three.

#include "Dialect/TileBuilder.h"
#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {
namespace {

/// x * extui(c) -> c ? x : 0
bool selectFactor(arith::MulIOp product) {
  for (unsigned side : {0, 1}) {
    auto flag = product->getOperand(side).getDefiningOp<arith::ExtUIOp>();
    if (!flag || !getElementTypeOrSelf(flag.getIn()).isInteger(1))
      continue;
    TileBuilder b(product);
    replaceOperation(
        product, b.select(flag.getIn(), product->getOperand(1 - side), b.zero(product.getType())));
    return true;
  }
  return false;
}

bool areOpposites(Value first, Value second) {
  auto a = first.getDefiningOp<arith::CmpIOp>();
  auto b = second.getDefiningOp<arith::CmpIOp>();
  if (!a || !b)
    return false;
  using enum arith::CmpIPredicate;
  constexpr std::array mirrored = {eq, ne, sgt, sge, slt, sle, ugt, uge, ult, ule};
  arith::CmpIPredicate opposite = arith::invertPredicate(a.getPredicate());
  if (a.getLhs() == b.getLhs() && a.getRhs() == b.getRhs())
    return b.getPredicate() == opposite;
  return a.getLhs() == b.getRhs() && a.getRhs() == b.getLhs() &&
         b.getPredicate() == mirrored.at(static_cast<size_t>(opposite));
}

/// (c ? x : 0) + (!c ? y : 0) -> c ? x : y
void mergeSelections(arith::AddIOp sum) {
  auto a = sum.getLhs().getDefiningOp<arith::SelectOp>();
  auto b = sum.getRhs().getDefiningOp<arith::SelectOp>();
  if (a && b && matchPattern(a.getFalseValue(), m_Zero()) &&
      matchPattern(b.getFalseValue(), m_Zero()) && areOpposites(a.getCondition(), b.getCondition()))
    replaceOperation(sum,
                     TileBuilder(sum).select(a.getCondition(), a.getTrueValue(), b.getTrueValue()));
}

/// a > b || a != a ? a : b -> maximum(a, b). They differ in which zero they pick, but a reduction
/// may swap its operands anyway.
bool recogniseExtreme(tt::ReduceOp reduce) {
  using enum arith::CmpFPredicate;
  Block &body = reduce->getRegion(0).front();
  auto choice = body.getTerminator()->getOperand(0).getDefiningOp<arith::SelectOp>();
  auto either = choice ? choice.getCondition().getDefiningOp<arith::OrIOp>() : nullptr;
  if (!either || body.getNumArguments() != 2 || choice.getTrueValue() != body.getArgument(0) ||
      choice.getFalseValue() != body.getArgument(1))
    return false;
  Value a = body.getArgument(0), b = body.getArgument(1);
  // Doubles have no such instruction.
  if (a.getType().isF64())
    return false;
  auto compares = [&](Value condition, arith::CmpFPredicate predicate, Value with) {
    auto test = condition.getDefiningOp<arith::CmpFOp>();
    return test && test.getPredicate() == predicate && test.getLhs() == a && test.getRhs() == with;
  };
  bool isGreater = compares(either.getLhs(), OGT, b);
  if (!compares(either.getRhs(), UNE, a) || (!isGreater && !compares(either.getLhs(), OLT, b)))
    return false;
  TileBuilder builder(choice);
  replaceOperation(choice, isGreater ? builder.createOrFold<arith::MaximumFOp>(a, b)
                                     : builder.createOrFold<arith::MinimumFOp>(a, b));
  return true;
}

} // namespace

LogicalResult recogniseSelections(tt::FuncOp kernel) {
  bool changed = false;
  kernel.walk([&](Operation *op) {
    if (auto product = dyn_cast<arith::MulIOp>(op))
      changed |= selectFactor(product);
    else if (auto sum = dyn_cast<arith::AddIOp>(op))
      mergeSelections(sum);
    else if (auto reduce = dyn_cast<tt::ReduceOp>(op))
      changed |= recogniseExtreme(reduce);
  });
  return changed ? simplifyKernel(kernel) : success();
}

} // namespace nereid
