#pragma once

#include "Runtime/Module.h"
#include "Runtime/Variants.h"

#include <nereid/nereid.h>

#include <deque>
#include <map>
#include <mutex>

namespace nereid::runtime {

/// Text and options, with the variants that have been compiled from them. Thread-safe.
class Kernel {
public:
  /// Saved kernels hold these fields in this order.
  struct Definition {
    std::string text;
    std::string fileName;
    std::string name;
    /// Empty means each device's best.
    std::string target;
    /// Empty, or how messages refer to each argument.
    std::vector<std::string> labels;
    uint32_t warps = 4;
    uint32_t stages = 0;
    bool checked = true;
  };

  static std::unique_ptr<Kernel> create(Definition definition);
  static std::unique_ptr<Kernel> restore(std::string_view saved);
  std::string save() const;

  /// The variant for the grid and the arguments in a block. It lives as long as the kernel.
  const Module &select(Backend &backend, Block &block) const;

  /// For the kernel's own target, and the variant that the text's hints allow.
  Request request() const;
  Request request(const Backend &backend, Block &block) const;
  std::shared_ptr<const Artefact> artefactFor(const Request &request,
                                              bool *wasCached = nullptr) const;

  /// Null past the last one. It lives as long as the kernel.
  const nereid_compilation *compilation(size_t index) const;

  const Definition definition;
  const Signature signature;
  const std::vector<std::string> labels;

private:
  struct Entry {
    const Backend *backend;
    std::string key;
    /// Held while compiling, so that threads that need one variant compile it once.
    std::mutex making;
    std::shared_ptr<const Module> module;
    std::string reason;
    std::atomic<const Module *> ready;
  };

  Kernel(Definition definition, Signature signature);
  Entry &entryFor(const Backend &backend, Block &block) const;
  Request requestFor(const Entry &entry) const;
  std::string reasonFor(const Entry &entry) const;

  const VariantSelector selector;
  mutable std::mutex mutex;
  mutable std::deque<Entry> entries;
  mutable std::deque<nereid_compilation> compilations;
  /// By `service::keyOf`.
  mutable std::map<std::string, std::shared_ptr<const Artefact>> artefacts;
};

} // namespace nereid::runtime
