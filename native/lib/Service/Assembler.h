#pragma once

#include "Artefact/Artefact.h"
#include "Artefact/Request.h"

#include <optional>

namespace nereid::service {

/// The artefact as a cubin, by `ptxas`; as an AMD code object, by `ld.lld`; or as a host object.
std::string assemble(const Artefact &artefact);

/// What one GPU thread needs.
struct ThreadUsage {
  unsigned registers = 0;
  /// Spilled registers and arrays.
  unsigned localBytes = 0;
  /// What the assembler has said of the code's speed, a line for each remark.
  std::vector<std::string> remarks{};
};

/// The lines of an NVIDIA assembler's log that are more than statistics.
std::vector<std::string> remarksIn(std::string_view log);

/// Asks `ptxas`, or reads AMD's assembly. Absent for host code, and for PTX without `ptxas`.
std::optional<ThreadUsage> estimateUsage(const Request &request, const Artefact &artefact);

} // namespace nereid::service
