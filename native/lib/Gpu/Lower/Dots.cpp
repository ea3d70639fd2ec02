#include "Analysis/Views.h"
#include "Gpu/Lower/Operand.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Lower/Polls.h"
#include "Targets/Instructions.h"

#include <mlir/IR/Matchers.h>
#include <mlir/IR/TypeUtilities.h>

using namespace llvm;

namespace nereid::gpu {
namespace {

constexpr unsigned warpGroupBits = 7;
/// Fewer in a step could not hide the reads for the next.
constexpr unsigned fewestOrderedFmas = 64;

class DotWriter {
public:
  DotWriter(const Context &context, tt::DotOp dot)
      : context(context), code(context.code), team(*context.team), dot(dot),
        product(dot, context.schedule.target),
        sums(context.values->in(dot.getC(), product.threads)), left(context, product, product.left),
        right(context, product, product.right), depth(product.left.liveSecond) {}

  void write() {
    if (product.unit == Product::Unit::WarpGroup)
      inWarpGroups();
    else if (product.unit == Product::Unit::Warp)
      inWarps();
    else
      withFmas();
    context.values->define(dot, sums.registers);
  }

private:
  /// The first index of each instruction's part of the result. Parts that are all padding are left
  /// out, and become constants, which need no registers.
  SmallVector<uint32_t> liveBlocks(const LinearMap &within) {
    SmallVector<uint32_t> blocks;
    for (uint32_t block : subsetsOf(sums.layout.registerBits() & ~within.reach())) {
      if (product.result.isPadding(block))
        clearSums(block, within);
      else
        blocks.push_back(block);
    }
    return blocks;
  }

  void clearSums(uint32_t block, const LinearMap &within) {
    setSums(block, within,
            Registers(size_t{1} << within.size(),
                      Constant::getNullValue(sums.registers.front()->getType())));
  }

  Registers sumsOf(uint32_t block, const LinearMap &within) const {
    return map_to_vector(seq(1U << within.size()),
                         [&](unsigned place) { return sums.at(block | within(place)); });
  }

  void setSums(uint32_t block, const LinearMap &within, ArrayRef<Value *> values) {
    for (auto [place, value] : enumerate(values))
      sums.registers[sums.layout.registerOf(block | within(place))] = value;
  }

  /// Along one row and back along the next. Each FMA then shares an operand with the one before,
  /// and reads two registers, which is all that the register file gives in a cycle.
  SmallVector<uint32_t> inWindingOrder(ArrayRef<uint32_t> offsets) const {
    std::map<uint32_t, SmallVector<uint32_t>> rows;
    for (uint32_t offset : offsets)
      rows[left.fromResult(offset)].push_back(offset);
    SmallVector<uint32_t> ordered;
    for (auto [number, row] : enumerate(make_second_range(rows)))
      number % 2 == 0 ? append_range(ordered, row) : append_range(ordered, reverse(row));
    return ordered;
  }

  /// How many steps along the depth one read of an operand serves.
  static unsigned stepsInRead(const Operand &operand, unsigned step) {
    bool runsAlongDepth =
        step > 1 && operand.shared &&
        operand.shared->address(operand.matrix.second(1)) == elementBytes(operand.matrix.tile);
    return runsAlongDepth || !operand.shared ? std::min(fmaDepth, step) : 1;
  }

  void withFmas() {
    unsigned whole = product.left.secondSize();
    unsigned step = left.shared && right.shared ? product.fmaStep() : whole;
    SmallVector<uint32_t> offsets = inWindingOrder(liveBlocks(LinearMap()));
    // The assembler would mix the steps, and lose that order.
    bool keepsOrder = left.shared && right.shared && offsets.size() >= fewestOrderedFmas &&
                      sums.registers.front()->getType()->isFloatTy() && !team.target.isAmd();
    Variables running(code, sums.registers);
    auto advance = [&](Value *trip, unsigned length) {
      sums.registers = running.get();
      Team larger = team.overTrips(trip, Log2_32(whole / step));
      DenseMap<uint32_t, Value *> rows;
      DenseMap<uint32_t, Value *> columns;
      auto read = [&](unsigned k) {
        for (auto [operand, elements] : {std::pair(&left, &rows), std::pair(&right, &columns)})
          if (unsigned count = stepsInRead(*operand, step); k < length && k % count == 0)
            elements->insert_range(fmaOperands(*operand, larger, step, k, count));
      };
      read(0);
      for (unsigned k = 0; k < length; ++k) {
        if (keepsOrder)
          ptx::keepOrder(code);
        read(k + 1);
        for (uint32_t offset : offsets) {
          Value *&sum = sums.registers[sums.layout.registerOf(offset)];
          sum = multiplyAdd(rows.at(left.fromResult(offset) | left.matrix.second(k)),
                            columns.at(right.fromResult(offset) | right.matrix.second(k)), sum);
        }
      }
      running.set(sums.registers);
    };
    if (depth >= step)
      code.repeat(depth / step, [&](Value *trip) { advance(trip, step); });
    if (depth % step != 0)
      advance(code.getInt32(depth / step), depth % step);
    sums.registers = running.get();
    context.note(dot, "fma");
  }

