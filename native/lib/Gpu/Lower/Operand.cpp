#include "Gpu/Lower/Operand.h"

#include "Analysis/Views.h"

using namespace llvm;

namespace nereid::gpu {

Operand::Operand(const Context &context, const Product &product, const Matrix &matrix)
    : matrix(matrix), fromResult(product.toOperand(matrix)),
      threads(product.operandThreads(matrix)), shared(context.values->inShared(matrix.tile)),
      context(context), product(product) {}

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
