#pragma once

#include "Dialect/Dialects.h"
#include "Targets/Ptx.h"
#include "Targets/Target.h"

#include <llvm/IR/Module.h>

namespace nereid {

struct AccessHints {
  tt::CacheModifier cache = tt::CacheModifier::None;
  tt::EvictionPolicy eviction = tt::EvictionPolicy::Normal;
  bool isVolatile = false;
  /// Nothing writes the memory while the kernel runs.
  bool isReadOnly = false;
};

/// What an atomic instruction does, and what it orders.
struct AtomicForm {
  bool releases() const { return order >= tt::MemSemantic::Release; }
  bool acquires() const {
    return order == tt::MemSemantic::Acquire || order == tt::MemSemantic::AcquireRelease;
  }

  tt::RMWOp kind = tt::RMWOp::Exchange;
  mlir::Type element;
  tt::MemSemantic order = tt::MemSemantic::Relaxed;
  tt::MemSyncScope scope = tt::MemSyncScope::Gpu;
  /// If not, the thread need not wait for memory's answer.
  bool readsOld = true;
};

/// The operations that every GPU has, in one vendor's instructions. Data moves as "words": up to
/// four i32, or a single i8 or i16.
class Machine {
public:
  static std::unique_ptr<Machine> create(const Target &target, llvm::IRBuilderBase &builder);
  virtual ~Machine() = default;

  /// Adds an entry point whose only argument points to a launch block of `blockBytes`.
  virtual llvm::Function *createEntry(llvm::Module &module, llvm::StringRef name,
                                      unsigned blockBytes, unsigned threads) = 0;
  virtual llvm::Value *threadId() = 0;
  virtual llvm::Value *programId(unsigned axis) = 0;

  /// Nanoseconds since some moment, as an i64.
  virtual llvm::Value *clock() = 0;

  /// Waits for every thread of the program, and orders their accesses to memory.
  virtual void barrier() = 0;
  /// The same among `threads` threads only; each such team has its own `number`, from 1.
  virtual void teamBarrier(unsigned number, unsigned threads) = 0;
  virtual void warpBarrier() = 0;
  /// The i32 of the lane whose number differs by `laneMask`.
  virtual llvm::Value *shuffleXor(llvm::Value *word, unsigned laneMask) = 0;
  /// A bit for each lane of the warp, set if that `bit` of its i32 differs from this lane's.
  virtual llvm::Value *differingLanes(llvm::Value *word, unsigned bit) = 0;
  /// An i32 that is the same in all lanes, in a form that lets the assembler see so.
  virtual llvm::Value *uniform(llvm::Value *word) = 0;

  /// The same word, but LLVM cannot merge what made it with what uses it.
  virtual llvm::Value *opaque(llvm::Value *word) { return word; }

  /// Gives `otherwise` where `condition` is false.
  virtual Registers load(llvm::Value *address, llvm::Value *condition,
                         llvm::ArrayRef<llvm::Value *> otherwise, const AccessHints &hints) = 0;
  virtual void store(llvm::Value *address, llvm::Value *condition,
                     llvm::ArrayRef<llvm::Value *> words, const AccessHints &hints) = 0;
  /// `bits` is one element as an integer, or the words of several where `Target::floatAddBytes`
  /// allows. Gives what memory held, or zeros if it was not read.
  virtual Registers atomic(const AtomicForm &form, llvm::Value *address, llvm::Value *condition,
                           llvm::ArrayRef<llvm::Value *> bits) = 0;
  /// Compare-and-swap of an integer. It takes only the order and the scope from `form`.
  virtual llvm::Value *swap(const AtomicForm &form, llvm::Value *address, llvm::Value *condition,
                            llvm::Value *expected, llvm::Value *wanted) = 0;
  /// For atomics in shared memory, which LLVM writes.
  virtual llvm::SyncScope::ID programScope() = 0;
  /// A full fence, as acquiring and releasing atomics need.
  virtual void fence(tt::MemSyncScope scope) = 0;

  /// Operands are words, or doubles; the accumulator is elements.
  virtual Registers multiply(const WarpProduct &product, llvm::ArrayRef<llvm::Value *> left,
                             llvm::ArrayRef<llvm::Value *> right,
                             llvm::ArrayRef<llvm::Value *> accumulator) = 0;
  /// `printf`, with arguments already promoted.
  virtual void print(llvm::StringRef format, llvm::ArrayRef<llvm::Value *> arguments) = 0;

private:
  static std::unique_ptr<Machine> createAmd(llvm::IRBuilderBase &builder);
};

} // namespace nereid
