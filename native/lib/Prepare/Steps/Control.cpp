// Branches and calls.

#include "Dialect/TileBuilder.h"
#include "Prepare/Limits.h"
#include "Prepare/Steps/Steps.h"

#include <mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h>
#include <mlir/IR/Dominance.h>
#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace nereid {
namespace {

struct BranchesToScf : ControlFlowToSCFTransformation {
  /// Follows a loop that never ends.
  FailureOr<Operation *> createUnreachableTerminator(Location location, OpBuilder &builder,
                                                     Region &region) override {
    auto undefined = [&](Type type) { return getUndefValue(location, builder, type); };
    if (auto function = dyn_cast<tt::FuncOp>(region.getParentOp()))
      return builder
          .create<tt::ReturnOp>(location, llvm::map_to_vector(function.getResultTypes(), undefined))
          .getOperation();
    return LogicalResult(emitError(location, "the function of a map never returns"));
  }
};

LogicalResult structureRegion(Region &body) {
  Operation *owner = body.getParentOp();
  IRRewriter rewriter(owner->getContext());
  if (!body.hasOneBlock())
    (void)eraseUnreachableBlocks(rewriter, body);
  if (body.getBlocks().size() > limits::blocks)
    return owner->emitError() << "the function has " << body.getBlocks().size()
                              << " blocks; the limit is " << limits::blocks;
  for (Block &block : body)
    if (!isa<tt::ReturnOp, tt::MapReturnOp, BranchOpInterface>(block.back()))
      return block.back().emitError("a function's block must end in tt.return or a branch");
  BranchesToScf transformation;
  DominanceInfo dominance;
  if (failed(transformCFGToSCF(body, transformation, dominance)))
    return failure();
  if (!body.hasOneBlock() || body.front().back().getNumSuccessors() > 0)
    return owner->emitError("the function's branches cannot be structured");
  return success();
}

/// How large a function is once its calls are inlined.
class InlinedSizes {
public:
  struct Size {
    uint64_t operations = 0;
    unsigned depth = 0;
  };

  explicit InlinedSizes(SymbolTable &symbols) : symbols(symbols) {}

  /// A call counts as a level of nesting.
  FailureOr<Size> of(Operation *op, unsigned above) {
    if (above > limits::nesting)
      return tooDeep(op);
    Size size{.operations = 1};
    auto include = [&](Operation *inner) {
      FailureOr<Size> part = of(inner, above + 1);
      if (failed(part))
        return failure();
      size = {size.operations + part->operations, std::max(size.depth, part->depth + 1)};
      if (size.operations <= limits::operations)
        return success();
      return LogicalResult(inner->emitError()
                           << "the kernel is over the limit of " << limits::operations
                           << " operations once calls are inlined; use a loop in place of copies");
    };

    if (auto call = dyn_cast<tt::CallOp>(op)) {
      Operation *callee = symbols.lookup(call.getCallee());
      auto [entry, isNew] = functions.try_emplace(callee);
      if (isNew && failed(include(callee)))
        return failure();
      std::optional<Size> &known = functions[callee];
      if (!isNew && !known)
        return op->emitError() << "'" << call.getCallee()
                               << "' calls itself; kernels cannot recurse";
      known = known.value_or(size);
      return above + known->depth > limits::nesting ? FailureOr<Size>(tooDeep(op)) : *known;
    }
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        if (failed(include(&inner)))
          return failure();
    return size;
  }

private:
  static LogicalResult tooDeep(Operation *op) {
    return op->emitError() << "regions and calls nest deeper than the limit of " << limits::nesting;
  }

  SymbolTable &symbols;
  /// Absent while the function is being measured.
  DenseMap<Operation *, std::optional<Size>> functions;
};

} // namespace

LogicalResult structureBranches(tt::FuncOp kernel) {
  WalkResult walk = kernel->getParentOp()->walk([](Operation *op) -> WalkResult {
    return isa<tt::FuncOp, tt::MapElementwiseOp>(op) ? structureRegion(op->getRegion(0))
                                                     : success();
  });
  return failure(walk.wasInterrupted());
}

LogicalResult inlineCalls(tt::FuncOp kernel) {
  auto module = kernel->getParentOfType<ModuleOp>();
  SymbolTable symbols(module);
  if (failed(InlinedSizes(symbols).of(kernel, 0)))
    return failure();

  SmallVector<tt::CallOp> pending;
  kernel.walk([&](tt::CallOp call) { pending.push_back(call); });
  while (!pending.empty()) {
    tt::CallOp call = pending.pop_back_val();
    Block &body = symbols.lookup<tt::FuncOp>(call.getCallee()).getBody().front();
    IRMapping mapping;
    mapping.map(body.getArguments(), call.getArgs());
    OpBuilder builder(call);
    for (Operation &original : body.without_terminator())
      builder.clone(original, mapping)->walk([&](Operation *copy) {
        copy->setLoc(CallSiteLoc::get(copy->getLoc(), call.getLoc()));
        if (auto inner = dyn_cast<tt::CallOp>(copy))
          pending.push_back(inner);
      });
    replaceOperation(call, llvm::map_to_vector(body.getTerminator()->getOperands(),
                                               [&](Value value) { return mapping.lookup(value); }));
  }
  for (tt::FuncOp function : llvm::make_early_inc_range(module.getOps<tt::FuncOp>()))
    if (function != kernel)
      function.erase();
  return success();
}

} // namespace nereid
