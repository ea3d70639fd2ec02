// Puts an operand into shared memory for the time of its product, if the unit reads it from there
// or the threads have one another's parts of it.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Conversions.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Gpu/Transforms/SharedBudget.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

bool wantsStaging(const Schedule &schedule, const Product &product, const Matrix &operand) {
  if (product.readsInPlace(operand))
    return false;
  if (product.unit == Product::Unit::WarpGroup)
    return &operand == &product.right;
  // A loop cannot choose among registers.
  bool loops = product.unit == Product::Unit::Fma && product.fmaStep() < operand.secondSize();
  return loops || !isAtHand(schedule, operand.tile, product.operandThreads(operand));
}

sched::PlaceType placeFor(const Product &product, const Matrix &operand, bool isFirstOperand) {
  unsigned bytes = elementBytes(operand.tile);
  // Tensor cores read 16-bit and 64-bit elements either way round, others only along their depth.
  bool mayTranspose = product.unit == Product::Unit::Fma || bytes == 2 || bytes == 8;
  // No panel that `wgmma` can describe is as narrow as one chunk.
  bool isTooNarrow =
      product.unit == Product::Unit::WarpGroup && operand.firstSize() * bytes <= chunkBytes;
  bool isTransposed = mayTranspose && !isTooNarrow && operand.first[0] == 1;
  return sched::PlaceType::get(
      operand.tile.getContext(), cast<RankedTensorType>(operand.tile.getType()),
      shapeOf(operand.tile).size() - (isFirstOperand == isTransposed ? 2 : 1), {});
}

struct Staging {
  OpOperand *use = nullptr;
  sched::PlaceType place;
};

SmallVector<Staging, 2> choose(const Schedule &schedule, tt::DotOp dot, uint64_t taken) {
  Product product(dot, schedule.target);
  SmallVector<Staging, 2> chosen;
  for (const Matrix *operand : {&product.left, &product.right}) {
    bool isFirst = (operand == &product.left) != product.isTransposed;
    sched::PlaceType place = placeFor(product, *operand, isFirst);
    // With no room, the others make do with a change of layout.
    bool isPossible = product.unit == Product::Unit::WarpGroup ||
                      taken + bytesOf(place) <= schedule.target.sharedBytes;
    if (isPossible && wantsStaging(schedule, product, *operand)) {
      chosen.push_back({isFirst ? &dot.getAMutable() : &dot.getBMutable(), place});
      taken += bytesOf(place);
    }
  }
  return chosen;
}

void stage(const Schedule &schedule, tt::DotOp dot, ArrayRef<Staging> operands) {
  TileBuilder b(dot);
  TileBuilder after(dot->getNextNode());
  SmallVector<Value, 2> places;
  for (auto [use, type] : operands) {
    Value buffer = b.create<sched::AllocOp>(1, bytesOf(type));
    places.push_back(b.create<sched::PlaceOp>(type, buffer, b.zero(b.getI32Type()), 0));
    attribute::setMap(b.create<sched::WriteOp>(use->get(), places.back()), attribute::threads,
                      schedule.naturalLayout(use->get()).threads);
    after.create<sched::FreeOp>(buffer);
  }
  if (Product::unitOf(dot) == Product::Unit::WarpGroup)
    b.create<sched::FenceOp>();
  b.create<mem::BarrierOp>();
  for (auto [operand, place] : llvm::zip_equal(operands, places))
    operand.use->set(b.create<sched::ReadOp>(operand.place.getTile(), place));
}

} // namespace

void stageOperands(const Schedule &schedule) {
  if (schedule.products.empty())
    return;
  SharedBudget budget(schedule);
  auto chosen = llvm::map_to_vector(schedule.products, [&](tt::DotOp dot) {
    return choose(schedule, dot, budget.peak(dot, dot));
  });
  for (auto [dot, operands] : llvm::zip_equal(schedule.products, chosen))
    if (!operands.empty())
      stage(schedule, dot, operands);
}

} // namespace nereid::gpu
