// Java's promotion widens operands. Where the result is narrowed again and no bit of it can differ,
// this step computes in the narrow type.

#include "Dialect/TileBuilder.h"
#include "Prepare/Steps/Steps.h"

#include <llvm/IR/ConstantRange.h>

using namespace mlir;

namespace nereid {
namespace {

using llvm::ConstantRange;

/// How far the operands of an expression are followed.
constexpr unsigned maxDepth = 8;

unsigned widthOf(Value value) { return getElementTypeOrSelf(value).getIntOrFloatBitWidth(); }

/// The operands that hold numbers, which a choice's condition does not.
OperandRange numbersOf(Operation *op) {
  return op->getOperands().drop_front(isa<arith::SelectOp>(op) ? 1 : 0);
}

/// `op` in another element type, on what `narrowed` makes of its numbers.
Value retyped(TileBuilder &b, Operation *op, Type element, function_ref<Value(Value)> narrowed) {
  IRMapping operands;
  for (Value number : numbersOf(op))
    if (!operands.contains(number))
      operands.map(number, narrowed(number));
  Operation *copy = b.clone(*op, operands);
  copy->getResult(0).setType(tt::withElement(op->getResult(0).getType(), element));
  // It now stands for an operation and a conversion, and nothing fuses across a conversion.
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(copy))
    copy->setAttr(flagged.getFastMathAttrName(),
                  arith::FastMathFlagsAttr::get(b.getContext(), arith::FastMathFlags::none));
  return copy->getResult(0);
}

/// Wide floats that are exactly those of a narrow type.
class NarrowFloats {
public:
  NarrowFloats(Operation *root, Type narrow) : b(root), narrow(cast<FloatType>(narrow)) {}

  bool holds(Value value, unsigned depth = 0) {
    if (APFloat constant(0.0); matchPattern(value, m_ConstantFloat(&constant)))
      return convert(constant, APFloat::rmNearestTiesToEven);
    Operation *op = value.getDefiningOp();
    if (op == nullptr || depth > maxDepth)
      return false;
    if (isSource(op))
      return true;
    bool isExact =
        isa<arith::SelectOp, arith::MaximumFOp, arith::MinimumFOp, arith::NegFOp, math::AbsFOp,
            math::FloorOp, math::CeilOp, math::RoundEvenOp, arith::RemFOp>(op);
    return (isa<arith::ExtFOp>(op) || onlyMovesElements(op) || (isExact && op->hasOneUse())) &&
           llvm::all_of(numbersOf(op), [&](Value number) { return holds(number, depth + 1); });
  }

  /// Of a constant, or of a value that `holds`.
  Value narrowed(Value value, APFloat::roundingMode rounding = APFloat::rmNearestTiesToEven) {
    Type type = tt::withElement(value.getType(), narrow);
    if (APFloat constant(0.0); matchPattern(value, m_ConstantFloat(&constant))) {
      convert(constant, rounding);
      return b.filled(type, b.getFloatAttr(narrow, constant));
    }
    Operation *op = value.getDefiningOp();
    Value source = op->getOperand(0);
    if (isSource(op))
      return source.getType() == type ? source : retyped(b, op, narrow, std::identity());
    return isa<arith::ExtFOp>(op) ? narrowed(source) : recomputed(op);
  }

  Value recomputed(Operation *op) {
    // The tiles' `arith.divf` of f32 is not correctly rounded, and that of smaller types is.
    if (isa<arith::DivFOp, tt::PreciseDivFOp>(op)) {
      Value dividend = narrowed(op->getOperand(0));
      Value divisor = narrowed(op->getOperand(1));
      if (narrow.isF32())
        return b.create<tt::PreciseDivFOp>(dividend, divisor);
      return b.create<arith::DivFOp>(dividend, divisor);
    }
    return retyped(b, op, narrow, [this](Value number) { return narrowed(number); });
  }

private:
  /// Whether `op` converts from a type whose values the narrow type has too.
  bool isSource(Operation *op) const {
    return isa<arith::ExtFOp, arith::SIToFPOp, arith::UIToFPOp>(op) &&
           (getElementTypeOrSelf(op->getOperand(0)) == narrow ||
            (narrow.isF32() && widthOf(op->getOperand(0)) <= 16));
  }

  /// Whether the constant kept its value.
  bool convert(APFloat &constant, APFloat::roundingMode rounding) {
    bool losesInfo = false;
    constant.convert(narrow.getFloatSemantics(), rounding, &losesInfo);
    return !losesInfo;
  }

