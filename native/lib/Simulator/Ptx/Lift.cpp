#include "Simulator/Ptx/Lift.h"

#include "Simulator/Ptx/Arithmetic.h"
#include "Simulator/Ptx/Listing.h"
#include "Simulator/Translate/Calls.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace nereid::sim {
namespace {

class Lifter {
public:
  explicit Lifter(Function &kernel)
      : kernel(kernel), emitter(kernel), builder(emitter.builder),
        start(kernel.getEntryBlock().getTerminator()) {
    symbols[(kernel.getName() + "_param_0").str()] = kernel.getArg(0);
    for (GlobalValue &global : kernel.getParent()->global_values())
      symbols[join(split(global.getName(), '.'), "_$_")] = &global;
    builder.SetInsertPoint(start->getSuccessor(0));
  }

  Error run(ArrayRef<Statement> statements) {
    for (const Statement &statement : statements) {
      emitter.place = statement.place;
      if (Error error = lift(statement))
        return error;
      if (!unknownWord.empty())
        return emitter.refuse("'" + unknownWord + "' in '" + statement.text + "'");
    }
    builder.CreateRetVoid();
    DominatorTree dominators(kernel);
    PromoteMemToReg(registerSlots, dominators);
    return Error::success();
  }

private:
  Error lift(const Statement &statement) {
    StringRef name = statement.mnemonic.split('.').first;
    guard = nullptr;
    if (StringRef predicate = statement.guard; !predicate.empty())
      guard = predicate.consume_front("!") ? builder.CreateNot(read(predicate)) : read(predicate);

    if (statement.mnemonic.ends_with(":"))
      jump(block(statement.mnemonic.drop_back()), block(statement.mnemonic.drop_back()));
    else if (name == "bra")
      jump(block(statement.operands[0][0]), newBlock());
    else if (name == "ret")
      jump(exitBlock(), newBlock());
    else if (name.empty())
      declare(statement);
    else if (name == "call")
      return call(statement);
    else if (name == "cvta")
      convertAddress(statement);
    else if (!accessesHostMemory(statement) && !computes(statement))
      return simulate(statement);
    return Error::success();
  }

  BasicBlock *newBlock() { return BasicBlock::Create(builder.getContext(), "", &kernel); }

  BasicBlock *block(StringRef label) {
    BasicBlock *&known = blocks[label];
    return known = known != nullptr ? known : newBlock();
  }

  BasicBlock *exitBlock() {
    BasicBlock *exit = newBlock();
    ReturnInst::Create(builder.getContext(), exit);
    return exit;
  }

  void jump(BasicBlock *target, BasicBlock *next) {
    guard != nullptr ? builder.CreateCondBr(guard, target, next) : builder.CreateBr(target);
    builder.SetInsertPoint(next);
  }

  /// `.reg .b32 %r<9>`, `.reg .b16 a, b`, `.param .b64 a` or `.local .align 8 .b8 a[40]`.
  void declare(const Statement &statement) {
    for (const Words &words : statement.operands) {
      if (statement.mnemonic == ".reg") {
        unsigned bits = 1;
        to_integer(statement.operands[0][0].drop_front(2), bits, 10);
        registerTypes[words.back().split('<').first] = builder.getIntNTy(bits);
        registers.erase(words.back());
      } else if (statement.mnemonic == ".param" || statement.mnemonic == ".local") {
        unsigned bytes = 8;
        bool isArray = to_integer(words.back(), bytes, 10);
        AllocaInst *room =
            IRBuilder<>(start).CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
        room->setAlignment(Align(16));
        symbols[words[words.size() - (isArray ? 2 : 1)]] = room;
        frame = statement.mnemonic == ".local" ? room : frame;
      }
    }
  }

