#pragma once

// The layouts in which operations take their operands and make their results.

#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// Absent if the operation takes the operand as it is.
std::optional<LinearMap> layoutWanted(const Schedule &schedule, mlir::OpOperand &use);
/// Absent if the operation can make the result in any layout.
std::optional<LinearMap> layoutMade(const Schedule &schedule, mlir::OpResult result);
/// In which the elements of a map are shared out.
Layout layoutOfElements(const Schedule &schedule, tt::MapElementwiseOp map);

/// Whether the threads need one another's elements to get from one layout of a tile to another.
bool needsExchange(const Schedule &schedule, mlir::Value tile, const LinearMap &from,
                   const LinearMap &to);
/// Whether each thread can get its part of any value without that.
bool isAtHand(const Schedule &schedule, mlir::Value value, const LinearMap &threads);

/// Copies the views that lead to `tile`, as views of `source`.
mlir::Value viewAgain(mlir::OpBuilder &builder, mlir::Value tile, mlir::Value source);

} // namespace nereid::gpu
