#include "Backend/NvidiaFaults.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace nereid {

void forbidMissingInstructions(const TargetMachine &machine, const Module &module) {
  // The setters are meant for a target's constructor, and so are protected.
  struct Exposed : TargetLowering {
    using TargetLowering::setOperationAction;
    using TargetLowering::setTruncStoreAction;
  };
  constexpr auto setAction = &Exposed::setTruncStoreAction;
  void (TargetLoweringBase::*setOperation)(unsigned, MVT, TargetLowering::LegalizeAction) =
      &Exposed::setOperationAction;
  for (const Function &function : module) {
    auto *lowering =
        const_cast<TargetLowering *>(machine.getSubtargetImpl(function)->getTargetLowering());
    for (MVT value : MVT::fp_fixedlen_vector_valuetypes())
      for (MVT memory : MVT::fp_fixedlen_vector_valuetypes())
        (lowering->*setAction)(value, memory, TargetLowering::Expand);
    for (unsigned extreme : {ISD::UMIN, ISD::UMAX, ISD::SMIN, ISD::SMAX})
      (lowering->*setOperation)(extreme, MVT::i64, TargetLowering::Expand);
    for (MVT pair : {MVT::v2f16, MVT::v2bf16})
      (lowering->*setOperation)(ISD::SCALAR_TO_VECTOR, pair, TargetLowering::Expand);
  }
}

void hideComparedBytes(Module &module) {
  Type *wide = Type::getInt16Ty(module.getContext());
  InlineAsm *opaque = InlineAsm::get(FunctionType::get(wide, wide, false), "", "=h,0", false);
  for (Function &function : module) {
    for (Instruction &instruction : instructions(function)) {
      auto *compare = dyn_cast<ICmpInst>(&instruction);
      if (compare == nullptr || !compare->isSigned() || isa<Constant>(compare->getOperand(1)))
        continue;
      // Shorts too, as they may be bytes that shifts have extended.
      Type *type = compare->getOperand(0)->getType();
      if (!type->isIntegerTy(8) && type != wide)
        continue;
      IRBuilder<> builder(compare);
      CallInst *left = builder.CreateCall(opaque, builder.CreateSExt(compare->getOperand(0), wide));
      left->setDoesNotAccessMemory();
      compare->setOperand(0, left);
      compare->setOperand(1, builder.CreateSExt(compare->getOperand(1), wide));
    }
  }
}

std::string avoidShortNegations(StringRef ptx) {
  static const std::pair<Regex, StringRef> rules[] = {
      {Regex("^\tneg\\.s16[ \t]+(.+), (.+);$"), "\tmul.lo.s16 \\1, \\2, -1;"},
      {Regex("^\tsub\\.s16[ \t]+(.+), (.+), (.+);$"), "\tmad.lo.s16 \\1, \\3, -1, \\2;"},
      {Regex("^\tabs\\.s16[ \t]+(.+), (.+);$"),
       "\t{ .reg .b16 negated; mul.lo.s16 negated, \\2, -1; max.s16 \\1, \\2, negated; }"}};
  std::string rewritten;
  ListSeparator newline("\n");
  for (StringRef line : split(ptx, '\n')) {
    std::string text = line.str();
    if (line.contains(".s16"))
      for (const auto &[pattern, replacement] : rules)
        text = pattern.sub(replacement, text);
    rewritten += StringRef(newline);
    rewritten += text;
  }
  return rewritten;
}

} // namespace nereid
