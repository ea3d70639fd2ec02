#include "Analysis/Address/Box.h"

#include "Analysis/Address/Demand.h"
#include "Analysis/Views.h"
#include "Dialect/Padding.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace nereid {
namespace {

/// Turns a mask into an extent for each axis.
class MaskReader {
public:
  enum class Need : uint8_t {
    /// The extents are the mask.
    Exact,
    /// The firsts and the extents are.
    TwoSided,
    /// The extents enclose the mask, so a term that is not understood may be passed over.
    Enclosing,
  };

  MaskReader(AffineBuilder &affine, Need need) : affine(affine), need(need) {
    for (int64_t size : affine.shape()) {
      firsts.push_back(affine.constant(0));
      limits.push_back(affine.constant(size));
    }
  }

  bool read(Value mask, const LinearMap &map) {
    return readTerm(mask, map) || need == Need::Enclosing;
  }

  Value first(unsigned axis) const { return firsts[axis]; }
  Value extent(unsigned axis) { return affine.greatest(limits[axis], affine.constant(0)); }

private:
  bool readTerm(Value mask, const LinearMap &map) {
    if (matchPattern(mask, m_One()))
      return true;
    if (!isTile(mask)) {
      Value all = affine.available(mask);
      if (all)
        limits[0] = affine.choose(all, limits[0], affine.constant(0));
      return static_cast<bool>(all);
    }
    if (std::optional<View> view = viewOf(mask))
      return view->offset == 0 && read(view->source, view->map.after(map));
    if (auto both = mask.getDefiningOp<arith::AndIOp>())
      return read(both.getLhs(), map) && read(both.getRhs(), map);
    if (auto choice = mask.getDefiningOp<arith::SelectOp>())
      return !isTile(choice.getCondition()) && readChoice(choice, map);
    auto compare = mask.getDefiningOp<arith::CmpIOp>();
    return compare && readComparison(compare, map);
  }

  bool readChoice(arith::SelectOp choice, const LinearMap &map) {
    Value condition = affine.available(choice.getCondition());
    MaskReader ifTrue(affine, need), ifFalse(affine, need);
    if (!condition || !ifTrue.read(choice.getTrueValue(), map) ||
        !ifFalse.read(choice.getFalseValue(), map))
      return false;
    for (unsigned axis = 0; axis < limits.size(); ++axis) {
      firsts[axis] = affine.greatest(
          firsts[axis], affine.choose(condition, ifTrue.firsts[axis], ifFalse.firsts[axis]));
      limits[axis] = affine.least(
          limits[axis], affine.choose(condition, ifTrue.limits[axis], ifFalse.limits[axis]));
    }
    return true;
  }

  bool readComparison(arith::CmpIOp compare, const LinearMap &map) {
    using enum arith::CmpIPredicate;
    arith::CmpIPredicate predicate = compare.getPredicate();
    if (predicate == eq || predicate == ne ||
        getElementTypeOrSelf(compare.getLhs()).getIntOrFloatBitWidth() < 32)
      return false;
    std::optional<Affine> left = affine.formOf(compare.getLhs(), map);
    std::optional<Affine> right = affine.formOf(compare.getRhs(), map);
    if (!left || !right)
      return false;
    if (llvm::is_contained({sgt, sge, ugt, uge}, predicate))
      std::swap(left, right);
    affine.requireNoWrap(left->wrappedAxes | right->wrappedAxes);
    Affine low = affine.widened(*left);
    Affine high = affine.widened(*right);
    if (llvm::is_contained({ult, ule, ugt, uge}, predicate))
      for (const Affine &side : {low, high})
        affine.require(affine.atMost(affine.constant(0), affine.rangeOf(side).first));
    if (llvm::is_contained({sle, sge, ule, uge}, predicate))
      high.base = affine.add(high.base, affine.constant(1));
    readLess(low, high);
    return true;
  }

