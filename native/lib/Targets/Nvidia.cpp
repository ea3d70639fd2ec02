#include "Targets/Instructions.h"
#include "Targets/Machine.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace nereid {
namespace {

class Nvidia final : public Machine {
public:
  Nvidia(const Target &target, IRBuilderBase &builder) : target(target), builder(builder) {}

  Function *createEntry(Module &module, StringRef name, unsigned blockBytes,
                        unsigned threads) override {
    module.setTargetTriple(Triple("nvptx64-nvidia-cuda"));
    module.setDataLayout("e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-i64:64-i128:128-v16:16-"
                         "v32:32-n16:32:64");
    LLVMContext &context = module.getContext();
    auto *type = FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false);
    Function *entry = Function::Create(type, Function::ExternalLinkage, name, module);
    entry->setCallingConv(CallingConv::PTX_Kernel);
    entry->setConvergent();
    entry->setDoesNotThrow();
    entry->addFnAttr("nvvm.reqntid", std::to_string(threads));
    // Plain branches do as well, and the simulator can follow them.
    entry->addFnAttr("no-jump-tables", "true");
    entry->addParamAttr(0, Attribute::getWithByValType(
                               context, ArrayType::get(builder.getInt64Ty(), blockBytes / 8)));
    entry->addParamAttr(0, Attribute::getWithAlignment(context, Align(64)));
    // Lets the copy engine read tensor maps where they are, in the block itself.
    if (target.hasCopyEngine())
      module.getOrInsertNamedMetadata("nvvm.annotations")
          ->addOperand(MDNode::get(
              context, {ValueAsMetadata::get(entry), MDString::get(context, "grid_constant"),
                        MDNode::get(context, ConstantAsMetadata::get(builder.getInt32(1)))}));
    threadCount = threads;
    return entry;
  }

