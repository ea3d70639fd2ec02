#pragma once

#include "Artefact/Artefact.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

namespace nereid::sim {

struct ProgramId {
  uint32_t x = 0, y = 0, z = 0;
};

/// Runs the cluster that starts at block `id` to its end, each GPU thread as a fibre of the caller.
/// `entry` is the address of `artefact.entry` and `block` the launch block. The error names the
/// rule of the machine that was broken, the thread and the source line. Thread-safe.
llvm::Error runCluster(void *entry, const Artefact &artefact, const uint64_t *block, ProgramId id);

struct HostSymbol {
  const char *name;
  void *address;
};

/// The simulator's functions that translated code calls.
llvm::ArrayRef<HostSymbol> hostSymbols();

} // namespace nereid::sim
