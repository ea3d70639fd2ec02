#include "Gpu/Emit/Entry.h"

#include "Gpu/Emit/Operations.h"
#include "Gpu/Emit/Polls.h"
#include "Gpu/Emit/Rings.h"
#include "Targets/Instructions.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace nereid::gpu {
namespace {

constexpr unsigned registersInProcessor = 65536;
/// Enough for the copies that the producer makes itself.
constexpr unsigned producerRegisters = 56;
constexpr size_t maxSymbolLength = 200;

/// Profilers show this name. Only few characters are safe in it.
std::string symbolFor(StringRef kernel) {
  std::string symbol = ("nereid_" + kernel.take_front(maxSymbolLength)).str();
  std::ranges::replace_if(symbol, [](char letter) { return !isAlnum(letter); }, '_');
  return symbol;
}

/// Runs `program` for every `blockCount`th program of the grid.
void forEachProgram(Context context, function_ref<void(const Context &)> program) {
  Code &code = context.code;
  Launch &launch = context.launch;
  // The position along x, and along the other two axes together. Neither can overflow.
  auto carry = [&](Value *x, Value *rest) {
    return Registers{code.CreateURem(x, launch.gridSize(0)),
                     code.CreateAdd(rest, code.CreateUDiv(x, launch.gridSize(0)))};
  };
  Variables position(code, carry(context.programIds[0], code.getInt32(0)));
  auto isInGrid = [&] {
    return code.CreateICmpULT(position.get()[1],
                              code.CreateMul(launch.gridSize(1), launch.gridSize(2)));
  };
  code.branch(isInGrid(), [&] {
    code.loop([&] {
      Registers now = position.get();
      context.programIds = {now[0], code.CreateURem(now[1], launch.gridSize(1)),
                            code.CreateUDiv(now[1], launch.gridSize(1))};
      context.team->memory.dirtyAll();
      program(context);
      position.set(carry(code.CreateAdd(now[0], launch.blockCount()), now[1]));
      return isInGrid();
    });
  });
}

void runTeam(const Context &outer, Team team) {
  const Plan &plan = outer.plan;
  tt::FuncOp function = plan.function;
  Values values(plan, team, outer.elements, outer.launch);
  Context context = outer.with(values);
  Polls polls(plan, outer.code);
  context.polls = &polls;
  for (mlir::BlockArgument parameter : function.getArguments())
    if (!parameter.use_empty())
      values.define(parameter, context.launch.scalar(parameter.getArgNumber(),
                                                     context.elements.typeOf(parameter.getType())));
  auto program = [&](const Context &inner) { emitBlock(inner, function.getBody().front()); };
  if (plan.isPersistent())
    forEachProgram(context, program);
  else
    program(context);
  emitDrain(context);
}

/// The producer's warps come after the consumers'.
void runWithProducer(Context context, Team consumers) {
  const Plan &plan = context.plan;
  Code &code = context.code;
  unsigned producerThreads = plan.producer->warps * plan.target.warpSize();
  unsigned threads = consumers.size() + producerThreads;
  unsigned registersAtStart = alignDown(registersInProcessor / threads, 8);
  bool tradesRegisters = plan.producer->warps > 1;
  if (tradesRegisters) {
    Function *entry = code.GetInsertBlock()->getParent();
    entry->addFnAttr("nvvm.maxnreg", std::to_string(registersAtStart));
    entry->addFnAttr("nvvm.minctasm", "1");
  }

  Value *isProducer = code.CreateICmpUGE(consumers.firstInWarp, code.getInt32(consumers.size()));
  code.branch(code.CreateICmpEQ(consumers.id, code.getInt32(consumers.size())), [&] {
    for (unsigned source = 0; source < plan.tileSources.size(); ++source) {
      TileSourceValues host = context.launch.tileSource(source);
      code.branch(code.CreateIsNotNeg(host.pitch),
                  [&] { ptx::prefetchTensorMap(code, host.tensorMap); });
    }
  });
  Rings rings(plan, consumers);
  context.rings = &rings;
  auto produce = [&] {
    if (tradesRegisters)
      ptx::setRegisterLimit(code, producerRegisters, false);
    SharedMemory none(0);
    Context producing = context;
    producing.slice = &plan.producer->slice;
    runTeam(producing, {code, consumers.machine, plan.target, none,
                        code.CreateAnd(consumers.id, producerThreads - 1), Log2_32(producerThreads),
                        2, code.CreateAnd(consumers.firstInWarp, producerThreads - 1)});
  };
  auto consume = [&] {
    if (tradesRegisters)
      ptx::setRegisterLimit(
          code,
          alignDown((registersAtStart * threads - producerRegisters * producerThreads) /
                        consumers.size(),
                    8),
          true);
    consumers.barrier = 1;
    runTeam(context, consumers);
  };
  code.branch(isProducer, produce, consume);
}

void reportTooMuchShared(const Plan &plan, uint64_t needed) {
  mlir::InFlightDiagnostic error = mlir::emitError(plan.function->getLoc())
                                   << "the kernel needs " << needed
                                   << " bytes of shared memory, and " << plan.target.name << " has "
                                   << plan.target.sharedBytes << "; ";
  if (plan.stages > 1)
    error << "lower the stages from " << plan.stages << ", or ";
  error << "use smaller tiles";
}

} // namespace

