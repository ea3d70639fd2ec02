// A `while` that was made of branches has its body under an `if` in its test. A product can stay in
// flight only round a loop in the usual form.
//
//     while { %next = if %c { body } else { %exit }      while { condition(%c) %exit, ... }
//             condition(%c) %next }                      do { body }

#include "Dialect/TileBuilder.h"
#include "Prepare/Steps/Steps.h"

#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace nereid {
namespace {

scf::IfOp bodyInTest(scf::WhileOp loop) {
  scf::ConditionOp test = loop.getConditionOp();
  auto branch = dyn_cast_if_present<scf::IfOp>(test->getPrevNode());
  return branch && branch.getCondition() == test.getCondition() && branch.elseBlock() &&
                 branch.elseBlock()->without_terminator().empty()
             ? branch
             : nullptr;
}

void moveDown(scf::WhileOp loop, scf::IfOp branch) {
  scf::ConditionOp test = loop.getConditionOp();
  Block *body = loop.getAfterBody();
  for (auto [passed, argument] : llvm::zip_equal(test.getArgsMutable(), loop.getAfterArguments()))
    if (auto result = dyn_cast<OpResult>(passed.get()); result && result.getOwner() == branch) {
      argument.replaceAllUsesWith(branch.thenYield().getOperand(result.getResultNumber()));
      passed.set(branch.elseYield().getOperand(result.getResultNumber()));
    }
  SetVector<Value> needed;
  getUsedValuesDefinedAbove(branch.getThenRegion(), needed);
  branch.thenYield().erase();
  body->getOperations().splice(body->begin(), branch.thenBlock()->getOperations());
  branch.erase();
  for (Value value : needed)
    if (value.getParentBlock() == loop.getBeforeBody()) {
      test.getArgsMutable().append(value);
      replaceAllUsesInRegionWith(value, body->addArgument(value.getType(), value.getLoc()),
                                 loop.getAfter());
    }

  auto wider = OpBuilder(loop).create<scf::WhileOp>(loop.getLoc(), body->getArgumentTypes(),
                                                    loop.getInits());
  wider.getBefore().takeBody(loop.getBefore());
  wider.getAfter().takeBody(loop.getAfter());
  replaceOperation(loop, wider.getResults().take_front(loop.getNumResults()));
}

} // namespace

LogicalResult separateWhileBodies(tt::FuncOp kernel) {
  bool changed = false;
  kernel.walk([&](scf::WhileOp loop) {
    if (scf::IfOp branch = bodyInTest(loop);
        branch && !branch.thenBlock()->getOps<tt::DotOp>().empty()) {
      moveDown(loop, branch);
      changed = true;
    }
  });
  return changed ? simplifyKernel(kernel) : success();
}

} // namespace nereid
