// Lets each `wgmma` whose right operand is in shared memory run on until its result is needed.
// Giving back the memory that it reads is put off until then too.
//
// A product that only adds to a carried sum stays in flight from trip to trip. Each trip then waits
// for the products of the trip before, and gives that trip's slots back.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Transforms/Lookahead.h"
#include "Gpu/Transforms/Occupancy.h"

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
      : schedule(schedule), block(block), registers(registers) {}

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

  void land(size_t count, Operation *position) {
    if (count == 0)
      return;
    SmallVector<Value> products;
    for (const Running &each : ArrayRef(running).take_front(count))
      if (!isContinued(each.dot))
        products.push_back(tt::DotOp(each.dot));
    TileBuilder b(position);
    auto wait = b.create<sched::WaitProductsOp>(ValueRange(products).getTypes(), products,
                                                running.size() - count);
    attribute::copyLayouts(products, wait.getResults());
    for (auto [product, result] : llvm::zip_equal(products, wait.getResults()))
      product.replaceAllUsesExcept(result, wait);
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
    auto loop = dyn_cast<scf::ForOp>(block.getParentOp());
    tt::DotOp dot = product.dot;
    tt::DotOp last = lastOfSum(dot);
    auto sum = dyn_cast<BlockArgument>(firstOfSum(dot).getC());
    bool startsRunning =
        llvm::any_of(running, [&](const Running &each) { return each.dot == firstOfSum(dot); });
    if (!loop || !sum || !startsRunning || sum.getOwner() != &block || !sum.hasOneUse() ||
        !last->hasOneUse() || loop.getTiedLoopYieldedValue(sum)->get() != last ||
        attribute::layout(sum) != attribute::layout(dot) ||
        !Product(dot, schedule.target).canOutlastTrip())
      return false;
    if (holds(loop, [&](Operation *op) { return op != loop && mayEndProgram(op); }))
      return false;
    auto staysPut = [&](Value operand) {
      Value buffer = bufferOf(operand);
      if (!loop->isAncestor(readOf(operand)))
        return true;
      auto ring = buffer.getDefiningOp<sched::RingOp>();
      return ring ? ring.getSlots() > 1 : buffer.getDefiningOp<sched::AllocOp>().getLags();
    };
    return staysPut(dot.getA()) && staysPut(dot.getB());
  }

  /// The loop goes under a branch of its own, so that only a path with products reaches their wait.
  void keepInFlight() {
    auto loop = cast<scf::ForOp>(block.getParentOp());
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
    auto yield = b.create<scf::YieldOp>(loop.getResults());
    loop->moveBefore(yield);

    TileBuilder end(block.getTerminator());
    end.create<sched::WaitProductsOp>(TypeRange(), ValueRange(), running.size());
    SmallVector<OpOperand *> sums;
    SmallVector<sched::ReleaseOp> releases;
    for (Running &each : running) {
      if (auto sum = dyn_cast<BlockArgument>(each.dot.getC())) {
        attribute::mark(each.dot, attribute::chained);
        sums.push_back(&yield->getOpOperand(sum.getArgNumber() - 1));
      }
      for (Operation *release : each.waiting)
        releases.push_back(cast<sched::ReleaseOp>(release));
    }
    TileBuilder after(yield);
    auto products = llvm::map_to_vector(sums, [](OpOperand *sum) { return sum->get(); });
    auto wait = after.create<sched::WaitProductsOp>(ValueRange(products).getTypes(), products, 0);
    attribute::copyLayouts(products, wait.getResults());
    for (auto [sum, result] : llvm::zip_equal(sums, wait.getResults()))
      sum->set(result);

    for (sched::ReleaseOp release : releases) {
      Value previous =
          carry(&block, TileBuilder(block.getParentOp()).integer(b.getI32Type(), -1)).front();
      passOn(previous, release.getSlot());
      end.create<sched::ReleaseOp>(release.getRing(), previous,
                                   end.compare(arith::CmpIPredicate::sge, previous, 0),
                                   release.getFenced());
      after.create<sched::ReleaseOp>(release.getRing(), block.getParentOp()->getResults().back(),
                                     after.integer(b.getI1Type(), 1), release.getFenced());
      release.erase();
    }
  }

  const Schedule &schedule;
  Block &block;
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
