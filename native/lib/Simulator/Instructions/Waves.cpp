// The instructions of AMD's 64-lane waves. No card has confirmed them: the layouts are those of the
// "AMD Instinct MI300" instruction set reference, section 7.1.4.

#include "Simulator/Instructions/Numbers.h"
#include "Simulator/Instructions/Operations.h"
#include "Simulator/Machine/Program.h"

#include <cmath>

using namespace llvm;

namespace nereid::sim {
namespace {

constexpr unsigned waveSize = 64;
/// The side of the one shape of MFMA result that is simulated, and the most depth that it takes.
constexpr unsigned side = 16, maxDepth = 32;

/// `ds_bpermute_b32`.
void gatherLanes(Thread &thread) {
  Team wave = thread.program->meetWarp(thread);
  for (Thread &lane : wave)
    lane.slot(0) = wave[lane.get(1) / 4 % waveSize].get(2);
}

void readFirstLane(Thread &thread) {
  Team wave = thread.program->meetWarp(thread);
  for (Thread &lane : wave)
    lane.slot(0) = wave.front().slot(1);
}

void voteInWave(Thread &thread) {
  Team wave = thread.program->meetWarp(thread);
  uint64_t lanes = 0;
  for (auto [index, lane] : enumerate(wave))
    lanes |= uint64_t{lane.get(1) & 1} << index;
  for (Thread &lane : wave)
    lane.slot(0) = lanes;
}

/// A lane's items lie side by side, from the operand's first slot on.
template <typename Item>
Item itemOf(const Thread &lane, unsigned operand, size_t item) {
  Item value;
  std::memcpy(&value, reinterpret_cast<const char *>(&lane.slot(operand)) + item * sizeof value,
              sizeof value);
  return value;
}

template <typename Sum>
struct WaveProduct {
  Sum left[maxDepth][side], right[maxDepth][side], sums[side][side];
};

/// The reference does not say how floats are rounded; this rounds after every step.
[[gnu::target_clones("fma", "default")]] void addFloatProducts(WaveProduct<float> &product,
                                                               unsigned depth) {
  for (unsigned i = 0; i < side; ++i)
    for (unsigned k = 0; k < depth; ++k)
      for (unsigned j = 0; j < side; ++j)
        product.sums[i][j] = std::fma(product.left[k][i], product.right[k][j], product.sums[i][j]);
}

void addIntegerProducts(WaveProduct<uint32_t> &product, unsigned depth) {
  for (unsigned i = 0; i < side; ++i)
    for (unsigned k = 0; k < depth; ++k)
      for (unsigned j = 0; j < side; ++j)
        product.sums[i][j] += product.left[k][i] * product.right[k][j];
}

template <typename Item, typename Sum, typename Widen>
void multiplyItems(Team wave, void (*addProducts)(WaveProduct<Sum> &, unsigned), Widen widen) {
  const unsigned depth = wave.front().form().depth, perLane = depth / (waveSize / side);
  constexpr unsigned height = 4;
  WaveProduct<Sum> product;
  for (auto [index, lane] : enumerate(wave)) {
    for (unsigned item = 0; item < perLane; ++item) {
      size_t k = index / side * perLane + item;
      product.left[k][index % side] = widen(itemOf<Item>(lane, 1, item));
      product.right[k][index % side] = widen(itemOf<Item>(lane, 2, item));
    }
    for (unsigned item = 0; item < height; ++item)
      product.sums[index / side * height + item][index % side] = itemOf<Sum>(lane, 3, item);
  }
  addProducts(product, depth);
  for (auto [index, lane] : enumerate(wave)) {
    std::array<Sum, height> items;
    for (unsigned item = 0; item < height; ++item)
      items[item] = product.sums[index / side * height + item][index % side];
    std::memcpy(&lane.slot(0), items.data(), sizeof items);
  }
}

float widenHalf(uint16_t bits) {
  static const std::vector<float> table = [] {
    std::vector<float> all(1 << 16);
    for (auto [index, value] : enumerate(all))
      value = floatOf(index, Number::F16).convertToFloat();
    return all;
  }();
  return table[bits];
}

/// `v_mfma`, with one block.
void multiplyInWave(Thread &thread) {
  Team wave = thread.program->meetWarp(thread);
  if (wave.empty())
    return;
  const Form &form = thread.form();
  if (form.rows != side || form.count != side || thread.length(0) != 2 ||
      (thread.get(4) | thread.get(5) | thread.get(6)) != 0)
    thread.fail("the simulator has only MFMA of one 16 by 16 block, without broadcasts");
  switch (form.types[0].number) {
  case Number::F16:
    return multiplyItems<uint16_t>(wave, addFloatProducts, widenHalf);
  case Number::BF16:
    return multiplyItems<uint16_t>(wave, addFloatProducts,
                                   [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
  case Number::F32:
    return multiplyItems<float>(wave, addFloatProducts, std::identity());
  default:
    return multiplyItems<int8_t>(wave, addIntegerProducts, std::identity());
  }
}

} // namespace

ArrayRef<Operation> waveOperations() {
  using enum Operation::Result;
  static constexpr Operation table[] = {
      {"s_barrier", None, 0, [](Thread &t) { t.program->arriveAtBarrier(t, 0, {}, true); }},
      {"ir.wave.barrier", None, 0, [](Thread &t) { t.program->orderWarp(t.program->meetWarp(t)); }},
      {"ir.wave.ballot", First, 2, voteInWave},
      {"ds_bpermute", First, 3, gatherLanes},
      {"v_readfirstlane", First, 2, readFirstLane},
      {"v_mfma", First, 7, multiplyInWave},
  };
  return table;
}

} // namespace nereid::sim
