#include "Gpu/Lower/Masks.h"

#include "Analysis/Views.h"

using namespace llvm;

namespace nereid::gpu {

/// With fewer, the predicates stay in their own registers, of which a thread has seven.
constexpr unsigned fewestComparedBits = 3;

/// Whether the steps are bits that the rest of each value lacks, so that no sum of them wraps.
static bool neverCarries(const Steps &steps, unsigned width) {
  uint64_t used = 0;
  for (std::optional<int64_t> known : steps.steps) {
    auto step = static_cast<uint64_t>(known.value_or(0));
    if ((step & used) != 0)
      return false;
    used |= step;
  }
  return static_cast<unsigned>(bit_width(used)) <= std::min({steps.zeros, width - 1, 31U});
}

std::optional<Registers> compareWithRoom(Values &values, const Schedule &schedule,
                                         mlir::arith::CmpIOp compare, const LinearMap &threads,
                                         ArrayRef<uint32_t> offsets) {
  uint32_t varying = LinearMap(offsets).reach();
  unsigned width = getElementTypeOrSelf(compare.getLhs()).getIntOrFloatBitWidth();
  Steps steps = schedule.coalescing().steps(compare.getLhs());
  bool includesEnd = compare.getPredicate() == mlir::arith::CmpIPredicate::sle;
  if ((compare.getPredicate() != mlir::arith::CmpIPredicate::slt && !includesEnd) || width < 32 ||
      offsets.size() >> fewestComparedBits == 0 || !neverCarries(steps, width) ||
      (varying & ~schedule.coalescing().constantBits(compare.getRhs())) != 0 ||
      any_of(bitsOf(varying), [&](uint32_t bit) { return !steps.steps[countr_zero(bit)]; }))
    return std::nullopt;

  Code &code = values.holders().code;
  Value *first = values.at(compare.getLhs(), threads, 0U).front();
  Value *end = values.at(compare.getRhs(), threads, 0U).front();
  // Read as unsigned, the difference is exact.
  Value *room = code.CreateSub(code.CreateBinaryIntrinsic(Intrinsic::smax, end, first), first);
  Value *most = ConstantInt::get(room->getType(), includesEnd ? UINT32_MAX - 1 : UINT32_MAX);
  room =
      code.CreateTrunc(code.CreateBinaryIntrinsic(Intrinsic::umin, room, most), code.getInt32Ty());
  if (includesEnd)
    room = code.CreateAdd(room, code.CreateZExt(code.CreateICmpSLE(first, end), room->getType()));
  return map_to_vector(offsets, [&](uint32_t offset) {
    uint32_t distance = 0;
    for (uint32_t bit : bitsOf(offset))
      distance += *steps.steps[countr_zero(bit)];
    return code.CreateICmpUGT(room, code.getInt32(distance));
  });
}

} // namespace nereid::gpu
