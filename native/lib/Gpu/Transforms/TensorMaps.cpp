#include "Gpu/Transforms/TensorMaps.h"

#include "Analysis/Views.h"
#include "Artefact/LaunchBlock.h"
#include "Artefact/TileSource.h"
#include "Dialect/Padding.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Gpu/Transforms/RepackKernel.h"
#include "Gpu/Transforms/Slice.h"
#include "Layout/SharedLayout.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

constexpr unsigned minSwizzleBytes = 32;
/// With a smaller tile on the other side, an operand is read too few times to repay a copy.
constexpr unsigned minReuseBits = 6;
constexpr unsigned deepestPitch = 4;
constexpr unsigned deepestOffset = 8;

/// Each term is a factor, followed by the arguments that it is multiplied by.
using Polynomial = std::vector<SmallVector<int64_t, 4>>;

/// Empty if the host cannot work it out. A good guess will do, as the program checks it.
Polynomial polynomialOf(Value pitch, unsigned depth = 0) {
  if (std::optional<int64_t> constant = getConstantIntValue(pitch))
    return {{*constant}};
  if (auto argument = dyn_cast<BlockArgument>(pitch))
    return isa<tt::FuncOp>(ownerOf(pitch)) ? Polynomial{{1, argument.getArgNumber()}}
                                           : Polynomial();
  Operation *op = pitch.getDefiningOp();
  if (isa<arith::ExtSIOp, arith::TruncIOp>(op))
    return polynomialOf(op->getOperand(0), depth);
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) || depth == deepestPitch)
    return {};
  Polynomial left = polynomialOf(op->getOperand(0), depth + 1);
  Polynomial right = polynomialOf(op->getOperand(1), depth + 1);
  if (left.empty() || right.empty())
    return {};
  Polynomial factor = left;
  if (isa<arith::MulIOp>(op))
    left.clear();
  else
    factor = {{isa<arith::AddIOp>(op) ? 1 : -1}};
  for (const auto &first : factor) {
    for (const auto &second : right) {
      auto &term = left.emplace_back(first);
      term[0] = static_cast<int64_t>(static_cast<uint64_t>(first[0]) * second[0]);
      llvm::append_range(term, llvm::drop_begin(second));
    }
  }
  return left;
}

Value pitchOf(const Transfer &transfer) { return transfer.box->strides[1 - transfer.memoryAxis]; }

/// Whether a sum has a term that the arguments alone make, as an expert's offset is.
bool hasLaunchOffset(Value sum, unsigned depth = 0) {
  Operation *op = sum.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::ExtSIOp>(op) && depth < deepestOffset)
    return llvm::any_of(op->getOperands(),
                        [&](Value term) { return hasLaunchOffset(term, depth + 1); });
  return llvm::any_of(polynomialOf(sum), [](ArrayRef<int64_t> term) { return term.size() > 1; });
}

/// Whether data picks the tiles, as it does the pages of a cache, or the caller picks a slice. A
/// launch then mostly reads a small part of the argument, and copying all of it would not pay.
bool readsPart(const Schedule &schedule, const Transfer &load) {
  Slice start(schedule.function, [](Operation *op) { return !isa<mem::AccessOpInterface>(op); });
  return !start.add(load.box->base) || hasLaunchOffset(load.box->base);
}

bool hasAlignedRows(const Schedule &schedule, const Transfer &load) {
  return std::min(schedule.coalescing().argumentAlignment(load.access),
                  schedule.coalescing().divisor(pitchOf(load)) * accessBytes(load.access)) >=
         chunkBytes;
}

/// Turns the tile into what the `wgmma` that uses it can read.
void suitProducts(const Schedule &schedule, Transfer &load) {
  for (tt::DotOp dot : schedule.products) {
    Product product(dot, schedule.target);
    for (const Matrix *operand : {&product.left, &product.right}) {
      View view = resolveViews(operand->tile);
      bool isRight = operand == &product.right;
      if (product.unit != Product::Unit::WarpGroup || !view.isBijective() ||
          (view.source != load.tile && (!isRight || widenedLoad(view.source) != load.access)))
        continue;
      Transfer suited = load;
      suited.tile = view.source;
      // Floats for the widest instruction come through registers in less time than a copy takes.
      bool goesByRegisters =
          elementBytes(suited.tile) == 4 && product.right.firstSize() >= maxInstructionColumns;
      if (elementBytes(suited.tile) != 2 &&
          (isRight || (product.right.first.size() >= minReuseBits && !goesByRegisters)))
        suited.sharedAxis = view.map(operand->second[0]) == axisMap(suited.tile, 0)[0] ? 0 : 1;
      if (Panels::of(*operand, addressMap(suited.place()).after(view.map)))
        load = suited;
      return;
    }
  }
}

sched::TensorMapOp createMap(const Schedule &schedule, const Transfer &transfer, unsigned rows,
                             unsigned width) {
  tt::FuncOp function = schedule.function;
  TileBuilder b(&function.getBody().front().front());
  mem::AccessOpInterface access = transfer.access;
  auto terms = llvm::map_to_vector(polynomialOf(pitchOf(transfer)), [&](ArrayRef<int64_t> term) {
    return Attribute(b.getDenseI64ArrayAttr(term));
  });
  return b.create<sched::TensorMapOp>(*access.getKnownArgument(), b.getArrayAttr(terms),
                                      elementBytes(transfer.tile), rows, width, false,
                                      FlatSymbolRefAttr(), DenseI32ArrayAttr());
}

