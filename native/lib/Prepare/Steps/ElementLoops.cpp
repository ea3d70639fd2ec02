// The loops of a map's elements. An assembler unrolls no loop that has a check in it, and
// then each trip waits for its own loads.

#include "Analysis/Loops.h"
#include "Dialect/TileBuilder.h"
#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {
namespace {

/// Of a loop once it is unrolled; and the same of all loops together.
constexpr unsigned mostOperations = 512;
constexpr unsigned mostInKernel = 4096;
constexpr unsigned groupBits = 2;
constexpr unsigned mostInTest = 8;
constexpr unsigned tripsInGroup = 1U << groupBits;

using Stage = SmallVector<Operation *>;

/// Nothing if it cannot be copied: a local array must stay one.
std::optional<unsigned> sizeOf(scf::ForOp loop) {
  unsigned operations = 0;
  WalkResult walk = loop->walk([&](Operation *op) {
    ++operations;
    return isa<mem::LocalArrayOp>(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return walk.wasInterrupted() ? std::nullopt : std::optional(operations);
}

SmallVector<Value> yieldedBy(scf::ForOp loop, const IRMapping &copies) {
  return llvm::map_to_vector(loop.getYieldedValues(),
                             [&](Value value) { return copies.lookupOrDefault(value); });
}

void unroll(scf::ForOp loop, unsigned trips) {
  TileBuilder b(loop);
  Value counter = loop.getLowerBound();
  SmallVector<Value> carried(loop.getInitArgs());
  for (unsigned trip = 0; trip < trips; ++trip) {
    IRMapping copies;
    copies.map(loop.getInductionVar(), counter);
    copies.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator())
      b.clone(op, copies);
    carried = yieldedBy(loop, copies);
    counter = b.createOrFold<arith::AddIOp>(counter, loop.getStep());
  }
  replaceOperation(loop, carried);
}

/// Cuts a body that only reads wherever it would wait for a load. The last stage starts where it
/// first needs the trip before. Empty unless some load needs another's result.
SmallVector<Stage> stagesOf(scf::ForOp loop) {
  SmallVector<Stage> stages(1);
  llvm::SmallPtrSet<Operation *, 8> inFlight;
  bool isLast = false;
  bool gathers = false;
  for (Operation &op : loop.getBody()->without_terminator()) {
    auto load = dyn_cast<mem::LoadOp>(op);
    bool onlyReads =
        load ? !load.getIsVolatile() : isa<tt::AssertOp>(op) || isMemoryEffectFree(&op);
    if (!onlyReads || op.getNumRegions() != 0)
      return {};
    bool waits = llvm::any_of(
        op.getOperands(), [&](Value value) { return inFlight.contains(value.getDefiningOp()); });
    bool carries = llvm::any_of(op.getOperands(), [&](Value value) {
      return llvm::is_contained(loop.getRegionIterArgs(), value);
    });
    if (!isLast && (waits || carries)) {
      stages.emplace_back();
      inFlight.clear();
      isLast = carries;
    }
    if (load)
      inFlight.insert(load);
    gathers |= load && stages.size() > 1 && !isLast;
    stages.back().push_back(&op);
  }
  if (!isLast)
    stages.emplace_back();
  return gathers ? stages : SmallVector<Stage>();
}

/// Puts a loop over groups of trips in front, and leaves the loop itself what is over:
///
///   for k { s += x[c[k]] }   ->   for group { c0 = c[k]; c1 = c[k + 1]; x0 = x[c0]; x1 = x[c1];
///                                             s += x0; s += x1 }
void groupTrips(scf::ForOp loop, ArrayRef<Stage> stages) {
  TileBuilder b(loop);
  Value first = loop.getLowerBound();
  Value trips =
      b.create<arith::SubIOp>(b.create<arith::MaxSIOp>(loop.getUpperBound(), first), first);
  Value groups = b.apply<arith::ShRUIOp>(trips, groupBits);
  auto startOf = [&](Value group) -> Value {
    return b.create<arith::AddIOp>(first, b.apply<arith::MulIOp>(group, tripsInGroup));
  };
  Value rest = startOf(groups);
  auto grouped = b.create<scf::ForOp>(b.integer(first.getType(), 0), groups, loop.getStep(),
                                      loop.getInitArgs(), [](OpBuilder &, auto...) {});
  b.setInsertionPointToStart(grouped.getBody());
  Value start = startOf(grouped.getInductionVar());
  std::array<IRMapping, tripsInGroup> copies;
  for (auto [trip, copy] : llvm::enumerate(copies))
    copy.map(loop.getInductionVar(), b.apply<arith::AddIOp>(start, static_cast<int64_t>(trip)));
  for (const Stage &stage : stages.drop_back())
    for (IRMapping &copy : copies)
      for (Operation *op : stage)
        b.clone(*op, copy);
  SmallVector<Value> carried(grouped.getRegionIterArgs());
  for (IRMapping &copy : copies) {
    copy.map(loop.getRegionIterArgs(), carried);
    for (Operation *op : stages.back())
      b.clone(*op, copy);
    carried = yieldedBy(loop, copy);
  }
  b.create<scf::YieldOp>(carried);
  loop.setLowerBound(rest);
  loop.getInitArgsMutable().assign(grouped.getResults());
}

/// Gives a loop's test `a && b` one branch, if `b` is a little arithmetic that cannot fail:
///
///   if a { if b { trip } else { e } } else { e }   ->   if (a and b) { trip } else { e }
bool joinTests(scf::IfOp outer) {
  auto onlyYields = [](Block *block) { return block && block->without_terminator().empty(); };
  auto branches = llvm::to_vector(outer.thenBlock()->getOps<scf::IfOp>());
  if (!onlyYields(outer.elseBlock()) || branches.size() != 1 ||
      !onlyYields(branches.front().elseBlock()))
    return false;
  scf::IfOp inner = branches.front();
  Block::OpListType &operations = outer.thenBlock()->getOperations();
  auto mayRunEarly = [&](Operation &op) {
    return &op == inner || (isa<arith::ArithDialect>(op.getDialect()) &&
                            !isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
                                 arith::DivFOp, arith::RemFOp>(op));
  };
  auto leavesAlike = [&](OpOperand &use) {
    return use.getOwner() == outer.thenYield() &&
           outer.elseYield().getOperand(use.getOperandNumber()) ==
               inner.elseYield().getOperand(cast<OpResult>(use.get()).getResultNumber());
  };
  if (operations.size() > mostInTest + 2 ||
      !llvm::all_of(outer.thenBlock()->without_terminator(), mayRunEarly) ||
      !llvm::all_of(inner->getUses(), leavesAlike))
    return false;

  TileBuilder b(outer);
  for (Operation &op : llvm::make_early_inc_range(outer.thenBlock()->without_terminator()))
    if (&op != inner)
      op.moveBefore(outer);
  Value first = outer.getCondition();
  Value second = inner.getCondition();
  Value both = b.create<arith::AndIOp>(first, second);
  inner.getConditionMutable().assign(both);
  SmallVector<Value> results;
  for (auto [taken, other] :
       llvm::zip_equal(outer.thenYield().getOperands(), outer.elseYield().getOperands())) {
    if (taken == second && matchPattern(other, m_Zero()))
      results.push_back(both);
    else
      results.push_back(taken.getDefiningOp() == inner ? taken : b.select(first, taken, other));
  }
  inner->moveBefore(outer);
  replaceOperation(outer, results);
  return true;
}

} // namespace

LogicalResult unrollElementLoops(tt::FuncOp kernel) {
  unsigned added = 0;
  kernel.walk([&](scf::ForOp loop) {
    if (!loop->getParentOfType<tt::MapElementwiseOp>() || added >= mostInKernel)
      return;
    std::optional<unsigned> size = sizeOf(loop);
    if (!size)
      return;
    unsigned mostTrips = mostOperations / *size;
    if (std::optional<uint64_t> trips = constantTrips(loop); trips && *trips <= mostTrips) {
      unroll(loop, *trips);
      added += (*trips + 1) * *size;
    } else if (SmallVector<Stage> stages = stagesOf(loop); !stages.empty() &&
                                                           tripsInGroup <= mostTrips &&
                                                           matchPattern(loop.getStep(), m_One())) {
      groupTrips(loop, stages);
      added += tripsInGroup * *size;
    }
  });
  kernel.walk([&](scf::IfOp branch) {
    if (isa<scf::WhileOp>(branch->getParentOp()) &&
        branch->getParentOfType<tt::MapElementwiseOp>() && joinTests(branch))
      ++added;
  });
  return success(added == 0 || succeeded(simplifyKernel(kernel)));
}

} // namespace nereid
