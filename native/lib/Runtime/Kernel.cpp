#include "Runtime/Kernel.h"

#include "Artefact/Encoding.h"
#include "Service/Envelope.h"
#include "Service/Failure.h"
#include "Service/Service.h"

#include <bit>
#include <chrono>

namespace nereid::runtime {
namespace {

constexpr unsigned mostWarps = 32;
constexpr unsigned mostStages = 16;
/// Of the variants that differ only in which claims hold.
constexpr unsigned mostSiblings = 4;

constexpr Envelope savedEnvelope{"nereid kernel\n", 1};

struct SavedKernel {
  Kernel::Definition definition;
  std::string build;
  /// An encoded `SavedCode`, which only that build can read.
  std::string code;
};

struct SavedCode {
  Signature signature;
  std::vector<std::string> keys;
  std::vector<Artefact> artefacts;
};

Source sourceOf(const Kernel::Definition &definition) {
  return {definition.text, definition.fileName, definition.name};
}

std::vector<std::string> labelsFor(const Kernel::Definition &definition,
                                   const Signature &signature) {
  std::vector<std::string> labels = definition.labels;
  labels.resize(signature.parameters.size());
  for (size_t i = 0; i < labels.size(); ++i)
    if (const std::string &name = signature.parameters[i].name; labels[i].empty())
      labels[i] = concat("argument ", i + 1, name.empty() ? "" : concat(" (", name, ")"));
  return labels;
}

} // namespace

Kernel::Kernel(Definition given, Signature found)
    : definition(std::move(given)), signature(std::move(found)),
      labels(labelsFor(definition, signature)), selector(signature, definition.checked) {}

std::unique_ptr<Kernel> Kernel::create(Definition definition) {
  if (definition.warps > mostWarps || !std::has_single_bit(definition.warps))
    fail(Failure::Compile, "warps must be 1, 2, 4, 8, 16 or 32, not ", definition.warps);
  if (definition.stages > mostStages)
    fail(Failure::Compile, "stages must be from 1 to ", mostStages, ", not ", definition.stages);
  if (definition.text.size() > limits::textBytes)
    fail(Failure::Compile, definition.fileName, ": the text is over the limit of ",
         limits::textBytes >> 20, " MiB");
  Signature signature = service::inspect(sourceOf(definition));
  return std::unique_ptr<Kernel>(new Kernel(std::move(definition), std::move(signature)));
}

std::unique_ptr<Kernel> Kernel::restore(std::string_view bytes) {
  std::optional<SavedKernel> saved = decode<SavedKernel>(savedEnvelope.open(bytes).value_or(""));
  if (!saved)
    fail(Failure::Argument, "these bytes are not a saved kernel: they are damaged, cut short, or "
                            "from a later version of Nereid");
  std::optional<SavedCode> code =
      saved->build == buildId() ? decode<SavedCode>(saved->code) : std::nullopt;
  if (!code)
    return create(std::move(saved->definition));
  std::unique_ptr<Kernel> kernel(new Kernel(std::move(saved->definition), code->signature));
  for (size_t i = 0; i < code->keys.size(); ++i)
    kernel->artefacts[code->keys[i]] = std::make_shared<Artefact>(std::move(code->artefacts.at(i)));
  return kernel;
}

std::string Kernel::save() const {
  SavedCode code{.signature = signature};
  std::lock_guard lock(mutex);
  for (const auto &[key, artefact] : artefacts) {
    code.keys.push_back(key);
    code.artefacts.push_back(*artefact);
  }
  return savedEnvelope.seal(encode(SavedKernel{definition, buildId(), encode(code)}));
}

Kernel::Entry &Kernel::entryFor(const Backend &backend, Block &block) const {
  VariantSelector::KeyStorage storage;
  block.slots[launch_block::waveSlot] = backend.splitsPrograms ? backend.processors : 0;
  VariantSelector::Key key = selector.select(block, backend.kind != Backend::Kind::Cpu, storage);
  size_t facts = signature.parameters.size();
  std::lock_guard lock(mutex);
  unsigned siblings = 0;
  Entry *weaker = nullptr;
  for (Entry &entry : entries) {
    if (entry.backend != &backend || !entry.key.starts_with(key.substr(0, facts)))
      continue;
    if (entry.key == key)
      return entry;
    ++siblings;
    if (!weaker && std::ranges::equal(entry.key, key, std::less_equal()))
      weaker = &entry;
  }
  // Sizes must not lead to one compilation after another.
  if (siblings >= mostSiblings && weaker)
    return *weaker;
  if (siblings >= mostSiblings)
    std::fill(storage.begin() + facts, storage.end(), 0);
  return entries.emplace_back(&backend, std::string(key));
}

const Module &Kernel::select(Backend &backend, Block &block) const {
  Entry &entry = entryFor(backend, block);
  if (const Module *ready = entry.ready)
    return *ready;

  std::lock_guard making(entry.making);
  if (!entry.module) {
    auto start = std::chrono::steady_clock::now();
    bool wasCached = false;
    entry.module =
        std::make_shared<Module>(backend, artefactFor(requestFor(entry), &wasCached), labels);
    std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
    std::lock_guard lock(mutex);
    entry.reason = reasonFor(entry);
    compilations.push_back({backend.name.c_str(), entry.reason.c_str(), time.count(), wasCached});
    entry.ready = entry.module.get();
  }
  return *entry.module;
}

std::string Kernel::reasonFor(const Entry &entry) const {
  for (auto other = entries.rbegin(); other != entries.rend(); ++other)
    if (other->backend == entry.backend && other->ready) {
      Variant earlier = selector.variantOf(other->key);
      return describeVariant(selector.variantOf(entry.key), &earlier, signature, labels);
    }
  return "first use";
}

Request Kernel::request() const {
  const char *experiments = std::getenv("NEREID_EXPERIMENTS");
  return {.source = sourceOf(definition),
          .target = definition.target,
          .warps = definition.warps,
          .stages = definition.stages,
          .checked = definition.checked,
          .experiments = experiments ? experiments : ""};
}

Request Kernel::request(const Backend &backend, Block &block) const {
  return requestFor(entryFor(backend, block));
}

Request Kernel::requestFor(const Entry &entry) const {
  const Backend &backend = *entry.backend;
  Request request = this->request();
  if (request.target.empty())
    request.target = backend.target;
  else if (!backend.runs(request.target))
    fail(Failure::Compile, backend.name, " cannot run code for target ", request.target,
         "; its best target is ", backend.target);
  request.simulated = backend.kind == Backend::Kind::Simulator;
  request.sharedBytesLimit = backend.sharedBytesLimit;
  request.variant = selector.variantOf(entry.key);
  return request;
}

std::shared_ptr<const Artefact> Kernel::artefactFor(const Request &request, bool *wasCached) const {
  std::string key = service::keyOf(request);
  std::unique_lock lock(mutex);
  bool cached = artefacts.contains(key);
  if (!cached) {
    lock.unlock();
    service::Compiled compiled = service::compile(request);
    cached = compiled.wasCached;
    lock.lock();
    artefacts.try_emplace(key, std::make_shared<Artefact>(std::move(compiled.artefact)));
  }
  if (wasCached)
    *wasCached = cached;
  return artefacts[key];
}

const nereid_compilation *Kernel::compilation(size_t index) const {
  std::lock_guard lock(mutex);
  return index < compilations.size() ? &compilations[index] : nullptr;
}

} // namespace nereid::runtime
