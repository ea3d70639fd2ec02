#include "Gpu/Threads/SharedTile.h"

#include "Targets/Instructions.h"

#include <llvm/ADT/DenseMap.h>

using namespace llvm;

namespace nereid::gpu {
namespace {

/// The instructions that move a set of elements.
struct Moves {
  enum class Kind : uint8_t { Vector, Matrices, TransposedMatrices };

  Kind kind = Kind::Vector;
  /// The elements of one instruction, in the order of its operands.
  LinearMap within;
  /// The first element of each instruction.
  SmallVector<uint32_t> firsts;
  /// The element whose address a thread gives.
  LinearMap addressed;

  unsigned count() const { return 1U << within.size(); }
};

class MoveFinder {
public:
  MoveFinder(const SharedTile &tile, const LinearMap &threads, ArrayRef<uint32_t> offsets)
      : address(tile.address), threads(threads), bytes(bytesOf(tile.element)) {
    // In order of appearance: callers list first the elements that they keep in one word.
    for (uint32_t offset : offsets)
      append_range(varying, bitsOf((offset ^ offsets.front()) & ~LinearMap(varying).reach()));
    fixed = offsets.front() & ~LinearMap(varying).reach();
  }

  Moves best(bool mayUseMatrices) const {
    Moves moves{.within = run(chunkBytes), .addressed = threads};
    if (mayUseMatrices && bytes <= 4)
      for (const std::optional<Moves> &matrices : {plainMatrices(), transposedMatrices()})
        if (matrices && matrices->count() > moves.count())
          moves = *matrices;
    moves.firsts = subsetsOf(LinearMap(varying).reach() & ~moves.within.reach());
    for (uint32_t &first : moves.firsts)
      first |= fixed;
    return moves;
  }

private:
  /// Whether all index bits but `but` keep an address a multiple of `alignment`.
  bool othersKeep(uint32_t alignment, uint32_t but) const {
    uint32_t others = (threads.reach() | LinearMap(varying).reach() | fixed) & ~but;
    return address.after(LinearMap::spread(others)).reach() % alignment == 0;
  }

  /// The varying bits that count through at most `most` neighbouring bytes.
  LinearMap run(unsigned most) const {
    LinearMap bits;
    for (unsigned step = bytes; step < most; step *= 2) {
      const auto *next = find_if(varying, [&](uint32_t bit) { return address(bit) == step; });
      if (next == varying.end() || !othersKeep(2 * step, bits.reach() | *next))
        break;
      bits.append(*next);
    }
    return bits;
  }

  /// A word has neighbours in a row, and four lanes cover the row.
  std::optional<Moves> plainMatrices() const {
    LinearMap word = run(4);
    if (bytes << word.size() != 4 || address(threads[0]) != 4 || address(threads[1]) != 8 ||
        !othersKeep(chunkBytes, word.reach() | threads[0] | threads[1]))
      return std::nullopt;
    return matrices(Moves::Kind::Matrices, word, {threads[2], threads[3], threads[4]});
  }

  /// A word has an element of each of two rows, and eight lanes cover a row.
  std::optional<Moves> transposedMatrices() const {
    if (bytes != 2 || varying.empty() || address(threads[2]) != 2 || address(threads[3]) != 4 ||
        address(threads[4]) != 8 || !othersKeep(chunkBytes, threads[2] | threads[3] | threads[4]))
      return std::nullopt;
    return matrices(Moves::Kind::TransposedMatrices, {varying.front()},
                    {varying.front(), threads[0], threads[1]});
  }

  Moves matrices(Moves::Kind kind, const LinearMap &word, LinearMap rows) const {
    Moves moves{.kind = kind, .within = word, .addressed = std::move(rows)};
    for (uint32_t bit : varying) {
      if ((bit & word.reach()) == 0 && moves.addressed.size() < 5) {
        moves.within.append(bit);
        moves.addressed.append(bit);
      }
    }
    for (unsigned bit = moves.addressed.size(); bit < threads.size(); ++bit)
      moves.addressed.append(bit < 5 ? 0 : threads[bit]);
    return moves;
  }

