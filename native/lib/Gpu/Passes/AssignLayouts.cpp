// Gives every held tile a layout. Dots and accesses each prefer one; a preference spreads from tile
// to tile until it meets another, and there the emitter converts. Where no dot decides, each
// preference is tried in turn, and the cheapest stays.

#include "Analysis/Views.h"
#include "Dialect/Extensions.h"
#include "Gpu/Passes/LayoutCosts.h"
#include "Gpu/Passes/Passes.h"

#include <deque>
#include <set>

using namespace mlir;

namespace nereid::gpu {
namespace {

/// A larger operand is read from shared memory a part at a time.
constexpr unsigned maxOperandRegisters = 256;
constexpr unsigned mostTrials = 12;

bool worksInLayout(Operation *op) {
  return isa<mem::AccessOpInterface, tt::ReduceOp, tt::ScanOp, tt::CountingSortOp>(op);
}

/// Each warp holds one run of the tile, and its lanes hold neighbours.
LinearMap inRunsOfWarps(Value tile, unsigned laneBits, unsigned threadBits) {
  unsigned registerBits = std::max(indexWidth(tile), threadBits) - threadBits;
  LinearMap threads;
  for (unsigned bit = 0; bit < threadBits; ++bit)
    threads.append((1U << (bit < laneBits ? bit : bit + registerBits)) & indexBits(tile));
  return threads;
}

class Flood {
public:
  explicit Flood(Plan &plan) : plan(plan), costs(plan) {}

  void run() {
    plan.function.walk<WalkOrder::PreOrder>([&](Operation *op) { connect(op); });

    plan.function.walk([&](tt::CountingSortOp sort) {
      assign(sort.getOperation(),
             inRunsOfWarps(sort.getDigits(), plan.target.laneBits, plan.threadBits()));
    });
    for (const Product &product : llvm::make_second_range(plan.products))
      assign(product.result.tile, product.threads);
    spread(Direction::Both);
    for (const Product &product : llvm::make_second_range(plan.products)) {
      if (product.unit != Product::Unit::Fma)
        seedOperand(product, product.left);
      if (product.unit == Product::Unit::Warp)
        seedOperand(product, product.right);
    }

    std::vector<std::pair<Priority, Node>> ranked;
    for (Node node : nodes)
      ranked.emplace_back(priority(node), node);
    llvm::stable_sort(ranked, llvm::on_first<std::greater<>>());
    for (Node node : llvm::make_second_range(ranked)) {
      while (!layouts.contains(node) && !isReduced(node)) {
        Seed seed{node, preferred(node)};
        grow(plan.products.empty() ? cheapest(seed) : seed);
      }
    }
    for (const auto &[node, threads] : layouts)
      isa<Value>(node) ? attribute::setLayout(cast<Value>(node), threads)
                       : attribute::setThreads(cast<Operation *>(node), threads);
  }

private:
  using Node = llvm::PointerUnion<Value, Operation *>;
  enum class Direction : uint8_t { Both, ToSources };

  using Priority = std::pair<unsigned, unsigned>;
  using Seed = std::pair<Node, LinearMap>;

  struct Edge {
    Node to;
    LinearMap map;
    bool isToSource;
  };

  static mem::AccessOpInterface accessOf(Node node) {
    return dyn_cast_if_present<mem::AccessOpInterface>(dyn_cast<Operation *>(node));
  }

  static Value domainOf(Node node) {
    return isa<Value>(node) ? cast<Value>(node) : cast<Operation *>(node)->getOperand(0);
  }

  static bool isReduced(Node node) {
    return isa<Value>(node) && cast<Value>(node).getDefiningOp<tt::ReduceOp>();
  }

  /// The index bits along which its elements repeat.
  uint32_t repeatsOf(Node node) const {
    if (mem::AccessOpInterface access = accessOf(node))
      return plan.coalescing->sharedBits(access);
    return isa<Value>(node) ? plan.coalescing->constantBits(cast<Value>(node)) : 0;
  }

