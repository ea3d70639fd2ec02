#include "Gpu/Plan/Plan.h"

#include "Analysis/Proven.h"
#include "Analysis/Views.h"

using namespace mlir;

namespace nereid::gpu {

bool Plan::usesWarpGroups() const {
  return llvm::any_of(llvm::make_second_range(products), [](const Product &product) {
    return product.unit == Product::Unit::WarpGroup;
  });
}

bool Plan::checks(Operation *access) const { return checked && !access->hasAttr(proven::inBounds); }

bool Plan::isHeld(Value value) const {
  return isTile(value) && !formulas.contains(value) && !viewOf(value) &&
         !copied.contains(value.getDefiningOp());
}

Layout Plan::layoutOf(Value value) const {
  return isTile(value) ? Layout{attribute::layout(value).value(), indexBits(value)}
                       : plainLayout(value);
}

Layout Plan::plainLayout(Value value) const {
  return Layout::blocked(bitsOf(indexBits(value)), 2, threadBits());
}

Layout Plan::naturalLayout(Value value) const {
  View view = resolveViews(value);
  if (!isHeld(view.source) || !view.isBijective())
    return plainLayout(value);
  return {view.map.inverse().after(layoutOf(view.source).threads), indexBits(value)};
}

} // namespace nereid::gpu
