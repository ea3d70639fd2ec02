// The accesses of a map's elements. Lanes whose offsets turn out to be neighbours move as one
// vector. Other loads are gathered, and all else goes lane by lane.

#include "Cpu/Atomics.h"
#include "Cpu/Gang.h"

#include <mlir/IR/Matchers.h>

using namespace llvm;

namespace nereid::cpu {
namespace {

class GangAccess : Access {
public:
  GangAccess(Gang &gang, mem::AccessOpInterface access)
      : Access(gang.program, access), gang(gang), builder(gang.builder),
        vector(FixedVectorType::get(type, gang.lanes)), offsets(gang.get(narrowOffset(op))),
        knownFirst(gang.firsts.lookup(narrowOffset(op))) {
    std::tie(start, length) = gang.extents.lookup(op);
  }

  /// Null for a store.
  Value *emit() {
    bool isOnce = load ? !gang.divergence.varies(data)
                       : store && !gang.divergence.anyVaries(op->getOperands());
    if (isOnce) {
      if (gang.lanes == 1)
        prefetchNeighbours(*this, gang.prefetched);
      Value *result = perform(checkedAddress(gang.get(op.getArgument()), offsets, nullptr),
                              [&](unsigned) { return gang.get(data); });
      return load ? result : nullptr;
    }
    if (!op.getKnownArgument() || !(store || (load && !load.getIsVolatile())))
      return laneByLane();
    offsets = gang.spread(offsets);
    Value *first =
        knownFirst != nullptr ? knownFirst : builder.CreateExtractElement(offsets, uint64_t{0});
    auto address = [&] { return builder.CreateGEP(type, start, first); };
    if (store) {
      program.when(
          isRun(first), [&] { builder.CreateAlignedStore(gang.vector(data), address(), Align(1)); },
          [&] { laneByLane(); });
      return nullptr;
    }
    return program.choose(
        isRun(first),
        [&] { return Values{builder.CreateAlignedLoad(vector, address(), Align(1))}; },
        [&] { return Values{knownFirst != nullptr ? laneByLane() : gather()}; })[0];
  }

private:
  /// The first offset that is out of bounds, when offsets are read as unsigned.
  Value *end() const {
    Type *offset = offsets->getType()->getScalarType();
    Value *most = builder.getInt64(uint64_t{1} << (offset->getIntegerBitWidth() - 1));
    return builder.CreateTrunc(program.request.checked
                                   ? builder.CreateBinaryIntrinsic(Intrinsic::umin, length, most)
                                   : most,
                               offset);
  }

  /// Whether one whole vector at `first` serves. An idle lane may read whatever is in bounds.
  Value *isRun(Value *first) const {
    Value *isApart = gang.spread(builder.getFalse());
    if (knownFirst == nullptr)
      isApart = builder.CreateICmpNE(
          offsets,
          builder.CreateAdd(gang.spread(first), builder.CreateStepVector(offsets->getType())));
    Value *spoils = load && program.request.checked
                        ? builder.CreateIsNeg(gang.maskWhere(isApart))
                        : builder.CreateOr(isApart, builder.CreateNot(gang.active()));
    Value *room = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, end(),
                                                ConstantInt::get(first->getType(), gang.lanes - 1));
    return builder.CreateAnd(builder.CreateNot(gang.any(spoils)),
                             builder.CreateICmpULT(first, room));
  }

  Value *gather() {
    if (!program.request.checked)
      return builder.CreateMaskedGather(vector, builder.CreateGEP(type, start, offsets), Align(1),
                                        gang.active(), Constant::getNullValue(vector));
    gang.failWhere(builder.CreateICmpUGE(offsets, gang.spread(end())), op,
                   {gang.get(op.getArgument()), offsets});
    // Some lane is in bounds, so the idle ones can read the first element, and need no branches.
    Value *safe = builder.CreateAnd(offsets, builder.CreateSExt(gang.mask, offsets->getType()));
    if (program.processor.vectorBytes == 64 && type->getScalarSizeInBits() >= 32)
      return builder.CreateMaskedGather(vector, builder.CreateGEP(type, start, safe), Align(1));
    auto offsetOf = spilled(safe);
    Value *result = PoisonValue::get(vector);
    for (unsigned lane : seq(gang.lanes)) {
      Value *address = builder.CreateGEP(type, start, offsetOf(builder.getInt32(lane)));
      result = builder.CreateInsertElement(result, perform(address, {}), lane);
    }
    return result;
  }

