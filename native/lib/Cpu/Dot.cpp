// A matrix product, as in a BLAS: both operands are packed in the type of the sum, and a small
// block of the sum stays in registers while a panel of the right operand streams past it.

#include "Cpu/Cursor.h"
#include "Cpu/Prefetch.h"
#include "Dialect/Padding.h"

using namespace llvm;

namespace nereid::cpu {
namespace {

/// Of a panel of the right operand, which has to stay in the first-level cache.
constexpr uint64_t panelBytes = 16 << 10;

class DotEmitter {
public:
  DotEmitter(Program &program, tt::DotOp dot)
      : program(program), builder(program.builder), dot(dot),
        sumType(dot.getType().getElementType()) {
    if (sumType.isF16())
      sumType = mlir::Float32Type::get(dot.getContext());
    element = program.elements.typeOf(sumType);
    ArrayRef<int64_t> shape = dot.getType().getShape();
    rows = shape[shape.size() - 2];
    columns = shape.back();
    depth = dot.getA().getType().getShape().back();

    // Half of the registers hold sums: AVX-512 has 32, and the others 16.
    uint64_t bytes = element->getScalarSizeInBits() / 8;
    bool hasMany = program.processor.vectorBytes == 64;
    lanes = std::min(columns, program.processor.vectorBytes / bytes);
    blockVectors = std::min<uint64_t>(columns / lanes, hasMany ? 4 : 2);
    blockRows = std::min<uint64_t>({rows, (hasMany ? 16 : 8) / blockVectors, 8});
    panelWidth = blockVectors * lanes;
    panelDepth = std::min(depth, panelBytes / (panelWidth * bytes));
  }

  void emit() {
    left = packed(nullptr, dot.getA(), inOrder(dot.getA()));
    // With one block of rows, each element of the right operand is read only once.
    if (rows > blockRows)
      right = packed(nullptr, dot.getB(), inPanels());
    bool isWidened = sumType != dot.getType().getElementType();
    sums = accumulatesInPlace() && !isWidened
               ? program.buffers.lookup(dot.getC()).data
               : packed(isWidened ? nullptr : mlir::Value(dot), dot.getC(), inOrder(dot.getC()));

    // The blocks of one panel come first, then the panels along K, along N, and of each batch.
    // Those that are all padding are left out.
    padding::Shape live = padding::liveShape(dot, 2);
    uint64_t liveDepth = padding::liveShape(dot, 0).back();
    uint64_t rowBlocks = divideCeil(live[live.size() - 2], blockRows);
    uint64_t depthPanels = divideCeil(liveDepth, panelDepth);
    uint64_t columnPanels = divideCeil(live.back(), panelWidth);
    uint64_t blocks =
        (live.size() == 3 ? live.front() : 1) * columnPanels * depthPanels * rowBlocks;
    program.repeat(blocks, 1, [&](Value *block) {
      prefetchShare(program, dot, block, blocks);
      auto next = [&](uint64_t count, uint64_t step) {
        bool shifts = isPowerOf2_64(count);
        Value *digit = shifts ? builder.CreateAnd(block, count - 1)
                              : builder.CreateURem(block, builder.getInt64(count));
        block = shifts ? builder.CreateLShr(block, Log2_64(count))
                       : builder.CreateUDiv(block, builder.getInt64(count));
        return builder.CreateMul(digit, builder.getInt64(step));
      };
      Value *row = next(rowBlocks, blockRows);
      Value *k = next(depthPanels, panelDepth);
      Value *column = next(columnPanels, panelWidth);
      Value *steps = builder.getInt64(std::min(panelDepth, liveDepth));
      if (depthPanels > 1 && liveDepth % panelDepth != 0)
        steps = builder.CreateBinaryIntrinsic(Intrinsic::umin, steps,
                                              builder.CreateSub(builder.getInt64(liveDepth), k));
      emitBlockOfSums(block, row, column, k, steps);
    });
    program.buffers[dot] = {isWidened ? narrowed() : sums};
  }

private:
  /// Whether the addend is a loop's own tile, which nothing else reads.
  bool accumulatesInPlace() {
    auto carried = dyn_cast<mlir::BlockArgument>(dot.getC());
    return carried && carried.hasOneUse() && carried.getOwner() == dot->getBlock() &&
           isa<mlir::scf::ForOp>(dot->getParentOp());
  }

  /// From (k, panel, column in the panel) to (panel, k, column in the panel).
  IndexMap inPanels() {
    IndexMap map = inOrder(dot.getB());
    std::rotate(map.begin() + Log2_64(panelWidth), map.begin() + Log2_64(columns),
                map.begin() + Log2_64(columns * depth));
    return map;
  }

