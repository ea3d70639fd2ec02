#include "Analysis/Views.h"

#include "Dialect/Dialects.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/TypeUtilities.h>

using namespace mlir;

namespace nereid {

bool isTile(Value value) { return isa<RankedTensorType>(value.getType()); }

ArrayRef<int64_t> shapeOf(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

unsigned indexWidth(Value value) {
  return llvm::Log2_64(ShapedType::getNumElements(shapeOf(value)));
}

uint32_t indexBits(Value value) { return (1U << indexWidth(value)) - 1; }

LinearMap axisMap(ArrayRef<int64_t> shape, unsigned axis) {
  return LinearMap::shift(llvm::Log2_64(shape[axis]),
                          llvm::Log2_64(ShapedType::getNumElements(shape.drop_front(axis + 1))));
}

unsigned elementBytes(Value value) {
  return llvm::divideCeil(getElementTypeOrSelf(value).getIntOrFloatBitWidth(), 8);
}

namespace {

/// The view whose axis `d` runs along axis `sourceAxis(d)` of `source`, or repeats it.
View alongAxes(Value result, Value source, function_ref<unsigned(unsigned)> sourceAxis) {
  View view{.source = source};
  for (unsigned axis = shapeOf(result).size(); axis-- > 0;) {
    LinearMap along = axisMap(source, sourceAxis(axis));
    for (unsigned bit = 0; bit < axisMap(result, axis).size(); ++bit)
      view.map.append(along[bit]);
  }
  return view;
}

} // namespace

std::optional<View> viewOf(Value value) {
  Operation *definition = value.getDefiningOp();
  if (definition == nullptr)
    return std::nullopt;
  unsigned width = indexWidth(value);
  return llvm::TypeSwitch<Operation *, std::optional<View>>(definition)
      .Case<tt::ExpandDimsOp, tt::ReshapeOp, tt::UnsplatOp>(
          [&](auto op) { return View{op.getSrc(), LinearMap::shift(width)}; })
      .Case([&](tt::SplatOp op) {
        return View{op.getSrc(), LinearMap(SmallVector<uint32_t>(width))};
      })
      .Case([&](tt::BroadcastOp op) {
        return alongAxes(value, op.getSrc(), [](unsigned axis) { return axis; });
      })
      .Case([&](tt::TransOp op) {
        return alongAxes(value, op.getSrc(), [&](unsigned axis) { return op.getOrder()[axis]; });
      })
      .Case([&](tt::SplitOp op) {
        return View{op.getSrc(), LinearMap::shift(width, 1),
                    cast<OpResult>(value).getResultNumber()};
      })
      .Default([](Operation *) { return std::nullopt; });
}

View resolveViews(Value value) {
  View whole{value, LinearMap::shift(indexWidth(value))};
  while (std::optional<View> step = viewOf(whole.source))
    whole = {step->source, step->map.after(whole.map), step->map(whole.offset) ^ step->offset};
  return whole;
}

SmallVector<Operation *> usersThroughViews(Value tile) {
  SmallVector<Operation *> users;
  for (SmallVector<Value> pending = {tile}; !pending.empty();) {
    for (Operation *user : pending.pop_back_val().getUsers()) {
      if (user->getNumResults() != 0 && isTile(user->getResult(0)) && viewOf(user->getResult(0)))
        llvm::append_range(pending, user->getResults());
      else
        users.push_back(user);
    }
  }
  return users;
}

} // namespace nereid
