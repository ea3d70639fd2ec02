#pragma once

#include "Artefact/Signature.h"

#include <optional>

namespace nereid {

struct Source {
  std::string text;
  /// Names the text in diagnostics.
  std::string fileName;
  /// Empty picks the only public function.
  std::string kernel;
};

/// The predicates that one compiled form of a kernel relies on.
struct Variant {
  /// One for each parameter.
  std::vector<ArgumentFacts> arguments;
  /// Whether each of the signature's claims holds. Those past the end do not.
  std::vector<uint8_t> proven;

  bool operator==(const Variant &) const = default;
};

/// Everything that a compilation depends on.
struct Request {
  Source source;
  /// `cpu`, `sm_80`, `sm_90a`, ...
  std::string target;
  /// Makes host code that runs the GPU target's threads on the simulator.
  bool simulated = false;
  unsigned warps = 4;
  /// Zero leaves the depth of the pipeline to the compiler.
  unsigned stages = 0;
  bool checked = true;
  /// The shared memory that the card gives one program. Zero means the target's usual limit.
  unsigned sharedBytesLimit = 0;
  /// The experimental passes that are to run too, with commas between them.
  std::string experiments{};
  /// Absent means the variant that the text's hints allow, with every claim assumed. That is only
  /// for people to read. One with no arguments takes the hints, and assumes no claim.
  std::optional<Variant> variant;
};

} // namespace nereid
