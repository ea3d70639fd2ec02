#include "Runtime/Module.h"

#include "Service/Failure.h"

namespace nereid::runtime {

Module::Module(Backend &backend, std::shared_ptr<const Artefact> code,
               std::vector<std::string> argumentLabels)
    : artefact(std::move(code)), labels(std::move(argumentLabels)) {
  size_t blockBytes = launch_block::tileSourcesOffset(launch_block::slotCount(labels.size())) +
                      artefact->tileSources.size() * sizeof(launch_block::TileSourceSlots);
  if (blockBytes > sizeof(Block))
    fail(Failure::Compile, "kernel ", artefact->signature.name, " needs ", blockBytes,
         " bytes of parameters, and the limit is ", sizeof(Block), "; use fewer arguments");
  program = backend.load(*artefact);
  for (const Artefact &helper : artefact->helpers)
    helpers.push_back(backend.load(helper));
}

std::string Module::describe(const launch_block::FaultRecord &fault, const Block *block) const {
  const Signature &signature = artefact->signature;
  if (fault.site > artefact->sites.size())
    return concat("kernel ", signature.name, " faulted");
  const FaultSite &site = artefact->sites[fault.site - 1];
  std::string place = concat(site.file, ":", site.line, ": ");
  auto inElement = [](int64_t element) { return concat(", in element ", element); };
  if (site.kind == FaultSite::Kind::Assertion)
    return concat(place, "kernel ", signature.name, " failed: ", site.message,
                  site.namesElement ? inElement(fault.index) : "", site.callers);

  unsigned argument = fault.argument;
  std::string index = concat("index ", fault.index);
  std::string ending;
  if (site.namesElement) {
    using launch_block::ElementFault;
    uint64_t element = static_cast<uint64_t>(fault.index) >> 32 | uint64_t{argument >> 8} << 32;
    auto low = static_cast<int32_t>(fault.index);
    argument &= 0xFF;
    index = low == ElementFault::noIndex ? "an index" : concat("index ", low);
    if (element != ElementFault::noElement)
      ending = inElement(static_cast<int64_t>(element));
  }
  const char *access = site.kind == FaultSite::Kind::Load    ? "load"
                       : site.kind == FaultSite::Kind::Store ? "store"
                                                             : "atomic";
  std::string text = concat(place, access, " out of bounds in kernel ", signature.name);
  if (argument < labels.size()) {
    text += concat(": ", index, " of ", labels[argument]);
    if (block)
      text += concat(", whose length is ",
                     block->length(argument) / byteSize(signature.parameters[argument].type));
  }
  return text + ending + site.callers;
}

} // namespace nereid::runtime
