#include "Prover/LinearForm.h"

#include <numeric>

namespace nereid::prover {

/// So that no value of a form overflows `Wide`.
constexpr int64_t largestFactor = int64_t{1} << 56;

LinearForm LinearForm::of(uint32_t variable) {
  LinearForm form;
  form.stored[form.count++] = {variable, 1};
  return form;
}

std::optional<LinearForm> LinearForm::plus(const LinearForm &other, int64_t times) const {
  LinearForm sum;
  if (__builtin_add_overflow(constant, Wide{other.constant} * times, &sum.constant))
    return std::nullopt;
  for (unsigned i = 0, j = 0; i < count || j < other.count;) {
    uint32_t variable = std::min(i < count ? stored[i].variable : UINT32_MAX,
                                 j < other.count ? other.stored[j].variable : UINT32_MAX);
    Wide factor = 0;
    if (i < count && stored[i].variable == variable)
      factor += stored[i++].factor;
    if (j < other.count && other.stored[j].variable == variable)
      factor += Wide{other.stored[j++].factor} * times;
    if (factor == 0)
      continue;
    if (sum.count == sum.stored.size() || factor > largestFactor || factor < -largestFactor)
      return std::nullopt;
    sum.stored[sum.count++] = {variable, static_cast<int64_t>(factor)};
  }
  return sum;
}

LinearForm LinearForm::dividedBy(int64_t divisor) const {
  LinearForm quotient = *this;
  quotient.constant = constant / divisor - (constant % divisor < 0 ? 1 : 0);
  for (unsigned i = 0; i < count; ++i)
    quotient.stored[i].factor /= divisor;
  return quotient;
}

int64_t LinearForm::commonFactor() const {
  int64_t common = 0;
  for (unsigned i = 0; i < count && common != 1; ++i)
    common = std::gcd(common, stored[i].factor);
  return common;
}

int64_t LinearForm::factorOf(uint32_t variable) const {
  for (const Part &part : parts())
    if (part.variable == variable)
      return part.factor;
  return 0;
}

} // namespace nereid::prover
