#include "Dialect/TileBuilder.h"
#include "Prepare/Limits.h"
#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {

/// Triton follows a descriptor that the host made with its sizes and its strides, so the array's
/// start is all that is missing to make it again in the kernel.
static LogicalResult passArrayInstead(tt::FuncOp kernel, BlockArgument parameter) {
  auto descriptor = cast<tt::DescriptorType>(parameter.getType());
  size_t rank = descriptor.getBlockType().getRank();
  TileBuilder b(&kernel.getBody().front().front());
  SmallVector<Type> expected(rank, b.getI32Type());
  expected.append(rank, b.getI64Type());
  ValueRange next =
      kernel.getArguments().drop_front(parameter.getArgNumber() + 1).take_front(2 * rank);
  if (!llvm::equal(next.getTypes(), expected))
    return kernel.emitError() << "parameter " << parameter.getArgNumber()
                              << " is a descriptor, so its sizes and strides must follow as ("
                              << expected << ")";
  // Triton keeps a host's choice of padding out of the text, so whoever passes the text adds it.
  Attribute word = kernel.getArgAttr(parameter.getArgNumber(), "tt.padding");
  auto text = dyn_cast_or_null<StringAttr>(word);
  std::optional<tt::Padding> padding =
      word ? tt::symbolizePadding(text ? text.getValue() : "") : tt::Padding::Zero;
  if (!padding ||
      (padding == tt::Padding::NaN && descriptor.getTileType().getElementType().isInteger()))
    return kernel.emitError() << "parameter " << parameter.getArgNumber()
                              << R"( needs a tt.padding of "zero", or of "nan" for floats, not )"
                              << word;
  parameter.setType(tt::PointerType::get(descriptor.getTileType().getElementType()));
  auto made = b.create<tt::MakeTensorDescOp>(descriptor, parameter, next.take_front(rank),
                                             next.drop_front(rank), *padding);
  parameter.replaceAllUsesExcept(made, made);
  kernel.setFunctionType(b.getFunctionType(kernel.getBody().getArgumentTypes(), {}));
  return success();
}

LogicalResult admitParameters(tt::FuncOp kernel) {
  if (kernel.getNumResults() != 0)
    return kernel.emitError("a kernel cannot return a value; store it through a pointer");
  if (kernel.getNumArguments() > limits::parameters)
    return kernel.emitError() << "the kernel has " << kernel.getNumArguments()
                              << " parameters; the limit is " << limits::parameters;
  for (BlockArgument parameter : kernel.getArguments()) {
    if (isa<tt::DescriptorType>(parameter.getType()) && failed(passArrayInstead(kernel, parameter)))
      return failure();
    Type type = parameter.getType();
    if (!tt::isInteger(type) && !tt::isFloat(type) && !tt::isElementPointer(type))
      return kernel.emitError() << "parameter " << parameter.getArgNumber() << " has the type "
                                << type << "; a kernel takes only numbers and pointers to numbers";
  }
  return success();
}

} // namespace nereid
