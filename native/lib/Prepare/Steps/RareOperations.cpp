#include "Dialect/Foreign.h"
#include "Prepare/Limits.h"
#include "Prepare/Steps/Expansions.h"
#include "Prepare/Steps/Steps.h"

#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/UB/IR/UBOps.h>

#include <cmath>

using namespace mlir;

namespace nereid {
namespace {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

/// Promises that nothing tests, such as `nsw` or `tt.contiguity`, must not reach a folder.
void dropPromises(Operation *op) {
  auto stages = op->getAttrOfType<IntegerAttr>("tt.num_stages");
  auto flags = textAllowsFusion(op) ? arith::FastMathFlags::contract : arith::FastMathFlags::none;
  op->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  if (stages && stages.getType().isSignlessInteger(32) && isa<scf::ForOp>(op))
    op->setDiscardableAttr("tt.num_stages", stages);
  MLIRContext *context = op->getContext();
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
    op->setAttr(flagged.getFastMathAttrName(), arith::FastMathFlagsAttr::get(context, flags));
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(context, arith::IntegerOverflowFlags::none));
}

void retypeIndices(tt::FuncOp kernel) {
  auto retype = [](ValueRange values) {
    for (Value value : values)
      if (value.getType().isIndex())
        value.setType(IntegerType::get(value.getContext(), 64));
  };
  kernel.walk([&](Block *block) {
    retype(block->getArguments());
    for (Operation &op : *block)
      retype(op.getResults());
  });
}

/// Halves the cases at each branch, so that a long switch stays shallow.
ValueRange expandCases(TileBuilder &b, scf::IndexSwitchOp op, ArrayRef<size_t> cases) {
  OpBuilder::InsertionGuard guard(b);
  if (cases.size() == 1) {
    size_t chosen = cases.front();
    Block &body = chosen < op.getNumCases() ? op.getCaseBlock(chosen) : op.getDefaultBlock();
    b.getBlock()->getOperations().splice(b.getInsertionPoint(), body.getOperations(), body.begin(),
                                         std::prev(body.end()));
    return body.getTerminator()->getOperands();
  }
  ArrayRef<size_t> low = cases.take_front(cases.size() / 2);
  Value isLow = b.integer(b.getI1Type(), 0);
  for (size_t index : low)
    isLow = b.createOrFold<arith::OrIOp>(
        b.compare(CmpIPredicate::eq, op->getOperand(0), op.getCases()[index]), isLow);
  auto fork = b.create<scf::IfOp>(op.getResultTypes(), isLow, true, true);
  b.setInsertionPointToEnd(fork.thenBlock());
  b.create<scf::YieldOp>(expandCases(b, op, low));
  b.setInsertionPointToEnd(fork.elseBlock());
  b.create<scf::YieldOp>(expandCases(b, op, cases.drop_front(low.size())));
  return fork.getResults();
}

FailureOr<Value> expandConstant(TileBuilder &b, arith::ConstantOp op) {
  if (auto index = dyn_cast<IntegerAttr>(op.getValue()); index && index.getType().isIndex())
    return b.integer(op.getType(), index.getInt());
  if (isa<IntegerAttr, FloatAttr, SplatElementsAttr>(op.getValue()))
    return Value();
  auto listed = dyn_cast<DenseIntOrFPElementsAttr>(op.getValue());
  if (!listed || listed.size() > limits::listedElements)
    return op.emitError() << "a constant must be a splat, or list at most "
                          << limits::listedElements << " elements; load it from memory";
  Value index = b.range(listed.size());
  Type flat = tt::withElement(index.getType(), listed.getElementType());
  Value value = b.zero(flat);
  for (auto [position, element] : llvm::enumerate(listed.getValues<Attribute>()))
    value = b.select(b.compare(CmpIPredicate::eq, index, static_cast<int64_t>(position)),
                     b.filled(flat, cast<TypedAttr>(element)), value);
  return b.create<tt::ReshapeOp>(op.getType(), value).getResult();
}

/// The folders of `arith` do not saturate fp8.
FailureOr<Value> expandFloatCast(TileBuilder &b, Operation *op) {
  tt::RoundingModeAttr rounding;
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op)) {
    auto mode = narrowing.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even);
    if (mode == arith::RoundingMode::toward_zero)
      rounding = tt::RoundingModeAttr::get(op->getContext(), tt::RoundingMode::TowardZero);
    else if (mode != arith::RoundingMode::to_nearest_even)
      return op->emitError() << "Nereid has no rounding '" << stringifyEnum(mode) << "'";
  }
  Type type = op->getResult(0).getType();
  if (!rounding && getElementTypeOrSelf(type).getIntOrFloatBitWidth() > 8)
    return Value();
  return b.create<tt::FpToFpOp>(type, op->getOperand(0), rounding).getResult();
}

