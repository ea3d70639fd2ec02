#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <mlir/IR/Operation.h>

namespace nereid {

/// Finds the tiles that are formulas: functions of the element's position and of scalars alone,
/// as offsets and masks mostly are. A formula has no layout and takes no registers. Any thread can
/// work out any of its elements where it needs them.
class Formulas {
public:
  /// `isLookedUp` tells the loads that are to count as functions of their operands.
  explicit Formulas(mlir::Operation *function,
                    llvm::function_ref<bool(mlir::Operation *)> isLookedUp = nullptr);

  bool contains(mlir::Value tile) const { return depths.contains(tile); }

private:
  llvm::DenseMap<mlir::Value, unsigned> depths;
};

/// The tiles that say where accesses go.
llvm::SetVector<mlir::Value> addressTiles(mlir::Operation *function);

/// Whether each element of the result comes from one element of each operand.
bool isPointwise(mlir::Operation *op);

} // namespace nereid
