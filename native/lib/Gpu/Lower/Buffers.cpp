#include "Gpu/Lower/Buffers.h"

#include "Layout/SharedLayout.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

namespace {

unsigned slotBytesOf(mlir::Value buffer) {
  auto ring = buffer.getDefiningOp<sched::RingOp>();
  return ring ? ring.getBytes() : buffer.getDefiningOp<sched::AllocOp>().getBytes();
}

uint64_t startOf(mlir::Value buffer, StringRef part) {
  return attribute::range(buffer.getDefiningOp(), part).value().begin;
}

/// The producer's, and those of the warp that sets the rings up.
unsigned threadsAtRingsReady(const Schedule &schedule) {
  return schedule.threads() - (schedule.warps - 1) * schedule.target.warpSize();
}

} // namespace

Value *Buffers::start(const Context &context, mlir::Value buffer) {
  return context.team->sharedAddress(startOf(buffer, attribute::extent));
}

Value *Buffers::address(const Context &context, sched::PlaceOp place) {
  Code &code = context.code;
  Value *slot = code.advance(
      start(context, place.getBuffer()),
      code.times(context.values->scalar(place.getSlot()), slotBytesOf(place.getBuffer())));
  return code.advance(slot, place.getOffset());
}

void Buffers::startCursors(const Context &context) {
  Code &code = context.code;
  tt::FuncOp function = context.schedule.function;
  // A persistent block starts only once, so it would not earn back the test in each trip.
  if (!function->hasAttr(attribute::persistent))
    hasAwaitedRings.emplace(code, code.getFalse());
  for (sched::RingOp ring : function.getOps<sched::RingOp>()) {
    cursors[ring] = Variables(code, {code.getInt32(0), code.getInt32(0)});
    if (ring->hasAttr(attribute::partnerBarriers))
      partnerCursors[ring] = Variables(code, cursors[ring].get());
  }
}

void Buffers::setUpRings(const Context &context) {
  Code &code = context.code;
  const Schedule &schedule = context.schedule;
  Team &team = *context.team;
  auto initialise = [&] {
    for (sched::RingOp ring : tt::FuncOp(schedule.function).getOps<sched::RingOp>()) {
      bool isDrawn = ring == schedule.drawnPrograms;
      unsigned producers = schedule.threads() - team.size();
      bool gathers = any_of(ring->getUsers(), IsaPred<sched::ExpectCopiesOp>);
      unsigned writers = (allPublish(ring) ? producers : 1) + (gathers ? producers : 0);
      unsigned readers = isDrawn ? schedule.threads() : schedule.warps;
      for (unsigned slot = 0; slot < ring.getSlots(); ++slot) {
        for (Barrier which : {Barrier::Full, Barrier::Empty})
          ptx::initBarrier(code, barrier(context, ring, code.getInt32(slot), which),
                           which == Barrier::Full ? writers : readers);
        if (partnerCursors.contains(ring))
          ptx::initBarrier(code, partnerBarrier(context, ring, code.getInt32(slot)), 1);
      }
    }
    ptx::fenceAsyncProxy(code);
  };
  if (producerStartsFirst()) {
    // In one branch, or the assembler moves the consumers' first arithmetic before the arrival.
    code.branch(code.CreateIsNull(team.firstInWarp), [&] {
      code.branch(code.CreateIsNull(team.id), initialise);
      ptx::arriveAtBarrier(code, RingsReadyBarrier, threadsAtRingsReady(schedule));
    });
    team.machine.teamBarrier(ConsumersBarrier, team.size());
    return;
  }
  code.branch(code.CreateIsNull(team.id), initialise);
  team.machine.barrier();
  if (schedule.clusterBlocks() > 1)
    ptx::shareBarriers(code);
}

void Buffers::awaitRings(const Context &context) {
  if (!hasAwaitedRings)
    return;
  Code &code = context.code;
  code.branch(code.CreateNot(hasAwaitedRings->only()), [&] {
    context.team->machine.teamBarrier(RingsReadyBarrier, threadsAtRingsReady(context.schedule));
  });
  hasAwaitedRings->set(code.getTrue());
}

Value *Buffers::partnerBarrier(const Context &context, mlir::Value ring, Value *number) {
  return context.code.advance(
      context.team->sharedAddress(startOf(ring, attribute::partnerBarriers)),
      context.code.times(number, mbarrierBytes));
}

