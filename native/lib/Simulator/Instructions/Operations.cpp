#include "Simulator/Instructions/Operations.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace nereid::sim {
namespace {

std::optional<DataType> typeNamed(StringRef name) {
  uint8_t lanes = name.consume_back("x2") ? 2 : 1;
  uint8_t bits = 0;
  if (!name.empty() && StringRef("bus").contains(name[0]) && to_integer(name.substr(1), bits, 10) &&
      is_contained({8, 16, 32, 64}, bits) && lanes == 1)
    return DataType{name[0] == 's' ? Number::Signed : Number::Unsigned, bits};
  return StringSwitch<std::optional<DataType>>(name)
      .Case("pred", DataType{Number::Unsigned, 32})
      .Case("f16", DataType{Number::F16, 16, lanes})
      .Case("bf16", DataType{Number::BF16, 16, lanes})
      .Case("tf32", DataType{Number::TF32, 32})
      .Case("f32", DataType{Number::F32, 32, lanes})
      .Case("f64", DataType{Number::F64, 64})
      .Case("e4m3", DataType{Number::E4M3, 8, lanes})
      .Case("e5m2", DataType{Number::E5M2, 8, lanes})
      .Default(std::nullopt);
}

std::optional<Rounding> roundingNamed(StringRef name) {
  return StringSwitch<std::optional<Rounding>>(name)
      .Cases("rn", "rni", Rounding::NearestEven)
      .Case("rna", Rounding::NearestAway)
      .Cases("rz", "rzi", Rounding::Zero)
      .Cases("rm", "rmi", Rounding::Down)
      .Cases("rp", "rpi", Rounding::Up)
      .Default(std::nullopt);
}

std::optional<Flag> flagNamed(StringRef name) {
  return StringSwitch<std::optional<Flag>>(name)
      .Case("add", Flag::Add)
      .Case("and", Flag::And)
      .Case("approx", Flag::Approximate)
      .Case("cc", Flag::CarryOut)
      .Case("cas", Flag::CompareAndSwap)
      .Case("exch", Flag::Exchange)
      .Case("ftz", Flag::FlushToZero)
      .Case("hi", Flag::High)
      .Cases("rni", "rzi", "rmi", "rpi", Flag::Integral)
      .Cases("NaN", "nan", Flag::KeepNaN)
      .Case("max", Flag::Max)
      .Case("min", Flag::Min)
      .Case("multicast::cluster", Flag::Multicast)
      .Case("noinc", Flag::NoIncrement)
      .Case("or", Flag::Or)
      .Case("read", Flag::ReadOnly)
      .Case("sat", Flag::Saturate)
      .Case("satfinite", Flag::SaturateFinite)
      .Cases("shared", "shared::cta", "shared::cluster", Flag::Shared)
      .Case("trans", Flag::Transpose)
      .Case("wide", Flag::Wide)
      .Case("xor", Flag::Xor)
      .Default(std::nullopt);
}

/// Hints to caches, orderings that one host thread keeps anyway, and spellings of the default.
bool changesNothing(StringRef name) {
  static constexpr StringRef names[] = {
      "acq_rel", "acquire", "aligned", "bulk_group",
      "ca",      "cg",      "cluster", "col",
      "cs",      "cta",     "cv",      "full",
      "gl",      "global",  "gpu",     "lo",
      "lu",      "nc",      "noftz",   "param",
      "relaxed", "release", "row",     "sc",
      "sync",    "sys",     "tile",    "volatile",
      "wb",      "weak",    "wt",      "mbarrier::complete_tx::bytes",
      "L2"};
  return is_contained(names, name) || name.starts_with("L1::") || name.starts_with("L2::");
}

/// Reads `m16n8k16`, `v4`, `x2` or `3d`.
bool readCounts(StringRef name, Form &form) {
  if (name.consume_front("m"))
    return !name.consumeInteger(10, form.rows) && name.consume_front("n") &&
           !name.consumeInteger(10, form.count) &&
           (name.empty() || (name.consume_front("k") && to_integer(name, form.depth, 10)));
  return (name.consume_front("v") || name.consume_front("x") || name.consume_back("d")) &&
         to_integer(name, form.count, 10);
}

} // namespace

ArrayRef<Operation> operations() {
  static const std::vector<Operation> all = [] {
    std::vector<Operation> joined;
    for (ArrayRef<Operation> group : {scalarOperations(), memoryOperations(), threadOperations(),
                                      copyOperations(), matrixOperations(), waveOperations()})
      append_range(joined, group);
    return joined;
  }();
  return all;
}

std::optional<Form> decode(StringRef mnemonic) {
  Form form;
  StringRef longest;
  for (auto [index, operation] : enumerate(operations())) {
    StringRef rest = mnemonic;
    if (operation.name.size() > longest.size() && rest.consume_front(operation.name) &&
        (rest.empty() || rest.front() == '.')) {
      longest = operation.name;
      form.operation = index;
    }
  }
  if (longest.empty())
    return std::nullopt;

  unsigned types = 0;
  for (StringRef name : drop_begin(split(mnemonic.substr(longest.size()), '.'))) {
    std::optional<DataType> type = typeNamed(name);
    std::optional<Rounding> rounding = roundingNamed(name);
    std::optional<Flag> flag = flagNamed(name);
    if (type && types < form.types.size())
      form.types[types++] = *type;
    else if (!rounding && !flag && !changesNothing(name) && !readCounts(name, form))
      return std::nullopt;
    form.rounding = rounding.value_or(form.rounding);
    form.flags |= flag ? 1U << unsigned(*flag) : 0;
    form.flags |= name == "shared::cluster" ? 1U << unsigned(Flag::InCluster) : 0;
  }
  return form;
}

} // namespace nereid::sim
