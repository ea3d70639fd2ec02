#pragma once

// What the compiler would like to know of a launch, in a form that the host can decide from the
// arguments and the grid. The claims that hold are part of the variant, so its code relies on them.

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

namespace nereid {

/// One signed integer of the kernel, in any one lane, trip and program. It wraps at `width` bits.
struct Term {
  enum class Kind : uint8_t {
    Constant,
    /// Of the argument or the axis `number`. A length is in bytes.
    Argument,
    Length,
    GridSize,
    /// The programs in a wave, or 0 on a device that cannot even out the last one.
    Wave,
    /// Anything from 0 to `a - 1`: a program's id, or a coordinate in a tile.
    Index,
    /// How many trips the loop from `a` to `b` in steps of `c` has made before this one.
    Trip,
    /// Anything at all, such as what memory holds.
    Unknown,
    Add,
    Subtract,
    Multiply,
    Quotient,
    /// `c` is the quotient of the same operands.
    Remainder,
    And,
    Or,
    Xor,
    Min,
    Max,
    /// `a ? b : c`
    Select,
    // A float is the term of its `rankOf`.
    ToFloat,
    FloatAdd,
    FloatMultiply,
    FloatMin,
    FloatMax,
    FloatFloor,
    /// The integer that is left without the fraction.
    FromFloat,
    // Conditions, which are 0 or 1.
    Less,
    Both,
    Either,
    Not,
  };

  Kind kind = Kind::Constant;
  uint8_t width = 64;
  /// Earlier terms. The first term of all is the constant 0, which stands for a missing operand.
  uint32_t a = 0;
  uint32_t b = 0;
  uint32_t c = 0;
  /// A constant's value. It also tells apart the indices, trips, unknowns and floats.
  int64_t number = 0;

  auto operator<=>(const Term &) const = default;
};

/// Numbers the floats in their order. Both zeros have rank 0.
inline int32_t rankOf(float value) {
  int32_t magnitude = std::bit_cast<int32_t>(value) & INT32_MAX;
  return value < 0 ? -magnitude : magnitude;
}

/// The condition `holds` is true wherever the condition `given` is.
struct Claim {
  uint32_t given = 0;
  uint32_t holds = 0;
  /// It only saves a bounds check.
  bool isOfBounds = false;
  /// False if it only picks one way of compiling, and many a sound launch does not bear it out.
  bool isExpected = true;
  /// Completes "the host cannot prove that".
  std::string text;
};

/// A divisor that is the same throughout a launch. A scalar has no length, so the host puts
/// `reciprocalOf` the divisor into the length slot of the scalar `argument`.
struct Reciprocal {
  uint32_t divisor = 0;
  uint32_t argument = 0;
};

struct Claims {
  static constexpr unsigned limit = 4096;

  std::vector<Term> terms;
  std::vector<Claim> claims;
  std::vector<Reciprocal> reciprocals;
};

} // namespace nereid
