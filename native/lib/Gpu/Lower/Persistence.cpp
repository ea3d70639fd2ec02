#include "Gpu/Lower/Persistence.h"

#include "Gpu/Lower/Buffers.h"
#include "Gpu/Lower/Shares.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// The counter has the programs drawn in its low bits, and above them the blocks that have ended.
constexpr uint64_t oneEndedBlock = uint64_t{1} << 48;

Value *updateCounter(const Context &context, tt::RMWOp kind, uint64_t operand,
                     tt::MemSemantic order = tt::MemSemantic::Relaxed) {
  Code &code = context.code;
  AtomicForm form{.kind = kind,
                  .element = mlir::IntegerType::get(context.schedule.function->getContext(), 64),
                  .order = order};
  return context.team->machine
      .atomic(form, context.launch.counter(), code.getTrue(), code.getInt64(operand))
      .front();
}

// A position is that along x, and that along the other two axes together. Neither can overflow.

Registers positionOf(const Context &context, Value *number) {
  Code &code = context.code;
  Value *width = code.CreateZExt(context.launch.gridSize(0), number->getType());
  return {code.CreateTrunc(code.CreateURem(number, width), code.getInt32Ty()),
          code.CreateTrunc(code.CreateUDiv(number, width), code.getInt32Ty())};
}

/// The same, where it delays a block's first load. Most grids are wide enough to need no division.
Registers earlyPositionOf(const Context &context, Value *number) {
  Code &code = context.code;
  Value *width = context.launch.gridSize(0);
  Value *wraps = code.CreateICmpEQ(number, width);
  Variables position(code, {code.choose(wraps, code.getInt32(0), number),
                            code.CreateZExt(wraps, code.getInt32Ty())});
  code.branch(code.CreateICmpUGT(number, width),
              [&] { position.set(positionOf(context, number)); });
  return position.get();
}

Registers addPositions(const Context &context, const Registers &a, const Registers &b) {
  Code &code = context.code;
  Value *width = context.launch.gridSize(0);
  Value *x = code.CreateAdd(a[0], b[0]);
  Value *carries = code.CreateICmpUGE(x, width);
  return {code.choose(carries, code.CreateSub(x, width), x),
          code.CreateAdd(code.CreateAdd(a[1], b[1]), code.CreateZExt(carries, x->getType()))};
}

Registers drawPosition(const Context &context) {
  Code &code = context.code;
  return context.buffers.tellAll(
      context, sched::RingOp(context.schedule.drawnPrograms), sizeof(uint64_t), [&] {
        Value *drawn = code.CreateAnd(updateCounter(context, tt::RMWOp::Add, 1), oneEndedBlock - 1);
        Value *blocks = code.CreateZExt(context.launch.blockCount(), drawn->getType());
        return positionOf(context, code.CreateAdd(drawn, blocks));
      });
}

Value *isInGrid(const Context &context, const Registers &position) {
  Launch &launch = context.launch;
  return context.code.CreateICmpULT(position[1],
                                    context.code.CreateMul(launch.gridSize(1), launch.gridSize(2)));
}

std::array<Value *, 3> idsAt(const Context &context, const Registers &position) {
  Value *height = context.launch.gridSize(1);
  return {position[0], context.code.CreateURem(position[1], height),
          context.code.CreateUDiv(position[1], height)};
}

Registers choosePosition(Code &code, Value *condition, const Registers &a, const Registers &b) {
  return {code.choose(condition, a[0], b[0]), code.choose(condition, a[1], b[1])};
}

/// The second block of a pair has the program that follows the first's.
void findPartner(Context &context, const Registers &own) {
  Code &code = context.code;
  Registers before = {code.plus(context.launch.gridSize(0), -1), code.getInt32(-1)};
  Registers partner = addPositions(context, own,
                                   choosePosition(code, context.launch.leadsPair(),
                                                  {code.getInt32(1), code.getInt32(0)}, before));
  context.hasPartner = isInGrid(context, partner);
  context.partnerIds = idsAt(context, choosePosition(code, context.hasPartner, partner, own));
}

} // namespace

void forEachProgram(Context context, function_ref<void(const Context &)> program) {
  Code &code = context.code;
  Shares *shares = context.shares;
  bool isPaired = context.schedule.clusterBlocks() > 1;
  Variables position(code, earlyPositionOf(context, shares ? shares->firstProgram(context)
                                                           : context.programIds[0]));
  Registers stride = earlyPositionOf(context, context.launch.blockCount());
  auto runNext = [&] {
    Registers now = position.get();
    context.programIds = idsAt(context, now);
    if (isPaired)
      findPartner(context, now);
    if (context.schedule.drawnPrograms) {
      program(context);
      position.set(drawPosition(context));
      // Unlike `isInGrid`, this keeps no product in a register for as long as a program runs.
      return code.CreateICmpULT(idsAt(context, position.get())[2], context.launch.gridSize(2));
    }
    position.set(addPositions(context, now, stride));
    context.isLastProgram = code.CreateNot(isInGrid(context, position.get()));
    if (!shares) {
      program(context);
      return isInGrid(context, position.get());
    }
    Variables isLast(code, context.isLastProgram);
    Value *number = code.CreateAdd(now[0], code.CreateMul(now[1], context.launch.gridSize(0)));
    shares->begin(context, number, [&](Value *next, Value *hasNone) {
      position.set(positionOf(context, next));
      isLast.set(hasNone);
    });
    context.isLastProgram = isLast.only();
    shares->run(context, [&] { program(context); });
    return code.CreateNot(context.isLastProgram);
  };
  // An odd number of programs may leave the last block with none.
  if (isPaired)
    code.branch(isInGrid(context, position.get()), [&] { code.loop(runNext); });
  else
    code.loop(runNext);
}

void countEndedBlock(const Context &context, tt::MemSemantic order, Code::Body ifLast) {
  Code &code = context.code;
  code.branch(code.CreateIsNull(context.team->id), [&] {
    Value *counter = updateCounter(context, tt::RMWOp::Add, oneEndedBlock, order);
    Value *ended =
        code.CreateTrunc(code.CreateLShr(counter, Log2_64(oneEndedBlock)), code.getInt32Ty());
    code.branch(code.CreateICmpEQ(code.plus(ended, 1), context.launch.blockCount()), [&] {
      if (ifLast)
        ifLast();
      updateCounter(context, tt::RMWOp::Exchange, 0);
    });
  });
}

} // namespace nereid::gpu
