#include "Gpu/Lower/Lanes.h"

#include "Analysis/Views.h"
#include "Gpu/Lower/Strides.h"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace nereid::gpu {

/// The elements of the access's type that an argument holds.
static Value *lengthOf(const Context &context, mem::AccessOpInterface access, unsigned argument) {
  return context.code.CreateLShr(context.launch.lengthInBytes(argument),
                                 Log2_32(accessBytes(access)));
}

/// Splits the offset `i + 1` of 32 bits, so that an element's neighbouring accesses share a
/// register. A sum that wraps is negative, and so out of bounds in any case.
static std::pair<Value *, uint64_t> withoutConstant(Code &code, Value *offset) {
  using namespace PatternMatch;
  Value *base = nullptr;
  const APInt *constant = nullptr;
  if (match(offset, m_SExt(m_Add(m_Value(base), m_APInt(constant)))) && constant->isNonNegative())
    return {code.CreateSExt(base, offset->getType()), constant->getZExtValue()};
  return {offset, 0};
}

Lanes::Lanes(const Context &context, mem::AccessOpInterface access, const LinearMap &threads,
             ArrayRef<uint32_t> firsts, unsigned groupSize)
    : context(context), op(access), groupSize(groupSize),
      arguments(context.values->at(access.getArgument(), threads, firsts)) {
  Code &code = context.code;
  SmallVector<int> possible = access.getPossibleArguments();
  auto ofArgument = [&](Value *argument, function_ref<Value *(unsigned)> field) {
    Value *chosen = nullptr;
    for (int candidate : possible) {
      Value *own = candidate == mem::madeFromInteger ? code.getInt64(0) : field(candidate);
      chosen =
          chosen == nullptr
              ? own
              : code.choose(code.CreateICmpEQ(argument, code.getInt32(candidate)), own, chosen);
    }
    return chosen;
  };

  auto extension = resolveViews(access.getOffset()).source.getDefiningOp<mlir::arith::ExtSIOp>();
  bool isNarrow = extension && possible.size() == 1;

  // Groups at a known distance share one address register. A distance that only the launch knows
  // takes an addition, which is a third of the work of a whole offset of 64 bits.
  Steps steps = context.schedule.coalescing().steps(access.getOffset());
  uint32_t varying = LinearMap(firsts).reach();
  uint32_t stepped = 0;
  SmallMapVector<uint32_t, Value *, 4> strides;
  for (uint32_t bit : bitsOf(varying)) {
    if (steps.steps[countr_zero(bit)])
      stepped |= bit;
    else if (Value *stride = strideOf(context, access.getOffset(), threads, bit, varying))
      strides[bit] = stride;
  }
  for (auto [first, argument] : zip_equal(firsts, arguments)) {
    uint32_t anchor = first & ~stepped;
    uint64_t distance = 0;
    for (uint32_t bit : bitsOf(first & stepped))
      distance += *steps.steps[countr_zero(bit)];
    for (uint32_t bit : make_first_range(strides))
      anchor &= ~bit;
    Value *offset = context.values->at(access.getOffset(), threads, anchor).front();
    Value *start = code.CreateIntToPtr(
        ofArgument(argument, [&](unsigned index) { return context.launch.address(index); }),
        code.getPtrTy(globalAddressSpace));
    auto [base, further] = context.element != nullptr && isNarrow ? withoutConstant(code, offset)
                                                                  : std::pair(offset, uint64_t{0});
    Value *address = code.advance(start, code.times(base, accessBytes(access)));
    // LLVM shares the sums that the groups have in common.
    for (auto [bit, stride] : reverse(strides)) {
      if ((first & bit) == 0)
        continue;
      address = code.advance(address, code.times(stride, accessBytes(access)));
      offset = code.CreateAdd(offset, stride);
    }
    addresses.push_back(
        code.advance(address, code.getInt64((distance + further) * accessBytes(access))));
    if (!context.schedule.checks(access)) {
      inBounds.push_back(code.getTrue());
      continue;
    }
    Value *end = ofArgument(argument, [&](unsigned index) {
      return code.CreateAnd(lengthOf(context, access, index), -uint64_t{groupSize});
    });
    offset = code.plus(offset, static_cast<int64_t>(distance));
    // Read as unsigned, a negative offset of 32 bits lies beyond 2^31.
    if (isNarrow) {
      offset = code.CreateTrunc(offset, code.getInt32Ty());
      end = code.CreateTrunc(
          code.CreateBinaryIntrinsic(Intrinsic::umin, end, code.getInt64(uint64_t{1} << 31)),
          code.getInt32Ty());
      narrowEnd = end;
    }
    offsets.push_back(offset);
    inBounds.push_back(code.CreateICmpULT(offset, end));
  }
}

