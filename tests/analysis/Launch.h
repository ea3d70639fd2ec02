#pragma once

#include "Draft.h"
#include "Prepare/KernelText.h"

#include <array>

namespace nereid::testing {

struct Launch {
  uint32_t programs = 1;
  /// Of `out`, in elements.
  uint64_t length = 0;
  std::array<int32_t, 3> scalars{};
};

/// A draft, prepared.
class Kernel {
public:
  explicit Kernel(const Draft &draft);

  /// For the variant that the host would pick.
  void specialiseFor(const Launch &launch);

  KernelText text;
  tt::FuncOp function;
};

/// Runs the integer operations of a prepared kernel lane by lane. It shares no code with the
/// analyses, but for the meaning of a view.
class BruteForce {
public:
  using Lanes = std::vector<llvm::APInt>;
  /// Is called after each operation, and with a loop at the start of each of its trips.
  using Observer = llvm::function_ref<void(mlir::Operation *, const BruteForce &)>;

  static void run(tt::FuncOp function, const Launch &launch, Observer observe);

  const Lanes &operator[](mlir::Value value) const { return values.at(value); }

private:
  BruteForce(uint32_t program, Observer observe) : program(program), observe(observe) {}

  void run(mlir::Block &block);
  void runLoop(mlir::scf::ForOp loop);
  llvm::APInt lane(mlir::Operation *op, unsigned index) const;

  uint32_t program;
  Observer observe;
  llvm::DenseMap<mlir::Value, Lanes> values;
};

} // namespace nereid::testing
