#include "Gpu/Passes/Passes.h"

#include "Gpu/Schedule/Invariants.h"

#include <mlir/IR/Verifier.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

struct Stage {
  llvm::StringLiteral name;
  void (*run)(const Schedule &);
  /// What it establishes, and every later pass keeps.
  Invariant invariant = nullptr;
};

constexpr auto stages = std::to_array<Stage>({
    {"legalise-tiles", legaliseTiles},
    {"flush-exponentials", flushExponentials},
    {"choose-warps", chooseWarps},
    {"select-mma", selectMma, hasUnit},
    {"place-polls", placePolls},
    {"select-copies", selectCopies},
    {"mark-stores", markStores},
    {"mark-skews", markSkews},
    {"specialise-warps", specialiseWarps, keepsToItsRole},
    {"multicast-tiles", multicastTiles},
    {"mark-spins", markSpins},
    {"pipeline-copies", pipelineCopies, isScheduled},
    {"assign-layouts", assignLayouts, hasLayouts},
    {"cache-rereads", cacheRereads},
    {"insert-barriers", insertBarriers},
    {"select-accesses", selectAccesses, hasWidth},
    {"hoist-conversions", hoistConversions},
    {"order-stores", orderStores},
    {"sink-multiplications", sinkMultiplications},
    {"pin-loads", pinLoads},
    {"pipeline-loads", pipelineLoads},
    {"overlap-products", overlapProducts},
    {"stage-operands", stageOperands, hasOperandsInReach},
    {"place-waits", placeWaits, isAwaited},
    {"insert-conversions", insertConversions, needsNoConversion},
    {"allocate-shared", allocateShared, hasItsMemory},
    {"overlap-stores", overlapStores},
    {"limit-registers", limitRegisters},
    {"hoist-locates", hoistLocates},
    {"prefetch-first-trips", prefetchFirstTrips},
    {"split-programs", splitPrograms},
});

/// It runs only on request, as it seldom gains.
constexpr llvm::StringLiteral experiment = "multicast-tiles";

class StagePass : public PassWrapper<StagePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StagePass)

  StagePass(const Stage &stage, bool verifies) : stage(stage), verifies(verifies) {}

  StringRef getArgument() const override { return stage.name; }

  void runOnOperation() override {
    tt::FuncOp kernel = scheduledKernel(getOperation());
    stage.run(Schedule(kernel));
    if (verifies && failed(verifyInvariants(kernel)))
      signalPassFailure();
  }

private:
  LogicalResult verifyInvariants(tt::FuncOp kernel) const {
    if (failed(verify(kernel)))
      return failure();
    Schedule schedule(kernel);
    WalkResult walk = kernel.getBody().walk([&](Operation *op) -> WalkResult {
      for (const Stage &earlier : ArrayRef(stages.data(), &stage + 1))
        if (StringRef fault = earlier.invariant ? earlier.invariant(schedule, op) : "";
            !fault.empty())
          return op->emitError() << "after the pass " << stage.name << ", '" << op->getName()
                                 << "' " << fault;
      return WalkResult::advance();
    });
    return failure(walk.wasInterrupted());
  }

  const Stage &stage;
  bool verifies;
};

} // namespace

SmallVector<StringRef> passNames() {
  return llvm::map_to_vector(stages, [](const Stage &stage) -> StringRef { return stage.name; });
}

llvm::Expected<SmallVector<StringRef>> passesFor(const Request &request) {
  if (!request.experiments.empty() && request.experiments != experiment)
    return llvm::createStringError("NEREID_EXPERIMENTS names '" + request.experiments +
                                   "'; there is only " + experiment);
  return llvm::filter_to_vector(passNames(), [&](StringRef name) {
    return name != experiment || name == request.experiments;
  });
}

LogicalResult runPasses(ModuleOp module, ArrayRef<StringRef> names, bool verifiesEach) {
  if (!scheduledKernel(module))
    return module.emitError() << "no function has a known '" << attribute::target << "'";
  PassManager manager(module.getContext());
  manager.enableVerifier(false);
  for (const StringRef &name : names) {
    const auto *stage = llvm::find_if(stages, [&](const Stage &each) { return each.name == name; });
    if (stage == stages.end())
      return module.emitError() << "there is no pass '" << name << "'";
    manager.addPass(std::make_unique<StagePass>(*stage, verifiesEach || &name == &names.back()));
  }
  return manager.run(module);
}

} // namespace nereid::gpu