  Value *threadId() override {
    CallInst *id = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
    id->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, threadCount)));
    return id;
  }

  Value *programId(unsigned axis) override {
    constexpr std::array registers = {Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                      Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                      Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
    return builder.CreateIntrinsic(registers.at(axis), {});
  }

  Value *clock() override {
    return Ptx(builder, "mov.u64").result(builder.getInt64Ty()).literal("%globaltimer").emit()[0];
  }

  void barrier() override {
    builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {builder.getInt32(0)});
  }

  void teamBarrier(unsigned number, unsigned threads) override {
    builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_count,
                            {builder.getInt32(number), builder.getInt32(threads)});
  }

  void warpBarrier() override {
    builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {builder.getInt32(~0U)});
  }

  Value *shuffleXor(Value *word, unsigned laneMask) override {
    return builder.CreateIntrinsic(
        Intrinsic::nvvm_shfl_sync_bfly_i32,
        {builder.getInt32(~0U), word, builder.getInt32(laneMask), builder.getInt32(31)});
  }

  Value *differingLanes(Value *word, unsigned bit) override {
    // In this form, which LLVM would change, the assembler tests several bits in one instruction.
    Value *isSet = builder.CreateIsNotNull(Ptx(builder, "and.b32")
                                               .result(word->getType())
                                               .operand(word)
                                               .literal(Twine(1U << bit))
                                               .emitPure()
                                               .front());
    Value *lanes = ptx::ballot(builder, isSet);
    return Ptx(builder, "not.b32")
        .updates(lanes, false)
        .literal("$0, $0")
        .when(isSet)
        .emitPure()[0];
  }

  Value *uniform(Value *word) override { return ptx::readLane(builder, word, builder.getInt32(0)); }

  Value *opaque(Value *word) override {
    return word->getType()->isIntegerTy(8)
               ? word
               : Ptx(builder, "").updates(word, false).emitPure().front();
  }

  Registers load(Value *address, Value *condition, ArrayRef<Value *> otherwise,
                 const AccessHints &hints) override {
    return loadAs("ld" + qualifiers(hints, {"ca", "cg", "cs", "cv"}), address, condition,
                  otherwise);
  }

  void store(Value *address, Value *condition, ArrayRef<Value *> words,
             const AccessHints &hints) override {
    storeAs("st" + qualifiers(hints, {"wb", "cg", "cs", "wt"}), address, condition, words);
  }

  Registers atomic(const AtomicForm &form, Value *address, Value *condition,
                   ArrayRef<Value *> bits) override {
    Registers old = map_to_vector(
        bits, [](Value *each) -> Value * { return ConstantInt::get(each->getType(), 0); });
    inOrder(form, condition, [&](const std::string &order) {
      std::string plain = hasOrders() ? order + ".global" : ".volatile.global";
      if (form.kind == tt::RMWOp::Load) {
        old = loadAs("ld" + plain, address, condition, old);
      } else if (form.kind == tt::RMWOp::Store) {
        storeAs("st" + plain, address, condition, bits);
      } else {
        // There is no `red.exch`, and nothing acquires through a `red`.
        bool reads = form.readsOld || form.acquires() || form.kind == tt::RMWOp::Exchange;
        Ptx instruction(builder,
                        (reads ? "atom" : "red") + order + ".global" + updateOf(form, bits));
        if (reads)
          bits.size() > 1 ? instruction.updates(old)
                          : instruction.updates(old, false).literal("$0");
        instruction.address(address).when(condition);
        bits.size() > 1 ? instruction.vector(bits) : instruction.operand(bits.front());
        if (Registers read = instruction.emit(); reads)
          old = read;
      }
    });
    return old;
  }

  Value *swap(const AtomicForm &form, Value *address, Value *condition, Value *expected,
              Value *wanted) override {
    Value *old = ConstantInt::get(wanted->getType(), 0);
    inOrder(form, condition, [&](const std::string &order) {
      old = Ptx(builder, "atom" + order + ".global.cas" + shapeOf(wanted))
                .updates(old, false)
                .literal("$0")
                .address(address)
                .operand(expected)
                .operand(wanted)
                .when(condition)
                .emit()
                .front();
    });
    return old;
  }

  SyncScope::ID programScope() override {
    return builder.getContext().getOrInsertSyncScopeID("block");
  }

  void fence(tt::MemSyncScope scope) override { fenceWhen(scope, nullptr); }

  Registers multiply(const WarpProduct &product, ArrayRef<Value *> left, ArrayRef<Value *> right,
                     ArrayRef<Value *> accumulator) override {
    return Ptx(builder, product.mnemonic)
        .results(accumulator.front()->getType(), accumulator.size())
        .vector(left)
        .vector(right)
        .vector(accumulator)
        .emitPure();
  }

  void print(StringRef format, ArrayRef<Value *> arguments) override {
    Function *entry = builder.GetInsertBlock()->getParent();
    auto *record = StructType::get(builder.getContext(),
                                   map_to_vector(arguments, [](Value *v) { return v->getType(); }));
    Value *buffer = IRBuilder<>(&entry->getEntryBlock().front()).CreateAlloca(record);
    for (auto [index, argument] : enumerate(arguments))
      builder.CreateStore(argument, builder.CreateStructGEP(record, buffer, index));
    Type *pointer = builder.getPtrTy();
    Value *text = builder.CreateGlobalString(format, "format", globalAddressSpace);
    builder.CreateCall(
        entry->getParent()->getOrInsertFunction("vprintf", builder.getInt32Ty(), pointer, pointer),
        {builder.CreateAddrSpaceCast(text, pointer), buffer});
  }

