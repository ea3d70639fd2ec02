#include "Gpu/Lower/Carried.h"

#include "Analysis/Views.h"

using namespace llvm;

namespace nereid::gpu {

Carried::Carried(const Context &context, mlir::ValueRange names) {
  for (mlir::Value name : names)
    slots.push_back({name, Variables(context.code)});
}

void Carried::receive(const Context &context, mlir::ValueRange values) {
  for (auto [slot, value] : zip_equal(slots, values))
    slot.registers.set(
        isTile(value)
            ? context.values->in(value, context.schedule.layoutOf(slot.name).threads).registers
            : context.values->definition(value));
}

void Carried::bind(const Context &context, mlir::ValueRange as) const {
  for (auto [slot, value] : zip_equal(slots, as))
    context.values->define(value, Held{context.schedule.layoutOf(slot.name), slot.registers.get()});
}

Value *hasNextTrip(const Context &context, mlir::scf::ForOp loop, Value *counter) {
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
