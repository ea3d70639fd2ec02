// Which thread holds which element of a matrix, in NVIDIA's matrix instructions.

#include "Simulator/Instructions/Operations.h"
#include "Simulator/Instructions/TensorCore.h"
#include "Simulator/Machine/Program.h"

#include <bit>
#include <cmath>

using namespace llvm;

namespace nereid::sim {
namespace {

/// Most instructions here take rows of 16 bytes, and a product is one or two of them deep.
constexpr unsigned rowBytes = 16;

/// `ldmatrix` and `stmatrix`: lane `8m + r` has the address of row r of matrix m, and four
/// neighbouring lanes hold one row, or one column if it transposes.
template <bool stores>
void moveMatrices(Thread &thread) {
  Team warp = thread.program->meetWarp(thread);
  if (warp.empty())
    return;
  for (Thread &lane : warp)
    ++lane.knows.own[Knowledge::WarpMoves].time;
  SharedMemory &shared = thread.program->shared;
  constexpr unsigned data = stores ? 1 : 0, address = 1 - data;
  bool transposes = thread.form().has(Flag::Transpose);
  for (unsigned matrix = 0; matrix < std::min(thread.length(data), 4U); ++matrix) {
    std::array<std::array<uint16_t, 8>, 8> rows;
    auto element = [&](unsigned lane, unsigned half) -> uint16_t & {
      unsigned along = lane % 4 * 2 + half;
      return transposes ? rows[along][lane / 4] : rows[lane / 4][along];
    };
    for (unsigned lane = 0; stores && lane < 32; ++lane)
      for (unsigned half = 0; half < 2; ++half)
        element(lane, half) = warp[lane].get(data, matrix) >> (16 * half);
    for (unsigned row = 0; row < 8; ++row) {
      Thread &lane = warp[8 * matrix + row];
      Access access{lane, lane.get(address), rowBytes, rowBytes,
                    lane.knows.own[Knowledge::WarpMoves]};
      if (stores)
        shared.write(access, rows[row].data());
      else
        std::memcpy(rows[row].data(), shared.read(access), rowBytes);
    }
    for (unsigned lane = 0; !stores && lane < 32; ++lane)
      warp[lane].slot(data, matrix) = uint32_t{element(lane, 1)} << 16 | element(lane, 0);
  }
}

/// Sets up the product of an instruction whose result has `rows` rows, held by `threads` threads.
void describeProduct(const Thread &thread, unsigned rows, unsigned threads,
                     MatrixProduct &product) {
  const Form &form = thread.form();
  product.rows = rows;
  product.columns = form.count;
  product.depth = form.depth;
  product.leftType = form.types[1];
  product.rightType = form.types[2];
  unsigned depthBytes = form.depth * form.types[1].bytes();
  if (form.rows != rows || (depthBytes != 2 * rowBytes && (depthBytes != rowBytes || rows > 16)) ||
      form.types[0].bits != 32 || form.count % 8 != 0 || form.count > MatrixProduct::maxColumns ||
      form.has(Flag::SaturateFinite))
    thread.fail("the simulator lacks this shape or type of matrix product");
  if (unsigned registers = rows * form.count / threads; thread.length(0) != registers)
    thread.fail("the result takes {0} registers, not {1}", registers, thread.length(0));
}

/// Spreads the elements in a word over places `stride` apart. High bits are left as they come.
void unpack(uint32_t word, DataType type, uint32_t *first, size_t stride) {
  for (unsigned shift = 0; shift < 32; shift += type.bits, first += stride)
    *first = word >> shift;
}

unsigned firstRowOf(unsigned thread) { return thread / 32 * 16 + thread % 32 / 4; }

/// Where a thread's register lies in the left operand: its row, and its place among the registers
/// along the depth. Registers go down the rows first, if there are more than 8.
std::pair<size_t, size_t> placeInLeft(unsigned thread, unsigned word, unsigned rows) {
  unsigned down = rows == 8 ? 1 : 2;
  return {firstRowOf(thread) + word % down * 8, thread % 4 + word / down * 4};
}

size_t placeInSums(unsigned thread, unsigned word, size_t columns) {
  return (firstRowOf(thread) + (word & 2) * 4) * columns + thread % 4 * 2 + word / 4 * 8 + word % 2;
}

void gatherLeft(Team team, unsigned operand, MatrixProduct &product) {
  unsigned perWord = 4 / product.leftType.bytes();
  for (auto [index, thread] : enumerate(team))
    for (unsigned word = 0; word < product.rows * product.depth / perWord / team.size(); ++word) {
      auto [row, along] = placeInLeft(index, word, product.rows);
      unpack(thread.get(operand, word), product.leftType,
             &product.left[row * product.depth + along * perWord], 1);
    }
}

/// Calls `visit(thread, register, sum)`.
template <typename Visit>
void forEachSum(Team team, MatrixProduct &product, Visit visit) {
  for (auto [index, thread] : enumerate(team))
    for (unsigned word = 0, count = thread.length(0); word < count; ++word)
      visit(thread, word, product.sums[placeInSums(index, word, product.columns)]);
}

void finishProduct(Team team, MatrixProduct &product) {
  multiplyOnTensorCore(product);
  forEachSum(team, product,
             [](Thread &thread, unsigned word, uint32_t sum) { thread.slot(0, word) = sum; });
}

/// Each step of it is a fused multiply-add.
void multiplyDoubles(Team warp) {
  constexpr unsigned most = 16;
  const Form &form = warp.front().form();
  if (form.rows > most || form.depth > most || form.count != 8)
    warp.front().fail("the simulator lacks this shape or type of matrix product");
  double left[most][most], right[most][8];
  for (auto [index, lane] : enumerate(warp)) {
    for (unsigned word = 0; word < form.rows * form.depth / 32U; ++word) {
      auto [row, k] = placeInLeft(index, word, form.rows);
      left[row][k] = lane.get<double>(1, word);
    }
    for (size_t word = 0; word < form.depth / 4; ++word)
      right[index % 4 + word * 4][index / 4] = lane.get<double>(2, word);
  }
  for (auto [index, lane] : enumerate(warp)) {
    for (unsigned word = 0; word < form.rows / 4U; ++word) {
      size_t place = placeInSums(index, word, 8);
      auto sum = lane.get<double>(3, word);
      for (unsigned k = 0; k < form.depth; ++k)
        sum = std::fma(left[place / 8][k], right[k][place % 8], sum);
      lane.slot(0, word) = std::bit_cast<uint64_t>(sum);
    }
  }
}

/// `mma.sync`.
void multiplyInWarp(Thread &thread) {
  Team warp = thread.program->meetWarp(thread);
  if (warp.empty())
    return;
  if (thread.form().types[1].number == Number::F64)
    return multiplyDoubles(warp);
  MatrixProduct product;
  describeProduct(thread, thread.form().rows == 8 ? 8 : 16, warp.size(), product);
  gatherLeft(warp, 1, product);
  unsigned perWord = 4 / product.rightType.bytes();
  for (auto [index, lane] : enumerate(warp))
    for (size_t word = 0; word < product.depth / perWord / 4; ++word) {
      size_t k = (index % 4 + word * 4) * perWord;
      unpack(lane.get(2, word), product.rightType, &product.right[k * 8 + index / 4], 8);
    }
  forEachSum(warp, product,
             [](Thread &lane, unsigned word, uint32_t &sum) { sum = lane.get(3, word); });
  finishProduct(warp, product);
}

/// An operand of `wgmma` in shared memory. Its lines are the rows of A or the columns of B.
class SharedOperand {
public:
  SharedOperand(Team group, unsigned operand, DataType type, bool isTransposed)
      : type(type), isTransposed(isTransposed) {
    auto descriptor = group.front().get<uint64_t>(operand);
    for (Thread &thread : group)
      if (thread.get<uint64_t>(operand) != descriptor)
        thread.fail("the threads of a warp group give different descriptors");
    if ((descriptor >> 49 & 7) != 0)
      group.front().fail("the simulator lacks descriptors with a base offset");
    auto field = [&](unsigned shift) { return uint32_t(descriptor >> shift & 0x3fff) << 4; };
    start = field(0);
    leading = field(16);
    stride = field(32);
    swizzle = std::array{0, 128, 64, 32}[descriptor >> 62];
  }

