#include "Element/AtomicUpdate.h"
#include "Targets/Machine.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace nereid {
namespace {

constexpr unsigned constantAddressSpace = 4;

/// LLVM turns `printf` into a record in the runtime's buffer, and calls this for the room. The
/// buffer is the hidden argument at byte 72. It starts with the bytes in use and its size.
constexpr StringLiteral printfAllocator = R"(
define hidden ptr addrspace(1) @__printf_alloc(i32 %bytes) nounwind {
entry:
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %argument = getelementptr i8, ptr addrspace(4) %hidden, i32 72
  %buffer = load ptr addrspace(1), ptr addrspace(4) %argument
  %sizeField = getelementptr i32, ptr addrspace(1) %buffer, i32 1
  %size = load i32, ptr addrspace(1) %sizeField
  br label %measure
measure:
  %used = phi i32 [0, %entry], [%seen, %claim]
  %start = add i32 %used, 8
  %end = add i32 %start, %bytes
  %fits = icmp ule i32 %end, %size
  br i1 %fits, label %claim, label %full
claim:
  %more = add i32 %used, %bytes
  %swap = cmpxchg ptr addrspace(1) %buffer, i32 %used, i32 %more syncscope("agent") monotonic monotonic
  %seen = extractvalue {i32, i1} %swap, 0
  %won = extractvalue {i32, i1} %swap, 1
  br i1 %won, label %claimed, label %measure
claimed:
  %room = getelementptr i8, ptr addrspace(1) %buffer, i32 %start
  ret ptr addrspace(1) %room
full:
  ret ptr addrspace(1) null
})";

class Amd final : public Machine {
public:
  explicit Amd(IRBuilderBase &builder) : builder(builder) {}

