#pragma once

#include "Artefact/Claims.h"
#include "Runtime/Backend.h"

#include <mutex>

namespace nereid::runtime {

/// Decides a kernel's claims launch by launch, and remembers the recent answers. Thread-safe.
class Proofs {
public:
  /// `claims` outlives it. An unchecked kernel takes its accesses to be in bounds.
  Proofs(const Claims &claims, bool checked);

  /// Writes 1 or 0 for each claim, and gives their number. Puts the reciprocals into the block. An
  /// empty grid stands for the last one that went with these arguments, or else for one program.
  size_t decide(Block &block, char *proven) const;

private:
  struct Answer {
    /// What the `inputs` were; empty before the first use.
    std::vector<uint64_t> question;
    std::vector<char> proven;
    std::vector<uint64_t> reciprocals;
    uint64_t lastUse = 0;
  };

  bool fits(const Answer &answer, const Block &block, unsigned firstInput) const;
  void guessGrid(Block &block) const;
  void prove(const Block &block, Answer &answer) const;

  const Claims &claims;
  const bool checked;
  /// The slots of the block that the claims depend on.
  std::vector<unsigned> inputs;
  mutable std::mutex mutex;
  mutable std::vector<Answer> answers;
  mutable uint64_t uses = 0;
};

} // namespace nereid::runtime
