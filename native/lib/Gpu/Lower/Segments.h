#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// What one warp moves of a skewed access in one instruction: 16 bytes for each lane.
struct Segment {
  /// Of a thread's elements, in the sense of `Values::at`.
  llvm::SmallVector<uint32_t> offsets;
  /// Its address if it is whole, and only the sign bit if not.
  llvm::Value *start;
  /// It is in bounds, and the mask lets all of it through.
  llvm::Value *isWhole;
  /// The mask lets none of it through.
  llvm::Value *isEmpty;
};

std::vector<Segment> segmentsOf(const Context &context, sched::BoxOp box, const LinearMap &threads,
                                bool loads);

/// With the starts that the access has been given, if any.
template <typename Access>
std::vector<Segment> segmentsOf(const Context &context, Access access) {
  std::vector<Segment> segments =
      segmentsOf(context, access.getBox().template getDefiningOp<sched::BoxOp>(),
                 context.schedule.threadsOf(access), sched::isLoad(access));
  for (auto [start, segment] : llvm::zip(access.getStarts(), segments)) {
    segment.start = context.values->scalar(start);
    segment.isWhole =
        access.getWhole() ? context.code.getTrue() : context.code.CreateIsNotNeg(segment.start);
  }
  return segments;
}

} // namespace nereid::gpu
