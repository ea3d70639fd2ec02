// Makes every size of a tile a power of two, which is all that layouts can describe.
//
// Arithmetic simply runs on the padding too, as it is defined for all operands. So only operations
// that have an effect, or in which lanes meet, need mending.

#include "Dialect/Extensions.h"
#include "Prepare/Padding/Lanes.h"
#include "Prepare/Padding/Regions.h"
#include "Prepare/Padding/Reshapes.h"
#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {
namespace {

using namespace padding;

bool isPadded(Type type) { return isNeeded(tt::shapeOf(type)); }

/// An operation with the shapes that its tiles had before they were padded.
struct Original {
  explicit Original(Operation *op)
      : op(op), operands(llvm::map_to_vector(op->getOperandTypes(), tt::shapeOf)),
        results(llvm::map_to_vector(op->getResultTypes(), tt::shapeOf)) {}

  Operation *op;
  SmallVector<ArrayRef<int64_t>> operands;
  SmallVector<ArrayRef<int64_t>> results;
};

/// The load whose masked lanes give all the padding of `tile`, as zeros; or null.
mem::LoadOp loadPaddingWithZeros(Value tile) {
  while (isa_and_present<tt::TransOp, tt::ReshapeOp, tt::FpToFpOp, arith::ExtFOp, arith::TruncFOp,
                         arith::SIToFPOp, arith::UIToFPOp, arith::ExtSIOp>(tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  auto load = tile.getDefiningOp<mem::LoadOp>();
  bool givesZeros = load && (matchPattern(load.getOther(), m_Zero()) ||
                             matchPattern(load.getOther(), m_PosZeroFloat()));
  return givesZeros ? load : nullptr;
}

/// Whether each element is its own coordinate along `axis`.
bool countsAlong(Value tile, unsigned axis) {
  if (auto broadcast = tile.getDefiningOp<tt::BroadcastOp>())
    return broadcast.getSrc().getType().getDimSize(axis) > 1 &&
           countsAlong(broadcast.getSrc(), axis);
  if (auto expand = tile.getDefiningOp<tt::ExpandDimsOp>())
    return expand.getAxis() != axis &&
           countsAlong(expand.getSrc(), expand.getAxis() < axis ? axis - 1 : axis);
  auto range = tile.getDefiningOp<tt::MakeRangeOp>();
  return range && range.getStart() == 0;
}

class Mender {
public:
  explicit Mender(const Original &original) : original(original), b(original.op) {}

  void run() {
    llvm::TypeSwitch<Operation *>(original.op)
        .Case<arith::ConstantOp, tt::MakeRangeOp, mem::AccessOpInterface, tt::AssertOp, tt::DotOp,
              tt::GatherOp, tt::HistogramOp, tt::CountingSortOp>([&](auto op) { mend(op); })
        .Case([&](tt::PrintOp op) { record(op, original.operands); })
        .Case([&](tt::ReshapeOp op) { mendReshape(op, live(), original.results.front()); })
        .Case<tt::ReduceOp, tt::ScanOp>([&](auto op) { mendCombining(op, op.getAxis(), live()); })
        .Case([&](tt::MapElementwiseOp op) { mendMap(op, live()); });
  }

private:
  ArrayRef<int64_t> live() const { return original.operands.front(); }

  Value withZerosAlong(Value tile, ArrayRef<int64_t> shape, unsigned axis) {
    return isNeeded(shape[axis]) ? b.select(liveAlong(b, shape, axis), tile, b.zero(tile.getType()))
                                 : tile;
  }

  void mend(arith::ConstantOp op) {
    op.setValueAttr(
        cast<SplatElementsAttr>(op.getValue()).resizeSplat(cast<ShapedType>(op.getType())));
  }

  void mend(tt::MakeRangeOp op) {
    // The padded range might end beyond the greatest integer.
    replaceOperation(op,
                     b.apply<arith::AddIOp>(b.range(op.getType().getDimSize(0)), op.getStart()));
  }

  void mend(mem::AccessOpInterface access) {
    Value mask = b.createOrFold<arith::AndIOp>(liveLanes(b, live()), access.getMask());
    llvm::TypeSwitch<Operation *>(access)
        .Case<mem::LoadOp, mem::StoreOp, mem::AtomicRMWOp, mem::AtomicCASOp>(
            [&](auto op) { op.getMaskMutable().set(mask); });
    record(access, live());
  }

  void mend(tt::AssertOp op) {
    Value isPadding = b.apply<arith::XOrIOp>(liveLanes(b, live()), 1);
    op.getConditionMutable().set(b.create<arith::OrIOp>(op.getCondition(), isPadding));
  }

  void mend(tt::DotOp op) {
    record(op, original.operands);
    if (!isNeeded(live().back()) || live().back() % depthUnit(getElementTypeOrSelf(op.getA())) == 0)
      return;
    for (unsigned side : {0, 1}) {
      Value operand = op->getOperand(side);
      if (mem::LoadOp load = loadPaddingWithZeros(operand))
        dropRecord(load);
      else
        op->setOperand(side,
                       withZerosAlong(operand, original.operands[side], live().size() - 1 - side));
    }
  }

  void mend(tt::GatherOp op) {
    unsigned axis = op.getAxis();
    // This is how a kernel itself lengthens an axis to a power of two, or cuts it again.
    if (op.getSrc().getType() == op.getType() && countsAlong(op.getIndices(), axis)) {
      ArrayRef<int64_t> result = original.results.front();
      replaceOperation(
          op, withZerosAlong(op.getSrc(), result[axis] < live()[axis] ? result : live(), axis));
    } else {
      op.getSrcMutable().set(withZerosAlong(op.getSrc(), live(), axis));
    }
  }

  void mend(tt::HistogramOp op) {
    Value mask = liveLanes(b, live());
    op.getMaskMutable().assign(op.getMask() ? b.createOrFold<arith::AndIOp>(op.getMask(), mask)
                                            : mask);
  }

  /// The sort is stable, so padding with the greatest digit stays last.
  void mend(tt::CountingSortOp op) {
    Value digits = op.getDigits();
    op.getDigitsMutable().set(b.select(liveLanes(b, live()), digits,
                                       b.integer(digits.getType(), (1 << op.getWidth()) - 1)));
  }

  const Original &original;
  TileBuilder b;
};

/// No mask can keep assembly from running on the padding.
LogicalResult admitAssembly(tt::InlineAsmOp op) {
  Type type = op.getType(0);
  if (!isPadded(type) || (op.getPure() && !op.getAsmString().contains("bra")))
    return success();
  return op.emitError() << "inline assembly that is not pure, or that branches, needs sizes that "
                           "are powers of two; use "
                        << cast<RankedTensorType>(type).clone(padded(tt::shapeOf(type)))
                        << " and mask off the rest";
}

} // namespace

LogicalResult padTiles(tt::FuncOp kernel) {
  if (kernel.walk([](tt::InlineAsmOp op) { return WalkResult(admitAssembly(op)); })
          .wasInterrupted())
    return failure();
  kernel.walk(recomputeInNewShape);
  std::vector<Original> originals;
  kernel.walk([&](Operation *op) {
    if (llvm::any_of(op->getOperandTypes(), isPadded) ||
        llvm::any_of(op->getResultTypes(), isPadded))
      originals.emplace_back(op);
  });
  if (originals.empty())
    return success();

  auto pad = [](ValueRange values) {
    for (Value value : values)
      if (auto tile = dyn_cast<RankedTensorType>(value.getType()))
        value.setType(tile.clone(padded(tile.getShape())));
  };
  kernel.walk([&](Block *block) {
    pad(block->getArguments());
    for (Operation &op : *block)
      pad(op.getResults());
  });
  for (const Original &original : originals)
    Mender(original).run();
  return simplifyKernel(kernel);
}

} // namespace nereid
