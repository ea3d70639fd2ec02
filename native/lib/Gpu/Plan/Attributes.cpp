#include "Gpu/Plan/Attributes.h"

#include "Analysis/Loops.h"

using namespace mlir;

namespace nereid::gpu::attribute {
namespace {

constexpr llvm::StringLiteral layoutsName = "gpu.layouts";
constexpr llvm::StringLiteral threadsName = "gpu.threads";

std::optional<LinearMap> mapIn(Attribute attribute) {
  auto columns = dyn_cast_if_present<DenseI32ArrayAttr>(attribute);
  if (!columns)
    return std::nullopt;
  return LinearMap(SmallVector<uint32_t, 12>(columns.asArrayRef()));
}

size_t positionOf(Value tile) {
  SmallVector<Value> all = valuesDefinedBy(ownerOf(tile));
  return llvm::find(all, tile) - all.begin();
}

} // namespace

Attribute of(MLIRContext *context, const LinearMap &map) {
  return DenseI32ArrayAttr::get(context, SmallVector<int32_t>(map.columns()));
}

std::optional<LinearMap> layout(Value tile) {
  auto all = ownerOf(tile)->getAttrOfType<ArrayAttr>(layoutsName);
  return mapIn(all ? all[positionOf(tile)] : nullptr);
}

void setLayout(Value tile, const LinearMap &threads) {
  Operation *op = ownerOf(tile);
  SmallVector<Attribute> all(valuesDefinedBy(op).size(), UnitAttr::get(op->getContext()));
  if (auto earlier = op->getAttrOfType<ArrayAttr>(layoutsName))
    all.assign(earlier.begin(), earlier.end());
  all[positionOf(tile)] = of(op->getContext(), threads);
  op->setAttr(layoutsName, ArrayAttr::get(op->getContext(), all));
}

std::optional<LinearMap> threads(Operation *op) { return mapIn(op->getAttr(threadsName)); }

void setThreads(Operation *op, const LinearMap &threads) {
  op->setAttr(threadsName, of(op->getContext(), threads));
}

} // namespace nereid::gpu::attribute
