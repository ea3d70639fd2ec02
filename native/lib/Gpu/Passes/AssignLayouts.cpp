// Gives every held tile a layout. Dots and accesses each prefer one; a preference spreads from tile
// to tile until it meets another, and there the emitter converts. Where no dot decides, each
// preference is tried in turn, and the cheapest stays.

#include "Analysis/Loops.h"
#include "Analysis/Views.h"
#include "Dialect/Extensions.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Schedule/Reduction.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Gpu/Transforms/LayoutCosts.h"
#include "Gpu/Transforms/SharedBudget.h"
#include "Layout/SharedLayout.h"

#include <deque>
#include <set>

using namespace mlir;

namespace nereid::gpu {
namespace {

/// A larger operand is read from shared memory a part at a time.
constexpr unsigned maxOperandRegisters = 256;
constexpr unsigned mostTrials = 12;
/// A smaller share of a tile is stored quickly enough from registers.
constexpr unsigned minRegistersInSlabs = 32;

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
  explicit Flood(const Schedule &schedule) : schedule(schedule), costs(schedule) {
    for (tt::DotOp dot : schedule.products)
      products.emplace_back(dot, schedule.target);
    if (!products.empty())
      spareBytes = spareSharedBytes(schedule);
  }

  void run() {
    schedule.function->walk<WalkOrder::PreOrder>([&](Operation *op) { connect(op); });

    schedule.function->walk([&](tt::CountingSortOp sort) {
      assign(sort.getOperation(),
             inRunsOfWarps(sort.getDigits(), schedule.target.laneBits, schedule.threadBits()));
    });
    for (const Product &product : products)
      assign(product.result.tile, product.threads);
    spread(Direction::Both);
    for (const Product &product : products) {
      if (product.unit != Product::Unit::Fma)
        seedOperand(product, product.left);
      if (product.unit == Product::Unit::Warp)
        seedOperand(product, product.right);
    }

    schedule.function->walk([&](sched::StartCopyOp copy) {
      if (!layouts.contains(copy.getOperation()))
        grow({copy.getOperation(), schedule.threadsOf(copy)});
    });

    std::vector<std::pair<Priority, Node>> ranked;
    for (Node node : nodes)
      ranked.emplace_back(priority(node), node);
    llvm::stable_sort(ranked, llvm::on_first<std::greater<>>());
    for (Node node : llvm::make_second_range(ranked)) {
      while (!layouts.contains(node) && !isReduced(node)) {
        Seed seed{node, preferred(node)};
        grow(schedule.products.empty() ? cheapest(seed) : seed);
      }
    }
    for (const auto &[node, threads] : layouts)
      isa<Value>(node) ? attribute::setLayout(cast<Value>(node), threads)
                       : attribute::setMap(cast<Operation *>(node), attribute::threads, threads);
    schedule.function->walk([&](mem::AccessOpInterface access) {
      if (!worksInLayout(access))
        return;
      if (!movesSkewed(schedule, access, schedule.threadsOf(access)))
        access->removeAttr(attribute::skewed);
      if (!goesInSlabs(access, schedule.threadsOf(access)))
        for (StringRef mark : {attribute::slabAxis, attribute::slabChunk, attribute::slabsByEngine})
          access->removeAttr(mark);
    });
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
      return schedule.coalescing().sharedBits(access);
    return isa<Value>(node) ? schedule.coalescing().constantBits(cast<Value>(node)) : 0;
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
                           schedule.threadBits())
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
    // Neighbours within a thread are the cheapest to combine, and often share their indices.
    if (mem::AccessOpInterface access = accessOf(first.first))
      for (unsigned bits : llvm::seq_inclusive(1U, combines ? maxBitsInTurn : 2U))
        add(first.first,
            Layout::blocked(schedule.coalescing().order(access), bits, schedule.threadBits())
                .threads);
    return rivals;
  }

