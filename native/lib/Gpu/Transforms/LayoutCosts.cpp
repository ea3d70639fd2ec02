#include "Gpu/Transforms/LayoutCosts.h"

#include "Analysis/Loops.h"
#include "Analysis/Views.h"
#include "Gpu/Schedule/Reduction.h"
#include "Gpu/Transforms/InstructionCounts.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// Four warp schedulers share one unit for memory and shuffles, which takes a cache line a cycle.
constexpr unsigned memoryCycle = 4;
/// For the address and the mask.
constexpr unsigned accessOverhead = 6;
constexpr unsigned barrierCost = 48;
constexpr unsigned assumedTrips = 8;
constexpr unsigned deepestLoop = 3;
constexpr unsigned dearestChain = 1000;

/// Lanes whose distance is not known are taken to be far apart.
uint64_t ofInstruction(mem::AccessOpInterface access, ArrayRef<uint32_t> lanes,
                       const Steps &steps) {
  SmallVector<uint64_t, 64> addresses = {0};
  for (auto [lane, bit] : llvm::enumerate(lanes)) {
    std::optional<int64_t> step = bit == 0 ? 0 : steps.steps[llvm::countr_zero(bit)];
    uint64_t distance =
        step ? llvm::AbsoluteValue(*step) * accessBytes(access) : uint64_t{1} << (40 + lane);
    for (size_t i = 0, count = addresses.size(); i < count; ++i)
      addresses.push_back(addresses[i] + distance);
  }
  llvm::sort(addresses);
  auto touched = [&](unsigned unit) {
    return 1 + llvm::count_if(llvm::seq<size_t>(1, addresses.size()), [&](size_t i) {
             return addresses[i] / unit != addresses[i - 1] / unit;
           });
  };
  // A load finds the rest of a sector in the cache later. A store sends each piece on by itself.
  return accessOverhead + memoryCycle * touched(cacheLineBytes) +
         touched(sectorBytes) * (isa<mem::LoadOp>(access) ? 1 : 2);
}

} // namespace

bool movesSkewed(const Schedule &schedule, mem::AccessOpInterface access,
                 const LinearMap &threads) {
  return access->hasAttr(attribute::skewed) &&
         Skew(accessBytes(access), schedule.target).suits(threads);
}

LayoutCosts::LayoutCosts(const Schedule &schedule) : schedule(schedule) {
  SmallVector<Value> pending;
  schedule.function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<tt::BroadcastOp>(op))
      pending.push_back(op->getOperand(0));
    if (!isPointwise(op) || !schedule.isHeld(op->getResult(0)))
      return;
    // Operands mostly share their sources, so only the dearest one counts.
    unsigned before = 0;
    for (Value operand : op->getOperands())
      before = std::max(before, chainCosts.lookup(operand));
    chainCosts[op->getResult(0)] = std::min(before + instructionsFor(op), dearestChain);
  });
  while (!pending.empty()) {
    Value tile = pending.pop_back_val();
    if (!isTile(tile) || !feedingBroadcasts.insert(tile).second)
      continue;
    llvm::append_range(pending, passedInto(tile));
    if (Operation *op = tile.getDefiningOp(); op != nullptr && (isPointwise(op) || viewOf(tile)))
      llvm::append_range(pending, op->getOperands());
  }
}

Layout LayoutCosts::distinct(Value tile, const LinearMap &threads) const {
  return Layout{threads, indexBits(tile)}.without(schedule.coalescing().constantBits(tile));
}

uint64_t LayoutCosts::timesRun(Block *block) {
  unsigned depth = 0;
  for (Operation *op = block->getParentOp(); op != nullptr; op = op->getParentOp())
    depth += isa<LoopLikeOpInterface>(op) ? 1 : 0;
  return uint64_t{1} << (llvm::Log2_32(assumedTrips) * std::min(depth, deepestLoop));
}

uint64_t LayoutCosts::of(Value tile, const LinearMap &threads) const {
  return chainCosts.contains(tile)
             ? instructionsFor(tile.getDefiningOp()) * distinct(tile, threads).registerCount()
             : 0;
}

uint64_t LayoutCosts::withSources(Value tile, const LinearMap &threads) const {
  return uint64_t{chainCosts.lookup(tile)} * distinct(tile, threads).registerCount();
}

uint64_t LayoutCosts::ofFormulas(ValueRange tiles, const LinearMap &threads,
                                 Counted &counted) const {
  uint64_t total = 0;
  for (Value tile : tiles) {
    View view = resolveViews(tile);
    Operation *op = view.source.getDefiningOp();
    LinearMap own = view.map.after(threads);
    if (!isTile(view.source) || schedule.isHeld(view.source) || op == nullptr || !isPointwise(op) ||
        isa<tt::JoinOp>(op) || !counted.emplace(view.source.getAsOpaquePointer(), own).second)
      continue;
    // Elements at a known distance from another come all but free.
    uint32_t known = 0;
    for (auto [bit, step] : llvm::enumerate(schedule.coalescing().steps(view.source).steps))
      known |= step ? 1U << bit : 0;
    total += timesRun(op->getBlock()) * instructionsFor(op) *
             Layout{own, indexBits(view.source)}.without(known).registerCount();
    total += ofFormulas(op->getOperands(), own, counted);
  }
  return total;
}

