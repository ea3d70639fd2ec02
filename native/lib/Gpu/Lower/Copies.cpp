// The threads of a team copy a tile from global to shared memory.

#include "Analysis/Views.h"
#include "Gpu/Lower/BoxValues.h"
#include "Gpu/Lower/Lanes.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// A rolled copy has 2^this accesses under way in each thread.
constexpr unsigned unrolledBits = 2;

class Copier {
public:
  template <typename CopyOp>
  Copier(const Context &context, CopyOp copy)
      : context(context), code(context.code), access(copy), box(copy.getBox()),
        bytes(copy.getBytes()), order(bitsAlong(shapeOf(copy.getOffset()), copy.getAxis())),
        target{context.values->scalar(copy.getPlace()), addressMap(copy.getPlace().getType()),
               context.elements.typeOf(copy.getPlace().getType().getTile()),
               packingOf(copy.getPlace().getType())} {}

  bool isAsync() const {
    return context.schedule.target.hasAsyncCopy() && bytes >= minAsyncCopyBytes;
  }

  /// Whether `start` is right.
  Value *movesInChunks() const {
    return box ? BoxValues(context, box).movesInChunks(bytes, isAsync()) : code.getTrue();
  }

  /// Where there is no asynchronous copy, gives for each chunk its place and then its words.
  Registers start(const Context &spread, const LinearMap &threads, Value *wanted,
                  Value *copies) const {
    Team &team = *spread.team;
    Layout layout{threads, LinearMap(ArrayRef(order).drop_front(chunkBits())).reach()};
    SmallVector<uint32_t> firsts = layout.offsets();
    Registers loaded;
    for (auto [first, chunk] :
         zip_equal(firsts, box ? BoxValues(context, box).chunks(team, threads, firsts, bytes)
                               : chunksOfLanes(spread, threads, firsts, wanted))) {
      Value *to = target.pointer(team, threads, first);
      if (isAsync()) {
        ptx::copyAsync(code, to, chunk.address, bytes, chunk.bytes,
                       code.both(copies, target.keeps(team, threads, first)));
        continue;
      }
      Registers zeros =
          code.pack(Registers(1U << chunkBits(), Constant::getNullValue(target.element)));
      loaded.push_back(to);
      append_range(loaded, team.machine.load(chunk.address,
                                             code.both(copies, code.CreateIsNotNull(chunk.bytes)),
                                             zeros, {.isReadOnly = true}));
    }
    return loaded;
  }

  void store(ArrayRef<Value *> loaded) const {
    for (unsigned words = divideCeil(bytes, 4); !loaded.empty();
         loaded = loaded.drop_front(1 + words))
      storeShared(code, loaded.front(), loaded.slice(1, words));
  }

  void copyInTrips() const {
    inTrips(chunkBits(), [&](const Context &spread, const Layout &layout) {
      start(spread, layout.threads, code.getTrue(), spread.team->owns(layout.threads));
    });
  }

  /// The way that always works: each element has its own address, mask and check.
  void copySingly() const {
    Type *element = context.elements.typeOf(access.getElementType());
    inTrips(0, [&](const Context &spread, const Layout &layout) {
      Lanes lanes(spread, access, layout.threads, layout.offsets(), 1);
      Registers elements =
          lanes.admit(spread.values->at(access.getMask(), layout.threads, layout.offsets()));
      for (auto [value, address] : zip_equal(elements, lanes.addresses)) {
        Registers zero = code.pack(Constant::getNullValue(element));
        value = code.unpack(spread.team->machine.load(address, value, zero, {.isReadOnly = true}),
                            element)[0];
        for (mlir::Region &conversions : access->getRegions())
          for (mlir::Operation &conversion : conversions.getOps())
            if (!isa<sched::YieldOp>(conversion))
              value = context.elements.emit(&conversion, value);
      }
      target.write(*spread.team, layout, elements);
    });
  }

private:
  unsigned chunkBits() const { return Log2_32(bytes / accessBytes(access)); }

  /// Spreads the index bits beyond the first `vectorBits` over threads, trips and registers.
  void inTrips(unsigned vectorBits,
               function_ref<void(const Context &, const Layout &)> body) const {
    const Team &team = *context.team;
    unsigned tripBits =
        order.size() - std::min<size_t>(order.size(), vectorBits + team.bits + unrolledBits);
    code.repeat(1U << tripBits, [&](Value *trip) {
      Team larger = team.overTrips(trip, tripBits);
      Values inner = context.innerValues(larger);
      body(context.with(inner),
           Layout::blocked(ArrayRef(order).drop_front(vectorBits), 0, larger.bits));
    });
  }

  SmallVector<Chunk> chunksOfLanes(const Context &spread, const LinearMap &threads,
                                   ArrayRef<uint32_t> firsts, Value *guard) const {
    Lanes lanes(spread, access, threads, firsts, 1U << chunkBits());
    Registers wanted = spread.values->at(access.getMask(), threads, firsts);
    // The copy itself has the guard, so only a check needs it here.
    for (Value *&element : wanted)
      element = context.schedule.checks(access) ? code.both(element, guard) : element;
    SmallVector<Chunk> chunks;
    for (auto [address, go] : zip_equal(lanes.addresses, lanes.admit(wanted)))
      chunks.push_back({address, code.choose(go, code.getInt32(bytes), code.getInt32(0))});
    return chunks;
  }

  const Context &context;
  Code &code;
  mutable mem::AccessOpInterface access;
  mlir::Value box;
  unsigned bytes;
  SmallVector<uint32_t> order;
  SharedTile target;
};

} // namespace

// The token says whether the slow way is needed, and whether the thread has words to store. Then
// come those words.
void emitStartCopy(const Context &context, sched::StartCopyOp copy) {
  Code &code = context.code;
  Copier copier(context, copy);
  const LinearMap &threads = context.schedule.threadsOf(copy);
  Value *guard = context.values->scalar(copy.getGuard());
  Value *isFast = copier.movesInChunks();
  Value *copies = code.both(code.both(guard, isFast), context.team->owns(threads));
  Registers token = {code.both(guard, code.CreateNot(isFast)), copies};
  append_range(token, copier.start(context, threads, guard, copies));
  context.values->define(copy, token);
  context.note(copy, Twine(copier.isAsync() ? "cp.async" : "ld.global and st.shared") +
                         (context.isProducer ? " by the producer, " : ", ") +
                         Twine(copy.getBytes()) + " bytes");
}

void emitFinishCopy(const Context &context, sched::FinishCopyOp finish) {
  Copier copier(context, finish.getToken().getDefiningOp<sched::StartCopyOp>());
  Registers token = context.values->definition(finish.getToken());
  if (!copier.isAsync())
    context.code.branch(token[1], [&] { copier.store(ArrayRef(token).drop_front(2)); });
  context.code.rarely(token[0], [&] { copier.copySingly(); });
}

void emitCopy(const Context &context, sched::CopyOp copy) {
  Copier copier(context, copy);
  context.code.branch(
      copy.getConversion().empty() && copier.isAsync() ? copier.movesInChunks()
                                                       : context.code.getFalse(),
      [&] { copier.copyInTrips(); }, [&] { copier.copySingly(); });
  context.note(copy, attribute::text(copy, attribute::standsInFor));
}

} // namespace nereid::gpu
