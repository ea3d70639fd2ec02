#pragma once

#include "Artefact/Request.h"
#include "Prepare/Limits.h"
#include "Runtime/Proofs.h"

namespace nereid::runtime {

/// Tests the predicates that select a variant of one kernel.
class VariantSelector {
public:
  /// A `Variant` that is quick to make and compare: a byte for each parameter, then one for each
  /// claim.
  using Key = std::string_view;
  using KeyStorage = std::array<char, limits::parameters + Claims::limit>;

  VariantSelector(const Signature &signature, bool checked);

  /// Completes the block with the reciprocals that the variant may use. Code for the host gains
  /// little from alignment and from proofs, so it can do without those variants.
  Key select(Block &block, bool isForGpu, KeyStorage &storage) const;

  Variant variantOf(Key key) const;

private:
  struct Tests {
    bool isOne = false;
    /// The powers of two to try as divisors, one bit each.
    uint8_t divisors = 1;
  };

  Proofs proofs;
  std::vector<Tests> tests;
  /// The pointers that must not overlap for the faster variant.
  std::vector<std::pair<uint8_t, uint8_t>> conflicts;
};

/// What holds in a variant, or only what does not hold in an `earlier` one.
std::string describeVariant(const Variant &variant, const Variant *earlier,
                            const Signature &signature, std::span<const std::string> labels);

} // namespace nereid::runtime
