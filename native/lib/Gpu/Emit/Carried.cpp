#include "Gpu/Emit/Carried.h"

#include "Gpu/Emit/Polls.h"

using namespace llvm;

namespace nereid::gpu {

Carried::Carried(const Context &context, mlir::ValueRange names) {
  for (auto [position, name] : enumerate(names))
    if (context.needs(name))
      slots.push_back({name, position, Variables(context.code)});
}

void Carried::receive(const Context &context, mlir::ValueRange values) {
  for (Slot &slot : slots)
    slot.registers.set(
        context.values->in(values[slot.position], context.plan.layoutOf(slot.name).threads)
            .registers);
}

void Carried::bind(const Context &context, mlir::ValueRange as) const {
  for (const Slot &slot : slots)
    if (context.needs(as[slot.position]))
      context.values->define(as[slot.position],
                             Held{context.plan.layoutOf(slot.name), slot.registers.get()});
}

Variables &Carried::of(mlir::Value name) {
  return find_if(slots, [&](const Slot &slot) { return slot.name == name; })->registers;
}

void skipAhead(const Context &context, mlir::scf::ForOp loop, Value *counter, mlir::ValueRange from,
               mlir::ValueRange names, Value *trips) {
  Code &code = context.code;
  Values &values = *context.values;
  auto advanced = [&](Value *start, mlir::Value step) {
    return code.CreateAdd(start, code.CreateMul(code.CreateZExtOrTrunc(trips, start->getType()),
                                                values.scalar(step)));
  };
  values.define(loop.getInductionVar(), advanced(counter, loop.getStep()));
  for (auto [name, carried, first] : zip_equal(names, loop.getRegionIterArgs(), from))
    if (context.needs(name))
      values.define(name, advanced(values.scalar(first), constantIncrement(loop, carried)));
}

Value *hasNextTrip(const Context &context, mlir::scf::ForOp loop, Value *counter) {
  if (context.stripMined == loop)
    return Polls::staysInStrip(context, loop, counter);
  // Unlike the next counter, the distance cannot overflow.
  return context.code.CreateICmpUGT(
      context.code.CreateSub(context.values->scalar(loop.getUpperBound()), counter),
      context.values->scalar(loop.getStep()));
}

Value *hasFirstTrip(const Context &context, mlir::scf::ForOp loop) {
  return context.code.CreateICmpSLT(context.values->scalar(loop.getLowerBound()),
                                    context.values->scalar(loop.getUpperBound()));
}

} // namespace nereid::gpu
