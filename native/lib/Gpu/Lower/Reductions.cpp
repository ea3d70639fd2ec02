// A reduction or a scan deals with one bit of its axis at a time, wherever the layout has that bit.

#include "Analysis/Views.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Schedule/Reduction.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

uint32_t lowestBits(uint32_t mask, unsigned count) {
  return LinearMap::spread(mask)((1U << count) - 1);
}

/// One tile for each operand, all in one layout.
using Tiles = SmallVector<Held, 2>;

/// The elements that have `offset` in these bits of registers.
Tiles partOf(const Tiles &tiles, uint32_t bits, uint32_t offset) {
  return map_to_vector<2>(tiles, [&](const Held &tile) {
    Layout rest = tile.layout.without(bits);
    return Held{rest,
                map_to_vector(rest.offsets(), [&](uint32_t own) { return tile.at(own | offset); })};
  });
}

struct Prefixes {
  Tiles tiles;
  /// For each register, whether any element has gone into it.
  Registers exist;
};

class Combiner {
public:
  Combiner(const Context &context, mlir::Operation *op)
      : context(context), team(*context.team), body(op->getRegion(0).front()) {}

  Tiles sources() const {
    mlir::Operation *op = body.getParentOp();
    return map_to_vector<2>(op->getOperands(), [&](mlir::Value source) {
      return context.values->in(source, context.schedule.threadsOf(op));
    });
  }

  /// The elements at `offset` of both, combined. Bits that one of them lacks count for nothing.
  Registers combine(const Tiles &left, const Tiles &right, uint32_t offset) const {
    Values inner = context.innerValues(team);
    for (auto [argument, tile] : zip_equal(body.getArguments(), concat<const Held>(left, right)))
      inner.define(argument, tile.at(offset & tile.layout.registerBits()));
    emitBlock(context.with(inner), body);
    return map_to_vector(body.getTerminator()->getOperands(),
                         [&](mlir::Value result) { return inner.scalar(result); });
  }

  Tiles combine(const Tiles &left, const Tiles &right) const {
    Tiles combined = left;
    for (auto [place, offset] : enumerate(left.front().layout.offsets()))
      for (auto [tile, element] : zip_equal(combined, combine(left, right, offset)))
        tile.registers[place] = element;
    return combined;
  }

  /// The elements with `bit` clear and those with it set, each in every thread that had either. It
  /// is a bit of registers or of lanes.
  std::pair<Tiles, Tiles> halves(const Tiles &tiles, uint32_t bit, bool inOrder) const {
    std::pair<Tiles, Tiles> both;
    for (const Held &tile : tiles) {
      uint32_t threadBit = tile.layout.threads.inverse()(bit);
      Layout half{tile.layout.threads, tile.layout.indexBits & ~bit};
      if (threadBit != 0)
        half.threads.set(countr_zero(threadBit), 0);
      Held &low = both.first.emplace_back(half);
      Held &high = both.second.emplace_back(half);
      bool isInLanes = threadBit != 0;
      Value *isLow = isInLanes && inOrder ? team.lacks(threadBit) : team.code.getTrue();
      for (uint32_t offset : half.offsets()) {
        Value *own = tile.at(offset);
        Value *other = isInLanes ? team.shuffle(own, threadBit) : tile.at(offset | bit);
        low.registers.push_back(team.code.choose(isLow, own, other));
        high.registers.push_back(team.code.choose(isLow, other, own));
      }
    }
    return both;
  }

  /// Folds the bit of lane `position`, which then stands for `registerBit`. Two lanes swap halves
  /// of their registers, so each combines half as many elements as `fold` would.
  Tiles foldScattering(const Tiles &tiles, unsigned position, uint32_t registerBit) const {
    Code &code = team.code;
    Value *isLow = team.lacks(1U << position);
    Value *ownIsFirst = isCommutative() ? code.getTrue() : isLow;
    std::pair<Tiles, Tiles> both;
    for (const Held &tile : tiles) {
      Layout half{tile.layout.threads, tile.layout.indexBits & ~tile.layout.threads[position]};
      half.threads.set(position, registerBit);
      Held &first = both.first.emplace_back(half);
      Held &second = both.second.emplace_back(half);
      for (uint32_t offset : half.offsets()) {
        Value *low = tile.at(offset);
        Value *high = tile.at(offset | registerBit);
        Value *own = code.choose(isLow, low, high);
        Value *other = team.shuffle(code.choose(isLow, high, low), 1U << position);
        first.registers.push_back(code.choose(ownIsFirst, own, other));
        second.registers.push_back(code.choose(ownIsFirst, other, own));
      }
    }
    return combine(both.first, both.second);
  }

