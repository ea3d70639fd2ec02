#include "Cpu/Prefetch.h"

#include "Cpu/Cursor.h"

using namespace llvm;

namespace nereid::cpu {

/// About the size of the first cache.
constexpr uint64_t longRowBytes = 32 << 10;
/// What a core moves while it waits for one line, with room to spare.
constexpr uint64_t leadBytes = 2 << 10;

void expectNextTurn(Program &program, mem::LoadOp load, const Buffer &memory, unsigned unitAxis) {
  auto loop = dyn_cast<mlir::scf::ForOp>(load->getParentOp());
  mlir::Operation *dot = load;
  while (dot != nullptr && !isa<tt::DotOp>(dot))
    dot = dot->getNextNode();
  if (!loop || dot == nullptr)
    return;

  // The last address and the last move. The first turn of a loop repeats the move of the last loop.
  IRBuilder<> &builder = program.builder;
  Type *word = builder.getInt64Ty();
  Value *lastAddress = program.allocate(loop.getInductionVar(), 2 * sizeof(int64_t));
  Value *lastMove = builder.CreateConstGEP1_32(word, lastAddress, 1);
  Value *address = builder.CreatePtrToInt(memory.data, word);
  Value *isFirst = builder.CreateICmpEQ(program.scalars.lookup(loop.getInductionVar()),
                                        program.scalars.lookup(loop.getLowerBound()));
  Value *moved = builder.CreateSub(address, builder.CreateLoad(word, lastAddress));
  Value *move = builder.CreateSelect(isFirst, builder.CreateLoad(word, lastMove), moved);
  builder.CreateStore(address, lastAddress);
  builder.CreateStore(move, lastMove);
  program.expected[dot].push_back(
      {load, {builder.CreatePtrAdd(memory.data, move), memory.strides}, unitAxis});
}

bool isLongRow(const Program &program, mlir::Value tile) {
  uint64_t bytes = program.storedType(tile)->getScalarSizeInBits() / 8;
  return bytes << axisBits(tile, innerAxis(tile)).count >= longRowBytes;
}

void prefetchLine(Program &program, Value *address) {
  IRBuilder<> &builder = program.builder;
  // To be read, into the first level, as data.
  builder.CreateIntrinsic(Intrinsic::prefetch, {address->getType()},
                          {address, builder.getInt32(0), builder.getInt32(3), builder.getInt32(1)});
}

void prefetchAhead(Program &program, Value *address, Type *vector) {
  IRBuilder<> &builder = program.builder;
  for (uint64_t at = 0; at < vector->getPrimitiveSizeInBits() / 8; at += cacheLine)
    prefetchLine(program, builder.CreateConstGEP1_64(builder.getInt8Ty(), address, leadBytes + at));
}

void prefetchShare(Program &program, tt::DotOp dot, Value *share, uint64_t shares) {
  IRBuilder<> &builder = program.builder;
  for (const auto &[tile, memory, unitAxis] : program.expected.lookup(dot)) {
    Type *type = program.storedType(tile);
    BitRange row = axisBits(tile, unitAxis);
    uint64_t line = std::min(cacheLine * 8 / type->getScalarSizeInBits(), uint64_t{1} << row.count);
    uint64_t elements = uint64_t{1} << indexBits(tile);
    Value *first = builder.CreateUDiv(builder.CreateMul(share, builder.getInt64(elements)),
                                      builder.getInt64(shares));
    program.repeat(elements / shares, line, [&](Value *further) {
      Value *address = Cursor(program, builder.CreateAdd(first, further))
                           .firstAddress(memory, tile, leadingWith(tile, row), type);
      // To be read, into the second level, as data.
      builder.CreateIntrinsic(
          Intrinsic::prefetch, {address->getType()},
          {address, builder.getInt32(0), builder.getInt32(2), builder.getInt32(1)});
    });
  }
}

} // namespace nereid::cpu
