#pragma once

#include "Gpu/Emit/Context.h"

namespace nereid::gpu {

/// The values that a loop or a branch hands on to `names`, as far as the context needs them.
class Carried {
public:
  Carried(const Context &context, mlir::ValueRange names);

  /// One for each name.
  void receive(const Context &context, mlir::ValueRange values);
  /// Defines the names themselves, or others that stand for them, as what was last received.
  void bind(const Context &context, mlir::ValueRange as) const;
  Variables &of(mlir::Value name);

private:
  struct Slot {
    mlir::Value name;
    size_t position = 0;
    Variables registers;
  };

  llvm::SmallVector<Slot> slots;
};

/// Defines the loop's counter, and `names` for its carried values, as they are `trips` trips after
/// they were `counter` and `from`. Each that the context needs has a `constantIncrement`.
void skipAhead(const Context &context, mlir::scf::ForOp loop, llvm::Value *counter,
               mlir::ValueRange from, mlir::ValueRange names, llvm::Value *trips);

/// Whether the loop or its strip has another trip after the one in which its counter is `counter`.
llvm::Value *hasNextTrip(const Context &context, mlir::scf::ForOp loop, llvm::Value *counter);
llvm::Value *hasFirstTrip(const Context &context, mlir::scf::ForOp loop);

} // namespace nereid::gpu
