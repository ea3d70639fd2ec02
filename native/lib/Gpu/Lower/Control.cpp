#include "Gpu/Lower/Carried.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Lower/Polls.h"

using namespace llvm;

namespace nereid::gpu {

/// If the loop has left products running, the program first waits for them.
static void stopAfter(const Context &context, mlir::Operation *loop, Value *stops) {
  Code &code = context.code;
  // Hidden from LLVM, which would make a second way out of it again.
  context.polls->pendingStop =
      code.CreateIsNotNull(context.team->machine.opaque(code.CreateZExt(stops, code.getInt32Ty())));
  if (!isa<sched::WaitProductsOp>(loop->getNextNode()))
    context.polls->exitIfPending(context);
}

/// Runs a trip, and then the plain ones that follow it before the next poll.
static Value *runWithPlainTrips(const Context &context, sched::ForeseeOp forecast,
                                function_ref<Value *(const Context &)> runBody) {
  Code &code = context.code;
  auto loop = cast<mlir::scf::ForOp>(forecast->getParentOp());
  Variables counter(code);
  auto trip = [&](bool isPlain) {
    // Neither copy of the body may find the other's values.
    Values inner = context.innerValues(*context.team);
    Context own = context.with(inner);
    own.isPlainTrip = isPlain;
    counter.set(runBody(own));
    return code.both(inner.scalar(forecast.getPlain()),
                     Polls::goesOnUnasked(context, loop, counter.only()));
  };
  code.branch(trip(false), [&] {
    code.loop([&] { return trip(true); });
    code.keepLastLoopRolled();
  });
  return counter.only();
}

void emitFor(const Context &context, mlir::scf::ForOp loop) {
  Code &code = context.code;
  Values &values = *context.values;
  Carried carried(context, loop.getRegionIterArgs());
  carried.receive(context, loop.getInitArgs());
  Variables counter(code, values.scalar(loop.getLowerBound()));
  Value *step = values.scalar(loop.getStep());
  // Each gives the counter as it was in the last trip that it has run.
  auto runBody = [&](const Context &own) {
    Value *count = counter.only();
    own.values->define(loop.getInductionVar(), count);
    carried.bind(own, loop.getRegionIterArgs());
    emitBlock(own, *loop.getBody());
    carried.receive(own, loop.getYieldedValues());
    counter.set(code.CreateAdd(count, step));
    return count;
  };
  auto trip = [&] {
    auto forecasts = loop.getOps<sched::ForeseeOp>();
    return forecasts.empty() ? runBody(context)
                             : runWithPlainTrips(context, *forecasts.begin(), runBody);
  };

  // The assembler of driver 535 serialises every `wgmma` if a loop around one has a second way out.
  bool stopsAfterwards = context.schedule.usesWarpGroups && !context.isProducer &&
                         Polls::tripsInStrip(context, loop) != 0;
  Variables stops(code, code.getFalse());
  code.branch(hasFirstTrip(context, loop), [&] {
    if (Polls::tripsInStrip(context, loop) == 0) {
      code.loop([&] {
        return context.polls->afterTrip(context, loop, hasNextTrip(context, loop, trip()));
      });
      if (loop->hasAttr(attribute::rolled))
        code.keepLastLoopRolled();
      return;
    }
    context.polls->beforeStrips(context, loop);
    code.loop([&] {
      Variables goesOn(code, code.getTrue());
      code.rarely(code.CreateNot(Polls::staysInStrip(context, loop, trip())), [&] {
        goesOn.set(hasNextTrip(context, loop, code.CreateSub(counter.only(), step)));
        code.rarely(goesOn.only(), [&] {
          if (!stopsAfterwards)
            return Polls::exitIf(context, Polls::askTogether(context, loop));
          stops.set(Polls::askTogether(context, loop));
          goesOn.set(code.CreateNot(stops.only()));
        });
      });
      return goesOn.only();
    });
  });
  if (stopsAfterwards)
    stopAfter(context, loop, stops.only());
  carried.bind(context, loop.getResults());
}

void emitWhile(const Context &context, mlir::scf::WhileOp loop) {
  Carried tested(context, loop.getBeforeArguments());
  Carried passed(context, loop.getAfterArguments());
  tested.receive(context, loop.getInits());
  auto test = [&](const Context &own) {
    tested.bind(own, loop.getBeforeArguments());
    emitBlock(own, *loop.getBeforeBody());
    passed.receive(own, loop.getConditionOp().getArgs());
    return own.values->scalar(loop.getConditionOp().getCondition());
  };
  auto body = [&] {
    passed.bind(context, loop.getAfterArguments());
    emitBlock(context, *loop.getAfterBody());
    tested.receive(context, loop.getYieldedValues());
  };
  if (!isa<sched::WaitProductsOp>(loop->getNextNode())) {
    context.code.loop([&] {
      Value *goesOn = context.polls->afterTrip(context, loop, test(context));
      context.code.branch(goesOn, body);
      return goesOn;
    });
  } else {
    // With products in flight, the way out has to be at the bottom; see `emitFor`.
    Variables stops(context.code, context.code.getFalse());
    auto goesOn = [&] {
      // Neither copy of the test may find the other's values.
      Values inner = context.innerValues(*context.team);
      return context.polls->leaveIfStopped(context, loop, test(context.with(inner)), stops);
    };
    context.code.branch(goesOn(), [&] {
      context.code.loop([&] {
        body();
        return goesOn();
      });
    });
    stopAfter(context, loop, stops.only());
  }
  passed.bind(context, loop.getResults());
}

void emitIf(const Context &context, mlir::scf::IfOp branch) {
  Carried results(context, branch.getResults());
  auto take = [&](mlir::Region &region) {
    for (mlir::Block &block : region) {
      emitBlock(context, block);
      results.receive(context, block.getTerminator()->getOperands());
    }
  };
  if (context.isPlainTrip && branch->hasAttr(attribute::exceptional))
    take(branch.getElseRegion());
  else
    context.code.branch(
        context.values->scalar(branch.getCondition()), [&] { take(branch.getThenRegion()); },
        [&] { take(branch.getElseRegion()); },
        branch->hasAttr(attribute::unlikely) ? Code::Odds::Rare : Code::Odds::Even);
  results.bind(context, branch.getResults());
}

} // namespace nereid::gpu
