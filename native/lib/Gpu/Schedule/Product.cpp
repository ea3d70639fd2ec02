#include "Gpu/Schedule/Product.h"

#include "Analysis/Views.h"
#include "Dialect/Padding.h"
#include "Gpu/Schedule/Attributes.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

constexpr std::array<llvm::StringLiteral, 3> unitNames = {"fma", "warp", "warp_group"};

/// The last two axes of a tile, in the given order.
Matrix matrixIn(Value tile, ArrayRef<int64_t> live, bool transposed) {
  unsigned rank = shapeOf(tile).size();
  unsigned first = rank - (transposed ? 1 : 2);
  unsigned second = rank - (transposed ? 2 : 1);
  return {tile,
          LinearMap::spread(indexBits(tile) & ~axisMap(tile, rank - 1).reach() &
                            ~axisMap(tile, rank - 2).reach()),
          axisMap(tile, first),
          axisMap(tile, second),
          static_cast<unsigned>(rank == 3 ? live[0] : 1),
          static_cast<unsigned>(live[first]),
          static_cast<unsigned>(live[second])};
}

bool isWidening(Operation *op) {
  return isa_and_present<arith::SIToFPOp, arith::UIToFPOp, arith::ExtFOp, arith::ExtSIOp,
                         arith::ExtUIOp, arith::TruncFOp, tt::FpToFpOp>(op);
}

} // namespace

SmallVector<uint32_t> Matrix::indices(ArrayRef<Coordinate> positions) const {
  return llvm::map_to_vector(positions, [&](Coordinate position) { return index(position); });
}

bool Matrix::isPadding(uint32_t index) const {
  return batch.inverse()(index) >= liveBatch || first.inverse()(index) >= liveFirst ||
         second.inverse()(index) >= liveSecond;
}

std::optional<Panels> Panels::of(const Matrix &operand, const LinearMap &address) {
  unsigned element = elementBytes(operand.tile);
  for (unsigned bytes : {128, 64, 32}) {
    auto runsAlong = [&](const LinearMap &along, LinearMap across) {
      for (uint32_t bit : operand.batch.columns())
        across.append(bit);
      return bytes <= element << along.size() &&
             panelLayout(along, across, element, bytes) == address;
    };
    if (runsAlong(operand.second, operand.first))
      return Panels{false, bytes};
    if (element == 2 && runsAlong(operand.first, operand.second))
      return Panels{true, bytes};
  }
  return std::nullopt;
}

mem::LoadOp widenedLoad(Value tile) {
  Value source = tile;
  while (isWidening(source.getDefiningOp()) && source.getDefiningOp()->getOperand(0).hasOneUse())
    source = source.getDefiningOp()->getOperand(0);
  return source != tile ? source.getDefiningOp<mem::LoadOp>() : nullptr;
}

Product::Product(tt::DotOp dot, const Target &target)
    : dot(dot), unit(unitOf(dot)), left(matrixIn(dot.getA(), padding::liveShape(dot, 0), false)),
      right(matrixIn(dot.getB(), padding::liveShape(dot, 1), true)),
      result(matrixIn(dot, padding::liveShape(dot, 2), false)),
      threads(attribute::map(dot, attribute::threads).value_or(LinearMap())),
      laneBits(target.laneBits) {
  Type element = getElementTypeOrSelf(dot.getA());
  if (std::optional<WarpProduct> own = target.warpProduct(element))
    instruction = *own;
  else if (target.hasWarpGroups && !tensorCoreType(element).empty())
    instruction = tensorCoreFragments(elementBytes(dot.getA()));
  if (dot->hasAttr(attribute::transposed))
    transpose();
}

Product::Unit Product::unitOf(tt::DotOp dot) {
  const auto *name = llvm::find(unitNames, attribute::text(dot, attribute::unit));
  return name == unitNames.end() ? Unit::Fma : static_cast<Unit>(name - unitNames.begin());
}

void Product::record() const {
  attribute::setText(dot, attribute::unit, unitNames.at(static_cast<size_t>(unit)));
  attribute::setMap(dot, attribute::threads, threads);
  if (isTransposed)
    attribute::mark(dot, attribute::transposed);
}

void Product::transpose() {
  std::swap(left, right);
  std::swap(result.first, result.second);
  std::swap(result.liveFirst, result.liveSecond);
  isTransposed = !isTransposed;
}

bool Product::readsInPlace(const Matrix &operand) const {
  View view = resolveViews(operand.tile);
  std::optional<LinearMap> address = sharedAddressOf(view.source);
  return address && (unit != Unit::WarpGroup ||
                     (view.offset == 0 && Panels::of(operand, address->after(view.map))));
}

bool Product::canRunAsync() const {
  return unit == Unit::WarpGroup && promotedDepth() == 0 && readsInPlace(right);
}

unsigned Product::promotedDepth() const {
  if (unit == Unit::Fma || elementBytes(left.tile) != 1 ||
      !isa<FloatType>(getElementTypeOrSelf(left.tile)))
    return 0;
  return unit == Unit::WarpGroup && tt::DotOp(dot).getInputPrecision() == tt::InputPrecision::TF32
             ? left.secondSize()
             : instruction.depth;
}

LinearMap Product::toOperand(const Matrix &operand) const {
  LinearMap outer =
      operand.first.after((&operand == &left ? result.first : result.second).inverse());
  LinearMap batch = operand.batch.after(result.batch.inverse());
  LinearMap map;
  for (uint32_t bit : bitsOf(indexBits(result.tile)))
    map.append(outer(bit) ^ batch(bit));
  return map;
}

LinearMap Product::operandThreads(const Matrix &operand) const {
  bool isLeft = &operand == &left;
  LinearMap needed = toOperand(operand).after(threads);
  if (unit != Unit::Fma)
    for (auto [lane, position] :
         llvm::enumerate((isLeft ? instruction.left : instruction.right).lanes))
      needed.set(lane, operand.index(position));
  return needed;
}

unsigned Product::fmaStep() const {
  // Longer runs would be slow to compile and to fetch.
  constexpr unsigned mostUnrolled = 1024;
  return std::clamp(mostUnrolled / Layout{threads, indexBits(result.tile)}.registerCount(),
                    std::min(fmaDepth, left.secondSize()), left.secondSize());
}

unsigned Product::instructionColumns() const {
  uint32_t groups = LinearMap(threads.columns().drop_front(laneBits)).reach();
  // An instruction's accumulators cannot be spilled, and take half of a thread's registers at most.
  unsigned fitting =
      std::min(Target::registersInProcessor >> threads.size(), maxInstructionColumns);
  return std::min(1U << llvm::popcount(result.second.reach() & ~groups),
                  promotedDepth() != 0 ? fitting / 2 : fitting);
}

} // namespace nereid::gpu
