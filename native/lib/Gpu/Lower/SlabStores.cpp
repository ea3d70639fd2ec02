#include "Analysis/Views.h"
#include "Dialect/Padding.h"
#include "Gpu/Lower/BoxValues.h"
#include "Gpu/Lower/Buffers.h"
#include "Gpu/Lower/DeferredStore.h"
#include "Gpu/Lower/EngineCopy.h"
#include "Gpu/Lower/Lanes.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Layout/SharedLayout.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// A trip of the loop that stores a box does 2^this stores.
constexpr unsigned boxUnrolledBits = 4;

class SlabWriter {
public:
  SlabWriter(const Context &context, sched::SlabStoreOp store)
      : context(context), code(context.code), team(*context.team), store(store),
        axis(store.getBox().getDefiningOp<sched::BoxOp>().getAxis()),
        data(context.values->in(store.getValue(), context.schedule.threadsOf(store))),
        warps(data.layout.threads.columns().drop_front(team.target.laneBits)) {
    Slab slab(store, store.getValue(), axis);
    rowBits = slab.along.size();
    order.assign(slab.along.columns().begin(), slab.along.columns().end());
    append_range(order, slab.across.columns());
    auto others = bitsOf(data.layout.registerBits() & ~LinearMap(order).reach());
    atOnce = LinearMap(ArrayRef(others).take_front(Log2_32(store.getSlabs())));
    append_range(order, atOnce.columns());
    LinearMap rows(ArrayRef(order).drop_front(rowBits));
    for (uint32_t bit : warps.columns())
      rows.append(bit);
    shared = {Buffers::start(context, store.getBuffer()),
              panelLayout(slab.along, rows, accessBytes(store), bankRowBytes),
              data.registers.front()->getType()};
  }

  void write() {
    std::optional<MapPosition> engine;
    if (store.getMap())
      engine = {context.values->scalar(store.getColumn()), context.values->scalar(store.getRow())};
    context.note(store, engine ? "TMA"
                               : "st.global through shared memory, " +
                                     std::to_string(store.getBytes()) + " bytes");
    SmallVector<uint32_t> rounds =
        subsetsOf(data.layout.registerBits() & ~LinearMap(order).reach());
    for (unsigned number = 0; number < rounds.size(); ++number)
      if (!isPadding(rounds[number], 0) && !isPadding(rounds[number], 1))
        code.branch(isDue(number), [&] { writeRound(rounds[number], engine); });
  }

private:
  using Trip = function_ref<void(Team &, const LinearMap &threads, ArrayRef<uint32_t> firsts)>;

  Value *isDue(unsigned number) const {
    if (!isa<sched::DeferOp>(store->getParentOp()))
      return code.getTrue();
    auto [first, end] = context.deferred->due;
    return code.both(code.CreateICmpULE(first, code.getInt32(number)),
                     code.CreateICmpUGT(end, code.getInt32(number)));
  }

  void writeRound(uint32_t round, const std::optional<MapPosition> &engine) {
    if (engine)
      ptx::waitForStoredBoxes(code, 0);
    team.machine.warpBarrier();
    SmallVector<uint32_t> offsets =
        subsetsOf(data.layout.registerBits() & LinearMap(order).reach());
    shared.write(team, data.layout.threads, offsets,
                 map_to_vector(offsets, [&](uint32_t offset) { return data.at(offset | round); }),
                 code.getTrue());
    if (engine)
      ptx::fenceAsyncProxy(code);
    team.machine.warpBarrier();
    auto byThreads = [&] {
      Value *isFast = BoxValues(context, store.getBox()).movesInChunks(store.getBytes(), false);
      code.branch(
          code.CreateNot(isFast), [&] { storeSingly(round); }, [&] { storeBox(round); },
          Code::Odds::Rare);
    };
    code.branch(
        engine ? code.CreateIsNeg(engine->column) : code.getTrue(), byThreads,
        [&] { storeByEngine(*engine, round); }, Code::Odds::Rare);
  }

  bool isPadding(uint32_t index, unsigned side) const {
    return axisMap(sched::SlabStoreOp(store).getValue(), side).inverse()(index) >=
           padding::liveShape(store)[side];
  }

