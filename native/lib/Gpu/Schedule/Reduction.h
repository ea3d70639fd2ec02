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

/// A thread combines up to 2^this neighbours one after another.
constexpr unsigned maxBitsInTurn = 5;

/// Of a reduction or a scan. A small float would lose too much in a chain.
bool bearsChains(mlir::Operation *op);

/// The lowest bits of the axis, as far as they lie in registers and a chain may go.
uint32_t scannedInTurn(tt::ScanOp scan, const Layout &layout);

} // namespace nereid::gpu
