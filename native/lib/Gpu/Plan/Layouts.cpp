// Gives every held tile a layout. Dots and accesses each prefer one; a preference spreads from tile
// to tile until it meets another, and there the emitter converts.

#include "Analysis/Views.h"
#include "Gpu/Plan/Plan.h"

#include <deque>

using namespace mlir;

namespace nereid::gpu {
namespace {

/// A larger operand is read from shared memory a part at a time.
constexpr unsigned maxOperandRegisters = 256;
constexpr unsigned cacheLineBytes = 128;

class Flood {
public:
  explicit Flood(Plan &plan) : plan(plan) {}

  void run() {
    plan.function.walk<WalkOrder::PreOrder>([&](Operation *op) { connect(op); });

    for (const Product &product : llvm::make_second_range(plan.products))
      assign(product.result.tile, product.threads);
    spread(Direction::Both);
    for (const Product &product : llvm::make_second_range(plan.products)) {
      if (product.unit != Product::Unit::Fma)
        seedOperand(product, product.left);
      if (product.unit == Product::Unit::Warp)
        seedOperand(product, product.right);
    }

    llvm::stable_sort(nodes, [](Node a, Node b) { return priority(a) > priority(b); });
    for (Node node : nodes) {
      if (plan.threads.contains(node))
        continue;
      mem::AccessOpInterface access = accessOf(node);
      offer(node, access ? coalesced(access) : plan.plainLayout(domainOf(node)).threads);
      spread(Direction::Both);
    }
  }

private:
  using Node = llvm::PointerUnion<Value, Operation *>;
  enum class Direction : uint8_t { Both, ToSources };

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

  static std::pair<unsigned, unsigned> priority(Node node) {
    mem::AccessOpInterface access = accessOf(node);
    return {indexWidth(domainOf(node)), access ? accessBytes(access) : 0};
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
    SmallVector<Value> defined(op->getResults());
    for (Region &region : op->getRegions())
      if (!region.empty())
        llvm::append_range(defined, region.getArguments());
    llvm::erase_if(defined, [&](Value value) { return !plan.isHeld(value); });
    for (Value value : defined) {
      nodes.emplace_back(value);
      link(value, passedInto(value));
    }

    if (isa<mem::AccessOpInterface, tt::ReduceOp, tt::ScanOp>(op)) {
      nodes.emplace_back(op);
      link(op, op->getOperands());
      if (!isa<tt::ReduceOp>(op))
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
    if (plan.threads.contains(node) || (value && value.getDefiningOp<tt::ReduceOp>()))
      return;
    mem::AccessOpInterface access = accessOf(node);
    if (access && plan.copied.contains(access))
      assign(node, coalesced(access));
    else if (access && !goesInSlabs(access, threads) && !movesSkewed(plan, access, threads) &&
             !plan.coalescing->suits(access, threads, plan.target.laneBits))
      assign(node, coalescedNear(access, threads));
    else
      assign(node, threads);
  }

  void assign(Node node, const LinearMap &threads) {
    plan.threads[node] = threads;
    reached.push_back(node);
    auto reduce = dyn_cast_if_present<tt::ReduceOp>(dyn_cast<Operation *>(node));
    if (!reduce)
      return;
    Value source = domainOf(node);
    uint32_t kept = indexBits(source) & ~axisMap(source, reduce.getAxis()).reach();
    for (Value result : reduce.getResults())
      assign(result, LinearMap::squeeze(kept).after(threads));
  }

  void spread(Direction direction) {
    for (; !reached.empty(); reached.pop_front()) {
      LinearMap threads = plan.threads.at(reached.front());
      for (const Edge &edge : edges[reached.front()])
        // A load's edge to its result counts as one to a source, so the way back is open too.
        if (edge.isToSource || direction == Direction::Both ||
            isa_and_present<mem::LoadOp>(dyn_cast<Operation *>(edge.to)))
          offer(edge.to, edge.map.after(threads));
    }
  }

  Plan &plan;
  std::vector<Node> nodes;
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

} // namespace nereid::gpu
