#include "Analysis/Proven.h"
#include "Dialect/TileBuilder.h"
#include "Element/ElementEmitter.h"
#include "Prepare/Steps/Steps.h"

#include <mlir/IR/Dominance.h>
#include <mlir/Transforms/CSE.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>
#include <mlir/Transforms/LoopInvariantCodeMotionUtils.h>

using namespace mlir;

namespace nereid {
namespace {

/// Past this, the patterns that visit all branches on one condition for each of them are left out.
constexpr size_t manyBranches = 256;

TileBuilder builderAt(Operation *op, PatternRewriter &rewriter) {
  TileBuilder b(op);
  b.setListener(rewriter.getListener());
  return b;
}

bool isUniformTile(Value value) {
  return isa<RankedTensorType>(value.getType()) &&
         isa_and_present<tt::SplatOp, arith::ConstantOp>(value.getDefiningOp());
}

Value scalarOfUniform(TileBuilder &b, Value tile) {
  if (auto splat = tile.getDefiningOp<tt::SplatOp>())
    return splat.getSrc();
  auto all = cast<SplatElementsAttr>(tile.getDefiningOp<arith::ConstantOp>().getValue());
  return b.create<arith::ConstantOp>(cast<TypedAttr>(all.getSplatValue<Attribute>()));
}

/// view(splat(s)) -> splat(s), f(splat(s), splat(t)) -> splat(f(s, t)), and views that change
/// nothing go.
struct KeepUniformsScalar : RewritePattern {
  explicit KeepUniformsScalar(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), 1, context) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (op->getNumOperands() == 0 || op->getNumResults() == 0)
      return failure();
    Value source = op->getOperand(0);
    Type type = op->getResult(0).getType();
    auto transpose = dyn_cast<tt::TransOp>(op);
    if ((isa<tt::BroadcastOp, tt::ReshapeOp>(op) && source.getType() == type) ||
        (transpose && llvm::is_sorted(transpose.getOrder()))) {
      rewriter.replaceOp(op, source);
      return success();
    }
    if (!llvm::all_of(op->getOperands(), isUniformTile))
      return failure();

    TileBuilder b = builderAt(op, rewriter);
    Value scalar;
    if (isa<tt::ExpandDimsOp, tt::BroadcastOp, tt::ReshapeOp, tt::TransOp, tt::UnsplatOp,
            tt::SplitOp>(op) ||
        (isa<tt::JoinOp>(op) && source == op->getOperand(1))) {
      scalar = scalarOfUniform(b, source);
    } else if (ElementEmitter::isElementwise(op)) {
      IRMapping scalars;
      for (Value operand : op->getOperands())
        scalars.map(operand, scalarOfUniform(b, operand));
      scalar = b.clone(*op, scalars)->getResult(0);
      scalar.setType(getElementTypeOrSelf(type));
    } else {
      return failure();
    }
    rewriter.replaceOp(op, SmallVector<Value>(op->getNumResults(), b.spread(scalar, type)));
    return success();
  }
};

/// splat(constant) -> constant
LogicalResult foldSplat(tt::SplatOp op, PatternRewriter &rewriter) {
  TypedAttr element;
  if (!matchPattern(op.getSrc(), m_Constant(&element)))
    return failure();
  rewriter.replaceOp(op, builderAt(op, rewriter).filled(op.getType(), element));
  return success();
}

/// select(c, tile, tile) -> select(splat(c), tile, tile)
LogicalResult spreadCondition(arith::SelectOp op, PatternRewriter &rewriter) {
  Value condition = builderAt(op, rewriter).spread(op.getCondition(), op.getType());
  if (condition == op.getCondition())
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getConditionMutable().set(condition); });
  return success();
}

