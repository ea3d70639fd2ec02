#include "Prepare/Prepare.h"

#include "Dialect/Places.h"
#include "Dialect/TileBuilder.h"
#include "Element/ElementEmitter.h"
#include "Prepare/Claims/Claims.h"
#include "Prepare/Steps/Steps.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;

namespace nereid {

LogicalResult checkPrepared(tt::FuncOp kernel) {
  WalkResult walk = kernel.getBody().walk([](Operation *op) -> WalkResult {
    bool isArithmetic = ElementEmitter::isElementwise(op);
    bool isControl =
        isa<scf::SCFDialect>(op->getDialect()) || op->hasTrait<OpTrait::IsTerminator>();
    if (!isArithmetic && !isControl && !isa<tt::TtDialect, mem::MemDialect>(op->getDialect()))
      return op->emitError() << "Nereid has no operation '" << op->getName() << "'";
    bool combines = op->getParentOfType<tt::ReduceOp>() || op->getParentOfType<tt::ScanOp>();
    bool onScalars = llvm::none_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) &&
                     llvm::none_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>);
    bool isGrid = isa<tt::GetProgramIdOp, tt::GetNumProgramsOp>(op);
    bool isAssembly = isa<tt::InlineAsmOp>(op) && !tt::hasUnsafeAssembly(op);
    if (combines && !(onScalars && (isArithmetic || isControl || isGrid || isAssembly)))
      return op->emitError() << "the function of a reduction, a scan or a map may only compute on "
                                "scalars, which '"
                             << op->getName() << "' does not";
    bool isForElement = isa<mem::AccessOpInterface, mem::LocalArrayOp, mem::LocalLoadOp,
                            mem::LocalStoreOp, tt::AssertOp>(op);
    if (op->getParentOfType<tt::MapElementwiseOp>() &&
        !(onScalars && (isArithmetic || isControl || isForElement)))
      return op->emitError() << "the function of a map may only compute on scalars and access "
                                "memory, which '"
                             << op->getName() << "' does not";
    return success();
  });
  return failure(walk.wasInterrupted());
}

ArrayRef<PrepareStep> prepareSteps() {
  static constexpr auto steps = std::to_array<PrepareStep>({
      {"structure-branches", structureBranches},
      {"inline-calls", inlineCalls},
      {"admit-parameters", admitParameters},
      {"expand-rare-operations", expandRareOperations},
      {"resolve-externals", resolveExternals},
      {"define-integers", defineIntegers},
      {"lift-assertions", liftAssertions},
      {"admit-local-arrays", admitLocalArrays},
      {"split-pointers", splitPointers},
      {"unwrap-rank-zero", unwrapRankZero},
      {"simplify", simplifyKernel},
      {"separate-while-bodies", separateWhileBodies},
      {"unroll-short-whiles", unrollShortWhiles},
      {"unroll-element-loops", unrollElementLoops},
      {"narrow-arithmetic", narrowArithmetic},
      {"limit-fusion", limitFusion},
      {"recognise-selections", recogniseSelections},
      {"trace-arguments", traceArguments},
      {"localise-accesses", localiseAccesses},
      {"mark-acquired-loads", markAcquiredLoads},
      {"hoist-loop-bounds", hoistLoopBounds},
      {"pad-tiles", padTiles},
      {"check-prepared", checkPrepared},
  });
  return steps;
}

LogicalResult prepare(tt::FuncOp kernel) {
  return success(llvm::all_of(
      prepareSteps(), [&](const PrepareStep &step) { return succeeded(step.run(kernel)); }));
}

std::vector<Note> notePromotions(tt::FuncOp kernel) {
  llvm::SetVector<std::pair<StringRef, unsigned>> lines;
  kernel.walk([&](Operation *op) {
    if (!op->hasAttr("nereid.widened"))
      return;
    Place place = placeOf(op->getLoc());
    lines.insert({place.file, place.line});
  });
  std::vector<Note> notes;
  for (auto [file, line] : lines)
    notes.push_back({.file = file.str(),
                     .line = line,
                     .operation = "promotion",
                     .instruction = "a double scalar widens the tile to double; a float scalar, "
                                    "such as 0.5f, does not"});
  return notes;
}

LogicalResult specialise(tt::FuncOp kernel, const Variant &variant, bool checked) {
  if (variant.arguments.size() != kernel.getNumArguments())
    return kernel.emitError() << "the kernel has " << kernel.getNumArguments()
                              << " parameters, but the variant has " << variant.arguments.size();
  bool changed = assumeClaims(kernel, variant.proven);
  TileBuilder b(&kernel.getBody().front().front());
  for (auto [parameter, facts] : llvm::zip(kernel.getArguments(), variant.arguments)) {
    SmallVector<NamedAttribute> promises;
    if (facts.divisor > 1)
      promises.push_back(b.getNamedAttr("tt.divisibility",
                                        b.getI32IntegerAttr(static_cast<int32_t>(facts.divisor))));
    kernel.setArgAttrs(parameter.getArgNumber(), promises);
    if (facts.isOne && parameter.getType().isInteger()) {
      parameter.replaceAllUsesWith(b.integer(parameter.getType(), 1));
      changed = true;
    }
  }
  if (changed && failed(simplifyKernel(kernel)))
    return failure();

  WalkResult walk = kernel.walk([&](mem::AccessOpInterface access) -> WalkResult {
    if (checked && llvm::is_contained(access.getPossibleArguments(), mem::madeFromInteger))
      return access.emitError("a pointer made from an integer has no bounds to check; use "
                              "unchecked() or --unchecked");
    return success();
  });
  return failure(walk.wasInterrupted());
}

} // namespace nereid
