#include "Layout/Layout.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <algorithm>
#include <bit>

namespace nereid {

llvm::SmallVector<uint32_t> subsetsOf(uint32_t mask) {
  llvm::SmallVector<uint32_t> subsets = {0};
  while (subsets.back() != mask)
    subsets.push_back((subsets.back() - mask) & mask);
  return subsets;
}

Layout Layout::blocked(llvm::ArrayRef<uint32_t> order, unsigned vectorBits, unsigned threadBits) {
  // Narrower vectors are better than idle threads.
  unsigned bits = order.size();
  unsigned next = std::min(vectorBits, bits - std::min(bits, threadBits));
  Layout layout{.indexBits = LinearMap(order).reach()};
  for (unsigned bit = 0; bit < threadBits; ++bit, ++next)
    layout.threads.append(next < bits ? order[next] : 0);
  return layout;
}

Layout Layout::without(uint32_t bits) const {
  Layout fewer{.indexBits = indexBits & ~bits};
  for (uint32_t column : threads.columns())
    fewer.threads.append(column & ~bits);
  return fewer;
}

bool needsNoExchange(const LinearMap &from, const LinearMap &to) {
  return llvm::all_of(llvm::seq(from.size()),
                      [&](unsigned bit) { return from[bit] == 0 || from[bit] == to[bit]; });
}

bool staysInWarps(const LinearMap &from, const LinearMap &to, uint32_t moved, unsigned laneBits) {
  return llvm::all_of(llvm::seq<unsigned>(laneBits, from.size()), [&](unsigned bit) {
    return from[bit] == to[bit] && (from[bit] & moved) != 0;
  });
}

unsigned Layout::registerCount() const { return 1U << std::popcount(registerBits()); }

llvm::SmallVector<uint32_t> Layout::offsets() const { return subsetsOf(registerBits()); }

unsigned Layout::registerOf(uint32_t offset) const {
  unsigned position = 0;
  unsigned weight = 1;
  for (uint32_t rest = registerBits(); rest != 0; rest &= rest - 1, weight *= 2)
    if ((offset & rest & -rest) != 0)
      position += weight;
  return position;
}

} // namespace nereid
