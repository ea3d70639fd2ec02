#include "Analysis/Loops.h"
#include "Dialect/TileBuilder.h"
#include "Prepare/Steps/Steps.h"

#include <llvm/ADT/SetVector.h>

#include <set>

using namespace mlir;

namespace nereid {
namespace {

/// The constants that an `argument` was chosen from. Only control, choices and moves of elements
/// lie between them and the access.
std::set<int32_t> originsOf(Value argument) {
  std::set<int32_t> origins;
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(argument);
  for (size_t i = 0; i < reached.size(); ++i) {
    Value value = reached[i];
    if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
      origins.insert(static_cast<int32_t>(constant.getSExtValue()));
    else if (SmallVector<Value, 2> sources = passedInto(value); !sources.empty())
      reached.insert_range(sources);
    else
      reached.insert_range(value.getDefiningOp()->getOperands().drop_front(
          isa<arith::SelectOp>(value.getDefiningOp()) ? 1 : 0));
  }
  return origins;
}

} // namespace

LogicalResult traceArguments(tt::FuncOp kernel) {
  bool changed = false;
  WalkResult walk = kernel.walk([&](mem::AccessOpInterface access) -> WalkResult {
    Value argument = access.getArgument();
    std::set<int32_t> origins = originsOf(argument);
    bool mayBeUndefined = origins.erase(undefinedArgument) != 0;
    if (origins.empty())
      return access.emitError("the pointer of this access is never given a value");
    if (matchPattern(argument, m_Constant()))
      return success();

    TileBuilder b(access);
    Value first = b.integer(argument.getType(), *origins.begin());
    if (origins.size() == 1) {
      access->setOperand(0, first);
    } else {
      access->setAttr("among", b.getDenseI32ArrayAttr(llvm::to_vector(origins)));
      if (mayBeUndefined)
        access->setOperand(
            0, b.select(b.compare(arith::CmpIPredicate::eq, argument, undefinedArgument), first,
                        argument));
    }
    changed = true;
    return success();
  });
  if (walk.wasInterrupted())
    return failure();
  return changed ? simplifyKernel(kernel) : success();
}

} // namespace nereid