  TileBuilder b;
  FloatType narrow;
};

/// truncf(extf(a) * 0.5) -> a * 0.5. Rounding twice changes no sum, product, quotient or root if
/// the wide type has two bits more than twice the narrow one's, as each has here.
Value narrowConversion(arith::TruncFOp root) {
  Type narrow = getElementTypeOrSelf(root);
  Operation *op = root.getIn().getDefiningOp();
  if (op == nullptr || widthOf(root) < 16)
    return {};
  NarrowFloats floats(root, narrow);
  if (floats.holds(root.getIn()))
    return floats.narrowed(root.getIn());
  bool roundsOnce = isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
                        tt::PreciseDivFOp, tt::PreciseSqrtOp>(op);
  return roundsOnce && op->hasOneUse() &&
                 llvm::all_of(op->getOperands(), [&](Value each) { return floats.holds(each); })
             ? floats.recomputed(op)
             : Value();
}

/// extf(a) > 0.1 -> a > the greatest float below 0.1
Value narrowComparison(arith::CmpFOp root) {
  using enum arith::CmpFPredicate;
  if (widthOf(root.getLhs()) != 64)
    return {};
  TileBuilder b(root);
  NarrowFloats floats(root, b.getF32Type());
  arith::CmpFPredicate relation = root.getPredicate();
  bool roundsDown = llvm::is_contained({OGT, OLE, UGT, ULE}, relation);
  bool canRound = (roundsDown || llvm::is_contained({OGE, OLT, UGE, ULT}, relation)) &&
                  matchPattern(root.getRhs(), m_Constant());
  if (!floats.holds(root.getLhs()) || !(canRound || floats.holds(root.getRhs())))
    return {};
  Value left = floats.narrowed(root.getLhs());
  Value right = floats.narrowed(root.getRhs(),
                                roundsDown ? APFloat::rmTowardNegative : APFloat::rmTowardPositive);
  return b.create<arith::CmpFOp>(relation, left, right);
}

/// Whether the low bits of the result depend only on the low bits of the operands.
bool keepsLowBits(Operation *op) {
  return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp, arith::OrIOp,
             arith::XOrIOp, arith::SelectOp>(op);
}

bool isExtension(Operation *op) { return isa<arith::ExtSIOp, arith::ExtUIOp>(op); }

/// The width of the widest tile that an integer is computed from; 0 if it is uniform.
unsigned sourceWidth(Value value, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<tt::SplatOp, arith::ConstantOp>(op))
    return 0;
  if (op != nullptr && isExtension(op))
    return widthOf(op->getOperand(0));
  if (op == nullptr || depth > maxDepth ||
      !(keepsLowBits(op) || onlyMovesElements(op) ||
        isa<arith::ShRSIOp, arith::ShRUIOp, arith::MinSIOp, arith::MaxSIOp>(op)))
    return widthOf(value);
  unsigned widest = 0;
  for (Value number : numbersOf(op))
    widest = std::max(widest, sourceWidth(number, depth + 1));
  return widest;
}

ConstantRange rangeOf(Value value, unsigned depth = 0) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return {constant};
  unsigned width = widthOf(value);
  Operation *op = value.getDefiningOp();
  if (op == nullptr || depth > maxDepth)
    return ConstantRange::getFull(width);
  auto in = [&](unsigned operand) { return rangeOf(op->getOperand(operand), depth + 1); };
  return llvm::TypeSwitch<Operation *, ConstantRange>(op)
      .Case([&](arith::ExtSIOp) { return in(0).signExtend(width); })
      .Case([&](arith::ExtUIOp) { return in(0).zeroExtend(width); })
      .Case([&](arith::AddIOp) { return in(0).add(in(1)); })
      .Case([&](arith::SubIOp) { return in(0).sub(in(1)); })
      .Case([&](arith::MulIOp) { return in(0).multiply(in(1)); })
      .Case([&](arith::AndIOp) { return in(0).binaryAnd(in(1)); })
      .Case([&](arith::OrIOp) { return in(0).binaryOr(in(1)); })
      .Case([&](arith::XOrIOp) { return in(0).binaryXor(in(1)); })
      .Case([&](arith::ShRSIOp) { return in(0).ashr(in(1)); })
      .Case([&](arith::MinSIOp) { return in(0).smin(in(1)); })
      .Case([&](arith::MaxSIOp) { return in(0).smax(in(1)); })
      .Case([&](arith::SelectOp) { return in(1).unionWith(in(2)); })
      .Default([&](Operation *) {
        return onlyMovesElements(op) ? in(0) : ConstantRange::getFull(width);
      });
}

Value lowBits(TileBuilder &b, Value value, unsigned width, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (op != nullptr && isExtension(op))
    return b.resize(op->getOperand(0), width, isa<arith::ExtSIOp>(op));
  if (op == nullptr || depth > maxDepth ||
      !(onlyMovesElements(op) || (keepsLowBits(op) && op->hasOneUse())))
    return b.resize(value, width);
  return retyped(b, op, b.getIntegerType(width),
                 [&](Value number) { return lowBits(b, number, width, depth + 1); });
}

/// trunci(extsi(a) + 1) -> a + 1
Value narrowTruncation(arith::TruncIOp root) {
  Operation *op = root.getIn().getDefiningOp();
  if (op == nullptr || !keepsLowBits(op) || !op->hasOneUse() ||
      sourceWidth(root.getIn()) != widthOf(root))
    return {};
  TileBuilder b(root);
  return lowBits(b, root.getIn(), widthOf(root));
}

/// sitofp(extsi(a) & 15) -> sitofp(a & 15), as a GPU converts bytes and shorts faster than ints.
Value narrowIntegerSource(arith::SIToFPOp root) {
  unsigned width = sourceWidth(root.getIn());
  if ((width != 8 && width != 16) || widthOf(root.getIn()) != 32 ||
      rangeOf(root.getIn()).getMinSignedBits() > width)
    return {};
  TileBuilder b(root);
  return b.create<arith::SIToFPOp>(root.getType(), lowBits(b, root.getIn(), width));
}

} // namespace

LogicalResult narrowArithmetic(tt::FuncOp kernel) {
  bool changed = false;
  kernel.walk([&](Operation *op) {
    if (op->getNumResults() != 1 ||
        !(isa<RankedTensorType>(op->getResult(0).getType()) ||
          (isa<arith::TruncFOp>(op) && op->getParentOfType<tt::MapElementwiseOp>())))
      return;
    Value narrow = llvm::TypeSwitch<Operation *, Value>(op)
                       .Case(narrowConversion)
                       .Case(narrowComparison)
                       .Case(narrowTruncation)
                       .Case(narrowIntegerSource)
                       .Default([](Operation *) { return Value(); });
    if (narrow)
      replaceOperation(op, narrow);
    changed = changed || narrow;
  });
  return changed ? simplifyKernel(kernel) : success();
}

} // namespace nereid