  Value *packed(mlir::Value owner, mlir::Value tile, const IndexMap &order) {
    Buffer buffer{program.allocate(owner, tile, element)};
    unsigned laneBits = program.laneBitsFor(tile);
    if (order != inOrder(tile))
      laneBits = std::min(laneBits, Log2_64(panelWidth));
    program.repeat(uint64_t{1} << indexBits(tile), 1U << laneBits, [&](Value *counter) {
      Cursor cursor(program, counter, laneBits);
      cursor.write(buffer, tile, order, widened(cursor, tile));
    });
    return buffer.data;
  }

  Value *widened(Cursor &cursor, mlir::Value tile) {
    Value *value = cursor.read(tile);
    return sumType.isInteger()
               ? builder.CreateSExt(value, value->getType()->getWithNewType(element))
               : program.elements.convertFloat(value, tile.getType(), sumType);
  }

  Value *narrowed() {
    Buffer result{program.allocate(dot, dot)};
    program.repeat(uint64_t{1} << indexBits(dot), lanes, [&](Value *counter) {
      Value *wide = loadVector(builder.CreateGEP(element, sums, counter));
      Cursor(program, counter, Log2_64(lanes))
          .write(result, dot, program.elements.convertFloat(wide, sumType, dot.getType()));
    });
    return result.data;
  }

  Value *loadVector(Value *address) {
    return builder.CreateAlignedLoad(FixedVectorType::get(element, lanes), address, Align(1));
  }

  using Terms = std::initializer_list<std::pair<Value *, uint64_t>>;

  Value *indexOf(Terms terms) {
    Value *sum = builder.getInt64(0);
    for (auto [index, stride] : terms)
      sum = builder.CreateAdd(builder.CreateMul(index, builder.getInt64(stride)), sum);
    return sum;
  }

  Value *at(Value *start, Terms terms) { return builder.CreateGEP(element, start, indexOf(terms)); }

  Value *at(Value *start, uint64_t offset) {
    return builder.CreateConstGEP1_64(element, start, offset);
  }

  Value *multiplyAdd(Value *a, Value *b, Value *sum) {
    if (element->isIntegerTy())
      return builder.CreateAdd(builder.CreateMul(a, b), sum);
    return builder.CreateIntrinsic(Intrinsic::fmuladd, {sum->getType()}, {a, b, sum});
  }

  Values rowOfPanel(Value *batch, Value *k, Value *column) {
    Value *first = right != nullptr
                       ? at(right, {{batch, depth * columns}, {column, depth}, {k, panelWidth}})
                       : indexOf({{batch, depth * columns}, {k, columns}, {column, 1}});
    return map_to_vector<4>(seq(blockVectors), [&](uint64_t j) {
      if (right != nullptr)
        return loadVector(at(first, j * lanes));
      Cursor cursor(program, builder.CreateAdd(first, builder.getInt64(j * lanes)), Log2_64(lanes));
      return builder.CreateBitCast(widened(cursor, dot.getB()),
                                   FixedVectorType::get(element, lanes));
    });
  }

  void emitBlockOfSums(Value *batch, Value *row, Value *column, Value *firstK, Value *steps) {
    Value *a = at(left, {{batch, rows * depth}, {row, depth}, {firstK, 1}});
    Value *c = at(sums, {{batch, rows * columns}, {row, columns}, {column, 1}});
    Values places;
    for (uint64_t i = 0; i < blockRows; ++i)
      for (uint64_t j = 0; j < blockVectors; ++j)
        places.push_back(at(c, i * columns + j * lanes));
    Values initial = map_to_vector<4>(places, [&](Value *place) { return loadVector(place); });

    Values final = program.repeat(steps, 1, initial, [&](Value *k, Values block) {
      Value *columnOfA = at(a, {{k, 1}});
      Values vectors = rowOfPanel(batch, builder.CreateAdd(firstK, k), column);
      for (uint64_t i = 0; i < blockRows; ++i) {
        Value *factor =
            builder.CreateVectorSplat(lanes, builder.CreateLoad(element, at(columnOfA, i * depth)));
        for (auto [j, vector] : enumerate(vectors))
          block[i * blockVectors + j] = multiplyAdd(factor, vector, block[i * blockVectors + j]);
      }
      return block;
    });
    for (auto [sum, place] : zip_equal(final, places))
      builder.CreateAlignedStore(sum, place, Align(1));
  }

  Program &program;
  IRBuilder<> &builder;
  tt::DotOp dot;
  mlir::Type sumType;
  Type *element;
  uint64_t rows, columns, depth;
  /// Elements in a register; registers and rows in a block of sums; the size of a panel.
  uint64_t lanes, blockVectors, blockRows, panelWidth, panelDepth;
  Value *left = nullptr;
  Value *right = nullptr;
  Value *sums = nullptr;
};

} // namespace

void emitDot(Program &program, tt::DotOp dot) { DotEmitter(program, dot).emit(); }

} // namespace nereid::cpu
