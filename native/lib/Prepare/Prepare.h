#pragma once

// Brings any kernel into the one small form that the back ends read:
//
// - one function with one block, and `scf.for`, `scf.while` and `scf.if` for control;
// - no pointers but the unused parameters, and `mem` operations for every access;
// - arithmetic that `ElementEmitter` takes, and that is defined for all operands;
// - tiles whose sizes are powers of two;
// - no tiles of rank 0, no `index`, no `tt.cat`, and only splats as constants;
// - scalar arithmetic and control alone in the regions of reductions and scans.

#include "Artefact/Artefact.h"
#include "Artefact/Request.h"
#include "Dialect/Dialects.h"

namespace nereid {

struct PrepareStep {
  llvm::StringLiteral name;
  mlir::LogicalResult (*run)(tt::FuncOp kernel);
};

/// In the order in which `prepare` runs them.
llvm::ArrayRef<PrepareStep> prepareSteps();

/// Erases every other function of the module. A failure has reported an error.
mlir::LogicalResult prepare(tt::FuncOp kernel);

/// The report's lines for the conversions that the text marks as `nereid.widened`. `prepare` drops
/// those marks.
std::vector<Note> notePromotions(tt::FuncOp kernel);

/// Of a prepared kernel that is not yet specialised.
Signature signatureOf(tt::FuncOp kernel);

/// The variant that the text's hints allow, for a launch in which every claim holds.
Variant hintedVariant(const Signature &signature);

/// Makes constants of the arguments that are one, sets `tt.divisibility` to what the variant
/// promises, and assumes its claims. With `checked`, refuses pointers that were made from integers.
mlir::LogicalResult specialise(tt::FuncOp kernel, const Variant &variant, bool checked);

} // namespace nereid
