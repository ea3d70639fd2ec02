#include "Prepare/Padding/Regions.h"

#include "Prepare/Padding/Lanes.h"

using namespace mlir;

namespace nereid::padding {
namespace {

/// The element that changes no bit of any other, or null if the function is no known one.
TypedAttr identityOf(Block &body) {
  Operation *op = &body.front();
  if (body.getOperations().size() != 2 || body.getNumArguments() != 2 ||
      op->getNumOperands() != 2 || body.back().getOperand(0).getDefiningOp() != op ||
      !llvm::is_contained(op->getOperands(), body.getArgument(0)) ||
      !llvm::is_contained(op->getOperands(), body.getArgument(1)))
    return {};
  Type type = body.getArgument(0).getType();
  unsigned width = type.getIntOrFloatBitWidth();
  // Arithmetic on 8-bit floats saturates, and not each of them has an infinity.
  if (isa<FloatType>(type) && width == 8)
    return {};
  auto real = [&](double value) { return FloatAttr::get(type, value); };
  auto integer = [&](const APInt &value) { return IntegerAttr::get(type, value); };
  return llvm::TypeSwitch<Operation *, TypedAttr>(op)
      .Case([&](arith::AddFOp) { return real(-0.0); })
      .Case([&](arith::MulFOp) { return real(1); })
      .Case([&](arith::MaximumFOp) { return real(-INFINITY); })
      .Case([&](arith::MinimumFOp) { return real(INFINITY); })
      .Case<arith::MaxNumFOp, arith::MinNumFOp>([&](auto) { return real(NAN); })
      .Case<arith::AddIOp, arith::OrIOp, arith::XOrIOp, arith::MaxUIOp>(
          [&](auto) { return integer(APInt::getZero(width)); })
      .Case<arith::AndIOp, arith::MinUIOp>([&](auto) { return integer(APInt::getAllOnes(width)); })
      .Case([&](arith::MulIOp) { return integer(APInt(width, 1)); })
      .Case([&](arith::MaxSIOp) { return integer(APInt::getSignedMinValue(width)); })
      .Case([&](arith::MinSIOp) { return integer(APInt::getSignedMaxValue(width)); })
      .Default([](Operation *) { return TypedAttr(); });
}

bool mayLoop(Block &body) {
  WalkResult walk = body.walk([](Operation *op) {
    return isa<LoopLikeOpInterface, tt::InlineAsmOp>(op) ? WalkResult::interrupt()
                                                         : WalkResult::advance();
  });
  return walk.wasInterrupted();
}

/// Lets the operations from `first` to the terminator run only if `condition` holds.
void runOnlyIf(Value condition, Operation *first, ValueRange otherwise) {
  Operation *end = first->getBlock()->getTerminator();
  TileBuilder b(first);
  auto branch = b.create<scf::IfOp>(end->getOperandTypes(), condition, true, true);
  Block *taken = branch.thenBlock();
  taken->getOperations().splice(taken->end(), end->getBlock()->getOperations(),
                                first->getIterator(), end->getIterator());
  b.setInsertionPointToEnd(taken);
  b.create<scf::YieldOp>(end->getOperands());
  b.setInsertionPointToEnd(branch.elseBlock());
  b.create<scf::YieldOp>(otherwise);
  end->setOperands(branch.getResults());
}

/// Gives any function an identity. One more operand says which elements count:
///
///   f'((a, p), (b, q)) = (p && q ? f(a, b) : p ? a : b, p || q)
void combineOnly(Operation *op, Value counts) {
  Block &body = op->getRegion(0).front();
  unsigned count = op->getNumOperands();
  Operation *first = &body.front();
  Operation *end = body.getTerminator();
  TileBuilder b(first);
  Value left = body.insertArgument(count, b.getI1Type(), op->getLoc());
  Value right = body.addArgument(b.getI1Type(), op->getLoc());
  Value both = b.create<arith::AndIOp>(left, right);
  auto alone = llvm::map_to_vector(llvm::seq(count), [&](unsigned i) {
    return b.select(left, body.getArgument(i), body.getArgument(count + 1 + i));
  });
  b.setInsertionPoint(end);
  if (mayLoop(body))
    runOnlyIf(both, first, alone);
  else
    for (auto [result, single] : llvm::zip_equal(end->getOpOperands(), alone))
      result.set(b.select(both, result.get(), single));
  end->insertOperands(count, b.create<arith::OrIOp>(left, right).getResult());

  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                       op->getAttrs());
  state.addOperands(counts);
  state.addTypes(tt::maskTypeFor(op->getResult(0).getType()));
  state.addRegion()->takeBody(op->getRegion(0));
  replaceOperation(op, OpBuilder(op).create(state)->getResults().drop_back());
}

} // namespace

void mendCombining(Operation *op, unsigned axis, ArrayRef<int64_t> live) {
  TileBuilder b(op);
  Block &body = op->getRegion(0).front();
  // A loop might never end on what the padding holds, along whichever axis.
  if (mayLoop(body)) {
    combineOnly(op, liveLanes(b, live));
    return;
  }
  auto scan = dyn_cast<tt::ScanOp>(op);
  if (!isNeeded(live[axis]) || (scan && !scan.getReverse()))
    return;
  Value counts = liveAlong(b, live, axis);
  Value source = op->getOperand(0);
  if (TypedAttr identity = identityOf(body))
    op->setOperand(0, b.select(counts, source, b.filled(source.getType(), identity)));
  else
    combineOnly(op, counts);
}

void mendMap(tt::MapElementwiseOp map, ArrayRef<int64_t> live) {
  Block &body = map.getScalarOp().front();
  Operation *first = &body.front();
  TileBuilder outside(map);
  TileBuilder b(first);
  Value isLive = b.integer(b.getI1Type(), 1);
  // The host's proofs can follow a coordinate into the region, and not a mask.
  for (unsigned axis = 0; axis < live.size(); ++axis) {
    if (!isNeeded(live[axis]))
      continue;
    map.getSrcsMutable().append(coordinates(outside, padded(live), axis));
    Value coordinate = body.addArgument(b.getI32Type(), map.getLoc());
    isLive = b.createOrFold<arith::AndIOp>(
        b.compare(arith::CmpIPredicate::slt, coordinate, live[axis]), isLive);
  }
  runOnlyIf(isLive, first, llvm::map_to_vector(body.back().getOperandTypes(), [&](Type type) {
              return b.zero(type);
            }));
}

} // namespace nereid::padding
