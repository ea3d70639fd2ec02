#include "Element/FaultSites.h"

#include "Artefact/LaunchBlock.h"
#include "Dialect/Places.h"
#include "Dialect/Sched.h"

namespace nereid {

/// A map that runs only for its effects is a loop over the indices in its first operand.
static bool namesElement(mlir::Operation *op) {
  auto map = op->getParentOfType<tt::MapElementwiseOp>();
  return map && map->use_empty() && mlir::getElementTypeOrSelf(map.getOperand(0)).isInteger();
}

FaultFields withElement(llvm::IRBuilderBase &builder, mlir::Operation *op, FaultFields fields,
                        llvm::Value *first) {
  using launch_block::ElementFault;
  if (!namesElement(op))
    return fields;
  llvm::Type *word = builder.getInt32Ty();
  llvm::Type *wide = builder.getInt64Ty();
  llvm::Value *element = builder.CreateSExt(first, wide);
  if (mlir::isa<tt::AssertOp>(op))
    return {fields.argument, element};
  element = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, element,
                                          builder.getInt64(ElementFault::noElement));
  llvm::Value *index = builder.CreateTrunc(fields.index, word);
  index = builder.CreateSelect(builder.CreateICmpEQ(builder.CreateSExt(index, wide), fields.index),
                               index, builder.getInt32(ElementFault::noIndex));
  llvm::Value *high = builder.CreateTrunc(builder.CreateLShr(element, 32), word);
  return {builder.CreateOr(builder.CreateShl(high, 8), fields.argument),
          builder.CreateOr(builder.CreateShl(element, 32), builder.CreateZExt(index, wide))};
}

uint16_t FaultSites::add(mlir::Operation *op) {
  Place place = placeOf(op->getLoc());
  FaultSite site{.kind = FaultSite::Kind::Atomic, .file = place.file.str(), .line = place.line};
  if (sched::isLoad(op)) {
    site.kind = FaultSite::Kind::Load;
  } else if (sched::isStore(op)) {
    site.kind = FaultSite::Kind::Store;
  } else if (auto assertion = mlir::dyn_cast<tt::AssertOp>(op)) {
    site.kind = FaultSite::Kind::Assertion;
    site.message = assertion.getMessage();
  }
  site.namesElement = namesElement(op);
  if (op->getParentOfType<tt::MapElementwiseOp>()) {
    llvm::SmallVector<Place> chain = callChainOf(op->getLoc());
    for (size_t depth = 1; depth < chain.size(); ++depth)
      site.callers +=
          "\n  called from " + chain[depth].file.str() + ":" + std::to_string(chain[depth].line);
  }
  // The budget of operations keeps the count within 16 bits.
  auto [entry, isNew] = numbers.try_emplace(
      {site.kind, site.file, site.line, site.message, site.namesElement, site.callers},
      sites.size() + 1);
  if (isNew)
    sites.push_back(std::move(site));
  return entry->second;
}

} // namespace nereid