/// Whether the operation saturates its result to fp8, as no folder would. A byte always fits.
bool maySaturate(Operation *op) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      isa<arith::ConstantOp, arith::SelectOp, arith::BitcastOp, arith::TruncFOp, arith::NegFOp,
          math::AbsFOp, math::CopySignOp>(op))
    return false;
  Type from = getElementTypeOrSelf(op->getOperand(0));
  return getElementTypeOrSelf(op->getResult(0)).isFloat(8) && !from.isInteger(8);
}

/// With casts that cost nothing.
void hideOperandsFromFolders(TileBuilder &b, Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    operand.set(b.create<tt::BitcastOp>(operand.get().getType(), operand.get()));
}

Value expandCat(TileBuilder &b, tt::CatOp op) {
  return b.reshape(b.moveLastAxis(b.join(op.getLhs(), op.getRhs()), 0), op.getType().getShape());
}

/// A quotient that is rounded up or down, from the truncated one.
Value expandRoundedDivision(TileBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  Value y = op->getOperand(1);
  if (isa<arith::CeilDivUIOp>(op)) {
    Value quotient = b.create<arith::DivUIOp>(x, y);
    return b.select(b.compare(CmpIPredicate::ne, b.create<arith::RemUIOp>(x, y), 0),
                    b.apply<arith::AddIOp>(quotient, 1), quotient);
  }
  bool up = isa<arith::CeilDivSIOp>(op);
  Value quotient = b.create<arith::DivSIOp>(x, y);
  Value moves = b.create<arith::AndIOp>(
      b.compare(CmpIPredicate::ne, b.create<arith::RemSIOp>(x, y), 0),
      b.compare(up ? CmpIPredicate::sge : CmpIPredicate::slt, b.create<arith::XOrIOp>(x, y), 0));
  return b.select(moves, b.apply<arith::AddIOp>(quotient, up ? 1 : -1), quotient);
}

Value expandClassification(TileBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  // Not every small type has an infinity.
  if (getElementTypeOrSelf(x).getIntOrFloatBitWidth() < 32)
    x = b.create<arith::ExtFOp>(tt::withElement(x.getType(), b.getF32Type()), x);
  if (isa<math::IsNaNOp>(op))
    return b.create<arith::CmpFOp>(CmpFPredicate::UNO, x, x);
  return b.create<arith::CmpFOp>(isa<math::IsInfOp>(op) ? CmpFPredicate::OEQ : CmpFPredicate::OLT,
                                 b.create<math::AbsFOp>(x), b.real(x.getType(), INFINITY));
}

/// A sum and its carry, or both halves of a product. Triton's canonicaliser makes these.
SmallVector<Value, 2> expandExtended(TileBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  Value y = op->getOperand(1);
  if (!isa<arith::AddUIExtendedOp>(op))
    return {b.create<arith::MulIOp>(x, y), b.multiplyHigh(x, y, isa<arith::MulSIExtendedOp>(op))};
  Value sum = b.create<arith::AddIOp>(x, y);
  return {sum, b.create<arith::CmpIOp>(CmpIPredicate::ult, sum, x)};
}

