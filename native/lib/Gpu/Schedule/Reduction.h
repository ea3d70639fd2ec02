#pragma once

#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// More results of other warps than 2^this are spread over lanes, not all read by each thread.
constexpr unsigned maxWarpBitsInRegisters = 3;

/// The layouts that a reduction passes through. Each thread first folds its registers, then each
/// warp its lanes, and then the warps gather what the others have.
struct Reduction {
  Reduction(const Schedule &schedule, tt::ReduceOp reduce);

  /// The index bits that are folded.
  uint32_t axis;
  Layout source;
  /// After the lanes. One whose bit is folded may stand for a bit of the registers instead.
  Layout partial;
  LinearMap gathered;
};

} // namespace nereid::gpu
