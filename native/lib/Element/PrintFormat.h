#pragma once

#include "Dialect/Dialects.h"
#include "Element/ElementEmitter.h"

namespace nereid {

/// One line of a `tt.print` as a call of `printf`, with arguments already promoted.
struct PrintFormat {
  std::string format;
  llvm::SmallVector<llvm::Value *> arguments;
  /// False for padding, which has no line.
  llvm::Value *isLive = nullptr;

  /// The line for `element`, which lies at the row-major `index` (an i32) in operand `operand`.
  /// `program` is the three program ids. A print without operands passes a null `element`.
  static PrintFormat of(llvm::IRBuilderBase &builder, ElementEmitter &emitter, tt::PrintOp op,
                        llvm::ArrayRef<llvm::Value *> program, unsigned operand, llvm::Value *index,
                        llvm::Value *element);
};

} // namespace nereid
