#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// The values that a loop or a branch hands on to `names`.
class Carried {
public:
  Carried(const Context &context, mlir::ValueRange names);

  /// One for each name.
  void receive(const Context &context, mlir::ValueRange values);
  /// Defines the names themselves, or others that stand for them, as what was last received.
  void bind(const Context &context, mlir::ValueRange as) const;
  /// Says that nothing will use what was last received, so that it needs no registers.
  void forget();

private:
  struct Slot {
    mlir::Value name;
    Variables registers;
    /// A tile that is narrowed for the journey travels in words. Its first value decides.
    std::optional<bool> packed;
  };

  llvm::SmallVector<Slot> slots;
};

/// Whether the loop has another trip after the one in which its counter is `counter`.
llvm::Value *hasNextTrip(const Context &context, mlir::scf::ForOp loop, llvm::Value *counter);
llvm::Value *hasFirstTrip(const Context &context, mlir::scf::ForOp loop);

} // namespace nereid::gpu
