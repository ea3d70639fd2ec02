#include "Gpu/Emit/Rings.h"

#include "Analysis/Views.h"
#include "Gpu/Emit/TileCopy.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

constexpr unsigned mbarrierBytes = 8;

/// False if the tile goes nowhere but from shared memory into `wgmma`.
static bool threadsRead(const Context &context, const Staged &load) {
  return any_of(usersThroughViews(load.tile), [&](mlir::Operation *user) {
    const auto *found = context.plan.products.find(user);
    if (found == context.plan.products.end() || found->second.unit != Product::Unit::WarpGroup)
      return true;
    auto comesFromSlot = [&](mlir::Value tile) { return resolveViews(tile).source == load.tile; };
    auto needsThreads = [&](const Matrix &operand) {
      View view = resolveViews(operand.tile);
      return comesFromSlot(operand.tile) &&
             (view.offset != 0 || !Panels::of(operand, load.address().after(view.map)));
    };
    return comesFromSlot(cast<tt::DotOp>(user).getC()) || needsThreads(found->second.left) ||
           needsThreads(found->second.right);
  });
}

Rings::Rings(const Plan &plan, Team &everyone) : producer(*plan.producer) {
  Code &code = everyone.code;
  for (const Ring &ring : producer.rings)
    places.push_back({.slots = everyone.memory.take(uint64_t{ring.slotBytes} * ring.depth),
                      .cursor = Variables(code, {code.getInt32(0), code.getInt32(0)})});
  for (auto [ring, place] : zip_equal(producer.rings, places))
    place.barriers = everyone.memory.take(uint64_t{2} * mbarrierBytes * ring.depth).begin;
  code.branch(code.CreateIsNull(everyone.id), [&] {
    for (auto [number, ring] : enumerate(producer.rings))
      for (unsigned slot = 0; slot < ring.depth; ++slot)
        for (bool full : {true, false})
          ptx::initBarrier(code, barrier(everyone, number, code.getInt32(slot), full),
                           full ? 1 : plan.warps);
    ptx::fenceAsyncProxy(code);
  });
  everyone.machine.barrier();
}

Value *Rings::barrier(const Team &team, unsigned ring, Value *slot, bool full) const {
  return team.code.advance(team.sharedAddress(places[ring].barriers + (full ? 0 : mbarrierBytes)),
                           team.code.times(slot, 2 * mbarrierBytes));
}

Value *Rings::address(const Team &team, const Delivery &delivery, Value *slot) const {
  return team.code.advance(team.sharedAddress(places[delivery.ring].slots.begin),
                           team.code.times(slot, delivery.batch.bytes));
}

Rings::Slot Rings::take(Code &code, const Delivery &delivery) {
  Variables &cursor = places[delivery.ring].cursor;
  Registers now = cursor.get();
  Value *next = code.nextInCycle(now[0], producer.rings[delivery.ring].depth);
  cursor.set(
      {next, code.CreateXor(now[1], code.CreateZExt(code.CreateIsNull(next), code.getInt32Ty()))});
  return {now[0], now[1]};
}

void Rings::produce(const Context &context, const Delivery &delivery, ArrayRef<EngineCopy> copies,
                    function_ref<void(Values &)> define) {
  Code &code = context.code;
  Team &team = *context.team;
  Slot slot = take(code, delivery);
  Value *to = address(team, delivery, slot.number);
  Value *full = barrier(team, delivery.ring, slot.number, true);

  Value *allByEngine = code.getTrue();
  for (const EngineCopy &copy : copies)
    allByEngine = code.both(allByEngine, copy.isPossible);

  // The other warps are there for the rare tile that the engine cannot move.
  Value *isFirstWarp = code.CreateIsNull(team.firstInWarp);
  code.branch(isFirstWarp, [&] {
    ptx::waitForPhase(code, barrier(team, delivery.ring, slot.number, false),
                      code.CreateXor(slot.parity, 1));
    code.branch(code.both(ptx::elect(code), allByEngine), [&] {
      unsigned bytes = 0;
      for (const Staged &load : delivery.batch.tiles)
        bytes += load.bytes();
      ptx::arriveExpecting(code, full, bytes);
      for (const EngineCopy &copy : copies)
        copy.load(to, full);
    });
  });
  code.rarely(code.CreateNot(allByEngine), [&] {
    Values inner = context.innerValues(team);
    if (define)
      define(inner);
    team.sync();
    for (auto [load, copy] : zip_equal(delivery.batch.tiles, copies)) {
      auto byEngine = [&] {
        code.branch(code.both(isFirstWarp, ptx::elect(code)), [&] {
          ptx::expectBytes(code, full, load.bytes());
          copy.load(to, full);
        });
      };
      code.branch(copy.isPossible, byEngine,
                  [&] { TileCopy(context.with(inner), load, to).runCompactly(); });
    }
    ptx::commitCopies(code);
    ptx::waitForCopies(code, 0);
    ptx::fenceAsyncProxy(code);
    team.sync();
    ptx::arrive(code, full, code.CreateIsNull(team.id));
  });
}

