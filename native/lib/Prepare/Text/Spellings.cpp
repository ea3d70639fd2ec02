#include "Dialect/Foreign.h"
#include "Prepare/Text/Admission.h"

#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/IR/Verifier.h>

using namespace mlir;

namespace nereid {

/// Null if the operation is spelt as Triton 3.6 spells it.
static const char *currentNameOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, const char *>(op)
      .Case([](foreign::MaxFOp) { return "arith.maximumf"; })
      .Case([](foreign::MinFOp) { return "arith.minimumf"; })
      .Case([](foreign::ViewOp) { return "tt.reshape"; })
      .Case([](foreign::TtgBarrierOp) { return "gpu.barrier"; })
      .Case([](foreign::UndefOp) { return "ub.poison"; })
      .Case<foreign::PureExternOp, foreign::ImpureExternOp>(
          [](auto) { return "tt.extern_elementwise"; })
      .Case([](foreign::DescriptorLoadOp) { return "tt.descriptor_load"; })
      .Case([](foreign::DescriptorStoreOp) { return "tt.descriptor_store"; })
      .Case([](foreign::DescriptorGatherOp) { return "tt.descriptor_gather"; })
      .Case([](foreign::DescriptorScatterOp) { return "tt.descriptor_scatter"; })
      .Default([](Operation *) { return nullptr; });
}

/// Triton 3.9 has both hints of an access in one attribute.
static LogicalResult unpackCachePolicy(Operation *op) {
  auto policy = dyn_cast_or_null<DictionaryAttr>(op->removeDiscardableAttr("cachePolicy"));
  if (!policy || !isa<tt::LoadOp, tt::StoreOp, tt::DescriptorLoadOp>(op))
    return success();
  for (StringRef hint : {"cache", "evict"})
    if (Attribute value = policy.get(hint))
      op->setAttr(hint, value);
  return verify(op);
}

LogicalResult upgradeSpellings(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  WalkResult walk = module.walk([&](Operation *op) -> WalkResult {
    if (auto dot = dyn_cast<tt::DotOp>(op))
      if (op->removeDiscardableAttr("allowTF32") == rewriter.getBoolAttr(true))
        dot.setInputPrecision(tt::InputPrecision::TF32);
    if (failed(unpackCachePolicy(op)))
      return failure();
    const char *name = currentNameOf(op);
    if (name == nullptr)
      return success();

    OperationState state(op->getLoc(), name, op->getOperands(), op->getResultTypes(),
                         op->getAttrs());
    if (isa<foreign::ViewOp>(op))
      state.attributes.set("allow_reorder", rewriter.getUnitAttr());
    rewriter.setInsertionPoint(op);
    Operation *current = rewriter.create(state);
    rewriter.replaceOp(op, current);
    return verify(current);
  });
  return failure(walk.wasInterrupted());
}

} // namespace nereid
