#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// Where one thread's part of an access lies, as aligned groups of neighbouring elements.
class Lanes {
public:
  /// A group has `groupSize` elements, and starts at one of `firsts` in the sense of `Values::at`.
  Lanes(const Context &context, mem::AccessOpInterface access, const LinearMap &threads,
        llvm::ArrayRef<uint32_t> firsts, unsigned groupSize);

  /// Gives the `wanted` groups that are in bounds, and reports a fault if there are others.
  Registers admit(llvm::ArrayRef<llvm::Value *> wanted) const;
  /// Whether all of those are in bounds, and among the argument's first 2^32 - 1 elements. From
  /// then on, the addresses hold only if they are.
  llvm::Value *keepIfNear(llvm::ArrayRef<llvm::Value *> wanted);

  Registers addresses;
  /// Always true unless the schedule checks the access.
  Registers inBounds;

private:
  const Context &context;
  mlir::Operation *op;
  unsigned groupSize;
  Registers arguments;
  /// None unless the schedule checks the access.
  Registers offsets;
  /// Where 32 bits hold the offsets, the first that is out of bounds.
  llvm::Value *narrowEnd = nullptr;
};

/// Of any operation that loads into registers, or stores.
AccessHints hintsOf(const Context &context, mlir::Operation *access);
/// What a load leaves in `words` where it does not run.
Registers zeroIf(Code &code, llvm::Value *faults, Registers words);

/// Each moves the elements at `offsets` one by one, in the threads that take part.
Registers loadSingly(const Context &context, mem::AccessOpInterface load, mlir::Value padding,
                     llvm::ArrayRef<uint32_t> offsets, llvm::Value *takesPart);
void storeSingly(const Context &context, mem::AccessOpInterface store, mlir::Value tile,
                 llvm::ArrayRef<uint32_t> offsets, llvm::Value *takesPart);

} // namespace nereid::gpu
