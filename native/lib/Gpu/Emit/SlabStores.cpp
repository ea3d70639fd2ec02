#include "Analysis/Views.h"
#include "Gpu/Emit/BoxValues.h"
#include "Gpu/Emit/EngineCopy.h"
#include "Gpu/Emit/Lanes.h"
#include "Gpu/Emit/Operations.h"
#include "Gpu/Plan/Narrowness.h"
#include "Layout/SharedLayout.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// A trip of the loop that stores a box does 2^this stores.
constexpr unsigned boxUnrolledBits = 4;

class SlabWriter {
public:
  SlabWriter(const Context &context, const SlabStore &store)
      : context(context), code(context.code), team(*context.team), tile(store.tile),
        access(tile.access), data(context.values->in(tile.tile, context.plan.threadsOf(access))),
        warps(data.layout.threads.columns().drop_front(team.target.laneBits)),
        rowBits(store.along.size()) {
    order.assign(store.along.columns().begin(), store.along.columns().end());
    append_range(order, store.across.columns());
    auto others = bitsOf(data.layout.registerBits() & ~LinearMap(order).reach());
    atOnce = LinearMap(ArrayRef(others).take_front(Log2_32(store.slabsAtOnce)));
    append_range(order, atOnce.columns());
    LinearMap rows(ArrayRef(order).drop_front(store.along.size()));
    for (uint32_t bit : warps.columns())
      rows.append(bit);
    shared = {team.sharedAddress(tile.offset),
              panelLayout(store.along, rows, elementBytes(tile.tile), bankRowBytes),
              data.registers.front()->getType()};
  }

  void write() {
    std::optional<EngineCopy> engine;
    if (tile.source)
      engine.emplace(context, tile);
    else
      context.note(access, "st.global through shared memory, " + Twine(tile.copyBytes) + " bytes",
                   whyNarrow(context.plan, access));
    uint32_t inRound = data.layout.registerBits() & LinearMap(order).reach();
    for (uint32_t round : subsetsOf(data.layout.registerBits() & ~inRound)) {
      if (engine)
        ptx::waitForStoredBoxes(code, 0);
      team.machine.warpBarrier();
      SmallVector<uint32_t> offsets = subsetsOf(inRound);
      shared.write(team, data.layout.threads, offsets,
                   map_to_vector(offsets, [&](uint32_t offset) { return data.at(offset | round); }),
                   code.getTrue());
      if (engine)
        ptx::fenceAsyncProxy(code);
      team.machine.warpBarrier();
      Value *isFast = engine ? engine->isPossible : BoxValues(context, tile).movesInChunks(false);
      code.branch(
          code.CreateNot(isFast), [&] { storeSingly(round); },
          [&] { engine ? storeByEngine(*engine, round) : storeBox(round); }, Code::Odds::Rare);
    }
  }

private:
  using Trip = function_ref<void(Team &, const LinearMap &threads, ArrayRef<uint32_t> firsts)>;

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
    auto op = cast<mem::StoreOp>(*access);
    team.machine.store(address, condition,
                       loadShared(larger, shared.pointer(larger, threads, first), bytes),
                       {op.getCache(), op.getEvict()});
  }

  void storeByEngine(const EngineCopy &engine, uint32_t round) {
    Value *warp = code.CreateLShr(team.firstInWarp, team.target.laneBits);
    code.branch(ptx::elect(code), [&] {
      for (uint32_t slab : subsetsOf(atOnce.reach())) {
        auto position = [&](unsigned axis) {
          LinearMap coordinate = axisMap(tile.tile, axis).inverse();
          return code.plus(team.apply(coordinate.after(warps), warp), coordinate(slab | round));
        };
        engine.store(code.advance(code.advance(shared.base, shared.address(slab)),
                                  team.apply(shared.address.after(warps), warp)),
                     position(1 - tile.memoryAxis), position(tile.memoryAxis));
      }
    });
  }

  void storeBox(uint32_t round) {
    inTrips(round, tile.chunkBits(), boxUnrolledBits,
            [&](Team &larger, const LinearMap &threads, ArrayRef<uint32_t> firsts) {
              for (auto [first, chunk] :
                   zip_equal(firsts, BoxValues(context, tile).chunks(larger, threads, firsts)))
                move(larger, threads, first, tile.copyBytes, chunk.address,
                     code.CreateIsNotNull(chunk.bytes));
            });
  }

  void storeSingly(uint32_t round) {
    inTrips(round, 0, 1, [&](Team &larger, const LinearMap &threads, ArrayRef<uint32_t> firsts) {
      Values inner = context.innerValues(larger);
      Context spread = context.with(inner);
      Lanes lanes(spread, access, threads, firsts, 1);
      for (auto [first, address, go] : zip_equal(
               firsts, lanes.addresses, lanes.admit(inner.at(access.getMask(), threads, firsts))))
        move(larger, threads, first, accessBytes(access), address, go);
    });
  }

  const Context &context;
  Code &code;
  Team &team;
  const Staged &tile;
  mem::AccessOpInterface access;
  Held data;
  LinearMap warps;
  unsigned rowBits;
  /// The index bits that tell apart the slabs that a warp has in shared memory at once.
  LinearMap atOnce;
  /// All the bits of those slabs, in memory order.
  SmallVector<uint32_t> order;
  SharedTile shared;
};

} // namespace

void emitSlabStore(const Context &context, const SlabStore &store) {
  SlabWriter(context, store).write();
}

} // namespace nereid::gpu