  Priority priority(Node node) const {
    mem::AccessOpInterface access = accessOf(node);
    return {indexWidth(domainOf(node)) - llvm::popcount(repeatsOf(node)),
            access ? accessBytes(access) : 0};
  }

  LinearMap preferred(Node node) const {
    if (mem::AccessOpInterface access = accessOf(node))
      return coalesced(access);
    return Layout::blocked(bitsOf(indexBits(domainOf(node)) & ~repeatsOf(node)), 2,
                           plan.threadBits())
        .threads;
  }

  void grow(const Seed &seed) {
    grown.clear();
    assign(seed.first, seed.second);
    spread(Direction::Both);
  }

  /// Among the seeds that reach the same tiles.
  Seed cheapest(const Seed &first) {
    auto forget = [&] {
      for (Node node : grown)
        layouts.erase(node);
    };
    grow(first);
    std::pair best(costOfGrown(), first);
    SmallVector<Seed> rivals = rivalsOf(first);
    forget();
    for (const Seed &rival : rivals) {
      grow(rival);
      if (uint64_t cost = costOfGrown(); cost < best.first && layouts.contains(first.first))
        best = {cost, rival};
      forget();
    }
    return best.second;
  }

  SmallVector<Seed> rivalsOf(const Seed &first) const {
    SmallVector<Seed> rivals;
    std::set<std::pair<LinearMap, LinearMap>> seen;
    auto add = [&](Node node, const LinearMap &threads) {
      const LinearMap &now = layouts.at(node);
      if (rivals.size() < mostTrials && threads != now && seen.emplace(now, threads).second)
        rivals.emplace_back(node, threads);
    };
    bool combines = false;
    for (Node node : grown) {
      combines |= isa_and_present<tt::ReduceOp, tt::ScanOp>(dyn_cast<Operation *>(node));
      if (accessOf(node) && priority(node).first == priority(first.first).first)
        add(node, preferred(node));
    }
    // Neighbours within a thread are the cheapest to combine.
    if (mem::AccessOpInterface access = accessOf(first.first); access && combines)
      for (unsigned bits : {1, 2, 3, 4, 5})
        add(first.first,
            Layout::blocked(plan.coalescing->order(access), bits, plan.threadBits()).threads);
    return rivals;
  }

  uint64_t costOfGrown() {
    uint64_t total = 0;
    std::set<std::pair<void *, LinearMap>> converted;
    auto convert = [&](Node user, Value source, const LinearMap &wanted) {
      if (converted.emplace(source.getAsOpaquePointer(), wanted).second)
        total += timesRun(user) * costs.ofConversion(source, layouts.at(source), wanted);
    };
    for (Node node : grown) {
      const LinearMap &threads = layouts.at(node);
      total += timesRun(node) * (isa<Value>(node) ? costs.of(cast<Value>(node), threads)
                                                  : costs.of(cast<Operation *>(node), threads));
      for (const Edge &edge : edges[node]) {
        auto other = layouts.find(edge.to);
        if (other != layouts.end() && edge.isToSource)
          convert(node, cast<Value>(edge.to), edge.map.after(threads));
        else if (other != layouts.end())
          convert(edge.to, cast<Value>(node), edge.map.inverse().after(other->second));
        // A tile that keeps to itself has to be fetched from there.
        else if (edge.isToSource && staysApart(cast<Value>(edge.to), edge.map.after(threads)))
          total += timesRun(node) * costs.ofConversion(cast<Value>(edge.to), preferred(edge.to),
                                                       edge.map.after(threads));
      }
    }
    return total;
  }

  static uint64_t timesRun(Node node) {
    auto *op = dyn_cast<Operation *>(node);
    return LayoutCosts::timesRun(op != nullptr ? op->getBlock()
                                               : cast<Value>(node).getParentBlock());
  }

