#include "Analysis/Address/Affine.h"

#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Dialect/Dialects.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace nereid {

// Within these, no sum of two axes' products overflows 64 bits.
constexpr int64_t strideLimit = int64_t{1} << 30;
constexpr int64_t modulusLimit = int64_t{1} << 30;
constexpr int64_t baseLimit = int64_t{1} << 60;

static bool countsAlongOneAxis(const Affine &form) {
  return form.wrappedAxes == 0 && llvm::has_single_bit(form.plainAxes) &&
         matchPattern(form.strides[llvm::countr_zero(form.plainAxes)], m_One());
}

AffineBuilder::AffineBuilder(Value tile, Operation *position)
    : tile(tile), position(position), builder(position), holds(constant(1, builder.getI1Type())),
      wraps(shape().size()) {}

ArrayRef<int64_t> AffineBuilder::shape() const { return shapeOf(tile); }

Value AffineBuilder::constant(int64_t value, Type type) {
  return builder.create<arith::ConstantOp>(
      position->getLoc(), builder.getIntegerAttr(type ? type : builder.getI64Type(), value));
}

Value AffineBuilder::add(Value a, Value b) {
  return matchPattern(a, m_Zero()) ? b
                                   : builder.createOrFold<arith::AddIOp>(position->getLoc(), a, b);
}

Value AffineBuilder::subtract(Value a, Value b) {
  return builder.createOrFold<arith::SubIOp>(position->getLoc(), a, b);
}

Value AffineBuilder::multiply(Value a, Value b) {
  if (matchPattern(a, m_Constant()))
    std::swap(a, b);
  return builder.createOrFold<arith::MulIOp>(position->getLoc(), a, b);
}

Value AffineBuilder::least(Value a, Value b) {
  return builder.createOrFold<arith::MinSIOp>(position->getLoc(), a, b);
}

Value AffineBuilder::greatest(Value a, Value b) {
  return builder.createOrFold<arith::MaxSIOp>(position->getLoc(), a, b);
}

Value AffineBuilder::less(Value a, Value b) {
  return builder.createOrFold<arith::CmpIOp>(position->getLoc(), arith::CmpIPredicate::slt, a, b);
}

Value AffineBuilder::atMost(Value a, Value b) {
  return builder.createOrFold<arith::CmpIOp>(position->getLoc(), arith::CmpIPredicate::sle, a, b);
}

Value AffineBuilder::choose(Value condition, Value a, Value b) {
  return builder.createOrFold<arith::SelectOp>(position->getLoc(), condition, a, b);
}

Value AffineBuilder::wide(Value scalar) {
  return scalar.getType().isInteger(64) ? scalar
                                        : builder.createOrFold<arith::ExtSIOp>(
                                              position->getLoc(), builder.getI64Type(), scalar);
}

void AffineBuilder::require(Value also) {
  holds = builder.createOrFold<arith::AndIOp>(position->getLoc(), holds, also);
}

Value AffineBuilder::available(Value scalar) {
  if (dominance.properlyDominates(scalar, position))
    return scalar;
  if (auto found = recomputed.find(scalar); found != recomputed.end())
    return found->second;
  Operation *op = scalar.getDefiningOp();
  IRMapping operands;
  bool possible = op != nullptr && op->getNumResults() == 1 && op->getNumRegions() == 0 &&
                  isMemoryEffectFree(op) && llvm::all_of(op->getOperands(), [&](Value operand) {
                    Value here = isTile(operand) ? Value() : available(operand);
                    operands.map(operand, here);
                    return here;
                  });
  return recomputed[scalar] = possible ? builder.clone(*op, operands)->getResult(0) : Value();
}

Affine AffineBuilder::uniform(Value scalar) {
  return {scalar, SmallVector<Value, 2>(shape().size(), constant(0, scalar.getType()))};
}

Affine AffineBuilder::scaled(Affine form, Value factor) {
  form.base = multiply(form.base, factor);
  for (Value &stride : form.strides)
    stride = multiply(stride, factor);
  return form;
}

Affine AffineBuilder::sum(Affine a, const Affine &b) {
  a.base = add(a.base, b.base);
  for (auto [stride, other] : llvm::zip(a.strides, b.strides))
    stride = add(stride, other);
  a.plainAxes |= b.plainAxes;
  a.wrappedAxes |= b.wrappedAxes;
  requireNoWrap(a.plainAxes & a.wrappedAxes);
  return a;
}

