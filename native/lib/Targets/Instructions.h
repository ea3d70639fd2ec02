#pragma once

// The instructions of recent NVIDIA chips that move and multiply tiles. A null condition is always.

#include "Targets/Ptx.h"
#include "Targets/Target.h"

namespace nereid::ptx {

using Builder = llvm::IRBuilderBase;

/// `cp.async` of 4, 8 or 16 bytes: the first `sourceBytes` from memory, and zeros after them.
void copyAsync(Builder &builder, llvm::Value *shared, llvm::Value *global, unsigned bytes,
               llvm::Value *sourceBytes, llvm::Value *condition);
void commitCopies(Builder &builder);
void waitForCopies(Builder &builder, unsigned pendingGroups);

/// `ldmatrix` and `stmatrix`: each lane names one row of 16 bytes, and has a word of each matrix.
Registers loadMatrices(Builder &builder, llvm::Value *row, unsigned count, bool transposed);
void storeMatrices(Builder &builder, llvm::Value *row, llvm::ArrayRef<llvm::Value *> words,
                   bool transposed);

void initBarrier(Builder &builder, llvm::Value *barrier, unsigned arrivals);
void arrive(Builder &builder, llvm::Value *barrier, llvm::Value *condition);
void arriveFor(Builder &builder, llvm::Value *barrier, unsigned threads);
/// Arrives once the `cp.async` copies that the thread has started are done.
void arriveAfterCopies(Builder &builder, llvm::Value *barrier);
/// The barrier's phase also waits for this many bytes from the copy engine.
void expectBytes(Builder &builder, llvm::Value *barrier, unsigned bytes);
void arriveExpecting(Builder &builder, llvm::Value *barrier, unsigned bytes);
void waitForPhase(Builder &builder, llvm::Value *barrier, llvm::Value *parity);

/// Has the kernel's blocks run in clusters, with their neighbours along x.
void requireClusters(llvm::Function &kernel, unsigned blocks);
/// Waits for all threads of the cluster that have not ended, and orders their accesses.
void syncCluster(Builder &builder);
/// The same, but it orders nothing, which costs much less.
void meetCluster(Builder &builder);
/// It orders only the `mbarrier`s that were initialised.
void shareBarriers(Builder &builder);
/// These act on the place in the shared memory of one of the cluster's blocks.
void arriveInBlock(Builder &builder, llvm::Value *rank, llvm::Value *barrier,
                   llvm::Value *condition);
llvm::Value *loadFromFirstBlock(Builder &builder, llvm::Value *word);

/// The i32 that the given lane has.
llvm::Value *readLane(Builder &builder, llvm::Value *word, llvm::Value *lane);
/// A bit for each lane in which the condition holds.
llvm::Value *ballot(Builder &builder, llvm::Value *condition);
/// Without this vote, the assembler keeps all that follows a branch on a shared answer out of
/// uniform registers.
llvm::Value *anyInWarp(Builder &builder, llvm::Value *condition);
/// The block's barrier, for warps that come to it at different instructions.
void syncRoles(Builder &builder, unsigned threads);
/// Counts the warp towards a barrier of `threads` threads, and does not wait.
void arriveAtBarrier(Builder &builder, unsigned number, unsigned threads);
/// Waits at a barrier for `threads` threads, and tells whether the condition holds in any of them.
llvm::Value *anyAtBarrier(Builder &builder, unsigned number, unsigned threads,
                          llvm::Value *condition);
/// True in one lane of the warp, always the same.
llvm::Value *elect(Builder &builder);
/// Orders this thread's accesses to shared memory before those of the copy engine and `wgmma`.
void fenceAsyncProxy(Builder &builder);
void prefetchTensorMap(Builder &builder, llvm::Value *map);
void exitIf(Builder &builder, llvm::Value *condition);
/// `griddepcontrol`. The wait ends once all that the earlier launch wrote can be read.
void admitNextLaunch(Builder &builder, llvm::Value *condition);
void waitForEarlierLaunch(Builder &builder);
/// The assembler moves nothing past this. It is `pmevent`, which only a profiler can see.
void keepOrder(Builder &builder);
/// Into the L2 cache.
void prefetch(Builder &builder, llvm::Value *address, llvm::Value *condition);
void prefetchBox(Builder &builder, llvm::Value *map, llvm::ArrayRef<llvm::Value *> coordinates);
/// With more than one of `blocks`, each of them gets the box, and signals its own barrier.
void loadBox(Builder &builder, const Target &target, llvm::Value *shared, llvm::Value *map,
             llvm::ArrayRef<llvm::Value *> coordinates, llvm::Value *barrier, bool evictsFirst,
             unsigned blocks);
/// Starts the copy, as a group of its own.
void storeBox(Builder &builder, llvm::Value *shared, llvm::Value *map,
              llvm::ArrayRef<llvm::Value *> coordinates);
/// Until all but the latest `pending` stored boxes have been read from shared memory.
void waitForStoredBoxes(Builder &builder, unsigned pending);
/// Until they have been written to global memory. It also orders the thread's own writes there
/// before later boxes.
void finishStoredBoxes(Builder &builder);
/// `setmaxnreg`.
void setRegisterLimit(Builder &builder, unsigned registers, bool raises);

/// One `wgmma`.
struct GroupProduct {
  llvm::StringRef type;
  unsigned columns = 0;
  unsigned depth = 0;
  /// One descriptor, or four words.
  Registers left;
  llvm::Value *right = nullptr;
  bool leftTransposed = false;
  bool rightTransposed = false;
};

/// `leading` is the distance between panels, and `swizzle` their width.
llvm::Value *describeMatrix(Builder &builder, llvm::Value *shared, unsigned offset,
                            unsigned leading, unsigned swizzle);
/// Starts the product. An empty accumulator stands for zeros.
Registers multiplyInGroup(Builder &builder, const GroupProduct &product,
                          llvm::ArrayRef<llvm::Value *> accumulator);
/// The same values, computed by now: nothing may write them once a product has started.
Registers pin(Builder &builder, llvm::ArrayRef<llvm::Value *> values);
void beginProducts(Builder &builder);
void commitProducts(Builder &builder);
/// Returns `results` in a form that cannot be used before the wait.
Registers waitForProducts(Builder &builder, unsigned pendingGroups,
                          llvm::ArrayRef<llvm::Value *> results = {});

} // namespace nereid::ptx
