// A counting sort in three steps. Each warp counts the digits of its own run of the tile, and so
// learns how many equal ones precede each. A scan of all warps' counts turns that into a position.
// The elements then go to their positions through shared memory.

#include "Analysis/Views.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Schedule/ScratchNeeds.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// A row of counts for each warp, with a column for each digit, and then a total for each warp.
class DigitCounts {
public:
  DigitCounts(Team &team, const LinearMap &threads, unsigned width)
      : team(team), code(team.code), threads(threads), width(width), laneBits(team.target.laneBits),
        warps(team.size() >> laneBits), scratch(team, bytesOfCounts(warps, width)),
        lane(code.CreateAnd(team.id, team.target.warpSize() - 1)),
        warp(code.CreateLShr(team.id, laneBits)) {}

  Registers positionsOf(ArrayRef<Value *> digits) {
    for (unsigned first = 0; first < digitCount(); first += team.target.warpSize())
      write(count(warp, code.CreateAnd(code.plus(lane, first), digitCount() - 1)),
            code.getInt32(0));
    Registers ranks = map_to_vector(digits, [&](Value *digit) { return rankInWarp(digit); });
    team.sync();
    scan();
    team.sync();
    Value *owner = usedWarps() == warps ? warp : code.CreateAnd(warp, usedWarps() - 1);
    for (auto [rank, digit] : zip_equal(ranks, digits))
      rank = code.CreateAdd(rank, read(count(owner, digit)));
    return ranks;
  }

private:
  unsigned digitCount() const { return 1U << width; }
  /// The other warps hold copies, as the tile is small.
  unsigned usedWarps() const {
    return 1U << popcount(LinearMap(threads.columns().drop_front(laneBits)).reach());
  }

  Value *count(Value *row, Value *digit) const {
    return code.advance(code.advance(scratch.address(), code.times(row, countBytes << width)),
                        code.times(digit, countBytes));
  }
  Value *warpTotal(Value *of) const { return count(code.getInt32(warps), of); }
  Value *read(Value *place) const { return code.CreateLoad(code.getInt32Ty(), place); }
  void write(Value *place, Value *number) const { code.CreateStore(number, place); }
  Value *bitCount(Value *lanes) const {
    return code.CreateTrunc(code.CreateUnaryIntrinsic(Intrinsic::ctpop, lanes), code.getInt32Ty());
  }

  /// How many elements of this warp's run come earlier and have the same digit.
  Value *rankInWarp(Value *digit) {
    IntegerType *lanes = code.getIntNTy(team.target.warpSize());
    unsigned usedLaneBits = popcount(LinearMap(threads.columns().take_front(laneBits)).reach());
    Value *others = code.getInt(APInt::getBitsSetFrom(lanes->getBitWidth(), 1U << usedLaneBits));
    for (unsigned bit = 0; bit < width; bit += 2) {
      Value *pair = team.machine.differingLanes(digit, bit);
      if (bit + 1 < width)
        pair = code.CreateOr(pair, team.machine.differingLanes(digit, bit + 1));
      others = code.CreateOr(pair, others);
    }
    Value *peers = code.CreateNot(others);
    Value *own = code.CreateZExt(code.CreateAnd(lane, (1U << usedLaneBits) - 1), lanes);
    Value *lower = code.CreateNot(code.CreateShl(Constant::getAllOnesValue(lanes), own));
    team.machine.warpBarrier();
    Value *rank = team.machine.opaque(
        code.CreateAdd(read(count(warp, digit)), bitCount(code.CreateAnd(peers, lower))));
    team.machine.warpBarrier();
    // Peers write the same number, which is cheaper than electing one. It is made from the rank,
    // so that the assembler cannot put that off and keep its terms in registers.
    write(count(warp, digit),
          code.CreateAdd(rank, bitCount(code.CreateAnd(peers, code.CreateNot(lower)))));
    return rank;
  }

  /// Replaces each count by the sum of those of lower digits, and of its digit in earlier warps.
  void scan() {
    unsigned each = std::max(digitCount() / team.size(), 1U);
    Value *hasDigits = team.lacks((team.size() - 1) & ~(digitCount() - 1));
    Value *first = code.CreateAnd(code.times(team.id, each), digitCount() - 1);
    Registers places;
    Registers sums;
    Value *total = code.getInt32(0);
    for (unsigned digit = 0; digit < each; ++digit) {
      for (unsigned row = 0; row < usedWarps(); ++row) {
        places.push_back(count(code.getInt32(row), code.plus(first, digit)));
        sums.push_back(total);
        total = code.CreateAdd(total, read(places.back()));
      }
    }
    // Threads without digits come last, so what they have read changes nobody's sum.
    Value *before = sumOfEarlierThreads(total);
    code.branch(hasDigits, [&] {
      for (auto [place, sum] : zip_equal(places, sums))
        write(place, code.CreateAdd(before, sum));
    });
  }

  Value *sumOfEarlierThreads(Value *total) {
    Value *before = code.getInt32(0);
    for (unsigned bit = 1; bit < team.target.warpSize(); bit *= 2) {
      Value *other = team.shuffle(total, bit);
      before = code.CreateAdd(before, code.choose(team.lacks(bit), code.getInt32(0), other));
      total = code.CreateAdd(total, other);
    }
    write(warpTotal(warp), total);
    team.sync();
    for (unsigned row = 0; row + 1 < std::min(warps, digitCount() >> laneBits); ++row)
      before = code.CreateAdd(before,
                              code.choose(code.CreateICmpUGT(warp, code.getInt32(row)),
                                          read(warpTotal(code.getInt32(row))), code.getInt32(0)));
    return before;
  }

  Team &team;
  Code &code;
  const LinearMap &threads;
  unsigned width;
  unsigned laneBits;
  unsigned warps;
  Scratch scratch;
  Value *lane;
  Value *warp;
};

} // namespace

void emitCountingSort(const Context &context, tt::CountingSortOp sort) {
  Code &code = context.code;
  Team &team = *context.team;
  const LinearMap &threads = context.schedule.threadsOf(sort);
  Registers digits = context.values->in(sort.getDigits(), threads).registers;
  for (Value *&digit : digits)
    digit = code.CreateAnd(digit, (1U << sort.getWidth()) - 1);
  Registers positions = DigitCounts(team, threads, sort.getWidth()).positionsOf(digits);

  for (auto [source, result] : zip_equal(sort.getSrcs(), sort.getResults())) {
    Held tile = context.values->in(source, threads);
    unsigned bytes = elementBytes(source);
    Scratch scratch(team, uint64_t{bytes} << indexWidth(source));
    // Threads with copies write the same element to the same position.
    for (auto [element, position] : zip_equal(tile.registers, positions))
      storeShared(code, code.advance(scratch.address(), code.times(position, bytes)),
                  code.pack(element));
    team.sync();
    SharedTile sorted{scratch.address(), LinearMap::shift(indexWidth(source), Log2_32(bytes)),
                      context.elements.typeOf(source.getType())};
    Layout layout = context.schedule.layoutOf(result);
    context.values->define(result, sorted.read(team, layout.threads, layout.offsets()));
  }
}

} // namespace nereid::gpu
