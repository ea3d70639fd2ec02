// Makes loops end once their launch has faulted or been cancelled. The signals are in the cache, so
// every trip looks at them.

#include "Artefact/LaunchBlock.h"
#include "Cpu/Program.h"

#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace nereid::cpu {

void emitPoll(Program &program, mlir::Operation *loop) {
  using launch_block::Signals;
  if (!program.polling.polls(loop))
    return;
  IRBuilder<> &builder = program.builder;
  Type *word = builder.getInt32Ty();
  if (program.cyclesLeft == nullptr) {
    BasicBlock &entry = program.entry->getEntryBlock();
    IRBuilder<> first(&entry, entry.begin());
    program.cyclesLeft = first.CreateAlloca(word);
    first.CreateStore(first.getInt32(program.polling.budget), program.cyclesLeft);
  }
  auto signal = [&](size_t offset) {
    return builder.CreatePtrAdd(program.slot(launch_block::faultSlot, builder.getPtrTy()),
                                builder.getInt64(offset));
  };
  Value *faulted = builder.CreateLoad(word, signal(Signals::faultTagOffset), /*isVolatile=*/true);
  Value *cancelled =
      builder.CreateLoad(word, signal(offsetof(Signals, cancelled)), /*isVolatile=*/true);
  BasicBlock *signalled = program.newBlock();
  BasicBlock *stops = program.newBlock();
  BasicBlock *goesOn = program.newBlock();
  builder.CreateCondBr(builder.CreateIsNotNull(builder.CreateOr(faulted, cancelled)), signalled,
                       goesOn, MDBuilder(builder.getContext()).createUnlikelyBranchWeights());

  // A short program runs to its end after a fault, as it does on a GPU.
  builder.SetInsertPoint(signalled);
  Value *tag = program.slot(launch_block::tagSlot, word);
  Value *left = builder.CreateSub(
      builder.CreateLoad(word, program.cyclesLeft),
      builder.CreateSelect(builder.CreateICmpEQ(faulted, tag),
                           builder.getInt32(program.polling.cyclesOf(loop)), builder.getInt32(0)));
  builder.CreateStore(left, program.cyclesLeft);
  builder.CreateCondBr(
      builder.CreateOr(builder.CreateIsNeg(left), builder.CreateIsNotNull(cancelled)), stops,
      goesOn);

  builder.SetInsertPoint(stops);
  builder.CreateStore(tag, signal(offsetof(Signals, stopped)), /*isVolatile=*/true);
  builder.CreateRetVoid();
  builder.SetInsertPoint(goesOn);
}

// The program that this one waits for may have lost its core, which spinning only keeps from it.
void emitYield(Program &program, Value *trip) {
  constexpr uint32_t tripsBeforeYield = 64;
  IRBuilder<> &builder = program.builder;
  program.when(
      builder.CreateIsNotNull(builder.CreateAnd(trip, tripsBeforeYield - 1)), [] {},
      [&] {
        builder.CreateCall(program.module.getOrInsertFunction("sched_yield", builder.getInt32Ty()));
      });
}

} // namespace nereid::cpu
