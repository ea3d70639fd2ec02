#include "Prover/Floats.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nereid::prover {
namespace {

using Kind = Term::Kind;

constexpr double largestFloat = std::numeric_limits<float>::max();
constexpr double largestInteger = 0x1p62;

bool isFinite(Range ranks) {
  Wide last = rankOf(largestFloat);
  return ranks.least <= ranks.greatest && ranks.isWithin({-last, last});
}

double valueOf(Wide rank) {
  double magnitude = std::bit_cast<float>(static_cast<int32_t>(rank < 0 ? -rank : rank));
  return rank < 0 ? -magnitude : magnitude;
}

/// The ranks that enclose exact results, and so every rounding of them. A zero is exact.
std::optional<Range> around(double least, double greatest) {
  if (std::max(-least, greatest) >= largestFloat)
    return std::nullopt;
  auto beyond = [](double value, int side) {
    return value == 0 ? 0 : Wide{rankOf(static_cast<float>(value))} + side;
  };
  return Range{beyond(least, -1), beyond(greatest, 1)};
}

} // namespace

std::optional<Range> rangeOfFloat(Kind kind, Range a, Range b) {
  if (kind == Kind::ToFloat)
    return around(static_cast<double>(a.least), static_cast<double>(a.greatest));
  if (!isFinite(a) || !isFinite(b))
    return std::nullopt;
  double low = valueOf(a.least);
  double high = valueOf(a.greatest);
  double otherLow = valueOf(b.least);
  double otherHigh = valueOf(b.greatest);
  switch (kind) {
  case Kind::FloatAdd:
    return around(low + otherLow, high + otherHigh);
  case Kind::FloatMultiply: {
    auto [least, greatest] =
        std::minmax({low * otherLow, low * otherHigh, high * otherLow, high * otherHigh});
    return around(least, greatest);
  }
  case Kind::FloatMin:
    return Range{std::min(a.least, b.least), std::min(a.greatest, b.greatest)};
  case Kind::FloatMax:
    return Range{std::max(a.least, b.least), std::max(a.greatest, b.greatest)};
  case Kind::FloatFloor:
    return Range{rankOf(static_cast<float>(std::floor(low))),
                 rankOf(static_cast<float>(std::floor(high)))};
  default:
    if (std::max(-low, high) > largestInteger)
      return std::nullopt;
    return Range{static_cast<int64_t>(low), static_cast<int64_t>(high)};
  }
}

} // namespace nereid::prover
