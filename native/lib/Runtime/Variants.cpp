#include "Runtime/Variants.h"

#include "Service/Failure.h"

#include <bit>

namespace nereid::runtime {
namespace {

/// In a key, beside the divisor.
constexpr char equalsOne = 32;
constexpr char overlaps = 64;
constexpr unsigned mostClaimsNamed = 3;

std::string describeFacts(ArgumentFacts facts, bool isPointer) {
  if (facts.isOne)
    return " is 1";
  if (isPointer)
    return facts.divisor > 1 ? concat(" is aligned to ", facts.divisor, " bytes") : " is unaligned";
  return facts.divisor > 1 ? concat(" is a multiple of ", facts.divisor) : " is arbitrary";
}

} // namespace

VariantSelector::VariantSelector(const Signature &signature, bool checked)
    : proofs(signature.claims, checked) {
  const std::vector<Parameter> &parameters = signature.parameters;
  // A divisor matters when it makes whole vectors of some argument's elements.
  unsigned vectorLengths = 0;
  for (const Parameter &parameter : parameters)
    if (parameter.isPointer)
      vectorLengths |= widestAccess / byteSize(parameter.type);

  for (unsigned i = 0; i < parameters.size(); ++i) {
    const Parameter &parameter = parameters[i];
    unsigned strongest = parameter.useful.divisor;
    unsigned weaker = parameter.isPointer ? 0 : vectorLengths & (strongest - 1);
    tests.push_back({parameter.useful.isOne, static_cast<uint8_t>(strongest | weaker | 1)});
    for (unsigned j = 0; j < i; ++j) {
      const Parameter &other = parameters[j];
      if ((parameter.mayWrite && (other.mayRead || other.mayWrite)) ||
          (other.mayWrite && parameter.mayRead))
        conflicts.emplace_back(i, j);
    }
  }
}

VariantSelector::Key VariantSelector::select(Block &block, bool isForGpu,
                                             KeyStorage &storage) const {
  for (unsigned i = 0; i < tests.size(); ++i) {
    uint64_t value = block.value(i);
    unsigned dividing = isForGpu ? value ^ (value - 1) : 1;
    storage[i] = std::bit_floor(tests[i].divisors & dividing) |
                 (tests[i].isOne && value == 1 ? equalsOne : 0);
  }
  for (auto [a, b] : conflicts) {
    if (std::max(block.value(a), block.value(b)) <
        std::min(block.value(a) + block.length(a), block.value(b) + block.length(b))) {
      storage[a] |= overlaps;
      storage[b] |= overlaps;
    }
  }
  return {storage.data(),
          tests.size() + (isForGpu ? proofs.decide(block, &storage[tests.size()]) : 0)};
}

Variant VariantSelector::variantOf(Key key) const {
  Variant variant{.proven = {key.begin() + tests.size(), key.end()}};
  for (char byte : key.substr(0, tests.size()))
    variant.arguments.emplace_back((byte & equalsOne) != 0, byte & (equalsOne - 1),
                                   (byte & overlaps) != 0);
  return variant;
}

std::string describeVariant(const Variant &variant, const Variant *earlier,
                            const Signature &signature, std::span<const std::string> labels) {
  std::string text;
  auto add = [&text](const std::string &fact) { text += (text.empty() ? "" : "; ") + fact; };
  for (unsigned i = 0; i < labels.size(); ++i) {
    ArgumentFacts now = variant.arguments[i];
    ArgumentFacts before = earlier ? earlier->arguments[i] : ArgumentFacts{};
    if (now.isOne != before.isOne || now.divisor != before.divisor)
      add(labels[i] + describeFacts(now, signature.parameters[i].isPointer));
    if (now.overlaps != before.overlaps)
      add(labels[i] +
          (now.overlaps ? " overlaps another argument" : " overlaps no other argument"));
  }
  unsigned named = 0;
  for (unsigned i = 0; i < variant.proven.size() && named < mostClaimsNamed; ++i) {
    const Claim &claim = signature.claims.claims[i];
    if ((variant.proven[i] != 0) == (earlier ? earlier->proven[i] != 0 : claim.isExpected))
      continue;
    add(concat(variant.proven[i] != 0 ? "the host can" : "the host cannot", " prove that ",
               claim.text));
    ++named;
  }
  return text.empty() ? "the most general" : text;
}

} // namespace nereid::runtime
