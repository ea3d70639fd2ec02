// Gives each product the fastest unit that takes its type and its tile, and shares its result out
// among the threads.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Product.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

constexpr unsigned warpGroupWarps = 4;
constexpr unsigned warpGroupRows = 64;
/// Of the result of any matrix instruction on NVIDIA.
constexpr unsigned fewestColumns = 8;

/// Whether the result, or something computed from it element by element, is the left operand of a
/// dot or is reduced: then a warp should hold whole rows.
bool wantsWholeRows(Value tile, unsigned depth = 0) {
  return depth < 12 && llvm::any_of(
                           tile.getUses(),
                           [&](OpOperand &use) {
                             Operation *user = use.getOwner();
                             if (auto reduce = dyn_cast<tt::ReduceOp>(user))
                               return reduce.getAxis() == shapeOf(tile).size() - 1;
                             if (isa<tt::DotOp>(user))
                               return use.getOperandNumber() == 0;
                             return isPointwise(user) &&
                                    wantsWholeRows(user->getResult(0), depth + 1);
                           });
}

bool comesFromDot(Value tile, unsigned depth = 0) {
  Operation *op = tile.getDefiningOp();
  if (op == nullptr || depth > 8)
    return false;
  return isa<tt::DotOp>(op) ||
         (isPointwise(op) && llvm::any_of(op->getOperands(), [&](Value operand) {
            return comesFromDot(operand, depth + 1);
          }));
}

/// Whether the result goes into the sums of a later product that holds whole rows in each warp.
bool joinsWholeRows(Value tile, unsigned depth = 0) {
  return depth < 8 && llvm::any_of(
                          tile.getUses(),
                          [&](OpOperand &use) {
                            Operation *user = use.getOwner();
                            if (auto dot = dyn_cast<tt::DotOp>(user))
                              return &use == &dot.getCMutable() && comesFromDot(dot.getA());
                            return isPointwise(user) &&
                                   joinsWholeRows(user->getResult(0), depth + 1);
                          });
}

/// Whether threads that take turns at parts of `length` along a side get equally many live ones.
bool splitsEvenly(unsigned live, unsigned length) {
  return llvm::divideCeil(live, length) % 2 == 0;
}

/// Gives `count` more thread bits to the batch, then to whichever side of a thread's share is
/// longer, since the operands to fetch grow with its perimeter.
void shareOut(Product &product, unsigned count, bool rowsFirst) {
  for (; count > 0; --count) {
    uint32_t free = ~product.threads.reach();
    auto batch = bitsOf(product.result.batch.reach() & free);
    // An instruction's own registers stay with it.
    free &= ~LinearMap(product.result.indices(product.instruction.result.registers)).reach();
    auto rows = bitsOf(product.result.first.reach() & free);
    auto columns = bitsOf(product.result.second.reach() & free);
    const Matrix &result = product.result;
    // Padding can be left out only where all warps have it, so they take turns at padded columns.
    if (result.liveSecond == result.secondSize())
      std::ranges::reverse(columns);
    bool takesRows = !rows.empty() && (rowsFirst || rows.size() + 1 >= columns.size());
    if (!rowsFirst && !rows.empty() && !columns.empty()) {
      bool rowsAreEven = splitsEvenly(result.liveFirst, result.first.inverse()(rows.front()));
      if (rowsAreEven != splitsEvenly(result.liveSecond, result.second.inverse()(columns.front())))
        takesRows = rowsAreEven;
    }
    if (!batch.empty())
      product.threads.append(batch.front());
    else if (takesRows)
      product.threads.append(rows.front());
    else
      product.threads.append(columns.empty() ? 0 : columns.front());
  }
}

/// Why `wgmma` cannot compute the product, or nothing.
StringRef whyNoWarpGroup(const Product &product, unsigned warps) {
  auto [shorter, longer] = std::minmax({product.result.firstSize(), product.result.secondSize()});
  if (warps < warpGroupWarps)
    return "wgmma needs at least 4 warps";
  return longer < warpGroupRows || shorter < fewestColumns
             ? "wgmma needs a tile of at least 64 by 8"
             : "";
}

/// Whether the threads work a tile out from loaded ones, as they do when they unpack weights.
bool isUnpacked(Value tile) {
  Operation *op = resolveViews(tile).source.getDefiningOp();
  return op != nullptr && isPointwise(op) && !comesFromDot(op->getResult(0));
}

