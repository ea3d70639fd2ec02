// What a kernel asks of the machine by name: its own PTX, and the time.

#include "Analysis/Views.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Schedule/ScratchNeeds.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace nereid::gpu {
namespace {

/// Threads that disagreed about a scalar could go different ways, and miss each other's barriers.
void defineFromFirstThread(const Context &context, mlir::Value scalar, Value *own) {
  Layout layout = context.schedule.layoutOf(scalar);
  context.values->define(scalar,
                         exchangeFromOwners(*context.team, {layout, {own}}, layout.threads));
}

class AssemblyWriter {
public:
  AssemblyWriter(const Context &context, tt::InlineAsmOp op)
      : context(context), code(context.code), op(op) {
    for (char letter : op.getRegisterClasses())
      types.push_back(typeOfClass(letter));
    for (mlir::Type type : op.getResultTypes())
      outputs += op.getPackedElement() / op.getElementsInRegister(type);
    SmallVector<StringRef> constraints;
    for (StringRef constraint : split(op.getConstraints(), ','))
      if (constraint = constraint.trim(); !constraint.empty() && !constraint.starts_with("~"))
        constraints.push_back(constraint);
    if (!op.getPure())
      constraints.emplace_back("~{memory}");
    Type *returned = outputs == 1
                         ? types.front()
                         : StructType::get(code.getContext(), ArrayRef(types).take_front(outputs));
    assembly =
        InlineAsm::get(FunctionType::get(returned, ArrayRef(types).drop_front(outputs), false),
                       op.getAsmString(), join(constraints, ","), !op.getPure());
  }

  /// Runs it on one pack of each operand, from `first` on, and adds a pack to each result.
  void write(ArrayRef<Held> operands, size_t first, MutableArrayRef<Registers> results) const {
    Registers arguments;
    for (auto [operand, type] : zip_equal(operands, op.getOperandTypes())) {
      unsigned count = op.getElementsInRegister(type);
      for (size_t place = first; place < first + op.getPackedElement(); place += count) {
        // A thread with less than a pack repeats what it has.
        Registers elements = map_to_vector(seq(count), [&](unsigned next) {
          return operand.registers[(place + next) % operand.registers.size()];
        });
        arguments.push_back(refit(count == 1 ? elements.front() : code.pack(elements).front(),
                                  types[outputs + arguments.size()]));
      }
    }
    CallInst *call = code.CreateCall(assembly, arguments);
    call->setConvergent();
    call->setDoesNotThrow();
    if (op.getPure()) {
      call->setDoesNotAccessMemory();
      call->addFnAttr(Attribute::WillReturn);
    }
    unsigned position = 0;
    for (auto [result, type] : zip_equal(results, op.getResultTypes())) {
      unsigned count = op.getElementsInRegister(type);
      Type *element = context.elements.typeOf(type);
      for (unsigned place = 0; place < op.getPackedElement(); place += count) {
        Value *word = outputs == 1 ? call : code.CreateExtractValue(call, position++);
        if (count == 1)
          result.push_back(refit(word, element));
        else
          append_range(
              result,
              code.unpack(refit(word, code.getIntNTy(8 * bytesOf(element) * count)), element));
      }
    }
  }

private:
  Type *typeOfClass(char letter) const {
    if (letter == 'f' || letter == 'd')
      return letter == 'f' ? code.getFloatTy() : code.getDoubleTy();
    if (letter == 'r' || letter == 'l')
      return code.getIntNTy(letter == 'r' ? 32 : 64);
    return code.getIntNTy(letter == 'b' ? 1 : 16);
  }

  /// The same low bits, in a register of another type.
  Value *refit(Value *value, Type *type) const {
    auto bitsLike = [&](Type *like) { return code.getIntNTy(like->getScalarSizeInBits()); };
    value = code.CreateBitCast(value, bitsLike(value->getType()));
    return code.CreateBitCast(code.CreateZExtOrTrunc(value, bitsLike(type)), type);
  }

  const Context &context;
  Code &code;
  mutable tt::InlineAsmOp op;
  /// Of the registers, of which the results' come first.
  SmallVector<Type *> types;
  unsigned outputs = 0;
  InlineAsm *assembly = nullptr;
};

} // namespace

void emitInlineAssembly(const Context &context, tt::InlineAsmOp op) {
  Layout layout = context.schedule.layoutOf(op.getResult().front());
  auto operands = map_to_vector<2>(op.getArgs(), [&](mlir::Value operand) {
    return context.values->in(operand, layout.threads);
  });
  // The schedule does not know what it touches, so it is kept in order with every other access.
  bool isUnsafe = tt::hasUnsafeAssembly(op);
  if (isUnsafe)
    context.team->sync();
  AssemblyWriter writer(context, op);
  SmallVector<Registers, 2> results(op.getNumResults());
  for (size_t first = 0; first < layout.registerCount(); first += op.getPackedElement())
    writer.write(operands, first, results);
  if (isUnsafe)
    context.team->sync();

  for (auto [result, elements] : zip_equal(op.getResult(), results)) {
    elements.truncate(layout.registerCount());
    if (isTakenFromFirstThread(result))
      defineFromFirstThread(context, result, elements.front());
    else
      context.values->define(result, Held{layout, elements});
  }
}

void emitClock(const Context &context, mem::ClockOp op) {
  defineFromFirstThread(context, op, context.team->machine.clock());
}

} // namespace nereid::gpu
