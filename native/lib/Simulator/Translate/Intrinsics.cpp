// Spells a GPU's intrinsics as the instructions that they become.

#include "Simulator/Translate/Calls.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace nereid::sim {
namespace {

/// Every rule that matches rewrites the name, in this order.
constexpr std::pair<const char *, const char *> spellings[] = {
    {R"(^vprintf$)", "ir.printf"},
    {R"(^llvm\.amdgcn\.workitem\.id)", "ir.tid"},
    {R"(^llvm\.amdgcn\.workgroup\.id)", "ir.ctaid"},
    {R"(^llvm\.amdgcn\.wave\.barrier)", "ir.wave.barrier"},
    {R"(^llvm\.amdgcn\.ballot.*)", "ir.wave.ballot"},
    {R"(^llvm\.amdgcn\.(s|ds)\.)", R"(\1_)"},
    {R"(^llvm\.amdgcn\.readfirstlane.*)", "v_readfirstlane"},
    {R"(^llvm\.amdgcn\.mfma\..32\.([0-9]+)x([0-9]+)x([0-9]+)\.?(b?f16|f32|i8)(\.1k)?$)",
     R"(v_mfma.m\1n\2k\3.\4)"},
    {R"(^llvm\.(nvvm\.)?)", ""},
    {R"(^read\.ptx\.sreg\.)", "ir."},
    {R"(^barrier\.cta\.(sync|arrive)\..*)", R"(bar.\1)"},
    {R"(^vote\.([a-z]+)\.sync)", R"(vote.sync.\1)"},
    {R"(^(shfl.*)\.[if]32p?$)", R"(\1)"},
    {R"(\.(commit|wait)\.(group|all))", R"(.\1_\2)"},
    {R"(^(lohi\.i2d|d2i\.lo|d2i\.hi)$)", "mov.b64"},
    // Conversions: f2i.rn is cvt.rn.i.f, and then cvt.rn.s32.f32.
    {R"(^(ff|f16x2)\.to\.(e.m.x2)(.*))", R"(cvt\3.satfinite.\2.\1)"},
    {R"(^(e.m.x2)\.to\.f16x2(.*))", R"(cvt\2.f16x2.\1)"},
    {R"(^(ff?|d|u?i|u?ll)2([a-z0-9]+)(.*))", R"(cvt\3.\2.\1)"},
    {R"(^floor(.*)(\.[fd])$)", R"(cvt.rmi\1\2\2)"},
    {R"(^ceil(.*)(\.[fd])$)", R"(cvt.rpi\1\2\2)"},
    {R"(^trunc(.*)(\.[fd])$)", R"(cvt.rzi\1\2\2)"},
    {R"(^round(.*)(\.[fd])$)", R"(cvt.rni\1\2\2)"},
    {R"(^saturate(.*)(\.[fd])$)", R"(cvt.sat\1\2\2)"},
    {R"(^f(min|max|abs))", R"(\1)"},
    {R"(^mulhi)", "mul.hi"},
    {R"(^div\.full.*)", R"(\0.f)"},
};

StringRef typeForSuffix(StringRef suffix) {
  return StringSwitch<StringRef>(suffix)
      .Cases("f", "ff", "f32")
      .Case("d", "f64")
      .Case("h", "f16")
      .Case("i8", "s8")
      .Case("i", "s32")
      .Case("ui", "u32")
      .Case("ll", "s64")
      .Case("ull", "u64")
      .Case("v2f16", "f16x2")
      .Case("v2bf16", "bf16x2")
      .Default(suffix);
}

std::string mnemonicFor(StringRef intrinsic) {
  static const auto patterns =
      map_to_vector(spellings, [](auto rule) { return Regex(rule.first); });
  std::string name = intrinsic.str();
  for (auto [pattern, rule] : zip(patterns, spellings))
    name = pattern.sub(rule.second, name);
  return join(map_to_vector(split(name, '.'), typeForSuffix), ".");
}

} // namespace

Error translateIntrinsic(CallInst &call, CallEmitter &emitter) {
  StringRef name = call.getCalledFunction()->getName();
  auto [known, isNew] = emitter.mnemonics.try_emplace(name);
  if (isNew)
    known->second = mnemonicFor(name);
  Call instruction{known->second, {}};
  if (emitter.find(instruction.mnemonic) == nullptr)
    return emitter.refuse("'" + name + "'");

  Values arguments(call.args());
  // PTX names the lanes that take part last.
  if (name.contains(".shfl.") || name.contains(".vote."))
    std::rotate(arguments.begin(), arguments.begin() + 1, arguments.end());
  Values unset = map_to_vector<4>(resultTypesOf(call),
                                  [](Type *type) -> Value * { return PoisonValue::get(type); });
  if (name.ends_with(".d2i.lo") || name.ends_with(".d2i.hi"))
    unset.push_back(unset.front());
  if (!unset.empty())
    instruction.operands.push_back(unset);
  if (name.ends_with(".lohi.i2d"))
    instruction.operands.push_back(arguments);
  else
    for (Value *argument : arguments)
      instruction.operands.push_back({argument});

  Expected<Values> results = emitter.emit(instruction);
  if (!results)
    return results.takeError();
  replaceByResults(call, ArrayRef(*results).drop_front(name.ends_with(".d2i.hi") ? 1 : 0));
  return Error::success();
}

} // namespace nereid::sim
