#pragma once

#include "Analysis/Formulas.h"
#include "Gpu/Schedule/Accesses.h"
#include "Gpu/Schedule/Attributes.h"

namespace nereid::gpu {

/// That a thread can have.
constexpr unsigned mostRegisters = 255;
constexpr unsigned twoGroupsWarps = 8;
constexpr unsigned blocksInPair = 2;

/// That each of so many threads has when a program starts.
unsigned registersAtStart(unsigned threads);

/// Reads a kernel on its way through the GPU passes. It holds nothing that is not in the IR, and
/// knows only the values that the kernel had when it was first asked about them.
class Schedule {
public:
  /// The function has the attributes of a request, with a known target.
  explicit Schedule(tt::FuncOp function);
  Schedule(const Schedule &) = delete;

  unsigned threadBits() const { return target.laneBits + llvm::Log2_32(warps); }
  /// Of a program, with its producer's.
  unsigned threads() const;
  unsigned clusterBlocks() const { return function->hasAttr(attribute::paired) ? blocksInPair : 1; }
  /// That a thread can have, unless it is the producer's.
  unsigned registerLimit() const;
  /// That a producer of four warps keeps for each thread.
  unsigned producerRegisters() const;
  /// Whether an access tests its bounds while the kernel runs.
  bool checks(mlir::Operation *access) const;

  const Coalescing &coalescing() const;
  const Formulas &formulas() const;

  /// Whether a tile lives in registers.
  bool isHeld(mlir::Value value) const;
  /// Of a held tile, or of a scalar, which every thread holds.
  Layout layoutOf(mlir::Value value) const;
  /// In which an access or a reduction works.
  LinearMap threadsOf(mlir::Operation *op) const {
    return attribute::map(op, attribute::threads).value();
  }
  /// For a tile of which nothing is known.
  Layout plainLayout(mlir::Value value) const;
  /// The layout in which any tile is cheapest to get.
  Layout naturalLayout(mlir::Value value) const;

  tt::FuncOp function;
  const Target target;
  const unsigned warps;
  const Aliasing aliasing;
  llvm::SmallVector<tt::DotOp> products;
  bool usesWarpGroups = false;
  /// Whether it has a `sched.start_copy`, and a `sched.slab_store` with a map.
  bool copiesAhead = false;
  bool storesByEngine = false;
  /// Null unless the kernel has producer warps.
  sched::RolesOp roles;
  /// Null unless its blocks draw their programs.
  sched::RingOp drawnPrograms;

private:
  bool isChecked;
  bool isLaidOut;
  mutable std::optional<Coalescing> knownCoalescing;
  mutable std::optional<Formulas> knownFormulas;
};

/// The function that has the attributes of a request for a known target, or null.
tt::FuncOp scheduledKernel(mlir::ModuleOp module);

/// Whether `Schedule::threadsOf` has its layout.
bool worksInLayout(mlir::Operation *op);

inline bool isProducers(sched::FetchOp fetch) { return fetch.getMap() || fetch.getGathered(); }

/// The most slots that any of its buffers has.
unsigned stagesOf(tt::FuncOp function);

/// Whether it has neither regions nor effects.
bool isArithmetic(mlir::Operation *op);

} // namespace nereid::gpu
