#include "Gpu/Emit/Context.h"

#include "Dialect/Places.h"

namespace nereid::gpu {

void Context::note(mlir::Operation *op, const llvm::Twine &instruction,
                   llvm::StringRef reason) const {
  Place place = placeOf(op->getLoc());
  bool isChecked = llvm::isa<mem::AccessOpInterface>(op) && plan.checks(op);
  notes.insert({op, Note{place.file.str(), place.line, op->getName().stripDialect().str(),
                         (instruction + (isChecked ? "; bounds checked at run time" : "")).str(),
                         reason.str()}});
}

Context Context::with(Values &inner) const {
  Context context = *this;
  context.values = &inner;
  context.team = &inner.holders();
  return context;
}

} // namespace nereid::gpu
