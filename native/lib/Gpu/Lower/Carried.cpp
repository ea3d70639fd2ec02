#include "Gpu/Lower/Carried.h"

#include "Analysis/Views.h"

using namespace llvm;

namespace nereid::gpu {

/// Elements that are known to repeat travel once. A layout may give a thread thousands of them.
static Layout distinctLayoutOf(const Schedule &schedule, mlir::Value name) {
  Layout layout = schedule.layoutOf(name);
  return isTile(name) ? layout.without(schedule.coalescing().constantBits(name)) : layout;
}

Carried::Carried(const Context &context, mlir::ValueRange names) {
  for (mlir::Value name : names)
    slots.push_back({.name = name, .registers = Variables(context.code)});
}

void Carried::receive(const Context &context, mlir::ValueRange values) {
  for (auto [slot, value] : zip_equal(slots, values)) {
    Registers elements =
        isTile(value) ? context.values->in(value, context.schedule.layoutOf(slot.name).threads)
                            .as(distinctLayoutOf(context.schedule, slot.name))
                            .registers
                      : context.values->definition(value);
    if (!slot.packed)
      slot.packed = isTile(value) && elementBytes(value) < 4 &&
                    isa_and_present<mlir::arith::TruncFOp, tt::FpToFpOp>(value.getDefiningOp());
    slot.registers.set(*slot.packed ? context.code.pack(elements) : elements);
  }
}

void Carried::bind(const Context &context, mlir::ValueRange as) const {
  for (auto [slot, value] : zip_equal(slots, as)) {
    Registers elements = slot.registers.get();
    if (slot.packed.value_or(false))
      elements = context.code.unpack(elements, context.elements.typeOf(value.getType()));
    Held carried{distinctLayoutOf(context.schedule, slot.name), elements};
    context.values->define(value, isTile(value) ? carried.as(context.schedule.layoutOf(slot.name))
                                                : carried);
  }
}

void Carried::forget() {
  for (Slot &slot : slots)
    slot.registers.set(map_to_vector(slot.registers.get(), [](Value *held) -> Value * {
      return PoisonValue::get(held->getType());
    }));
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