  /// By index within a trip of `step`, and in the type of the sums.
  DenseMap<uint32_t, Value *> fmaOperands(const Operand &operand, const Team &larger, unsigned step,
                                          unsigned first, unsigned count) {
    SmallVector<uint32_t> indices =
        subsetsOf(operand.fromResult.after(LinearMap::spread(sums.layout.registerBits())).reach() |
                  operand.matrix.second(count - 1));
    for (uint32_t &index : indices)
      index |= operand.matrix.second(first);
    LinearMap threads = operand.threads;
    for (unsigned k = step; k < operand.matrix.secondSize(); k *= 2)
      threads.append(operand.matrix.second(k));
    Registers elements =
        operand.shared ? operand.shared->read(larger, threads, indices) : operand.at(indices);
    mlir::Type from = mlir::getElementTypeOrSelf(operand.matrix.tile);
    mlir::Type to = mlir::getElementTypeOrSelf(dot.getC());
    DenseMap<uint32_t, Value *> converted;
    for (auto [index, element] : zip_equal(indices, elements))
      converted[index] = to.isInteger() ? code.CreateSExt(element, context.elements.typeOf(to))
                                        : context.elements.convertFloat(element, from, to);
    return converted;
  }

  Value *multiplyAdd(Value *a, Value *b, Value *sum) {
    return sum->getType()->isIntegerTy() ? code.CreateAdd(code.CreateMul(a, b), sum)
                                         : code.CreateFMA(a, b, sum);
  }

  void inWarps() {
    LinearMap within(product.result.indices(product.instruction.result.registers));
    SmallVector<uint32_t> blocks = liveBlocks(within);
    for (unsigned k = 0; k < depth; k += product.instruction.depth) {
      auto rows = left.fragments(blocks, k);
      auto columns = right.fragments(blocks, k);
      for (uint32_t block : blocks)
        setSums(block, within, multiplyInWarp(rows[block], columns[block], sumsOf(block, within)));
    }
    context.note(dot, product.instruction.mnemonic);
  }

  Registers multiplyInWarp(ArrayRef<Value *> rows, ArrayRef<Value *> columns, Registers before) {
    if (product.promotedDepth() == 0)
      return team.machine.multiply(product.instruction, rows, columns, before);
    Registers zeros(before.size(), Constant::getNullValue(before.front()->getType()));
    for (auto [sum, part] :
         zip_equal(before, team.machine.multiply(product.instruction, rows, columns, zeros)))
      sum = code.CreateFAdd(sum, part);
    return before;
  }

  static std::optional<Panels> panelsOf(const Operand &operand) {
    return operand.shared ? Panels::of(operand.matrix, operand.shared->address) : std::nullopt;
  }

  Value *describe(const Operand &operand, uint32_t block, unsigned k) {
    const LinearMap &address = operand.shared->address;
    const Packing &packing = operand.shared->packing;
    LinearMap groups = product.threads;
    for (unsigned bit = 0; bit < warpGroupBits; ++bit)
      groups.set(bit, 0);
    Value *start =
        code.advance(operand.shared->base,
                     team.apply(address.after(operand.fromResult).after(groups), team.firstInWarp));
    Panels panels = *panelsOf(operand);
    unsigned nextPanel =
        packing(address(operand.matrix.first(panels.bytes / elementBytes(operand.matrix.tile))));
    return ptx::describeMatrix(
        code, start, packing(address(operand.fromResult(block) | operand.matrix.second(k))),
        panels.transposed ? nextPanel : 0, panels.bytes);
  }

