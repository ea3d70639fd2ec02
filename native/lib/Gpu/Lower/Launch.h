#pragma once

#include "Artefact/LaunchBlock.h"
#include "Element/FaultSites.h"
#include "Gpu/Threads/Team.h"

namespace nereid::gpu {

/// What the host says of one `TileSource`; see `launch_block::TileSourceSlots`.
struct TileSourceValues {
  llvm::Value *wideMap;
  llvm::Value *pitch;
  llvm::Value *inversePitch;
  llvm::Value *rows;
  llvm::Value *rest;
};

class FaultBatch;

/// The kernel's side of the launch block.
class Launch {
public:
  Launch(Code &code, Machine &machine, unsigned arguments, unsigned tileSources)
      : code(code), machine(machine), arguments(arguments), tileSources(tileSources) {}

  unsigned blockBytes(bool handsOver) const;

  llvm::Value *scalar(unsigned argument, llvm::Type *type);
  /// As an i64.
  llvm::Value *address(unsigned argument);
  llvm::Value *lengthInBytes(unsigned argument);
  /// The multiplier and the shift, as i32, of the `Reciprocal` that goes with an argument.
  std::pair<llvm::Value *, llvm::Value *> reciprocal(unsigned argument);
  llvm::Value *gridSize(unsigned axis);
  /// Of a persistent kernel.
  llvm::Value *blockCount();
  /// Whether the block is the first of its pair.
  llvm::Value *leadsPair();
  /// The fields of `Artefact/Overlap.h`.
  llvm::Value *prefetchingBlocks();
  llvm::Value *admitsNext();
  /// See `launch_block::counterSlot`.
  llvm::Value *counter();
  /// See `launch_block::handOverOffset`.
  llvm::Value *handOverMemory();
  TileSourceValues tileSource(unsigned number);

  /// Tells the host of a fault at `op`, in the threads where `condition` holds.
  void reportFault(llvm::Value *condition, mlir::Operation *op, llvm::Value *argument,
                   llvm::Value *index);
  /// Whether the launch is to stop, which it then tells the host. This takes microseconds.
  llvm::Value *poll();
  /// The same for threads that poll each by itself. They share an answer for about a millisecond.
  llvm::Value *pollOrReuse();
  /// Keeps the assembler from moving loads past this place.
  void pin();
  /// Keeps it from moving anything past this place.
  void fence();
  std::vector<FaultSite> takeSites() { return sites.take(); }

private:
  friend class FaultBatch;

  llvm::Value *read(unsigned offset, llvm::Type *type);
  /// The words of a `FaultRecord`, but for the tag.
  Registers describeFault(mlir::Operation *op, llvm::Value *argument, llvm::Value *index);
  void storeFault(llvm::Value *condition, Registers words);

  Code &code;
  Machine &machine;
  unsigned arguments;
  unsigned tileSources;
  FaultSites sites;
  FaultBatch *batch = nullptr;
  llvm::DenseMap<std::pair<unsigned, llvm::Type *>, llvm::Value *> fields;
};

/// While it lives, it collects the faults of the code's current scope, to report them all behind
/// one branch. A report between two loads would make the second wait for the first.
class FaultBatch {
public:
  FaultBatch(Launch &launch, bool collects);
  FaultBatch(const FaultBatch &) = delete;
  ~FaultBatch();

  void report();

private:
  friend class Launch;

  struct Fault {
    llvm::Value *condition;
    mlir::Operation *op;
    llvm::Value *argument;
    llvm::Value *index;
  };

  Launch &launch;
  FaultBatch *outer;
  unsigned scope;
  llvm::SmallVector<Fault> faults;
};

} // namespace nereid::gpu