  void readLess(const Affine &low, const Affine &high) {
    unsigned axes = low.plainAxes | low.wrappedAxes | high.plainAxes | high.wrappedAxes;
    unsigned axis = llvm::countr_zero(axes);
    Value room = affine.subtract(high.base, low.base);
    std::optional<int64_t> slope =
        llvm::has_single_bit(axes)
            ? getConstantIntValue(affine.subtract(high.strides[axis], low.strides[axis]))
            : std::nullopt;
    if (axes == 0) {
      limits[0] = affine.choose(affine.less(low.base, high.base), limits[0], affine.constant(0));
    } else if (slope == -1) {
      limits[axis] = affine.least(limits[axis], room);
    } else if (slope == 1 && need == Need::TwoSided) {
      firsts[axis] = affine.greatest(firsts[axis], affine.subtract(affine.constant(1), room));
    } else if (need != Need::Enclosing) {
      // A diagonal, for one: a box only where it masks nothing off.
      affine.require(affine.less(affine.rangeOf(low).last, affine.rangeOf(high).first));
    }
  }

  AffineBuilder &affine;
  Need need;
  SmallVector<Value, 2> firsts;
  SmallVector<Value, 2> limits;
};

/// How many of a loaded tile's elements along `axis` can reach memory.
Value demandedExtent(Operation *load, unsigned axis, AffineBuilder &here) {
  int64_t live = padding::liveShape(load)[axis];
  Value size = here.constant(live);
  std::optional<Demand> demand = demandFor(load->getResult(0), axis);
  if (!demand)
    return size;
  Value most = here.constant(0);
  for (auto [store, storeAxis] : demand->stores) {
    AffineBuilder there(store.getOffset(), demand->position);
    MaskReader mask(there, MaskReader::Need::Enclosing);
    mask.read(store.getMask(), LinearMap::shift(indexWidth(store.getMask())));
    most = here.greatest(most, here.choose(there.condition(), mask.extent(storeAxis), size));
  }
  return padding::isNeeded(live) ? here.least(most, size) : most;
}

} // namespace

SmallVector<Value> Box::scalars() const {
  SmallVector<Value> all = {holds, base, footprint.first, footprint.last};
  for (ArrayRef<Value> group : {strides, firsts, extents, demanded})
    llvm::append_range(all, group);
  return all;
}

std::optional<Box> describeBox(mem::AccessOpInterface access, Mover mover) {
  AffineBuilder affine(access.getOffset(), access);
  LinearMap identity = LinearMap::shift(indexWidth(access.getOffset()));
  std::optional<Affine> offsets = affine.formOf(access.getOffset(), identity);
  MaskReader mask(affine,
                  mover == Mover::Loops ? MaskReader::Need::TwoSided : MaskReader::Need::Exact);
  if (!offsets || !mask.read(access.getMask(), identity))
    return std::nullopt;

  Affine form = affine.widened(*offsets);
  Box box{.base = form.base, .strides = form.strides};
  SmallVector<Span, 2> spans;
  for (unsigned axis = 0; axis < affine.shape().size(); ++axis) {
    Value extent = mask.extent(axis);
    Value demanded = isa<mem::LoadOp>(access) && mover == Mover::CopyEngine
                         ? demandedExtent(access, axis, affine)
                         : affine.constant(padding::liveShape(access)[axis]);
    Span span{mask.first(axis), affine.subtract(extent, affine.constant(1))};
    if ((form.wrappedAxes >> axis & 1) != 0) {
      // Lanes past the wrap need not be loaded if nobody looks at them, but they are still checked.
      Value exact = affine.beforeWrap(axis);
      Value wraps = affine.less(exact, extent);
      affine.require(affine.atMost(affine.least(extent, demanded), exact));
      Span whole = affine.wrapSpan(axis);
      span = {affine.choose(wraps, whole.first, span.first),
              affine.choose(wraps, whole.last, span.last)};
      extent = affine.least(extent, exact);
    }
    box.firsts.push_back(mask.first(axis));
    box.extents.push_back(extent);
    box.demanded.push_back(demanded);
    spans.push_back(span);
  }
  box.footprint = affine.rangeOf(form, spans);
  box.holds = affine.condition();
  return box;
}

} // namespace nereid
