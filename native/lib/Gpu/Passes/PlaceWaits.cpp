// Lets each `wgmma` whose right operand is in shared memory run on until its result is needed.
// Giving back the memory that it reads is put off until then too.
//
// A product that only adds to a carried sum stays in flight from trip to trip. Each trip then waits
// for the products of the trip before, and gives that trip's slots back.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Transforms/Occupancy.h"
#include "Gpu/Transforms/Round.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

sched::ReadOp readOf(Value operand) {
  return resolveViews(operand).source.getDefiningOp<sched::ReadOp>();
}

/// Null for an operand in registers.
Value bufferOf(Value operand) {
  sched::ReadOp read = readOf(operand);
  return read ? read.getPlace().getDefiningOp<sched::PlaceOp>().getBuffer() : Value();
}

bool holds(Operation *op, function_ref<bool(Operation *)> isSought) {
  return op
      ->walk([&](Operation *inner) {
        return isSought(inner) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// No product may be in flight when it does.
bool mayEndProgram(Operation *op) {
  auto check = dyn_cast<tt::AssertOp>(op);
  return (check && !isTile(check.getCondition())) || op->hasAttr(attribute::tripCycles) ||
         isa<scf::WhileOp>(op);
}

class WaitPlacer {
public:
  WaitPlacer(const Schedule &schedule, Block &block, unsigned registers)
      : schedule(schedule), block(block), round(Round::of(block)), registers(registers) {}

  void run() {
    for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
      if (isa<sched::ReleaseOp, sched::FreeOp>(op)) {
        putOff(&op);
        continue;
      }
      auto dot = dyn_cast<tt::DotOp>(op);
      bool isAsync = dot && runsOn(Product(dot, schedule.target));
      if (isAsync && continuesRunningSum(dot))
        attribute::mark(dot, attribute::chained);
      else
        land(countNeededBy(&op), &op);
      if (isAsync) {
        attribute::mark(dot, attribute::async);
        running.push_back({dot, {}});
      }
    }
    // Landing the first product of a sum also keeps its later ones from staying.
    for (size_t count = 1; count != 0; land(count, block.getTerminator())) {
      count = running.size();
      while (count > 0 && canStayInFlight(running[count - 1]))
        --count;
    }
    if (!running.empty())
      keepInFlight();
  }

private:
  struct Running {
    tt::DotOp dot;
    /// What gives memory back of which it is the last reader.
    SmallVector<Operation *, 2> waiting;
  };

  bool runsOn(const Product &product) const {
    return product.dot->hasAttr(attribute::async) ||
           (product.canRunAsync() && canLendOperand(schedule, product, registers));
  }

  void putOff(Operation *release) {
    for (Running &each : llvm::reverse(running)) {
      if (bufferOf(each.dot.getA()) == release->getOperand(0) ||
          bufferOf(each.dot.getB()) == release->getOperand(0)) {
        each.waiting.push_back(release);
        return;
      }
    }
  }

  /// The hardware keeps products of one shape on one accumulator in order.
  bool haveOneShape(tt::DotOp a, tt::DotOp b) const {
    Product first(a, schedule.target), second(b, schedule.target);
    return first.threads == second.threads && first.isTransposed == second.isTransposed &&
           first.instruction.depth == second.instruction.depth;
  }

  bool continuesRunningSum(tt::DotOp dot) const {
    auto before = dot.getC().getDefiningOp<tt::DotOp>();
    return before && before->hasOneUse() && haveOneShape(before, dot) &&
           llvm::any_of(running, [&](const Running &each) { return each.dot == before; });
  }

  /// How many of the running products, oldest first, must have ended before `op`.
  size_t countNeededBy(Operation *op) const {
    // Control flow that has products or slots of its own would need to know of these.
    auto interferes = [op](Operation *inner) {
      return mayEndProgram(inner) || (inner != op && isa<tt::DotOp, sched::ReceiveOp>(inner));
    };
    if (!running.empty() && holds(op, interferes))
      return running.size();
    size_t count = running.size();
    while (count > 0 && llvm::none_of(running[count - 1].dot->getUsers(),
                                      [&](Operation *user) { return op->isAncestor(user); }))
      --count;
    // The memory that a product holds back may be what a new buffer needs.
    for (size_t later = count; isa<sched::AllocOp>(op) && later < running.size(); ++later)
      if (llvm::any_of(running[later].waiting, llvm::IsaPred<sched::FreeOp>))
        count = later + 1;
    return count;
  }

  static bool isContinued(tt::DotOp dot) {
    return dot->hasOneUse() && dot->user_begin()->hasAttr(attribute::chained) &&
           cast<tt::DotOp>(*dot->user_begin()).getC() == dot;
  }

  static void waitFor(TileBuilder &b, ValueRange products, size_t pending) {
    auto wait = b.create<sched::WaitProductsOp>(products.getTypes(), products, pending);
    attribute::copyLayouts(products, wait.getResults());
    for (auto [product, result] : llvm::zip_equal(products, wait.getResults()))
      product.replaceAllUsesExcept(result, wait);
  }

  void land(size_t count, Operation *position) {
    if (count == 0)
      return;
    SmallVector<Value> products;
    for (const Running &each : ArrayRef(running).take_front(count))
      if (!isContinued(each.dot))
        products.push_back(tt::DotOp(each.dot));
    TileBuilder b(position);
    waitFor(b, products, running.size() - count);
    for (const Running &each : ArrayRef(running).take_front(count))
      for (Operation *release : each.waiting)
        release->moveBefore(position);
    running.erase(running.begin(), running.begin() + static_cast<ptrdiff_t>(count));
  }

  static tt::DotOp firstOfSum(tt::DotOp dot) {
    while (dot->hasAttr(attribute::chained) && dot.getC().getDefiningOp<tt::DotOp>())
      dot = dot.getC().getDefiningOp<tt::DotOp>();
    return dot;
  }

  static tt::DotOp lastOfSum(tt::DotOp dot) {
    while (isContinued(dot))
      dot = cast<tt::DotOp>(*dot->user_begin());
    return dot;
  }

  bool canStayInFlight(const Running &product) const {
    tt::DotOp dot = product.dot;
    bool startsRunning =
        llvm::any_of(running, [&](const Running &each) { return each.dot == firstOfSum(dot); });
    if (!round || !startsRunning || !round->resultOf(firstOfSum(dot).getC(), lastOfSum(dot)) ||
        !Product(dot, schedule.target).canOutlastTrip())
      return false;
    Operation *loop = round->loop();
    bool isBody = block.getParentOp() == loop && isa<scf::ForOp>(loop);
    // Only the block itself knows which of its products and slots are in flight.
    auto interferes = [&](Operation *op) {
      return (op != loop && mayEndProgram(op)) ||
             (!isBody && isa<tt::DotOp, sched::ReceiveOp>(op) && op->getBlock() != &block);
    };
    auto staysPut = [&](Value operand) {
      Value buffer = bufferOf(operand);
      if (!loop->isAncestor(readOf(operand)))
        return true;
      auto ring = buffer.getDefiningOp<sched::RingOp>();
      return ring ? ring.getSlots() > 1
                  : isBody && buffer.getDefiningOp<sched::AllocOp>().getLags();
    };
    return !holds(loop, interferes) && staysPut(dot.getA()) && staysPut(dot.getB());
  }

  /// Puts it under a branch of its own, so that only a path with products reaches their wait.
  static void skipIfEmpty(scf::ForOp loop) {
    TileBuilder b(loop);
    auto branch =
        b.create<scf::IfOp>(loop.getResultTypes(),
                            b.create<arith::CmpIOp>(arith::CmpIPredicate::slt, loop.getLowerBound(),
                                                    loop.getUpperBound()),
                            true, true);
    attribute::copyLayouts(loop.getResults(), branch.getResults());
    attribute::copyLayouts(loop.getRegionIterArgs(), loop.getResults());
    loop->replaceAllUsesWith(branch.getResults());
    b.setInsertionPointToEnd(branch.elseBlock());
    b.create<scf::YieldOp>(loop.getInitArgs());
    b.setInsertionPointToEnd(branch.thenBlock());
    loop->moveBefore(b.create<scf::YieldOp>(loop.getResults()));
  }

  void keepInFlight() {
    if (auto counted = dyn_cast<scf::ForOp>(round->loop()))
      skipIfEmpty(counted);
    TileBuilder end(block.getTerminator());
    end.create<sched::WaitProductsOp>(TypeRange(), ValueRange(), running.size());
    SmallVector<Value> sums;
    SmallVector<sched::ReleaseOp> releases;
    for (Running &each : running) {
      if (isa<BlockArgument>(each.dot.getC())) {
        attribute::mark(each.dot, attribute::chained);
        sums.push_back(round->resultOf(each.dot.getC(), lastOfSum(each.dot)));
        attribute::copyLayouts(each.dot.getC(), sums.back());
      }
      for (Operation *release : each.waiting)
        releases.push_back(cast<sched::ReleaseOp>(release));
    }
    TileBuilder after(round->loop()->getNextNode());
    waitFor(after, sums, 0);

    for (sched::ReleaseOp release : releases) {
      auto giveBack = [&](TileBuilder &b, Value slot) {
        b.create<sched::ReleaseOp>(release.getRing(), slot,
                                   b.compare(arith::CmpIPredicate::sge, slot, 0),
                                   release.getFenced());
      };
      Value none = TileBuilder(round->loop()).integer(end.getI32Type(), -1);
      giveBack(end, round->carry(none, release.getSlot()));
      giveBack(after, round->loop()->getResults().back());
      release.erase();
    }
  }

  const Schedule &schedule;
  Block &block;
  std::optional<Round> round;
  /// That a thread needs, were it to wait for each product at once.
  unsigned registers;
  /// Oldest first.
  SmallVector<Running> running;
};

} // namespace

void placeWaits(const Schedule &schedule) {
  if (!schedule.usesWarpGroups)
    return;
  llvm::SetVector<Block *> blocks;
  for (tt::DotOp dot : schedule.products)
    blocks.insert(dot->getBlock());
  unsigned registers = estimateRegisters(schedule);
  for (Block *block : blocks)
    WaitPlacer(schedule, *block, registers).run();
}

} // namespace nereid::gpu
