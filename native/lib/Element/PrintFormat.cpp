#include "Element/PrintFormat.h"

#include "Dialect/Padding.h"

namespace nereid {

PrintFormat PrintFormat::of(llvm::IRBuilderBase &builder, ElementEmitter &emitter, tt::PrintOp op,
                            llvm::ArrayRef<llvm::Value *> program, unsigned operand,
                            llvm::Value *index, llvm::Value *element) {
  PrintFormat line{"pid (%u, %u, %u)", llvm::SmallVector<llvm::Value *>(program),
                   builder.getTrue()};
  mlir::Type type = element != nullptr ? op.getArgs()[operand].getType() : nullptr;
  llvm::ArrayRef<int64_t> shape = type ? tt::shapeOf(type) : llvm::ArrayRef<int64_t>();
  for (auto [axis, size] : llvm::enumerate(shape)) {
    line.format += axis == 0 ? " idx (%u" : ", %u";
    unsigned below = llvm::Log2_64(mlir::ShapedType::getNumElements(shape.drop_front(axis + 1)));
    line.arguments.push_back(builder.CreateAnd(builder.CreateLShr(index, below), size - 1));
    if (int64_t live = padding::liveShape(op, operand)[axis]; live < size)
      line.isLive = builder.CreateAnd(
          builder.CreateICmpULT(line.arguments.back(), builder.getInt32(live)), line.isLive);
  }
  line.format += shape.empty() ? "" : ")";

  // Triton pads its prefixes with spaces, and ends them with a colon.
  llvm::StringRef prefix = op.getPrefix().trim(' ');
  line.format += prefix.empty() ? "" : " ";
  for (char c : prefix)
    line.format += c == '%' ? "%%" : std::string(1, c == '\0' ? ' ' : c);
  if (element == nullptr) {
    line.format += '\n';
    return line;
  }
  if (op.getArgs().size() > 1)
    line.format += " (operand " + std::to_string(operand) + ")";

  type = mlir::getElementTypeOrSelf(type);
  unsigned width = type.getIntOrFloatBitWidth();
  if (op.getHex()) {
    line.format += " 0x%0" + std::to_string(llvm::divideCeil(width, 4)) + "llx\n";
    line.arguments.push_back(builder.CreateZExt(
        builder.CreateBitCast(element, builder.getIntNTy(width)), builder.getInt64Ty()));
  } else if (type.isInteger()) {
    bool isSigned = width > 1 && (op.getIsSigned().empty() || op.getIsSigned()[operand] != 0);
    line.format += isSigned ? " %lld\n" : " %llu\n";
    line.arguments.push_back(builder.CreateIntCast(element, builder.getInt64Ty(), isSigned));
  } else {
    line.format += type.isF64() ? " %.17g\n" : " %.9g\n";
    line.arguments.push_back(
        emitter.convertFloat(element, type, mlir::Float64Type::get(op.getContext())));
  }
  return line;
}

} // namespace nereid
