#include "Gpu/Schedule/Accesses.h"

#include "Analysis/Address/Drift.h"
#include "Analysis/Views.h"
#include "Gpu/Schedule/Attributes.h"
#include "Layout/SharedLayout.h"

#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace nereid::gpu {

/// Whether a tile is a range plus scalars, so that even where it wraps no two elements are equal.
static bool isCounting(Value tile) {
  Operation *op = tile.getDefiningOp();
  if (isa_and_present<arith::ExtSIOp>(op))
    return isCounting(op->getOperand(0));
  if (isa_and_present<arith::AddIOp>(op))
    for (unsigned side : {0, 1})
      if (Value other = op->getOperand(1 - side);
          other.getDefiningOp<tt::SplatOp>() || other.getDefiningOp<arith::ConstantOp>())
        return isCounting(op->getOperand(side));
  return isa_and_present<tt::MakeRangeOp>(op);
}

/// The terms of a sum that change from lane to lane or from trip to trip. Sums that are narrower
/// than the loop's counter could wrap sooner than it does, so they count as terms.
static void findVaryingTerms(Value sum, scf::ForOp loop, SmallVectorImpl<Value> &terms) {
  Operation *op = sum.getDefiningOp();
  bool isWide = getElementTypeOrSelf(sum).getIntOrFloatBitWidth() >=
                loop.getStep().getType().getIntOrFloatBitWidth();
  if (isTile(sum) ? matchPattern(sum, m_Constant()) : loop.isDefinedOutsideOfLoop(sum))
    return;
  if (!isWide || !isa_and_present<arith::AddIOp, arith::ExtSIOp, tt::SplatOp>(op))
    return terms.push_back(sum);
  for (Value operand : op->getOperands())
    findVaryingTerms(operand, loop, terms);
}

bool tripsAreApart(mem::AccessOpInterface access, Operation *anyLoop) {
  auto loop = dyn_cast_or_null<scf::ForOp>(anyLoop);
  APInt step;
  // A power of two keeps the trips apart even where the offsets wrap around.
  if (!loop || !matchPattern(loop.getStep(), m_ConstantInt(&step)) || !step.isPowerOf2() ||
      step.logBase2() < indexWidth(access.getOffset()))
    return false;
  SmallVector<Value> terms;
  findVaryingTerms(access.getOffset(), loop, terms);
  return terms.size() == 2 && llvm::is_contained(terms, loop.getInductionVar()) &&
         llvm::any_of(terms, [](Value term) { return term.getDefiningOp<tt::MakeRangeOp>(); });
}

unsigned accessBytes(mem::AccessOpInterface access) {
  return access.getElementType().getIntOrFloatBitWidth() / 8;
}

Skew::Skew(unsigned elementBytes, const Target &target)
    : vector(LinearMap::shift(llvm::Log2_32(chunkBytes / elementBytes))),
      lanes(LinearMap::shift(target.laneBits, vector.size())) {}

bool Skew::suits(const LinearMap &threads) const {
  return threads.ignored() == 0 && (threads.reach() & vector.reach()) == 0 &&
         threads.columns().take_front(lanes.size()) == lanes.columns();
}

Aliasing::Aliasing(tt::FuncOp function) {
  function.walk([&](mem::AccessOpInterface access) {
    if (!sched::isLoad(access))
      written.insert_range(access.getPossibleArguments());
  });
  bool writesAnywhere = written.contains(mem::madeFromInteger) || tt::hasUnsafeAssembly(function);
  for (unsigned argument = 0; argument < function.getNumArguments(); ++argument)
    if (function.getArgAttr(argument, attribute::overlaps) || writesAnywhere)
      overlapping.insert(static_cast<int>(argument));
}

bool Aliasing::readsConstantMemory(Operation *op) const {
  auto load = dyn_cast<mem::LoadOp>(op);
  return sched::isLoad(op) && !(load && load.getIsVolatile()) &&
         llvm::none_of(cast<mem::AccessOpInterface>(op).getPossibleArguments(), [&](int argument) {
           return argument == mem::madeFromInteger || written.contains(argument) ||
                  overlapping.contains(argument);
         });
}

bool Aliasing::mayAlias(mem::AccessOpInterface a, mem::AccessOpInterface b) const {
  for (int first : a.getPossibleArguments())
    for (int second : b.getPossibleArguments())
      if (first == second || first == mem::madeFromInteger || second == mem::madeFromInteger ||
          (overlapping.contains(first) && overlapping.contains(second)))
        return true;
  return false;
}

Coalescing::Coalescing(tt::FuncOp function, const Target &target)
    : function(function), target(target), proven(function, StepAnalysis::Mode::Proven),
      likely(function, StepAnalysis::Mode::Likely) {}

