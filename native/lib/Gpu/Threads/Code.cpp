#include "Gpu/Threads/Code.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

namespace nereid::gpu {

constexpr unsigned wordBytes = 4;
/// `PromoteMemToReg` visits all later blocks for each variable, and `SSAUpdater` only those where
/// it is alive. The first is the quicker one under this many.
constexpr size_t manyBlocks = 2000;

unsigned bytesOf(Type *element) { return divideCeil(element->getScalarSizeInBits(), 8); }

Variables::Variables(IRBuilderBase &builder, ArrayRef<Value *> initial) : builder(&builder) {
  set(initial);
}

void Variables::set(ArrayRef<Value *> values) {
  BasicBlock &entry = builder->GetInsertBlock()->getParent()->getEntryBlock();
  for (Value *value : values.drop_front(slots.size()))
    slots.push_back(IRBuilder<>(&entry, entry.begin()).CreateAlloca(value->getType()));
  for (auto [value, slot] : zip_equal(values, slots))
    builder->CreateStore(value, slot);
}

Registers Variables::get() const {
  return map_to_vector(slots, [&](AllocaInst *slot) -> Value * {
    return builder->CreateLoad(slot->getAllocatedType(), slot);
  });
}

BasicBlock *Code::newBlock(StringRef name) {
  return BasicBlock::Create(getContext(), name, GetInsertBlock()->getParent());
}

void Code::inScope(Body body) {
  scopes.push_back(scopeCount++);
  if (body)
    body();
  scopes.pop_back();
}

void Code::branch(Value *condition, Body then, Body otherwise, Odds odds) {
  if (auto *known = dyn_cast<ConstantInt>(condition)) {
    inScope(known->isOne() ? then : otherwise);
    return;
  }
  BranchInst *fork = CreateCondBr(
      condition, newBlock("then"), newBlock("else"),
      odds == Odds::Rare ? MDBuilder(getContext()).createUnlikelyBranchWeights() : nullptr);
  BasicBlock *merge = newBlock("merge");
  for (auto [side, body] : enumerate(std::array{then, otherwise})) {
    SetInsertPoint(fork->getSuccessor(side));
    inScope(body);
    CreateBr(merge);
  }
  SetInsertPoint(merge);
}

void Code::loop(function_ref<Value *()> body) {
  BasicBlock *head = newBlock("loop");
  CreateBr(head);
  SetInsertPoint(head);
  inScope([&] {
    Value *again = body();
    BasicBlock *done = newBlock("done");
    CreateCondBr(again, head, done);
    SetInsertPoint(done);
  });
}

void Code::repeat(Value *count, function_ref<void(Value *)> body) {
  if (count == getInt32(1)) {
    inScope([&] { body(getInt32(0)); });
    return;
  }
  Variables trip(*this, getInt32(0));
  loop([&] {
    Value *number = trip.only();
    body(number);
    trip.set(plus(number, 1));
    return CreateICmpULT(number, plus(count, -1));
  });
  keepLastLoopRolled();
}

void Code::keepLastLoopRolled() {
  MDNode *rolled =
      MDNode::get(getContext(), MDString::get(getContext(), "llvm.loop.unroll.disable"));
  MDNode *identity = MDNode::getDistinct(getContext(), {nullptr, rolled});
  identity->replaceOperandWith(0, identity);
  GetInsertBlock()->getSinglePredecessor()->getTerminator()->setMetadata(LLVMContext::MD_loop,
                                                                         identity);
}

void Code::leaveFor(BasicBlock *block) {
  CreateBr(block);
  SetInsertPoint(newBlock("unreachable"));
}

void Code::finish() {
  CreateRetVoid();
  Function &function = *GetInsertBlock()->getParent();
  SmallVector<AllocaInst *> slots;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *slot = dyn_cast<AllocaInst>(&instruction);
        slot != nullptr && isAllocaPromotable(slot))
      slots.push_back(slot);
  if (function.size() < manyBlocks) {
    DominatorTree dominators(function);
    PromoteMemToReg(slots, dominators);
    return;
  }
  for (AllocaInst *slot : slots) {
    auto accesses =
        map_to_vector(slot->users(), [](User *user) { return cast<Instruction>(user); });
    SSAUpdater updater;
    LoadAndStorePromoter(SmallVector<const Instruction *>(accesses.begin(), accesses.end()),
                         updater)
        .run(accesses);
    slot->eraseFromParent();
  }
}

