#include "Gpu/Lower/Entry.h"

#include "Dialect/Padding.h"
#include "Gpu/Lower/Buffers.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Lower/Shares.h"
#include "Targets/Instructions.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace nereid::gpu {
namespace {

constexpr size_t maxSymbolLength = 200;

/// Profilers show this name. Only few characters are safe in it.
std::string symbolFor(StringRef kernel) {
  std::string symbol = ("nereid_" + kernel.take_front(maxSymbolLength)).str();
  std::ranges::replace_if(symbol, [](char letter) { return !isAlnum(letter); }, '_');
  return symbol;
}

TileSource sourceOf(sched::TensorMapOp map, SmallVectorImpl<StringRef> &helpers) {
  TileSource source{.argument = map.getArgument(),
                    .elementBytes = map.getElementBytes(),
                    .boxWidth = map.getBoxWidth(),
                    .boxRows = map.getBoxRows()};
  for (ArrayRef<int64_t> term : map.getPitch().getAsRange<mlir::DenseI64ArrayAttr>())
    source.pitch.push_back({term.front(), {term.begin() + 1, term.end()}});
  if (!map.getRepack())
    return source;
  if (!is_contained(helpers, *map.getRepack()))
    helpers.push_back(*map.getRepack());
  source.repack = {.helper =
                       static_cast<unsigned>(find(helpers, *map.getRepack()) - helpers.begin()),
                   .tileLines = static_cast<unsigned>(map.getRepackTile()->front()),
                   .tileWidth = static_cast<unsigned>(map.getRepackTile()->back()),
                   .transposes = map.getTransposes(),
                   .always = map.getTransposes() || map.getConverts()};
  return source;
}

void reportTooMuchShared(const Schedule &schedule, uint64_t needed) {
  mlir::InFlightDiagnostic error = mlir::emitError(schedule.function->getLoc())
                                   << "the kernel needs " << needed
                                   << " bytes of shared memory, and " << schedule.target.name
                                   << " has " << schedule.target.sharedBytes << "; ";
  if (unsigned stages = stagesOf(schedule.function); stages > 1)
    error << "lower the stages from " << stages << ", or ";
  error << "use smaller tiles" << padding::remarkOn(schedule.function);
}

} // namespace

std::unique_ptr<Module> lower(tt::FuncOp function, LLVMContext &llvmContext, Artefact &artefact,
                              SmallVectorImpl<StringRef> &helpers) {
  Schedule schedule(function);
  artefact.sharedBytes = attribute::number(function, attribute::sharedUsed);
  if (artefact.sharedBytes > schedule.target.sharedBytes) {
    reportTooMuchShared(schedule, artefact.sharedBytes);
    return nullptr;
  }
  for (sched::TensorMapOp map : function.getOps<sched::TensorMapOp>())
    artefact.tileSources.push_back(sourceOf(map, helpers));
  auto module = std::make_unique<Module>("kernel", llvmContext);
  Code code(llvmContext);
  std::unique_ptr<Machine> machine = Machine::create(schedule.target, code);
  artefact.entry = symbolFor(function.getName());
  artefact.threads = schedule.threads();
  artefact.clusterBlocks = schedule.clusterBlocks();
  artefact.handOverBytes = handOverBytes(schedule);
  Launch launch(code, *machine, function.getNumArguments(), artefact.tileSources.size());
  Function *entry = machine->createEntry(
      *module, artefact.entry, launch.blockBytes(artefact.handOverBytes != 0), artefact.threads);
  if (artefact.clusterBlocks > 1)
    ptx::requireClusters(*entry, artefact.clusterBlocks);
  if (unsigned blocks = attribute::number(function, attribute::residentBlocks))
    entry->addFnAttr("nvvm.minctasm", std::to_string(blocks));
  code.SetInsertPoint(BasicBlock::Create(llvmContext, "entry", entry));
  LineInfo lines(*entry, function.getLoc());
  code.SetCurrentDebugLocation(lines.at(function.getLoc()));

  ElementEmitter elements(code,
                          schedule.target.capability != 0 ? ElementEmitter::Flavour::Nvidia
                                                          : ElementEmitter::Flavour::Portable,
                          schedule.target.capability);
  Buffers buffers;
  std::map<unsigned, Note> notes;
  Context context{schedule, code, elements, launch, lines, buffers, notes};
  for (auto [axis, id] : enumerate(context.programIds))
    id = machine->programId(axis);
  Team team{code, *machine, schedule.target, machine->threadId(), schedule.threadBits()};
  if (schedule.usesWarpGroups || schedule.roles)
    team.firstInWarp = machine->uniform(team.id);
  awaitEarlierLaunch(context, team);
  emitPrograms(context, team, function.getBody().front());
  code.finish();

  artefact.sites = launch.takeSites();
  artefact.persistent = function->hasAttr(attribute::persistent);
  artefact.drawsPrograms = schedule.drawnPrograms != nullptr;
  if (auto rereads = function->getAttrOfType<mlir::DenseI32ArrayAttr>(attribute::rereads))
    append_range(artefact.rereadArguments, rereads.asArrayRef());
  append_range(artefact.notes, make_second_range(notes));
  return module;
}

} // namespace nereid::gpu
