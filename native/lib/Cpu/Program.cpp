#include "Cpu/Program.h"

#include "Artefact/LaunchBlock.h"

#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace nereid::cpu {

constexpr uint32_t cyclesAfterFault = 1 << 20;

uint64_t Workspace::take(mlir::Value owner, uint64_t bytes) {
  // The extra line keeps tiles of one size from falling on the same sets of the cache.
  bytes = alignTo(bytes, cacheLine) + (bytes >= 1024 ? cacheLine : 0);
  SmallVector<uint64_t> &free = freeBySize[bytes];
  uint64_t offset = free.empty() ? std::exchange(end, end + bytes) : free.pop_back_val();
  taken[owner].emplace_back(offset, bytes);
  return offset;
}

void Workspace::release(mlir::Value owner) {
  for (auto [offset, bytes] : taken.lookup(owner))
    freeBySize[bytes].push_back(offset);
  taken.erase(owner);
}

Function *createHelper(Module &module, const Twine &name, ArrayRef<Type *> parameters) {
  auto *type = FunctionType::get(Type::getVoidTy(module.getContext()), parameters, false);
  Function *function = Function::Create(type, Function::InternalLinkage, name, module);
  function->setDoesNotThrow();
  BasicBlock::Create(module.getContext(), "", function);
  return function;
}

Program::Program(tt::FuncOp kernel, const Request &request, const Signature &signature,
                 Processor processor, Module &module)
    : request(request), signature(signature), processor(processor), module(module),
      builder(module.getContext()),
      elements(builder, processor.convertsHalves ? ElementEmitter::Flavour::Portable
                                                 : ElementEmitter::Flavour::Baseline),
      entry(createHelper(module, "kernel",
                         {builder.getPtrTy(), builder.getPtrTy(), builder.getInt32Ty(),
                          builder.getInt32Ty(), builder.getInt32Ty()})),
      fusion(kernel), polling(kernel, processor.vectorBytes / sizeof(float), cyclesAfterFault) {
  entry->setLinkage(Function::ExternalLinkage);
  // So that loops need not read an argument's address and length again on every trip.
  entry->addDereferenceableParamAttr(0, sizeof(uint64_t) *
                                            launch_block::slotCount(signature.parameters.size()));
  entry->addParamAttr(0, Attribute::getWithAlignment(module.getContext(), Align(sizeof(uint64_t))));
  builder.SetInsertPoint(&entry->getEntryBlock());
}

Value *Program::slot(Value *index, Type *type) {
  LoadInst *load =
      builder.CreateLoad(type, builder.CreateGEP(builder.getInt64Ty(), entry->getArg(0), index));
  load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module.getContext(), {}));
  return load;
}

Value *Program::slot(unsigned index, Type *type) { return slot(builder.getInt32(index), type); }

Function *Program::faultFunction() {
  if (Function *known = module.getFunction("fault"))
    return known;
  Type *word = builder.getInt64Ty();
  Function *function =
      createHelper(module, "fault", {builder.getPtrTy(), word, builder.getInt32Ty()});
  function->addFnAttr(Attribute::Cold);
  IRBuilder<> b(&function->getEntryBlock());
  auto read = [&](unsigned index, Type *type) {
    return b.CreateLoad(type, b.CreateConstGEP1_32(word, function->getArg(0), index));
  };
  Value *tag = b.CreateShl(read(launch_block::tagSlot, word), 32);
  Value *record =
      b.CreateInsertElement(b.CreateVectorSplat(2, function->getArg(1)),
                            b.CreateOr(tag, b.CreateZExt(function->getArg(2), word)), 1);
  b.CreateAlignedStore(record, read(launch_block::faultSlot, b.getPtrTy()),
                       Align(alignof(launch_block::FaultRecord)), /*isVolatile=*/true);
  b.CreateRetVoid();
  return function;
}

void Program::reportFault(mlir::Operation *op, Value *argument, Value *index) {
  builder.CreateCall(
      faultFunction(),
      {entry->getArg(0), index, builder.CreateOr(builder.CreateShl(argument, 16), sites.add(op))});
}

