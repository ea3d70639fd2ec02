#pragma once

#include "Layout/LinearMap.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/Dominance.h>

#include <map>
#include <optional>

namespace nereid {

/// An integer tile as `base + sum(strides[d] * coordinate[d])`, modulo its width. The terms are
/// scalars of the kernel, known only when it runs.
struct Affine {
  mlir::Value base;
  llvm::SmallVector<mlir::Value, 2> strides;
  /// The axes, as bits, that the tile follows directly and those that it follows through a `%`.
  unsigned plainAxes = 0;
  unsigned wrappedAxes = 0;

  bool isUniform() const { return (plainAxes | wrappedAxes) == 0; }
};

/// Coordinates from `first` to `last`, both included.
struct Span {
  mlir::Value first;
  mlir::Value last;
};

/// Derives affine forms for the tiles of one access, and inserts the scalar operations that they
/// need. Whatever it cannot prove it adds to `condition()`, for the program to test.
///
/// `(start + i) % m` has the form `start % m + i` until it wraps. Past that point its elements
/// equal the same form at other, negative, coordinates, which `wrapSpan` includes. An index
/// that is clamped to less than `m`, by `min` or by a select, counts as wrapping there too.
class AffineBuilder {
public:
  /// Works on the shape of `tile`, and inserts before `position`.
  AffineBuilder(mlir::Value tile, mlir::Operation *position);

  /// `map` takes the access's index to the index in `tile`.
  std::optional<Affine> formOf(mlir::Value tile, const LinearMap &map);
  /// The same in 64 bits, with the condition that no element overflows.
  Affine widened(const Affine &form);
  /// A scalar that is computed later is computed again here, if it can be.
  mlir::Value available(mlir::Value scalar);

  /// The least and the greatest value of a widened form over `spans`, one for each axis.
  Span rangeOf(const Affine &form, llvm::ArrayRef<Span> spans);
  Span rangeOf(const Affine &form);
  /// The coordinates that cover every value of the `%` along `axis`.
  Span wrapSpan(unsigned axis);
  /// How many elements along `axis` come before the first wrap.
  mlir::Value beforeWrap(unsigned axis);
  void requireNoWrap(unsigned axes);

  void require(mlir::Value holds);
  mlir::Value condition() const { return holds; }

  // Scalar arithmetic that folds as it goes, so that unit strides stay visible.
  mlir::Value constant(int64_t value, mlir::Type type = {});
  mlir::Value add(mlir::Value a, mlir::Value b);
  mlir::Value subtract(mlir::Value a, mlir::Value b);
  mlir::Value multiply(mlir::Value a, mlir::Value b);
  mlir::Value least(mlir::Value a, mlir::Value b);
  mlir::Value greatest(mlir::Value a, mlir::Value b);
  mlir::Value less(mlir::Value a, mlir::Value b);
  mlir::Value atMost(mlir::Value a, mlir::Value b);
  mlir::Value choose(mlir::Value condition, mlir::Value a, mlir::Value b);

  llvm::ArrayRef<int64_t> shape() const;

private:
  struct Wrap {
    mlir::Value start;
    mlir::Value modulus;
  };

  std::optional<Affine> derive(mlir::Value tile, const LinearMap &map);
  std::optional<Affine> counting(int64_t start, const LinearMap &map);
  std::optional<Affine> remainder(mlir::Operation *op, const Affine &dividend, mlir::Value divisor);
  /// Of a tile that is `index` where that is under `end`, and from 0 to `end - 1` elsewhere.
  std::optional<Affine> clamped(const Affine &index, mlir::Value end);
  std::optional<Affine> clampedBySelect(mlir::arith::SelectOp choice, const LinearMap &map);
  Affine wrapped(const Affine &index, mlir::Value start, mlir::Value modulus);
  Affine uniform(mlir::Value scalar);
  Affine scaled(Affine form, mlir::Value factor);
  Affine sum(Affine a, const Affine &b);
  mlir::Value wide(mlir::Value scalar);

  mlir::Value tile;
  mlir::Operation *position;
  mlir::OpBuilder builder;
  mlir::DominanceInfo dominance;
  mlir::Value holds;
  llvm::SmallVector<Wrap, 2> wraps;
  std::map<std::pair<void *, LinearMap>, std::optional<Affine>> forms;
  llvm::DenseMap<mlir::Value, mlir::Value> recomputed;
};

} // namespace nereid
