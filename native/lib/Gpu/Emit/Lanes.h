#pragma once

#include "Gpu/Emit/Context.h"

namespace nereid::gpu {

/// Where one thread's part of an access lies, as aligned groups of neighbouring elements.
class Lanes {
public:
  /// A group has `groupSize` elements, and starts at one of `firsts` in the sense of `Values::at`.
  Lanes(const Context &context, mem::AccessOpInterface access, const LinearMap &threads,
        llvm::ArrayRef<uint32_t> firsts, unsigned groupSize);

  /// Gives the `wanted` groups that are in bounds, and reports a fault if there are others.
  Registers admit(llvm::ArrayRef<llvm::Value *> wanted) const;

  Registers addresses;
  /// Always true unless the plan checks the access.
  Registers inBounds;

private:
  const Context &context;
  mlir::Operation *op;
  unsigned groupSize;
  Registers arguments;
  /// None unless the plan checks the access.
  Registers offsets;
  /// Where 32 bits hold the offsets, the first that is out of bounds.
  llvm::Value *narrowEnd = nullptr;
};

AccessHints hintsOf(const Context &context, mem::LoadOp load);
/// What a load leaves in `words` where it does not run.
Registers zeroIf(Code &code, llvm::Value *faults, Registers words);

/// Each moves the elements at `offsets` one by one, in the threads that take part.
Registers loadSingly(const Context &context, mem::LoadOp load, llvm::ArrayRef<uint32_t> offsets,
                     llvm::Value *takesPart);
void storeSingly(const Context &context, mem::StoreOp store, llvm::ArrayRef<uint32_t> offsets,
                 llvm::Value *takesPart);

/// The elements of the access's type that an argument holds.
llvm::Value *lengthOf(const Context &context, mem::AccessOpInterface access, unsigned argument);

} // namespace nereid::gpu
