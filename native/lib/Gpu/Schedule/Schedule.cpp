#include "Gpu/Schedule/Schedule.h"

#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Dialect/Extensions.h"
#include "Gpu/Schedule/Product.h"

using namespace mlir;

namespace nereid::gpu {

constexpr unsigned groupThreads = 128;

static Target targetOf(tt::FuncOp function) {
  Target target = Target::named(attribute::text(function, attribute::target)).value();
  target.sharedBytes = attribute::number(function, attribute::sharedBytes);
  return target;
}

Schedule::Schedule(tt::FuncOp function)
    : function(function), target(targetOf(function)),
      warps(attribute::number(function, attribute::warps)), aliasing(function),
      isChecked(function->hasAttr(attribute::checked)),
      isLaidOut(function->hasAttr(attribute::laidOut)) {
  function.walk([&](Operation *op) {
    copiesAhead |= isa<sched::StartCopyOp>(op);
    if (auto store = dyn_cast<sched::SlabStoreOp>(op))
      storesByEngine |= store.getMap() != nullptr;
    if (auto dot = dyn_cast<tt::DotOp>(op)) {
      products.push_back(dot);
      usesWarpGroups |= Product::unitOf(dot) == Product::Unit::WarpGroup;
    }
  });
  for (sched::RolesOp only : function.getOps<sched::RolesOp>())
    roles = only;
  for (sched::RingOp ring : function.getOps<sched::RingOp>())
    if (ring->hasAttr(attribute::drawnPrograms))
      drawnPrograms = ring;
}

unsigned Schedule::threads() const {
  return (warps + (roles ? sched::RolesOp(roles).getWarps() : 0)) * target.warpSize();
}

unsigned registersAtStart(unsigned threads) {
  // Warps get their registers four at a time, and threads eight at a time.
  return llvm::alignDown(Target::registersInProcessor / llvm::alignTo(threads, groupThreads), 8);
}

unsigned Schedule::registerLimit() const {
  unsigned own = 1U << threadBits();
  if (!roles || sched::RolesOp(roles).getWarps() == 1)
    return std::min(registersAtStart(threads()), mostRegisters);
  return llvm::alignDown(
      (registersAtStart(threads()) * threads() - producerRegisters() * groupThreads) / own, 8);
}

unsigned Schedule::producerRegisters() const {
  // With fewer, its own copies spill.
  constexpr unsigned fewest = 56;
  return fewest + attribute::number(function, attribute::spareRegisters);
}

bool Schedule::checks(Operation *access) const {
  return isChecked && !access->hasAttr(proven::inBounds);
}

const Coalescing &Schedule::coalescing() const {
  return knownCoalescing ? *knownCoalescing : knownCoalescing.emplace(function, target);
}

const Formulas &Schedule::formulas() const {
  return knownFormulas ? *knownFormulas : knownFormulas.emplace(function);
}

bool Schedule::isHeld(Value value) const {
  if (!isTile(value))
    return false;
  return isLaidOut ? attribute::hasLayout(value)
                   : !formulas().contains(value) && !viewOf(value) &&
                         !isa_and_present<sched::FetchOp, sched::ReadOp>(value.getDefiningOp());
}

Layout Schedule::layoutOf(Value value) const {
  return isTile(value) ? Layout{attribute::layout(value).value(), indexBits(value)}
                       : plainLayout(value);
}

Layout Schedule::plainLayout(Value value) const {
  return Layout::blocked(bitsOf(indexBits(value)), 2, threadBits());
}

Layout Schedule::naturalLayout(Value value) const {
  View view = resolveViews(value);
  if (!isHeld(view.source) || !view.isBijective())
    return plainLayout(value);
  return {view.map.inverse().after(layoutOf(view.source).threads), indexBits(value)};
}

tt::FuncOp scheduledKernel(ModuleOp module) {
  for (tt::FuncOp function : module.getOps<tt::FuncOp>())
    if (Target::named(attribute::text(function, attribute::target)))
      return function;
  return nullptr;
}

bool worksInLayout(Operation *op) {
  // The layout of a rolled copy changes from trip to trip.
  return !isa<sched::CopyOp, sched::LookupOp>(op) &&
         isa<mem::AccessOpInterface, tt::ReduceOp, tt::ScanOp, tt::CountingSortOp, sched::WriteOp>(
             op);
}

unsigned stagesOf(tt::FuncOp function) {
  unsigned stages = 0;
  function.walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op).Case<sched::AllocOp, sched::RingOp>(
        [&](auto buffer) { stages = std::max(stages, buffer.getSlots()); });
  });
  return stages;
}

bool isArithmetic(Operation *op) { return op->getNumRegions() == 0 && isMemoryEffectFree(op); }

} // namespace nereid::gpu