  /// Each warp goes through the slabs that it has written.
  void inTrips(uint32_t round, unsigned vectorBits, unsigned unrolledBits, Trip body) {
    unsigned laneBits = team.target.laneBits;
    SmallVector<uint32_t> rest(ArrayRef(order).drop_front(vectorBits));
    // A trip stores whole rows, or the cache would get the two ends of a sector far apart.
    if (unsigned inRow = rowBits - vectorBits; inRow > laneBits)
      std::rotate(rest.begin() + laneBits, rest.begin() + inRow, rest.end());
    unsigned tripBits = rest.size() - std::min<size_t>(rest.size(), laneBits + unrolledBits);
    Layout inWarp = Layout::blocked(rest, 0, laneBits + tripBits);
    SmallVector<uint32_t> threads(inWarp.threads.columns());
    threads.insert(threads.begin() + laneBits, warps.columns().begin(), warps.columns().end());
    code.repeat(1U << tripBits, [&](Value *trip) {
      Team larger = team.overTrips(trip, tripBits);
      body(larger, LinearMap(threads),
           map_to_vector(inWarp.offsets(), [&](uint32_t offset) { return offset | round; }));
    });
  }

  void move(const Team &larger, const LinearMap &threads, uint32_t first, unsigned bytes,
            Value *address, Value *condition) {
    team.machine.store(address, condition,
                       loadShared(larger, shared.pointer(larger, threads, first), bytes),
                       {store.getCache(), store.getEvict()});
  }

  void storeByEngine(const MapPosition &engine, uint32_t round) {
    Value *warp = code.CreateLShr(team.firstInWarp, team.target.laneBits);
    code.branch(ptx::elect(code), [&] {
      for (uint32_t slab : subsetsOf(atOnce.reach())) {
        auto position = [&](unsigned side) {
          LinearMap coordinate = axisMap(store.getValue(), side).inverse();
          return code.plus(team.apply(coordinate.after(warps), warp), coordinate(slab | round));
        };
        if (isPadding(slab | round, 0) || isPadding(slab | round, 1))
          continue;
        Value *isLive = code.getTrue();
        for (unsigned side : {0, 1})
          if (isPadding(slab | round | warps.reach(), side))
            isLive = code.both(
                isLive,
                code.CreateICmpULT(position(side), code.getInt32(padding::liveShape(store)[side])));
        code.branch(isLive, [&] {
          ptx::storeBox(code,
                        code.advance(code.advance(shared.base, shared.address(slab)),
                                     team.apply(shared.address.after(warps), warp)),
                        engine.tensorMap(context, store.getMap()),
                        engine.coordinates(code, position(axis), position(1 - axis)));
        });
      }
    });
  }

  void storeBox(uint32_t round) {
    // Beside the engine this is rare, and is kept small.
    inTrips(round, Log2_32(store.getBytes() / accessBytes(store)),
            store.getMap() ? 0 : boxUnrolledBits,
            [&](Team &larger, const LinearMap &threads, ArrayRef<uint32_t> firsts) {
              for (auto [first, chunk] :
                   zip_equal(firsts, BoxValues(context, store.getBox())
                                         .chunks(larger, threads, firsts, store.getBytes())))
                move(larger, threads, first, store.getBytes(), chunk.address,
                     code.CreateIsNotNull(chunk.bytes));
            });
  }

  void storeSingly(uint32_t round) {
    inTrips(round, 0, 1, [&](Team &larger, const LinearMap &threads, ArrayRef<uint32_t> firsts) {
      Values inner = context.innerValues(larger);
      Context spread = context.with(inner);
      Lanes lanes(spread, store, threads, firsts, 1);
      for (auto [first, address, go] : zip_equal(
               firsts, lanes.addresses, lanes.admit(inner.at(store.getMask(), threads, firsts))))
        move(larger, threads, first, accessBytes(store), address, go);
    });
  }

  const Context &context;
  Code &code;
  Team &team;
  sched::SlabStoreOp store;
  unsigned axis;
  Held data;
  LinearMap warps;
  unsigned rowBits = 0;
  /// The index bits that tell apart the slabs that a warp has in shared memory at once.
  LinearMap atOnce;
  /// All the bits of those slabs, in memory order.
  SmallVector<uint32_t> order;
  SharedTile shared;
};

} // namespace

unsigned roundsOf(const Context &context, sched::SlabStoreOp store) {
  Slab slab(store, store.getValue(), store.getBox().getDefiningOp<sched::BoxOp>().getAxis());
  Layout layout{context.schedule.threadsOf(store), indexBits(store.getValue())};
  return layout.without(slab.indexBits()).registerCount() / store.getSlabs();
}

void emitSlabStore(const Context &context, sched::SlabStoreOp store) {
  SlabWriter(context, store).write();
}

} // namespace nereid::gpu