unsigned Coalescing::argumentAlignment(mem::AccessOpInterface access) const {
  unsigned alignment = chunkBytes;
  for (int argument : access.getPossibleArguments())
    if (argument != mem::madeFromInteger)
      alignment = std::min(alignment, argumentDivisor(function, argument));
  return std::max(alignment, accessBytes(access));
}

unsigned Coalescing::divisor(Value scalar) const {
  return std::min(1U << proven.of(scalar).zeros, chunkBytes);
}

unsigned Coalescing::likelyDivisor(Value scalar) const {
  return std::min(1U << likely.of(scalar).zeros, chunkBytes);
}

SmallVector<uint32_t> Coalescing::vector(mem::AccessOpInterface access) const {
  SmallVector<uint32_t> bits;
  unsigned widest = sched::isLoad(access) || sched::isStore(access) ? chunkBytes : 0;
  if (auto atomic = dyn_cast<mem::AtomicRMWOp>(*access);
      atomic && atomic.getKind() == tt::RMWOp::FAdd)
    widest = target.floatAddBytes(access.getElementType());
  uint32_t sameArgument = proven.of(access.getArgument()).constantBits();
  for (uint32_t bit : proven.of(access.getOffset()).alignedRun()) {
    if ((bit & sameArgument) == 0 ||
        accessBytes(access) << bits.size() >= std::min(widest, argumentAlignment(access)))
      break;
    bits.push_back(bit);
  }
  return bits;
}

SmallVector<uint32_t> Coalescing::vector(mem::AccessOpInterface access,
                                         const LinearMap &threads) const {
  SmallVector<uint32_t> bits = vector(access);
  bits.erase(llvm::find_if(bits, [&](uint32_t bit) { return (bit & threads.reach()) != 0; }),
             bits.end());
  return bits;
}

bool Coalescing::isMaskedAsOne(mem::AccessOpInterface access, ArrayRef<uint32_t> bits) const {
  return (LinearMap(bits).reach() & ~proven.of(access.getMask()).constantBits()) == 0;
}

SmallVector<uint32_t> Coalescing::run(mem::AccessOpInterface access) const {
  Steps offsets = likely.of(access.getOffset());
  SmallVector<uint32_t> bits;
  for (;;) {
    const auto *next = llvm::find_if(offsets.steps, [&](std::optional<int64_t> step) {
      return step == int64_t{1} << bits.size() || step == -(int64_t{1} << bits.size());
    });
    if (next == offsets.steps.end())
      return bits;
    bits.push_back(1U << (next - offsets.steps.begin()));
  }
}

SmallVector<uint32_t> Coalescing::order(mem::AccessOpInterface access) const {
  Steps offsets = likely.of(access.getOffset());
  SmallVector<uint32_t> bits = vector(access);
  if (bits.empty())
    bits = run(access);
  auto rest = bitsOf(indexBits(access.getOffset()) & ~LinearMap(bits).reach());
  auto distance = [&](uint32_t bit) -> uint64_t {
    std::optional<int64_t> step = offsets.steps[llvm::countr_zero(bit)];
    if (!step || *step == 0)
      return step ? UINT64_MAX : UINT64_MAX - 1;
    return llvm::AbsoluteValue(*step);
  };
  llvm::stable_sort(rest, [&](uint32_t a, uint32_t b) { return distance(a) < distance(b); });
  llvm::append_range(bits, rest);
  return bits;
}

bool Coalescing::isOneToOne(mem::AccessOpInterface access, Operation *loop) const {
  // An aligned run over the whole tile puts a lane's index into the low bits of its address.
  Value offset = access.getOffset();
  if (proven.of(offset).alignedRun().size() == indexWidth(offset) ||
      lanesStayApart(offset, loop, proven))
    return true;
  // Any other run keeps its lanes apart, but may move them onto one another from trip to trip.
  return loop == nullptr && isCounting(offset);
}

bool Coalescing::suits(mem::AccessOpInterface access, const LinearMap &threads,
                       unsigned laneBits) const {
  ArrayRef<uint32_t> lanes = threads.columns().take_front(laneBits);
  SmallVector<uint32_t> neighbours = run(access);
  size_t covered = vector(access, threads).size();
  while (covered < neighbours.size() && llvm::is_contained(lanes, neighbours[covered]))
    ++covered;
  // Lanes that hold copies mark a tile that is broadcast later: it is small, and stays in cache.
  return covered >= neighbours.size() || accessBytes(access) << covered >= sectorBytes ||
         llvm::is_contained(lanes, 0U);
}

} // namespace nereid::gpu