  AllocaInst *registerNamed(StringRef word) {
    if (AllocaInst *known = registers.lookup(word))
      return known;
    Type *type = registerTypes.lookup(word);
    type = type != nullptr ? type : registerTypes.lookup(word.rtrim("0123456789"));
    if (type == nullptr)
      return nullptr;
    return registers[word] = registerSlots.emplace_back(IRBuilder<>(start).CreateAlloca(type));
  }

  /// Addresses in local memory have 32 bits, so they count from the start of the frame.
  Value *read(StringRef word) {
    if (auto [base, offset] = word.split('+'); !offset.empty()) {
      Value *address = read(base);
      return builder.CreateAdd(address, builder.CreateTrunc(read(offset), address->getType()));
    }
    if (AllocaInst *slot = registerNamed(word))
      return builder.CreateLoad(slot->getAllocatedType(), slot);
    if (word == "shared" || word == "_")
      return builder.getInt32(word == "_" ? 0 : sharedBase);
    if (Value *symbol = symbols.lookup(word))
      return symbol == frame ? builder.getInt32(0) : addressOf(symbol);
    if (std::string special = ("ir." + word.substr(1)).str(); emitter.find(special) != nullptr) {
      Type *type = builder.getIntNTy(word == "%globaltimer" ? 64 : 32);
      return cantFail(emitter.emit({special, {{PoisonValue::get(type)}}})).front();
    }

    StringRef digits = word.rtrim('U');
    bool isNegative = digits.consume_front("-");
    bool isFloat = digits.consume_front("0f") || digits.consume_front("0d");
    uint64_t bits = 0;
    if (!to_integer(digits, bits, isFloat ? 16 : 0))
      unknownWord = word;
    return builder.getInt64(isNegative ? -bits : bits);
  }

  Value *addressOf(Value *pointer) { return builder.CreatePtrToInt(pointer, builder.getInt64Ty()); }

  void write(StringRef word, Value *bits) {
    if (AllocaInst *slot = registerNamed(word)) {
      bits = builder.CreateZExtOrTrunc(bits, slot->getAllocatedType());
      builder.CreateStore(guard != nullptr ? builder.CreateSelect(guard, bits, read(word)) : bits,
                          slot);
    } else if (word != "_") {
      unknownWord = word;
    }
  }

  bool isInTable(StringRef word) const {
    word = word.split('+').first;
    return tablePointers.contains(word) ||
           (word != "shared" && isa_and_present<GlobalVariable>(symbols.lookup(word)));
  }

  bool computes(const Statement &statement) {
    // Only `mov` has several words in a source, and the simulator knows how it packs them.
    ArrayRef<Words> operands = statement.operands;
    if (operands.size() < 2 || statement.text.contains('[') ||
        any_of(operands.drop_front(), [](const Words &words) { return words.size() != 1; }))
      return false;
    Values sources =
        map_to_vector<4>(operands.drop_front(), [&](const Words &words) { return read(words[0]); });
    Value *result = liftArithmetic(builder, statement.mnemonic, sources);
    if (result == nullptr)
      return false;
    unsigned partBits = result->getType()->getIntegerBitWidth() / operands[0].size();
    for (auto [part, word] : enumerate(operands[0]))
      write(word, part == 0 ? result : builder.CreateLShr(result, part * partBits));
    if (any_of(operands.drop_front(), [&](const Words &words) { return isInTable(words[0]); }))
      tablePointers.insert(operands[0][0]);
    return true;
  }

  void convertAddress(const Statement &statement) {
    Value *address = builder.CreateZExt(read(statement.operands[1][0]), builder.getInt64Ty());
    if (statement.mnemonic.starts_with("cvta.local"))
      address = builder.CreateAdd(address, addressOf(frame));
    else if (statement.mnemonic.starts_with("cvta.to.local"))
      address = builder.CreateSub(address, addressOf(frame));
    write(statement.operands[0][0], address);
  }

