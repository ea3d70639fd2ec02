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
  if (site.kind == FaultSite::Kind::Assertion)
    return concat(place, "kernel ", signature.name, " failed: ", site.message);

  const char *access = site.kind == FaultSite::Kind::Load    ? "load"
                       : site.kind == FaultSite::Kind::Store ? "store"
                                                             : "atomic";
  std::string text = concat(place, access, " out of bounds in kernel ", signature.name);
  if (fault.argument >= labels.size())
    return text;
  text += concat(": index ", fault.index, " of ", labels[fault.argument]);
  if (block)
    text += concat(", whose length is ", block->length(fault.argument) /
                                             byteSize(signature.parameters[fault.argument].type));
  return text;
}

} // namespace nereid::runtime
