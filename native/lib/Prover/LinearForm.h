#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace nereid::prover {

/// Wide enough for any product of two terms, and for any value of a form.
using Wide = __int128;

/// `constant + sum(factor * variable)`, over the integers: it never wraps.
class LinearForm {
public:
  struct Part {
    uint32_t variable;
    int64_t factor;
  };

  LinearForm() : constant(0) {}
  explicit LinearForm(int64_t constant) : constant(constant) {}
  static LinearForm of(uint32_t variable);

  /// This form plus `times * other`. Absent if that has too many parts or too large a number.
  std::optional<LinearForm> plus(const LinearForm &other, int64_t times = 1) const;
  /// Divides every factor exactly, and the constant rounding down.
  LinearForm dividedBy(int64_t divisor) const;
  /// The greatest common divisor of the factors; 0 if there are none.
  int64_t commonFactor() const;
  int64_t factorOf(uint32_t variable) const;

  bool isConstant() const { return count == 0; }
  /// In the order of their variables.
  std::span<const Part> parts() const { return {stored.data(), count}; }

  int64_t constant;

private:
  unsigned count = 0;
  std::array<Part, 8> stored;
};

} // namespace nereid::prover
