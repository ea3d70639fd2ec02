#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// What a thread keeps of a `sched.defer` from one program to the next.
class DeferredStore {
public:
  /// Before the block's first program.
  DeferredStore(const Context &context, sched::DeferOp op);

  void defer(const Context &context);
  void resume(const Context &context);

  /// The rounds of slabs that the code being written is to store. The last is left out.
  std::pair<llvm::Value *, llvm::Value *> due;

private:
  /// Up to round `end`.
  void store(const Context &context, llvm::Value *end);

  sched::DeferOp op;
  unsigned rounds;
  Variables words;
  Variables programIds;
  Variables roundsDone;
  Variables tripsToWait;
};

} // namespace nereid::gpu