  /// Folds register bits one element after another, which keeps few partial results alive.
  Tiles foldInTurn(const Tiles &tiles, uint32_t bits) const {
    Tiles total = partOf(tiles, bits, 0);
    SmallVector<uint32_t> offsets = subsetsOf(bits);
    for (uint32_t offset : drop_begin(offsets))
      total = combine(total, partOf(tiles, bits, offset));
    return total;
  }

  Tiles fold(Tiles tiles, uint32_t bits) const {
    // Threads that hold copies must get equal results, to the bit.
    bool isCommutative = this->isCommutative();
    for (uint32_t bit : bitsOf(bits)) {
      bool isMirrored = isCommutative && (tiles.front().layout.threads.reach() & bit) != 0;
      auto [low, high] = halves(tiles, bit, !isCommutative);
      tiles = combine(low, high);
      // Fused with the product before it, each lane would round only the other's term.
      for (Value *element : tiles.front().registers)
        if (isMirrored && isa<FPMathOperator>(element))
          cast<Instruction>(element)->setHasAllowContract(false);
    }
    return tiles;
  }

  /// Combines what comes before each element along `axis`, and the element too if `isInclusive`.
  Prefixes scan(Tiles totals, uint32_t axis, bool isReverse, bool isInclusive) const {
    // After each bit, `found` is the scan within blocks of that size, and `totals` their sums.
    Code &code = team.code;
    const Layout layout = totals.front().layout;
    Prefixes found{totals, Registers(layout.registerCount(), code.getInt1(isInclusive))};
    uint32_t done = 0;
    for (uint32_t bit : bitsOf(axis)) {
      // One exchange serves several bits that number warps.
      const Layout &now = totals.front().layout;
      uint32_t inWarps =
          LinearMap(now.threads.columns().drop_front(team.target.laneBits)).reach() & axis;
      if ((inWarps & bit) != 0) {
        LinearMap fewer = now.without(lowestBits(inWarps, maxWarpBitsInRegisters)).threads;
        for (Held &tile : totals)
          tile = exchange(team, tile, fewer);
      }
      auto [earlier, later] = halves(totals, bit, true);
      if (isReverse)
        std::swap(earlier, later);
      totals = combine(earlier, later);
      done |= bit;
      for (Held &tile : earlier)
        tile = exchange(team, tile, layout.without(done).threads);
      Value *threadIsLow = team.lacks(layout.threads.inverse()(bit));
      for (auto [place, offset] : enumerate(layout.offsets())) {
        Value *isLow = (offset & bit) != 0 ? code.getFalse() : threadIsLow;
        Value *isLater = isReverse ? isLow : code.CreateNot(isLow);
        if (isLater == code.getFalse())
          continue;
        Value *&exists = found.exist[place];
        for (auto [tile, both, block] :
             zip_equal(found.tiles, combine(earlier, found.tiles, offset), earlier)) {
          Value *&own = tile.registers[place];
          own = code.choose(exists, code.choose(isLater, both, own),
                            block.at(offset & block.layout.registerBits()));
        }
        exists = code.either(exists, isLater);
      }
    }
    return found;
  }

  /// Whether it is `any` or `all`.
  bool canVote() const {
    return isCommutative() && body.getArgument(0).getType().isInteger(1) &&
           isa<mlir::arith::OrIOp, mlir::arith::AndIOp>(body.front());
  }