  uint64_t costOfGrown() {
    uint64_t total = 0;
    LayoutCosts::Counted converted;
    LayoutCosts::Counted formulas;
    auto convert = [&](Node user, Value source, const LinearMap &wanted) {
      if (converted.emplace(source.getAsOpaquePointer(), wanted).second)
        total += timesRun(user) * costs.ofConversion(source, layouts.at(source), wanted);
    };
    for (Node node : grown) {
      const LinearMap &threads = layouts.at(node);
      total += timesRun(node) * (isa<Value>(node) ? costs.of(cast<Value>(node), threads)
                                                  : costs.of(cast<Operation *>(node), threads));
      Operation *op =
          isa<Value>(node) ? cast<Value>(node).getDefiningOp() : cast<Operation *>(node);
      if (accessOf(node) || (op != nullptr && isPointwise(op) && !isa<tt::JoinOp>(op)))
        total += costs.ofFormulas(op->getOperands(), threads, formulas);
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
    if (!schedule.products.empty())
      return false;
    LinearMap own = preferred(tile);
    return costs.withSources(tile, own) + costs.ofConversion(tile, own, threads) <
           costs.withSources(tile, threads);
  }

  bool takes(mem::AccessOpInterface access, const LinearMap &threads) {
    if (goesInSlabs(access, threads) || movesSkewed(schedule, access, threads))
      return true;
    if (!schedule.products.empty())
      return schedule.coalescing().suits(access, threads, schedule.target.laneBits);
    LinearMap own = coalescedNear(access, threads);
    Value data = isa<mem::LoadOp>(access) ? access->getResult(0) : access->getOperand(2);
    return costs.of(access, threads) <=
           costs.of(access, own) + costs.ofConversion(data, threads, own);
  }

  /// Element i of `user` needs element `map(i)` of `operand`.
  void link(Node user, Value operand, const LinearMap &map) {
    View view = resolveViews(operand);
    if (!schedule.isHeld(view.source))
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
    llvm::erase_if(defined, [&](Value value) { return !schedule.isHeld(value); });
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
    if (!schedule.isHeld(view.source) || layout.registerCount() > maxOperandRegisters)
      return;
    offer(view.source, layout.threads);
    spread(layout.threads.ignored() == 0 ? Direction::Both : Direction::ToSources);
  }

  LinearMap coalesced(mem::AccessOpInterface access) const {
    size_t vectorBits = access->hasAttr(attribute::skewed)
                            ? Skew(accessBytes(access), schedule.target).vector.size()
                            : schedule.coalescing().vector(access).size();
    return Layout::blocked(schedule.coalescing().order(access), vectorBits, schedule.threadBits())
        .threads;
  }

  /// Leaves each warp its elements where it can, so that no warp waits for another.
  LinearMap coalescedNear(mem::AccessOpInterface access, const LinearMap &near) const {
    LinearMap warps(near.columns().drop_front(schedule.target.laneBits));
    SmallVector<uint32_t> order = schedule.coalescing().order(access);
    auto isAcrossWarps = [&](uint32_t bit) { return (bit & warps.reach()) != 0; };
    size_t whole = llvm::find_if(order, isAcrossWarps) - order.begin();
    if (warps.ignored() != 0 || (whole < schedule.coalescing().run(access).size() &&
                                 accessBytes(access) << whole < cacheLineBytes))
      return coalesced(access);
    llvm::erase_if(order, isAcrossWarps);
    LinearMap threads = Layout::blocked(order, schedule.coalescing().vector(access).size(),
                                        schedule.target.laneBits)
                            .threads;
    for (uint32_t column : warps.columns())
      threads.append(column);
    return threads;
  }

  bool goesInSlabs(mem::AccessOpInterface access, const LinearMap &threads) const {
    if (!access->hasAttr(attribute::slabAxis) || threads.ignored() != 0 ||
        llvm::none_of(products, [&](const Product &product) { return product.threads == threads; }))
      return false;
    Value tile = cast<mem::StoreOp>(*access).getValue();
    Slab slab(access, tile, attribute::number(access, attribute::slabAxis));
    ArrayRef<uint32_t> columns = threads.columns();
    return Layout{threads, indexBits(tile)}.registerCount() >= minRegistersInSlabs &&
           slab.bytes >= panelAlignment && uint64_t{slab.bytes} * schedule.warps <= spareBytes &&
           (LinearMap(columns.take_front(schedule.target.laneBits)).reach() & ~slab.indexBits()) ==
               0 &&
           (LinearMap(columns.drop_front(schedule.target.laneBits)).reach() & slab.indexBits()) ==
               0;
  }

  void offer(Node node, const LinearMap &threads) {
    auto value = dyn_cast<Value>(node);
    if (layouts.contains(node) || isReduced(node) || (value && staysApart(value, threads)))
      return;
    mem::AccessOpInterface access = accessOf(node);
    if (isa_and_present<sched::StartCopyOp>(access))
      assign(node, schedule.threadsOf(access));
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

  const Schedule &schedule;
  LayoutCosts costs;
  std::vector<Product> products;
  uint64_t spareBytes = 0;
  std::vector<Node> nodes;
  llvm::DenseMap<Node, LinearMap> layouts;
  /// The nodes that the last seed has reached.
  std::vector<Node> grown;
  llvm::DenseMap<Node, SmallVector<Edge, 2>> edges;
  std::deque<Node> reached;
};

} // namespace

void assignLayouts(const Schedule &schedule) {
  Flood(schedule).run();
  attribute::mark(schedule.function, attribute::laidOut);
}

} // namespace nereid::gpu
