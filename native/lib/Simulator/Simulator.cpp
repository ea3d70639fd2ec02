#include "Simulator/Simulator.h"

#include "Simulator/Instructions/Operations.h"
#include "Simulator/Machine/Cluster.h"

namespace nereid::sim {
namespace {

void execute(const Instruction *instruction, uint64_t *slots, uint32_t enabled) {
  static const Operation *const table = operations().data();
  if (enabled == 0)
    return;
  Thread &thread = Cluster::runningThread();
  thread.instruction = instruction;
  thread.slots = slots;
  table[instruction->form.operation].run(thread);
}

} // namespace

llvm::Error runCluster(void *entry, const Artefact &artefact, const uint64_t *block, ProgramId id) {
  thread_local const auto cluster = std::make_unique<Cluster>();
  return cluster->run(*static_cast<const KernelImage *>(entry), artefact, block, id);
}

llvm::ArrayRef<HostSymbol> hostSymbols() {
  static const HostSymbol symbols[] = {{executeSymbol, reinterpret_cast<void *>(execute)}};
  return symbols;
}

} // namespace nereid::sim