void shareAmongWarpGroups(Product &product, unsigned warps, bool readsAcrossDepth) {
  // Only the left operand can come from registers, so a narrow weight tile goes there, unless so
  // many rows use it that widening it once, beforehand, is cheaper.
  bool widensRight = (widenedLoad(resolveViews(product.right.tile).source) ||
                      (isUnpacked(product.right.tile) &&
                       resolveViews(product.left.tile).source.getDefiningOp<mem::LoadOp>())) &&
                     product.result.firstSize() <= warpGroupRows &&
                     product.result.secondSize() >= warpGroupRows && !joinsWholeRows(product.dot);
  bool keepsRows = wantsWholeRows(product.dot) || comesFromDot(product.dot.getA());
  // Rows come in 64s, and columns in 8s.
  auto area = [](unsigned rows, unsigned columns) {
    return llvm::alignTo(rows, warpGroupRows) * llvm::alignTo(columns, fewestColumns);
  };
  bool savesPadding = !keepsRows && product.result.secondSize() >= warpGroupRows &&
                      area(product.result.liveSecond, product.result.liveFirst) <
                          area(product.result.liveFirst, product.result.liveSecond);
  // `wgmma` reads floats only along the depth, but registers can be filled in any order.
  bool avoidsRepack = !keepsRows && readsAcrossDepth && elementBytes(product.right.tile) == 4 &&
                      product.result.firstSize() >= maxInstructionColumns &&
                      product.result.secondSize() >= warpGroupRows;
  if (product.result.firstSize() < warpGroupRows || widensRight || savesPadding || avoidsRepack)
    product.transpose();
  product.threads = LinearMap(product.result.indices(product.instruction.result.lanes));
  product.threads.append(product.result.first(16));
  product.threads.append(product.result.first(32));
  uint32_t row = warpGroupRows;
  uint32_t column = product.result.secondSize() / 2;
  for (unsigned groups = warps / warpGroupWarps; groups > 1; groups /= 2) {
    bool prefersColumns = !keepsRows && !splitsEvenly(product.result.liveFirst, row) &&
                          column >= 16 && product.result.liveSecond == product.result.secondSize();
    if (uint32_t batch = product.result.batch.reach() & ~product.threads.reach(); batch != 0) {
      product.threads.append(bitsOf(batch).front());
    } else if (row < product.result.firstSize() && !prefersColumns) {
      product.threads.append(product.result.first(row));
      row *= 2;
    } else {
      product.threads.append(column >= 16 ? product.result.second(column) : 0);
      column /= 2;
    }
  }
}

/// Which side of the right operand is contiguous in memory. For a linear layer it is the depth.
enum class Contiguous : uint8_t { Unknown, Depth, Columns };

Contiguous contiguousSide(const Schedule &schedule, tt::DotOp dot) {
  Product product(dot, schedule.target);
  View view = resolveViews(product.right.tile);
  auto load = view.source.getDefiningOp<mem::LoadOp>();
  if (!load || product.right.secondSize() < 2)
    return Contiguous::Unknown;
  auto run = schedule.coalescing().run(load);
  if (run.empty())
    return Contiguous::Unknown;
  return run.front() == view.map(product.right.second[0]) ? Contiguous::Depth : Contiguous::Columns;
}

void shareForFma(Product &product, unsigned threadBits, bool readsAlongDepth) {
  // Four neighbouring columns to a thread make wide reads and stores, if enough are left over.
  unsigned spare =
      indexWidth(product.result.tile) - std::min(indexWidth(product.result.tile), threadBits);
  // Where reads run along the depth, lanes four columns apart would meet in the same banks.
  unsigned vectorBits = std::min({readsAlongDepth ? 0U : 2U, spare, product.result.second.size()});
  uint32_t vector = product.result.second((1U << vectorBits) - 1);
  auto columns = bitsOf(product.result.second.reach() & ~vector);
  auto rows = bitsOf(product.result.first.reach());
  auto batch = bitsOf(product.result.batch.reach());
  SmallVector<uint32_t> taken[3];
  for (unsigned bit = 0; bit < threadBits; ++bit) {
    size_t freeColumns = columns.size() - taken[0].size();
    size_t freeRows = rows.size() - taken[1].size();
    if (taken[2].size() < batch.size())
      taken[2].push_back(batch[taken[2].size()]);
    else if (freeColumns != 0 && (freeRows == 0 || freeColumns + vectorBits > freeRows))
      taken[0].push_back(columns[taken[0].size()]);
    else if (freeRows != 0)
      taken[1].push_back(rows[taken[1].size()]);
  }
  for (uint32_t column : llvm::concat<uint32_t>(taken[0], taken[1], taken[2]))
    product.threads.append(column);
  while (product.threads.size() < threadBits)
    product.threads.append(0);
}

