#pragma once

#include "Runtime/Held.h"

namespace nereid::runtime {

/// One variant of a kernel, loaded on one device.
struct Module : Held {
  /// `labels` is how messages refer to each argument.
  Module(Backend &backend, std::shared_ptr<const Artefact> artefact,
         std::vector<std::string> labels);

  /// `block` is that of the launch that faulted, or null if that is not known.
  std::string describe(const launch_block::FaultRecord &fault, const Block *block) const;

  const std::shared_ptr<const Artefact> artefact;
  const std::vector<std::string> labels;
  std::unique_ptr<Program> program;
  std::vector<std::unique_ptr<Program>> helpers;
};

} // namespace nereid::runtime