  Function *createEntry(Module &module, StringRef name, unsigned blockBytes,
                        unsigned threads) override {
    module.setTargetTriple(Triple("amdgcn-amd-amdhsa"));
    module.setDataLayout("e-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5-G1");
    LLVMContext &context = module.getContext();
    auto *type =
        FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(constantAddressSpace)}, false);
    Function *entry = Function::Create(type, Function::ExternalLinkage, name, module);
    entry->setCallingConv(CallingConv::AMDGPU_KERNEL);
    entry->setVisibility(Function::ProtectedVisibility);
    entry->setConvergent();
    entry->setDoesNotThrow();
    entry->addFnAttr("amdgpu-flat-work-group-size", (Twine(threads) + "," + Twine(threads)).str());
    entry->addParamAttr(0, Attribute::getWithByRefType(
                               context, ArrayType::get(builder.getInt64Ty(), blockBytes / 8)));
    entry->addParamAttr(0, Attribute::getWithAlignment(context, Align(16)));
    threadCount = threads;
    return entry;
  }

  Value *threadId() override {
    CallInst *id = builder.CreateIntrinsic(Intrinsic::amdgcn_workitem_id_x, {});
    id->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, threadCount)));
    return id;
  }

  Value *programId(unsigned axis) override {
    constexpr std::array registers = {Intrinsic::amdgcn_workgroup_id_x,
                                      Intrinsic::amdgcn_workgroup_id_y,
                                      Intrinsic::amdgcn_workgroup_id_z};
    return builder.CreateIntrinsic(registers.at(axis), {});
  }

  Value *clock() override {
    // It counts at 100 MHz.
    return builder.CreateMul(builder.CreateIntrinsic(Intrinsic::amdgcn_s_memrealtime, {}),
                             builder.getInt64(10));
  }

  void barrier() override { meet(Intrinsic::amdgcn_s_barrier, "workgroup"); }

  void teamBarrier(unsigned, unsigned) override {
    report_fatal_error("gfx942 has no barrier for a part of a program");
  }

  void warpBarrier() override { meet(Intrinsic::amdgcn_wave_barrier, "wavefront"); }

  Value *shuffleXor(Value *word, unsigned laneMask) override {
    // It takes the lane as the address of a word, and ignores the bits that number waves.
    Value *lane = builder.CreateShl(builder.CreateXor(threadId(), laneMask), 2);
    return builder.CreateIntrinsic(Intrinsic::amdgcn_ds_bpermute, {lane, word});
  }

  Value *differingLanes(Value *word, unsigned bit) override {
    Value *isSet = builder.CreateIsNotNull(builder.CreateAnd(word, 1U << bit));
    Value *lanes =
        builder.CreateIntrinsic(Intrinsic::amdgcn_ballot, {builder.getInt64Ty()}, {isSet});
    return builder.CreateSelect(isSet, builder.CreateNot(lanes), lanes);
  }

  Value *uniform(Value *word) override {
    return builder.CreateUnaryIntrinsic(Intrinsic::amdgcn_readfirstlane, word);
  }

  Registers load(Value *address, Value *condition, ArrayRef<Value *> otherwise,
                 const AccessHints &hints) override {
    Value *other = joined(otherwise);
    return elementsOf(when(condition, other, [&] {
      return hinted(builder.CreateAlignedLoad(other->getType(), address, alignmentOf(other),
                                              hints.isVolatile),
                    hints);
    }));
  }

  void store(Value *address, Value *condition, ArrayRef<Value *> words,
             const AccessHints &hints) override {
    when(condition, nullptr, [&] {
      Value *all = joined(words);
      return hinted(builder.CreateAlignedStore(all, address, alignmentOf(all)), hints);
    });
  }

  Registers atomic(const AtomicForm &form, Value *address, Value *condition,
                   ArrayRef<Value *> bits) override {
    Value *operand = bits.front();
    Type *type = operand->getType();
    Value *zero = ConstantInt::get(type, 0);
    return {when(condition, zero, [&]() -> Value * {
      if (form.kind == tt::RMWOp::Load) {
        LoadInst *load = builder.CreateAlignedLoad(type, address, alignmentOf(operand));
        load->setAtomic(orderOf(form), scope(form.scope));
        return load;
      }
      if (form.kind == tt::RMWOp::Store) {
        builder.CreateAlignedStore(operand, address, alignmentOf(operand))
            ->setAtomic(orderOf(form), scope(form.scope));
        return zero;
      }
      if (form.kind == tt::RMWOp::FAdd)
        operand = builder.CreateBitCast(operand, form.element.isF32() ? builder.getFloatTy()
                                                                      : builder.getDoubleTy());
      return builder.CreateBitCast(builder.CreateAtomicRMW(atomicInstruction(form.kind), address,
                                                           operand, alignmentOf(operand),
                                                           orderOf(form), scope(form.scope)),
                                   type);
    })};
  }

  Value *swap(const AtomicForm &form, Value *address, Value *condition, Value *expected,
              Value *wanted) override {
    return when(condition, ConstantInt::get(wanted->getType(), 0), [&] {
      return builder.CreateExtractValue(
          builder.CreateAtomicCmpXchg(address, expected, wanted, alignmentOf(wanted), orderOf(form),
                                      AtomicCmpXchgInst::getStrongestFailureOrdering(orderOf(form)),
                                      scope(form.scope)),
          0);
    });
  }

  SyncScope::ID programScope() override { return scope(tt::MemSyncScope::Cta); }

  void fence(tt::MemSyncScope within) override {
    builder.CreateFence(AtomicOrdering::AcquireRelease, scope(within));
  }

  Registers multiply(const WarpProduct &product, ArrayRef<Value *> left, ArrayRef<Value *> right,
                     ArrayRef<Value *> accumulator) override {
    Intrinsic::ID id = StringSwitch<Intrinsic::ID>(product.mnemonic)
                           .EndsWith("_i8", Intrinsic::amdgcn_mfma_i32_16x16x32_i8)
                           .EndsWith("_f16", Intrinsic::amdgcn_mfma_f32_16x16x16f16)
                           .EndsWith("_bf16", Intrinsic::amdgcn_mfma_f32_16x16x16bf16_1k)
                           .EndsWith("_f32", Intrinsic::amdgcn_mfma_f32_16x16x4f32);
    Type *factor = Intrinsic::getType(builder.getContext(), id)->getParamType(0);
    Value *noBroadcast = builder.getInt32(0);
    // The operands trade places, as the fragments are those of the transposed product.
    return elementsOf(
        builder.CreateIntrinsic(id, {builder.CreateBitCast(joined(right), factor),
                                     builder.CreateBitCast(joined(left), factor),
                                     joined(accumulator), noBroadcast, noBroadcast, noBroadcast}));
  }

  void print(StringRef format, ArrayRef<Value *> arguments) override {
    Module &module = *builder.GetInsertBlock()->getModule();
    if (module.getFunction("printf") == nullptr) {
      SMDiagnostic problem;
      std::unique_ptr<Module> support =
          parseAssemblyString(printfAllocator, problem, module.getContext());
      support->setDataLayout(module.getDataLayout());
      Linker::linkModules(module, std::move(support));
    }
    Registers all = {builder.CreateGlobalString(format, "format", constantAddressSpace)};
    append_range(all, arguments);
    builder.CreateCall(
        module.getOrInsertFunction(
            "printf", FunctionType::get(builder.getInt32Ty(), all.front()->getType(), true)),
        all);
  }