std::optional<Affine> AffineBuilder::formOf(Value value, const LinearMap &map) {
  std::pair key(value.getAsOpaquePointer(), map);
  if (!forms.contains(key)) {
    std::optional<Affine> form = derive(value, map);
    forms[key] = std::move(form);
  }
  return forms[key];
}

std::optional<Affine> AffineBuilder::derive(Value value, const LinearMap &map) {
  if (!isTile(value)) {
    Value scalar = available(value);
    return scalar ? std::optional(uniform(scalar)) : std::nullopt;
  }
  if (std::optional<View> view = viewOf(value))
    return view->offset == 0 ? formOf(view->source, view->map.after(map)) : std::nullopt;
  if (APInt splat; matchPattern(value, m_ConstantInt(&splat)))
    return uniform(constant(splat.getSExtValue(), getElementTypeOrSelf(value)));
  if (auto range = value.getDefiningOp<tt::MakeRangeOp>())
    return counting(static_cast<int32_t>(range.getStart()), map);

  if (auto choice = value.getDefiningOp<arith::SelectOp>())
    return clampedBySelect(choice, map);

  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp, arith::ExtSIOp,
                       arith::ExtUIOp, arith::TruncIOp, arith::RemSIOp, arith::MinSIOp>(op) ||
      getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth() < 32 ||
      getElementTypeOrSelf(value).getIntOrFloatBitWidth() < 32)
    return std::nullopt;
  SmallVector<Affine, 2> in;
  for (Value operand : op->getOperands()) {
    std::optional<Affine> form = formOf(operand, map);
    if (!form)
      return std::nullopt;
    in.push_back(*form);
  }
  auto isUniform = [&](unsigned side) { return in[side].isUniform(); };
  return llvm::TypeSwitch<Operation *, std::optional<Affine>>(op)
      .Case([&](arith::AddIOp) { return sum(in[0], in[1]); })
      .Case([&](arith::SubIOp) {
        return sum(in[0], scaled(in[1], constant(-1, in[1].base.getType())));
      })
      .Case([&](arith::MulIOp) -> std::optional<Affine> {
        for (unsigned side : {0, 1})
          if (isUniform(side))
            return scaled(in[1 - side], in[side].base);
        return std::nullopt;
      })
      .Case([&](arith::ShLIOp) -> std::optional<Affine> {
        std::optional<int64_t> by = getConstantIntValue(in[1].base);
        if (!isUniform(1) || !by || *by < 0 || *by > 30)
          return std::nullopt;
        return scaled(in[0], constant(int64_t{1} << *by, in[0].base.getType()));
      })
      .Case([&](arith::MinSIOp) -> std::optional<Affine> {
        for (unsigned side : {0, 1})
          if (isUniform(side))
            return clamped(in[1 - side], add(in[side].base, constant(1, in[side].base.getType())));
        return std::nullopt;
      })
      .Case([&](arith::ExtSIOp) { return widened(in[0]); })
      .Case([&](arith::ExtUIOp) {
        Affine form = widened(in[0]);
        require(atMost(constant(0), rangeOf(form).first));
        return form;
      })
      .Case([&](arith::TruncIOp) {
        for (Value &term : llvm::concat<Value>(MutableArrayRef(in[0].base), in[0].strides))
          term =
              builder.createOrFold<arith::TruncIOp>(position->getLoc(), builder.getI32Type(), term);
        return in[0];
      })
      .Default([&](Operation *) {
        return isUniform(1) ? remainder(op, in[0], in[1].base) : std::nullopt;
      });
}

std::optional<Affine> AffineBuilder::counting(int64_t start, const LinearMap &map) {
  Affine form = uniform(constant(start, builder.getI32Type()));
  for (unsigned axis = 0; axis < shape().size(); ++axis) {
    LinearMap along = map.after(axisMap(tile, axis));
    for (unsigned bit = 0; bit < along.size(); ++bit)
      if (along[bit] != along[0] << bit)
        return std::nullopt;
    form.strides[axis] = constant(along[0], builder.getI32Type());
    form.plainAxes |= along[0] != 0 ? 1U << axis : 0;
  }
  return form;
}

std::optional<Affine> AffineBuilder::remainder(Operation *op, const Affine &dividend,
                                               Value divisor) {
  if (!countsAlongOneAxis(dividend))
    return std::nullopt;
  Value start = builder.createOrFold<arith::RemSIOp>(position->getLoc(), dividend.base, divisor);
  // What the host has proven of every lane holds for the first.
  for (StringRef fact : {proven::natural, proven::narrow, proven::reciprocal})
    if (auto first = start.getDefiningOp<arith::RemSIOp>(); first && op->hasAttr(fact))
      first->setAttr(fact, op->getAttr(fact));
  return wrapped(dividend, start, divisor);
}

