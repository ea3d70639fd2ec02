#pragma once

#include "Artefact/Claims.h"

namespace nereid {

enum class ScalarType : uint8_t { I1, I8, I16, I32, I64, F8E4M3, F8E5M2, F16, BF16, F32, F64 };

/// Bytes that one value takes in memory; an I1 takes one.
unsigned byteSize(ScalarType type);

/// In bytes. No larger divisor of an address or a stride would help.
constexpr unsigned widestAccess = 16;

/// What is known of an argument's value. The host tests these before a launch to pick a variant.
struct ArgumentFacts {
  /// An integer that equals 1.
  bool isOne = false;
  /// A power of two, up to `widestAccess` that divides the integer, or the pointer's address.
  unsigned divisor = 1;
  /// A pointer that shares memory with another, where the kernel may write one of the two.
  bool overlaps = false;

  bool operator==(const ArgumentFacts &) const = default;
};

struct Parameter {
  /// Empty where the text gives none.
  std::string name;
  /// The scalar's type, or what the pointer points to.
  ScalarType type = ScalarType::I32;
  bool isPointer = false;
  bool mayRead = false;
  bool mayWrite = false;
  /// The strongest facts that can improve the code. The host tests for no others, so that an
  /// argument that feeds no address or mask never causes a recompile.
  ArgumentFacts useful;
  /// What the text's `tt.divisibility` claims.
  ArgumentFacts hinted;
};

/// What the host must know of a kernel before it picks a variant.
struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  Claims claims;
};

} // namespace nereid