std::unique_ptr<Module> emit(const Plan &plan, LLVMContext &llvmContext, Artefact &artefact) {
  tt::FuncOp function = plan.function;
  auto module = std::make_unique<Module>("kernel", llvmContext);
  Code code(llvmContext);
  std::unique_ptr<Machine> machine = Machine::create(plan.target, code);
  artefact.entry = symbolFor(function.getName());
  artefact.threads =
      (plan.warps + (plan.producer ? plan.producer->warps : 0)) * plan.target.warpSize();
  Function *entry = machine->createEntry(
      *module, artefact.entry,
      Launch::blockBytes(function.getNumArguments(), plan.tileSources.size()), artefact.threads);
  code.SetInsertPoint(BasicBlock::Create(llvmContext, "entry", entry));
  LineInfo lines(*entry, function.getLoc());
  code.SetCurrentDebugLocation(lines.at(function.getLoc()));

  ElementEmitter elements(code,
                          plan.target.capability != 0 ? ElementEmitter::Flavour::Nvidia
                                                      : ElementEmitter::Flavour::Portable,
                          plan.target.capability);
  Launch launch(code, *machine, function.getNumArguments());
  MapVector<mlir::Operation *, Note> notes;
  Context context{plan, code, elements, launch, lines, notes};
  for (auto [axis, id] : enumerate(context.programIds))
    id = machine->programId(axis);
  SharedMemory memory(plan.target.sharedBytes);
  if (plan.slabBytes != 0)
    memory.take(plan.slabBytes);
  Team team{code, *machine, plan.target, memory, machine->threadId(), plan.threadBits()};
  if (plan.usesWarpGroups())
    team.firstInWarp = machine->uniform(team.id);
  if (plan.producer)
    runWithProducer(context, team);
  else
    runTeam(context, team);
  code.finish();

  artefact.sharedBytes = memory.peak();
  if (memory.peak() > plan.target.sharedBytes) {
    reportTooMuchShared(plan, memory.peak());
    return nullptr;
  }
  artefact.sites = launch.takeSites();
  artefact.tileSources = plan.tileSources;
  artefact.persistent = plan.isPersistent();
  if (auto rereads = function->getAttrOfType<mlir::DenseI32ArrayAttr>(attribute::rereads))
    append_range(artefact.rereadArguments, rereads.asArrayRef());
  function.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    if (notes.contains(op))
      artefact.notes.push_back(notes[op]);
  });
  return module;
}

} // namespace nereid::gpu