  void inWarpGroups() {
    ptx::GroupProduct instruction{.type = tensorCoreType(mlir::getElementTypeOrSelf(dot.getA())),
                                  .columns = product.instructionColumns(),
                                  .depth = product.instruction.depth,
                                  .leftTransposed = panelsOf(left) && panelsOf(left)->transposed,
                                  .rightTransposed = panelsOf(right)->transposed};
    LinearMap within(product.result.indices(product.instruction.result.registers));
    for (unsigned column = 8; column < instruction.columns; column *= 2)
      within.append(product.result.second(column));
    SmallVector<uint32_t> blocks = liveBlocks(within);
    if (product.promotedDepth() == 0) {
      multiplyBlocks(instruction, blocks, within, 0, depth,
                     mlir::matchPattern(dot.getC(), mlir::m_AnyZeroFloat()));
    } else {
      for (uint32_t block : blocks) {
        for (unsigned k = 0; k < depth; k += product.promotedDepth()) {
          Registers before = sumsOf(block, within);
          multiplyBlocks(instruction, block, within, k,
                         std::min(k + product.promotedDepth(), depth), true);
          for (auto [sum, part] : zip_equal(before, sumsOf(block, within)))
            sum = code.CreateFAdd(sum, part);
          // LLVM would put the additions off, and keep every block's part in registers.
          setSums(block, within, ptx::pin(code, before));
        }
      }
    }
    context.note(dot, formatv("wgmma.m64n{0}k{1}.{2}, left operand in {3}", columnsOf(0),
                              instruction.depth, instruction.type,
                              panelsOf(left) ? "shared memory" : "registers"));
  }

  /// Of the `wgmma` for a block. With integers, those above 32 are multiples of 16.
  unsigned columnsOf(uint32_t block) const {
    unsigned live = product.result.liveSecond - product.result.second.inverse()(block);
    bool isCoarse = live > 32 && mlir::getElementTypeOrSelf(product.result.tile).isInteger();
    return std::min<unsigned>(alignTo(live, isCoarse ? 16 : 8), product.instructionColumns());
  }

  void multiplyBlocks(ptx::GroupProduct instruction, ArrayRef<uint32_t> blocks,
                      const LinearMap &within, unsigned from, unsigned to, bool startsAtZero) {
    SmallVector<SmallDenseMap<uint32_t, Registers>, 0> rows;
    for (unsigned k = from; k < to && !panelsOf(left); k += instruction.depth) {
      rows.push_back(left.fragments(blocks, k));
      for (uint32_t block : blocks)
        rows.back()[block] = ptx::pin(code, rows.back()[block]);
    }
    auto running = map_to_vector(blocks, [&](uint32_t block) {
      if (startsAtZero)
        return Registers();
      Registers own = sumsOf(block, within);
      own.truncate(columnsOf(block) / 2);
      return dot->hasAttr(attribute::chained) ? own : ptx::pin(code, own);
    });
    ptx::beginProducts(code);
    for (unsigned k = from; k < to; k += instruction.depth) {
      for (auto [block, accumulator] : zip_equal(blocks, running)) {
        instruction.left = rows.empty() ? Registers{describe(left, block, k)}
                                        : rows[(k - from) / instruction.depth][block];
        instruction.right = describe(right, block, k);
        instruction.columns = columnsOf(block);
        accumulator = ptx::multiplyInGroup(code, instruction, accumulator);
      }
    }
    ptx::commitProducts(code);
    Registers all;
    for (const Registers &accumulator : running)
      append_range(all, accumulator);
    if (dot->hasAttr(attribute::async))
      lend(rows, blocks);
    else
      all = ptx::waitForProducts(code, 0, all);
    ArrayRef<Value *> rest = all;
    for (auto [block, accumulator] : zip_equal(blocks, running)) {
      clearSums(block, within);
      setSums(block, within, rest.take_front(accumulator.size()));
      rest = rest.drop_front(accumulator.size());
    }
  }

  /// Notes the registers that the product reads until it ends, with those of the one it continues.
  void lend(MutableArrayRef<SmallDenseMap<uint32_t, Registers>> rows, ArrayRef<uint32_t> blocks) {
    Registers lent = context.values->lentTo.lookup(dot.getC());
    for (auto &words : rows)
      for (uint32_t block : blocks)
        append_range(lent, words[block]);
    context.values->lentTo[dot] = lent;
  }

  const Context &context;
  Code &code;
  Team &team;
  tt::DotOp dot;
  const Product product;
  Held sums;
  Operand left;
  Operand right;
  /// Without padding.
  unsigned depth;
};

} // namespace

void emitDot(const Context &context, tt::DotOp dot) { DotWriter(context, dot).write(); }

void emitWaitProducts(const Context &context, sched::WaitProductsOp wait) {
  Registers all;
  for (mlir::Value product : wait.getProducts())
    append_range(all, context.values->definition(product));
  all = ptx::waitForProducts(context.code, wait.getPending(), all);
  // A use of the operands here keeps LLVM from putting anything else in their registers till now.
  for (mlir::Value product : wait.getProducts())
    ptx::pin(context.code, context.values->lentTo.lookup(product));
  ArrayRef<Value *> rest = all;
  for (mlir::Value result : wait.getResults()) {
    unsigned count = context.schedule.layoutOf(result).registerCount();
    context.values->define(result, rest.take_front(count));
    rest = rest.drop_front(count);
  }
  context.polls->exitIfPending(context);
}

} // namespace nereid::gpu
