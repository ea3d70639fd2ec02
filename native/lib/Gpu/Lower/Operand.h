#pragma once

#include "Gpu/Lower/Context.h"
#include "Gpu/Schedule/Product.h"

namespace nereid::gpu {

/// One side of a product, for as long as the product needs it.
class Operand {
public:
  Operand(const Context &context, const Product &product, const Matrix &matrix);

  /// Whether a thread can get its part without help from others.
  bool isAtHand() const;
  bool fitsInShared() const;
  /// Writes it as panels. The team has to wait before anyone reads them.
  void putInShared();
  /// The thread's elements at these indices.
  Registers at(llvm::ArrayRef<uint32_t> indices) const;
  /// The words of one instruction for each of `blocks`, which are indices in the product's result.
  llvm::SmallDenseMap<uint32_t, Registers> fragments(llvm::ArrayRef<uint32_t> blocks,
                                                     unsigned depth) const;

  const Matrix &matrix;
  /// From an index in the result.
  const LinearMap fromResult;
  const LinearMap threads;
  std::optional<SharedTile> shared;

private:
  uint64_t bytes() const;

  const Context &context;
  const Product &product;
  std::optional<Scratch> scratch;
};

} // namespace nereid::gpu
