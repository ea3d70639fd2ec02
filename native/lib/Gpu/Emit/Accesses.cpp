#include "Analysis/Views.h"
#include "Gpu/Emit/Lanes.h"
#include "Gpu/Emit/Operations.h"
#include "Gpu/Plan/Narrowness.h"
#include "Layout/SharedLayout.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// One thread's part of a load or a store. It moves whole vectors, and then, out of the way, the
/// single elements of any vector that the mask cuts through.
class Vectors {
public:
  Vectors(const Context &context, mem::AccessOpInterface access, Value *takesPart)
      : layout{context.plan.threadsOf(access), indexBits(access.getOffset())}, context(context),
        access(access), within(context.plan.coalescing->vector(access, layout.threads)),
        firsts(subsetsOf(layout.registerBits() & ~within.reach() &
                         ~context.plan.coalescing->sharedBits(access))),
        isRagged(!context.plan.coalescing->isMaskedAsOne(access, within.columns())),
        mask(context.values->in(access.getMask(), layout.threads)) {
    for (Value *&element : mask.registers)
      element = context.code.both(element, context.code.both(takesPart, context.guard));
    note();
  }

  size_t count() const { return firsts.size(); }
  unsigned size() const { return 1U << within.size(); }
  SmallVector<uint32_t> offsets(size_t vector) const {
    return map_to_vector(seq(size()),
                         [&](unsigned place) { return firsts[vector] | within(place); });
  }
  Registers elements(const Held &tile, size_t vector) const {
    return map_to_vector(offsets(vector), [&](uint32_t offset) { return tile.at(offset); });
  }

  /// Calls `whole` for each vector, with its address, whether to move it, and whether it faults.
  /// Gives whether any vector is left to `moveSingly`.
  Value *moveWhole(function_ref<void(size_t, Value *, Value *, Value *)> whole) {
    Code &code = context.code;
    Lanes lanes(context, access, layout.threads, firsts, size());
    Value *anyLeft = code.getFalse();
    if (!isRagged) {
      Registers wanted = map_to_vector(firsts, [&](uint32_t first) { return mask.at(first); });
      for (auto [vector, go] : enumerate(lanes.admit(wanted)))
        whole(vector, lanes.addresses[vector], go,
              code.both(wanted[vector], code.CreateNot(lanes.inBounds[vector])));
      return anyLeft;
    }
    for (size_t vector = 0; vector < count(); ++vector) {
      Value *all = lanes.inBounds[vector];
      Value *any = code.getFalse();
      for (Value *element : elements(mask, vector)) {
        all = code.both(all, element);
        any = code.either(any, element);
      }
      whole(vector, lanes.addresses[vector], all, code.getFalse());
      isLeft.push_back(code.both(any, code.CreateNot(all)));
      anyLeft = code.either(anyLeft, isLeft.back());
    }
    return anyLeft;
  }

  /// Calls `rest` for each vector that is left.
  void moveSingly(function_ref<void(size_t)> rest) {
    for (auto [vector, condition] : enumerate(isLeft))
      context.code.branch(condition, [&] { rest(vector); });
  }

  const Layout layout;

private:
  void note() {
    unsigned bytes = size() * accessBytes(access);
    std::string reason = context.plan.unstaged.lookup(access);
    if (reason.empty() && bytes < chunkBytes && count() > 1)
      reason = context.plan.coalescing->vector(access).size() > within.size()
                   ? "a wider access would need a change of layout"
                   : whyNarrow(context.plan, access);
    context.note(access,
                 (isa<mem::LoadOp>(access) ? "ld.global, " : "st.global, ") + Twine(bytes) +
                     (bytes == 1 ? " byte" : " bytes"),
                 reason);
  }

  const Context &context;
  mem::AccessOpInterface access;
  LinearMap within;
  SmallVector<uint32_t> firsts;
  bool isRagged;
  Held mask;
  Registers isLeft;
};

} // namespace

Landing startLoad(const Context &context, mem::LoadOp load) {
  if (context.plan.skewed.contains(load))
    return startSkewedLoad(context, load);
  Code &code = context.code;
  Team &team = *context.team;
  AccessHints hints = hintsOf(context, load);
  // Threads that disagreed about a scalar, or a tile that is polled, could go different ways.
  const LinearMap &threads = context.plan.threadsOf(load);
  bool onlyOneReads = (indexWidth(load) == 0 && !context.plan.aliasing.readsConstantMemory(load)) ||
                      (hints.isVolatile && threads.ignored() != 0);
  Value *takesPart = onlyOneReads ? team.owns(threads) : code.getTrue();
  // Its fault is reported before the others get its value and run on with it.
  std::optional<FaultBatch> unbatched;
  if (onlyOneReads)
    unbatched.emplace(context.launch, false);
  Vectors vectors(context, load, takesPart);
  Held result = context.values->in(load.getOther(), threads);

  SmallVector<Variables> words;
  SmallVector<uint32_t> offsets;
  Value *anyLeft = vectors.moveWhole([&](size_t vector, Value *address, Value *go, Value *faults) {
    Registers other = zeroIf(code, faults, code.pack(vectors.elements(result, vector)));
    words.emplace_back(code, team.machine.load(address, go, other, hints));
    append_range(offsets, vectors.offsets(vector));
  });
  if (load->hasAttr(attribute::pinned))
    context.launch.pin();
  if (load->hasAttr(attribute::endsBurst))
    context.launch.fence();
  code.rarely(anyLeft, [&] {
    vectors.moveSingly([&](size_t vector) {
      words[vector].set(code.pack(loadSingly(context, load, vectors.offsets(vector), takesPart)));
    });
  });

  uint32_t shared = context.plan.coalescing->sharedBits(load);
  return [=, &code, &team]() mutable {
    Registers elements;
    for (const Variables &loaded : words)
      append_range(elements, code.unpack(loaded.get(), result.registers.front()->getType()));
    for (auto [offset, value] : zip_equal(offsets, elements))
      result.registers[result.layout.registerOf(offset)] = value;
    result = result.as(result.layout.without(shared)).as(result.layout);
    return onlyOneReads ? exchangeFromOwners(team, result, result.layout.threads) : result;
  };
}

void emitLoad(const Context &context, mem::LoadOp load) {
  Landing landing = context.landings != nullptr ? context.landings->lookup(load) : nullptr;
  context.values->define(load, landing ? landing() : startLoad(context, load)());
}

void emitStore(const Context &context, mem::StoreOp store) {
  if (context.plan.skewed.contains(store)) {
    emitSkewedStore(context, store);
    return;
  }
  Code &code = context.code;
  Team &team = *context.team;
  Held data = context.values->in(store.getValue(), context.plan.threadsOf(store));
  Value *takesPart = team.owns(data.layout.threads);
  Vectors vectors(context, store, takesPart);
  Value *anyLeft = vectors.moveWhole([&](size_t vector, Value *address, Value *go, Value *) {
    team.machine.store(address, go, code.pack(vectors.elements(data, vector)),
                       {store.getCache(), store.getEvict()});
  });
  code.rarely(anyLeft, [&] {
    vectors.moveSingly(
        [&](size_t vector) { storeSingly(context, store, vectors.offsets(vector), takesPart); });
  });
}

} // namespace nereid::gpu
