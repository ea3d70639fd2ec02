#include "Gpu/Lower/AtomicWriter.h"

#include "Element/AtomicUpdate.h"

#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;

namespace nereid::gpu {

/// The hardware's float32 addition flushes denormals, which makes no difference from here on.
constexpr float leastSafeAddend = 0x1p-100F;

AtomicWriter::AtomicWriter(const Context &context, const AtomicForm &form, bool compares)
    : context(context), code(context.code), machine(context.team->machine), form(form),
      compares(compares), bits(code.getIntNTy(form.element.getIntOrFloatBitWidth())),
      way(chooseWay()) {}

AtomicWriter::Way AtomicWriter::chooseWay() const {
  using enum tt::RMWOp;
  const Target &target = context.schedule.target;
  if (form.kind == Load || form.kind == Store)
    return Way::Instruction;
  if (form.kind == FAdd && target.floatAddBytes(form.element) != 0)
    return form.element.isF32() ? Way::Float32Sum : Way::Instruction;
  if (!form.element.isInteger() && form.kind != Exchange)
    return bits->getBitWidth() >= 32 ? Way::AsIntegers : Way::Loop;
  if (bits->getBitWidth() >= 8 * target.leastAtomicBytes())
    return Way::Instruction;
  return is_contained({And, Or, Xor}, form.kind) ? Way::OnWord : Way::Loop;
}

Registers AtomicWriter::write(ArrayRef<Lane> lanes) {
  if (way == Way::Float32Sum)
    return sumFloat32(lanes);
  if (way == Way::AsIntegers)
    return asIntegers(lanes);
  return map_to_vector(lanes, [&](const Lane &lane) {
    if (way == Way::Instruction)
      return byInstruction(lane);
    return way == Way::OnWord ? onWord(lane) : byLoop(lane);
  });
}

void AtomicWriter::note(mlir::Operation *op, unsigned bytes) const {
  if (way == Way::Loop) {
    context.note(op, "a loop around atom.global.cas", "the target has no such atomic");
    return;
  }
  bool reads = form.readsOld || form.acquires() || form.kind == tt::RMWOp::Exchange ||
               way == Way::AsIntegers;
  StringRef name = reads ? "atom" : "red";
  if (form.kind >= tt::RMWOp::Load)
    name = form.kind == tt::RMWOp::Load ? "ld" : "st";
  context.note(op, name + ".global, " + Twine(bytes) + (bytes == 1 ? " byte" : " bytes"));
}

Value *AtomicWriter::asFloat(Value *element) const {
  return code.CreateBitCast(element, context.elements.typeOf(form.element));
}

Value *AtomicWriter::addsExactly(Value *operand) const {
  if (way != Way::Float32Sum)
    return code.getTrue();
  return code.CreateFCmpUGE(code.CreateUnaryIntrinsic(Intrinsic::fabs, asFloat(operand)),
                            ConstantFP::get(code.getFloatTy(), leastSafeAddend));
}

AtomicWriter::Word AtomicWriter::wordAround(Value *address) const {
  unsigned bytes = context.schedule.target.leastAtomicBytes();
  if (bits->getBitWidth() >= 8 * bytes)
    return {address, bits, ConstantInt::get(bits, 0)};
  IntegerType *type = code.getIntNTy(8 * bytes);
  Value *number = code.CreatePtrToInt(address, code.getInt64Ty());
  return {code.CreateIntToPtr(code.CreateAnd(number, -uint64_t{bytes}), address->getType()), type,
          code.CreateShl(code.CreateAnd(code.CreateTrunc(number, type), bytes - 1), 3)};
}

Value *AtomicWriter::extract(const Word &word, Value *whole) const {
  return code.CreateTrunc(code.CreateLShr(whole, word.shift), bits);
}

Value *AtomicWriter::placed(const Word &word, Value *element) const {
  return code.CreateShl(code.CreateZExt(element, word.type), word.shift);
}

Value *AtomicWriter::relaxed(tt::RMWOp kind, Value *address, Value *condition,
                             Value *operand) const {
  return machine.atomic({.kind = kind, .scope = form.scope}, address, condition, operand).front();
}

void AtomicWriter::fence(bool isNeeded, Value *condition) const {
  if (isNeeded)
    code.branch(condition, [&] { machine.fence(form.scope); });
}

Value *AtomicWriter::byInstruction(const Lane &lane) const {
  return compares ? machine.swap(form, lane.address, lane.condition, lane.expected, lane.operand)
                  : machine.atomic(form, lane.address, lane.condition, lane.operand).front();
}

Registers AtomicWriter::sumFloat32(ArrayRef<Lane> lanes) const {
  Registers sums;
  SmallVector<Lane> left(lanes);
  Value *anyLeft = code.getFalse();
  for (Lane &lane : left) {
    Value *isExact = addsExactly(lane.operand);
    sums.push_back(
        machine.atomic(form, lane.address, code.both(lane.condition, isExact), lane.operand)[0]);
    lane.condition = code.both(lane.condition, code.CreateNot(isExact));
    anyLeft = code.either(anyLeft, lane.condition);
  }
  Variables old(code, sums);
  code.rarely(anyLeft, [&] {
    for (auto [lane, sum] : zip_equal(left, sums)) {
      // Zeros are common. One changes nothing but -0, which it replaces, so that needs no loop.
      Value *isZero = code.CreateIsNull(code.CreateShl(lane.operand, 1));
      sum = code.CreateOr(sum, machine.swap(form, lane.address, code.both(lane.condition, isZero),
                                            code.getInt(bits->getMask() << 31), lane.operand));
      lane.condition = code.both(lane.condition, code.CreateNot(isZero));
      sum = code.CreateOr(sum, byLoop(lane));
    }
    old.set(sums);
  });
  return old.get();
}

Value *AtomicWriter::onWord(const Lane &lane) const {
  Word word = wordAround(lane.address);
  Value *operand = form.kind == tt::RMWOp::And
                       ? code.CreateNot(placed(word, code.CreateNot(lane.operand)))
                       : placed(word, lane.operand);
  return extract(word, machine.atomic(form, word.address, lane.condition, operand).front());
}

// Positive floats are in the order of signed integers, and negative ones in the reverse order of
// unsigned integers. A NaN then wins if it has the sign of the infinity that would win.
Registers AtomicWriter::asIntegers(ArrayRef<Lane> lanes) const {
  using enum tt::RMWOp;
  bool isMax = form.kind == Max;
  unsigned width = bits->getBitWidth();
  Value *winningNan = code.getInt(isMax ? APInt::getSignedMaxValue(width) : bits->getMask());
  auto isNan = [&](Value *element) {
    return code.CreateFCmpUNO(asFloat(element), asFloat(element));
  };
  auto offer = [&](Value *address, Value *condition, Value *operand) {
    Value *isNegative = code.CreateIsNeg(operand);
    Value *old =
        relaxed(form.kind, address, code.both(condition, code.CreateNot(isNegative)), operand);
    return code.CreateOr(
        old, relaxed(isMax ? UMin : UMax, address, code.both(condition, isNegative), operand));
  };

  // Most operands change nothing, and none may replace a NaN of the other sign.
  Registers old = map_to_vector(lanes, [&](const Lane &lane) {
    fence(form.releases(), lane.condition);
    return relaxed(Load, lane.address, lane.condition, lane.operand);
  });
  Registers changes;
  for (auto [lane, seen] : zip_equal(lanes, old)) {
    changes.push_back(code.both(code.both(lane.condition, code.CreateNot(isNan(seen))),
                                code.CreateICmpNE(combine(lane, seen), seen)));
    Value *operand = code.choose(isNan(lane.operand), winningNan, lane.operand);
    seen = code.choose(changes.back(), offer(lane.address, changes.back(), operand), seen);
  }
  for (auto [lane, changed, seen] : zip_equal(lanes, changes, old)) {
    // Another kind of atomic may have written one since.
    offer(lane.address, code.both(changed, isNan(seen)), winningNan);
    fence(form.acquires(), lane.condition);
  }
  return old;
}

Value *AtomicWriter::combine(const Lane &lane, Value *old) const {
  if (compares)
    return code.choose(code.CreateICmpEQ(old, lane.expected), lane.operand, old);
  if (form.element.isInteger() || form.kind == tt::RMWOp::Exchange)
    return buildAtomicRMWValue(atomicInstruction(form.kind), code, old, lane.operand);
  return code.CreateBitCast(combineFloats(code, context.elements, form.kind, form.element,
                                          asFloat(old), asFloat(lane.operand)),
                            bits);
}

Value *AtomicWriter::byLoop(const Lane &lane) const {
  Variables result(code, ConstantInt::get(bits, 0));
  code.branch(lane.condition, [&] {
    Value *always = code.getTrue();
    Word word = wordAround(lane.address);
    fence(form.releases(), always);
    Variables seen(code,
                   relaxed(tt::RMWOp::Load, word.address, always, ConstantInt::get(word.type, 0)));
    code.loop([&] {
      Value *whole = seen.only();
      Value *old = extract(word, whole);
      Value *change = placed(word, code.CreateXor(old, combine(lane, old)));
      Value *writes = code.CreateIsNotNull(change);
      Value *found = machine.swap({.scope = form.scope}, word.address, writes, whole,
                                  code.CreateXor(whole, change));
      seen.set(found);
      result.set(old);
      return code.both(writes, code.CreateICmpNE(found, whole));
    });
    fence(form.acquires(), always);
  });
  return result.only();
}

} // namespace nereid::gpu
