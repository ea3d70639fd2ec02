#include "Analysis/Views.h"
#include "Gpu/Lower/Lanes.h"
#include "Gpu/Lower/Operations.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// How one thread's part of a tile falls into vectors.
struct VectorShape {
  VectorShape(const Schedule &schedule, mlir::Operation *op, mlir::Value tile, uint32_t repeats)
      : layout{schedule.threadsOf(op), indexBits(tile)}, repeats(repeats),
        within(attribute::map(op, attribute::vector).value()),
        firsts(subsetsOf(layout.registerBits() & ~within.reach() & ~repeats)) {}

  size_t count() const { return firsts.size(); }
  unsigned size() const { return 1U << within.size(); }
  SmallVector<uint32_t> offsets(size_t vector) const {
    return map_to_vector(seq(size()),
                         [&](unsigned place) { return firsts[vector] | within(place); });
  }

  /// The tile that the words of all its vectors make.
  Held tileOf(Code &code, ArrayRef<Value *> words, Type *element) const {
    Held tile{layout, Registers(layout.registerCount())};
    size_t each = words.size() / count();
    for (size_t vector = 0; vector < count(); ++vector)
      for (auto [offset, value] :
           zip_equal(offsets(vector), code.unpack(words.slice(vector * each, each), element)))
        tile.registers[layout.registerOf(offset)] = value;
    return tile.as(layout.without(repeats)).as(layout);
  }

  Layout layout;
  uint32_t repeats;
  LinearMap within;
  SmallVector<uint32_t> firsts;
};

