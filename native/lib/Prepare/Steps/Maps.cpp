// The back ends take a map that accesses memory, or that runs only for its assertions. One that
// just computes becomes a reduction over two copies of each element, whose function ignores the
// second:
//
//   map(x) { a -> f(a) }   ->   reduce(join(x, x), join(0, 0)) { a, _, _, _ -> a, f(a) }

#include "Dialect/Padding.h"
#include "Prepare/Steps/Expansions.h"

using namespace mlir;

namespace nereid {

/// Of a row: the first of every `count` elements, then the second, and so on.
static SmallVector<Value> dealtOut(TileBuilder &b, Value row, unsigned count) {
  if (count == 1)
    return {row};
  auto type = cast<RankedTensorType>(row.getType());
  RankedTensorType half = type.clone({type.getNumElements() / 2});
  auto halves = b.create<tt::SplitOp>(half, half, b.reshape(row, {half.getNumElements(), 2}));
  SmallVector<Value> even = dealtOut(b, halves.getOutLHS(), count / 2);
  SmallVector<Value> hands;
  for (auto [first, second] : llvm::zip(even, dealtOut(b, halves.getOutRHS(), count / 2)))
    hands.append({first, second});
  return hands;
}

static Value gatheredIn(TileBuilder &b, ValueRange hands, ArrayRef<int64_t> shape) {
  SmallVector<Value> tiles(hands);
  for (size_t count = tiles.size() / 2; count > 0; count /= 2)
    for (size_t i = 0; i < count; ++i)
      tiles[i] = b.join(tiles[i], tiles[i + count]);
  return b.reshape(tiles.front(), shape);
}

static bool staysMap(tt::MapElementwiseOp map) {
  WalkResult walk = map.getScalarOp().walk([](Operation *op) {
    return llvm::any_of(op->getOperandTypes(), tt::isElementPointer) || isa<tt::LocalArrayOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return map.getPack() == 1 && (map->use_empty() || walk.wasInterrupted());
}

void expandMap(tt::MapElementwiseOp op) {
  if (expandShortMap(op, /*divisionsFail=*/staysMap(op)))
    return;
  if (staysMap(op)) {
    op.getScalarOp().walk([&](Operation *inner) {
      if (isa<tt::GetProgramIdOp, tt::GetNumProgramsOp>(inner))
        inner->moveBefore(op);
    });
    return;
  }
  TileBuilder b(op);
  auto tile = cast<RankedTensorType>(op.getOperand(0).getType());
  // To make one row of a padded tile, its elements would have to move.
  SmallVector<int64_t> row = {tile.getNumElements()};
  if (op.getPack() == 1 && padding::isNeeded(row))
    row = llvm::to_vector(tile.getShape());
  SmallVector<Value> rows;
  for (Value source : op.getSrcs())
    rows.append(dealtOut(b, b.reshape(source, row), op.getPack()));
  size_t inputs = rows.size();
  Block &body = op.getScalarOp().front();
  Operation *end = body.getTerminator();
  for (Type type : end->getOperandTypes())
    rows.push_back(b.zero(tt::withElement(rows.front().getType(), type)));

  auto reduce = b.create<tt::ReduceOp>(
      ValueRange(rows).getTypes(),
      llvm::map_to_vector(rows, [&](Value each) { return b.join(each, each); }), row.size());
  SmallVector<Value> results;
  for (size_t first = inputs; first < rows.size(); first += op.getPack())
    results.push_back(
        gatheredIn(b, reduce.getResults().slice(first, op.getPack()), tile.getShape()));

  SmallVector<Value> returned(body.getArguments());
  llvm::append_range(returned, end->getOperands());
  for (size_t i = inputs; i < 2 * returned.size(); ++i)
    body.addArgument(returned[i % returned.size()].getType(), op.getLoc());
  TileBuilder(end).create<tt::ReduceReturnOp>(returned);
  end->erase();
  reduce.getCombineOp().takeBody(op.getScalarOp());
  replaceOperation(op, results);
}

} // namespace nereid