/// Moves a new map behind the others, unless one of them is the same or there is no room.
Value admit(sched::TensorMapOp map) {
  using namespace launch_block;
  auto function = cast<tt::FuncOp>(map->getParentOp());
  size_t bytes = tileSourcesOffset(slotCount(function.getNumArguments()));
  Operation *last = nullptr;
  for (sched::TensorMapOp other : function.getOps<sched::TensorMapOp>()) {
    bytes += sizeof(TileSourceSlots);
    if (other != map && other.getProperties() == map.getProperties() &&
        other->getDiscardableAttrDictionary() == map->getDiscardableAttrDictionary()) {
      map.erase();
      return other;
    }
    last = other;
  }
  if (bytes > mostBytes) {
    map.erase();
    return nullptr;
  }
  if (last != map)
    map->moveAfter(last);
  return map;
}

} // namespace

StringRef whyNoTensorMap(const Transfer &transfer) {
  if (!transfer.box)
    return "TMA needs affine addresses and a mask of upper bounds";
  if (elementBytes(transfer.tile) == 8)
    return "TMA cannot arrange 8-byte elements as the tensor cores read them";
  if (!isOneInteger(transfer.box->strides[transfer.memoryAxis]))
    return "TMA needs a stride of 1 along one axis";
  if (polynomialOf(pitchOf(transfer)).empty() ||
      getConstantIntValue(pitchOf(transfer)).value_or(2) < 2)
    return "TMA needs a distance between rows that is made of arguments and constants";
  if (panelBytesOf(transfer.place()) < minSwizzleBytes ||
      shapeOf(transfer.tile)[1 - transfer.sharedAxis] < 8)
    return "TMA needs a tile of at least 8 rows of 32 bytes";
  return "";
}

bool needsNoRoomForPadding(const Schedule &schedule, const Transfer &load) {
  padding::Shape live = padding::liveShape(load.access);
  auto readsOnlyLive = [&](Operation *user) {
    auto dot = dyn_cast<tt::DotOp>(user);
    if (!dot || Product::unitOf(dot) != Product::Unit::WarpGroup)
      return false;
    Product product(dot, schedule.target);
    const Matrix &right = product.right;
    View view = resolveViews(right.tile);
    // All warp groups run one instruction, so one with columns of its own would reach further.
    LinearMap warps(product.threads.columns().drop_front(product.laneBits));
    return resolveViews(product.left.tile).source != load.tile &&
           resolveViews(dot.getC()).source != load.tile && view.isBijective() &&
           (warps.reach() & product.result.second.reach()) == 0 &&
           Panels::of(right, addressMap(load.place()).after(view.map)) &&
           std::ranges::is_permutation(live, padding::Shape{right.liveFirst, right.liveSecond});
  };
  return padding::isNeeded(live) && llvm::all_of(usersThroughViews(load.tile), readsOnlyLive);
}

StringRef whyNoMapForLoad(const Schedule &schedule, const Transfer &load) {
  if (StringRef reason = whyNoTensorMap(load); !reason.empty())
    return reason;
  return !hasAlignedRows(schedule, load) && readsPart(schedule, load)
             ? "TMA needs aligned rows, and it would not pay to copy the whole argument for a part"
             : "";
}

Value addMapForLoad(const Schedule &schedule, Transfer &load, bool mayConvert) {
  Transfer suited = load;
  if (mayConvert && !readsPart(schedule, load))
    suitProducts(schedule, suited);
  unsigned element = elementBytes(suited.tile);
  padding::Shape live = padding::liveShape(load.access);
  auto rows = static_cast<int64_t>(llvm::alignTo(live[1 - suited.sharedAxis], 8));
  sched::TensorMapOp map = createMap(schedule, suited, std::min(rows, maxBoxRows),
                                     panelBytesOf(suited.place()) / element);
  if (padding::isNeeded(live)) {
    attribute::setNumber(map, attribute::liveRows, rows);
    attribute::setNumber(map, attribute::liveColumns, live[suited.sharedAxis]);
  }
  map.setEvictsFirst(cast<mem::LoadOp>(*load.access).getEvict() == tt::EvictionPolicy::EvictFirst);

  RepackKernel kernel{.element = load.access.getElementType(),
                      .conversions = suited.conversions(),
                      .transposes = suited.sharedAxis != suited.memoryAxis,
                      .alignment = schedule.coalescing().argumentAlignment(load.access),
                      .pitchDivisor = schedule.coalescing().divisor(pitchOf(load))};
  map.setTransposes(kernel.transposes);
  map.setConverts(!kernel.conversions.empty());
  if (map.getTransposes() || map.getConverts() || !hasAlignedRows(schedule, load)) {
    map.setRepack(kernel.addTo(map->getParentOfType<ModuleOp>()).getName());
    map.setRepackTile(ArrayRef{kernel.tileLines(), kernel.tileWidth()});
  }
  Value admitted = admit(map);
  if (admitted)
    load = suited;
  return admitted;
}

Value addMapForStore(const Schedule &schedule, const Transfer &store) {
  Slab slab(store.access, store.tile, store.memoryAxis);
  return admit(createMap(schedule, store, 1U << slab.across.size(), 1U << slab.along.size()));
}

} // namespace nereid::gpu
