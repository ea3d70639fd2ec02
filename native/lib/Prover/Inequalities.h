#pragma once

#include "Prover/LinearForm.h"

#include <vector>

namespace nereid::prover {

/// From `least` to `greatest`, both included.
struct Range {
  Wide least;
  Wide greatest;

  bool isWithin(Range outer) const { return least >= outer.least && greatest <= outer.greatest; }
};

/// What is known of some integer variables: a range for each, and *facts*, which are linear forms
/// that are not negative.
///
/// Adding a multiple of a fact to a form can only make it greater, so the bound of the sum is a
/// bound of the form. With `i` in 0..1023 and the fact `999 - i`, the form `4 * i` is at most
/// `4 * i + 4 * (999 - i)`, which is 3996. The search for such multiples is greedy: it may miss the
/// best bound, but cannot give a wrong one.
class Inequalities {
public:
  /// What is assumed while it lives is forgotten with it.
  class Scope {
  public:
    explicit Scope(Inequalities &known)
        : known(known), assumed(known.assumed.size()), narrowed(known.narrowed.size()) {}
    Scope(const Scope &) = delete;
    ~Scope();

  private:
    Inequalities &known;
    size_t assumed;
    size_t narrowed;
  };

  explicit Inequalities(size_t count)
      : effort(leastEffort + effortForVariable * static_cast<int64_t>(count)), reserve(effort / 2) {
    variables.reserve(count);
  }

  /// Adds the next variable. Its `facts` hold wherever it has a value.
  void define(Range range, std::span<const LinearForm> facts = {});
  /// Each gives false if that contradicts what is known.
  bool assume(const LinearForm &fact);
  bool narrow(uint32_t variable, Range range);
  /// Lets the facts of a variable serve forms in which it does not occur.
  void assumeDefined(uint32_t variable);

  Range rangeOf(uint32_t variable) const { return variables[variable].range; }
  Range rangeOf(const LinearForm &form);
  /// Each stops at the first bound that is good enough.
  bool isAtMost(const LinearForm &form, Wide limit);
  bool isAtLeast(const LinearForm &form, Wide limit);
  /// Uses no facts.
  Range plainRangeOf(const LinearForm &form) const;

  /// Counts one step of work, and gives false once a launch should wait no longer.
  bool spend() { return --effort > 0; }

private:
  static constexpr int64_t leastEffort = 200000;
  static constexpr int64_t effortForVariable = 16;

  struct Variable {
    Range range;
    uint32_t firstFact;
    uint32_t factCount;
  };

  Wide greatest(LinearForm form, Wide enough);
  Wide least(const LinearForm &form, Wide enough);
  std::span<const LinearForm> factsOf(uint32_t variable) const;

  std::vector<Variable> variables;
  std::vector<LinearForm> definingFacts;
  std::vector<LinearForm> assumed;
  /// What each narrowed variable's range was.
  std::vector<std::pair<uint32_t, Range>> narrowed;
  int64_t effort;
  /// Of the effort, what a wider search must leave to the later claims.
  int64_t reserve;
};

} // namespace nereid::prover
