#include "Layout/SharedLayout.h"
#include "Draw.h"

#include <array>
#include <bit>
#include <set>

namespace nereid {
namespace {

void expectNoGapsOrOverlaps(const LinearMap &address, uint32_t indexBits, unsigned elementBytes) {
  llvm::SmallVector<uint32_t> places;
  for (uint32_t element : subsetsOf(indexBits))
    places.push_back(address(element));
  std::ranges::sort(places);
  for (uint32_t position = 0; position < places.size(); ++position)
    ASSERT_EQ(places[position], position * elementBytes);
}

/// The most words that the threads, each moving `bytes` at once, ask of one of the 32 banks.
size_t conflicts(const LinearMap &threadToAddress, unsigned threads, unsigned bytes) {
  std::array<std::set<uint32_t>, 32> banks;
  for (uint32_t thread = 0; thread < threads; ++thread)
    for (uint32_t byte = 0; byte < bytes; ++byte)
      banks.at((threadToAddress(thread) + byte) / 4 % 32)
          .insert((threadToAddress(thread) + byte) / 4);
  return std::ranges::max(banks, {}, &std::set<uint32_t>::size).size();
}

/// A tile whose index bits are dealt out to its two axes at random.
struct Panelled {
  Panelled(Draw &draw, unsigned leastRowBits, unsigned leastWidthBytes)
      : elementBytes(1U << draw.between(0, 3)), panelBytes(chunkBytes << draw.between(0, 3)) {
    unsigned columnBits = draw.between(std::bit_width((leastWidthBytes - 1) / elementBytes), 8);
    llvm::SmallVector<uint32_t> bits = draw.order(columnBits + draw.between(leastRowBits, 5));
    along = LinearMap(llvm::ArrayRef(bits).take_front(columnBits));
    across = LinearMap(llvm::ArrayRef(bits).drop_front(columnBits));
    address = panelLayout(along, across, elementBytes, panelBytes);
  }

  unsigned elementBytes;
  unsigned panelBytes;
  LinearMap along;
  LinearMap across;
  LinearMap address;
};

TEST(Panels, HaveNoGapsOrOverlaps) {
  forManySeeds([](Draw &draw) {
    Panelled tile(draw, 0, 1);
    expectNoGapsOrOverlaps(tile.address, tile.along.reach() | tile.across.reach(),
                           tile.elementBytes);
  });
}

// TMA and wgmma XOR bits 4 and up of an address with bits 7 and up: one, two or three of them.
TEST(Panels, AreSwizzledAsTheHardwareDoesIt) {
  forManySeeds([](Draw &draw) {
    Panelled tile(draw, 3, chunkBytes);
    // Neither of them takes such elements.
    if (tile.elementBytes == 8)
      return;
    uint32_t width = std::min(tile.panelBytes, tile.elementBytes << tile.along.size());
    uint32_t rows = 1U << tile.across.size();
    for (int sample = 0; sample < 64; ++sample) {
      uint32_t row = draw.number(tile.across.size());
      uint32_t column = draw.number(tile.along.size());
      uint32_t byte = column * tile.elementBytes;
      uint32_t plain = (byte / width * rows + row) * width + byte % width;
      ASSERT_EQ(tile.address(tile.across(row) | tile.along(column)),
                plain ^ (plain >> 3 & (width - chunkBytes)));
    }
  });
}

TEST(Panels, LetEightRowsBeReadWithoutConflicts) {
  forManySeeds([](Draw &draw) {
    Panelled tile(draw, 3, chunkBytes);
    EXPECT_EQ(conflicts(tile.address.after(tile.across), 8, chunkBytes), 1U);
  });
}

// Half a warp reads four neighbouring doubles in each of four rows.
TEST(Panels, GiveTensorCoresDoublesWithoutConflicts) {
  for (unsigned columnBits : {2, 3, 4, 7}) {
    LinearMap along = LinearMap::shift(columnBits);
    LinearMap across = LinearMap::shift(4, columnBits);
    LinearMap lanes{along[0], along[1], across[0], across[1]};
    EXPECT_EQ(conflicts(panelLayout(along, across, 8, bankRowBytes).after(lanes), 16, 8), 1U);
  }
}

TEST(Exchange, HasNoGapsOrOverlapsInAnyRound) {
  forManySeeds([](Draw &draw) {
    unsigned bits = draw.between(0, 13);
    unsigned threadBits = draw.between(5, 10);
    unsigned elementBytes = 1U << draw.between(0, 3);
    Layout from = draw.layout(bits, threadBits);
    Layout to = draw.layout(bits, threadBits);
    for (uint32_t moved : {from.indexBits, draw.number(bits)})
      expectNoGapsOrOverlaps(exchangeLayout(from, to, moved, elementBytes), moved, elementBytes);
  });
}

TEST(Exchange, LetsASideThatHoldsChunksMoveThemWhole) {
  forManySeeds([](Draw &draw) {
    unsigned elementBytes = 1U << draw.between(0, 3);
    unsigned chunkBits = std::countr_zero(chunkBytes / elementBytes);
    unsigned bits = draw.between(7 + chunkBits, 13);
    Layout wide = Layout::blocked(LinearMap::shift(bits).columns(), chunkBits, 7);
    Layout other = draw.layout(bits, 7);
    for (const auto &[from, to] : {std::pair(wide, other), std::pair(other, wide)}) {
      LinearMap address = exchangeLayout(from, to, wide.indexBits, elementBytes);
      uint32_t first = draw.number(bits) >> chunkBits << chunkBits;
      ASSERT_EQ(address(first) % chunkBytes, 0U);
      for (uint32_t place = 0; place < 1U << chunkBits; ++place)
        ASSERT_EQ(address(first + place), address(first) + place * elementBytes);
    }
  });
}

TEST(Exchange, TransposesWordsWithoutConflicts) {
  // Of a 32 by 32 tile, each lane of one warp has a column and wants a row, or the reverse.
  Layout columns{LinearMap::shift(5), 1023};
  Layout rows{LinearMap::shift(5, 5), 1023};
  for (const auto &[from, to] : {std::pair(columns, rows), std::pair(rows, columns)}) {
    LinearMap address = exchangeLayout(from, to, 1023, 4);
    EXPECT_EQ(conflicts(address.after(columns.threads), 32, 4), 1U);
    // Whole chunks are served to eight lanes at a time.
    EXPECT_EQ(conflicts(address.after(rows.threads), 8, chunkBytes), 1U);
  }
}

} // namespace
} // namespace nereid
