#pragma once

#include "Gpu/Transforms/Transfer.h"

namespace nereid::gpu {

/// Why the copy engine cannot move the access's tiles, or nothing.
llvm::StringRef whyNoTensorMap(const Transfer &transfer);
llvm::StringRef whyNoMapForLoad(const Schedule &schedule, const Transfer &load);

/// Whether the load's tile is padded, and goes only into `wgmma`s that read none of the padding.
bool needsNoRoomForPadding(const Schedule &schedule, const Transfer &load);

/// Each asks the host for a tensor map, and gives null if the launch block has no room for it.
///
/// A load also gets a repacked copy of its argument where it needs one. That copy may transpose
/// and convert, if `wgmma` can then read the tile straight away, and `load` then says so.
mlir::Value addMapForLoad(const Schedule &schedule, Transfer &load, bool mayConvert);
mlir::Value addMapForStore(const Schedule &schedule, const Transfer &store);

} // namespace nereid::gpu
