#include "Gpu/Emit/Carried.h"
#include "Gpu/Emit/Lookahead.h"
#include "Gpu/Emit/Operations.h"
#include "Gpu/Emit/Polls.h"
#include "Gpu/Emit/Preload.h"
#include "Gpu/Emit/Rings.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

/// Ends the products that the last trip of a loop has left running.
static void landProducts(const Context &context, mlir::scf::ForOp loop, Carried &carried) {
  for (tt::DotOp dot : loop.getOps<tt::DotOp>()) {
    if (!context.runs(dot) || !context.plan.products.find(dot)->second.staysInFlight)
      continue;
    Variables &accumulator = carried.of(dot.getC());
    accumulator.set(ptx::waitForProducts(context.code, 0, accumulator.get()));
    context.rings->afterLanding(context, dot);
  }
}

/// Calls `pass` for each trip or group of trips. It tells whether another follows in its context.
static void runTrips(const Context &context, mlir::scf::ForOp loop, Carried &carried,
                     const Variables &counter, function_ref<Value *(const Context &)> pass) {
  Code &code = context.code;
  auto land = [&] { landProducts(context, loop, carried); };
  if (Polls::tripsInStrip(context, loop) == 0) {
    code.loop([&] { return context.polls->afterTrip(context, loop, pass(context)); }, land);
    return;
  }
  Context strip = context;
  strip.stripMined = loop;
  context.polls->beforeStrips(context, loop);
  code.loop(
      [&] {
        Variables goesOn(code, code.getTrue());
        code.rarely(code.CreateNot(pass(strip)), [&] {
          Value *last = code.CreateSub(counter.only(), context.values->scalar(loop.getStep()));
          goesOn.set(hasNextTrip(context, loop, last));
          code.rarely(goesOn.only(), [&] { Polls::betweenStrips(context); });
        });
        return goesOn.only();
      },
      land);
}

void emitFor(const Context &context, mlir::scf::ForOp loop) {
  Code &code = context.code;
  Values &values = *context.values;
  Carried carried(context, loop.getRegionIterArgs());
  carried.receive(context, loop.getInitArgs());
  Variables counter(code, values.scalar(loop.getLowerBound()));

  code.branch(hasFirstTrip(context, loop), [&] {
    std::optional<Lookahead> lookahead;
    if (context.slice == nullptr && context.plan.pipelines.contains(loop))
      lookahead.emplace(context, loop);
    auto trip = [&](const Context &inTrip) {
      context.team->memory.dirtyAll();
      Value *count = counter.only();
      values.define(loop.getInductionVar(), count);
      carried.bind(context, loop.getRegionIterArgs());
      if (lookahead)
        lookahead->beginTrip();
      emitPrefetches(inTrip, loop);
      emitBlock(inTrip, *loop.getBody());
      carried.receive(context, loop.getYieldedValues());
      if (lookahead)
        lookahead->endTrip();
      counter.set(code.CreateAdd(count, values.scalar(loop.getStep())));
      return hasNextTrip(inTrip, loop, count);
    };
    auto group = [&](Context inGroup, const Survey &survey) {
      Variables goesOn(code, code.getFalse());
      std::vector<StartedTrip> started = startTrips(inGroup, loop, counter.only(), survey);
      for (unsigned place = 0; place < started.size(); ++place) {
        inGroup.landings = &started[place].loads;
        survey.serve(inGroup, place);
        code.branch(started[place].exists, [&] { goesOn.set(trip(inGroup)); });
      }
      return goesOn.only();
    };
    if (const auto *found = context.plan.preloads.find(loop);
        found != context.plan.preloads.end()) {
      const Preload &preload = found->second;
      Survey survey(context, loop);
      runTrips(context, loop, carried, counter, [&](const Context &strip) {
        context.team->memory.dirtyAll();
        carried.bind(context, loop.getRegionIterArgs());
        if (preload.surveyed.empty())
          return group(strip, survey);
        // The ends of a row go one trip at a time, which keeps their checks out of the groups.
        Variables goesOn(code);
        Context edge = strip;
        Context interior = strip;
        interior.isInterior = true;
        code.branch(
            code.CreateNot(survey.beginGroup(strip, counter.only())),
            [&] {
              survey.serve(edge, 0);
              goesOn.set(trip(edge));
              survey.endGroup(context, 1);
            },
            [&] {
              goesOn.set(group(interior, survey));
              survey.endGroup(context, preload.trips);
            },
            Code::Odds::Rare);
        return goesOn.only();
      });
    } else {
      runTrips(context, loop, carried, counter, trip);
    }
  });
  context.team->memory.dirtyAll();
  carried.bind(context, loop.getResults());
}

void emitWhile(const Context &context, mlir::scf::WhileOp loop) {
  Carried tested(context, loop.getBeforeArguments());
  Carried passed(context, loop.getAfterArguments());
  tested.receive(context, loop.getInits());
  context.code.loop([&] {
    context.team->memory.dirtyAll();
    tested.bind(context, loop.getBeforeArguments());
    emitBlock(context, *loop.getBeforeBody());
    passed.receive(context, loop.getConditionOp().getArgs());
    Value *goesOn = context.polls->afterTrip(
        context, loop, context.values->scalar(loop.getConditionOp().getCondition()));
    context.code.branch(goesOn, [&] {
      passed.bind(context, loop.getAfterArguments());
      emitBlock(context, *loop.getAfterBody());
      tested.receive(context, loop.getYieldedValues());
    });
    return goesOn;
  });
  context.team->memory.dirtyAll();
  passed.bind(context, loop.getResults());
}

void emitIf(const Context &context, mlir::scf::IfOp branch) {
  Carried results(context, branch.getResults());
  auto take = [&](mlir::Region &region) {
    for (mlir::Block &block : region) {
      emitBlock(context, block);
      results.receive(context, block.getTerminator()->getOperands());
    }
    context.team->memory.dirtyAll();
  };
  context.code.branch(
      context.values->scalar(branch.getCondition()), [&] { take(branch.getThenRegion()); },
      [&] { take(branch.getElseRegion()); });
  results.bind(context, branch.getResults());
}

} // namespace nereid::gpu
