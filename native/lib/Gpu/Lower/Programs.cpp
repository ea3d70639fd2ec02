// A block's programs from start to end, and the roles within one.

#include "Gpu/Lower/Buffers.h"
#include "Gpu/Lower/DeferredStore.h"
#include "Gpu/Lower/EngineCopy.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Lower/Persistence.h"
#include "Gpu/Lower/Polls.h"
#include "Gpu/Lower/Shares.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

void defineParameters(const Context &context) {
  for (mlir::BlockArgument parameter : context.schedule.function->getRegion(0).getArguments())
    if (!parameter.use_empty())
      context.values->define(parameter,
                             context.launch.scalar(parameter.getArgNumber(),
                                                   context.elements.typeOf(parameter.getType())));
}

void emitPrograms(const Context &outer, Team team, mlir::Block &body) {
  const Schedule &schedule = outer.schedule;
  Values values(schedule, team, outer.elements, outer.launch);
  Context context = outer.with(values);
  Polls polls(schedule, outer.code);
  context.polls = &polls;
  defineParameters(context);
  auto program = [&](const Context &inner) { emitBlock(inner, body); };
  // Where there are roles, each goes through the programs by itself.
  if (schedule.roles && body.getParentOp() != schedule.roles)
    return program(context);
  // The assembler of driver 535 serialises every `wgmma` if the ways out do not all meet here.
  Code &code = context.code;
  context.end = BasicBlock::Create(code.getContext(), "end", code.GetInsertBlock()->getParent());
  std::optional<DeferredStore> deferred;
  for (sched::DeferOp defer : body.getOps<sched::DeferOp>())
    context.deferred = &deferred.emplace(context, defer);
  std::optional<Shares> shares;
  for (sched::OwnTripsOp own : body.getOps<sched::OwnTripsOp>())
    context.shares = &shares.emplace(context, own);
  if (schedule.function->hasAttr(attribute::persistent))
    forEachProgram(context, program);
  else
    program(context);
  bool mayStopEarly = !context.end->use_empty();
  code.CreateBr(context.end);
  code.SetInsertPoint(context.end);
  // Shared memory has to last as long as any copy to or from it.
  if (mayStopEarly)
    finishThreadCopies(context);
  if (!context.isProducer && schedule.storesByEngine)
    ptx::waitForStoredBoxes(code, 0);
  if (context.isProducer && schedule.drawnPrograms)
    countEndedBlock(context, tt::MemSemantic::Relaxed);
  if (!context.isProducer && shares)
    shares->finish(context);
}

static void prefetchTensorMaps(const Context &context, sched::RolesOp roles) {
  Code &code = context.code;
  // The first thread is busy with the rings.
  code.branch(code.CreateICmpEQ(context.team->id, code.getInt32(context.team->size() - 1)), [&] {
    for (sched::TensorMapOp map : roles->getBlock()->getOps<sched::TensorMapOp>()) {
      TileSourceValues host = context.launch.tileSource(numberOfMap(map));
      code.branch(code.CreateIsNotNeg(host.pitch),
                  [&] { ptx::prefetchTensorMap(code, host.wideMap); });
    }
  });
}

// The producer's warps come after the consumers'.
void emitRoles(const Context &context, sched::RolesOp roles) {
  const Schedule &schedule = context.schedule;
  Code &code = context.code;
  bool tradesRegisters = roles.getWarps() > 1;
  if (tradesRegisters) {
    Function *entry = code.GetInsertBlock()->getParent();
    entry->addFnAttr("nvvm.maxnreg", std::to_string(registersAtStart(schedule.threads())));
    entry->addFnAttr("nvvm.minctasm", "1");
  } else {
    context.team->holdSharedStart();
  }
  Team consumers = *context.team;
  consumers.barrier = ConsumersBarrier;
  unsigned producerThreads = schedule.threads() - consumers.size();

  context.buffers.startCursors(context);
  auto setUp = [&] {
    for (sched::PrefetchBoxesOp prefetch : roles->getBlock()->getOps<sched::PrefetchBoxesOp>())
      emitPrefetchBoxes(context, prefetch);
    prefetchTensorMaps(context, roles);
    context.buffers.setUpRings(context);
  };
  if (!context.buffers.producerStartsFirst())
    setUp();
  auto produce = [&] {
    if (tradesRegisters)
      ptx::setRegisterLimit(code, schedule.producerRegisters(), false);
    Context producing = context;
    producing.isProducer = true;
    Value *firstInWarp =
        code.CreateAnd(consumers.firstInWarp, producerThreads - schedule.target.warpSize());
    emitPrograms(producing,
                 {code, consumers.machine, schedule.target,
                  code.CreateAnd(consumers.id, producerThreads - 1), Log2_32(producerThreads),
                  ProducerBarrier, firstInWarp, consumers.sharedStart},
                 roles.getProducer().front());
    context.buffers.awaitRings(context);
  };
  auto consume = [&] {
    if (context.buffers.producerStartsFirst())
      setUp();
    if (tradesRegisters)
      ptx::setRegisterLimit(code, schedule.registerLimit(), true);
    emitPrograms(context, consumers, roles.getConsumer().front());
  };
  code.branch(code.CreateICmpUGE(consumers.firstInWarp, code.getInt32(consumers.size())), produce,
              consume);
  // Nothing promises that a multicast outlasts the block that has started it.
  if (schedule.clusterBlocks() > 1)
    ptx::meetCluster(code);
}

} // namespace nereid::gpu