Value *Code::both(Value *a, Value *b) {
  if (isa<ConstantInt>(a) || isa<ConstantInt>(b) || a == b)
    return a == getTrue() || b == getFalse() ? b : a;
  return CreateAnd(a, b);
}

Value *Code::either(Value *a, Value *b) {
  if (isa<ConstantInt>(a) || isa<ConstantInt>(b) || a == b)
    return a == getFalse() || b == getTrue() ? b : a;
  return CreateOr(a, b);
}

Value *Code::choose(Value *condition, Value *a, Value *b) {
  if (isa<ConstantInt>(condition) || a == b)
    return condition == getTrue() ? a : b;
  return CreateSelect(condition, a, b);
}

Value *Code::plus(Value *number, int64_t constant) {
  return constant == 0 ? number
                       : CreateAdd(number, ConstantInt::getSigned(number->getType(), constant));
}

Value *Code::times(Value *number, int64_t constant) {
  return constant == 1 ? number
                       : CreateMul(number, ConstantInt::getSigned(number->getType(), constant));
}

Value *Code::clamp(Value *number, int64_t most) {
  Type *type = number->getType();
  return CreateBinaryIntrinsic(
      Intrinsic::smin, CreateBinaryIntrinsic(Intrinsic::smax, number, ConstantInt::get(type, 0)),
      ConstantInt::get(type, most));
}

Value *Code::nextInCycle(Value *number, unsigned length) {
  return choose(CreateICmpUGE(number, getInt32(length - 1)), getInt32(0), plus(number, 1));
}

Value *Code::advance(Value *pointer, Value *bytes) { return CreatePtrAdd(pointer, bytes); }

Value *Code::advance(Value *pointer, unsigned bytes) {
  return bytes == 0 ? pointer : CreatePtrAdd(pointer, getInt32(bytes));
}

Registers Code::pack(ArrayRef<Value *> elements) {
  Type *type = elements.front()->getType();
  unsigned bytes = bytesOf(type);
  Registers words;
  if (bytes > wordBytes) {
    for (Value *element : elements)
      for (uint64_t half : {0, 1})
        words.push_back(CreateExtractElement(
            CreateBitCast(element, FixedVectorType::get(getInt32Ty(), 2)), half));
    return words;
  }
  size_t inWord = std::min<size_t>(wordBytes / bytes, elements.size());
  Type *stored = type->isIntegerTy(1) ? getInt8Ty() : type;
  for (; !elements.empty(); elements = elements.drop_front(inWord)) {
    Value *word = PoisonValue::get(FixedVectorType::get(stored, inWord));
    for (auto [place, element] : enumerate(elements.take_front(inWord))) {
      Value *wide = CreateZExt(element, stored);
      word = inWord == 1 ? wide : CreateInsertElement(word, wide, place);
    }
    words.push_back(CreateBitCast(word, getIntNTy(8 * bytes * inWord)));
  }
  return words;
}

Registers Code::unpack(ArrayRef<Value *> words, Type *element) {
  Registers elements;
  if (bytesOf(element) > wordBytes) {
    for (; !words.empty(); words = words.drop_front(2)) {
      Value *pair = PoisonValue::get(FixedVectorType::get(getInt32Ty(), 2));
      for (uint64_t half : {0, 1})
        pair = CreateInsertElement(pair, words[half], half);
      elements.push_back(CreateBitCast(pair, element));
    }
    return elements;
  }
  Type *stored = element->isIntegerTy(1) ? getInt8Ty() : element;
  for (Value *word : words) {
    unsigned count = bytesOf(word->getType()) / bytesOf(element);
    Value *all = CreateBitCast(word, count == 1 ? stored : FixedVectorType::get(stored, count));
    for (unsigned place = 0; place < count; ++place)
      elements.push_back(CreateTrunc(count == 1 ? all : CreateExtractElement(all, place), element));
  }
  return elements;
}

} // namespace nereid::gpu
