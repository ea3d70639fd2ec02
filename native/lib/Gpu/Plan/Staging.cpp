#include "Analysis/Views.h"
#include "Gpu/Plan/Plan.h"
#include "Layout/SharedLayout.h"

#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

/// Room for unpacking and scaling weights, but not for a softmax.
constexpr unsigned maxStepsToDot = 6;

bool feedsDot(Value tile, unsigned steps = 0) {
  return steps <= maxStepsToDot && llvm::any_of(tile.getUses(), [&](OpOperand &use) {
           Operation *user = use.getOwner();
           if (isa<tt::DotOp>(user))
             return use.getOperandNumber() < 2;
           return (isPointwise(user) || isa<tt::TransOp, tt::ReshapeOp>(user)) &&
                  feedsDot(user->getResult(0), steps + 1);
         });
}

bool leavesItsBlock(Value tile) {
  return llvm::any_of(usersThroughViews(tile), [&](Operation *user) {
    return user == tile.getParentBlock()->getTerminator();
  });
}

StringRef whyNotStaged(const Plan &plan, mem::LoadOp load) {
  Value other = resolveViews(load.getOther()).source;
  if (shapeOf(load).size() != 2)
    return "only tiles of rank 2 are fetched ahead";
  if (!plan.aliasing.readsConstantMemory(load) || !load.getKnownArgument())
    return "the kernel may write what it reads here, so it is not fetched ahead";
  if (!matchPattern(other, m_Zero()) && !matchPattern(other, m_PosZeroFloat()))
    return "a tile is fetched ahead only if masked lanes give zero";
  return leavesItsBlock(load) ? "the tile is carried out of its loop or branch" : "";
}

void describeLaneCopy(Staged &load, const Coalescing &coalescing) {
  SmallVector<uint32_t> vector = coalescing.vector(load.access);
  load.memoryAxis = !vector.empty() && vector.front() == axisMap(load.tile, 0)[0] ? 0 : 1;
  load.sharedAxis = load.memoryAxis;
  LinearMap along = axisMap(load.tile, load.memoryAxis);
  load.copyBytes = accessBytes(load.access);
  for (auto [position, bit] : llvm::enumerate(vector)) {
    if (bit != along[position] || !coalescing.isMaskedAsOne(load.access, bit))
      break;
    load.copyBytes *= 2;
  }
}

/// What may run for a later trip of a loop, or for one that never comes.
bool runsAhead(const Plan &plan, Operation *op) {
  if (isa<mem::LoadOp>(op))
    return plan.aliasing.readsConstantMemory(op) && !feedsDot(op->getResult(0));
  return isa<scf::IfOp>(op) ||
         (op->getNumRegions() == 0 && isMemoryEffectFree(op) && !isa<tt::DotOp>(op));
}

} // namespace

void describeBoxCopy(Staged &staged, const Coalescing &coalescing) {
  const Box &box = *staged.box;
  unsigned element = accessBytes(staged.access);
  auto isContiguous = [&](unsigned axis) { return matchPattern(box.strides[axis], m_One()); };
  staged.memoryAxis = isContiguous(0) && !isContiguous(1) ? 0 : 1;
  unsigned width = shapeOf(staged.tile)[staged.memoryAxis];
  staged.copyBytes =
      !isContiguous(staged.memoryAxis)
          ? element
          : std::min({coalescing.argumentAlignment(staged.access), width * element,
                      coalescing.divisor(box.strides[1 - staged.memoryAxis]) * element,
                      coalescing.likelyDivisor(box.base) * element});
  staged.sharedAxis = staged.memoryAxis;
}

unsigned Staged::chunkBits() const { return llvm::Log2_32(copyBytes / accessBytes(access)); }

unsigned Staged::bytes() const { return elementBytes(tile) << indexWidth(tile); }

unsigned Staged::panelBytes() const {
  return std::min<unsigned>(shapeOf(tile)[sharedAxis] * elementBytes(tile), bankRowBytes);
}

LinearMap Staged::address() const {
  return panelLayout(axisMap(tile, sharedAxis), axisMap(tile, 1 - sharedAxis), elementBytes(tile),
                     panelBytes());
}

SmallVector<Operation *> Staged::conversions() const {
  SmallVector<Operation *> chain;
  for (Operation *step = tile.getDefiningOp(); step != op();
       step = step->getOperand(0).getDefiningOp())
    chain.insert(chain.begin(), step);
  return chain;
}

void Batch::add(Staged staged) {
  staged.offset = bytes;
  bytes += llvm::alignTo(staged.bytes(), panelAlignment);
  tiles.push_back(std::move(staged));
}

std::vector<Staged> findStaged(Plan &plan) {
  std::vector<Staged> loads;
  plan.function.walk([&](mem::LoadOp load) {
    if (!feedsDot(load))
      return;
    if (StringRef reason = whyNotStaged(plan, load); !reason.empty())
      plan.unstaged[load] = reason;
    else
      loads.push_back({.access = load, .tile = load});
  });
  for (Staged &load : loads)
    if (plan.formulas.contains(load.access.getOffset()) &&
        plan.formulas.contains(load.access.getMask()))
      load.box = describeBox(load.access);

  // Only now, so that it knows the scalars of the boxes.
  const Coalescing &coalescing = plan.coalescing.emplace(plan.function, plan.target);
  for (Staged &load : loads) {
    if (load.box)
      describeBoxCopy(load, coalescing);
    else
      describeLaneCopy(load, coalescing);
  }
  return loads;
}

void planPipelines(Plan &plan, std::vector<Staged> loads) {
  for (Staged &load : loads) {
    auto loop = dyn_cast<scf::ForOp>(load.op()->getParentOp());
    if (!loop) {
      if (load.op()->getParentOfType<LoopLikeOpInterface>())
        plan.unstaged[load.op()] =
            "only loads right in the body of a counted loop are fetched ahead";
      continue;
    }
    if (!load.box && load.copyBytes < minAsyncCopyBytes) {
      plan.unstaged[load.op()] = "its addresses are neither affine nor provably aligned";
      continue;
    }
    auto *pipeline = plan.pipelines.find(loop);
    Slice lookahead = pipeline != plan.pipelines.end()
                          ? pipeline->second.lookahead
                          : Slice(loop, [&plan](Operation *op) { return runsAhead(plan, op); });
    if (!lookahead.add({load.access.getOffset(), load.access.getMask()}) ||
        (load.box && !lookahead.add(load.box->scalars()))) {
      plan.unstaged[load.op()] = "its addresses depend on what earlier trips compute";
      continue;
    }
    pipeline = plan.pipelines.insert({loop, Pipeline{.lookahead = lookahead}}).first;
    pipeline->second.lookahead = lookahead;
    pipeline->second.batch.add(std::move(load));
  }
}

} // namespace nereid::gpu
