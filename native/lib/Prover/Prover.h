#pragma once

#include "Artefact/Claims.h"
#include "Prover/Inequalities.h"

namespace nereid::prover {

/// Decides claims for one launch, over all its programs, trips and lanes at once.
///
/// With the arguments in hand, most terms are linear forms of a few variables: the program's id, a
/// trip, a coordinate. A term that is not linear, or that may wrap, is a variable of its own.
class Prover {
public:
  /// `launchBlock` has the grid and the arguments.
  Prover(std::span<const Term> terms, const uint64_t *launchBlock);

  /// False means only that it found no proof.
  bool proves(const Claim &claim);
  /// Encloses every value of a term that is no condition.
  Range rangeOf(uint32_t term);

private:
  /// The exact form of a term, or else its range and facts.
  struct Derived {
    std::optional<LinearForm> form;
    Range range;
    unsigned factCount = 0;
    std::array<LinearForm, 2> facts;

    /// Adds the fact `low + gap <= high`.
    void order(const std::optional<LinearForm> &low, const std::optional<LinearForm> &high,
               int64_t gap = 0);
  };

  Derived derive(uint32_t id);
  /// The form, unless it may wrap.
  Derived linear(const Term &term, const std::optional<LinearForm> &form);
  Derived sum(const Term &term);
  Derived product(const Term &term);
  Derived trip(uint32_t id);
  Derived quotient(uint32_t id);
  Derived remainder(uint32_t id);
  Derived bitwise(const Term &term);
  Derived extreme(uint32_t id);
  Derived selection(const Term &term);

  /// Whether a condition is sure to have this value.
  bool is(uint32_t condition, bool value);
  /// False if it cannot have it.
  bool assume(uint32_t condition, bool value);
  /// Derives again, under what is now assumed, the variables that a claim rests on. False if they
  /// can have no value.
  bool refine(const Claim &claim);

  std::span<const Term> terms;
  const uint64_t *block;
  std::vector<LinearForm> forms;
  Inequalities known;
};

/// A word with which `x / divisor` is `(x * low half) >> high half`, for both from 0 to 2^31 - 1.
uint64_t reciprocalOf(uint32_t divisor);

} // namespace nereid::prover
