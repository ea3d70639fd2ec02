#include "Cpu/Atomics.h"

#include "Element/AtomicUpdate.h"

#include <mlir/IR/Matchers.h>

using namespace llvm;

namespace nereid::cpu {

// On this processor every atomic instruction is a full fence, so weaker orders would gain nothing.
constexpr AtomicOrdering atomicOrder = AtomicOrdering::SequentiallyConsistent;

/// Tries again until no other thread has come between the read and the write.
static Value *updateFloat(Program &program, mem::AtomicRMWOp op, Value *address, Value *operand) {
  IRBuilder<> &builder = program.builder;
  mlir::Type type = op.getElementType();
  Type *bits = builder.getIntNTy(type.getIntOrFloatBitWidth());
  Align alignment(type.getIntOrFloatBitWidth() / 8);
  BasicBlock *attempt = program.newBlock();
  BasicBlock *done = program.newBlock();
  builder.CreateBr(attempt);

  builder.SetInsertPoint(attempt);
  LoadInst *seen = builder.CreateAlignedLoad(bits, address, alignment);
  seen->setAtomic(AtomicOrdering::Monotonic);
  Value *old = builder.CreateBitCast(seen, operand->getType());
  Value *wanted = builder.CreateBitCast(
      combineFloats(builder, program.elements, op.getKind(), type, old, operand), bits);
  Value *outcome =
      builder.CreateAtomicCmpXchg(address, seen, wanted, alignment, atomicOrder, atomicOrder);
  builder.CreateCondBr(builder.CreateExtractValue(outcome, 1), done, attempt);
  builder.SetInsertPoint(done);
  return old;
}

bool onlyLoads(mlir::Operation *op) {
  using enum tt::RMWOp;
  auto update = dyn_cast<mem::AtomicRMWOp>(op);
  if (!update)
    return false;
  bool releases =
      is_contained({tt::MemSemantic::Release, tt::MemSemantic::AcquireRelease}, update.getSem());
  return update.getKind() == Load || (is_contained({Add, Or, Xor}, update.getKind()) && !releases &&
                                      mlir::matchPattern(update.getValue(), mlir::m_Zero()));
}

Value *emitAtomic(Program &program, mlir::Operation *op, Cursor &cursor, Value *address) {
  IRBuilder<> &builder = program.builder;
  Type *type = program.storedType(op->getResult(0));
  Type *bits = builder.getIntNTy(type->getScalarSizeInBits());
  Align alignment(type->getScalarSizeInBits() / 8);
  auto bitsOf = [&](mlir::Value value) { return builder.CreateBitCast(cursor.read(value), bits); };
  if (auto swap = dyn_cast<mem::AtomicCASOp>(op)) {
    Value *expected = bitsOf(swap.getCmp());
    Value *outcome = builder.CreateAtomicCmpXchg(address, expected, bitsOf(swap.getValue()),
                                                 alignment, atomicOrder, atomicOrder);
    return builder.CreateBitCast(builder.CreateExtractValue(outcome, 0), type);
  }
  auto update = cast<mem::AtomicRMWOp>(op);
  if (onlyLoads(update)) {
    LoadInst *load = builder.CreateAlignedLoad(bits, address, alignment);
    load->setAtomic(atomicOrder);
    return builder.CreateBitCast(load, type);
  }
  // An exchange is also how this processor stores in order.
  if (!update.getElementType().isInteger() && update.getKind() < tt::RMWOp::Exchange)
    return updateFloat(program, update, address, cursor.read(update.getValue()));
  return builder.CreateBitCast(builder.CreateAtomicRMW(atomicInstruction(update.getKind()), address,
                                                       bitsOf(update.getValue()), alignment,
                                                       atomicOrder),
                               type);
}

} // namespace nereid::cpu
