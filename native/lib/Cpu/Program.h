#pragma once

#include "Analysis/Polling.h"
#include "Cpu/Cpu.h"
#include "Cpu/Fusion.h"
#include "Cpu/IndexMap.h"
#include "Cpu/Outliner.h"
#include "Element/ElementEmitter.h"
#include "Element/FaultSites.h"

#include <map>

namespace nereid::cpu {

using Values = llvm::SmallVector<llvm::Value *, 4>;

constexpr uint64_t cacheLine = 64;
constexpr uint64_t bypassAlignment = 16;

/// Where a tile's elements lie. A boolean takes a byte.
struct Buffer {
  llvm::Value *data = nullptr;
  /// In elements, for each axis; 1 for the inner one. Empty means row-major and dense.
  Values strides{};
  /// Whether it has long rows in an argument's memory, so that loops over it should prefetch.
  bool isStream = false;
  /// Whether writes go round the caches. They must be aligned for that, and end with a fence.
  bool bypassesCache = false;
};

/// Memory that a load is likely to read soon.
struct Forecast {
  mlir::Value tile;
  Buffer memory;
  unsigned unitAxis;
};

/// Hands out parts of the workspace, and takes them back when their tile is dead.
class Workspace {
public:
  /// `owner` is null for what is needed only while the current operation is emitted.
  uint64_t take(mlir::Value owner, uint64_t bytes);
  void release(mlir::Value owner);
  uint64_t size() const { return end; }

private:
  uint64_t end = 0;
  std::map<uint64_t, llvm::SmallVector<uint64_t>> freeBySize;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<std::pair<uint64_t, uint64_t>, 2>> taken;
};

/// What all parts of the back end share while they emit one kernel.
struct Program {
  Program(tt::FuncOp kernel, const Request &request, const Signature &signature,
          Processor processor, llvm::Module &module);

  /// Slot `index` of the launch block.
  llvm::Value *slot(llvm::Value *index, llvm::Type *type);
  llvm::Value *slot(unsigned index, llvm::Type *type);
  llvm::Value *programId(unsigned axis) const { return entry->getArg(2 + axis); }
  /// `argument` is an i32 and `index` an i64.
  void reportFault(mlir::Operation *op, llvm::Value *argument, llvm::Value *index);
  /// Takes the launch block, the index, and `site | argument << 16` as an i32.
  llvm::Function *faultFunction();

  llvm::Type *storedType(mlir::Value value) const;
  /// Room for a tile with the shape of `like`.
  llvm::Value *allocate(mlir::Value owner, mlir::Value like, llvm::Type *element = nullptr);
  llvm::Value *allocate(mlir::Value owner, uint64_t bytes);
  /// The base-2 logarithm of the elements that a loop over the tile takes at once.
  unsigned laneBitsFor(mlir::Value tile) const;

  llvm::BasicBlock *newBlock();
  using LoopBody = llvm::function_ref<Values(llvm::Value *index, const Values &state)>;
  /// Counts an i64 from 0 in steps of `step` while it is under `count`, at least once.
  Values repeat(llvm::Value *count, uint64_t step, const Values &initial, LoopBody body);
  Values repeat(uint64_t count, uint64_t step, const Values &initial, LoopBody body) {
    return repeat(builder.getInt64(count), step, initial, body);
  }
  void repeat(uint64_t count, uint64_t step, llvm::function_ref<void(llvm::Value *)> body);
  /// An `if` whose first branch is the likely one.
  Values choose(llvm::Value *condition, llvm::function_ref<Values()> likely,
                llvm::function_ref<Values()> otherwise);
  void when(
      llvm::Value *condition, llvm::function_ref<void()> likely,
      llvm::function_ref<void()> otherwise = [] {});

  const Request &request;
  const Signature &signature;
  Processor processor;
  llvm::Module &module;
  llvm::IRBuilder<> builder;
  ElementEmitter elements;
  llvm::Function *entry;
  Fusion fusion;
  Polling polling;
  /// Points to the cycles that the program may still spend in loops once its launch has faulted.
  llvm::Value *cyclesLeft = nullptr;
  Workspace workspace;
  Outliner outliner{builder};
  FaultSites sites;
  llvm::DenseMap<mlir::Value, llvm::Value *> scalars;
  llvm::DenseMap<mlir::Value, Buffer> buffers;
  /// The addresses of the loads to come whose bounds an earlier one has tested.
  llvm::DenseMap<mlir::Operation *, llvm::Value *> tested;
  /// What each `dot` prefetches.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Forecast, 2>> expected;
};

/// A function of the module that only it calls.
llvm::Function *createHelper(llvm::Module &module, const llvm::Twine &name,
                             llvm::ArrayRef<llvm::Type *> parameters);

// The emitters of each family of operations.

/// All but the terminator.
void emitBlock(Program &program, mlir::Block &block);
void emitFor(Program &program, mlir::scf::ForOp loop);
void emitWhile(Program &program, mlir::scf::WhileOp loop);
void emitIf(Program &program, mlir::scf::IfOp branch);
/// At the start of a trip. Ends the program if its launch is to stop.
void emitPoll(Program &program, mlir::Operation *loop);
/// Likewise, for a loop that waits for another program. `trip` is an i32 that counts from 1.
void emitYield(Program &program, llvm::Value *trip);
void emitAccess(Program &program, mem::AccessOpInterface access);
void emitMap(Program &program, tt::MapElementwiseOp map);
void emitDot(Program &program, tt::DotOp dot);
void emitReduce(Program &program, tt::ReduceOp reduce);
void emitScan(Program &program, tt::ScanOp scan);

} // namespace nereid::cpu
