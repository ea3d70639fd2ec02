#include "Gpu/Schedule/SharedTiles.h"

#include "Analysis/Views.h"
#include "Dialect/Padding.h"
#include "Gpu/Schedule/Attributes.h"

using namespace mlir;

namespace nereid::gpu {

/// The rows of a tensor core's result that one warp holds side by side.
constexpr unsigned slabRowBits = 4;

static unsigned elementBytesOf(sched::PlaceType place) {
  return place.getTile().getElementTypeBitWidth() / 8;
}

SmallVector<uint32_t> bitsAlong(ArrayRef<int64_t> shape, unsigned axis) {
  LinearMap along = axisMap(shape, axis);
  SmallVector<uint32_t> order(along.columns());
  llvm::append_range(order, bitsOf((ShapedType::getNumElements(shape) - 1) & ~along.reach()));
  return order;
}

unsigned bytesOf(sched::PlaceType place) {
  ArrayRef<int64_t> kept =
      place.getPacked().empty() ? place.getTile().getShape() : place.getPacked();
  return ShapedType::getNumElements(kept) * elementBytesOf(place);
}

unsigned panelBytesOf(sched::PlaceType place) {
  return std::min<unsigned>(place.getTile().getDimSize(place.getAxis()) * elementBytesOf(place),
                            bankRowBytes);
}

LinearMap addressMap(sched::PlaceType place) {
  ArrayRef<int64_t> shape = place.getTile().getShape();
  LinearMap along = axisMap(shape, place.getAxis());
  return panelLayout(along,
                     LinearMap::spread((place.getTile().getNumElements() - 1) & ~along.reach()),
                     elementBytesOf(place), panelBytesOf(place));
}

Packing packingOf(sched::PlaceType place) {
  if (place.getPacked().empty())
    return {};
  unsigned across = 1 - place.getAxis();
  unsigned span = place.getTile().getDimSize(across) * panelBytesOf(place);
  unsigned stride = place.getPacked()[across] * panelBytesOf(place);
  return {span, stride, bytesOf(place) / stride};
}

sched::PlaceType packed(sched::PlaceType place, ArrayRef<int64_t> live) {
  // A product of bytes reads its rows in sixteens.
  constexpr int64_t fewestRows = 16;
  SmallVector<int64_t, 2> kept;
  for (auto [axis, size] : llvm::enumerate(live)) {
    int64_t rows = size > maxBoxRows ? maxBoxRows : fewestRows;
    int64_t unit = axis == place.getAxis() ? panelBytesOf(place) / elementBytesOf(place) : rows;
    kept.push_back(
        std::min(llvm::divideCeilSigned(size, unit) * unit, place.getTile().getDimSize(axis)));
  }
  if (place.getTile().getShape() == ArrayRef(kept))
    return place;
  return sched::PlaceType::get(place.getContext(), place.getTile(), place.getAxis(), kept);
}

sched::PlaceType placeFor(sched::FetchOp fetch) {
  auto place =
      sched::PlaceType::get(fetch.getContext(), fetch.getType(), fetch.getSharedAxis(), {});
  return fetch->hasAttr(attribute::packed) ? packed(place, padding::liveShape(fetch)) : place;
}

std::optional<LinearMap> sharedAddressOf(Value tile) {
  if (auto fetch = tile.getDefiningOp<sched::FetchOp>())
    return addressMap(placeFor(fetch));
  if (auto read = tile.getDefiningOp<sched::ReadOp>())
    return addressMap(read.getPlace().getType());
  return std::nullopt;
}

unsigned Slot::add(sched::PlaceType place) {
  unsigned own = std::clamp(bytesOf(place), chunkBytes, panelAlignment);
  unsigned offset = llvm::alignTo(end, own);
  alignment = std::max(alignment, own);
  end = offset + bytesOf(place);
  return offset;
}

unsigned Slot::bytes() const { return llvm::alignTo(end, alignment); }

/// The engine stores only whole slabs, so they are half as wide if the padding then starts at one.
static unsigned slabWidth(int64_t live, unsigned elementBytes) {
  unsigned width = bankRowBytes / elementBytes;
  return live > width && live % width == width / 2 ? width / 2 : width;
}

Slab::Slab(Operation *store, Value tile, unsigned axis)
    : along(axisMap(tile, axis)
                .columns()
                .take_front(
                    llvm::Log2_32(slabWidth(padding::liveShape(store)[axis], elementBytes(tile))))),
      across(axisMap(tile, 1 - axis).columns().take_front(slabRowBits)),
      bytes(elementBytes(tile) << (along.size() + across.size())) {}

} // namespace nereid::gpu
