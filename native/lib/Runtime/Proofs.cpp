#include "Runtime/Proofs.h"

#include "Prover/Prover.h"

#include <algorithm>

namespace nereid::runtime {

constexpr unsigned rememberedBits = 6;
/// They come first among the inputs.
constexpr unsigned gridAxes = 3;

Proofs::Proofs(const Claims &claims, bool checked)
    : claims(claims), checked(checked),
      inputs{launch_block::gridSlot(0), launch_block::gridSlot(1), launch_block::gridSlot(2)} {
  for (const Term &term : claims.terms) {
    if (term.kind == Term::Kind::Argument)
      inputs.push_back(launch_block::valueSlot(term.number));
    else if (term.kind == Term::Kind::Length)
      inputs.push_back(launch_block::lengthSlot(term.number));
    else if (term.kind == Term::Kind::Wave)
      inputs.push_back(launch_block::waveSlot);
  }
}

void Proofs::prove(const Block &block, Answer &answer) const {
  prover::Prover prover(claims.terms, block.slots);
  bool knowsDivisors = true;
  answer.question.clear();
  answer.reciprocals.clear();
  for (const Reciprocal &reciprocal : claims.reciprocals) {
    prover::Range divisor = prover.rangeOf(reciprocal.divisor);
    knowsDivisors &= divisor.least == divisor.greatest;
    answer.reciprocals.push_back(
        divisor.isWithin({1, INT32_MAX}) ? prover::reciprocalOf(divisor.least) : 0);
  }
  answer.proven.clear();
  for (const Claim &claim : claims.claims)
    answer.proven.push_back((claim.isOfBounds && !checked) ||
                            (knowsDivisors && prover.proves(claim)));
  answer.question.reserve(inputs.size());
  for (unsigned slot : inputs)
    answer.question.push_back(block.slots[slot]);
}

bool Proofs::fits(const Answer &answer, const Block &block, unsigned firstInput) const {
  return !answer.question.empty() &&
         std::equal(inputs.begin() + firstInput, inputs.end(), answer.question.begin() + firstInput,
                    [&](unsigned slot, uint64_t was) { return block.slots[slot] == was; });
}

void Proofs::guessGrid(Block &block) const {
  const Answer *latest = nullptr;
  for (const Answer &answer : answers)
    if (fits(answer, block, gridAxes) && (latest == nullptr || answer.lastUse > latest->lastUse))
      latest = &answer;
  for (unsigned axis = 0; axis < gridAxes; ++axis)
    block.slots[inputs[axis]] = latest != nullptr ? latest->question[axis] : 1;
  // That one program says nothing of the waves that a launch will make.
  if (latest == nullptr)
    block.slots[launch_block::waveSlot] = 0;
}

size_t Proofs::decide(Block &block, char *proven) const {
  if (claims.claims.empty())
    return 0;
  std::lock_guard lock(mutex);
  answers.resize(1U << rememberedBits);
  if (block.slots[launch_block::gridSlot(0)] == 0)
    guessGrid(block);
  uint64_t hash = 0;
  for (unsigned slot : inputs)
    hash = (hash + block.slots[slot]) * 0x9E3779B97F4A7C15;
  Answer &answer = answers[hash >> (64 - rememberedBits)];
  if (!fits(answer, block, 0))
    prove(block, answer);
  answer.lastUse = ++uses;
  for (size_t i = 0; i < claims.reciprocals.size(); ++i)
    block.length(claims.reciprocals[i].argument) = answer.reciprocals[i];
  std::ranges::copy(answer.proven, proven);
  return answer.proven.size();
}

} // namespace nereid::runtime
