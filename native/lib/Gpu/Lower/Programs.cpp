// How a block's warps share out its programs, and the roles within one.

#include "Gpu/Lower/Buffers.h"
#include "Gpu/Lower/EngineCopy.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Lower/Polls.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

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
      program(context);
      position.set(carry(code.CreateAdd(now[0], launch.blockCount()), now[1]));
      return isInGrid();
    });
  });
}

} // namespace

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
}

// The producer's warps come after the consumers'.
void emitRoles(const Context &context, sched::RolesOp roles) {
  const Schedule &schedule = context.schedule;
  Code &code = context.code;
  Team consumers = *context.team;
  unsigned threads = schedule.threads();
  unsigned producerThreads = threads - consumers.size();
  bool tradesRegisters = roles.getWarps() > 1;
  if (tradesRegisters) {
    Function *entry = code.GetInsertBlock()->getParent();
    entry->addFnAttr("nvvm.maxnreg", std::to_string(registersAtStart(threads)));
    entry->addFnAttr("nvvm.minctasm", "1");
  }

  Value *isProducer = code.CreateICmpUGE(consumers.firstInWarp, code.getInt32(consumers.size()));
  code.branch(code.CreateICmpEQ(consumers.id, code.getInt32(consumers.size())), [&] {
    for (sched::TensorMapOp map : roles->getBlock()->getOps<sched::TensorMapOp>()) {
      TileSourceValues host = context.launch.tileSource(numberOfMap(map));
      code.branch(code.CreateIsNotNeg(host.pitch),
                  [&] { ptx::prefetchTensorMap(code, host.wideMap); });
    }
  });
  context.buffers.setUpRings(context);
  auto produce = [&] {
    if (tradesRegisters)
      ptx::setRegisterLimit(code, producerRegisters, false);
    Context producing = context;
    producing.isProducer = true;
    emitPrograms(producing,
                 {code, consumers.machine, schedule.target,
                  code.CreateAnd(consumers.id, producerThreads - 1), Log2_32(producerThreads), 2,
                  code.CreateAnd(consumers.firstInWarp, producerThreads - 1)},
                 roles.getProducer().front());
  };
  auto consume = [&] {
    if (tradesRegisters)
      ptx::setRegisterLimit(code, schedule.registerLimit(), true);
    consumers.barrier = 1;
    emitPrograms(context, consumers, roles.getConsumer().front());
  };
  code.branch(isProducer, produce, consume);
}

} // namespace nereid::gpu
