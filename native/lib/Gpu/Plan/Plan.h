#pragma once

#include "Analysis/Formulas.h"
#include "Analysis/Polling.h"
#include "Artefact/Request.h"
#include "Artefact/TileSource.h"
#include "Gpu/Plan/Accesses.h"
#include "Gpu/Plan/Attributes.h"
#include "Gpu/Plan/Product.h"
#include "Gpu/Plan/Staging.h"
#include "Gpu/Plan/Streams.h"

#include <llvm/ADT/MapVector.h>

namespace nereid::gpu {

/// Every decision on how a kernel runs on a GPU: these tables, and the `attribute`s on its
/// operations. `Emit` only carries them out.
struct Plan {
  unsigned threadBits() const { return target.laneBits + llvm::Log2_32(warps); }
  bool usesWarpGroups() const;
  /// Whether its blocks loop over programs.
  bool isPersistent() const {
    return producer ? producer->persistent : function->hasAttr(attribute::rereads);
  }
  /// Whether an access tests its bounds while the kernel runs.
  bool checks(mlir::Operation *access) const;
  /// Whether a tile lives in registers.
  bool isHeld(mlir::Value value) const;
  /// Of a held tile, or of a scalar, which every thread holds.
  Layout layoutOf(mlir::Value value) const;
  /// In which an access or a reduction works.
  LinearMap threadsOf(mlir::Operation *op) const { return attribute::threads(op).value(); }
  /// For a tile of which nothing is known.
  Layout plainLayout(mlir::Value value) const;
  /// The layout in which any tile is cheapest to get.
  Layout naturalLayout(mlir::Value value) const;

  tt::FuncOp function;
  Target target;
  unsigned warps = 0;
  bool checked = true;

  Formulas formulas;
  Aliasing aliasing;
  std::optional<Coalescing> coalescing;
  llvm::MapVector<mlir::Operation *, Product> products;

  /// The depth of the rings that loops use; 0 if there are none.
  unsigned stages = 0;
  llvm::MapVector<mlir::Operation *, Pipeline> pipelines;
  std::optional<Producer> producer;
  llvm::MapVector<mlir::Operation *, SlabStore> slabStores;
  /// What they keep for themselves, at the start of shared memory.
  unsigned slabBytes = 0;
  std::vector<TileSource> tileSources;
  /// The text of the kernel behind each `Repack`.
  std::vector<std::string> helpers;
  /// Points into `pipelines` and `producer`, by tile.
  llvm::DenseMap<mlir::Value, const Staged *> staged;
  /// The staged loads and their conversions: the copy does their work.
  llvm::DenseSet<mlir::Operation *> copied;
  /// Why a load that feeds a `dot` is not staged, for the report.
  llvm::DenseMap<mlir::Operation *, std::string> unstaged;

  llvm::MapVector<mlir::Operation *, Skewed> skewed;
  llvm::MapVector<mlir::Operation *, Preload> preloads;

  std::optional<Polling> polling;
};

// The steps of `planKernel` that fill in these tables, in order.

/// Picks the stores that may go in slabs. `assignLayouts` keeps those that `fitSlabs` can set up.
void findSlabStores(Plan &plan);
/// Picks the loads to stage, and says how threads could copy each.
std::vector<Staged> findStaged(Plan &plan);
/// Gives the producer the loads that the copy engine can move, and returns the others.
std::vector<Staged> planProducer(Plan &plan, std::vector<Staged> loads);
void planPipelines(Plan &plan, std::vector<Staged> loads);
/// Shares out shared memory among the rings. Zero stages means as many as pay and fit.
void chooseDepths(Plan &plan, unsigned stages);
/// `assignLayouts` keeps those for which `movesSkewed` holds.
void findSkewed(Plan &plan);
void planPreloads(Plan &plan);
void keepProductsInFlight(Plan &plan);
/// Keeps accesses in source order where different threads may touch one address.
void insertBarriers(Plan &plan);

/// Whether it has neither regions nor effects.
bool isArithmetic(mlir::Operation *op);
/// What a thread holds for a load that is under way.
unsigned registersLoaded(const Plan &plan, mem::LoadOp load);
bool movesSkewed(const Plan &plan, mlir::Operation *access, const LinearMap &threads);
bool fitSlabs(Plan &plan, SlabStore &store, const LinearMap &threads);
/// What neither rings, slabs nor the operands of products need.
uint64_t spareSharedBytes(const Plan &plan);

/// Writes the plan onto the operations, for people to read.
void annotate(const Plan &plan);

} // namespace nereid::gpu