/// Null if the assembly stays.
Value expandAssembly(TileBuilder &b, tt::InlineAsmOp op) {
  // Before Triton 3.9, grid dependencies are this one instruction, with a result that nothing sets.
  std::string unsafe = op.getUnsafeInstruction();
  if (unsafe == "griddepcontrol" && op.getAsmString().count(';') == 1 && op.getNumResults() == 1)
    return b.zero(op.getType(0));
  if (!unsafe.empty())
    op.setPure(false);
  return {};
}

/// The replacement of an operation with one result, or null.
FailureOr<Value> expandValue(TileBuilder &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, FailureOr<Value>>(op)
      .Case([&](arith::ConstantOp constant) { return expandConstant(b, constant); })
      .Case<arith::TruncFOp>([&](auto) { return expandFloatCast(b, op); })
      .Case([&](tt::CatOp cat) { return expandCat(b, cat); })
      .Case([&](tt::DotScaledOp dot) { return expandScaledDot(b, dot); })
      .Case([&](tt::AtomicLoadOp load) { return expandAtomicLoad(b, load); })
      .Case([&](tt::AtomicPollOp poll) { return expandPoll(b, poll); })
      .Case([&](tt::ApproxDivFOp quotient) {
        return b.create<arith::DivFOp>(quotient.getX(), quotient.getY()).getResult();
      })
      .Case([&](tt::InlineAsmOp assembly) { return expandAssembly(b, assembly); })
      .Case<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(
          [&](auto) { return expandRoundedDivision(b, op); })
      .Case<math::IsNaNOp, math::IsInfOp, math::IsFiniteOp>(
          [&](auto) { return expandClassification(b, op); })
      .Case<arith::IndexCastOp, arith::IndexCastUIOp>([&](auto) {
        return b.resize(op->getOperand(0),
                        getElementTypeOrSelf(op->getResult(0)).getIntOrFloatBitWidth(),
                        isa<arith::IndexCastOp>(op));
      })
      .Case([&](ub::PoisonOp poison) {
        Type type = poison.getType();
        return getElementTypeOrSelf(type).isIntOrFloat() ? b.zero(type) : Value();
      })
      .Default([](Operation *) { return Value(); });
}

} // namespace

LogicalResult expandRareOperations(tt::FuncOp kernel) {
  retypeIndices(kernel);
  kernel.walk([](scf::IndexSwitchOp op) {
    TileBuilder b(op);
    replaceOperation(op,
                     expandCases(b, op, llvm::to_vector(llvm::seq<size_t>(op.getNumCases() + 1))));
  });
  kernel.walk(expandMap);
  WalkResult walk = kernel.walk([](Operation *op) -> WalkResult {
    dropPromises(op);
    TileBuilder b(op);
    if (maySaturate(op))
      hideOperandsFromFolders(b, op);
    if (isa<foreign::BarrierOp>(op))
      b.create<mem::BarrierOp>();
    if (auto assertion = dyn_cast<cf::AssertOp>(op))
      b.create<tt::AssertOp>(assertion.getArg(), assertion.getMsg());
    if (auto store = dyn_cast<tt::AtomicStoreOp>(op))
      expandAtomicStore(b, store);
    if (isa<foreign::BarrierOp, foreign::AssumeOp, cf::AssertOp, tt::AtomicStoreOp, tt::GridWaitOp,
            tt::GridLaunchOp>(op)) {
      op->erase();
      return success();
    }
    if (isa<arith::AddUIExtendedOp, arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op)) {
      replaceOperation(op, expandExtended(b, op));
      return success();
    }
    FailureOr<Value> value = expandValue(b, op);
    if (succeeded(value) && *value)
      replaceOperation(op, *value);
    return LogicalResult(value);
  });
  return failure(walk.wasInterrupted());
}

} // namespace nereid