  const LinearMap &address;
  const LinearMap &threads;
  unsigned bytes;
  SmallVector<uint32_t> varying;
  uint32_t fixed = 0;
};

} // namespace

Registers loadShared(const Team &team, Value *pointer, unsigned bytes) {
  Code &code = team.code;
  // LLVM would load the elements into a register each, only for them to be packed again.
  if (bytes <= 4)
    return {team.machine.opaque(
        code.CreateAlignedLoad(code.getIntNTy(8 * bytes), pointer, Align(bytes)))};
  Value *words = code.CreateAlignedLoad(FixedVectorType::get(code.getInt32Ty(), bytes / 4), pointer,
                                        Align(bytes));
  return map_to_vector(seq(bytes / 4),
                       [&](unsigned word) { return code.CreateExtractElement(words, word); });
}

void storeShared(Code &code, Value *pointer, ArrayRef<Value *> words) {
  Value *all = words.front();
  if (words.size() > 1) {
    all = PoisonValue::get(FixedVectorType::get(code.getInt32Ty(), words.size()));
    for (auto [place, word] : enumerate(words))
      all = code.CreateInsertElement(all, word, place);
  }
  code.CreateAlignedStore(all, pointer, Align(bytesOf(words.front()->getType()) * words.size()));
}

Value *SharedTile::pointer(const Team &team, const LinearMap &threads, uint32_t offset) const {
  LinearMap own = address.after(threads);
  if (Code &code = team.code; packing.span != 0) {
    Value *byte = code.CreateXor(team.apply(own), address(offset));
    Value *panel = code.times(code.CreateLShr(byte, Log2_32(packing.span)), packing.stride);
    return code.advance(code.advance(base, panel), code.CreateAnd(byte, packing.span - 1));
  }
  // Only the bits that meet the thread's need an XOR; the others are an instruction's immediate.
  Value *start = team.code.CreateXor(team.apply(own), address(offset) & own.reach());
  return team.code.advance(team.code.advance(base, start), address(offset) & ~own.reach());
}

Value *SharedTile::keeps(const Team &team, const LinearMap &threads, uint32_t offset) const {
  Code &code = team.code;
  if (packing.span == 0)
    return code.getTrue();
  Value *byte = code.CreateXor(team.apply(address.after(threads)), address(offset));
  return code.both(
      code.CreateICmpULT(byte, code.getInt32(packing.panels * packing.span)),
      code.CreateICmpULT(code.CreateAnd(byte, packing.span - 1), code.getInt32(packing.stride)));
}

Registers SharedTile::read(const Team &team, const LinearMap &threads,
                           ArrayRef<uint32_t> offsets) const {
  Moves moves = MoveFinder(*this, threads, offsets).best(team.target.hasMatrixLoad());
  unsigned bytes = moves.count() * bytesOf(element);
  SmallDenseMap<uint32_t, Value *> found;
  for (uint32_t first : moves.firsts) {
    Value *from = pointer(team, moves.addressed, first);
    Registers words = moves.kind == Moves::Kind::Vector
                          ? loadShared(team, from, bytes)
                          : ptx::loadMatrices(team.code, from, bytes / 4,
                                              moves.kind == Moves::Kind::TransposedMatrices);
    for (auto [place, value] : enumerate(team.code.unpack(words, element)))
      found[first ^ moves.within(place)] = value;
  }
  return map_to_vector(offsets, [&](uint32_t offset) { return found.at(offset); });
}

void SharedTile::write(const Team &team, const LinearMap &threads, ArrayRef<uint32_t> offsets,
                       ArrayRef<Value *> elements, Value *condition) const {
  bool allLanesWrite =
      packing.span == 0 && address.after(threads).ignored() % team.target.warpSize() == 0;
  Moves moves =
      MoveFinder(*this, threads, offsets).best(team.target.hasMatrixStore() && allLanesWrite);
  SmallDenseMap<uint32_t, Value *> given;
  for (auto [offset, value] : zip_equal(offsets, elements))
    given[offset] = value;
  team.code.branch(condition, [&] {
    for (uint32_t first : moves.firsts) {
      Registers words = team.code.pack(map_to_vector(seq(moves.count()), [&](unsigned place) {
        return given.at(first ^ moves.within(place));
      }));
      Value *to = pointer(team, moves.addressed, first);
      if (moves.kind == Moves::Kind::Vector)
        team.code.branch(keeps(team, moves.addressed, first),
                         [&] { storeShared(team.code, to, words); });
      else
        ptx::storeMatrices(team.code, to, words, moves.kind == Moves::Kind::TransposedMatrices);
    }
  });
}

} // namespace nereid::gpu
