// Leaves the later passes fewer forms to know.

#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Dialect/TileBuilder.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Slice.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// cat(a, b) is join(a, b) with the new axis moved to the front.
void expandCat(tt::CatOp cat) {
  TileBuilder b(cat);
  replaceOperation(cat, b.reshape(b.moveLastAxis(b.join(cat.getLhs(), cat.getRhs()), 0),
                                  shapeOf(cat.getResult())));
}

/// A matrix with further axes of size 1 moves as any other matrix does.
void dropUnitAxes(Operation *access) {
  ArrayRef<int64_t> shape = shapeOf(access->getOperand(0));
  auto sides = llvm::filter_to_vector(shape, [](int64_t size) { return size != 1; });
  if (shape.size() <= 2 || sides.size() != 2)
    return;
  TileBuilder b(access);
  for (OpOperand &operand : access->getOpOperands()) {
    DenseElementsAttr constant;
    Type flat = RankedTensorType::get(sides, getElementTypeOrSelf(operand.get()));
    operand.set(matchPattern(operand.get(), m_Constant(&constant))
                    ? b.filled(flat, constant.getSplatValue<TypedAttr>())
                    : b.reshape(operand.get(), sides));
  }
  b.setInsertionPointAfter(access);
  for (Value result : access->getResults()) {
    Value whole = b.reshape(result, shape);
    result.replaceAllUsesExcept(whole, whole.getDefiningOp());
    result.setType(RankedTensorType::get(sides, getElementTypeOrSelf(result)));
  }
}

/// The load that is all that an arm of a branch does and gives, besides arithmetic; or null.
mem::LoadOp onlyLoadOf(Block *arm) {
  if (arm == nullptr || arm->back().getNumOperands() != 1)
    return nullptr;
  auto load = arm->back().getOperand(0).getDefiningOp<mem::LoadOp>();
  bool isAlone = load && load->getBlock() == arm && llvm::all_of(*arm, [&](Operation &op) {
                   return &op == load || isArithmetic(&op);
                 });
  return isAlone ? load : nullptr;
}

/// Whether two values are one, or the arms of a branch compute them in the same way.
bool areAlike(Value a, Value b, unsigned depth = 0) {
  constexpr unsigned deepest = 8;
  Operation *first = a.getDefiningOp();
  Operation *second = b.getDefiningOp();
  auto operandsAreAlike = [&](Value x, Value y) { return success(areAlike(x, y, depth + 1)); };
  return a == b || (first != nullptr && second != nullptr && depth < deepest &&
                    isArithmetic(first) && first->getNumResults() == 1 &&
                    OperationEquivalence::isEquivalentTo(first, second, operandsAreAlike, nullptr,
                                                         OperationEquivalence::IgnoreLocations));
}

/// Kernels spare themselves a mask with `if (isEdge) load(p, mask) else load(p)`. As one load, that
/// can be fetched ahead.
void mergeLoads(scf::IfOp branch) {
  mem::LoadOp load = onlyLoadOf(branch.thenBlock());
  mem::LoadOp other = onlyLoadOf(branch.elseBlock());
  if (!load || !other || !isTile(load) || load.getProperties() != other.getProperties() ||
      !areAlike(load.getArgument(), other.getArgument()) ||
      !areAlike(load.getOffset(), other.getOffset()))
    return;
  for (mem::LoadOp own : {other, load})
    for (Operation &op :
         llvm::make_early_inc_range(llvm::make_range(own->getBlock()->begin(), own->getIterator())))
      op.moveBefore(branch);
  load->moveBefore(branch);
  TileBuilder b(load);
  if (matchPattern(load.getMask(), m_One()))
    load.getOtherMutable().set(other.getOther());
  else if (!matchPattern(other.getMask(), m_One()))
    load.getOtherMutable().set(b.select(branch.getCondition(), load.getOther(), other.getOther()));
  load.getMaskMutable().set(b.select(branch.getCondition(), load.getMask(), other.getMask()));
  if (!other->hasAttr(proven::inBounds))
    load->removeAttr(proven::inBounds);
  replaceOperation(branch, load->getResults());
}

/// (x + a) + b -> x + (a + b), where several sums share a and b, as the taps of a stencil share
/// their row and their plane.
void shareSums(Block &block) {
  llvm::MapVector<std::pair<Value, Value>, SmallVector<arith::AddIOp, 1>> sharers;
  for (arith::AddIOp sum : block.getOps<arith::AddIOp>())
    if (auto inner = sum.getLhs().getDefiningOp<arith::AddIOp>();
        inner && inner->hasOneUse() && isTile(sum))
      sharers[{inner.getRhs(), sum.getRhs()}].push_back(sum);
  llvm::DenseSet<Operation *> changed;
  for (auto &[terms, sums] : sharers) {
    Value shared;
    for (arith::AddIOp sum : sums) {
      auto inner = sum.getLhs().getDefiningOp<arith::AddIOp>();
      if (sums.size() < 2 || changed.contains(sum) || changed.contains(inner))
        continue;
      shared = shared ? shared : TileBuilder(sum).create<arith::AddIOp>(terms.first, terms.second);
      sum->setOperands({inner.getLhs(), shared});
      changed.insert_range(std::array<Operation *, 2>{sum, inner});
    }
  }
}

/// A small tile that nothing can change is kept in registers, and not loaded again.
void dropRepeatedLoads(const Schedule &schedule, Block &block) {
  constexpr unsigned mostKeptBits = 4;
  llvm::DenseMap<std::tuple<Value, Value, Value, Value>, mem::LoadOp> firsts;
  for (mem::LoadOp load : llvm::make_early_inc_range(block.getOps<mem::LoadOp>())) {
    if (!isTile(load) || indexWidth(load) > schedule.threadBits() + mostKeptBits ||
        !schedule.aliasing.readsConstantMemory(load))
      continue;
    auto [first, isNew] = firsts.try_emplace(
        {load.getArgument(), load.getOffset(), load.getMask(), load.getOther()}, load);
    if (isNew || first->second.getElementType() != load.getElementType())
      continue;
    // The hints of the last load say what becomes of the data.
    first->second.setCache(load.getCache());
    first->second.setEvict(load.getEvict());
    replaceOperation(load, first->second->getResults());
  }
}

} // namespace

void legaliseTiles(const Schedule &schedule) {
  schedule.function->walk(expandCat);
  if (schedule.products.empty()) {
    schedule.function->walk([&](Block *block) { dropRepeatedLoads(schedule, *block); });
    schedule.function->walk([](Block *block) { shareSums(*block); });
    eraseDeadOperations(schedule.function);
    return;
  }
  schedule.function->walk(mergeLoads);
  schedule.function->walk([](Operation *op) {
    if (isa<mem::LoadOp, mem::StoreOp>(op))
      dropUnitAxes(op);
  });
}

} // namespace nereid::gpu
