#pragma once

#include "Cpu/Program.h"

namespace nereid::cpu {

/// The coordinates from `first` up to `end`.
struct Span {
  llvm::Value *first;
  llvm::Value *end;
};

/// The `Box` of an access while the kernel runs, as plain rows of memory. Where `holds` is true,
/// the lanes that are not masked off are those within all `spans`, the element at some coordinates
/// has the offset `base + sum(strides[d] * coordinate[d])`, and the offsets of those lanes lie from
/// `least` to `greatest`. All are scalars of the program.
struct Rectangle {
  llvm::Value *holds = nullptr;
  llvm::Value *base = nullptr;
  Values strides;
  /// The axis whose stride is 1.
  unsigned unitAxis = 0;
  llvm::SmallVector<Span> spans;
  /// Whether every lane is masked off, and whether none is.
  llvm::Value *isEmpty = nullptr;
  llvm::Value *isWhole = nullptr;
  llvm::Value *least = nullptr;
  llvm::Value *greatest = nullptr;
};

/// Emits the scalars. There is no rectangle if the offsets or the mask can never describe one, or
/// if its rows are too short to gain anything.
std::optional<Rectangle> describeRectangle(Program &program, mem::AccessOpInterface access);

} // namespace nereid::cpu
