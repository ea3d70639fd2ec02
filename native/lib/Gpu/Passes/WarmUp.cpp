// Where each program has a processor to itself, nothing hides its start and its end. Its producer
// runs some hundreds of instructions before it asks for a tile, and meanwhile the consumers are
// idle. So they ask the L2 cache for the first tiles, and work out where their stores will go.
//
//     consumer: for ...                    consumer: sched.prefetch ...
//               %at = sched.locate ...               %at = sched.locate ...
//               sched.slab_store at %at              for ...
//                                                    sched.slab_store at %at

#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Dialect/TileBuilder.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Accesses.h"
#include "Gpu/Transforms/Slice.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

constexpr unsigned lineBytes = 128;
/// Later tiles come from memory while these are on their way from the cache.
constexpr unsigned warmTrips = 2;

/// Works values of either role out again, as they are in one of a loop's first trips. `Lookahead`
/// would need them to be in the role that holds the loop.
class FirstTrips {
public:
  FirstTrips(TileBuilder &b, scf::ForOp loop) : b(b), loop(loop) {}

  /// Null if it takes more than arithmetic on the arguments and the program's position.
  Value at(Value value, unsigned trip) {
    if (!loop || loop.isDefinedOutsideOfLoop(value))
      trip = 0;
    if (!copies.contains({value, trip})) {
      Value made = derive(value, trip);
      copies[{value, trip}] = made;
    }
    return copies.at({value, trip});
  }

  Value exists(unsigned trip) {
    if (!loop)
      return b.integer(b.getI1Type(), 1);
    Value counter = at(loop.getInductionVar(), trip);
    Value end = at(loop.getUpperBound(), 0);
    return counter && end ? b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, counter, end)
                          : Value();
  }

private:
  Value derive(Value value, unsigned trip) {
    if (isa<tt::FuncOp>(value.getParentBlock()->getParentOp()))
      return value;
    if (auto argument = dyn_cast<BlockArgument>(value))
      return ownerOf(value) == loop.getOperation() ? ofLoop(argument, trip) : Value();
    Operation *op = value.getDefiningOp();
    bool isAddress = isa<sched::BoxOp, sched::LocateOp>(op) ||
                     !(isa<sched::SchedDialect>(op->getDialect()) || isa<tt::InlineAsmOp>(op));
    if (!isArithmetic(op) || !isAddress)
      return nullptr;
    IRMapping operands;
    for (Value operand : op->getOperands()) {
      Value here = at(operand, trip);
      if (!here)
        return nullptr;
      operands.map(operand, here);
    }
    return b.clone(*op, operands)->getResult(cast<OpResult>(value).getResultNumber());
  }

  Value ofLoop(BlockArgument argument, unsigned trip) {
    if (argument != loop.getInductionVar())
      return trip == 0 ? at(loop.getTiedLoopInit(argument)->get(), 0)
                       : at(loop.getTiedLoopYieldedValue(argument)->get(), trip - 1);
    if (trip == 0)
      return at(loop.getLowerBound(), 0);
    Value before = at(argument, trip - 1);
    Value step = at(loop.getStep(), 0);
    return before && step ? b.createOrFold<arith::AddIOp>(before, step) : Value();
  }

  TileBuilder &b;
  scf::ForOp loop;
  DenseMap<std::pair<Value, unsigned>, Value> copies;
};

/// The producer's copies say where its tiles lie. This gives those up to the end of its first loop
/// that depend on no branch of the kernel's own.
SmallVector<sched::CopyOp> firstCopies(Block &producer, scf::ForOp loop) {
  SmallVector<sched::CopyOp> copies;
  for (Operation &top : producer) {
    top.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto copy = dyn_cast<sched::CopyOp>(op))
        copies.push_back(copy);
      return op == loop || op->hasAttr(attribute::unlikely) ? WalkResult::advance()
                                                            : WalkResult::skip();
    });
    if (&top == loop)
      break;
  }
  return copies;
}

/// Each thread asks for lines of its own.
void prefetch(TileBuilder &b, const Schedule &schedule, sched::CopyOp copy, FirstTrips &trips,
              unsigned trip) {
  Value argument = trips.at(copy.getArgument(), trip);
  Value offset = trips.at(copy.getOffset(), trip);
  Value mask = trips.at(copy.getMask(), trip);
  Value exists = trips.exists(trip);
  if (!argument || !offset || !mask || !exists)
    return;
  mask = b.createOrFold<arith::AndIOp>(mask, b.spread(exists, mask.getType()));
  auto lines =
      b.create<sched::PrefetchOp>(argument, offset, mask, copy.getElement(), copy.getAmong());
  SmallVector<uint32_t> order = bitsAlong(shapeOf(offset), copy.getAxis());
  unsigned lineBits = llvm::Log2_64(
      std::min<int64_t>(lineBytes / accessBytes(copy), shapeOf(offset)[copy.getAxis()]));
  attribute::setMap(lines, attribute::vector, LinearMap(ArrayRef(order).take_front(lineBits)));
  attribute::setMap(lines, attribute::threads,
                    Layout::blocked(order, lineBits, schedule.threadBits()).threads);
}

} // namespace

void warmUp(const Schedule &schedule) {
  tt::FuncOp function = schedule.function;
  if (!function->hasAttr(proven::oneWave) || !schedule.roles)
    return;
  sched::RolesOp roles = schedule.roles;
  Block &producer = roles.getProducer().front();
  Block &consumer = roles.getConsumer().front();
  auto loops = producer.getOps<scf::ForOp>();
  scf::ForOp loop = loops.empty() ? nullptr : *loops.begin();

  TileBuilder b(&consumer.front());
  FirstTrips trips(b, loop);
  for (unsigned trip = 0; trip < warmTrips; ++trip)
    for (sched::CopyOp copy : firstCopies(producer, loop))
      if (trip == 0 || (loop && loop->isAncestor(copy)))
        prefetch(b, schedule, copy, trips, trip);
  for (sched::LocateOp locate : llvm::to_vector(consumer.getOps<sched::LocateOp>())) {
    if (Value column = trips.at(locate.getColumn(), 0)) {
      attribute::mark(column.getDefiningOp(), attribute::pinned);
      replaceOperation(locate, column.getDefiningOp()->getResults());
    }
  }
  eraseDeadOperations(function);
}

} // namespace nereid::gpu
