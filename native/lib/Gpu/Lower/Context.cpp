#include "Gpu/Lower/Context.h"

#include "Dialect/Places.h"

namespace nereid::gpu {

void Context::note(mlir::Operation *op, const llvm::Twine &instruction,
                   llvm::StringRef reason) const {
  Place place = placeOf(op->getLoc());
  bool isChecked = llvm::isa<mem::AccessOpInterface>(op) && schedule.checks(op);
  llvm::StringRef operation = sched::isLoad(op)    ? "load"
                              : sched::isStore(op) ? "store"
                                                   : op->getName().stripDialect();
  notes.try_emplace(attribute::number(op, attribute::origin),
                    Note{place.file.str(), place.line, operation.str(),
                         (instruction + (isChecked ? "; bounds checked at run time" : "")).str(),
                         (reason.empty() ? attribute::text(op, attribute::reason) : reason).str()});
}

Context Context::with(Values &inner) const {
  Context context = *this;
  context.values = &inner;
  context.team = &inner.holders();
  return context;
}

} // namespace nereid::gpu