private:
  static AtomicOrdering orderOf(const AtomicForm &form) {
    if (form.releases())
      return form.acquires() ? AtomicOrdering::AcquireRelease : AtomicOrdering::Release;
    return form.acquires() ? AtomicOrdering::Acquire : AtomicOrdering::Monotonic;
  }

  SyncScope::ID scope(tt::MemSyncScope within) {
    if (within == tt::MemSyncScope::System)
      return SyncScope::System;
    return scopeNamed(within == tt::MemSyncScope::Cta ? "workgroup" : "agent");
  }

  SyncScope::ID scopeNamed(StringRef name) {
    return builder.getContext().getOrInsertSyncScopeID(name);
  }

  /// A barrier does not order memory by itself.
  void meet(Intrinsic::ID barrier, StringRef within) {
    builder.CreateFence(AtomicOrdering::Release, scopeNamed(within));
    builder.CreateIntrinsic(barrier, {});
    builder.CreateFence(AtomicOrdering::Acquire, scopeNamed(within));
  }

  /// Instructions have no predicates, so each access has a block of its own. It has a result if
  /// there is an `otherwise`.
  Value *when(Value *condition, Value *otherwise, function_ref<Value *()> write) {
    BasicBlock *before = builder.GetInsertBlock();
    auto *taken = BasicBlock::Create(builder.getContext(), "access", before->getParent());
    auto *after = BasicBlock::Create(builder.getContext(), "accessed", before->getParent());
    builder.CreateCondBr(condition, taken, after);
    builder.SetInsertPoint(taken);
    Value *result = write();
    builder.CreateBr(after);
    builder.SetInsertPoint(after);
    if (otherwise == nullptr)
      return nullptr;
    PHINode *either = builder.CreatePHI(otherwise->getType(), 2);
    either->addIncoming(otherwise, before);
    either->addIncoming(result, taken);
    return either;
  }

  Value *hinted(Instruction *access, const AccessHints &hints) {
    if (hints.cache == tt::CacheModifier::CS || hints.eviction == tt::EvictionPolicy::EvictFirst)
      access->setMetadata(
          LLVMContext::MD_nontemporal,
          MDNode::get(builder.getContext(), ConstantAsMetadata::get(builder.getInt32(1))));
    return access;
  }

  static Align alignmentOf(Value *words) {
    return Align(words->getType()->getPrimitiveSizeInBits() / 8);
  }

  Value *joined(ArrayRef<Value *> parts) {
    if (parts.size() == 1)
      return parts.front();
    Value *all = PoisonValue::get(FixedVectorType::get(parts.front()->getType(), parts.size()));
    for (auto [place, part] : enumerate(parts))
      all = builder.CreateInsertElement(all, part, place);
    return all;
  }

  Registers elementsOf(Value *all) {
    auto *vector = dyn_cast<FixedVectorType>(all->getType());
    if (vector == nullptr)
      return {all};
    return map_to_vector(seq(vector->getNumElements()),
                         [&](unsigned place) { return builder.CreateExtractElement(all, place); });
  }

  IRBuilderBase &builder;
  unsigned threadCount = 0;
};

} // namespace

std::unique_ptr<Machine> Machine::createAmd(IRBuilderBase &builder) {
  return std::make_unique<Amd>(builder);
}

} // namespace nereid
