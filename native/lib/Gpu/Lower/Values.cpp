#include "Gpu/Lower/Values.h"

#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Gpu/Lower/Division.h"
#include "Gpu/Lower/Masks.h"
#include "Gpu/Schedule/SharedTiles.h"
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <numbers>

using namespace llvm;

namespace nereid::gpu {

/// Whether the hardware does it to two 16-bit floats at once.
static bool worksOnPairs(mlir::Operation *op) {
  namespace arith = mlir::arith;
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::MaximumFOp, arith::MinimumFOp,
             arith::MaxNumFOp, arith::MinNumFOp, arith::TruncFOp, arith::SIToFPOp,
             mlir::math::FmaOp>(op) &&
         elementBytes(op->getResult(0)) == 2;
}

/// Tensor cores take neighbours along the depth in one word, which for a dot's second operand are
/// not neighbours in the tile's index.
static uint32_t depthBit(mlir::Value tile) {
  while (tile.hasOneUse()) {
    mlir::Operation *user = *tile.user_begin();
    if (auto dot = dyn_cast<tt::DotOp>(user); dot && dot.getB() == tile)
      return axisMap(tile, shapeOf(tile).size() - 2)[0];
    if (!ElementEmitter::isElementwise(user))
      break;
    tile = user->getResult(0);
  }
  return 0;
}

static Value *flushedExponential(Code &code, mlir::Operation *op, Value *exponent) {
  if (isa<mlir::math::ExpOp>(op))
    exponent = code.CreateFMul(exponent, ConstantFP::get(code.getFloatTy(), std::numbers::log2e));
  return code.CreateIntrinsic(Intrinsic::nvvm_ex2_approx_ftz_f, {exponent});
}

void Values::define(mlir::Value value, ArrayRef<Value *> registers) {
  definitions[value].assign(registers.begin(), registers.end());
}

void Values::define(mlir::Value value, const Held &tile) {
  if (!isTile(value))
    return define(value, tile.registers);
  Layout layout = schedule.layoutOf(value);
  define(value, pick(value, tile, layout.threads).as(layout).registers);
}

void Values::convert(sched::ConvertOp op) {
  mlir::Value source = op.getSource();
  uint32_t alike = schedule.coalescing().constantBits(source);
  Held tile{schedule.layoutOf(source), definition(source)};
  Layout layout = schedule.layoutOf(op);
  define(op, exchange(team, tile.as(tile.layout.without(alike)), layout.without(alike).threads)
                 .as(layout)
                 .registers);
}

Held Values::pick(mlir::Value value, const Held &tile, const LinearMap &threads) {
  uint32_t alike = schedule.coalescing().constantBits(value);
  return dropCopies(team, tile.as(tile.layout.without(alike)),
                    Layout{threads}.without(alike).threads);
}

const Registers &Values::definition(mlir::Value value) const {
  auto found = definitions.find(value);
  if (found != definitions.end())
    return found->second;
  if (outer == nullptr)
    report_fatal_error("a value is used before the GPU back end has defined it");
  return outer->definition(value);
}

std::optional<SharedTile> Values::inShared(mlir::Value tile) const {
  View view = resolveViews(tile);
  auto read = view.source.getDefiningOp<sched::ReadOp>();
  if (!read || view.offset != 0)
    return std::nullopt;
  SharedTile shared = placed(read.getPlace());
  shared.address = shared.address.after(view.map);
  return shared;
}

SharedTile Values::placed(mlir::TypedValue<sched::PlaceType> place) const {
  return {scalar(place), addressMap(place.getType()), elements.typeOf(place.getType().getTile()),
          packingOf(place.getType())};
}

Held Values::in(mlir::Value value, const LinearMap &threads) {
  Layout layout{threads, indexBits(value)};
  return {layout, at(value, threads, layout.offsets())};
}

Registers Values::at(mlir::Value value, const LinearMap &threads, ArrayRef<uint32_t> offsets) {
  if (!isTile(value))
    return Registers(offsets.size(), scalar(value));
  if (std::optional<View> view = viewOf(value))
    return at(view->source, view->map.after(threads), map_to_vector(offsets, [&](uint32_t offset) {
                return view->map(offset) ^ view->offset;
              }));

  // What is the same for a whole vector, as masks mostly are, is worked out once.
  uint32_t alike = schedule.coalescing().constantBits(value);
  if (any_of(offsets, [&](uint32_t offset) { return (offset & alike) != 0; }))
    return at(value, threads,
              map_to_vector(offsets, [&](uint32_t offset) { return offset & ~alike; }));

  // Code that only some threads run counts on finding here what all of them got before.
  Known &have = known[{value.getAsOpaquePointer(), threads}];
  SmallSetVector<uint32_t, 8> missing;
  for (uint32_t offset : offsets)
    if (!have.contains(offset) || !team.code.isOpen(have[offset].second))
      missing.insert(offset);
  auto remember = [&](ArrayRef<uint32_t> found, ArrayRef<Value *> registers) {
    for (auto [offset, element] : zip_equal(found, registers))
      have[offset] = {element, team.code.scope()};
  };
  if (std::optional<SharedTile> tile = inShared(value); tile && !missing.empty()) {
    remember(missing.getArrayRef(), tile->read(team, threads, missing.getArrayRef()));
  } else if (!missing.empty() && !schedule.isHeld(value)) {
    remember(missing.getArrayRef(), compute(value.getDefiningOp(), threads, missing.getArrayRef()));
  } else if (!missing.empty()) {
    Held tile = pick(value, {schedule.layoutOf(value), definition(value)}, threads);
    remember(tile.layout.offsets(), tile.registers);
  }
  return map_to_vector(offsets, [&](uint32_t offset) { return have[offset].first; });
}

Registers Values::compute(mlir::Operation *op, const LinearMap &threads,
                          ArrayRef<uint32_t> offsets) {
  if (auto range = dyn_cast<tt::MakeRangeOp>(op)) {
    Value *own = team.apply(threads);
    return map_to_vector(offsets, [&](uint32_t offset) {
      return team.code.plus(own, static_cast<int32_t>(range.getStart() + offset));
    });
  }
  if (auto pairs = dyn_cast<tt::JoinOp>(op))
    return join(pairs, threads, offsets);
  if (auto lookup = dyn_cast<sched::LookupOp>(op))
    return lookUp(lookup, threads, offsets);
  if (auto compare = dyn_cast<mlir::arith::CmpIOp>(op))
    if (std::optional<Registers> mask = compareWithRoom(*this, schedule, compare, threads, offsets))
      return *mask;
  auto operands = map_to_vector<3>(
      op->getOperands(), [&](mlir::Value operand) { return at(operand, threads, offsets); });
  return elementwise(op, operands, offsets);
}

Registers Values::lookUp(sched::LookupOp op, const LinearMap &threads, ArrayRef<uint32_t> offsets) {
  Code &code = team.code;
  unsigned argument = *op.getKnownArgument();
  unsigned bytes = accessBytes(op);
  Value *start = code.CreateIntToPtr(launch.address(argument), code.getPtrTy(globalAddressSpace));
  Value *length = code.CreateLShr(launch.lengthInBytes(argument), Log2_32(bytes));
  Registers loaded;
  for (auto [index, isWanted, other] :
       zip_equal(at(op.getOffset(), threads, offsets), at(op.getMask(), threads, offsets),
                 at(op.getOther(), threads, offsets))) {
    Value *fails = schedule.checks(op) ? code.both(isWanted, code.CreateICmpUGE(index, length))
                                       : code.getFalse();
    launch.reportFault(fails, op, code.getInt32(argument), index);
    Registers words = team.machine.load(
        code.advance(start, code.times(index, bytes)), code.both(isWanted, code.CreateNot(fails)),
        code.pack(code.choose(fails, Constant::getNullValue(other->getType()), other)),
        {.isReadOnly = true});
    loaded.push_back(code.unpack(words, other->getType()).front());
  }
  return loaded;
}

Registers Values::join(tt::JoinOp op, const LinearMap &threads, ArrayRef<uint32_t> offsets) {
  LinearMap halve = LinearMap::squeeze(indexBits(op.getResult()) & ~1U);
  SmallVector<uint32_t> halved = map_to_vector(offsets, halve);
  Registers left = at(op.getLhs(), halve.after(threads), halved);
  Registers right = at(op.getRhs(), halve.after(threads), halved);
  Value *threadIsLeft = team.lacks(threads.inverse()(1));
  for (auto [offset, element, other] : zip_equal(offsets, left, right))
    element = offset % 2 != 0 ? other : team.code.choose(threadIsLeft, element, other);
  return left;
}

Registers Values::elementwise(mlir::Operation *op, ArrayRef<Registers> operands,
                              ArrayRef<uint32_t> offsets) {
  Code &code = team.code;
  size_t count = offsets.size();
  Registers results(count);
  if (op->hasAttr(proven::natural)) {
    for (size_t place = 0; place < count; ++place)
      results[place] = divideNaturals(code, launch, op, operands[0][place], operands[1][place]);
    return results;
  }
  if (op->hasAttr(attribute::flushes))
    return map_to_vector(operands[0], [&](Value *x) { return flushedExponential(code, op, x); });
  if (count % 2 != 0 || !worksOnPairs(op) || team.target.capability < 80) {
    for (size_t place = 0; place < count; ++place)
      results[place] = elements.emit(
          op, map_to_vector<3>(operands, [&](const Registers &all) { return all[place]; }));
    return results;
  }
  size_t apart = find(offsets, offsets.front() ^ depthBit(op->getResult(0))) - offsets.begin();
  if (apart == 0 || count % (2 * apart) != 0)
    apart = 1;
  for (size_t place = 0; place < count; ++place) {
    if (results[place] != nullptr)
      continue;
    Value *pair = elements.emit(op, map_to_vector<3>(operands, [&](const Registers &all) {
                                  return code.CreateInsertElement(
                                      code.CreateVectorSplat(2, all[place]), all[place + apart], 1);
                                }));
    // LLVM would round each by itself, if they are widened again.
    if (isa<mlir::arith::TruncFOp>(op) && all_of(op->getUsers(), IsaPred<mlir::arith::ExtFOp>))
      pair = code.CreateBitCast(team.machine.opaque(code.CreateBitCast(pair, code.getInt32Ty())),
                                pair->getType());
    for (uint64_t half : {0, 1})
      results[place + half * apart] = code.CreateExtractElement(pair, half);
  }
  return results;
}

} // namespace nereid::gpu