Type *Program::storedType(mlir::Value value) const {
  Type *type = elements.typeOf(value.getType());
  return type->isIntegerTy(1) ? Type::getInt8Ty(module.getContext()) : type;
}

Value *Program::allocate(mlir::Value owner, mlir::Value like, Type *element) {
  uint64_t bytes = (element != nullptr ? element : storedType(like))->getScalarSizeInBits() / 8;
  return allocate(owner, bytes << indexBits(like));
}

Value *Program::allocate(mlir::Value owner, uint64_t bytes) {
  return builder.CreateConstGEP1_64(builder.getInt8Ty(), entry->getArg(1),
                                    workspace.take(owner, bytes));
}

unsigned Program::laneBitsFor(mlir::Value tile) const {
  return std::min(indexBits(tile), Log2_32(processor.vectorBytes / sizeof(float)));
}

BasicBlock *Program::newBlock() { return BasicBlock::Create(module.getContext(), "", entry); }

Values Program::repeat(Value *count, uint64_t step, const Values &initial, LoopBody body) {
  if (auto *known = dyn_cast<ConstantInt>(count); known != nullptr && known->getZExtValue() <= step)
    return body(builder.getInt64(0), initial);
  BasicBlock *before = builder.GetInsertBlock();
  BasicBlock *head = newBlock();
  builder.CreateBr(head);
  builder.SetInsertPoint(head);
  auto carry = [&](Value *first) -> Value * {
    PHINode *phi = builder.CreatePHI(first->getType(), 2);
    phi->addIncoming(first, before);
    return phi;
  };
  Value *index = carry(builder.getInt64(0));
  Values state = map_to_vector<4>(initial, carry);

  Values next = body(index, state);
  Value *nextIndex = builder.CreateAdd(index, builder.getInt64(step), "", true, true);
  cast<PHINode>(index)->addIncoming(nextIndex, builder.GetInsertBlock());
  for (auto [phi, value] : zip_equal(state, next))
    cast<PHINode>(phi)->addIncoming(value, builder.GetInsertBlock());
  BasicBlock *after = newBlock();
  builder.CreateCondBr(builder.CreateICmpULT(nextIndex, count), head, after);
  builder.SetInsertPoint(after);
  return next;
}

void Program::repeat(uint64_t count, uint64_t step, function_ref<void(Value *)> body) {
  repeat(count, step, {}, [&](Value *index, const Values &) {
    body(index);
    return Values();
  });
}

Values Program::choose(Value *condition, function_ref<Values()> likely,
                       function_ref<Values()> otherwise) {
  if (auto *known = dyn_cast<ConstantInt>(condition))
    return known->isOne() ? likely() : otherwise();
  std::array branches = {newBlock(), newBlock()};
  BasicBlock *after = newBlock();
  builder.CreateCondBr(condition, branches[0], branches[1],
                       MDBuilder(module.getContext()).createBranchWeights(15, 1));
  std::array<Values, 2> results;
  for (unsigned side : {0, 1}) {
    builder.SetInsertPoint(branches.at(side));
    results.at(side) = side == 0 ? likely() : otherwise();
    branches.at(side) = builder.GetInsertBlock();
    builder.CreateBr(after);
  }
  builder.SetInsertPoint(after);
  Values merged;
  for (auto [first, second] : zip_equal(results[0], results[1])) {
    PHINode *phi = builder.CreatePHI(first->getType(), 2);
    phi->addIncoming(first, branches[0]);
    phi->addIncoming(second, branches[1]);
    merged.push_back(phi);
  }
  return merged;
}

void Program::when(Value *condition, function_ref<void()> likely, function_ref<void()> otherwise) {
  auto withoutResults = [](function_ref<void()> body) {
    return [body] {
      body();
      return Values();
    };
  };
  choose(condition, withoutResults(likely), withoutResults(otherwise));
}

} // namespace nereid::cpu
