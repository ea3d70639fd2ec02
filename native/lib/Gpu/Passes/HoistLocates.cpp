// Where each program has a processor to itself, nothing hides the time that it takes to end. But
// its consumers are idle until the first tile comes, so they use that time to work out where in
// their tensor maps the stores will go.
//
//     for ...                            %at = sched.locate ...
//     %at = sched.locate ...             for ...
//     sched.slab_store ... at %at        sched.slab_store ... at %at

#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Dialect/TileBuilder.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Slice.h"

using namespace mlir;

namespace nereid::gpu {

void hoistLocates(const Schedule &schedule) {
  if (!schedule.function->hasAttr(proven::oneWave) || !schedule.roles)
    return;
  sched::RolesOp roles = schedule.roles;
  Block &consumer = roles.getConsumer().front();
  Slice slice(roles, [](Operation *op) {
    return isArithmetic(op) && llvm::none_of(op->getOperands(), isTile) &&
           !isa<tt::InlineAsmOp>(op);
  });
  auto locates = llvm::filter_to_vector(consumer.getOps<sched::LocateOp>(),
                                        [&](Operation *op) { return slice.tryToInclude(op); });
  TileBuilder b(&consumer.front());
  IRMapping mapping;
  slice.clone(b, consumer, mapping);
  for (Operation *locate : locates) {
    Operation *early = mapping.lookup(locate);
    attribute::mark(early, attribute::pinned);
    replaceOperation(locate, early->getResults());
  }
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
