#include "Gpu/Lower/Operand.h"

#include "Analysis/Views.h"
#include "Layout/SharedLayout.h"

using namespace llvm;

namespace nereid::gpu {

Operand::Operand(const Context &context, const Product &product, const Matrix &matrix)
    : matrix(matrix), fromResult(product.toOperand(matrix)),
      threads(product.operandThreads(matrix)), shared(context.values->inShared(matrix.tile)),
      context(context), product(product) {}

bool Operand::isAtHand() const {
  View view = resolveViews(matrix.tile);
  return !context.schedule.isHeld(view.source) ||
         needsNoExchange(context.schedule.layoutOf(view.source).threads, view.map.after(threads));
}

uint64_t Operand::bytes() const {
  return uint64_t{elementBytes(matrix.tile)} << indexWidth(matrix.tile);
}

bool Operand::fitsInShared() const { return context.team->memory.hasRoomFor(bytes()); }

void Operand::putInShared() {
  Held tile = context.values->in(matrix.tile, context.schedule.naturalLayout(matrix.tile).threads);
  // Tensor cores read 16-bit and 64-bit elements either way round, others only along their depth.
  bool mayTranspose =
      product.unit == Product::Unit::Fma || is_contained({2U, 8U}, elementBytes(matrix.tile));
  // No panel that `wgmma` can describe is as narrow as one chunk.
  bool isTooNarrow = product.unit == Product::Unit::WarpGroup &&
                     matrix.firstSize() * elementBytes(matrix.tile) <= chunkBytes;
  bool transposed = mayTranspose && !isTooNarrow && matrix.first[0] == 1;
  LinearMap across = transposed ? matrix.second : matrix.first;
  for (uint32_t bit : matrix.batch.columns())
    across.append(bit);
  scratch.emplace(*context.team, bytes());
  shared = {scratch->address(),
            panelLayout(transposed ? matrix.first : matrix.second, across,
                        elementBytes(matrix.tile), bankRowBytes),
            tile.registers.front()->getType()};
  shared->write(*context.team, tile.layout, tile.registers);
}

Registers Operand::at(ArrayRef<uint32_t> indices) const {
  return shared ? shared->read(*context.team, threads, indices)
                : context.values->at(matrix.tile, threads, indices);
}

SmallDenseMap<uint32_t, Registers> Operand::fragments(ArrayRef<uint32_t> blocks,
                                                      unsigned depth) const {
  const WarpProduct &instruction = product.instruction;
  LinearMap within(
      matrix.indices((&matrix == &product.left ? instruction.left : instruction.right).registers));
  unsigned count = 1U << within.size();
  SmallSetVector<uint32_t, 8> firsts;
  for (uint32_t block : blocks)
    firsts.insert(fromResult(block));
  SmallVector<uint32_t> indices;
  for (uint32_t first : firsts)
    for (unsigned place = 0; place < count; ++place)
      indices.push_back(first | matrix.second(depth) | within(place));
  Registers elements = at(indices);

  SmallDenseMap<uint32_t, Registers> words;
  for (auto [position, first] : enumerate(firsts)) {
    ArrayRef<Value *> own = ArrayRef(elements).slice(position * count, count);
    words[first] = elementBytes(matrix.tile) == 8 ? Registers(own) : context.code.pack(own);
  }
  SmallDenseMap<uint32_t, Registers> byBlock;
  for (uint32_t block : blocks)
    byBlock[block] = words[fromResult(block)];
  return byBlock;
}

} // namespace nereid::gpu