Value convertFloats(OpBuilder &builder, Value tile, Type element) {
  Type from = getElementTypeOrSelf(tile);
  Type to = cast<ShapedType>(tile.getType()).clone(element);
  if (from == element)
    return tile;
  if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return builder.create<arith::ExtFOp>(tile.getLoc(), to, tile);
  return builder.create<arith::TruncFOp>(tile.getLoc(), to, tile);
}

/// Gives the product, and why it has no faster unit.
std::pair<Product, std::string> choose(tt::DotOp dot, const Target &target, unsigned warps,
                                       Contiguous side = Contiguous::Unknown) {
  Product product(dot, target);
  Type element = getElementTypeOrSelf(dot.getA());
  bool warpsTakeType = target.warpProduct(element).has_value();
  bool groupsTakeType = target.hasWarpGroups && !tensorCoreType(element).empty();
  std::string reason;
  if (!warpsTakeType && !groupsTakeType) {
    reason = target.name + " has no matrix instruction for this type";
  } else if (element.isF32() && dot.getInputPrecision() != tt::InputPrecision::TF32 &&
             !target.multipliesFloatsExactly()) {
    reason = "tensor cores take float32 only as TF32";
  } else if (product.left.secondSize() < product.instruction.depth) {
    reason = llvm::formatv("a matrix instruction needs a depth of at least {0}",
                           product.instruction.depth);
  } else {
    reason = groupsTakeType ? whyNoWarpGroup(product, warps) : "";
    if (groupsTakeType && reason.empty())
      product.unit = Product::Unit::WarpGroup;
    else if (warpsTakeType)
      product.unit = Product::Unit::Warp;
  }

  if (product.unit == Product::Unit::WarpGroup) {
    shareAmongWarpGroups(product, warps, side == Contiguous::Columns);
  } else if (product.unit == Product::Unit::Warp) {
    // An instruction has more rows than columns, so it wastes less on the transposed product.
    if (product.result.firstSize() <= product.instruction.columns &&
        product.instruction.columns <
            std::min(product.instruction.rows, product.result.secondSize()))
      product.transpose();
    product.threads = LinearMap(product.result.indices(product.instruction.result.lanes));
    shareOut(product, llvm::Log2_32(warps),
             product.isTransposed || wantsWholeRows(dot) || comesFromDot(dot.getA()));
  } else {
    shareForFma(product, target.laneBits + llvm::Log2_32(warps), side == Contiguous::Depth);
  }
  return {product, reason};
}

/// Gives a dot operand types that a unit of the target takes, and a 32-bit accumulator.
void legaliseTypes(tt::DotOp dot, const Target &target, unsigned warps) {
  OpBuilder builder(dot);
  Type result = getElementTypeOrSelf(dot.getType());
  if (!isa<FloatType>(result))
    return;
  if (result.getIntOrFloatBitWidth() < 32) {
    dot.getCMutable().set(convertFloats(builder, dot.getC(), builder.getF32Type()));
    dot->getResult(0).setType(dot.getC().getType());
    builder.setInsertionPointAfter(dot);
    Value narrow = convertFloats(builder, dot, result);
    dot->getResult(0).replaceAllUsesExcept(narrow, narrow.getDefiningOp());
    builder.setInsertionPoint(dot);
  }
  // float16 holds every fp8 value exactly.
  if (elementBytes(dot.getA()) == 1 &&
      (getElementTypeOrSelf(dot.getA()) != getElementTypeOrSelf(dot.getB()) ||
       choose(dot, target, warps).first.unit == Product::Unit::Fma))
    for (OpOperand *operand : {&dot.getAMutable(), &dot.getBMutable()})
      operand->set(convertFloats(builder, operand->get(), builder.getF16Type()));
}

} // namespace

void selectMma(const Schedule &schedule) {
  for (tt::DotOp dot : schedule.products)
    legaliseTypes(dot, schedule.target, schedule.warps);
  for (tt::DotOp dot : schedule.products) {
    auto [product, reason] =
        choose(dot, schedule.target, schedule.warps, contiguousSide(schedule, dot));
    product.record();
    attribute::setText(dot, attribute::reason, reason);
  }
}

} // namespace nereid::gpu