std::optional<Affine> AffineBuilder::clamped(const Affine &index, Value end) {
  if (!countsAlongOneAxis(index))
    return std::nullopt;
  require(less(index.base, end));
  return wrapped(index, index.base, end);
}

std::optional<Affine> AffineBuilder::clampedBySelect(arith::SelectOp choice, const LinearMap &map) {
  auto compare = choice.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!compare || compare.getPredicate() != arith::CmpIPredicate::slt ||
      compare.getLhs() != choice.getTrueValue() ||
      getElementTypeOrSelf(choice).getIntOrFloatBitWidth() < 32)
    return std::nullopt;
  std::optional<Affine> index = formOf(choice.getTrueValue(), map);
  std::optional<Affine> end = formOf(compare.getRhs(), map);
  std::optional<Affine> other = formOf(choice.getFalseValue(), map);
  if (!index || !end || !other || !end->isUniform() || !other->isUniform())
    return std::nullopt;
  require(atMost(constant(0), wide(other->base)));
  require(less(other->base, end->base));
  return clamped(*index, end->base);
}

Affine AffineBuilder::wrapped(const Affine &index, Value start, Value modulus) {
  unsigned axis = llvm::countr_zero(index.plainAxes);
  require(atMost(constant(0), widened(index).base));
  require(less(constant(0), wide(modulus)));
  require(less(wide(modulus), constant(modulusLimit)));

  Affine form = index;
  form.base = start;
  std::swap(form.plainAxes, form.wrappedAxes);
  // One index along an axis may wrap; with a second, neither does.
  bool isSecond = wraps[axis].start != nullptr;
  requireNoWrap(isSecond ? form.wrappedAxes : 0);
  wraps[axis] = {wide(start), wide(modulus)};
  requireNoWrap(isSecond ? form.wrappedAxes : 0);
  return form;
}

Value AffineBuilder::beforeWrap(unsigned axis) {
  const Wrap &wrap = wraps[axis];
  Value size = constant(shape()[axis]);
  return wrap.start ? least(subtract(wrap.modulus, wrap.start), size) : size;
}

void AffineBuilder::requireNoWrap(unsigned axes) {
  for (unsigned axis = 0; axis < shape().size(); ++axis)
    if ((axes >> axis & 1) != 0)
      require(atMost(constant(shape()[axis]), beforeWrap(axis)));
}

Span AffineBuilder::wrapSpan(unsigned axis) {
  Value zero = constant(0);
  Value count = beforeWrap(axis);
  return {choose(less(count, constant(shape()[axis])), subtract(zero, wraps[axis].start), zero),
          subtract(count, constant(1))};
}

Affine AffineBuilder::widened(const Affine &form) {
  Affine result = form;
  result.base = wide(form.base);
  for (Value &stride : result.strides) {
    stride = wide(stride);
    require(less(stride, constant(strideLimit)));
    require(less(constant(matchPattern(stride, m_Constant()) ? -strideLimit : -1), stride));
  }
  if (form.base.getType().isInteger(64)) {
    require(less(constant(-baseLimit), result.base));
    require(less(result.base, constant(baseLimit)));
  } else if ((form.plainAxes | form.wrappedAxes) != 0) {
    Span range = rangeOf(result);
    require(atMost(constant(INT32_MIN), range.first));
    require(atMost(range.last, constant(INT32_MAX)));
  }
  return result;
}

Span AffineBuilder::rangeOf(const Affine &form) {
  SmallVector<Span, 2> spans;
  for (auto [axis, size] : llvm::enumerate(shape()))
    spans.push_back((form.wrappedAxes >> axis & 1) != 0 ? wrapSpan(axis)
                                                        : Span{constant(0), constant(size - 1)});
  return rangeOf(form, spans);
}

Span AffineBuilder::rangeOf(const Affine &form, ArrayRef<Span> spans) {
  // Summed apart from the base, which is often all that changes in a loop.
  Span reach{constant(0), constant(0)};
  for (auto [stride, span] : llvm::zip(form.strides, spans)) {
    // `widened` requires every stride but a constant one not to be negative.
    bool descends = getConstantIntValue(stride).value_or(0) < 0;
    reach.first = add(reach.first, multiply(stride, descends ? span.last : span.first));
    reach.last = add(reach.last, multiply(stride, descends ? span.first : span.last));
  }
  return {add(form.base, reach.first), add(form.base, reach.last)};
}

} // namespace nereid
