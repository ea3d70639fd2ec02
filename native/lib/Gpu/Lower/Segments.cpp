#include "Gpu/Lower/Segments.h"

#include "Analysis/Views.h"
#include "Gpu/Lower/BoxValues.h"
#include "Gpu/Lower/Operations.h"
#include "Layout/SharedLayout.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

unsigned elementBytesIn(sched::BoxOp box) {
  return box.getType().getTile().getElementTypeBitWidth() / 8;
}

/// A load reads up to a chunk past either end, and that must be the argument's memory too.
struct Margins {
  Margins(const Schedule &schedule, sched::BoxOp box, bool loads)
      : after(loads ? chunkBytes / elementBytesIn(box) : 0),
        before(argumentDivisor(schedule.function, box.getArgument()) < chunkBytes ? after : 0) {}

  int64_t after;
  int64_t before;
};

/// Whether all the tile's segments are whole. Every warp finds the same.
Value *isWholeTile(const Context &context, sched::BoxOp box, bool loads) {
  Code &code = context.code;
  auto get = [&](mlir::Value scalar) { return context.values->scalar(scalar); };
  Margins margins(context.schedule, box, loads);
  Value *end = code.plus(lengthOf(context, box), -margins.after);
  Value *isWhole = code.both(code.CreateICmpSGE(get(box.getFirst()), code.getInt64(margins.before)),
                             code.CreateICmpSLT(get(box.getLast()), end));
  for (auto [extent, size] : zip_equal(box.getExtents(), box.getType().getTile().getShape()))
    isWhole = code.both(isWhole, code.CreateICmpEQ(get(extent), code.getInt64(size)));
  return code.both(get(box.getHolds()), isWhole);
}

} // namespace

std::vector<Segment> segmentsOf(const Context &context, sched::BoxOp box, const LinearMap &threads,
                                bool loads) {
  Code &code = context.code;
  auto get = [&](mlir::Value scalar) { return context.values->scalar(scalar); };
  ArrayRef<int64_t> shape = box.getType().getTile().getShape();
  unsigned element = elementBytesIn(box);
  Skew skew(element, context.schedule.target);

  int64_t chunk = chunkBytes / element;
  auto [margin, before] = Margins(context.schedule, box, loads);
  Value *starts =
      code.CreateBinaryIntrinsic(Intrinsic::usub_sat, lengthOf(context, box),
                                 code.getInt64(before + (chunk << skew.lanes.size()) + margin - 1));
  Value *isWithin = isInBounds(context, box);

  Layout layout{threads, static_cast<uint32_t>(mlir::ShapedType::getNumElements(shape) - 1)};
  LinearMap warps = threads;
  for (unsigned lane = 0; lane < skew.lanes.size(); ++lane)
    warps.set(lane, 0);

  std::vector<Segment> segments;
  for (uint32_t first : subsetsOf(layout.registerBits() & ~skew.vector.reach())) {
    Value *offset = get(box.getBase());
    Value *isInside = code.getTrue();
    Value *isOutside = code.getFalse();
    for (unsigned axis = 0; axis < box.getExtents().size(); ++axis) {
      LinearMap coordinate = axisMap(shape, axis).inverse();
      Value *place = context.team->apply(coordinate.after(warps));
      offset = code.CreateAdd(
          offset,
          code.CreateMul(code.plus(code.CreateZExt(place, code.getInt64Ty()), coordinate(first)),
                         get(box.getStrides()[axis])));
      Value *room =
          code.CreateSub(code.CreateTrunc(get(box.getExtents()[axis]), code.getInt32Ty()), place);
      uint32_t last = first | skew.vector.reach() | skew.lanes.reach();
      isInside = code.both(isInside, code.CreateICmpSGT(room, code.getInt32(coordinate(last))));
      isOutside =
          code.either(isOutside, code.CreateICmpSLE(room, code.getInt32(coordinate(first))));
    }
    isInside = code.both(isInside, code.CreateICmpULT(code.plus(offset, -before), starts));
    Value *isWhole = code.both(get(box.getHolds()), isInside);
    Value *start =
        code.CreateAdd(context.launch.address(box.getArgument()), code.times(offset, element));
    segments.push_back({map_to_vector(subsetsOf(skew.vector.reach()),
                                      [&](uint32_t within) { return first | within; }),
                        code.choose(isWhole, start, code.getInt64(INT64_MIN)), isWhole,
                        code.both(get(box.getHolds()), code.both(isWithin, isOutside))});
  }
  return segments;
}

void emitLocateSegments(const Context &context, sched::LocateSegmentsOp locate) {
  auto box = locate.getBox().getDefiningOp<sched::BoxOp>();
  context.values->define(locate.getWhole(), isWholeTile(context, box, locate.getLoads()));
  for (auto [start, segment] :
       zip_equal(locate.getStarts(),
                 segmentsOf(context, box, context.schedule.threadsOf(locate), locate.getLoads())))
    context.values->define(start, segment.start);
}

} // namespace nereid::gpu
