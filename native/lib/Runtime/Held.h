#pragma once

#include "Runtime/Backend.h"

#include <atomic>

namespace nereid::runtime {

struct Module;

/// Something that running work needs. A queue keeps it alive until that work has finished.
struct Held : Pinned, std::enable_shared_from_this<Held> {
  /// The module of its launch that has this tag, if any.
  virtual const Module *moduleTagged(uint32_t tag) const { return nullptr; }

  /// The batch that took hold of it last, which need not do so again.
  mutable std::atomic<uint64_t> batch = 0;
};

} // namespace nereid::runtime
