// What `tt.elementwise_inline_asm` says in its strings.

#include "Dialect/Dialects.h"

#include <llvm/ADT/StringExtras.h>

using namespace mlir;

namespace nereid::tt {
namespace {

constexpr unsigned registerBits = 32;
constexpr unsigned largestPack = 64;
constexpr StringLiteral blanks = " \t\n\v\f\r";

/// The instructions of PTX that work on nothing but the registers of a warp.
constexpr StringLiteral safeInstructions =
    ".reg abs activemask add addc and bfe bfi bfind bmsk bra brev clz cnot copysign cos cvt div "
    "dp2a dp4a elect ex2 fma fns lg2 lop3 mad mad24 madc match max min mma mov movmatrix mul mul24 "
    "nanosleep neg not or popc prmt rcp redux rem rsqrt sad selp set setp shf shfl shl shr sin "
    "slct sqrt sub subc szext tanh testp vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 "
    "vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 "
    "vsub4 xor";

std::string withoutComments(StringRef text) {
  std::string code;
  while (!text.empty()) {
    if (text.starts_with("//") || text.starts_with("/*")) {
      text = text.drop_front(2).split(text[1] == '/' ? "\n" : "*/").second;
      code += ' ';
    } else {
      code += text.front();
      text = text.drop_front();
    }
  }
  return code;
}

/// What follows a statement's braces, labels and guard, without its qualifiers.
StringRef instructionOf(StringRef statement) {
  for (;;) {
    statement = statement.ltrim("{} \t\n\v\f\r");
    StringRef word = statement.take_front(statement.find_first_of(". \t\n\v\f\r:", 1));
    statement = statement.drop_front(word.size()).ltrim(blanks);
    if (!word.starts_with("@") && !statement.consume_front(":"))
      return word;
  }
}

SmallVector<StringRef> registerConstraints(InlineAsmOp op) {
  SmallVector<StringRef> all;
  op.getConstraints().split(all, ',');
  for (StringRef &constraint : all)
    constraint = constraint.trim();
  llvm::erase_if(all, [](StringRef each) { return each.empty() || each.starts_with("~{"); });
  return all;
}

/// LLVM ends its process on a `$` that it cannot read.
LogicalResult verifyPlaceholders(InlineAsmOp op, size_t registers) {
  for (StringRef rest = op.getAsmString(); rest.contains('$');) {
    rest = rest.split('$').second;
    if (rest.consume_front("$") || rest.consume_front("{:uid}"))
      continue;
    bool isBraced = rest.consume_front("{");
    size_t number = 0;
    if (rest.consumeInteger(10, number) || number >= registers ||
        (isBraced && !rest.starts_with("}")))
      return op.emitOpError() << "has a '$' that names none of its " << registers << " registers";
  }
  return success();
}

} // namespace

unsigned InlineAsmOp::getElementsInRegister(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (!element.isIntOrFloat() || element.isInteger(1))
    return 1;
  return std::clamp(registerBits / element.getIntOrFloatBitWidth(), 1U, getPackedElement());
}

std::string InlineAsmOp::getRegisterClasses() {
  std::string classes;
  size_t outputs = 0;
  for (StringRef constraint : registerConstraints(*this)) {
    bool isOutput = constraint.consume_front("=&") || constraint.consume_front("=");
    outputs += isOutput ? 1 : 0;
    if (size_t tied = 0; !isOutput && llvm::to_integer(constraint, tied, 10) && tied < outputs)
      classes += classes[tied];
    else
      classes += constraint.size() == 1 && StringRef("bchrlfd").contains(constraint) ? constraint[0]
                                                                                     : '\0';
  }
  return classes;
}

std::string InlineAsmOp::getUnsafeInstruction() {
  std::string code = withoutComments(getAsmString());
  for (StringRef statement : llvm::split(code, ';'))
    if (StringRef name = instructionOf(statement);
        !name.empty() && !llvm::is_contained(llvm::split(safeInstructions, ' '), name))
      return name.str();
  return "";
}

void InlineAsmOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult InlineAsmOp::verify() {
  if (!llvm::isPowerOf2_32(getPackedElement()) || getPackedElement() > largestPack)
    return emitOpError() << "needs a pack that is a power of two, up to " << largestPack;
  if (getNumResults() == 0)
    return emitOpError("needs a result");
  SmallVector<Type> types(getResultTypes());
  llvm::append_range(types, getOperandTypes());
  size_t outputs = 0;
  size_t registers = 0;
  for (auto [position, type] : llvm::enumerate(types)) {
    if (maskTypeFor(type) != maskTypeFor(types.front()))
      return emitOpError("needs operands and results of one shape");
    registers += getPackedElement() / getElementsInRegister(type);
    outputs = position < getNumResults() ? registers : outputs;
  }
  SmallVector<StringRef> constraints = registerConstraints(*this);
  if (constraints.size() != registers)
    return emitOpError() << "has " << constraints.size() << " constraints for " << outputs
                         << " registers of results and " << registers - outputs << " of operands";
  std::string classes = getRegisterClasses();
  for (auto [position, constraint] : llvm::enumerate(constraints))
    if (classes[position] == '\0' || constraint.starts_with("=") != (position < outputs))
      return emitOpError() << "cannot use the constraint '" << constraint << "' for $" << position
                           << "; there are b, c, h, r, l, f and d, with '=' for a result";
  return verifyPlaceholders(*this, registers);
}

bool hasUnsafeAssembly(Operation *scope) {
  return scope
      ->walk([](InlineAsmOp op) {
        return op.getUnsafeInstruction().empty() ? WalkResult::advance() : WalkResult::interrupt();
      })
      .wasInterrupted();
}

} // namespace nereid::tt
