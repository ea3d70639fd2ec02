// A back end may run the function of a reduction or a scan in only some threads, or on values that
// it then discards. So an assertion in there becomes one more operand, which holds the number of
// the first assertion that failed, or 0:
//
//   r = reduce(x) { a, b -> assert(c); f(a, b) }
//     ->  r, n = reduce(x, 0) { a, m, b, k -> f(a, b), first(m, k, c ? 0 : 1) }; assert(n != 1)

#include "Dialect/TileBuilder.h"
#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {
namespace {

bool hasAssertion(Operation *op) {
  return op->walk([](tt::AssertOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

Value firstOf(TileBuilder &b, Value earlier, Value later) {
  return b.select(b.compare(arith::CmpIPredicate::ne, earlier, 0), earlier, later);
}

/// Replaces `op` by its like with one more result, and one more operand unless that is null.
Operation *extend(Operation *op, Value operand, Type result) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                       op->getAttrs());
  if (operand)
    state.addOperands(operand);
  state.addTypes(result);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *extended = OpBuilder(op).create(state);
  replaceOperation(op, extended->getResults().drop_back());
  return extended;
}

class AssertionLifter {
public:
  void lift(Operation *op) {
    TileBuilder before(op);
    Type number = before.getI32Type();
    Value none = before.zero(tt::withElement(op->getOperand(0).getType(), number));
    op = extend(op, none, tt::withElement(op->getResult(0).getType(), number));
    Block &body = op->getRegion(0).front();
    Value left = body.insertArgument(body.getNumArguments() / 2, number, op->getLoc());
    Value right = body.addArgument(number, op->getLoc());
    TileBuilder inside(&body.front());
    passThrough(body, firstOf(inside, left, right));

    TileBuilder after(op->getNextNode());
    for (auto [position, assertion] : llvm::enumerate(assertions)) {
      after.setLoc(assertion.first);
      after.create<tt::AssertOp>(after.compare(arith::CmpIPredicate::ne, op->getResults().back(),
                                               static_cast<int64_t>(position) + 1),
                                 assertion.second);
    }
  }

private:
  /// Takes the block's assertions out, and has its terminator pass on the number too.
  void passThrough(Block &block, Value number) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (auto assertion = dyn_cast<tt::AssertOp>(op))
        number = record(assertion, number);
      else if (hasAssertion(&op))
        number = passThrough(&op, number);
    }
    Operation *end = block.getTerminator();
    end->insertOperands(end->getNumOperands(), number);
    // The assertion may be all that keeps a loop from going on for ever.
    if (auto test = dyn_cast<scf::ConditionOp>(end)) {
      TileBuilder b(end);
      test.getConditionMutable().set(b.create<arith::AndIOp>(
          test.getCondition(), b.compare(arith::CmpIPredicate::eq, number, 0)));
    }
  }

  Value passThrough(Operation *control, Value number) {
    bool isBranch = isa<scf::IfOp>(control);
    control = extend(control, isBranch ? Value() : number, number.getType());
    for (Region &region : control->getRegions()) {
      if (region.empty()) {
        TileBuilder b(control);
        b.createBlock(&region);
        b.create<scf::YieldOp>();
      }
      passThrough(region.front(),
                  isBranch ? number : region.addArgument(number.getType(), control->getLoc()));
    }
    return control->getResults().back();
  }

  Value record(tt::AssertOp assertion, Value number) {
    assertions.emplace_back(assertion.getLoc(), assertion.getMessageAttr());
    TileBuilder b(assertion);
    Value none = b.zero(number.getType());
    Value own = b.integer(number.getType(), std::ssize(assertions));
    number = firstOf(b, number, b.select(assertion.getCondition(), none, own));
    assertion.erase();
    return number;
  }

  SmallVector<std::pair<Location, StringAttr>> assertions;
};

/// `checkPrepared` refuses any other function, and says why.
bool computesOnScalars(Operation *op) {
  auto isTile = [](Operation *inner) {
    return llvm::any_of(inner->getOperandTypes(), llvm::IsaPred<RankedTensorType>)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return !op->getRegion(0).walk(isTile).wasInterrupted();
}

} // namespace

LogicalResult liftAssertions(tt::FuncOp kernel) {
  kernel.walk([](Operation *op) {
    if (isa<tt::ReduceOp, tt::ScanOp>(op) && hasAssertion(op) && computesOnScalars(op))
      AssertionLifter().lift(op);
  });
  return success();
}

} // namespace nereid
