// In a launch of one wave, memory is idle while every producer works out where its tiles lie. So
// the consumers ask the L2 cache for the first trips' tiles meanwhile.
//
// Many programs read each tile, and the cache serves prefetches of one line in turn, so a program
// must not ask for its own. Programs mostly lie side by side. Each therefore takes one early trip
// of program 0, and one of the tiles beside it. A wrong guess costs it one trip's traffic.

#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Dialect/TileBuilder.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Slice.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// Memory delivers about so many before the producer asks. More would delay the first tile.
constexpr unsigned prefetchedTrips = 4;

/// Copies a slice of the loop's first table, as program 0 works it out for `trip`.
IRMapping inFirstProgram(TileBuilder &b, const Slice &slice, scf::IfOp renewal, Value trip) {
  IRMapping mapping;
  auto copyUpTo = [&](Operation *end) {
    for (Operation &op : llvm::make_range(end->getBlock()->begin(), end->getIterator())) {
      if (isa<sched::LaneOp>(op))
        mapping.map(op.getResult(0), trip);
      else if (isa<tt::GetProgramIdOp>(op))
        mapping.map(op.getResult(0), b.zero(b.getI32Type()));
      else if (slice.contains(&op))
        b.clone(op, mapping);
    }
  };
  auto loop = cast<scf::ForOp>(renewal->getParentOp());
  copyUpTo(loop);
  mapping.map(loop.getInductionVar(), mapping.lookupOrDefault(loop.getLowerBound()));
  for (auto [carried, start] : llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs()))
    mapping.map(carried, mapping.lookupOrDefault(start));
  copyUpTo(renewal);
  copyUpTo(renewal.thenYield());
  return mapping;
}

/// Null unless the producer's first loop has a table of its tiles' positions.
scf::IfOp firstTable(sched::RolesOp roles) {
  auto loops = roles.getProducer().getOps<scf::ForOp>();
  if (loops.empty())
    return nullptr;
  for (scf::IfOp branch : (*loops.begin()).getOps<scf::IfOp>())
    if (branch->hasAttr(attribute::renewsTable))
      return branch;
  return nullptr;
}

/// Counted along x, and then y and z.
Value programNumber(TileBuilder &b) {
  Value number = b.zero(b.getI32Type());
  for (tt::GridAxis axis : {tt::GridAxis::Z, tt::GridAxis::Y, tt::GridAxis::X})
    number = b.createOrFold<arith::AddIOp>(
        b.create<tt::GetProgramIdOp>(axis),
        b.createOrFold<arith::MulIOp>(b.create<tt::GetNumProgramsOp>(axis), number));
  return number;
}

} // namespace

void prefetchFirstTrips(const Schedule &schedule) {
  if (!schedule.function->hasAttr(proven::oneWave) || !schedule.roles)
    return;
  scf::IfOp renewal = firstTable(schedule.roles);
  if (!renewal)
    return;
  TileBuilder b(schedule.roles);
  Value program = programNumber(b);
  Value trip = b.apply<arith::RemUIOp>(program, prefetchedTrips);
  Value aside = b.apply<arith::DivUIOp>(program, prefetchedTrips);
  for (sched::LocateOp locate : renewal.getThenRegion().getOps<sched::LocateOp>()) {
    auto box = locate.getBox().getDefiningOp<sched::BoxOp>();
    Slice slice(schedule.roles, [&](Operation *op) {
      return op->isAncestor(renewal) || (isArithmetic(op) && !isa<tt::InlineAsmOp>(op) &&
                                         llvm::none_of(op->getResults(), isTile));
    });
    if (!slice.add(box.getBase()))
      continue;
    auto offsetIn = [&](Value some) {
      return inFirstProgram(b, slice, renewal, some).lookupOrDefault(box.getBase());
    };
    Value start = offsetIn(trip), next = offsetIn(b.apply<arith::AddIOp>(trip, 1));
    ArrayRef<int64_t> shape = box.getType().getTile().getShape();
    b.create<sched::PrefetchBoxesOp>(locate.getMap(), start, next, aside, shape[1 - box.getAxis()],
                                     shape[box.getAxis()]);
  }
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
