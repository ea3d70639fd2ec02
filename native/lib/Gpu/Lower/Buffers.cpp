#include "Gpu/Lower/Buffers.h"

#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

constexpr unsigned mbarrierBytes = 8;

void Buffers::allocate(const Context &context, mlir::Value buffer, unsigned slots,
                       unsigned slotBytes) {
  buffers[buffer] = {.range = context.team->take(uint64_t{slots} * slotBytes),
                     .slots = slots,
                     .slotBytes = slotBytes};
}

void Buffers::free(const Context &context, mlir::Value buffer) const {
  context.team->memory.release(buffers.at(buffer).range);
}

Value *Buffers::start(const Context &context, mlir::Value buffer) const {
  return context.team->sharedAddress(buffers.at(buffer).range.begin);
}

Value *Buffers::address(const Context &context, sched::PlaceOp place) const {
  Code &code = context.code;
  Value *slot = code.advance(
      start(context, place.getBuffer()),
      code.times(context.values->scalar(place.getSlot()), buffers.at(place.getBuffer()).slotBytes));
  return code.advance(slot, place.getOffset());
}

void Buffers::setUpRings(const Context &context) {
  Code &code = context.code;
  auto rings = tt::FuncOp(context.schedule.function).getOps<sched::RingOp>();
  for (sched::RingOp ring : rings) {
    Buffer &buffer = buffers[ring];
    buffer.barriers = context.team->memory.take(uint64_t{2} * mbarrierBytes * buffer.slots).begin;
    buffer.cursor = Variables(code, {code.getInt32(0), code.getInt32(0)});
  }
  code.branch(code.CreateIsNull(context.team->id), [&] {
    for (sched::RingOp ring : rings)
      for (unsigned slot = 0; slot < ring.getSlots(); ++slot)
        for (Barrier which : {Barrier::Full, Barrier::Empty})
          ptx::initBarrier(code, barrier(context, ring, code.getInt32(slot), which),
                           which == Barrier::Full ? 1 : context.schedule.warps);
    ptx::fenceAsyncProxy(code);
  });
  context.team->machine.barrier();
}

Value *Buffers::barrier(const Context &context, mlir::Value ring, Value *slot,
                        Barrier which) const {
  uint64_t first = buffers.at(ring).barriers + (which == Barrier::Full ? 0 : mbarrierBytes);
  return context.code.advance(context.team->sharedAddress(first),
                              context.code.times(slot, 2 * mbarrierBytes));
}

Registers Buffers::advance(Code &code, mlir::Value ring) {
  Buffer &buffer = buffers[ring];
  Registers now = buffer.cursor.get();
  Value *next = code.nextInCycle(now[0], buffer.slots);
  buffer.cursor.set(
      {next, code.CreateXor(now[1], code.CreateZExt(code.CreateIsNull(next), code.getInt32Ty()))});
  return now;
}

Value *Buffers::acquire(const Context &context, mlir::Value ring) {
  Code &code = context.code;
  Registers cursor = advance(code, ring);
  // A warp with nothing to do could fall a whole lap behind, and would then wait for ever.
  code.branch(code.CreateIsNull(context.team->firstInWarp), [&] {
    ptx::waitForPhase(code, barrier(context, ring, cursor[0], Barrier::Empty),
                      code.CreateXor(cursor[1], 1));
  });
  return cursor[0];
}

Value *Buffers::receive(const Context &context, mlir::Value ring) {
  Registers cursor = advance(context.code, ring);
  ptx::waitForPhase(context.code, barrier(context, ring, cursor[0], Barrier::Full), cursor[1]);
  return cursor[0];
}

void Buffers::publish(const Context &context, sched::PublishOp publish) const {
  Value *slot = context.values->scalar(publish.getSlot());
  ptx::arrive(context.code, barrier(context, publish.getRing(), slot, Barrier::Full),
              context.code.CreateIsNull(context.team->id));
}

void Buffers::release(const Context &context, sched::ReleaseOp release) const {
  Team &team = *context.team;
  Value *slot = context.values->scalar(release.getSlot());
  if (release.getFenced())
    ptx::fenceAsyncProxy(context.code);
  team.machine.warpBarrier();
  ptx::arrive(context.code, barrier(context, release.getRing(), slot, Barrier::Empty),
              context.code.both(context.values->scalar(release.getGuard()),
                                team.lacks(team.target.warpSize() - 1)));
}

} // namespace nereid::gpu
