#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

// Ways around faults in the tools that turn LLVM IR into code for an NVIDIA card. Each has a test
// in tests/lit/gpu/tool-faults.mlir or among the random chains.

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace nereid {

/// LLVM 21 believes that NVPTX can narrow two floats to 16 bits as it stores them, and then stores
/// their low halves. It also believes that it can make a pair of one small float, and then stops.
/// And it merges comparisons of 64 bits into a maximum, which takes a card twice as long. This
/// tells it that it can do none of these.
void forbidMissingInstructions(const llvm::TargetMachine &machine, const llvm::Module &module);

/// LLVM 21 compares two signed bytes that it takes from words as if they were unsigned. This hides
/// where one of them comes from, at no cost once the PTX is assembled.
void hideComparedBytes(llvm::Module &module);

/// Rewrites PTX so that no 16-bit integer is negated.
///
/// NVIDIA's assembler (12.9, and the 13.0 driver) does `neg.s16` and `abs.s16` in 32 bits and takes
/// the result as sign-extended, so -32768 becomes 32768 once it is widened. `sub.s16` goes the same
/// way where it finds the minuend to be zero. Multiplying by -1 wraps properly. This works on the
/// text because LLVM's code generator turns any other spelling back into a negation.
std::string avoidShortNegations(llvm::StringRef ptx);

} // namespace nereid
