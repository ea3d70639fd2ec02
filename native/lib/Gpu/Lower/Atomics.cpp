#include "Analysis/Views.h"
#include "Gpu/Lower/AtomicWriter.h"
#include "Gpu/Lower/Lanes.h"
#include "Gpu/Lower/Operations.h"

#include <mlir/IR/Matchers.h>

using namespace llvm;

namespace nereid::gpu {
namespace {

AtomicForm formOf(mem::AccessOpInterface access) {
  using enum tt::RMWOp;
  if (auto swap = dyn_cast<mem::AtomicCASOp>(*access))
    return {Exchange, access.getElementType(), swap.getSem(), swap.getScope()};
  auto update = cast<mem::AtomicRMWOp>(*access);
  AtomicForm form{update.getKind(), access.getElementType(), update.getSem(), update.getScope(),
                  !access->use_empty()};
  // Kernels poll by adding zero. Loads of one address do not queue up as updates do.
  if (is_contained({Add, Or, Xor}, form.kind) && !form.releases() &&
      mlir::matchPattern(update.getValue(), mlir::m_Zero()))
    form.kind = Load;
  return form;
}

/// One thread's part of an atomic. Where the target adds vectors, it takes whole ones, and then,
/// out of the way, the single elements of any that it could not take.
class AtomicTile {
public:
  AtomicTile(const Context &context, mem::AccessOpInterface access, Value *owns)
      : context(context), code(context.code), access(access),
        threads(context.schedule.threadsOf(access)),
        within(attribute::map(access, attribute::vector).value()),
        tile(context.values->in(isa<mem::AtomicCASOp>(access)
                                    ? cast<mem::AtomicCASOp>(*access).getValue()
                                    : cast<mem::AtomicRMWOp>(*access).getValue(),
                                threads)),
        mask(context.values->in(access.getMask(), threads)),
        firsts(subsetsOf(tile.layout.registerBits() & ~within.reach())) {
    if (auto swap = dyn_cast<mem::AtomicCASOp>(*access))
      expected = context.values->in(swap.getCmp(), threads);
    for (Value *&element : mask.registers)
      element = code.both(element, owns);
  }

  bool isOneInstruction() const { return firsts.size() == 1; }

  /// Gives what memory held.
  Held write(const AtomicForm &form) {
    AtomicWriter writer(context, form, expected.has_value());
    writer.note(access, accessBytes(access) << within.size());
    Held old = tile;
    if (within.size() == 0)
      old.registers = singly(writer, tile.layout.offsets());
    else
      inVectors(writer, form, old);
    return old;
  }

private:
  Value *bitsAt(const Held &from, uint32_t offset) const {
    return code.CreateBitCast(from.at(offset), code.getIntNTy(8 * accessBytes(access)));
  }

  Registers singly(AtomicWriter &writer, ArrayRef<uint32_t> offsets) const {
    Lanes lanes(context, access, threads, offsets, 1);
    Registers admitted =
        lanes.admit(map_to_vector(offsets, [&](uint32_t offset) { return mask.at(offset); }));
    SmallVector<AtomicWriter::Lane> parts;
    for (auto [offset, address, go] : zip_equal(offsets, lanes.addresses, admitted))
      parts.push_back(
          {address, go, bitsAt(tile, offset), expected ? bitsAt(*expected, offset) : nullptr});
    return map_to_vector(writer.write(parts), [&](Value *bits) {
      return code.CreateBitCast(bits, tile.registers.front()->getType());
    });
  }

  SmallVector<uint32_t> offsetsFrom(uint32_t first) const {
    return map_to_vector(seq(1U << within.size()),
                         [&](unsigned place) { return first | within(place); });
  }

  void inVectors(AtomicWriter &writer, const AtomicForm &form, Held &old) const {
    Type *type = tile.registers.front()->getType();
    Lanes lanes(context, access, threads, firsts, 1U << within.size());
    SmallVector<Variables> found;
    Registers isLeft;
    Value *anyLeft = code.getFalse();
    for (auto [first, address, inBounds] : zip_equal(firsts, lanes.addresses, lanes.inBounds)) {
      Value *all = inBounds;
      Value *any = code.getFalse();
      Registers elements;
      for (uint32_t offset : offsetsFrom(first)) {
        all = code.both(all, code.both(mask.at(offset), writer.addsExactly(bitsAt(tile, offset))));
        any = code.either(any, mask.at(offset));
        elements.push_back(tile.at(offset));
      }
      Registers words = context.team->machine.atomic(form, address, all, code.pack(elements));
      found.emplace_back(code, code.unpack(words, type));
      isLeft.push_back(code.both(any, code.CreateNot(all)));
      anyLeft = code.either(anyLeft, isLeft.back());
    }
    code.rarely(anyLeft, [&] {
      for (auto [first, condition, elements] : zip_equal(firsts, isLeft, found))
        code.branch(condition, [&] { elements.set(singly(writer, offsetsFrom(first))); });
    });
    for (auto [first, elements] : zip_equal(firsts, found))
      for (auto [offset, element] : zip_equal(offsetsFrom(first), elements.get()))
        old.registers[old.layout.registerOf(offset)] = element;
  }

  const Context &context;
  Code &code;
  mem::AccessOpInterface access;
  LinearMap threads;
  LinearMap within;
  Held tile;
  Held mask;
  std::optional<Held> expected;
  SmallVector<uint32_t> firsts;
};

} // namespace

void emitAtomic(const Context &context, mem::AccessOpInterface access) {
  Team &team = *context.team;
  const LinearMap &threads = context.schedule.threadsOf(access);
  const AtomicForm whole = formOf(access);
  Value *owns = team.owns(threads);
  AtomicTile tile(context, access, owns);

  // An ordered instruction has its own fences, so several share one on each side.
  AtomicForm each = whole;
  if (!tile.isOneInstruction()) {
    each.order = tt::MemSemantic::Relaxed;
    each.readsOld |= whole.acquires();
  }
  auto fence = [&] {
    if (!tile.isOneInstruction())
      context.code.branch(owns, [&] { team.machine.fence(whole.scope); });
  };

  // An order holds for the whole program, not only for the threads that have the elements.
  if (whole.releases()) {
    if (!isa_and_present<mem::BarrierOp>(access->getPrevNode()))
      team.sync();
    fence();
  }
  Held old = tile.write(each);
  bool isUsed = !access->use_empty();
  if (whole.acquires()) {
    fence();
    // Handing a scalar to the other threads makes them wait anyway.
    if (!isUsed || indexWidth(access.getOffset()) != 0)
      team.sync();
  }
  if (isUsed)
    context.values->define(access->getResult(0),
                           threads.ignored() == 0 ? old : exchangeFromOwners(team, old, threads));
}

} // namespace nereid::gpu
