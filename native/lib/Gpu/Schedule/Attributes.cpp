#include "Gpu/Schedule/Attributes.h"

#include "Analysis/Loops.h"

using namespace mlir;

namespace nereid::gpu::attribute {
namespace {

constexpr llvm::StringLiteral resultLayouts = "sched.layouts";
constexpr llvm::StringLiteral argumentLayouts = "sched.argument_layouts";

std::optional<LinearMap> mapIn(Attribute attribute) {
  auto columns = dyn_cast_if_present<DenseI32ArrayAttr>(attribute);
  if (!columns)
    return std::nullopt;
  return LinearMap(SmallVector<uint32_t, 12>(columns.asArrayRef()));
}

Attribute attributeOf(MLIRContext *context, const LinearMap &map) {
  return DenseI32ArrayAttr::get(context, SmallVector<int32_t>(map.columns()));
}

/// The list that has a tile's layout, and its position there.
std::pair<StringRef, size_t> entryOf(Value tile) {
  if (auto result = dyn_cast<OpResult>(tile))
    return {resultLayouts, result.getResultNumber()};
  size_t position = cast<BlockArgument>(tile).getArgNumber();
  for (Region &earlier :
       ownerOf(tile)->getRegions().take_front(tile.getParentRegion()->getRegionNumber()))
    position += earlier.getNumArguments();
  return {argumentLayouts, position};
}

Attribute layoutIn(Value tile) {
  auto [name, position] = entryOf(tile);
  auto all = dyn_cast_if_present<ArrayAttr>(ownerOf(tile)->getDiscardableAttr(name));
  return all && position < all.size() ? all[position] : nullptr;
}

} // namespace

void mark(Operation *op, StringRef name) {
  op->setDiscardableAttr(name, UnitAttr::get(op->getContext()));
}

unsigned number(Operation *op, StringRef name) {
  auto value = op->getAttrOfType<IntegerAttr>(name);
  return value ? value.getInt() : 0;
}

void setNumber(Operation *op, StringRef name, unsigned value) {
  op->setDiscardableAttr(name, Builder(op).getI32IntegerAttr(static_cast<int32_t>(value)));
}

StringRef text(Operation *op, StringRef name) {
  auto value = op->getAttrOfType<StringAttr>(name);
  return value ? value.getValue() : "";
}

void setText(Operation *op, StringRef name, const Twine &value) {
  if (auto whole = StringAttr::get(op->getContext(), value); !whole.empty())
    op->setDiscardableAttr(name, whole);
}

std::optional<LinearMap> map(Operation *op, StringRef name) {
  return mapIn(op->getDiscardableAttr(name));
}

void setMap(Operation *op, StringRef name, const LinearMap &value) {
  op->setDiscardableAttr(name, attributeOf(op->getContext(), value));
}

std::optional<SharedMemory::Range> range(Operation *op, StringRef name) {
  auto ends = op->getAttrOfType<DenseI64ArrayAttr>(name);
  if (!ends || ends.size() != 2)
    return std::nullopt;
  return SharedMemory::Range{static_cast<uint64_t>(ends[0]), static_cast<uint64_t>(ends[1])};
}

void setRange(Operation *op, StringRef name, SharedMemory::Range value) {
  op->setDiscardableAttr(name, Builder(op).getDenseI64ArrayAttr({static_cast<int64_t>(value.begin),
                                                                 static_cast<int64_t>(value.end)}));
}

std::optional<LinearMap> layout(Value tile) { return mapIn(layoutIn(tile)); }

bool hasLayout(Value tile) { return isa_and_present<DenseI32ArrayAttr>(layoutIn(tile)); }

void setLayout(Value tile, const LinearMap &threads) {
  Operation *op = ownerOf(tile);
  auto [name, position] = entryOf(tile);
  SmallVector<Attribute> all;
  if (auto earlier = op->getAttrOfType<ArrayAttr>(name))
    all.assign(earlier.begin(), earlier.end());
  all.resize(std::max(all.size(), position + 1), UnitAttr::get(op->getContext()));
  all[position] = attributeOf(op->getContext(), threads);
  op->setDiscardableAttr(name, ArrayAttr::get(op->getContext(), all));
}

Value addArgument(Block *block, Type type) {
  Operation *op = block->getParentOp();
  Value argument = block->addArgument(type, op->getLoc());
  auto [name, position] = entryOf(argument);
  if (auto earlier = op->getAttrOfType<ArrayAttr>(name); earlier && position < earlier.size()) {
    SmallVector<Attribute> all(earlier.getValue());
    all.insert(all.begin() + position, UnitAttr::get(op->getContext()));
    op->setDiscardableAttr(name, ArrayAttr::get(op->getContext(), all));
  }
  return argument;
}

void copyLayouts(ValueRange from, ValueRange to) {
  for (auto [source, copy] : llvm::zip_equal(from, to))
    if (std::optional<LinearMap> threads = layout(source))
      setLayout(copy, *threads);
}

void inherit(Operation *from, Operation *to) {
  for (NamedAttribute each : from->getDiscardableAttrs())
    if (each.getName() != resultLayouts && each.getName() != argumentLayouts)
      to->setDiscardableAttr(each.getName(), each.getValue());
}

} // namespace nereid::gpu::attribute
