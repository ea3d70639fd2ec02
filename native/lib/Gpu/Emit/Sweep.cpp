// Working out where a tile lies, and whether the copy engine may move it, takes a lone warp longer
// than the tensor cores take to use the tile. So each lane of the producer does it for another
// trip, and the loop proper only passes the results on.

#include "Gpu/Emit/Carried.h"
#include "Gpu/Emit/Operations.h"
#include "Gpu/Emit/Polls.h"
#include "Gpu/Emit/Rings.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

void emitSweep(const Context &context, mlir::scf::ForOp loop) {
  Code &code = context.code;
  Team &team = *context.team;
  Values &values = *context.values;
  Value *step = values.scalar(loop.getStep());
  auto constant = [&](uint64_t number) { return ConstantInt::get(step->getType(), number); };
  auto atMost = [&](Value *a, Value *b) {
    return code.CreateBinaryIntrinsic(Intrinsic::umin, a, b);
  };
  Value *span =
      code.CreateSub(values.scalar(loop.getUpperBound()), values.scalar(loop.getLowerBound()));
  Value *trips = code.choose(
      hasFirstTrip(context, loop),
      code.plus(code.CreateUDiv(code.plus(span, -1),
                                code.CreateBinaryIntrinsic(Intrinsic::umax, step, constant(1))),
                1),
      constant(0));
  auto defineTrip = [&](Values &inner, Value *trip) {
    Context ahead = context.with(inner);
    ahead.rings = nullptr;
    ahead.guard = code.CreateICmpULT(trip, trips);
    skipAhead(ahead, loop, values.scalar(loop.getLowerBound()), loop.getInitArgs(),
              loop.getRegionIterArgs(), trip);
    emitBlock(ahead, *loop.getBody());
    return ahead;
  };
  auto deliveries = make_filter_range(context.plan.producer->deliveries, [&](const Delivery &each) {
    return each.arrival->getParentOp() == loop;
  });

  bool isStripMined = Polls::tripsInStrip(context, loop) != 0;
  Variables done(code, constant(0));
  auto sweep = [&] {
    Value *first = done.only();
    auto tripOf = [&](Value *lane) {
      return code.CreateAdd(first, code.CreateZExt(lane, step->getType()));
    };
    Values ofLane = context.innerValues(team);
    Context spread =
        defineTrip(ofLane, tripOf(code.CreateAnd(team.id, team.target.warpSize() - 1)));
    std::vector<std::vector<EngineCopy>> copies;
    for (const Delivery &delivery : deliveries)
      copies.push_back(engineCopies(spread, delivery));

    Value *count = atMost(code.CreateSub(trips, first), constant(team.target.warpSize()));
    // A sweep ends with its strip, where the consumers poll.
    Value *stripEnds = nullptr;
    if (isStripMined) {
      stripEnds = ptx::ballot(code, code.CreateNot(Polls::staysInStrip(
                                        context, loop, ofLane.scalar(loop.getInductionVar()))));
      Value *last = code.CreateBinaryIntrinsic(Intrinsic::cttz, stripEnds, code.getFalse());
      count = atMost(count, code.CreateZExt(code.plus(last, 1), step->getType()));
    }
    code.repeat(code.CreateTrunc(count, code.getInt32Ty()), [&](Value *lane) {
      for (auto [delivery, ofAllLanes] : zip(deliveries, copies)) {
        std::vector<EngineCopy> ofTrip;
        for (const EngineCopy &copy : ofAllLanes)
          ofTrip.push_back(copy.ofLane(lane));
        context.rings->produce(context, delivery, ofTrip,
                               [&](Values &inner) { defineTrip(inner, tripOf(lane)); });
      }
    });
    // With a step of zero, the loop gets no further.
    done.set(code.choose(code.CreateIsNull(step), first, code.CreateAdd(first, count)));
    Value *goesOn = code.CreateICmpULT(done.only(), trips);
    if (isStripMined)
      code.rarely(code.both(goesOn, code.CreateIsNotNull(stripEnds)),
                  [&] { Polls::betweenStrips(context); });
    return goesOn;
  };
  code.branch(code.CreateIsNotNull(trips), [&] {
    if (isStripMined)
      context.polls->beforeStrips(context, loop);
    code.loop(sweep);
  });
  skipAhead(context, loop, values.scalar(loop.getLowerBound()), loop.getInitArgs(),
            loop.getResults(), trips);
}

} // namespace nereid::gpu