LogicalResult dropTrueAssertion(tt::AssertOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

/// truncf(sitofp(x)) -> sitofp(x), where the first conversion is exact.
LogicalResult convertOnce(arith::TruncFOp op, PatternRewriter &rewriter) {
  auto first = op.getIn().getDefiningOp<arith::SIToFPOp>();
  if (!first || getElementTypeOrSelf(first.getIn()).getIntOrFloatBitWidth() >
                    cast<FloatType>(getElementTypeOrSelf(op.getIn())).getFPMantissaWidth())
    return failure();
  rewriter.replaceOpWithNewOp<arith::SIToFPOp>(op, op.getType(), first.getIn());
  return success();
}

/// acc + dot(a, b, 0) -> dot(a, b, acc)
LogicalResult accumulateInPlace(tt::DotOp dot, PatternRewriter &rewriter) {
  if (!dot->hasOneUse() ||
      !(matchPattern(dot.getC(), m_Zero()) || matchPattern(dot.getC(), m_AnyZeroFloat())))
    return failure();
  OpOperand &use = *dot->use_begin();
  Operation *sum = use.getOwner();
  if (!isa<arith::AddFOp, arith::AddIOp>(sum) || sum->getBlock() != dot->getBlock())
    return failure();
  Value addend = sum->getOperand(1 - use.getOperandNumber());
  rewriter.moveOpBefore(dot, sum);
  rewriter.modifyOpInPlace(dot, [&] { dot.getCMutable().set(addend); });
  rewriter.replaceOp(sum, dot);
  return success();
}

void inlineOnlyTrip(scf::ForOp loop, PatternRewriter &rewriter) {
  SmallVector<Value> arguments = {loop.getLowerBound()};
  llvm::append_range(arguments, loop.getInitArgs());
  Operation *yield = loop.getBody()->getTerminator();
  rewriter.inlineBlockBefore(loop.getBody(), loop, arguments);
  rewriter.replaceOp(loop, yield->getOperands());
  rewriter.eraseOp(yield);
}

/// Removes a loop that runs once or never. MLIR's own pattern for this subtracts the bounds, which
/// can overflow.
LogicalResult unrollTrivialLoop(scf::ForOp loop, PatternRewriter &rewriter) {
  if (loop->hasAttr(proven::oneTrip)) {
    inlineOnlyTrip(loop, rewriter);
    return success();
  }
  APInt lower;
  APInt upper;
  APInt step;
  if (!matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) ||
      !matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)))
    return failure();
  if (lower.sge(upper)) {
    rewriter.replaceOp(loop, loop.getInitArgs());
    return success();
  }
  if (!matchPattern(loop.getStep(), m_ConstantInt(&step)) || (lower + step).slt(upper))
    return failure();
  inlineOnlyTrip(loop, rewriter);
  return success();
}

/// A tile as `start` with uniform tiles added and subtracted.
struct Drift {
  explicit Drift(Value tile) : start(tile) {
    while (isa_and_present<arith::AddIOp, arith::SubIOp>(start.getDefiningOp())) {
      Operation *op = start.getDefiningOp();
      unsigned side = isa<arith::AddIOp>(op) && isUniformTile(op->getOperand(0)) ? 0 : 1;
      if (!isUniformTile(op->getOperand(side)))
        break;
      steps.push_back(&op->getOpOperand(side));
      start = op->getOperand(1 - side);
    }
  }

  Value addTo(TileBuilder &b, Value scalar) const {
    for (OpOperand *step : llvm::reverse(steps)) {
      Value amount = scalarOfUniform(b, step->get());
      scalar = isa<arith::AddIOp>(step->getOwner())
                   ? b.create<arith::AddIOp>(scalar, amount).getResult()
                   : b.create<arith::SubIOp>(scalar, amount).getResult();
    }
    return scalar;
  }

  Value start;
  SmallVector<OpOperand *> steps;
};

/// Makes `carried` a scalar, and its users read `base + splat(carried)`.
void carryDistance(PatternRewriter &rewriter, Value carried, Value base) {
  SmallVector<OpOperand *> uses = llvm::to_vector(llvm::make_pointer_range(carried.getUses()));
  carried.setType(getElementTypeOrSelf(base));
  rewriter.setInsertionPointAfterValue(carried);
  Location location = carried.getParentRegion()->getLoc();
  Value tile = rewriter.create<arith::AddIOp>(
      location, base, rewriter.create<tt::SplatOp>(location, base.getType(), carried));
  for (OpOperand *use : uses)
    rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(tile); });
}

/// Lets `use`, whose value has drifted from `origin`, pass on only the distance. `origin` is about
/// to be given to `carryDistance`, or is null if the drift starts at the base itself.
void passDistance(PatternRewriter &rewriter, OpOperand &use, const Drift &drift, Value origin) {
  TileBuilder b = builderAt(use.getOwner(), rewriter);
  Value distance = drift.addTo(b, origin ? origin : b.zero(getElementTypeOrSelf(use.get())));
  rewriter.modifyOpInPlace(use.getOwner(), [&] { use.set(distance); });
}

bool isIntegerTile(Value value) {
  return isa<RankedTensorType>(value.getType()) && getElementTypeOrSelf(value).isInteger();
}

/// for (p = init; ; p += splat(s)) -> for (d = 0; ; d += s) with p = init + splat(d)
LogicalResult carryScalarThroughFor(scf::ForOp loop, PatternRewriter &rewriter) {
  for (auto [index, carried] : llvm::enumerate(loop.getRegionIterArgs())) {
    OpOperand &next = loop.getBody()->getTerminator()->getOpOperand(index);
    Drift drift(next.get());
    if (!isIntegerTile(carried) || drift.start != carried)
      continue;
    OpOperand &first = loop.getInitArgsMutable()[index];
    Value base = first.get();
    carryDistance(rewriter, carried, base);
    carryDistance(rewriter, loop.getResult(index), base);
    passDistance(rewriter, next, drift, carried);
    TileBuilder b = builderAt(loop, rewriter);
    rewriter.modifyOpInPlace(loop, [&] { first.set(b.zero(carried.getType())); });
    return success();
  }
  return failure();
}

