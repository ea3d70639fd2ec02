#include "Gpu/Lower/Polls.h"

#include "Gpu/Lower/Agreement.h"
#include "Gpu/Lower/Carried.h"
#include "Gpu/Lower/Operations.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// Enough to fill a pipeline.
constexpr unsigned fewestTripsInStrip = 16;

/// The threads that run a loop in step.
enum Runners : uint8_t { WholeProgram, ConsumersAlone, EachThread };

Runners runnersOf(const Context &context, mlir::Operation *loop) {
  if (context.team->isOneThread() || loop->getParentOfType<tt::ReduceOp>() ||
      loop->getParentOfType<tt::ScanOp>())
    return EachThread;
  return !context.schedule.roles || loop->hasAttr(attribute::joint) ? WholeProgram : ConsumersAlone;
}

unsigned budgetOf(const Schedule &schedule) {
  return attribute::number(schedule.function, attribute::cyclesBetweenPolls);
}

/// Zero if the loop does not poll.
unsigned cyclesOf(mlir::Operation *loop) { return attribute::number(loop, attribute::tripCycles); }

/// What the team's first thread finds, told through a word of shared memory. If no word is free,
/// the thread borrows one.
Value *askThroughSharedMemory(const Context &context, mlir::Operation *loop) {
  Code &code = context.code;
  Team &team = *context.team;
  std::optional<SharedMemory::Range> scratch = attribute::range(loop, attribute::pollWord);
  Value *word = team.sharedAddress(scratch ? scratch->begin : 0);
  Value *isFirst = code.CreateIsNull(team.id);
  Variables borrowed(code, code.getInt32(0));
  team.sync();
  code.branch(isFirst, [&] {
    if (!scratch)
      borrowed.set(code.CreateLoad(code.getInt32Ty(), word));
    code.CreateStore(code.CreateZExt(context.launch.poll(), code.getInt32Ty()), word);
  });
  team.sync();
  Value *stops = code.CreateIsNotNull(code.CreateLoad(code.getInt32Ty(), word));
  team.sync();
  if (!scratch) {
    code.branch(isFirst, [&] { code.CreateStore(borrowed.only(), word); });
    team.sync();
  }
  return stops;
}

/// Whether the launch is to stop. All the runners get the same answer.
Value *ask(const Context &context, mlir::Operation *loop, Runners runners) {
  Code &code = context.code;
  const Schedule &schedule = context.schedule;
  Team &team = *context.team;
  if (runners == EachThread) {
    bool isOneInProgram = team.isOneThread() && context.element == nullptr;
    return isOneInProgram ? context.launch.poll() : context.launch.pollOrReuse();
  }
  if (schedule.target.isAmd())
    return askThroughSharedMemory(context, loop);
  if (runners == WholeProgram && schedule.roles)
    return agree(context, [&] { return context.launch.poll(); });
  Variables stops(code, code.getFalse());
  code.branch(code.CreateIsNull(team.id), [&] { stops.set(context.launch.poll()); });
  return ptx::anyAtBarrier(code, team.barrier, team.size(), stops.only());
}

} // namespace

Polls::Polls(const Schedule &schedule, Code &code) {
  for (Variables &left : cyclesLeft)
    left = Variables(code, code.getInt32(budgetOf(schedule)));
}

unsigned Polls::tripsInBudget(const Context &context, mlir::Operation *loop) {
  return budgetOf(context.schedule) / cyclesOf(loop);
}

unsigned Polls::tripsInStrip(const Context &context, mlir::scf::ForOp loop) {
  auto pollsTogether = [&](mlir::Operation *op) {
    return cyclesOf(op) != 0 && runnersOf(context, op) == WholeProgram;
  };
  mlir::WalkResult inner = loop.getBody()->walk([&](mlir::Operation *op) {
    return pollsTogether(op) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  });
  if (!pollsTogether(loop) || inner.wasInterrupted())
    return 0;
  return std::max(bit_floor(tripsInBudget(context, loop)), fewestTripsInStrip);
}

void Polls::beforeStrips(const Context &context, mlir::scf::ForOp loop) {
  Code &code = context.code;
  Values &values = *context.values;
  auto wide = [&](Value *number) {
    return code.CreateZExt(number,
                           code.getIntNTy(std::max(number->getType()->getIntegerBitWidth(), 32U)));
  };
  Value *span = wide(
      code.CreateSub(values.scalar(loop.getUpperBound()), values.scalar(loop.getLowerBound())));
  Value *step = code.CreateOr(wide(values.scalar(loop.getStep())), 1);
  // A shift is near enough to the division.
  Value *stepBits =
      code.CreateXor(code.CreateBinaryIntrinsic(Intrinsic::ctlz, step, code.getTrue()),
                     step->getType()->getIntegerBitWidth() - 1);
  Value *trips =
      code.CreateBinaryIntrinsic(Intrinsic::umin, code.CreateLShr(span, stepBits),
                                 ConstantInt::get(span->getType(), tripsInBudget(context, loop)));
  Value *cycles = code.times(code.CreateTrunc(trips, code.getInt32Ty()), cyclesOf(loop));
  Variables &left = cyclesLeft[WholeProgram];
  left.set(code.CreateBinaryIntrinsic(Intrinsic::smax, code.CreateSub(left.only(), cycles),
                                      code.getInt32(0)));
}

