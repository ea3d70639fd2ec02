#include "Dialect/Sched.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

#include "Dialect/SchedDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "Dialect/SchedTypes.cpp.inc"
#define GET_OP_CLASSES
#include "Dialect/SchedOps.cpp.inc"

namespace nereid::sched {

void SchedDialect::initialize() {
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): the lambdas that MLIR keeps are empty.
  addTypes<BufferType, PlaceType, BoxType, TensorMapType, TokenType>();
  addOperations<
#define GET_OP_LIST
#include "Dialect/SchedOps.cpp.inc"
      >();
}

mlir::LogicalResult FinishCopyOp::verify() {
  auto start = getToken().getDefiningOp<StartCopyOp>();
  if (!start || start->getBlock() != (*this)->getBlock())
    return emitOpError("needs a copy that was started in its own block");
  return mlir::success();
}

} // namespace nereid::sched
