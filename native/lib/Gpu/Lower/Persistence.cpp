#include "Gpu/Lower/Persistence.h"

#include "Gpu/Lower/Buffers.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// The counter has the programs drawn in its low bits, and above them the blocks that have ended.
constexpr uint64_t oneEndedBlock = uint64_t{1} << 48;

Value *updateCounter(const Context &context, tt::RMWOp kind, uint64_t operand) {
  Code &code = context.code;
  AtomicForm form{.kind = kind,
                  .element = mlir::IntegerType::get(context.schedule.function->getContext(), 64)};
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

} // namespace

void forEachProgram(Context context, function_ref<void(const Context &)> program) {
  Code &code = context.code;
  Launch &launch = context.launch;
  auto isInGrid = [&](const Registers &position) {
    return code.CreateICmpULT(position[1], code.CreateMul(launch.gridSize(1), launch.gridSize(2)));
  };
  Variables position(code, positionOf(context, context.programIds[0]));
  Registers stride = positionOf(context, launch.blockCount());
  code.loop([&] {
    Registers now = position.get();
    context.programIds = {now[0], code.CreateURem(now[1], launch.gridSize(1)),
                          code.CreateUDiv(now[1], launch.gridSize(1))};
    if (context.schedule.drawnPrograms) {
      program(context);
      position.set(drawPosition(context));
    } else {
      position.set(addPositions(context, now, stride));
      context.isLastProgram = code.CreateNot(isInGrid(position.get()));
      program(context);
    }
    return isInGrid(position.get());
  });
}

void stopDrawing(const Context &context) {
  Code &code = context.code;
  code.branch(code.CreateIsNull(context.team->id), [&] {
    Value *ended =
        code.CreateTrunc(code.CreateLShr(updateCounter(context, tt::RMWOp::Add, oneEndedBlock),
                                         Log2_64(oneEndedBlock)),
                         code.getInt32Ty());
    code.branch(code.CreateICmpEQ(code.plus(ended, 1), context.launch.blockCount()),
                [&] { updateCounter(context, tt::RMWOp::Exchange, 0); });
  });
}

} // namespace nereid::gpu
