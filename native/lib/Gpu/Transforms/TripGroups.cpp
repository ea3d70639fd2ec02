#include "Gpu/Transforms/TripGroups.h"

#include "Analysis/Loops.h"
#include "Analysis/Views.h"

#include <llvm/ADT/MapVector.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

/// Null unless the access is skewed.
Value boxOfSkewed(Operation *op) {
  if (auto load = dyn_cast<sched::StartLoadOp>(op))
    return load.getBox();
  auto store = dyn_cast<sched::SkewedStoreOp>(op);
  return store ? store.getBox() : Value();
}

class Grouper {
public:
  Grouper(const Schedule &schedule, const Lookahead &lookahead, ArrayRef<sched::StartLoadOp> starts,
          unsigned trips)
      : schedule(schedule), lookahead(lookahead), starts(starts), trips(trips),
        body(lookahead.loop().getBody()), carried(lookahead.loop().getRegionIterArgs()),
        yielded(lookahead.loop().getYieldedValues()),
        original(llvm::make_pointer_range(body->without_terminator())) {}

  void run() {
    TileBuilder b(body->getTerminator());
    Value isInterior = tabulateSegments(b);
    SmallVector<Value> next;
    if (isInterior) {
      // The ends of a row go one trip at a time, which keeps their checks out of the groups.
      scf::IfOp edge = branch(
          b, b.apply<arith::XOrIOp>(isInterior, 1),
          [&](TileBuilder &inner) { return runSingly(inner); },
          [&](TileBuilder &inner) { return runGroup(inner, true); });
      attribute::mark(edge, attribute::unlikely);
      next = edge.getResults();
    } else {
      next = runGroup(b, false);
    }
    passOn(carried, next);
    for (Operation *op : llvm::reverse(original))
      op->erase();
    widenStep();
  }

private:
  using Arm = function_ref<SmallVector<Value>(TileBuilder &)>;

  /// Both arms give values for the carried ones.
  scf::IfOp branch(TileBuilder &b, Value condition, Arm then, Arm otherwise) const {
    auto choice = b.create<scf::IfOp>(ValueRange(carried).getTypes(), condition, true, true);
    attribute::copyLayouts(carried, choice.getResults());
    for (auto [arm, block] :
         {std::pair(then, choice.thenBlock()), {otherwise, choice.elseBlock()}}) {
      TileBuilder inner = b;
      inner.setInsertionPointToEnd(block);
      inner.create<scf::YieldOp>(arm(inner));
    }
    return choice;
  }

  /// Finding a segment takes more instructions than moving it. So each lane of a warp finds those
  /// of one trip, and the trips only ask their lane. Tells whether all of the group's are whole.
  Value tabulateSegments(TileBuilder &b) {
    scf::ForOp loop = lookahead.loop();
    Slice slice(loop, [](Operation *op) {
      return isArithmetic(op) && llvm::none_of(op->getResults(), isTile);
    });
    for (Operation *op : original) {
      Slice larger = slice;
      if (!boxOfSkewed(op) || !larger.add(boxOfSkewed(op)) || !larger.canSkipAhead(loop))
        continue;
      slice = std::move(larger);
      entries[op] = {};
    }
    if (entries.empty())
      return nullptr;
    std::tie(table, lane) =
        Lookahead(loop, slice).tabulate(b, trips, [&](const IRMapping &mapping) {
          SmallVector<Value> found;
          Value areWhole = b.integer(b.getI1Type(), 1);
          for (auto &[op, entry] : entries) {
            Layout layout{schedule.threadsOf(op), indexBits(op->getOperand(0))};
            LinearMap vector = attribute::map(op, attribute::vector).value();
            entry = {found.size(), layout.without(vector.reach()).registerCount()};
            auto segments = b.create<sched::LocateSegmentsOp>(
                b.getI1Type(), SmallVector<Type>(entry.second, b.getI64Type()),
                mapping.lookupOrDefault(boxOfSkewed(op)), sched::isLoad(op));
            attribute::setMap(segments, attribute::threads, layout.threads);
            llvm::append_range(found, segments.getStarts());
            areWhole = b.createOrFold<arith::AndIOp>(segments.getWhole(), areWhole);
          }
          found.push_back(b.create<sched::BallotOp>(areWhole));
          return found;
        });
    Value others = b.create<arith::ShRUIOp>(b.apply<arith::XOrIOp>(table.back(), -1), lane);
    return b.create<arith::AndIOp>(
        b.compare(arith::CmpIPredicate::eq, b.apply<arith::AndIOp>(others, (1 << trips) - 1), 0),
        goesOn(b, counter(), lookahead.upperBound, lookahead.step, trips - 1));
  }

  /// Gives the copy of a skewed access what the table has for the group's trip `place`.
  void lookUp(Operation *op, Operation *copy, unsigned place) const {
    const auto *entry = entries.find(op);
    if (entry == entries.end())
      return;
    TileBuilder b(copy);
    auto found = llvm::map_to_vector(
        ArrayRef(table).slice(entry->second.first, entry->second.second),
        [&](Value start) -> Value {
          return b.create<sched::ReadLaneOp>(start, b.apply<arith::AddIOp>(lane, place));
        });
    llvm::TypeSwitch<Operation *>(copy).Case<sched::StartLoadOp, sched::SkewedStoreOp>(
        [&](auto access) {
          access.getStartsMutable().assign(found);
          access.setWhole(true);
        });
  }