Value *Buffers::barrier(const Context &context, mlir::Value ring, Value *slot, Barrier which) {
  uint64_t first =
      startOf(ring, attribute::barriers) + (which == Barrier::Full ? 0 : mbarrierBytes);
  return context.code.advance(context.team->sharedAddress(first),
                              context.code.times(slot, 2 * mbarrierBytes));
}

Registers Buffers::advance(Code &code, mlir::Value ring, Variables &cursor) {
  Registers now = cursor.get();
  Value *next = code.nextInCycle(now[0], ring.getDefiningOp<sched::RingOp>().getSlots());
  cursor.set(
      {next, code.CreateXor(now[1], code.CreateZExt(code.CreateIsNull(next), code.getInt32Ty()))});
  return now;
}

Value *Buffers::acquire(const Context &context, mlir::Value ring) {
  Code &code = context.code;
  awaitRings(context);
  Registers cursor = advance(code, ring, cursors[ring]);
  // A warp with nothing to do could fall a whole lap behind, and would then wait for ever.
  code.branch(code.CreateIsNull(context.team->firstInWarp), [&] {
    ptx::waitForPhase(code, barrier(context, ring, cursor[0], Barrier::Empty),
                      code.CreateXor(cursor[1], 1));
  });
  return cursor[0];
}

Value *Buffers::receive(const Context &context, mlir::Value ring) {
  Registers cursor = advance(context.code, ring, cursors[ring]);
  ptx::waitForPhase(context.code, barrier(context, ring, cursor[0], Barrier::Full), cursor[1]);
  return cursor[0];
}

// Neither block can get a lap ahead, since each waits for the other at every slot. The signal
// carries no data: every read of the slot has already ended.
void Buffers::awaitPartner(const Context &context, sched::AwaitPartnerOp wait) {
  Code &code = context.code;
  Team &team = *context.team;
  mlir::Value ring = wait.getRing();
  code.branch(
      code.both(context.values->scalar(wait.getGuard()), code.CreateIsNull(team.firstInWarp)), [&] {
        Registers cursor = advance(code, ring, partnerCursors[ring]);
        Value *ready = partnerBarrier(context, ring, cursor[0]);
        ptx::arriveInBlock(code, code.CreateZExt(context.launch.leadsPair(), code.getInt32Ty()),
                           ready, code.CreateIsNull(team.id));
        ptx::waitForPhase(code, ready, cursor[1]);
      });
}

Registers Buffers::tellAll(const Context &context, mlir::Value ring, unsigned bytes,
                           function_ref<Registers()> words) {
  Code &code = context.code;
  Team &team = *context.team;
  Value *parity = advance(code, ring, cursors[ring])[1];
  Value *full = barrier(context, ring, code.getInt32(0), Barrier::Full);
  Value *empty = barrier(context, ring, code.getInt32(0), Barrier::Empty);
  if (context.isProducer)
    code.branch(code.CreateIsNull(team.id), [&] {
      ptx::waitForPhase(code, empty, code.CreateXor(parity, 1));
      storeShared(code, start(context, ring), words());
      ptx::arrive(code, full, code.getTrue());
    });
  ptx::waitForPhase(code, full, parity);
  Registers told = loadShared(team, start(context, ring), bytes);
  // Without this, the assembler spills in some producers.
  team.machine.warpBarrier();
  // It drops that barrier among the consumers, so NVIDIA's sanitizer has to see each reader arrive.
  ptx::arrive(code, empty, code.getTrue());
  for (Value *&word : told)
    word = team.machine.uniform(word);
  return told;
}

bool Buffers::allPublish(mlir::Value ring) {
  return ring.getDefiningOp()->hasAttr(attribute::allPublish);
}

void Buffers::publish(const Context &context, sched::PublishOp publish) {
  Value *slot = context.values->scalar(publish.getSlot());
  ptx::arrive(context.code, barrier(context, publish.getRing(), slot, Barrier::Full),
              allPublish(publish.getRing()) ? context.code.getTrue()
                                            : context.code.CreateIsNull(context.team->id));
}

void Buffers::release(const Context &context, sched::ReleaseOp release) {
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
