#pragma once

#include "Gpu/Lower/Context.h"
#include "Gpu/Schedule/Product.h"

namespace nereid::gpu {

/// One side of a product.
class Operand {
public:
  Operand(const Context &context, const Product &product, const Matrix &matrix);

  /// The thread's elements at these indices.
  Registers at(llvm::ArrayRef<uint32_t> indices) const;
  /// The words of one instruction for each of `blocks`, which are indices in the product's result.
  llvm::SmallDenseMap<uint32_t, Registers> fragments(llvm::ArrayRef<uint32_t> blocks,
                                                     unsigned depth) const;

  const Matrix &matrix;
  /// From an index in the result.
  const LinearMap fromResult;
  const LinearMap threads;
  const std::optional<SharedTile> shared;

private:
  const Context &context;
  const Product &product;
};

} // namespace nereid::gpu
