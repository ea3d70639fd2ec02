#pragma once

#include "Targets/Ptx.h"

#include <llvm/ADT/BitVector.h>

namespace nereid::gpu {

/// Registers that code may assign to. They become SSA values when the function is finished.
class Variables {
public:
  Variables() = default;
  /// They take their types from the first assignment.
  explicit Variables(llvm::IRBuilderBase &builder) : builder(&builder) {}
  Variables(llvm::IRBuilderBase &builder, llvm::ArrayRef<llvm::Value *> initial);

  void set(llvm::ArrayRef<llvm::Value *> values);
  Registers get() const;
  llvm::Value *only() const { return get().front(); }

private:
  llvm::IRBuilderBase *builder = nullptr;
  llvm::SmallVector<llvm::AllocaInst *, 1> slots;
};

/// Writes the code of one thread, with structured control flow.
class Code : public llvm::IRBuilder<> {
public:
  using Body = llvm::function_ref<void()>;
  enum class Odds : uint8_t { Even, Rare };

  explicit Code(llvm::LLVMContext &context) : IRBuilder(context) {}

  /// The odds are those of the condition.
  void branch(llvm::Value *condition, Body then, Body otherwise = {}, Odds odds = Odds::Even);
  void rarely(llvm::Value *condition, Body then) { branch(condition, then, {}, Odds::Rare); }
  /// Runs `body` until it gives false.
  void loop(llvm::function_ref<llvm::Value *()> body);
  /// Right after `loop`, keeps LLVM and the assembler from unrolling it.
  void keepLastLoopRolled();
  /// A loop that stays one, over `count` trips, at least one.
  void repeat(llvm::Value *count, llvm::function_ref<void(llvm::Value *)> body);
  void repeat(unsigned count, llvm::function_ref<void(llvm::Value *)> body) {
    repeat(getInt32(count), body);
  }
  /// Jumps there. What is written next never runs.
  void leaveFor(llvm::BasicBlock *block);
  /// Turns variables into SSA values.
  void finish();

  /// A value can be used for as long as the scope that it was made in is open.
  unsigned scope() const { return scopes.back(); }
  bool isOpen(unsigned scope) const { return llvm::is_contained(scopes, scope); }

  // These fold constants on either side, which keeps unused checks out of the code altogether.
  llvm::Value *both(llvm::Value *a, llvm::Value *b);
  llvm::Value *either(llvm::Value *a, llvm::Value *b);
  llvm::Value *choose(llvm::Value *condition, llvm::Value *a, llvm::Value *b);
  llvm::Value *plus(llvm::Value *number, int64_t constant);
  llvm::Value *times(llvm::Value *number, int64_t constant);
  llvm::Value *clamp(llvm::Value *number, int64_t most);
  /// `(number + 1) % length`, for an i32 under `length`.
  llvm::Value *nextInCycle(llvm::Value *number, unsigned length);
  llvm::Value *advance(llvm::Value *pointer, llvm::Value *bytes);
  llvm::Value *advance(llvm::Value *pointer, unsigned bytes);

  /// Elements as words in the sense of `Machine`, and back. An i1 takes a byte.
  Registers pack(llvm::ArrayRef<llvm::Value *> elements);
  Registers unpack(llvm::ArrayRef<llvm::Value *> words, llvm::Type *element);

private:
  llvm::BasicBlock *newBlock(llvm::StringRef name);
  void inScope(Body body);

  llvm::SmallVector<unsigned> scopes = {0};
  unsigned scopeCount = 1;
};

/// What `Code::pack` gives to one element.
unsigned bytesOf(llvm::Type *element);

} // namespace nereid::gpu
