#include "Runtime/Report.h"

#include "Service/Failure.h"

namespace nereid::runtime {

/// The simulator runs the same variant as a card, but its artefact is code for the host.
static std::optional<service::ThreadUsage> usageOnCard(const Kernel &kernel, Request request) {
  request.simulated = false;
  return service::estimateUsage(request, *kernel.artefactFor(request));
}

std::string report(const Kernel &kernel, const Request &request, const Program *loaded) {
  std::shared_ptr<const Artefact> artefact = kernel.artefactFor(request);
  std::string text = concat("kernel ", kernel.signature.name, " for ", artefact->target,
                            request.checked ? ", checked\n" : ", unchecked\n");
  auto row = [&text](std::string name, const auto &...parts) {
    name.resize(15, ' ');
    text += concat("  ", name, parts..., "\n");
  };
  row("variant", request.variant
                     ? describeVariant(*request.variant, nullptr, kernel.signature, kernel.labels)
                     : "what the text's hints allow, where the host proves all that it may");
  if (artefact->target == "cpu") {
    row("workspace", artefact->sharedBytes, " bytes");
  } else {
    row("threads", artefact->threads, artefact->persistent ? ", in persistent blocks" : "");
    row("shared memory", artefact->sharedBytes, " bytes");
    if (std::optional<service::ThreadUsage> usage =
            loaded && loaded->usage ? loaded->usage : usageOnCard(kernel, request)) {
      row("registers", usage->registers, " a thread");
      row("spills", usage->localBytes, " bytes of local memory a thread");
      for (const std::string &remark : usage->remarks)
        row("assembler", remark);
    } else {
      row("registers", "known on a card, or with ptxas on the PATH");
    }
    if (loaded && loaded->usage)
      row("occupancy", loaded->residentBlocks, " blocks at once");
  }
  for (const Note &note : artefact->notes) {
    text += concat(note.file, ":", note.line, ": ", note.operation, ": ", note.instruction, "\n");
    if (!note.reason.empty())
      text += concat("  no faster way: ", note.reason, "\n");
  }
  return text;
}

} // namespace nereid::runtime