  /// Whether a tile that repeats, or is broadcast, is better computed once and then handed round.
  bool staysApart(Value tile, const LinearMap &threads) const {
    if (!plan.products.empty())
      return false;
    LinearMap own = preferred(tile);
    return costs.withSources(tile, own) + costs.ofConversion(tile, own, threads) <
           costs.withSources(tile, threads);
  }

  bool takes(mem::AccessOpInterface access, const LinearMap &threads) {
    if (goesInSlabs(access, threads) || movesSkewed(plan, access, threads))
      return true;
    if (!plan.products.empty())
      return plan.coalescing->suits(access, threads, plan.target.laneBits);
    LinearMap own = coalescedNear(access, threads);
    Value data = isa<mem::LoadOp>(access) ? access->getResult(0) : access->getOperand(2);
    return costs.of(access, threads) <=
           costs.of(access, own) + costs.ofConversion(data, threads, own);
  }

  /// Element i of `user` needs element `map(i)` of `operand`.
  void link(Node user, Value operand, const LinearMap &map) {
    View view = resolveViews(operand);
    if (!plan.isHeld(view.source))
      return;
    view.map = view.map.after(map);
    edges[user].push_back({view.source, view.map, true});
    if (view.isBijective())
      edges[view.source].push_back({user, view.map.inverse(), false});
  }

  void link(Node user, ValueRange operands) {
    for (Value operand : operands)
      link(user, operand, LinearMap::shift(indexWidth(operand)));
  }

  void connect(Operation *op) {
    SmallVector<Value> defined = valuesDefinedBy(op);
    llvm::erase_if(defined, [&](Value value) { return !plan.isHeld(value); });
    for (Value value : defined) {
      nodes.emplace_back(value);
      link(value, passedInto(value));
    }

    if (worksInLayout(op)) {
      nodes.emplace_back(op);
      link(op, op->getOperands());
      if (!isa<tt::ReduceOp, tt::CountingSortOp>(op))
        link(op, op->getResults());
    } else if (defined.empty()) {
      return;
    } else if (auto dot = dyn_cast<tt::DotOp>(op)) {
      link(defined.front(), dot.getC());
    } else if (auto gather = dyn_cast<tt::GatherOp>(op)) {
      link(defined.front(), gather.getIndices());
    } else if (isa<tt::JoinOp>(op)) {
      for (Value half : op->getOperands())
        link(defined.front(), half, LinearMap::squeeze(indexBits(defined.front()) & ~1U));
    } else if (isa<tt::InlineAsmOp>(op)) {
      link(defined.front(), op->getOperands());
      link(defined.front(), op->getResults().drop_front());
    } else if (isPointwise(op)) {
      link(defined.front(), op->getOperands());
    }
  }

  void seedOperand(const Product &product, const Matrix &operand) {
    View view = resolveViews(operand.tile);
    Layout layout{view.map.after(product.operandThreads(operand)), indexBits(view.source)};
    if (!plan.isHeld(view.source) || layout.registerCount() > maxOperandRegisters)
      return;
    offer(view.source, layout.threads);
    spread(layout.threads.ignored() == 0 ? Direction::Both : Direction::ToSources);
  }

  LinearMap coalesced(mem::AccessOpInterface access) const {
    const auto *skewed = plan.skewed.find(access);
    size_t vectorBits = skewed != plan.skewed.end() ? skewed->second.vector.size()
                                                    : plan.coalescing->vector(access).size();
    return Layout::blocked(plan.coalescing->order(access), vectorBits, plan.threadBits()).threads;
  }

