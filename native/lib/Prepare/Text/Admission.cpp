#include "Prepare/Text/Admission.h"

#include "Dialect/Padding.h"
#include "Prepare/Limits.h"

#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>

using namespace mlir;

namespace nereid {
namespace {

bool isKnownOperation(Operation *op) {
  if (!op->isRegistered())
    return false;
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "scf")
    return isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp, scf::YieldOp,
               scf::ConditionOp>(op);
  return dialect != "mem" && dialect != "builtin";
}

/// MLIR's verifier relies on this, which the generic form can break.
LogicalResult admitSwitch(Operation *op) {
  auto choice = dyn_cast<cf::SwitchOp>(op);
  if (DenseI32ArrayAttr segments = choice ? choice.getCaseOperandSegmentsAttr() : nullptr;
      segments && segments.size() + 1 != op->getNumSuccessors())
    return op->emitOpError("needs one segment of operands for each case");
  return success();
}

LogicalResult admitType(Operation *op, Type type) {
  if (type.isIndex())
    return success();
  Type data = type;
  if (auto descriptor = dyn_cast<tt::DescriptorType>(type))
    data = descriptor.getTileType();
  else if (tt::isBlockPointer(type))
    data = tt::loadedTypeOf(type);

  auto tile = dyn_cast<RankedTensorType>(data);
  Type element = tile ? tile.getElementType() : data;
  if (!tt::isInteger(element) && !tt::isFloat(element) && !tt::isElementPointer(element))
    return op->emitError() << "Nereid has no type " << type;
  if (!tile)
    return success();
  if (tile.getRank() > limits::tileRank)
    return op->emitError() << "a tile has " << tile.getRank() << " axes; the limit is "
                           << limits::tileRank;
  if (tile.getEncoding())
    return op->emitError() << "a tile has a layout; Nereid reads Triton's first IR (ttir)";
  if (!llvm::all_of(tile.getShape(), [](int64_t n) { return n > 0; }))
    return op->emitError() << "each size of a tile must be a constant of 1 or more, unlike in "
                           << type;
  if (!tt::hasTileShape(tile) ||
      ShapedType::getNumElements(padding::padded(tile.getShape())) > limits::tileElements)
    return op->emitError() << type << " is over the limit of " << limits::tileElements
                           << " elements in a tile"
                           << (padding::isNeeded(tile.getShape())
                                   ? ", with each size rounded up to a power of two"
                                   : "")
                           << "; loop over smaller tiles";
  return success();
}

/// Measures how deep locations nest, which aliases hide from the text's brackets.
class LocationDepths {
public:
  bool fits(Attribute location) { return depthOf(location, 0) <= limits::nesting; }

private:
  unsigned depthOf(Attribute attribute, unsigned above) {
    if (above > limits::nesting)
      return above;
    if (auto known = depths.find(attribute); known != depths.end())
      return known->second;
    unsigned depth = 0;
    attribute.walkImmediateSubElements(
        [&](Attribute inner) { depth = std::max(depth, 1 + depthOf(inner, above + 1)); },
        [](Type) {});
    return depths[attribute] = depth;
  }

  DenseMap<Attribute, unsigned> depths;
};

} // namespace

LogicalResult admitModule(ModuleOp module) {
  LocationDepths depths;
  WalkResult walk = module->walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
    if (op != module && !isKnownOperation(op))
      return op->emitError() << "Nereid has no operation '" << op->getName() << "'";
    if (op->getParentOp() == module && !isa<tt::FuncOp>(op))
      return op->emitError() << "'" << op->getName() << "' must be inside a tt.func";
    if (failed(admitSwitch(op)))
      return failure();
    SmallVector<Type> types(op->getResultTypes());
    bool fits = depths.fits(op->getLoc()) && depths.fits(op->getAttrDictionary());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments()) {
          types.push_back(argument.getType());
          fits = fits && depths.fits(argument.getLoc());
        }
    if (!fits)
      return op->emitError() << "locations nest deeper than the limit of " << limits::nesting;
    return success(llvm::all_of(types, [&](Type type) { return succeeded(admitType(op, type)); }));
  });
  return failure(walk.wasInterrupted());
}

} // namespace nereid
