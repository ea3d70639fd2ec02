#pragma once

#include "Dialect/Dialects.h"

#include <llvm/ADT/DenseMap.h>

#include <optional>

namespace nereid {

/// How a tile's values change from element to element.
///
/// Setting index bit b adds `steps[b]` to the value, modulo its width, or does something unknown.
/// `16 * p + arange(8)` has steps {1, 2, 4} and 4 zeros: it is 8 neighbours from an aligned start.
struct Steps {
  llvm::SmallVector<std::optional<int64_t>, 12> steps;
  /// Trailing zero bits of each element whose index has none of the bits with a known step.
  unsigned zeros = 0;

  /// Trailing zero bits of each element whose index has none of `bits`.
  unsigned zerosWithout(uint32_t bits) const;
  /// The index bits that the value does not depend on.
  uint32_t constantBits() const;
  /// The index bits with steps 1, 2, 4, ..., as far as they count up from a multiple of their span.
  llvm::SmallVector<uint32_t> alignedRun() const;

  bool operator==(const Steps &) const = default;
};

/// Works out the `Steps` of every value in a kernel. Vector widths and layouts come from these.
class StepAnalysis {
public:
  enum class Mode : uint8_t {
    Proven,
    /// Assumes that nothing wraps around. Good for a choice of layout, never for correctness.
    Likely,
  };

  StepAnalysis(tt::FuncOp function, Mode mode);

  Steps of(mlir::Value value) const;

private:
  void visit(mlir::Block &block);
  void visitLoop(mlir::Operation *loop, mlir::ValueRange initial, mlir::ValueRange carried,
                 mlir::ValueRange yielded, llvm::function_ref<void()> visitBody);
  Steps derive(mlir::Value result) const;
  Steps deriveInteger(mlir::Operation *op) const;

  Mode mode;
  llvm::DenseMap<mlir::Value, Steps> known;
};

/// The power of two that the kernel's variant promises to divide argument `index`.
unsigned argumentDivisor(tt::FuncOp function, unsigned index);

} // namespace nereid