  /// Folds the bits of all lanes at once. If any lane differs, the warp has both truth values.
  void vote(Held &tile) const {
    Code &code = team.code;
    Value *ifMixed = code.getInt1(isa<mlir::arith::OrIOp>(body.front()));
    for (Value *&own : tile.registers) {
      Value *others = team.machine.differingLanes(code.CreateZExt(own, code.getInt32Ty()), 0);
      own = code.choose(code.CreateIsNull(others), own, ifMixed);
    }
    for (unsigned position : seq(team.target.laneBits)) {
      tile.layout.indexBits &= ~tile.layout.threads[position];
      tile.layout.threads.set(position, 0);
    }
  }

private:
  bool isCommutative() const {
    return body.getOperations().size() == 2 && body.getNumArguments() == 2 &&
           body.front().hasTrait<mlir::OpTrait::IsCommutative>() &&
           is_contained(body.front().getOperands(), body.getArgument(0)) &&
           is_contained(body.front().getOperands(), body.getArgument(1)) &&
           !body.front().use_empty();
  }

  const Context &context;
  Team &team;
  mlir::Block &body;
};

} // namespace

void emitReduce(const Context &context, tt::ReduceOp reduce) {
  Combiner combiner(context, reduce);
  const Reduction plan(context.schedule, reduce);
  const uint32_t axis = plan.axis;
  Tiles tiles = combiner.sources();
  // Products leave too few warps to hide a chain.
  if (context.schedule.products.empty() && bearsChains(reduce))
    tiles =
        combiner.foldInTurn(tiles, lowestBits(axis & plan.source.registerBits(), maxBitsInTurn));
  tiles = combiner.fold(tiles, axis & tiles.front().layout.registerBits());
  unsigned laneBits = context.schedule.target.laneBits;
  bool votes =
      combiner.canVote() && all_of(seq(laneBits), [&](unsigned position) {
        return (plan.source.threads[position] & axis) != 0 && plan.partial.threads[position] == 0;
      });
  if (votes)
    combiner.vote(tiles.front());
  for (unsigned position = 0; position < laneBits && !votes; ++position) {
    uint32_t bit = plan.source.threads[position] & axis;
    uint32_t scattered = plan.partial.threads[position];
    tiles = bit != 0 && scattered != 0 ? combiner.foldScattering(tiles, position, scattered)
                                       : combiner.fold(tiles, bit);
  }
  for (Held &tile : tiles)
    tile = exchange(*context.team, tile, plan.gathered);
  tiles = combiner.fold(tiles, axis & tiles.front().layout.registerBits());
  tiles = combiner.fold(tiles, axis & tiles.front().layout.indexBits);
  for (auto [result, tile] : zip_equal(reduce.getResults(), tiles))
    context.values->define(result, tile.registers);
}

void emitScan(const Context &context, tt::ScanOp scan) {
  Combiner combiner(context, scan);
  Code &code = context.code;
  Tiles tiles = combiner.sources();
  const Layout layout = tiles.front().layout;
  uint32_t axis = axisMap(scan.getSrcs().front(), scan.getAxis()).reach();
  uint32_t inTurn = scannedInTurn(scan, layout);
  SmallVector<uint32_t> offsets = subsetsOf(inTurn);
  if (scan.getReverse())
    std::ranges::reverse(offsets);
  // A thread scans each of its runs of neighbours, and only their totals go between threads.
  SmallVector<Tiles, 0> parts;
  for (uint32_t offset : offsets) {
    Tiles part = partOf(tiles, inTurn, offset);
    parts.push_back(parts.empty() ? part : combiner.combine(parts.back(), part));
  }
  Prefixes before = combiner.scan(parts.back(), axis & ~inTurn, scan.getReverse(), inTurn == 0);
  for (auto [within, part] : zip_equal(offsets, parts)) {
    Tiles whole = inTurn == 0 ? before.tiles : combiner.combine(before.tiles, part);
    for (auto [place, offset] : enumerate(part.front().layout.offsets()))
      for (auto [tile, all, own] : zip_equal(tiles, whole, part))
        tile.registers[layout.registerOf(offset | within)] =
            code.choose(before.exist[place], all.registers[place], own.registers[place]);
  }
  for (auto [result, tile] : zip_equal(scan.getResults(), tiles))
    context.values->define(result, tile);
}

} // namespace nereid::gpu