  /// Calls `visit(address, line, k)` for the 16-byte pieces of some lines. A piece runs along K,
  /// or across lines if the operand is transposed.
  template <typename Visit>
  void forEachPiece(unsigned first, unsigned count, Visit visit) const {
    for (unsigned line = first; line < first + count; line += isTransposed ? 8 : 1)
      for (unsigned k = 0; k < 2 * rowBytes / type.bytes(); k += isTransposed ? 1 : perPiece())
        visit(swizzled(start + offsetOf(line, k), swizzle), line, k);
  }

  /// Reads some lines for `reader` into `matrix[line * lineStride + k * depthStride]`.
  void read(Thread &reader, Epoch epoch, unsigned first, unsigned count, uint32_t *matrix,
            size_t lineStride, size_t depthStride) const {
    size_t step = isTransposed ? lineStride : depthStride, perWord = perPiece() / 4;
    forEachPiece(first, count, [&](uint32_t address, unsigned line, unsigned k) {
      std::array<uint32_t, 4> words;
      std::memcpy(words.data(),
                  reader.program->shared.read({reader, address, rowBytes, rowBytes, epoch, true}),
                  rowBytes);
      for (auto [index, word] : enumerate(words))
        unpack(word, type, matrix + line * lineStride + k * depthStride + index * perWord * step,
               step);
    });
  }

private:
  unsigned perPiece() const { return rowBytes / type.bytes(); }