  /// Parameters, the frame and libdevice's tables lie in no argument.
  bool accessesHostMemory(const Statement &statement) {
    SmallVector<StringRef> parts;
    statement.mnemonic.split(parts, '.');
    bool isStore = parts[0] == "st";
    if ((parts[0] != "ld" && !isStore) || statement.mnemonic.contains(".shared"))
      return false;
    StringRef place = statement.operands[isStore ? 0 : 1][0];
    if (is_contained(parts, "global") && (statement.text.contains('{') || guard != nullptr) &&
        !isInTable(place))
      return false;

    Value *address = builder.CreateZExt(read(place), builder.getInt64Ty());
    if (is_contained(parts, "local"))
      address = builder.CreateAdd(address, addressOf(frame));
    Value *pointer = builder.CreateIntToPtr(address, builder.getPtrTy());
    unsigned bits = 0;
    to_integer(parts.back().substr(1), bits, 10);
    Type *type = builder.getIntNTy(bits);
    auto source = [&](StringRef word) { return builder.CreateZExtOrTrunc(read(word), type); };
    for (auto [position, word] : enumerate(statement.operands[isStore ? 1 : 0])) {
      Value *element = builder.CreateConstGEP1_32(type, pointer, position);
      if (isStore)
        builder.CreateStore(source(word), element);
      else
        write(word, builder.CreateIntCast(builder.CreateLoad(type, element), builder.getInt64Ty(),
                                          parts.back().starts_with("s")));
    }
    return true;
  }

  /// `call (result), name, (arguments)`; every function that a kernel calls has a result.
  Error call(const Statement &statement) {
    ArrayRef<Words> operands = statement.operands;
    auto *callee = dyn_cast_if_present<Function>(
        operands.size() == 3 ? symbols.lookup(operands[1][0]) : nullptr);
    if (callee == nullptr)
      return emitter.refuse("'" + statement.text + "'");
    Values arguments;
    for (auto [word, parameter] : zip(operands[2], callee->args()))
      arguments.push_back(builder.CreateLoad(parameter.getType(), symbols.lookup(word)));
    if (callee->getName() == "vprintf")
      return emitter
          .emit({"ir.printf",
                 {{PoisonValue::get(builder.getInt32Ty())}, {arguments[0]}, {arguments[1]}}})
          .takeError();
    builder.CreateStore(builder.CreateCall(callee, arguments), symbols.lookup(operands[0][0]));
    return Error::success();
  }

  Error simulate(const Statement &statement) {
    Call instruction{.mnemonic = statement.mnemonic, .condition = guard};
    for (const Words &words : statement.operands)
      instruction.operands.push_back(
          map_to_vector<4>(words, [&](StringRef word) { return read(word); }));
    Expected<Values> results = emitter.emit(instruction);
    if (!results)
      return results.takeError();
    // Where the guard is false, the simulator gives back what the registers held.
    guard = nullptr;
    for (auto [position, result] : enumerate(*results))
      write(statement.operands[0][position], result);
    return Error::success();
  }

  Function &kernel;
  CallEmitter emitter;
  IRBuilder<> &builder;
  /// Ends the entry block, which has the allocas.
  llvm::Instruction *start;
  /// Of the current statement; null means always.
  Value *guard = nullptr;
  StringRef unknownWord;

  /// By name, or by the name that a range of registers shares.
  StringMap<Type *> registerTypes;
  StringMap<AllocaInst *> registers;
  SmallVector<AllocaInst *> registerSlots;
  StringMap<BasicBlock *> blocks;
  StringMap<Value *> symbols;
  AllocaInst *frame = nullptr;
  /// The registers that were computed from the address of a table.
  StringSet<> tablePointers;
};

} // namespace

Error liftPtx(StringRef ptx, Function &kernel) {
  kernel.deleteBody();
  BasicBlock *entry = BasicBlock::Create(kernel.getContext(), "", &kernel);
  BranchInst::Create(BasicBlock::Create(kernel.getContext(), "", &kernel), entry);
  return Lifter(kernel).run(readEntryPoint(ptx));
}

} // namespace nereid::sim
