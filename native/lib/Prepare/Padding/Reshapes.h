#pragma once

// A reshape keeps the order of the live elements, which is not always that of the padded tile.

#include "Dialect/Dialects.h"

namespace nereid::padding {

/// Before padding: if the reshape would have to move elements that follow from their positions, as
/// offsets and masks do, works them out in the new shape instead. Accesses then stay affine.
void recomputeInNewShape(tt::ReshapeOp reshape);

/// After padding: turns the reshape into a gather, if it has to move elements.
void mendReshape(tt::ReshapeOp reshape, llvm::ArrayRef<int64_t> from, llvm::ArrayRef<int64_t> to);

} // namespace nereid::padding