/// One thread's part of a load or a store. It moves whole vectors, and then, out of the way, the
/// single elements of any vector that the mask cuts through.
class Vectors : public VectorShape {
public:
  Vectors(const Context &context, mem::AccessOpInterface access, Value *takesPart)
      : VectorShape(context.schedule, access, access.getOffset(),
                    attribute::number(access, attribute::repeats)),
        context(context), access(access),
        isRagged(!context.schedule.coalescing().isMaskedAsOne(access, within.columns())),
        mask(context.values->in(access.getMask(), layout.threads)) {
    for (Value *&element : mask.registers)
      element = context.code.both(element, takesPart);
    unsigned bytes = size() * accessBytes(access);
    context.note(access, (sched::isLoad(access) ? "ld.global, " : "st.global, ") + Twine(bytes) +
                             (bytes == 1 ? " byte" : " bytes"));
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
    Registers wanted = map_to_vector(firsts, [&](uint32_t first) { return mask.at(first); });
    if (access->hasAttr(attribute::checkedTogether)) {
      Value *areNear = lanes.keepIfNear(wanted);
      for (auto [vector, isWanted] : enumerate(wanted))
        whole(vector, lanes.addresses[vector], code.both(isWanted, areNear), code.getFalse());
      return code.CreateNot(areNear);
    }
    if (!isRagged) {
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

  /// Calls `rest` for each run of vectors that is left, with the first one and all their offsets.
  void moveSingly(function_ref<void(size_t, ArrayRef<uint32_t>)> rest) {
    if (access->hasAttr(attribute::checkedTogether))
      return rest(0, firsts);
    for (auto [vector, condition] : enumerate(isLeft))
      context.code.branch(condition, [&] { rest(vector, offsets(vector)); });
  }

private:
  const Context &context;
  mem::AccessOpInterface access;
  bool isRagged;
  Held mask;
  Registers isLeft;
};

/// Gives the words of each vector. Nothing waits for memory until they are used.
Registers loadWords(const Context &context, mem::AccessOpInterface load, mlir::Value padding,
                    Value *takesPart) {
  Code &code = context.code;
  Vectors vectors(context, load, takesPart);
  Held others = context.values->in(padding, vectors.layout.threads);
  SmallVector<Variables> words;
  Value *anyLeft = vectors.moveWhole([&](size_t vector, Value *address, Value *go, Value *faults) {
    Registers other = zeroIf(code, faults, code.pack(vectors.elements(others, vector)));
    words.emplace_back(code,
                       context.team->machine.load(address, go, other, hintsOf(context, load)));
  });
  if (load->hasAttr(attribute::pinned) && !load->hasAttr(attribute::sharesPin))
    context.launch.pin();
  if (load->hasAttr(attribute::endsBurst))
    context.launch.fence();
  code.rarely(anyLeft, [&] {
    vectors.moveSingly([&](size_t vector, ArrayRef<uint32_t> offsets) {
      Registers elements = loadSingly(context, load, padding, offsets, takesPart);
      for (size_t first = 0; first < elements.size(); first += vectors.size())
        words[vector++].set(code.pack(ArrayRef(elements).slice(first, vectors.size())));
    });
  });
  Registers all;
  for (const Variables &ofVector : words)
    append_range(all, ofVector.get());
  return all;
}

} // namespace

void emitLoad(const Context &context, mem::LoadOp load) {
  Team &team = *context.team;
  VectorShape shape(context.schedule, load, load, attribute::number(load, attribute::repeats));
  const LinearMap &threads = shape.layout.threads;
  bool onlyOneReads = load->hasAttr(attribute::readByOne);
  // Its fault is reported before the others get its value and run on with it.
  std::optional<FaultBatch> unbatched;
  if (onlyOneReads)
    unbatched.emplace(context.launch, false);
  Registers words = loadWords(context, load, load.getOther(),
                              onlyOneReads ? team.owns(threads) : context.code.getTrue());
  unbatched.reset();
  Held tile = shape.tileOf(context.code, words, context.elements.typeOf(load.getType()));
  context.values->define(load, onlyOneReads ? exchangeFromOwners(team, tile, threads) : tile);
}

void emitStartLoad(const Context &context, sched::StartLoadOp load) {
  context.values->define(
      load, loadWords(context, load, load.getOther(), context.values->scalar(load.getGuard())));
}

void emitFinishLoad(const Context &context, sched::FinishLoadOp load) {
  VectorShape shape(context.schedule, load, load, load.getRepeats());
  context.values->define(load,
                         shape.tileOf(context.code, context.values->definition(load.getToken()),
                                      context.elements.typeOf(load.getType())));
}

unsigned vectorsOf(const Schedule &schedule, mem::AccessOpInterface access) {
  return VectorShape(schedule, access, access.getOffset(),
                     attribute::number(access, attribute::repeats))
      .count();
}

void emitPrefetch(const Context &context, mem::AccessOpInterface access) {
  VectorShape shape(context.schedule, access, access.getOffset(),
                    attribute::number(access, attribute::repeats));
  Lanes lanes(context, access, shape.layout.threads, shape.firsts, 1);
  Registers wanted = context.values->at(access.getMask(), shape.layout.threads, shape.firsts);
  for (auto [address, isInside, isWanted] : zip_equal(lanes.addresses, lanes.inBounds, wanted))
    ptx::prefetch(context.code, address, context.code.both(isInside, isWanted));
}

void emitStore(const Context &context, mem::StoreOp store) {
  Code &code = context.code;
  Team &team = *context.team;
  Held data = context.values->in(store.getValue(), context.schedule.threadsOf(store));
  Value *takesPart = team.owns(data.layout.threads);
  Vectors vectors(context, store, takesPart);
  Value *anyLeft = vectors.moveWhole([&](size_t vector, Value *address, Value *go, Value *) {
    team.machine.store(address, go, code.pack(vectors.elements(data, vector)),
                       hintsOf(context, store));
  });
  code.rarely(anyLeft, [&] {
    vectors.moveSingly([&](size_t, ArrayRef<uint32_t> offsets) {
      storeSingly(context, store, store.getValue(), offsets, takesPart);
    });
  });
}

} // namespace nereid::gpu