  /// The address for one lane, or for all the active ones if `lane` is null.
  Value *checkedAddress(Value *argument, Value *offset, Value *lane) {
    if (!op.getKnownArgument())
      locate(argument);
    offset = builder.CreateSExt(offset, builder.getInt64Ty());
    auto fail = [&] {
      Value *isOwn = lane == nullptr
                         ? builder.getTrue()
                         : builder.CreateICmpEQ(builder.CreateStepVector(gang.mask->getType()),
                                                gang.spread(lane));
      gang.failWhere(isOwn, op, {argument, offset});
      builder.CreateUnreachable();
      builder.SetInsertPoint(program.newBlock());
    };
    if (program.request.checked)
      program.when(builder.CreateICmpULT(offset, length), [] {}, fail);
    return builder.CreateGEP(type, start, offset);
  }

  /// Gives a way to read any one lane of the value.
  std::function<Value *(Value *)> spilled(Value *value) {
    if (!value->getType()->isVectorTy())
      return [value](Value *) { return value; };
    Type *element = value->getType()->getScalarType();
    Value *room = program.allocate(nullptr, gang.lanes * sizeof(int64_t));
    builder.CreateAlignedStore(value, room, Align(1));
    return [=, this](Value *lane) {
      return builder.CreateLoad(element, builder.CreateGEP(element, room, lane));
    };
  }

  Value *perform(Value *address, function_ref<Value *(unsigned)> operand) {
    if (load)
      return builder.CreateAlignedLoad(type, address, Align(1), load.getIsVolatile());
    if (store)
      return builder.CreateAlignedStore(operand(0), address, Align(1));
    // An atomic looks its operands up, so for that time they are those of the lane.
    Values whole = map_to_vector<4>(inputs(), [&](mlir::Value v) { return gang.get(v); });
    for (auto [position, input] : enumerate(inputs()))
      program.scalars[input] = operand(position);
    Cursor cursor(program, nullptr);
    Value *old = emitAtomic(program, op, cursor, address);
    for (auto [input, value] : zip_equal(inputs(), whole))
      program.scalars[input] = value;
    return old;
  }

  /// What the access writes or compares: all between its offset and its mask.
  mlir::OperandRange inputs() const {
    return op->getOperands().slice(2, load ? 0 : op->getNumOperands() - 3);
  }

  Value *laneByLane() {
    auto argumentOf = spilled(gang.get(op.getArgument()));
    auto offsetOf = spilled(offsets);
    auto inputsOf = map_to_vector(inputs(), [&](mlir::Value v) { return spilled(gang.get(v)); });
    bool isUsed = !op->use_empty();
    Value *results = isUsed ? program.allocate(nullptr, gang.lanes * sizeof(int64_t)) : nullptr;
    if (isUsed)
      builder.CreateAlignedStore(Constant::getNullValue(vector), results, Align(1));
    Value *all = builder.CreateZExt(gang.bits(gang.active()), builder.getInt32Ty());
    BasicBlock *before = builder.GetInsertBlock();
    BasicBlock *head = program.newBlock();
    builder.CreateBr(head);

    builder.SetInsertPoint(head);
    PHINode *pending = builder.CreatePHI(all->getType(), 2);
    pending->addIncoming(all, before);
    Value *lane = builder.CreateBinaryIntrinsic(Intrinsic::cttz, pending, builder.getTrue());
    Value *argument = argumentOf(lane);
    Value *result = perform(checkedAddress(argument, offsetOf(lane), lane),
                            [&](unsigned position) { return inputsOf[position](lane); });
    if (isUsed)
      builder.CreateStore(result, builder.CreateGEP(type, results, lane));
    Value *rest = builder.CreateAnd(pending, builder.CreateSub(pending, builder.getInt32(1)));
    pending->addIncoming(rest, builder.GetInsertBlock());
    BasicBlock *after = program.newBlock();
    builder.CreateCondBr(builder.CreateIsNotNull(rest), head, after);
    builder.SetInsertPoint(after);
    if (isUsed)
      return builder.CreateAlignedLoad(vector, results, Align(1));
    return Constant::getNullValue(vector);
  }

