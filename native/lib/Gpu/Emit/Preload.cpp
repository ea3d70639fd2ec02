#include "Gpu/Emit/Preload.h"

#include "Gpu/Emit/Carried.h"
#include "Gpu/Emit/Operations.h"

using namespace llvm;

namespace nereid::gpu {

std::vector<StartedTrip> startTrips(const Context &context, mlir::scf::ForOp loop, Value *counter,
                                    const Survey &survey) {
  Code &code = context.code;
  const Preload &preload = context.plan.preloads.find(loop)->second;
  Context ahead = context;
  ahead.slice = &preload.lookahead;
  Carried carried(ahead, loop.getRegionIterArgs());
  Values now = context.innerValues(*context.team);
  carried.receive(ahead.with(now), loop.getRegionIterArgs());

  FaultBatch faults(context.launch, true);
  std::vector<StartedTrip> trips;
  while (trips.size() < preload.trips) {
    Values values = context.innerValues(*context.team);
    Context trip = ahead.with(values);
    survey.serve(trip, trips.size());
    values.define(loop.getInductionVar(), counter);
    carried.bind(trip, loop.getRegionIterArgs());
    emitBlock(trip, *loop.getBody());
    trips.push_back({trip.guard, Landings()});
    for (mem::LoadOp load : preload.loads) {
      code.SetCurrentDebugLocation(context.lines.at(load.getLoc()));
      trips.back().loads[load] = startLoad(trip, load);
    }
    carried.receive(trip, loop.getYieldedValues());
    if (!context.isInterior)
      ahead.guard = code.both(trip.guard, hasNextTrip(context, loop, counter));
    counter = code.CreateAdd(counter, context.values->scalar(loop.getStep()));
  }
  return trips;
}

} // namespace nereid::gpu
