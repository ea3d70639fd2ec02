// Accesses whose masks and bounds are tested in each lane.

#include "Cpu/Access.h"
#include "Cpu/Atomics.h"

using namespace llvm;

namespace nereid::cpu {
namespace {

/// A function that moves the enabled lanes of a vector one by one. It takes the launch block, the
/// argument's start and length, the vector's place in the workspace, the lanes' offsets, their
/// bits, and the fault's `site | argument << 16`.
Function *laneMover(Program &program, bool isLoad, unsigned width) {
  std::string name = (isLoad ? "gather" : "scatter") + std::to_string(width);
  if (Function *known = program.module.getFunction(name))
    return known;
  IRBuilder<> b(program.module.getContext());
  Type *pointer = b.getPtrTy();
  Type *element = b.getIntNTy(width);
  Function *function = createHelper(
      program.module, name,
      {pointer, pointer, b.getInt64Ty(), pointer, pointer, b.getInt32Ty(), b.getInt32Ty()});
  auto newBlock = [&] { return BasicBlock::Create(b.getContext(), "", function); };
  std::array blocks = {newBlock(), newBlock(), newBlock(), newBlock(), newBlock()};
  auto [head, next, inside, outside, done] = blocks;
  b.SetInsertPoint(&function->getEntryBlock());
  b.CreateBr(head);

  b.SetInsertPoint(head);
  PHINode *pending = b.CreatePHI(b.getInt32Ty(), 3);
  pending->addIncoming(function->getArg(5), &function->getEntryBlock());
  b.CreateCondBr(b.CreateIsNull(pending), done, next);

  b.SetInsertPoint(next);
  Value *lane = b.CreateBinaryIntrinsic(Intrinsic::cttz, pending, b.getTrue());
  Value *rest = b.CreateAnd(pending, b.CreateSub(pending, b.getInt32(1)));
  Value *offset =
      b.CreateLoad(b.getInt64Ty(), b.CreateGEP(b.getInt64Ty(), function->getArg(4), lane));
  Value *inMemory = b.CreateGEP(element, function->getArg(1), offset);
  Value *inTile = b.CreateGEP(element, function->getArg(3), lane);
  b.CreateCondBr(program.request.checked ? b.CreateICmpULT(offset, function->getArg(2))
                                         : b.getTrue(),
                 inside, outside);

  b.SetInsertPoint(inside);
  b.CreateAlignedStore(b.CreateAlignedLoad(element, isLoad ? inMemory : inTile, Align(1)),
                       isLoad ? inTile : inMemory, Align(1));
  pending->addIncoming(rest, inside);
  b.CreateBr(head);

  b.SetInsertPoint(outside);
  if (isLoad)
    b.CreateStore(Constant::getNullValue(element), inTile);
  b.CreateCall(program.faultFunction(), {function->getArg(0), offset, function->getArg(6)});
  pending->addIncoming(rest, outside);
  b.CreateBr(head);

  b.SetInsertPoint(done);
  b.CreateRetVoid();
  return function;
}

Value *accessAt(const Access &access, Cursor cursor, Value *address) {
  IRBuilder<> &builder = access.program.builder;
  if (mem::LoadOp load = access.load)
    return builder.CreateAlignedLoad(access.type, address, Align(1), load.getIsVolatile());
  if (!access.store)
    return emitAtomic(access.program, access.op, cursor, address);
  builder.CreateAlignedStore(cursor.read(access.data), address, Align(1));
  return Constant::getNullValue(access.type);
}

} // namespace

void accessVectors(const Access &access, const Buffer &own, bool isFilled) {
  auto [program, op, load, store, data, type, start, length] = access;
  IRBuilder<> &builder = program.builder;
  unsigned laneBits = program.laneBitsFor(data);
  unsigned lanes = 1U << laneBits;
  unsigned width = type->getScalarSizeInBits();
  auto *vector = FixedVectorType::get(type, lanes);
  Value *spilledOffsets = program.allocate(nullptr, lanes * sizeof(int64_t));
  bool hasMasks = program.processor.vectorBytes >= (width >= 32 ? 32 : 64);
  bool hasGathers = load && width >= 32 && program.processor.vectorBytes == 64;
  auto bitsOf = [&](Value *flags) {
    return builder.CreateZExt(builder.CreateBitCast(flags, builder.getIntNTy(lanes)),
                              builder.getInt32Ty());
  };

  program.repeat(uint64_t{1} << indexBits(data), lanes, [&](Value *counter) {
    Cursor cursor(program, counter, laneBits);
    Value *offsets = cursor.read(op.getOffset());
    Value *mask = cursor.read(op.getMask());
    Value *held = isFilled ? cursor.load(own, data, inOrder(data))
                           : cursor.read(load ? load.getOther() : data);
    auto noLane = [&](Value *flags) {
      return builder.CreateIsNull(bitsOf(hasMasks
                                             ? builder.CreateAnd(flags, mask)
                                             : builder.CreateOr(flags, builder.CreateNot(mask))));
    };
    Value *first = builder.CreateExtractElement(offsets, uint64_t{0});
    Value *isApart = builder.CreateICmpNE(
        offsets,
        builder.CreateAdd(cursor.spread(first), builder.CreateStepVector(offsets->getType())));
    Value *isOutside = program.request.checked
                           ? builder.CreateICmpUGE(offsets, cursor.spread(length))
                           : cursor.spread(builder.getFalse());

    auto together = [&] {
      Value *address = builder.CreateGEP(type, start, first);
      Value *enabled = hasMasks ? mask : cursor.spread(builder.getTrue());
      if (load)
        cursor.write(own, data, builder.CreateMaskedLoad(vector, address, Align(1), enabled, held));
      else
        builder.CreateMaskedStore(held, address, Align(1), enabled);
    };
    auto gathered = [&] {
      Value *addresses = builder.CreateGEP(type, start, offsets);
      cursor.write(own, data, builder.CreateMaskedGather(vector, addresses, Align(1), mask, held));
    };
    // Idle lanes store into the workspace, since a mask from data makes branches hard to predict.
    auto scattered = [&] {
      Value *spare = cursor.spread(spilledOffsets);
      Value *addresses = builder.CreateSelect(mask, builder.CreateGEP(type, start, offsets), spare);
      for (unsigned lane : seq(lanes))
        builder.CreateAlignedStore(builder.CreateExtractElement(held, lane),
                                   builder.CreateExtractElement(addresses, lane), Align(1));
    };
    auto oneByOne = [&] {
      cursor.write(own, data, held);
      builder.CreateAlignedStore(offsets, spilledOffsets, Align(8));
      builder.CreateCall(laneMover(program, load != nullptr, width),
                         {program.entry->getArg(0), start, length,
                          builder.CreateGEP(type, own.data, counter), spilledOffsets, bitsOf(mask),
                          builder.getInt32(program.sites.add(op) | *op.getKnownArgument() << 16)});
    };
    program.when(noLane(builder.CreateOr(isApart, isOutside)), together, [&] {
      if (store && !isFilled)
        program.when(noLane(isOutside), scattered, oneByOne);
      else
        program.when(hasGathers ? noLane(isOutside) : builder.getFalse(), gathered, oneByOne);
    });
  });
}

void accessElements(Access &access) {
  auto &[program, op, load, store, data, type, start, length] = access;
  IRBuilder<> &builder = program.builder;
  bool isTile = isa<mlir::RankedTensorType>(data.getType());
  Buffer own{isTile && !store ? program.allocate(data, data) : nullptr};
  program.repeat(uint64_t{1} << indexBits(data), 1, [&](Value *counter) {
    Cursor cursor(program, counter);
    Value *zero = Constant::getNullValue(type);
    Value *other = load ? cursor.read(load.getOther()) : zero;
    Value *number = cursor.read(op.getArgument());
    Value *offset = cursor.read(op.getOffset());
    Value *mask = cursor.read(op.getMask());
    access.locate(number);
    auto perform = [&] {
      return Values{accessAt(access, Cursor(cursor), builder.CreateGEP(type, start, offset))};
    };
    auto fail = [&] {
      program.reportFault(op, number, offset);
      return Values{zero};
    };
    Value *fits =
        program.request.checked ? builder.CreateICmpULT(offset, length) : builder.getTrue();
    Value *result = program.choose(
        mask, [&] { return program.choose(fits, perform, fail); },
        [&] { return Values{other}; })[0];
    if (own.data != nullptr)
      cursor.write(own, data, result);
    else if (!store)
      program.scalars[data] = result;
  });
  if (own.data != nullptr)
    program.buffers[data] = own;
}

} // namespace nereid::cpu
