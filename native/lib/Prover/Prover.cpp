#include "Prover/Prover.h"

#include "Artefact/LaunchBlock.h"
#include "Prover/Floats.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

namespace nereid::prover {
namespace {

using Kind = Term::Kind;

Range allOf(const Term &term) {
  Wide half = Wide{1} << (term.width - 1);
  return {-half, half - 1};
}

LinearForm wrapped(const Term &term, Wide value) {
  unsigned spare = 64 - term.width;
  return LinearForm(static_cast<int64_t>(static_cast<uint64_t>(value) << spare) >> spare);
}

template <typename Operation>
Range overCorners(Range a, Range b, Operation apply) {
  auto [least, greatest] = std::minmax({apply(a.least, b.least), apply(a.least, b.greatest),
                                        apply(a.greatest, b.least), apply(a.greatest, b.greatest)});
  return {least, greatest};
}

} // namespace

void Prover::Derived::order(const std::optional<LinearForm> &low,
                            const std::optional<LinearForm> &high, int64_t gap) {
  std::optional<LinearForm> fact = low && high ? high->plus(*low, -1) : std::nullopt;
  if (fact = fact ? fact->plus(LinearForm(-gap)) : fact; fact)
    facts.at(factCount++) = *fact;
}

Prover::Prover(std::span<const Term> terms, const uint64_t *launchBlock)
    : terms(terms), block(launchBlock), known(terms.size()) {
  forms.reserve(terms.size());
  for (uint32_t id = 0; id < terms.size(); ++id) {
    Derived found = derive(id);
    if (!found.form && !found.range.isWithin(allOf(terms[id])))
      found = {.range = allOf(terms[id])};
    // An empty range belongs to a loop with no trips, where any value will do.
    if (!found.form && found.range.least >= found.range.greatest)
      found = {.form = wrapped(terms[id], found.range.least)};
    forms.push_back(found.form.value_or(LinearForm::of(id)));
    known.define(found.form ? allOf(terms[id]) : found.range,
                 {found.facts.data(), found.factCount});
  }
}

Range Prover::rangeOf(uint32_t term) {
  Range all = allOf(terms[term]);
  Range range = known.rangeOf(forms[term]);
  range.least = std::clamp(range.least, all.least, all.greatest);
  return {range.least, std::clamp(range.greatest, range.least, all.greatest)};
}

Prover::Derived Prover::derive(uint32_t id) {
  const Term &term = terms[id];
  auto slot = [&](unsigned number) { return Derived{.form = wrapped(term, block[number])}; };
  switch (term.kind) {
  case Kind::Constant:
    return {.form = LinearForm(term.number)};
  case Kind::Argument:
    return slot(launch_block::valueSlot(term.number));
  case Kind::Length:
    return slot(launch_block::lengthSlot(term.number));
  case Kind::GridSize:
    return slot(launch_block::gridSlot(term.number));
  case Kind::Wave:
    return slot(launch_block::waveSlot);
  case Kind::Index:
    return {.range = {0, rangeOf(term.a).greatest - 1}};
  case Kind::Trip:
    return trip(id);
  case Kind::Add:
  case Kind::Subtract:
    return sum(term);
  case Kind::Multiply:
    return product(term);
  case Kind::Quotient:
    return quotient(id);
  case Kind::Remainder:
    return remainder(id);
  case Kind::And:
  case Kind::Or:
  case Kind::Xor:
    return bitwise(term);
  case Kind::Min:
  case Kind::Max:
    return extreme(id);
  case Kind::Select:
    return selection(term);
  case Kind::ToFloat:
  case Kind::FloatAdd:
  case Kind::FloatMultiply:
  case Kind::FloatMin:
  case Kind::FloatMax:
  case Kind::FloatFloor:
  case Kind::FromFloat:
    return {.range =
                rangeOfFloat(term.kind, rangeOf(term.a), rangeOf(term.b)).value_or(allOf(term))};
  default:
    return {.range = allOf(term)};
  }
}

Prover::Derived Prover::sum(const Term &term) {
  int sign = term.kind == Kind::Add ? 1 : -1;
  if (std::optional<LinearForm> form = forms[term.a].plus(forms[term.b], sign))
    return linear(term, form);
  return {.range = overCorners(rangeOf(term.a), rangeOf(term.b),
                               [&](Wide a, Wide b) { return a + sign * b; })};
}

Prover::Derived Prover::linear(const Term &term, const std::optional<LinearForm> &form) {
  Range all = allOf(term);
  if (!form)
    return {.range = all};
  if (form->isConstant())
    return {.form = wrapped(term, form->constant)};
  bool fits = known.plainRangeOf(*form).isWithin(all) ||
              (known.isAtLeast(*form, all.least) && known.isAtMost(*form, all.greatest));
  return {.form = fits ? form : std::nullopt, .range = all};
}

Prover::Derived Prover::product(const Term &term) {
  const LinearForm &a = forms[term.a];
  const LinearForm &b = forms[term.b];
  if (a.isConstant() || b.isConstant())
    return linear(term,
                  LinearForm().plus(a.isConstant() ? b : a, (a.isConstant() ? a : b).constant));
  return {.range = overCorners(rangeOf(term.a), rangeOf(term.b), std::multiplies())};
}

Prover::Derived Prover::trip(uint32_t id) {
  const Term &term = terms[id];
  Wide step = rangeOf(term.c).least;
  std::optional<LinearForm> distance = forms[term.b].plus(forms[term.a], -1);
  if (step <= 0 || !distance)
    return {.range = allOf(term)};
  Derived found{.range = {0, std::max<Wide>(known.rangeOf(*distance).greatest - 1, 0) / step}};
  found.order(LinearForm().plus(LinearForm::of(id), static_cast<int64_t>(step)), distance, 1);
  return found;
}

Prover::Derived Prover::quotient(uint32_t id) {
  const Term &term = terms[id];
  const LinearForm &dividend = forms[term.a];
  Range x = rangeOf(term.a);
  Range divisor = rangeOf(term.b);
  if (divisor.least <= 0)
    return {.range = allOf(term)};
  Derived found{.range = overCorners(x, divisor, [](Wide a, Wide b) -> Wide {
                  return static_cast<int64_t>(a) / static_cast<int64_t>(b);
                })};
  if (!forms[term.b].isConstant())
    return found;
  int64_t d = forms[term.b].constant;
  if (dividend.commonFactor() % d == 0 && dividend.constant % d == 0)
    return {.form = dividend.dividedBy(d)};
  if (x.least >= 0) {
    std::optional<LinearForm> multiple = LinearForm().plus(LinearForm::of(id), d);
    found.order(multiple, dividend);
    found.order(dividend, multiple, 1 - d);
  }
  return found;
}

Prover::Derived Prover::remainder(uint32_t id) {
  const Term &term = terms[id];
  const LinearForm &dividend = forms[term.a];
  Range x = rangeOf(term.a);
  Range divisor = rangeOf(term.b);
  if (divisor.least <= 0)
    return {.range = allOf(term)};
  Wide most = divisor.greatest - 1;
  Derived found{
      .range = {std::clamp<Wide>(x.least, -most, 0), std::clamp<Wide>(x.greatest, 0, most)}};
  if (x.least < 0)
    return found;
  if (!forms[term.b].isConstant()) {
    found.order(LinearForm::of(id), forms[term.b], 1);
    return found;
  }
  int64_t d = forms[term.b].constant;
  std::optional<LinearForm> exact = dividend.plus(forms[term.c], -d);
  if (exact && (forms[term.c].isConstant() || exact->isConstant()))
    return {.form = exact};
  // Where the dividend moves in steps that divide the divisor, so does the remainder.
  int64_t step = std::gcd(dividend.commonFactor(), d);
  Wide phase = (Wide{dividend.constant % step} + step) % step;
  found.range = {phase, std::min(found.range.greatest, d - step + phase)};
  found.order(exact, LinearForm::of(id));
  found.order(LinearForm::of(id), exact);
  return found;
}

Prover::Derived Prover::bitwise(const Term &term) {
  Range a = rangeOf(term.a);
  Range b = rangeOf(term.b);
  if (forms[term.a].isConstant() && forms[term.b].isConstant())
    return {.form = wrapped(term, term.kind == Kind::And  ? a.least & b.least
                                  : term.kind == Kind::Or ? a.least | b.least
                                                          : a.least ^ b.least)};
  if (term.kind != Kind::And) {
    auto bits = std::bit_width(static_cast<uint64_t>(a.greatest | b.greatest));
    return {.range = a.least < 0 || b.least < 0 ? allOf(term) : Range{0, (Wide{1} << bits) - 1}};
  }
  // Clearing the low bits keeps the order.
  if (b.least == b.greatest && b.least < 0 && std::has_single_bit(static_cast<uint64_t>(-b.least)))
    return {.range = {a.least & b.least, a.greatest & b.least}};
  if (a.least < 0 && b.least < 0)
    return {.range = allOf(term)};
  return {.range = {0, std::min((a.least < 0 ? b : a).greatest, (b.least < 0 ? a : b).greatest)}};
}

Prover::Derived Prover::extreme(uint32_t id) {
  const Term &term = terms[id];
  bool isMin = term.kind == Kind::Min;
  if (std::optional<LinearForm> difference = forms[term.a].plus(forms[term.b], -1)) {
    if (known.isAtMost(*difference, 0))
      return {.form = forms[isMin ? term.a : term.b]};
    if (known.isAtLeast(*difference, 0))
      return {.form = forms[isMin ? term.b : term.a]};
  }
  Derived found{.range = overCorners(rangeOf(term.a), rangeOf(term.b), [&](Wide a, Wide b) {
                  return isMin ? std::min(a, b) : std::max(a, b);
                })};
  for (uint32_t operand : {term.a, term.b})
    isMin ? found.order(LinearForm::of(id), forms[operand])
          : found.order(forms[operand], LinearForm::of(id));
  return found;
}

Prover::Derived Prover::selection(const Term &term) {
  for (bool side : {true, false})
    if (is(term.a, side))
      return {.form = forms[side ? term.b : term.c]};
  Derived found{.range = {allOf(term).greatest, allOf(term).least}};
  for (bool side : {true, false}) {
    Inequalities::Scope scope(known);
    if (!assume(term.a, side))
      continue;
    Range arm = rangeOf(side ? term.b : term.c);
    found.range = {std::min(found.range.least, arm.least),
                   std::max(found.range.greatest, arm.greatest)};
  }
  return found;
}

bool Prover::is(uint32_t condition, bool value) {
  const Term &term = terms[condition];
  if (term.kind == Kind::Constant)
    return (term.number != 0) == value;
  if (!known.spend())
    return false;
  if (term.kind == Kind::Not)
    return is(term.a, !value);
  if (term.kind == Kind::Less) {
    std::optional<LinearForm> difference = forms[term.a].plus(forms[term.b], -1);
    if (difference)
      return value ? known.isAtMost(*difference, -1) : known.isAtLeast(*difference, 0);
    return value ? rangeOf(term.a).greatest < rangeOf(term.b).least
                 : rangeOf(term.a).least >= rangeOf(term.b).greatest;
  }
  return (term.kind == Kind::Both) == value ? is(term.a, value) && is(term.b, value)
                                            : is(term.a, value) || is(term.b, value);
}

bool Prover::assume(uint32_t condition, bool value) {
  const Term &term = terms[condition];
  if (term.kind == Kind::Constant)
    return (term.number != 0) == value;
  if (!known.spend())
    return true;
  if (term.kind == Kind::Not)
    return assume(term.a, !value);
  if (term.kind == Kind::Less) {
    Derived less;
    value ? less.order(forms[term.a], forms[term.b], 1) : less.order(forms[term.b], forms[term.a]);
    return less.factCount == 0 || known.assume(less.facts.front());
  }
  if ((term.kind == Kind::Both) == value)
    return assume(term.a, value) && assume(term.b, value);
  // One of two says something only if the other is ruled out.
  if (is(term.a, !value))
    return assume(term.b, value);
  return !is(term.b, !value) || assume(term.a, value);
}

bool Prover::refine(const Claim &claim) {
  // Operands are earlier terms, so they join the set ahead of the walk.
  std::set<uint32_t, std::greater<>> needed = {claim.given, claim.holds};
  std::vector<uint32_t> variables;
  for (auto next = needed.begin(); next != needed.end() && known.spend(); ++next) {
    uint32_t id = *next;
    const Term &term = terms[id];
    needed.insert({term.a, term.b, term.c});
    if (term.kind < Kind::Less && forms[id].factorOf(id) != 0) {
      variables.push_back(id);
      known.assumeDefined(id);
    }
  }
  return std::all_of(variables.rbegin(), variables.rend(), [&](uint32_t id) {
    Derived found = derive(id);
    Range range = found.form ? known.rangeOf(*found.form) : found.range;
    return !range.isWithin(allOf(terms[id])) || known.narrow(id, range);
  });
}

bool Prover::proves(const Claim &claim) {
  Inequalities::Scope scope(known);
  return !assume(claim.given, true) || is(claim.holds, true) || !refine(claim) ||
         is(claim.holds, true);
}

uint64_t reciprocalOf(uint32_t divisor) {
  uint64_t shift = 31 + std::bit_width(divisor - 1);
  return shift << 32 | ((uint64_t{1} << shift) + divisor - 1) / divisor;
}

} // namespace nereid::prover
