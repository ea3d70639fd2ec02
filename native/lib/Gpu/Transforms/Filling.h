#pragma once

#include "Gpu/Schedule/Schedule.h"
#include "Gpu/Schedule/SharedTiles.h"

namespace nereid::gpu {

/// Tiles that arrive together, in one slot.
struct Batch {
  mlir::Operation *parent() const { return fetches.front()->getParentOp(); }

  auto byEngine() const {
    return llvm::filter_to_vector(fetches, [](sched::FetchOp fetch) { return !!fetch.getMap(); });
  }

  bool gathers() const { return byEngine().size() < fetches.size(); }

  llvm::SmallVector<sched::FetchOp, 2> fetches;
  llvm::SmallVector<unsigned, 2> offsets;
  Slot slot;
  /// In the block of the fetches.
  mlir::Operation *lastUser = nullptr;
  unsigned ring = 0;
};

/// Writes the producer's code that fills a slot for each batch. Their fetches are all in one block
/// of the producer.
void fillSlots(const Schedule &schedule, llvm::ArrayRef<Batch> batches,
               llvm::ArrayRef<sched::RingOp> rings);

} // namespace nereid::gpu