private:
  Registers loadAs(const std::string &mnemonic, Value *address, Value *condition,
                   ArrayRef<Value *> otherwise) {
    Registers words = Ptx(builder, mnemonic + shapeOf(otherwise))
                          .updates(inRegisters(otherwise))
                          .address(address)
                          .when(condition)
                          .emit();
    for (Value *&loaded : words)
      loaded = builder.CreateTrunc(loaded, otherwise.front()->getType());
    return words;
  }

  void storeAs(const std::string &mnemonic, Value *address, Value *condition,
               ArrayRef<Value *> words) {
    Ptx(builder, mnemonic + shapeOf(words))
        .address(address)
        .vector(inRegisters(words))
        .when(condition)
        .emit();
  }

  /// Whether instructions say what they order.
  bool hasOrders() const { return target.capability >= 70; }

  void fenceWhen(tt::MemSyncScope scope, Value *condition) {
    StringRef name = !hasOrders() && scope == tt::MemSyncScope::Gpu ? "gl" : stringifyEnum(scope);
    Ptx(builder, (hasOrders() ? "fence.acq_rel." : "membar.") + name).when(condition).emit();
  }

  /// Gives `write` the qualifiers of the order and the scope. Older chips need fences in place of
  /// the first.
  void inOrder(const AtomicForm &form, Value *condition,
               function_ref<void(const std::string &)> write) {
    std::string scope = ("." + stringifyEnum(form.scope)).str();
    if (!hasOrders() && form.releases())
      fenceWhen(form.scope, condition);
    write(hasOrders() ? "." + stringifyEnum(form.order).str() + scope : scope);
    if (!hasOrders() && form.acquires())
      fenceWhen(form.scope, condition);
  }

  /// Such as `.max.s32` or `.add.noftz.v4.f16x2`.
  static std::string updateOf(const AtomicForm &form, ArrayRef<Value *> bits) {
    using enum tt::RMWOp;
    unsigned width = bits.front()->getType()->getIntegerBitWidth();
    std::string count = bits.size() > 1 ? ".v" + std::to_string(bits.size()) : "";
    if (form.kind == FAdd && form.element.getIntOrFloatBitWidth() == 16)
      return formatv(".add.noftz{0}.{1}{2}", count, form.element, width == 32 ? "x2" : "");
    if (form.kind == FAdd)
      return formatv(".add{0}.f{1}", count, width);
    StringRef name = stringifyEnum(form.kind);
    bool isUnsigned = name.consume_front("u") || form.kind == Add;
    bool isSigned = form.kind == Max || form.kind == Min;
    return formatv(".{0}.{1}{2}", name, isUnsigned ? 'u' : isSigned ? 's' : 'b', width);
  }

  /// PTX has no 8-bit registers.
  Registers inRegisters(ArrayRef<Value *> words) {
    return map_to_vector(words, [&](Value *word) {
      return word->getType()->isIntegerTy(8) ? builder.CreateZExt(word, builder.getInt16Ty())
                                             : word;
    });
  }

  static std::string shapeOf(ArrayRef<Value *> words) {
    return (words.size() > 1 ? ".v" + std::to_string(words.size()) : "") + ".b" +
           std::to_string(words.front()->getType()->getIntegerBitWidth());
  }

  /// PTX allows a cache operator or an eviction priority, not both.
  std::string qualifiers(const AccessHints &hints, ArrayRef<StringRef> cacheOperators) const {
    if (hints.isVolatile)
      return ".volatile.global";
    if (is_contained(cacheOperators, tt::stringifyCacheModifier(hints.cache)))
      return ".global." + tt::stringifyCacheModifier(hints.cache).str();
    std::string text = hints.isReadOnly ? ".global.nc" : ".global";
    if (hints.eviction != tt::EvictionPolicy::Normal && target.capability >= 70)
      text += ".L1::" + tt::stringifyEvictionPolicy(hints.eviction).str();
    return text;
  }

  const Target &target;
  IRBuilderBase &builder;
  unsigned threadCount = 0;
};

} // namespace

std::unique_ptr<Machine> Machine::create(const Target &target, IRBuilderBase &builder) {
  return target.isAmd() ? createAmd(builder) : std::make_unique<Nvidia>(target, builder);
}

} // namespace nereid
