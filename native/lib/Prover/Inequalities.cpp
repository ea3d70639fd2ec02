#include "Prover/Inequalities.h"

#include <algorithm>
#include <utility>

namespace nereid::prover {

/// How many facts one bound may rest on.
constexpr unsigned mostFacts = 8;
constexpr Wide unbounded = Wide{1} << 125;

Inequalities::Scope::~Scope() {
  known.assumed.resize(assumed);
  for (; known.narrowed.size() > narrowed; known.narrowed.pop_back())
    known.variables[known.narrowed.back().first].range = known.narrowed.back().second;
}

void Inequalities::define(Range range, std::span<const LinearForm> facts) {
  variables.emplace_back(range, definingFacts.size(), facts.size());
  definingFacts.insert(definingFacts.end(), facts.begin(), facts.end());
}

std::span<const LinearForm> Inequalities::factsOf(uint32_t variable) const {
  return std::span(definingFacts)
      .subspan(variables[variable].firstFact, variables[variable].factCount);
}

void Inequalities::assumeDefined(uint32_t variable) {
  std::span<const LinearForm> facts = factsOf(variable);
  assumed.insert(assumed.end(), facts.begin(), facts.end());
}

bool Inequalities::narrow(uint32_t variable, Range range) {
  Range &now = variables[variable].range;
  range = {std::max(range.least, now.least), std::min(range.greatest, now.greatest)};
  if (range.least > range.greatest)
    return false;
  narrowed.emplace_back(variable, std::exchange(now, range));
  return true;
}

bool Inequalities::assume(const LinearForm &fact) {
  Range range = plainRangeOf(fact);
  if (range.greatest < 0 || range.least >= 0)
    return range.least >= 0;
  LinearForm reduced = fact.dividedBy(fact.commonFactor());
  if (reduced.parts().size() > 1) {
    assumed.push_back(reduced);
    return true;
  }
  auto [variable, factor] = reduced.parts().front();
  return narrow(variable, factor > 0 ? Range{-Wide{reduced.constant}, unbounded}
                                     : Range{-unbounded, reduced.constant});
}

Range Inequalities::plainRangeOf(const LinearForm &form) const {
  Range range{form.constant, form.constant};
  for (auto [variable, factor] : form.parts()) {
    const Range &own = variables[variable].range;
    range.least += factor * (factor > 0 ? own.least : own.greatest);
    range.greatest += factor * (factor > 0 ? own.greatest : own.least);
  }
  return range;
}

Wide Inequalities::greatest(LinearForm form, Wide enough) {
  Wide bound = plainRangeOf(form).greatest;
  for (unsigned round = 0; round < mostFacts && bound > enough; ++round) {
    std::optional<LinearForm> best;
    auto cancel = [&](LinearForm::Part part, const LinearForm &fact, bool takesTie) {
      int64_t opposed = fact.factorOf(part.variable);
      int64_t times = opposed == 0 ? 0 : -part.factor / opposed;
      std::optional<LinearForm> sum = times > 0 && spend() ? form.plus(fact, times) : std::nullopt;
      if (!sum)
        return;
      Wide candidate = plainRangeOf(*sum).greatest;
      if (candidate < bound || (candidate == bound && takesTie && !best)) {
        bound = candidate;
        best = sum;
      }
    };
    for (LinearForm::Part part : form.parts()) {
      for (const LinearForm &fact : assumed)
        cancel(part, fact, false);
      // A variable's own facts lead to earlier variables, so ties cannot go round in circles.
      for (const LinearForm &fact : factsOf(part.variable))
        cancel(part, fact, true);
    }
    if (!best)
      break;
    form = *best;
  }
  return bound;
}

bool Inequalities::isAtMost(const LinearForm &form, Wide limit) {
  if (greatest(form, limit) <= limit)
    return true;
  // A mask may bound a quotient of the index, so the first step can look like a loss.
  for (LinearForm::Part part : form.parts()) {
    for (const LinearForm &fact : assumed) {
      int64_t opposed = fact.factorOf(part.variable);
      int64_t times = opposed == 0 || effort < reserve ? 0 : -part.factor / opposed;
      std::optional<LinearForm> sum = times > 0 && spend() ? form.plus(fact, times) : std::nullopt;
      if (sum && greatest(*sum, limit) <= limit)
        return true;
    }
  }
  return false;
}

bool Inequalities::isAtLeast(const LinearForm &form, Wide limit) {
  std::optional<LinearForm> negated = LinearForm().plus(form, -1);
  return negated ? isAtMost(*negated, -limit) : plainRangeOf(form).least >= limit;
}

Wide Inequalities::least(const LinearForm &form, Wide enough) {
  std::optional<LinearForm> negated = LinearForm().plus(form, -1);
  return negated ? -greatest(*negated, -enough) : plainRangeOf(form).least;
}

Range Inequalities::rangeOf(const LinearForm &form) {
  if (form.isConstant())
    return {form.constant, form.constant};
  return {least(form, unbounded), greatest(form, -unbounded)};
}

} // namespace nereid::prover
