#pragma once

#include "Artefact/LaunchBlock.h"
#include "Element/FaultSites.h"
#include "Gpu/Threads/Team.h"

namespace nereid::gpu {

/// What the host says of one `TileSource`; see `launch_block::TileSourceSlots`.
struct TileSourceValues {
  llvm::Value *tensorMap;
  llvm::Value *pitch;
  llvm::Value *packedPitch;
  llvm::Value *packedWidth;
};

/// The kernel's side of the launch block.
class Launch {
public:
  Launch(Code &code, Machine &machine, unsigned arguments)
      : code(code), machine(machine), arguments(arguments) {}

  static unsigned blockBytes(unsigned arguments, unsigned tileSources);

  llvm::Value *scalar(unsigned argument, llvm::Type *type);
  /// As an i64.
  llvm::Value *address(unsigned argument);
  llvm::Value *lengthInBytes(unsigned argument);
  llvm::Value *gridSize(unsigned axis);
  /// Of a persistent kernel.
  llvm::Value *blockCount();
  TileSourceValues tileSource(unsigned number);

  /// Tells the host of a fault at `op`, in the threads where `condition` holds.
  void reportFault(llvm::Value *condition, mlir::Operation *op, llvm::Value *argument,
                   llvm::Value *index);
  /// Whether the launch is to stop, which it then tells the host. This takes microseconds.
  llvm::Value *poll();
  std::vector<FaultSite> takeSites() { return sites.take(); }

private:
  llvm::Value *read(unsigned offset, llvm::Type *type);

  Code &code;
  Machine &machine;
  unsigned arguments;
  FaultSites sites;
  llvm::DenseMap<std::pair<unsigned, llvm::Type *>, llvm::Value *> fields;
};

} // namespace nereid::gpu