  /// Leaves each warp its elements where it can, so that no warp waits for another.
  LinearMap coalescedNear(mem::AccessOpInterface access, const LinearMap &near) const {
    LinearMap warps(near.columns().drop_front(plan.target.laneBits));
    SmallVector<uint32_t> order = plan.coalescing->order(access);
    auto isAcrossWarps = [&](uint32_t bit) { return (bit & warps.reach()) != 0; };
    size_t whole = llvm::find_if(order, isAcrossWarps) - order.begin();
    if (warps.ignored() != 0 || (whole < plan.coalescing->run(access).size() &&
                                 accessBytes(access) << whole < cacheLineBytes))
      return coalesced(access);
    llvm::erase_if(order, isAcrossWarps);
    LinearMap threads =
        Layout::blocked(order, plan.coalescing->vector(access).size(), plan.target.laneBits)
            .threads;
    for (uint32_t column : warps.columns())
      threads.append(column);
    return threads;
  }

  bool goesInSlabs(Operation *access, const LinearMap &threads) {
    auto *store = plan.slabStores.find(access);
    return store != plan.slabStores.end() &&
           llvm::any_of(llvm::make_second_range(plan.products),
                        [&](const Product &product) { return product.threads == threads; }) &&
           fitSlabs(plan, store->second, threads);
  }

  void offer(Node node, const LinearMap &threads) {
    auto value = dyn_cast<Value>(node);
    if (layouts.contains(node) || isReduced(node) || (value && staysApart(value, threads)))
      return;
    mem::AccessOpInterface access = accessOf(node);
    if (access && plan.copied.contains(access))
      assign(node, coalesced(access));
    else if (access && !takes(access, threads))
      assign(node, coalescedNear(access, threads));
    else
      assign(node, threads);
  }

  void assign(Node node, const LinearMap &threads) {
    layouts[node] = threads;
    reached.push_back(node);
    grown.push_back(node);
    auto reduce = dyn_cast_if_present<tt::ReduceOp>(dyn_cast<Operation *>(node));
    if (!reduce)
      return;
    for (Value result : reduce.getResults())
      assign(result, costs.reduced(reduce, threads));
  }

  void spread(Direction direction) {
    for (; !reached.empty(); reached.pop_front()) {
      LinearMap threads = layouts.at(reached.front());
      for (const Edge &edge : edges[reached.front()])
        // A load's edge to its result counts as one to a source, so the way back is open too.
        if (edge.isToSource || direction == Direction::Both ||
            isa_and_present<mem::LoadOp>(dyn_cast<Operation *>(edge.to)))
          offer(edge.to, edge.map.after(threads));
    }
  }

  Plan &plan;
  LayoutCosts costs;
  std::vector<Node> nodes;
  llvm::DenseMap<Node, LinearMap> layouts;
  /// The nodes that the last seed has reached.
  std::vector<Node> grown;
  llvm::DenseMap<Node, SmallVector<Edge, 2>> edges;
  std::deque<Node> reached;
};

} // namespace

void assignLayouts(Plan &plan) {
  Flood(plan).run();
  plan.slabStores.remove_if([](const auto &entry) { return entry.second.slabsAtOnce == 0; });
  plan.skewed.remove_if([&](const auto &entry) {
    return !movesSkewed(plan, entry.first, plan.threadsOf(entry.first));
  });
}

LogicalResult verifyLayouts(const Plan &plan) {
  auto isLayoutOf = [&](const std::optional<LinearMap> &threads, Value tile) {
    return threads && threads->size() == plan.threadBits() &&
           (threads->reach() & ~indexBits(tile)) == 0 &&
           llvm::popcount(threads->reach()) +
                   llvm::popcount(threads->ignored() & ((1U << threads->size()) - 1)) ==
               static_cast<int>(threads->size());
  };
  WalkResult walk = plan.function->walk([&](Operation *op) -> WalkResult {
    bool isWhole = llvm::all_of(valuesDefinedBy(op), [&](Value value) {
      return !plan.isHeld(value) || isLayoutOf(attribute::layout(value), value);
    });
    if (isWhole && (!worksInLayout(op) || isLayoutOf(attribute::threads(op), op->getOperand(0))))
      return WalkResult::advance();
    return op->emitError("the compiler has given this operation no valid layout");
  });
  return failure(walk.wasInterrupted());
}

} // namespace nereid::gpu