  uint32_t offsetOf(unsigned line, unsigned k) const {
    if (swizzle == 0 && isTransposed)
      return line / 8 * stride + k % 8 * rowBytes + k / 8 * leading;
    if (swizzle == 0)
      return line / 8 * stride + line % 8 * rowBytes + k / perPiece() * leading;
    if (isTransposed)
      return 2 * line / swizzle * leading + 2 * line % swizzle + k % 8 * swizzle + k / 8 * stride;
    return line / 8 * stride + line % 8 * swizzle + k * type.bytes();
  }

  DataType type;
  bool isTransposed;
  uint32_t start, leading, stride, swizzle;
};

/// `wgmma.mma_async`. The result is there at once, but its reads of shared memory count as
/// unfinished until a thread waits for them.
void multiplyInWarpGroup(Thread &thread) {
  Team group = thread.program->meetWarpGroup(thread);
  if (group.empty())
    return;
  for (Thread &member : group)
    ++member.productGroups.issued;
  Epoch epoch{thread.knows.own[Knowledge::Products].agent, thread.productGroups.issued};
  MatrixProduct product;
  describeProduct(thread, 64, group.size(), product);

  // After d, a, b and scale-d come the signs of floats, and then which 16-bit operands in shared
  // memory are transposed.
  bool isLeftShared = thread.length(1) == 1, mayTranspose = product.leftType.bits == 16;
  unsigned operands = product.leftType.isFloat() ? 6 : 4;
  operands += mayTranspose ? (isLeftShared ? 2 : 1) : 0;
  if (thread.form().operands != operands)
    thread.fail("it takes {0} operands, not {1}", operands, unsigned{thread.form().operands});
  product.negates = product.leftType.isFloat() && thread.get(4) != thread.get(5);

  if (isLeftShared) {
    SharedOperand left(group, 1, product.leftType, mayTranspose && thread.get(6) != 0);
    for (unsigned warp = 0; warp < 4; ++warp)
      left.read(group[size_t{32} * warp], epoch, 16 * warp, 16, product.left.data(), product.depth,
                1);
  } else {
    gatherLeft(group, 1, product);
  }
  SharedOperand right(group, 2, product.rightType, mayTranspose && thread.get(operands - 1) != 0);
  right.read(group.front(), epoch, 0, product.columns, product.right.data(), 1, product.columns);
  for (unsigned first = 32; first < group.size(); first += 32)
    if (group[first].knows.learnt != group[first - 32].knows.learnt)
      right.forEachPiece(0, product.columns, [&](uint32_t address, unsigned, unsigned) {
        thread.program->shared.peek({group[first], address, rowBytes, rowBytes, epoch, true});
      });

  forEachSum(group, product, [](Thread &member, unsigned word, uint32_t &sum) {
    sum = member.get(3) != 0 ? member.get(0, word) : 0;
  });
  finishProduct(group, product);
}

void waitForProducts(Thread &thread) {
  uint32_t &known = thread.knows.own[Knowledge::Products].time;
  known = std::max(known, thread.productGroups.finishedWith(thread.get(0)));
}

} // namespace

ArrayRef<Operation> matrixOperations() {
  using enum Operation::Result;
  static constexpr Operation table[] = {
      {"ldmatrix", First, 2, moveMatrices<false>},
      {"stmatrix", None, 2, moveMatrices<true>},
      {"mma", First, 4, multiplyInWarp},
      {"wgmma.mma_async", Updated, 4, multiplyInWarpGroup},
      {"wgmma.fence", None, 0, [](Thread &) {}},
      {"wgmma.commit_group", None, 0, [](Thread &t) { t.productGroups.commit(); }},
      {"wgmma.wait_group", None, 1, waitForProducts},
  };
  return table;
}

} // namespace nereid::sim
