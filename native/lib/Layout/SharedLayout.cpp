#include "Layout/SharedLayout.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace nereid {
namespace {

/// The map that stores the index bits of `order` at ascending addresses.
LinearMap inOrder(llvm::ArrayRef<uint32_t> order, unsigned elementBytes) {
  return LinearMap::shift(order.size(), std::countr_zero(elementBytes))
      .after(LinearMap(order).inverse());
}

} // namespace

LinearMap panelLayout(const LinearMap &along, const LinearMap &across, unsigned elementBytes,
                      unsigned panelBytes) {
  size_t inPanel = std::min<size_t>(std::countr_zero(panelBytes / elementBytes), along.size());
  llvm::SmallVector<uint32_t> order(along.columns().take_front(inPanel));
  llvm::append_range(order, across.columns());
  llvm::append_range(order, along.columns().drop_front(inPanel));

  LinearMap plain = inOrder(order, elementBytes);
  uint32_t chunks = std::max((elementBytes << inPanel) / chunkBytes, 1U);
  bool pairsChunks = elementBytes == 8;
  LinearMap swizzled;
  for (uint32_t address : plain.columns()) {
    uint32_t row = address / bankRowBytes % chunks;
    if (pairsChunks)
      row = 2 * row % chunks + 2 * row / chunks;
    swizzled.append(address ^ row * chunkBytes);
  }
  return swizzled;
}

LinearMap exchangeLayout(const Layout &from, const Layout &to, uint32_t indexBits,
                         unsigned elementBytes) {
  llvm::SmallVector<uint32_t> all = bitsOf(indexBits);
  size_t chunkBits = std::countr_zero(chunkBytes / elementBytes);
  uint32_t lowest = LinearMap(llvm::ArrayRef(all).take_front(chunkBits)).reach();

  // One side moves whole chunks; the other gathers its elements from them.
  bool readerIsWide = (lowest & ~to.registerBits()) == 0 || (lowest & ~from.registerBits()) != 0;
  const Layout &wide = readerIsWide ? to : from;
  const Layout &narrow = readerIsWide ? from : to;
  llvm::SmallVector<uint32_t> order;
  auto place = [&](llvm::ArrayRef<uint32_t> bits) {
    for (uint32_t bit : bits)
      if ((bit & indexBits) != 0 && !llvm::is_contained(order, bit))
        order.push_back(bit);
  };
  if ((lowest & ~wide.registerBits()) == 0)
    place(bitsOf(lowest));
  else
    place(llvm::ArrayRef(bitsOf(indexBits & from.registerBits() & to.registerBits()))
              .take_front(chunkBits));
  size_t vectorBits = order.size();
  place(wide.threads.columns());
  place(all);
  LinearMap address = inOrder(order, elementBytes);

  // Lanes of the narrow side that lie whole bank rows apart move onto banks that its others spare.
  llvm::ArrayRef<uint32_t> lanes = narrow.threads.columns().take_front(5);
  llvm::SmallVector<uint32_t> spare;
  for (uint32_t bit : llvm::drop_begin(order, vectorBits))
    if (address(bit) >= 4 && address(bit) < bankRowBytes && !llvm::is_contained(lanes, bit))
      spare.insert(spare.begin(), address(bit));
  for (uint32_t bit : lanes)
    if (address(bit) >= bankRowBytes && !spare.empty())
      address.set(std::countr_zero(bit), address(bit) ^ spare.pop_back_val());
  return address;
}

} // namespace nereid
