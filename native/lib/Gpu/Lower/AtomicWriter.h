#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// Writes one atomic operation on a thread's elements, in the quickest way that gives exactly its
/// result. All of it works on elements as integers.
class AtomicWriter {
public:
  /// One element's part. `expected` is for a compare-and-swap, and is otherwise null.
  struct Lane {
    llvm::Value *address;
    llvm::Value *condition;
    llvm::Value *operand;
    llvm::Value *expected;
  };

  AtomicWriter(const Context &context, const AtomicForm &form, bool compares);

  /// Gives what memory held, and zero where a lane's condition is false.
  Registers write(llvm::ArrayRef<Lane> lanes);
  /// Whether the target's own addition is exact for this operand, whatever memory holds.
  llvm::Value *addsExactly(llvm::Value *operand) const;
  /// Adds the line for the report. One instruction covers `bytes`.
  void note(mlir::Operation *op, unsigned bytes) const;

private:
  enum class Way : uint8_t { Instruction, Float32Sum, OnWord, AsIntegers, Loop };

  /// The word that holds an element, and the element's place in it.
  struct Word {
    llvm::Value *address;
    llvm::IntegerType *type;
    llvm::Value *shift;
  };

  Way chooseWay() const;
  Word wordAround(llvm::Value *address) const;
  llvm::Value *extract(const Word &word, llvm::Value *whole) const;
  llvm::Value *placed(const Word &word, llvm::Value *element) const;
  llvm::Value *relaxed(tt::RMWOp kind, llvm::Value *address, llvm::Value *condition,
                       llvm::Value *operand) const;
  llvm::Value *combine(const Lane &lane, llvm::Value *old) const;
  llvm::Value *asFloat(llvm::Value *element) const;

  llvm::Value *byInstruction(const Lane &lane) const;
  Registers sumFloat32(llvm::ArrayRef<Lane> lanes) const;
  llvm::Value *onWord(const Lane &lane) const;
  Registers asIntegers(llvm::ArrayRef<Lane> lanes) const;
  llvm::Value *byLoop(const Lane &lane) const;
  /// For the ways of several relaxed instructions.
  void fence(bool isNeeded, llvm::Value *condition) const;

  const Context &context;
  Code &code;
  Machine &machine;
  AtomicForm form;
  bool compares;
  llvm::IntegerType *bits;
  Way way;
};

} // namespace nereid::gpu