Value *Polls::staysInStrip(const Context &context, mlir::scf::ForOp loop, Value *counter) {
  Code &code = context.code;
  Value *step = context.values->scalar(loop.getStep());
  unsigned width = step->getType()->getIntegerBitWidth();
  unsigned bits = std::min(Log2_32(tripsInStrip(context, loop)), width - 1);
  Value *underStep = code.CreateLShr(
      code.getInt(APInt::getSignedMaxValue(width)),
      code.CreateBinaryIntrinsic(Intrinsic::ctlz, code.CreateOr(step, 1), code.getTrue()));
  Value *mask = code.CreateOr(code.CreateShl(underStep, bits), APInt::getLowBitsSet(width, bits));
  Value *left =
      code.CreateSub(code.plus(context.values->scalar(loop.getUpperBound()), -1), counter);
  // With a step of zero, each trip is a strip.
  return code.CreateICmpUGT(code.CreateAnd(left, mask), code.plus(step, -1));
}

Value *Polls::goesOnUnasked(const Context &context, mlir::scf::ForOp loop, Value *counter) {
  if (cyclesOf(loop) == 0)
    return hasNextTrip(context, loop, counter);
  return tripsInStrip(context, loop) != 0 ? staysInStrip(context, loop, counter)
                                          : context.code.getFalse();
}

Value *Polls::askTogether(const Context &context, mlir::Operation *loop) {
  return ask(context, loop, WholeProgram);
}

void Polls::exitIf(const Context &context, Value *stops) {
  context.code.rarely(stops, [&] { emitExit(context); });
}

void Polls::exitIfPending(const Context &context) {
  if (pendingStop != nullptr)
    exitIf(context, std::exchange(pendingStop, nullptr));
}

Value *Polls::afterTrip(const Context &context, mlir::Operation *loop, Value *goesOn,
                        Value *trips) {
  spend(context, loop, trips);
  return pollIfSpent(context, loop, goesOn);
}

Value *Polls::leaveIfStopped(const Context &context, mlir::Operation *loop, Value *goesOn,
                             Variables &stops) {
  Code &code = context.code;
  if (runnersOf(context, loop) != WholeProgram)
    return afterTrip(context, loop, goesOn);
  code.rarely(spend(context, loop), [&] {
    stops.set(askTogether(context, loop));
    cyclesLeft[WholeProgram].set(code.getInt32(budgetOf(context.schedule)));
  });
  return code.both(goesOn, code.CreateNot(stops.only()));
}

Value *Polls::spend(const Context &context, mlir::Operation *loop, Value *trips) {
  Code &code = context.code;
  if (cyclesOf(loop) == 0)
    return code.getFalse();
  Variables &left = cyclesLeft[runnersOf(context, loop)];
  left.set(code.CreateSub(left.only(),
                          code.times(trips != nullptr ? trips : code.getInt32(1), cyclesOf(loop))));
  return isSpent(context, loop);
}

Value *Polls::isSpent(const Context &context, mlir::Operation *loop) const {
  return cyclesOf(loop) == 0
             ? context.code.getFalse()
             : context.code.CreateIsNeg(cyclesLeft[runnersOf(context, loop)].only());
}

Value *Polls::pollIfSpent(const Context &context, mlir::Operation *loop, Value *goesOn) {
  Code &code = context.code;
  if (cyclesOf(loop) == 0)
    return goesOn;
  Runners runners = runnersOf(context, loop);
  Variables &left = cyclesLeft[runners];
  Variables stays(code, goesOn);
  code.rarely(code.CreateIsNeg(left.only()), [&] {
    Value *budget = code.getInt32(budgetOf(context.schedule));
    if (runners == WholeProgram) {
      exitIf(context, askTogether(context, loop));
      left.set(budget);
      return;
    }
    Value *stops = ask(context, loop, runners);
    if (context.spinExit != nullptr) {
      auto *next = BasicBlock::Create(code.getContext(), "", context.spinExit->getParent());
      left.set(code.getInt32(0));
      code.CreateCondBr(stops, context.spinExit, next);
      code.SetInsertPoint(next);
    }
    // With no cycles left, each later loop ends after one trip.
    left.set(code.choose(stops, code.getInt32(0), budget));
    stays.set(code.both(goesOn, code.CreateNot(stops)));
    if (runners == ConsumersAlone)
      code.branch(stops, [&] { finishThreadCopies(context); });
  });
  return runners == WholeProgram ? goesOn : stays.only();
}

} // namespace nereid::gpu
