#include "Gpu/Threads/Exchange.h"

#include "Gpu/Threads/SharedTile.h"
#include "Layout/SharedLayout.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// The index bits that stay fixed in each round, if the tile is too large for one.
uint32_t roundBits(const Team &team, const Layout &from, const Layout &to, unsigned elementBytes) {
  SmallVector<uint32_t> candidates = to_vector(reverse(bitsOf(from.indexBits)));
  // Where a bit numbers threads, only some of them work in each round.
  stable_sort(candidates, [&](uint32_t a, uint32_t b) {
    auto idlers = [&](uint32_t bit) {
      return popcount(bit & from.threads.reach()) + popcount(bit & to.threads.reach());
    };
    return idlers(a) < idlers(b);
  });
  uint64_t bytes = uint64_t{elementBytes} << candidates.size();
  size_t count = 0;
  for (; count < candidates.size() && !team.memory.hasRoomFor(bytes); bytes /= 2)
    ++count;
  return LinearMap(ArrayRef(candidates).take_front(count)).reach();
}

} // namespace

Held Held::as(const Layout &other) const {
  return {other, map_to_vector(other.offsets(), [&](uint32_t offset) { return at(offset); })};
}

Held dropCopies(Team &team, Held tile, const LinearMap &threads) {
  if (!team.isOneThread() && !needsNoExchange(tile.layout.threads, threads))
    report_fatal_error("a thread needs another's elements, and no conversion brings them");
  for (auto [position, bit] : enumerate(threads.columns())) {
    if (tile.layout.threads[position] == bit)
      continue;
    Held fewer{.layout = tile.layout};
    fewer.layout.threads.set(position, bit);
    Value *isLower = team.lacks(1U << position);
    for (uint32_t offset : fewer.layout.offsets())
      fewer.registers.push_back(team.code.choose(isLower, tile.at(offset), tile.at(offset | bit)));
    tile = std::move(fewer);
  }
  return tile;
}

Held exchange(Team &team, const Held &tile, const LinearMap &threads) {
  return needsNoExchange(tile.layout.threads, threads) ? dropCopies(team, tile, threads)
                                                       : exchangeFromOwners(team, tile, threads);
}

Held exchangeFromOwners(Team &team, const Held &tile, const LinearMap &threads) {
  if (team.isOneThread())
    return tile;
  Code &code = team.code;
  const Layout &from = tile.layout;
  Held result{.layout = {threads, from.indexBits}};
  const Layout &to = result.layout;
  Type *element = tile.registers.front()->getType();
  uint32_t rounds = roundBits(team, from, to, bytesOf(element));
  uint32_t moved = from.indexBits & ~rounds;

  bool isLocal = staysInWarps(from.threads, to.threads, moved, team.target.laneBits);
  auto wait = [&] { isLocal ? team.machine.warpBarrier() : team.sync(); };

  Scratch scratch(team, uint64_t{bytesOf(element)} << popcount(moved));
  SharedTile shared{scratch.address(), exchangeLayout(from, to, moved, bytesOf(element)), element};
  result.registers.resize(to.registerCount());
  for (uint32_t round : subsetsOf(rounds)) {
    auto offsetsIn = [&](const Layout &layout) {
      return map_to_vector(subsetsOf(layout.registerBits() & moved), [&](uint32_t offset) {
        return offset | (round & layout.registerBits());
      });
    };
    auto takesPartIn = [&](const Layout &layout) -> Value * {
      uint32_t bits = layout.threads.reach() & rounds;
      return bits == 0 ? code.getTrue()
                       : code.CreateICmpEQ(code.CreateAnd(team.apply(layout.threads), bits),
                                           code.getInt32(round & bits));
    };
    if (round != 0)
      wait();
    SmallVector<uint32_t> written = offsetsIn(from);
    shared.write(team, from.threads, written,
                 map_to_vector(written, [&](uint32_t offset) { return tile.at(offset); }),
                 code.both(team.owns(from.threads), takesPartIn(from)));
    wait();
    SmallVector<uint32_t> read = offsetsIn(to);
    Value *isMine = takesPartIn(to);
    for (auto [offset, value] : zip_equal(read, shared.read(team, to.threads, read))) {
      Value *&slot = result.registers[to.registerOf(offset)];
      slot = slot == nullptr ? value : code.choose(isMine, value, slot);
    }
  }
  return result;
}

} // namespace nereid::gpu