/// The same for a tile that goes round both regions of a `while`.
LogicalResult carryScalarThroughWhile(scf::WhileOp loop, PatternRewriter &rewriter) {
  for (auto [index, before] : llvm::enumerate(loop.getBeforeArguments())) {
    OpOperand &next = loop.getYieldOp()->getOpOperand(index);
    Drift second(next.get());
    auto after = dyn_cast<BlockArgument>(second.start);
    if (!isIntegerTile(before) || !after || after.getOwner() != loop.getAfterBody())
      continue;
    OpOperand &passed = loop.getConditionOp().getArgsMutable()[after.getArgNumber()];
    Drift first(passed.get());
    if (first.start != before)
      continue;
    OpOperand &initial = loop->getOpOperand(index);
    Value base = initial.get();
    for (Value carried : {Value(before), Value(after), Value(loop.getResult(after.getArgNumber()))})
      carryDistance(rewriter, carried, base);
    passDistance(rewriter, passed, first, before);
    passDistance(rewriter, next, second, after);
    TileBuilder b = builderAt(loop, rewriter);
    rewriter.modifyOpInPlace(loop, [&] { initial.set(b.zero(before.getType())); });
    return success();
  }
  return failure();
}

/// (c ? p + splat(s) : p + splat(t)) -> p + splat(c ? s : t)
LogicalResult carryScalarThroughIf(scf::IfOp branch, PatternRewriter &rewriter) {
  for (OpResult result : branch.getResults()) {
    OpOperand &ifTrue = branch.thenYield()->getOpOperand(result.getResultNumber());
    OpOperand &ifFalse = branch.elseYield()->getOpOperand(result.getResultNumber());
    Drift first(ifTrue.get());
    Drift second(ifFalse.get());
    if (!isIntegerTile(result) || first.start != second.start)
      continue;
    passDistance(rewriter, ifTrue, first, {});
    passDistance(rewriter, ifFalse, second, {});
    carryDistance(rewriter, result, first.start);
    return success();
  }
  return failure();
}

/// Says whether it found any.
bool mergeEqualOperations(IRRewriter &rewriter, tt::FuncOp kernel) {
  // MLIR hashes a branch without its regions, and would compare all pairs that share a condition.
  int64_t branches = 0;
  kernel.walk([&](scf::IfOp branch) {
    branch->setDiscardableAttr("number", rewriter.getIndexAttr(branches++));
  });
  DominanceInfo dominance;
  bool changed = false;
  eliminateCommonSubExpressions(rewriter, dominance, kernel, &changed);
  kernel.walk([](scf::IfOp branch) { branch->removeDiscardableAttr("number"); });
  return changed;
}

template <typename... Ops>
void addCanonicalisations(RewritePatternSet &patterns) {
  (Ops::getCanonicalizationPatterns(patterns, patterns.getContext()), ...);
}

} // namespace

LogicalResult simplifyKernel(tt::FuncOp kernel) {
  MLIRContext *context = kernel.getContext();
  RewritePatternSet patterns(context);
  // Only patterns whose results the back ends know. LLVM does the rest of the scalar algebra.
  addCanonicalisations<scf::ForOp, scf::IfOp, scf::WhileOp, arith::AddIOp, arith::MulIOp,
                       arith::XOrIOp, arith::ExtSIOp>(patterns);
  size_t branches = 0;
  kernel.walk([&](scf::IfOp) { ++branches; });
  llvm::erase_if(patterns.getNativePatterns(), [&](const auto &pattern) {
    StringRef name = pattern->getDebugName();
    bool isQuadratic = name.ends_with("CombineIfs") || name.ends_with("ConditionPropagation");
    return name.ends_with("SimplifyTrivialLoops") || (isQuadratic && branches > manyBranches);
  });
  patterns.add<KeepUniformsScalar>(context);
  patterns.add(foldSplat).add(spreadCondition).add(dropTrueAssertion).add(accumulateInPlace);
  patterns.add(unrollTrivialLoop).add(carryScalarThroughFor).add(carryScalarThroughWhile);
  patterns.add(carryScalarThroughIf).add(convertOnce);
  FrozenRewritePatternSet frozen(std::move(patterns));

  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal);
  IRRewriter rewriter(context);
  // Merged values can let more patterns apply.
  for (int round = 0; round < 2; ++round) {
    (void)applyPatternsGreedily(kernel.getBody(), frozen, config);
    kernel.walk([](LoopLikeOpInterface loop) { moveLoopInvariantCode(loop); });
    if (!mergeEqualOperations(rewriter, kernel))
      break;
  }
  return success();
}

} // namespace nereid
