#include "Gpu/Lower/DeferredStore.h"

#include "Analysis/Views.h"
#include "Gpu/Lower/Operations.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

/// About as long as the copy engine needs for a round while all processors store.
constexpr unsigned tripsBetweenRounds = 4;

DeferredStore::DeferredStore(const Context &context, sched::DeferOp op)
    : op(op), rounds(roundsOf(context, *op.getStore().getOps<sched::SlabStoreOp>().begin())) {
  Code &code = context.code;
  Registers zeros(context.schedule.layoutOf(op.getTile()).registerCount(),
                  Constant::getNullValue(context.elements.typeOf(op.getTile().getType())));
  words = Variables(code, code.pack(zeros));
  programIds = Variables(code, context.programIds);
  roundsDone = Variables(code, code.getInt32(rounds));
  tripsToWait = Variables(code, code.getInt32(0));
}

void DeferredStore::store(const Context &context, Value *end) {
  Team team = *context.team;
  // LLVM would otherwise work the addresses out before the loop, and keep them in registers.
  team.id = ptx::pin(context.code, team.id).front();
  Values inner = context.innerValues(team);
  Context earlier = context.with(inner);
  copy(ptx::pin(context.code, programIds.get()), earlier.programIds.begin());
  inner.define(op.getTile(),
               context.code.unpack(words.get(), context.elements.typeOf(op.getTile().getType())));
  due = {roundsDone.only(), end};
  emitBlock(earlier, op.getStore().front());
  due = {};
  roundsDone.set(end);
}

void DeferredStore::defer(const Context &context) {
  Code &code = context.code;
  Value *all = code.getInt32(rounds);
  Registers tile = code.pack(context.values->definition(op.getTile()));
  // A loop, so that one copy of the store serves the earlier tile and the block's last one.
  Variables isKept(code, code.getFalse());
  code.loop([&] {
    code.branch(code.CreateICmpNE(roundsDone.only(), all), [&] { store(context, all); });
    Value *again = code.both(code.CreateNot(isKept.only()), context.isLastProgram);
    words.set(tile);
    programIds.set(context.programIds);
    roundsDone.set(code.getInt32(0));
    isKept.set(code.getTrue());
    return again;
  });
  code.keepLastLoopRolled();
  // While one warp group stores, the other keeps the tensor cores busy.
  Value *group = code.CreateAnd(code.CreateLShr(context.team->firstInWarp, 7), 1);
  tripsToWait.set(code.times(group, tripsBetweenRounds / 2));
}

void DeferredStore::resume(const Context &context) {
  Code &code = context.code;
  code.rarely(code.CreateICmpNE(roundsDone.only(), code.getInt32(rounds)), [&] {
    tripsToWait.set(code.plus(tripsToWait.only(), -1));
    code.branch(code.CreateIsNeg(tripsToWait.only()), [&] {
      store(context, code.plus(roundsDone.only(), 1));
      tripsToWait.set(code.getInt32(tripsBetweenRounds - 1));
    });
  });
}

} // namespace nereid::gpu
