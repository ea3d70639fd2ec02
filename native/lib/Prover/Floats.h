#pragma once

#include "Artefact/Claims.h"
#include "Prover/Inequalities.h"

namespace nereid::prover {

/// Encloses a term from `ToFloat` to `FromFloat`, given the ranges of its operands. That holds
/// whether or not a product is fused with a sum. Empty if an operand or the result may not be
/// finite.
std::optional<Range> rangeOfFloat(Term::Kind kind, Range a, Range b);

} // namespace nereid::prover
