#pragma once

#include "Dialect/Dialects.h"

#include <mlir/IR/ImplicitLocOpBuilder.h>

namespace nereid {

/// Builds arithmetic that reads the same for scalars and tiles.
class TileBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Type = mlir::Type;

  /// Inserts before `op`, with its location.
  explicit TileBuilder(mlir::Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// A scalar attribute, repeated to fill `type`.
  Value filled(Type type, mlir::TypedAttr element);
  Value integer(Type type, int64_t value);
  Value real(Type type, double value);
  Value zero(Type type);
  /// A scalar with the shape of `like`.
  Value spread(Value scalar, Type like);
  /// A tile of rank 1, laid along `axis` of `shape`.
  Value along(Value row, unsigned axis, llvm::ArrayRef<int64_t> shape);
  Value range(int64_t size);

  Value reshape(Value tile, llvm::ArrayRef<int64_t> shape);
  /// Moves the last axis to the place `axis`.
  Value moveLastAxis(Value tile, unsigned axis);
  Value join(Value a, Value b);

  /// Extends or truncates.
  Value resize(Value value, unsigned width, bool isSigned = true);
  Value compare(mlir::arith::CmpIPredicate predicate, Value a, int64_t b);
  Value select(Value condition, Value a, Value b);
  /// The upper half of a product.
  Value multiplyHigh(Value a, Value b, bool isSigned);
  template <typename Op>
  Value apply(Value a, int64_t b) {
    return createOrFold<Op>(a, integer(a.getType(), b));
  }
};

/// Replaces all uses of `op` and erases it.
void replaceOperation(mlir::Operation *op, mlir::ValueRange values);

} // namespace nereid
