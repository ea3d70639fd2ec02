// Atomic loads, stores and polls, as kinds of the one atomic operation that the back ends know.

#include "Prepare/Steps/Expansions.h"

using namespace mlir;

namespace nereid {

static Value loadAtomically(TileBuilder &b, Value pointer, Value mask, tt::MemSemantic order,
                            tt::MemSyncScope scope) {
  Type type = tt::loadedTypeOf(pointer.getType());
  return b.create<tt::AtomicRMWOp>(type, tt::RMWOp::Load, pointer, b.zero(type), mask, order,
                                   scope);
}

static Value anyOf(TileBuilder &b, Value flags) {
  auto tile = dyn_cast<RankedTensorType>(flags.getType());
  if (!tile)
    return flags;
  Type flag = b.getI1Type();
  auto reduce = b.create<tt::ReduceOp>(flag, b.reshape(flags, tile.getNumElements()), 0);
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&reduce.getCombineOp(), {}, {flag, flag}, {b.getLoc(), b.getLoc()});
  b.create<tt::ReduceReturnOp>(
      b.create<arith::OrIOp>(body->getArgument(0), body->getArgument(1))->getResults());
  return reduce.getResults().front();
}

Value expandAtomicLoad(TileBuilder &b, tt::AtomicLoadOp op) {
  return loadAtomically(b, op.getPtr(), op.getMask(), op.getSem(), op.getScope());
}

void expandAtomicStore(TileBuilder &b, tt::AtomicStoreOp op) {
  b.create<tt::AtomicRMWOp>(op.getValue().getType(), tt::RMWOp::Store, op.getPtr(), op.getValue(),
                            op.getMask(), op.getSem(), op.getScope());
}

Value expandPoll(TileBuilder &b, tt::AtomicPollOp op) {
  using arith::CmpIPredicate;
  Type flags = op.getType();
  Value all = b.integer(flags, 1);
  Value start = op.getTimeout() ? b.create<mem::ClockOp>(b.getI64Type()) : Value();
  auto loop = b.create<scf::WhileOp>(TypeRange(flags), ValueRange(all));
  {
    OpBuilder::InsertionGuard guard(b);
    Value waits = b.createBlock(&loop.getBefore(), {}, flags, b.getLoc())->getArgument(0);
    Value seen = loadAtomically(b, op.getPtr(), waits, op.getSem(), op.getScope());
    waits = b.create<arith::AndIOp>(
        waits, b.create<arith::CmpIOp>(CmpIPredicate::ne, seen, op.getExpected()));
    Value goesOn = anyOf(b, waits);
    if (start) {
      Value spent = b.create<arith::SubIOp>(b.create<mem::ClockOp>(b.getI64Type()), start);
      goesOn = b.create<arith::AndIOp>(
          goesOn, b.create<arith::CmpIOp>(CmpIPredicate::slt, spent, op.getTimeout()));
    }
    b.create<scf::ConditionOp>(goesOn, waits);
    Block *after = b.createBlock(&loop.getAfter(), {}, flags, b.getLoc());
    b.create<scf::YieldOp>(after->getArguments());
  }
  return b.create<arith::XOrIOp>(loop.getResult(0), all);
}

} // namespace nereid
