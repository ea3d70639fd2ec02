// The host can bound nothing that a `while` carries, and such a loop has to poll. Unrolling mends
// both.

#include "Dialect/TileBuilder.h"
#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {
namespace {

/// Of a loop once it is unrolled; and the same of all loops together.
constexpr unsigned mostOperations = 512;
constexpr unsigned mostInKernel = 4096;

/// Runs the scalar integer arithmetic of a block that constants decide. A null attribute is any
/// value. Gives the terminator's operands.
SmallVector<Attribute> evaluate(Block &block, ArrayRef<Attribute> arguments) {
  llvm::DenseMap<Value, Attribute> known;
  for (auto [argument, value] : llvm::zip_equal(block.getArguments(), arguments))
    known[argument] = value;
  auto valueOf = [&](Value value) -> Attribute {
    IntegerAttr constant;
    return matchPattern(value, m_Constant(&constant)) ? constant : known.lookup(value);
  };
  for (Operation &op : block.without_terminator()) {
    auto operands = llvm::map_to_vector(op.getOperands(), valueOf);
    SmallVector<OpFoldResult> folded;
    if (!isa<arith::ArithDialect>(op.getDialect()) || llvm::is_contained(operands, nullptr) ||
        failed(op.fold(operands, folded)) || folded.size() != 1)
      continue;
    auto same = dyn_cast<Value>(folded.front());
    Attribute result =
        same ? valueOf(same) : dyn_cast<IntegerAttr>(cast<Attribute>(folded.front()));
    known[op.getResult(0)] = result;
  }
  return llvm::map_to_vector(block.getTerminator()->getOperands(), valueOf);
}

std::optional<unsigned> tripsOf(scf::WhileOp loop, unsigned most) {
  auto state = llvm::map_to_vector(loop.getInits(), [](Value value) -> Attribute {
    IntegerAttr constant;
    return matchPattern(value, m_Constant(&constant)) ? constant : nullptr;
  });
  for (unsigned trips = 0; trips <= most; ++trips) {
    SmallVector<Attribute> tested = evaluate(*loop.getBeforeBody(), state);
    if (!tested.front())
      return std::nullopt;
    if (cast<IntegerAttr>(tested.front()).getValue().isZero())
      return trips;
    state = evaluate(*loop.getAfterBody(), ArrayRef(tested).drop_front());
  }
  return std::nullopt;
}

void unroll(scf::WhileOp loop, unsigned trips) {
  OpBuilder builder(loop);
  auto copy = [&](Block &block, ValueRange arguments) {
    IRMapping copies;
    copies.map(block.getArguments(), arguments);
    for (Operation &op : block.without_terminator())
      builder.clone(op, copies);
    return llvm::map_to_vector(block.getTerminator()->getOperands(),
                               [&](Value value) { return copies.lookupOrDefault(value); });
  };
  SmallVector<Value> tested = copy(*loop.getBeforeBody(), loop.getInits());
  for (unsigned trip = 0; trip < trips; ++trip)
    tested =
        copy(*loop.getBeforeBody(), copy(*loop.getAfterBody(), ValueRange(tested).drop_front()));
  replaceOperation(loop, ValueRange(tested).drop_front());
}

} // namespace

LogicalResult unrollShortWhiles(tt::FuncOp kernel) {
  unsigned added = 0;
  kernel.walk([&](scf::WhileOp loop) {
    unsigned operations = 0;
    // A product's loop is pipelined, and a local array must stay one.
    WalkResult walk = loop->walk([&](Operation *op) {
      ++operations;
      return isa<tt::DotOp, tt::MapElementwiseOp, mem::LocalArrayOp>(op) ? WalkResult::interrupt()
                                                                         : WalkResult::advance();
    });
    if (walk.wasInterrupted() || added >= mostInKernel)
      return;
    if (std::optional<unsigned> trips = tripsOf(loop, mostOperations / operations)) {
      unroll(loop, *trips);
      added += std::max(*trips, 1U) * operations;
    }
  });
  return success(added == 0 || succeeded(simplifyKernel(kernel)));
}

} // namespace nereid