  Value counter() const { return body->getArgument(0); }

  /// Copies the body, but for the operations whose results `mapping` has already.
  SmallVector<Value> runTrip(TileBuilder &b, IRMapping &mapping, Value count,
                             ValueRange values) const {
    mapping.map(counter(), count);
    mapping.map(carried, values);
    for (Operation *op : original)
      if (op->getNumResults() == 0 || !mapping.contains(op->getResult(0)))
        b.clone(*op, mapping);
    return llvm::map_to_vector(yielded,
                               [&](Value value) { return mapping.lookupOrDefault(value); });
  }

  SmallVector<Value> runGroup(TileBuilder &b, bool isInterior) const {
    SmallVector<std::pair<Trip, IRMapping>, 0> started;
    Trip trip = lookahead.current(b);
    Value always = trip.exists;
    bool groupsAreWhole = constantTrips(lookahead.loop()).value_or(1) % trips == 0;
    for (unsigned place = 0; place < trips; ++place) {
      if (isInterior || groupsAreWhole)
        trip.exists = always;
      IRMapping &tokens = started.emplace_back(trip, IRMapping()).second;
      IRMapping ahead = lookahead.run(b, trip);
      for (sched::StartLoadOp start : starts) {
        tokens.map(start.getResult(), ahead.lookup(start.getResult()));
        lookUp(start, ahead.lookup(start.getOperation()), place);
      }
    }
    SmallVector<Value> values = carried;
    for (auto [place, each] : llvm::enumerate(started)) {
      auto &[own, mapping] = each;
      auto work = [&](TileBuilder &inner) {
        SmallVector<Value> next = runTrip(inner, mapping, own.counter, values);
        for (Operation *op : llvm::make_first_range(entries))
          if (Operation *copy = mapping.lookupOrNull(op))
            lookUp(op, copy, place);
        return next;
      };
      values = matchPattern(own.exists, m_One())
                   ? work(b)
                   : SmallVector<Value>(branch(b, own.exists, work, [&](TileBuilder &) {
                                          return values;
                                        }).getResults());
    }
    return values;
  }

  SmallVector<Value> runSingly(TileBuilder &b) const {
    Type type = counter().getType();
    Value count = b.integer(type, 1);
    for (unsigned more = 1; more < trips; ++more)
      count = b.create<arith::AddIOp>(
          count, b.resize(goesOn(b, counter(), lookahead.upperBound, lookahead.step, more),
                          type.getIntOrFloatBitWidth(), false));
    auto loop =
        b.create<scf::ForOp>(b.zero(type), count, b.integer(type, 1), carried,
                             [&](OpBuilder &at, Location, Value place, ValueRange values) {
                               TileBuilder inner = b;
                               inner.restoreInsertionPoint(at.saveInsertionPoint());
                               IRMapping mapping;
                               Value own = inner.create<arith::AddIOp>(
                                   counter(), inner.create<arith::MulIOp>(place, lookahead.step));
                               inner.create<scf::YieldOp>(runTrip(inner, mapping, own, values));
                             });
    attribute::copyLayouts(carried, loop.getRegionIterArgs());
    attribute::copyLayouts(carried, loop.getResults());
    attribute::mark(loop, attribute::rolled);
    return loop.getResults();
  }

  /// Where the wider step would overflow, one group holds all the trips.
  void widenStep() const {
    scf::ForOp loop = lookahead.loop();
    TileBuilder b(loop);
    Value step = lookahead.step;
    APInt most = APInt::getMaxValue(step.getType().getIntOrFloatBitWidth()).udiv(trips);
    Value overflows = b.compare(arith::CmpIPredicate::ugt, step, most.getSExtValue());
    Value afterFirst = b.createOrFold<arith::MinSIOp>(
        lookahead.upperBound, b.apply<arith::AddIOp>(loop.getLowerBound(), 1));
    loop.setUpperBound(b.select(overflows, afterFirst, lookahead.upperBound));
    loop.setStep(b.select(overflows, step, b.apply<arith::MulIOp>(step, trips)));
    if (unsigned cycles = attribute::number(loop, attribute::tripCycles))
      attribute::setNumber(
          loop, attribute::tripCycles,
          std::min(cycles * trips,
                   attribute::number(schedule.function, attribute::cyclesBetweenPolls)));
  }

  const Schedule &schedule;
  const Lookahead &lookahead;
  ArrayRef<sched::StartLoadOp> starts;
  unsigned trips;
  Block *body;
  /// As they were before this transformation.
  const SmallVector<Value> carried;
  const SmallVector<Value> yielded;
  const SmallVector<Operation *> original;
  /// For each skewed access in the table, its first scalar there and how many it has.
  llvm::MapVector<Operation *, std::pair<size_t, size_t>> entries;
  SmallVector<Value> table;
  Value lane;
};

} // namespace

void groupTrips(const Schedule &schedule, const Lookahead &lookahead,
                ArrayRef<sched::StartLoadOp> starts, unsigned trips) {
  Grouper(schedule, lookahead, starts, trips).run();
}

} // namespace nereid::gpu
