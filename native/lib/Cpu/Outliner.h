#pragma once

#include <llvm/IR/IRBuilder.h>

namespace nereid::cpu {

/// Moves the parts of a long kernel into functions of their own. Several of LLVM's passes take time
/// that grows with the square of a function's length.
class Outliner {
public:
  /// Operations that follow each other in one block of the kernel.
  struct Run {
    llvm::BasicBlock *first;
    uint64_t lengthBefore;
  };

  explicit Outliner(llvm::IRBuilderBase &builder) : builder(builder) {}

  Run beginRun();
  /// Call it after each operation. Once the run is long, it becomes a part, and another begins.
  void extend(Run &run);
  /// Call it when the function is complete.
  void finish(llvm::Function &function);

private:
  /// In operations and blocks, without those of the parts so far.
  uint64_t length() const;

  llvm::IRBuilderBase &builder;
  uint64_t operations = 0;
  uint64_t outlined = 0;
  /// The first block of each, and the block after its last. Inner ones come before outer ones.
  llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>> parts;
};

} // namespace nereid::cpu
