#include "Gpu/Transforms/Lookahead.h"

#include "Gpu/Schedule/Attributes.h"

using namespace mlir;

namespace nereid::gpu {

constexpr unsigned lanesInTable = 32;

SmallVector<Value> Trip::values() const {
  SmallVector<Value> all = {exists, counter};
  llvm::append_range(all, carried);
  return all;
}

Trip Trip::of(ValueRange values) { return {values[0], values[1], values.drop_front(2)}; }

Operation *widen(Operation *control, ValueRange operands, TypeRange results) {
  Operation *wider = OpBuilder(control).insert(Operation::create(
      control->getLoc(), control->getName(),
      llvm::to_vector(llvm::concat<Type>(TypeRange(control->getResultTypes()), TypeRange(results))),
      llvm::to_vector(
          llvm::concat<Value>(ValueRange(control->getOperands()), ValueRange(operands))),
      control->getAttrDictionary(), nullptr, {}, control->getNumRegions()));
  for (auto [region, old] : llvm::zip_equal(wider->getRegions(), control->getRegions()))
    region.takeBody(old);
  replaceOperation(control, wider->getResults().drop_back(results.size()));
  return wider;
}

ValueRange carry(Block *body, ValueRange initial) {
  Operation *wider = widen(body->getParentOp(), initial, initial.getTypes());
  Operation *yield = body->getTerminator();
  for (Value value : initial)
    yield->insertOperands(yield->getNumOperands(),
                          body->addArgument(value.getType(), wider->getLoc()));
  return body->getArguments().take_back(initial.size());
}

void passOn(ValueRange carried, ValueRange next) {
  for (auto [name, value] : llvm::zip_equal(carried, next))
    cast<scf::ForOp>(ownerOf(name)).getTiedLoopYieldedValue(cast<BlockArgument>(name))->set(value);
}

Value goesOn(TileBuilder &b, Value counter, Value upperBound, Value step, unsigned count) {
  Type type = step.getType();
  APInt most = APInt::getMaxValue(type.getIntOrFloatBitWidth());
  Value span = b.apply<arith::MulIOp>(step, count);
  if (count > 1)
    span = b.select(b.compare(arith::CmpIPredicate::ugt, step, most.udiv(count).getSExtValue()),
                    b.integer(type, -1), span);
  // Unlike a later counter, the distance to the end cannot overflow.
  return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ugt,
                                       b.createOrFold<arith::SubIOp>(upperBound, counter), span);
}

Lookahead::Lookahead(scf::ForOp loop, Slice slice)
    : upperBound(loop.getUpperBound()), step(loop.getStep()), body(loop.getBody()),
      slice(std::move(slice)) {
  for (BlockArgument carried : loop.getRegionIterArgs())
    if (this->slice.contains(carried))
      needed.push_back(carried);
}

Trip Lookahead::first(TileBuilder &b) const {
  Value start = loop().getLowerBound();
  return {b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, start, upperBound), start,
          llvm::map_to_vector(needed, [&](Value name) {
            return loop().getTiedLoopInit(cast<BlockArgument>(name))->get();
          })};
}

Trip Lookahead::current(TileBuilder &b) const {
  return {b.integer(b.getI1Type(), 1), loop().getInductionVar(), needed};
}

Trip Lookahead::after(TileBuilder &b, const Trip &trip, unsigned count) const {
  Trip later = after(b, trip, b.integer(b.getI32Type(), count));
  later.exists =
      b.createOrFold<arith::AndIOp>(goesOn(b, trip.counter, upperBound, step, count), trip.exists);
  return later;
}

Trip Lookahead::after(TileBuilder &b, const Trip &trip, Value count) const {
  auto countAs = [&](Value like) {
    return b.resize(count, like.getType().getIntOrFloatBitWidth(), false);
  };
  auto advanced = [&](Value start, Value increment) {
    return b.createOrFold<arith::AddIOp>(
        start, b.createOrFold<arith::MulIOp>(increment, countAs(increment)));
  };
  Value rest = b.createOrFold<arith::DivUIOp>(
      b.apply<arith::SubIOp>(b.createOrFold<arith::SubIOp>(upperBound, trip.counter), 1),
      b.apply<arith::MaxUIOp>(step, 1));
  Value comes = b.createOrFold<arith::OrIOp>(
      b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ule, countAs(step), rest),
      b.compare(arith::CmpIPredicate::eq, step, 0));
  Trip later{b.createOrFold<arith::AndIOp>(comes, trip.exists), advanced(trip.counter, step), {}};
  for (auto [name, value] : llvm::zip_equal(needed, trip.carried))
    later.carried.push_back(advanced(value, constantIncrement(loop(), cast<BlockArgument>(name))));
  return later;
}

IRMapping Lookahead::run(TileBuilder &b, Trip &trip) const {
  IRMapping mapping;
  mapping.map(loop().getInductionVar(), trip.counter);
  mapping.map(needed, trip.carried);
  slice.clone(b, *body, mapping, trip.exists);
  for (auto [name, value] : llvm::zip_equal(needed, trip.carried))
    value =
        mapping.lookupOrDefault(loop().getTiedLoopYieldedValue(cast<BlockArgument>(name))->get());
  trip.exists =
      b.createOrFold<arith::AndIOp>(goesOn(b, trip.counter, upperBound, step, 1), trip.exists);
  trip.counter = b.createOrFold<arith::AddIOp>(trip.counter, step);
  return mapping;
}

std::pair<IRMapping, Value> Lookahead::runAhead(TileBuilder &b, unsigned distance,
                                                const Trip &upcoming) const {
  if (slice.canSkipAhead(loop())) {
    Trip trip = after(b, current(b), distance);
    Value exists = trip.exists;
    return {run(b, trip), exists};
  }
  SmallVector<Value> state = carry(body, upcoming.values());
  Trip trip = Trip::of(state);
  attribute::copyLayouts(needed, trip.carried);
  attribute::copyLayouts(needed, loop().getResults().take_back(needed.size()));
  IRMapping mapping = run(b, trip);
  passOn(state, trip.values());
  return {mapping, state.front()};
}

std::pair<SmallVector<Value>, Value> Lookahead::tabulate(TileBuilder &b, unsigned trips,
                                                         Compute compute) const {
  Value lane = carry(body, TileBuilder(loop()).zero(b.getI32Type())).front();
  passOn(lane, b.apply<arith::AndIOp>(b.apply<arith::AddIOp>(lane, trips), lanesInTable - 1));

  // The types of the branch's results are known only once its block is written.
  Region fresh;
  OpBuilder::InsertPoint position = b.saveInsertionPoint();
  b.createBlock(&fresh);
  Trip ofLane = after(b, current(b), b.create<sched::LaneOp>().getResult());
  SmallVector<Value> scalars = compute(run(b, ofLane));
  b.create<scf::YieldOp>(scalars);

  SmallVector<Value> table = carry(body, llvm::map_to_vector(scalars, [&](Value scalar) {
                                     return TileBuilder(loop()).zero(scalar.getType());
                                   }));
  b.restoreInsertionPoint(position);
  auto renewal = b.create<scf::IfOp>(ValueRange(table).getTypes(),
                                     b.compare(arith::CmpIPredicate::eq, lane, 0), true, true);
  attribute::mark(renewal, attribute::renewsTable);
  renewal.getThenRegion().takeBody(fresh);
  OpBuilder::atBlockEnd(renewal.elseBlock()).create<scf::YieldOp>(b.getLoc(), table);
  passOn(table, renewal.getResults());
  return {renewal.getResults(), lane};
}

} // namespace nereid::gpu