Registers Lanes::admit(ArrayRef<Value *> wanted) const {
  Code &code = context.code;
  if (offsets.empty())
    return Registers(wanted);
  Registers admitted;
  for (auto [isWanted, isInside] : zip_equal(wanted, inBounds))
    admitted.push_back(code.both(isWanted, isInside));

  Value *anyFails = code.getFalse();
  Value *argument = arguments.front();
  Value *offset = narrowEnd != nullptr ? code.getInt32(0) : offsets.front();
  for (auto [group, isWanted] : enumerate(wanted)) {
    if (narrowEnd != nullptr) {
      // If any group is out of bounds, the farthest is.
      Value *farthest = code.CreateBinaryIntrinsic(Intrinsic::umax, offset, offsets[group]);
      offset = code.choose(isWanted, farthest, offset);
      anyFails = code.either(anyFails, isWanted);
      continue;
    }
    Value *fails = code.both(isWanted, code.CreateNot(inBounds[group]));
    anyFails = code.either(anyFails, fails);
    argument = code.choose(fails, arguments[group], argument);
    offset = code.choose(fails, offsets[group], offset);
  }
  if (narrowEnd != nullptr)
    anyFails = code.both(anyFails, code.CreateICmpUGE(offset, narrowEnd));
  // If any element of a group is out of bounds, its last one is.
  context.launch.reportFault(
      anyFails, op, argument,
      code.CreateSExt(code.CreateOr(offset, groupSize - 1), code.getInt64Ty()));
  return admitted;
}

Value *Lanes::keepIfNear(ArrayRef<Value *> wanted) {
  Code &code = context.code;
  auto access = cast<mem::AccessOpInterface>(op);
  unsigned argument = access.getKnownArgument().value();
  Value *start =
      code.CreateIntToPtr(context.launch.address(argument), code.getPtrTy(globalAddressSpace));
  // For each mask, the largest low word of the offsets under it, and all bits of their high words.
  SmallMapVector<Value *, std::pair<Value *, Value *>, 4> extremes;
  for (auto [isWanted, offset, address] : zip_equal(wanted, offsets, addresses)) {
    auto &[low, high] =
        extremes.insert({isWanted, {code.getInt32(0), code.getInt32(0)}}).first->second;
    Registers words = code.pack(offset);
    // LLVM would go back to the whole offset.
    Value *near = context.team->machine.opaque(words[0]);
    low = code.CreateBinaryIntrinsic(Intrinsic::umax, low, near);
    high = code.CreateOr(words[1], high);
    address = code.advance(
        start, code.times(code.CreateZExt(near, code.getInt64Ty()), accessBytes(access)));
  }
  Value *end = code.CreateTrunc(code.CreateBinaryIntrinsic(Intrinsic::umin,
                                                           lengthOf(context, access, argument),
                                                           code.getInt64(UINT32_MAX)),
                                code.getInt32Ty());
  Value *anyFar = code.getFalse();
  for (auto [isWanted, words] : extremes)
    anyFar =
        code.either(anyFar, code.both(isWanted, code.either(code.CreateICmpUGE(words.first, end),
                                                            code.CreateIsNotNull(words.second))));
  return code.CreateNot(anyFar);
}

AccessHints hintsOf(const Context &context, mlir::Operation *access) {
  AccessHints hints;
  TypeSwitch<mlir::Operation *>(access)
      .Case<mem::LoadOp, mem::StoreOp, sched::StartLoadOp, sched::SkewedStoreOp>(
          [&](auto op) { hints = {op.getCache(), op.getEvict()}; });
  auto load = dyn_cast<mem::LoadOp>(access);
  hints.isVolatile = load && load.getIsVolatile();
  // The assembler moves a read-only load past anything.
  hints.isReadOnly =
      context.schedule.aliasing.readsConstantMemory(access) && !access->hasAttr(attribute::pinned);
  return hints;
}

Registers zeroIf(Code &code, Value *faults, Registers words) {
  for (Value *&word : words)
    word = code.choose(faults, Constant::getNullValue(word->getType()), word);
  return words;
}

static Registers wantedAt(const Context &context, mem::AccessOpInterface access,
                          ArrayRef<uint32_t> offsets, Value *takesPart) {
  Registers wanted =
      context.values->at(access.getMask(), context.schedule.threadsOf(access), offsets);
  for (Value *&element : wanted)
    element = context.code.both(element, takesPart);
  return wanted;
}

Registers loadSingly(const Context &context, mem::AccessOpInterface load, mlir::Value padding,
                     ArrayRef<uint32_t> offsets, Value *takesPart) {
  Code &code = context.code;
  const LinearMap &threads = context.schedule.threadsOf(load);
  Lanes lanes(context, load, threads, offsets, 1);
  Registers wanted = wantedAt(context, load, offsets, takesPart);
  Registers elements = context.values->at(padding, threads, offsets);
  for (auto [value, address, isWanted, go] :
       zip_equal(elements, lanes.addresses, wanted, lanes.admit(wanted))) {
    Registers other = zeroIf(code, isWanted, code.pack(value));
    value = code.unpack(context.team->machine.load(address, go, other, hintsOf(context, load)),
                        value->getType())
                .front();
  }
  return elements;
}

void storeSingly(const Context &context, mem::AccessOpInterface store, mlir::Value tile,
                 ArrayRef<uint32_t> offsets, Value *takesPart) {
  const LinearMap &threads = context.schedule.threadsOf(store);
  Lanes lanes(context, store, threads, offsets, 1);
  for (auto [value, address, go] :
       zip_equal(context.values->at(tile, threads, offsets), lanes.addresses,
                 lanes.admit(wantedAt(context, store, offsets, takesPart))))
    context.team->machine.store(address, go, context.code.pack(value), hintsOf(context, store));
}

} // namespace nereid::gpu