void Rings::receive(const Context &context, const Delivery &delivery) {
  Slot slot = take(context.code, delivery);
  taken[&delivery] = slot.number;
  ptx::waitForPhase(context.code, barrier(*context.team, delivery.ring, slot.number, true),
                    slot.parity);
  for (const Staged &load : delivery.batch.tiles)
    context.values->place(load, address(*context.team, delivery, slot.number));
}

void Rings::giveBack(const Context &context, const Delivery &delivery, Value *slot,
                     Value *condition) const {
  Team &team = *context.team;
  // The barrier does not keep the engine's next write behind a thread's own reads. `wgmma` reads
  // in the engine's proxy, so a slot that only it has read needs no fence.
  if (any_of(delivery.batch.tiles, [&](const Staged &load) { return threadsRead(context, load); }))
    ptx::fenceAsyncProxy(context.code);
  team.machine.warpBarrier();
  ptx::arrive(context.code, barrier(team, delivery.ring, slot, false),
              context.code.both(condition, team.lacks(team.target.warpSize() - 1)));
}

void Rings::finishWith(const Context &context, const Delivery &delivery) const {
  Code &code = context.code;
  Value *slot = taken.at(&delivery);
  const auto *product = context.plan.products.find(delivery.lastUser);
  if (product == context.plan.products.end() || !product->second.staysInFlight) {
    giveBack(context, delivery, slot, code.getTrue());
    return;
  }
  // This trip's product still reads its slot, but the last trip's is over.
  auto loop = cast<mlir::scf::ForOp>(delivery.lastUser->getParentOp());
  unsigned depth = producer.rings[delivery.ring].depth;
  giveBack(context, delivery,
           code.plus(code.choose(code.CreateIsNull(slot), code.getInt32(depth), slot), -1),
           code.CreateICmpNE(context.values->scalar(loop.getInductionVar()),
                             context.values->scalar(loop.getLowerBound())));
}

void Rings::releaseMemory(const Context &context, mlir::Operation *op) const {
  if (producer.persistent || op->getParentOp() != context.plan.function)
    return;
  for (auto [ring, place] : enumerate(places)) {
    mlir::Operation *last = nullptr;
    for (const Delivery &delivery : producer.deliveries) {
      mlir::Operation *user = op->getBlock()->findAncestorOpInBlock(*delivery.lastUser);
      if (delivery.ring == ring && (last == nullptr || last->isBeforeInBlock(user)))
        last = user;
    }
    if (last == op)
      context.team->memory.release(place.slots);
  }
}

void Rings::after(const Context &context, mlir::Operation *op) {
  bool isProducer = context.isProducer();
  for (const Delivery &delivery : producer.deliveries) {
    if (delivery.arrival == op)
      isProducer ? produce(context, delivery, engineCopies(context, delivery))
                 : receive(context, delivery);
    if (delivery.lastUser == op && !isProducer)
      finishWith(context, delivery);
  }
  if (!isProducer)
    releaseMemory(context, op);
}

void Rings::afterLanding(const Context &context, mlir::Operation *dot) {
  for (const Delivery &delivery : producer.deliveries)
    if (delivery.lastUser == dot)
      giveBack(context, delivery, taken.at(&delivery), context.code.getTrue());
}

} // namespace nereid::gpu
