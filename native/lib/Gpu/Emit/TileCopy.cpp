#include "Gpu/Emit/TileCopy.h"

#include "Analysis/Views.h"
#include "Gpu/Emit/Lanes.h"
#include "Gpu/Plan/Narrowness.h"
#include "Layout/SharedLayout.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

/// A rolled copy has 2^this accesses under way in each thread.
constexpr unsigned unrolledBits = 2;

/// Spreads the bits of `order` beyond the first `vectorBits` over threads, trips and registers.
static void inTrips(const Team &team, ArrayRef<uint32_t> order, unsigned vectorBits,
                    function_ref<void(Team &, const Layout &)> body) {
  unsigned tripBits =
      order.size() - std::min<size_t>(order.size(), vectorBits + team.bits + unrolledBits);
  team.code.repeat(1U << tripBits, [&](Value *trip) {
    Team larger = team.overTrips(trip, tripBits);
    Layout layout = Layout::blocked(order.drop_front(vectorBits), 0, larger.bits);
    body(larger, layout);
  });
}

TileCopy::TileCopy(const Context &context, const Staged &staged, Value *slot)
    : context(context), staged(staged),
      target{context.code.advance(slot, staged.offset), staged.address(),
             context.elements.typeOf(staged.tile.getType())} {}

bool TileCopy::isAsync() const {
  return context.plan.target.hasAsyncCopy() && staged.copyBytes >= minAsyncCopyBytes;
}

SmallVector<uint32_t> TileCopy::memoryOrder() const {
  SmallVector<uint32_t> order(axisMap(staged.tile, staged.memoryAxis).columns());
  append_range(order, axisMap(staged.tile, 1 - staged.memoryAxis).columns());
  return order;
}

SmallVector<Chunk> TileCopy::chunksOfLanes(const LinearMap &threads,
                                           ArrayRef<uint32_t> firsts) const {
  Code &code = context.code;
  mem::AccessOpInterface access = staged.access;
  Lanes lanes(context, access, threads, firsts, 1U << staged.chunkBits());
  Registers wanted = context.values->at(access.getMask(), threads, firsts);
  for (Value *&element : wanted)
    element = code.both(element, context.guard);
  SmallVector<Chunk> chunks;
  for (auto [address, go] : zip_equal(lanes.addresses, lanes.admit(wanted)))
    chunks.push_back({address, code.choose(go, code.getInt32(staged.copyBytes), code.getInt32(0))});
  return chunks;
}

void TileCopy::start(const Team &team, const Layout &layout) {
  Code &code = context.code;
  SmallVector<uint32_t> firsts = layout.offsets();
  copies = code.both(code.both(context.guard, isFast), team.owns(layout.threads));
  for (auto [first, chunk] : zip_equal(
           firsts, staged.box ? BoxValues(context, staged).chunks(team, layout.threads, firsts)
                              : chunksOfLanes(layout.threads, firsts))) {
    Value *to = target.pointer(team, layout.threads, first);
    if (isAsync()) {
      ptx::copyAsync(code, to, chunk.address, staged.copyBytes, chunk.bytes, copies);
      continue;
    }
    Registers zeros =
        code.pack(Registers(1U << staged.chunkBits(), Constant::getNullValue(target.element)));
    loaded.emplace_back(to, team.machine.load(chunk.address,
                                              code.both(copies, code.CreateIsNotNull(chunk.bytes)),
                                              zeros, {.isReadOnly = true}));
  }
}

void TileCopy::begin() {
  isFast =
      staged.box ? BoxValues(context, staged).movesInChunks(isAsync()) : context.code.getTrue();
  start(*context.team, Layout::blocked(ArrayRef(memoryOrder()).drop_front(staged.chunkBits()), 0,
                                       context.team->bits));
  context.note(staged.op(),
               (isAsync() ? "cp.async, " : "ld.global and st.shared, ") + Twine(staged.copyBytes) +
                   " bytes",
               !staged.reason.empty() || staged.copyBytes == chunkBytes
                   ? staged.reason
                   : whyNarrow(context.plan, staged.access));
}

void TileCopy::finish() {
  Code &code = context.code;
  if (!loaded.empty())
    code.branch(copies, [&] {
      for (auto &[to, words] : loaded)
        storeShared(code, to, words);
    });
  code.rarely(code.both(context.guard, code.CreateNot(isFast)), [&] { copySingly(); });
}

void TileCopy::runCompactly() {
  bool isVerbatim = staged.conversions().empty() && staged.sharedAxis == staged.memoryAxis;
  isFast = isVerbatim && isAsync() ? BoxValues(context, staged).movesInChunks(isAsync())
                                   : context.code.getFalse();
  context.code.branch(
      isFast,
      [&] {
        inTrips(*context.team, memoryOrder(), staged.chunkBits(),
                [&](Team &team, const Layout &layout) { start(team, layout); });
      },
      [&] { copySingly(); });
}

void TileCopy::copySingly() const {
  Code &code = context.code;
  mem::AccessOpInterface access = staged.access;
  Type *element = context.elements.typeOf(access.getElementType());
  inTrips(*context.team, memoryOrder(), 0, [&](Team &team, const Layout &layout) {
    Values inner = context.innerValues(team);
    Context spread = context.with(inner);
    Lanes lanes(spread, access, layout.threads, layout.offsets(), 1);
    Registers elements = lanes.admit(inner.at(access.getMask(), layout.threads, layout.offsets()));
    for (auto [value, address] : zip_equal(elements, lanes.addresses)) {
      Registers zero = code.pack(Constant::getNullValue(element));
      value =
          code.unpack(team.machine.load(address, value, zero, {.isReadOnly = true}), element)[0];
      for (mlir::Operation *conversion : staged.conversions())
        value = context.elements.emit(conversion, value);
    }
    target.write(team, layout, elements);
  });
}

} // namespace nereid::gpu
