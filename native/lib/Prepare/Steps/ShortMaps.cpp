// A short map that only reads and computes becomes operations on tiles, whose loads the back ends
// widen and start together. Both sides of a branch run, each under its mask:
//
//   map(i) { a -> a < n ? load(p + a) : 0 }   ->   select(i < n, load(p + i, i < n), 0)

#include "Prepare/Steps/Expansions.h"

#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace nereid {
namespace {

/// Each register of a tile gets a copy of the code. A longer region hides its own loads anyway.
constexpr unsigned mostCost = 160;
constexpr unsigned functionCost = 16;

bool dividesIntegers(Operation *op) {
  return isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::CeilDivSIOp,
             arith::CeilDivUIOp, arith::FloorDivSIOp>(op);
}

/// Nothing if the operation cannot run for a whole tile.
std::optional<unsigned> costOf(Operation *op) {
  auto isNumber = [](Type type) { return type.isIntOrFloat(); };
  if (auto sum = dyn_cast<tt::AddPtrOp>(op); sum && isNumber(sum.getOffset().getType()))
    return 1;
  if (auto load = dyn_cast<tt::LoadOp>(op); load && isNumber(load.getType()))
    return load.getIsVolatile() ? std::nullopt : std::optional(1U);
  if (!llvm::all_of(op->getOperandTypes(), isNumber) ||
      !llvm::all_of(op->getResultTypes(), isNumber))
    return std::nullopt;
  if (isa<arith::ConstantOp, scf::YieldOp, tt::MapReturnOp>(op))
    return 0;
  if (dividesIntegers(op) || isa<math::MathDialect>(op->getDialect()) ||
      isa<arith::DivFOp, arith::RemFOp, tt::PreciseDivFOp, tt::PreciseSqrtOp,
          tt::ExternElementwiseOp>(op))
    return functionCost;
  if (isa<arith::ArithDialect>(op->getDialect()) || isa<scf::IfOp, tt::AssertOp, tt::MulhiUIOp>(op))
    return 1;
  return std::nullopt;
}

class Widener {
public:
  Widener(tt::MapElementwiseOp map, bool divisionsFail)
      : b(map), like(map.getOperand(0).getType()), divisionsFail(divisionsFail) {
    tiles.map(map.getScalarOp().getArguments(), map.getSrcs());
  }

  /// Gives the operands of the terminator. A null mask lets every element through.
  SmallVector<Value> widen(Block &block, Value mask) {
    for (Operation &op : block.without_terminator()) {
      b.setLoc(op.getLoc());
      tiles.map(op.getResults(), widen(&op, mask));
    }
    return tilesOf(block.getTerminator()->getOperands());
  }

private:
  Value tileOf(Value scalar) {
    return scalar ? b.spread(tiles.lookupOrDefault(scalar), like) : scalar;
  }

  SmallVector<Value> tilesOf(ValueRange scalars) {
    return llvm::map_to_vector(scalars, [&](Value scalar) { return tileOf(scalar); });
  }

  Value both(Value first, Value second) {
    if (!first || !second)
      return first ? first : second;
    return b.createOrFold<arith::AndIOp>(first, second);
  }

  Value negation(Value flags) { return b.apply<arith::XOrIOp>(flags, 1); }

  void require(Value holds, Value mask, StringRef message) {
    b.create<tt::AssertOp>(mask ? b.createOrFold<arith::OrIOp>(holds, negation(mask)) : holds,
                           message);
  }

  SmallVector<Value> widenBranch(scf::IfOp branch, Value mask) {
    Value condition = tileOf(branch.getCondition());
    SmallVector<Value> results = widen(*branch.thenBlock(), both(mask, condition));
    if (Block *other = branch.elseBlock())
      for (auto [result, otherwise] :
           llvm::zip_equal(results, widen(*other, both(mask, negation(condition)))))
        result = b.select(condition, result, otherwise);
    return results;
  }

  SmallVector<Value> widen(Operation *op, Value mask) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return widenBranch(branch, mask);
    if (isa<arith::ConstantOp>(op))
      return {b.clone(*op)->getResult(0)};
    SmallVector<Value> in = tilesOf(op->getOperands());
    if (auto check = dyn_cast<tt::AssertOp>(op)) {
      require(in.front(), mask, check.getMessage());
      return {};
    }
    // The tiles' own division is not correctly rounded.
    if (isa<arith::DivFOp>(op) && op->getResult(0).getType().isF32())
      return {b.create<tt::PreciseDivFOp>(in[0], in[1])};
    if (divisionsFail && dividesIntegers(op))
      require(b.compare(arith::CmpIPredicate::ne, in[1], 0), mask, "division by zero");
    auto load = dyn_cast<tt::LoadOp>(op);
    Value admitted = load ? both(mask, tileOf(load.getMask())) : Value();
    Operation *copy = b.clone(*op);
    copy->setOperands(in);
    for (Value result : copy->getResults())
      result.setType(tt::withElement(like, result.getType()));
    if (admitted)
      cast<tt::LoadOp>(copy).getMaskMutable().assign(admitted);
    return copy->getResults();
  }

  TileBuilder b;
  Type like;
  bool divisionsFail;
  IRMapping tiles;
};

} // namespace

bool expandShortMap(tt::MapElementwiseOp op, bool divisionsFail) {
  unsigned total = 0;
  WalkResult walk = op.getScalarOp().walk([&](Operation *inner) {
    total += costOf(inner).value_or(mostCost + 1);
    return total > mostCost ? WalkResult::interrupt() : WalkResult::advance();
  });
  if (op.getPack() != 1 || op->use_empty() || walk.wasInterrupted())
    return false;
  replaceOperation(op, Widener(op, divisionsFail).widen(op.getScalarOp().front(), Value()));
  return true;
}

} // namespace nereid