uint64_t LayoutCosts::ofConversion(Value tile, const LinearMap &from, const LinearMap &to) const {
  Layout before = distinct(tile, from);
  Layout after = distinct(tile, to);
  if (needsNoExchange(before.threads, after.threads))
    return 0;
  return barrierCost +
         uint64_t{before.registerCount() + after.registerCount()} * (elementBytes(tile) + 1);
}

uint64_t LayoutCosts::of(Operation *op, const LinearMap &threads) const {
  return llvm::TypeSwitch<Operation *, uint64_t>(op)
      .Case<tt::ReduceOp, tt::ScanOp>(
          [&](auto it) { return ofCombining(op, it.getAxis(), threads); })
      .Default([&](Operation *) { return ofAccess(cast<mem::AccessOpInterface>(op), threads); });
}

uint64_t LayoutCosts::ofAccess(mem::AccessOpInterface access, const LinearMap &threads) const {
  const Coalescing &coalescing = schedule.coalescing();
  Layout layout = Layout{threads, indexBits(access.getOffset())};
  unsigned registers = layout.without(coalescing.sharedBits(access)).registerCount();
  unsigned vectorBits = movesSkewed(schedule, access, threads)
                            ? llvm::Log2_32(chunkBytes / accessBytes(access))
                            : coalescing.vector(access, threads).size();
  Steps steps = coalescing.likelySteps(access.getOffset());
  ArrayRef<uint32_t> lanes = threads.columns().take_front(schedule.target.laneBits);
  uint64_t each = ofInstruction(access, lanes, steps);
  // Data decides where a scatter goes, and as often as not it keeps neighbours together.
  if (!isa<mem::LoadOp>(access) && coalescing.run(access).empty()) {
    for (auto [bit, step] : llvm::enumerate(steps.steps))
      step = step.value_or(int64_t{1} << bit);
    each = (each + ofInstruction(access, lanes, steps)) / 2;
  }
  return each * std::max(registers >> vectorBits, 1U);
}

uint64_t LayoutCosts::ofCombining(Operation *op, unsigned axis, const LinearMap &threads) const {
  Value source = op->getOperand(0);
  uint32_t along = axisMap(source, axis).reach();
  Layout layout{threads, indexBits(source)};
  uint64_t body = 0;
  for (Operation &inner : op->getRegion(0).front().without_terminator())
    body += inner.getNumResults() == 1 ? instructionsFor(&inner) : 1;
  uint64_t step = body + memoryCycle * op->getNumOperands();
  auto reduce = dyn_cast<tt::ReduceOp>(op);
  uint64_t left = layout.without(along).registerCount();
  uint64_t cost = body * layout.registerCount();
  if (!reduce) {
    // Each run's total goes up and down the other bits, and then into all its elements.
    uint32_t inTurn = scannedInTurn(cast<tt::ScanOp>(op), layout);
    left = layout.without(inTurn).registerCount();
    cost += (inTurn == 0 ? 0 : cost) + left * (body + 2) * llvm::popcount(along & ~inTurn);
  }
  uint32_t inWarps =
      LinearMap(threads.columns().drop_front(schedule.target.laneBits)).reach() & along;
  bool scatters = reduce && (inWarps != 0 || !feedingBroadcasts.contains(op->getResult(0)));
  for (uint32_t bit : threads.columns().take_front(schedule.target.laneBits)) {
    if ((bit & along) == 0)
      continue;
    left = scatters ? std::max<uint64_t>(left / 2, 1) : left;
    cost += left * (scatters ? step + 2 : step);
  }
  if (inWarps == 0)
    return cost;
  left =
      reduce ? Layout{reduced(reduce, threads), indexBits(op->getResult(0))}.registerCount() : left;
  return cost + barrierCost + (left * step << std::min(llvm::popcount(inWarps), 3));
}

LinearMap LayoutCosts::reduced(tt::ReduceOp reduce, const LinearMap &threads) const {
  Value source = reduce.getSrcs().front();
  uint32_t kept = indexBits(source) & ~axisMap(source, reduce.getAxis()).reach();
  Layout layout{LinearMap::squeeze(kept).after(threads), indexBits(reduce.getResult().front())};
  if (!schedule.products.empty() || llvm::any_of(reduce.getResults(), [&](Value tile) {
        return feedingBroadcasts.contains(tile);
      }))
    return layout.threads;
  // Nothing needs the copies, so the threads that would hold them share the results out.
  for (uint32_t idle : bitsOf(layout.threads.ignored()))
    layout.threads.set(llvm::countr_zero(idle), llvm::bit_floor(layout.registerBits()));
  return layout.threads;
}

} // namespace nereid::gpu