  Gang &gang;
  IRBuilder<> &builder;
  Type *vector;
  /// In 32 bits, where the kernel has them so.
  Value *offsets;
  /// The first lane's offset, if the others are known to follow it.
  Value *knownFirst;
};

/// Each lane's own place at `index`: one address if that is uniform, else one for each lane.
Value *localAddress(const Gang &gang, unsigned array, Value *index, Type *element) {
  IRBuilder<> &builder = gang.builder;
  Value *place = builder.CreateMul(index, ConstantInt::get(index->getType(), gang.lanes));
  if (index->getType()->isVectorTy())
    place = builder.CreateAdd(builder.CreateAnd(place, gang.mask),
                              builder.CreateStepVector(index->getType()));
  return builder.CreateGEP(element, gang.localArrays.at(array), place);
}

Value *loadLocal(const Gang &gang, Value *address, Type *element) {
  auto *type = FixedVectorType::get(element, gang.lanes);
  if (address->getType()->isVectorTy())
    return gang.builder.CreateMaskedGather(type, address, Align(1));
  return gang.builder.CreateAlignedLoad(type, address, Align(1));
}

/// An idle lane writes back what it has read.
void storeLocal(const Gang &gang, unsigned array, Value *index, Value *value) {
  Type *element = value->getType()->getScalarType();
  Value *address = localAddress(gang, array, index, element);
  value = gang.builder.CreateSelect(gang.active(), gang.spread(value),
                                    loadLocal(gang, address, element));
  if (address->getType()->isVectorTy())
    gang.builder.CreateMaskedScatter(value, address, Align(1));
  else
    gang.builder.CreateAlignedStore(value, address, Align(1));
}

} // namespace

void emitGangAccess(Gang &gang, mem::AccessOpInterface op) {
  IRBuilder<> &builder = gang.builder;
  Program &program = gang.program;
  Value *result = nullptr;
  if (mlir::matchPattern(op.getMask(), mlir::m_One())) {
    result = GangAccess(gang, op).emit();
  } else {
    auto load = dyn_cast<mem::LoadOp>(*op);
    Value *other =
        gang.spread(load ? gang.get(load.getOther())
                         : Constant::getNullValue(program.elements.typeOf(op.getElementType())));
    Value *outer = std::exchange(gang.mask, gang.maskWhere(gang.get(op.getMask())));
    auto some = [&] {
      Value *found = GangAccess(gang, op).emit();
      return Values{found != nullptr ? builder.CreateSelect(gang.active(), found, other) : other};
    };
    result = program.choose(gang.any(gang.active()), some, [&] { return Values{other}; })[0];
    gang.mask = outer;
  }
  if (op->getNumResults() != 0)
    program.scalars[op->getResult(0)] = result;
  program.workspace.release(nullptr);
}

void clearLocalArray(Gang &gang, mem::LocalArrayOp op) {
  Value *zero = Constant::getNullValue(gang.program.elements.typeOf(op.getElement()));
  gang.program.repeat(std::max(op.getSize(), 1U), 1,
                      [&](Value *index) { storeLocal(gang, op.getArray(), index, zero); });
}

// An array is missing if the code that makes it was dead. Its accesses then never run.

void emitLocalLoad(Gang &gang, mem::LocalLoadOp op) {
  Type *element = gang.program.elements.typeOf(op.getType());
  Value *result = gang.spread(Constant::getNullValue(element));
  if (gang.localArrays.contains(op.getArray()))
    result = loadLocal(gang, localAddress(gang, op.getArray(), gang.get(op.getIndex()), element),
                       element);
  gang.program.scalars[op] = result;
}

void emitLocalStore(Gang &gang, mem::LocalStoreOp op) {
  if (gang.localArrays.contains(op.getArray()))
    storeLocal(gang, op.getArray(), gang.get(op.getIndex()), gang.get(op.getValue()));
}

} // namespace nereid::cpu
