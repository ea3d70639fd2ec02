#include "Gpu/Lower/EngineCopy.h"

#include "Analysis/Views.h"
#include "Gpu/Lower/BoxValues.h"
#include "Gpu/Lower/Buffers.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Layout/SharedLayout.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// The caller tests the remainder, so this need not be right for huge dividends. It has no floats,
/// as those of 64 bits wait for the tensor cores.
Value *likelyQuotient(Code &code, Value *dividend, Value *inverse) {
  auto wide = [&](Value *number) { return code.CreateZExt(number, code.getInt128Ty()); };
  Value *product = code.CreateMul(wide(code.plus(dividend, 1)), wide(inverse));
  return code.CreateTrunc(code.CreateLShr(product, 64), code.getInt32Ty());
}

MapPosition locate(const Context &context, const BoxValues &box, mlir::Value maps, bool loads) {
  Code &code = context.code;
  auto map = maps.getDefiningOp<sched::TensorMapOp>();
  TileSourceValues host = context.launch.tileSource(numberOfMap(maps));
  auto wide = [&](Value *number) { return code.CreateZExt(number, code.getInt64Ty()); };
  auto narrow = [&](Value *number) { return code.CreateTrunc(number, code.getInt32Ty()); };
  unsigned chunk = chunkBytes / map.getElementBytes();

  Value *row = likelyQuotient(code, box.base, host.inversePitch);
  Value *inRow = code.CreateSub(box.base, code.CreateMul(wide(row), host.pitch));
  Value *column = narrow(inRow);
  Value *fits = code.both(code.CreateICmpULT(inRow, host.pitch),
                          code.CreateICmpULT(row, code.getInt32(mapSideLimit)));
  Value *isNarrow = code.CreateICmpULE(code.CreateAdd(column, box.extentAlong), host.rest);
  // The engine cuts a tile off only at the map's edge.
  auto suitsEdge = [&](unsigned axis, Value *start, Value *extent, Value *edge, unsigned unit) {
    Value *end = code.CreateAdd(start, extent);
    Value *needed = narrow(context.values->scalar(box.op.getDemanded()[axis]));
    // A store writes every box that has a live element.
    if (unsigned side = axis == box.op.getAxis() ? map.getBoxWidth() : map.getBoxRows(); !loads)
      needed = code.CreateAnd(code.plus(needed, side - 1), ~(side - 1));
    return code.both(
        code.CreateICmpULE(end, edge),
        code.either(code.CreateICmpULE(needed, extent),
                    code.both(code.CreateICmpEQ(end, edge), isMultiple(code, end, unit))));
  };
  // A store writes whole chunks.
  fits = code.both(fits, suitsEdge(box.op.getAxis(), column, box.extentAlong,
                                   code.choose(isNarrow, host.rest, narrow(host.pitch)),
                                   loads ? 1 : chunk));
  fits = code.both(
      fits, suitsEdge(1 - box.op.getAxis(), row, box.extentAcross,
                      code.CreateAdd(host.rows, code.CreateZExt(isNarrow, code.getInt32Ty())), 1));
  if (map.getTransposes())
    std::swap(row, column);
  fits = code.both(fits, isMultiple(code, column, chunk));
  column =
      code.CreateOr(column, code.choose(isNarrow, code.getInt32(mapSideLimit), code.getInt32(0)));

  // An empty tile lies beyond any map.
  column = code.choose(box.isEmpty, code.getInt32(0), code.choose(fits, column, code.getInt32(-1)));
  Value *hasMap =
      code.both(code.CreateICmpEQ(box.strideAcross, host.pitch), code.CreateIsNotNeg(host.pitch));
  return {code.choose(code.both(box.isSound, hasMap), column, code.getInt32(-1)),
          code.choose(box.isEmpty, code.getInt32(mapSideLimit), row)};
}

} // namespace

Value *MapPosition::tensorMap(const Context &context, mlir::Value map) const {
  using launch_block::TileSourceSlots;
  Code &code = context.code;
  return code.advance(context.launch.tileSource(numberOfMap(map)).wideMap,
                      code.times(code.CreateLShr(column, Log2_32(mapSideLimit)),
                                 offsetof(TileSourceSlots, narrowMap)));
}

Registers MapPosition::coordinates(Code &code, Value *left, Value *top) const {
  return {code.CreateAdd(code.CreateAnd(column, mapSideLimit - 1), left), code.CreateAdd(row, top)};
}

unsigned numberOfMap(mlir::Value map) {
  auto all = map.getParentBlock()->getOps<sched::TensorMapOp>();
  return std::distance(all.begin(), find(all, map.getDefiningOp<sched::TensorMapOp>()));
}

void emitLocate(const Context &context, sched::LocateOp op) {
  auto [column, row] =
      locate(context, BoxValues(context, op.getBox()), op.getMap(), !op.getStores());
  Registers position = {column, row};
  if (op->hasAttr(attribute::pinned))
    position = ptx::pin(context.code, position);
  for (auto [result, value] : zip_equal(op.getResults(), position))
    context.values->define(result, value);
}

/// The rows and the columns of a tile that the engine brings: whole boxes, but none of padding.
static std::pair<unsigned, unsigned> loadedSides(sched::TensorMapOp map, unsigned rows,
                                                 unsigned columns) {
  if (!map->hasAttr(attribute::liveRows))
    return {rows, columns};
  return {alignTo(attribute::number(map, attribute::liveRows), map.getBoxRows()),
          alignTo(attribute::number(map, attribute::liveColumns), map.getBoxWidth())};
}

static std::pair<unsigned, unsigned> loadedSides(mlir::Value place, mlir::Value maps) {
  auto type = cast<sched::PlaceType>(place.getType());
  return loadedSides(maps.getDefiningOp<sched::TensorMapOp>(),
                     type.getTile().getDimSize(1 - type.getAxis()),
                     type.getTile().getDimSize(type.getAxis()));
}

void emitPrefetchBoxes(const Context &context, sched::PrefetchBoxesOp prefetch) {
  Code &code = context.code;
  auto map = prefetch.getMap().getDefiningOp<sched::TensorMapOp>();
  unsigned number = numberOfMap(map);
  TileSourceValues host = context.launch.tileSource(number);
  auto ask = [&] {
    Value *start = context.values->scalar(prefetch.getStart());
    Value *row = likelyQuotient(code, start, host.inversePitch);
    Value *column =
        code.CreateSub(code.CreateTrunc(start, row->getType()),
                       code.CreateMul(row, code.CreateTrunc(host.pitch, row->getType())));
    Value *distance = code.CreateBinaryIntrinsic(
        Intrinsic::abs, code.CreateSub(context.values->scalar(prefetch.getNext()), start),
        code.getFalse());
    Value *goesDown = code.CreateICmpUGE(distance, host.pitch);
    Value *rowLimit = host.rows, *columnLimit = code.CreateTrunc(host.pitch, row->getType());
    unsigned height = prefetch.getRows(), width = prefetch.getColumns();
    if (map.getTransposes()) {
      std::swap(row, column);
      std::swap(rowLimit, columnLimit);
      std::swap(height, width);
      goesDown = code.CreateNot(goesDown);
    }
    auto [rows, columns] = loadedSides(map, height, width);
    Value *aside = context.values->scalar(prefetch.getAside());
    row = code.choose(goesDown, row, code.CreateAdd(row, code.times(aside, rows)));
    column = code.choose(goesDown, code.CreateAdd(column, code.times(aside, columns)), column);
    // The engine takes only whole chunks.
    column = code.CreateAnd(column, ~(chunkBytes / map.getElementBytes() - 1));
    code.branch(
        code.both(code.CreateICmpULT(row, rowLimit), code.CreateICmpULT(column, columnLimit)), [&] {
          for (unsigned top = 0; top < rows; top += map.getBoxRows())
            for (unsigned left = 0; left < columns; left += map.getBoxWidth())
              ptx::prefetchBox(code, host.wideMap, {code.plus(column, left), code.plus(row, top)});
        });
  };
  // The first warp is busy with the rings.
  unsigned warp = (1 + number) % context.schedule.warps;
  code.branch(
      code.CreateICmpEQ(context.team->firstInWarp,
                        code.getInt32(warp * context.schedule.target.warpSize())),
      [&] { code.branch(code.both(ptx::elect(code), code.CreateIsNotNeg(host.pitch)), ask); });
}

/// Of several `blocks` that need the same tile, each brings its share of the boxes to all.
static void loadTile(const Context &context, mlir::Value place, mlir::Value maps,
                     const MapPosition &position, Value *barrier, unsigned blocks, unsigned rank) {
  Code &code = context.code;
  auto map = maps.getDefiningOp<sched::TensorMapOp>();
  auto type = cast<sched::PlaceType>(place.getType());
  LinearMap along = axisMap(type.getTile().getShape(), type.getAxis());
  LinearMap across = axisMap(type.getTile().getShape(), 1 - type.getAxis());
  auto [rows, columns] = loadedSides(place, maps);
  unsigned box = 0;
  for (unsigned top = 0; top < rows; top += map.getBoxRows())
    for (unsigned left = 0; left < columns; left += map.getBoxWidth())
      if (box++ % blocks == rank)
        ptx::loadBox(code, context.schedule.target,
                     code.advance(context.values->scalar(place),
                                  packingOf(type)(addressMap(type)(along(left) | across(top)))),
                     position.tensorMap(context, maps),
                     position.coordinates(code, code.getInt32(left), code.getInt32(top)), barrier,
                     map.getEvictsFirst(), blocks);
}

void emitLoadBoxes(const Context &context, sched::LoadBoxesOp load) {
  Code &code = context.code;
  auto get = [&](mlir::Value scalar) { return context.values->scalar(scalar); };
  Value *full =
      Buffers::barrier(context, load.getRing(), get(load.getSlot()), Buffers::Barrier::Full);
  unsigned bytes = 0;
  for (auto [place, map] : zip_equal(load.getPlaces(), load.getMaps())) {
    auto [rows, columns] = loadedSides(place, map);
    bytes += rows * columns * map.getDefiningOp<sched::TensorMapOp>().getElementBytes();
  }
  code.branch(code.CreateIsNull(context.team->firstInWarp), [&] {
    code.branch(ptx::elect(code), [&] {
      (load.getPublishes() ? ptx::arriveExpecting : ptx::expectBytes)(code, full, bytes);
      for (auto [number, place, map, column, row] :
           enumerate(load.getPlaces(), load.getMaps(), load.getColumns(), load.getRows())) {
        auto loadFor = [&](unsigned blocks, unsigned rank) {
          loadTile(context, place, map, {get(column), get(row)}, full, blocks, rank);
        };
        auto loadAlone = [&] { loadFor(1, 0); };
        auto loadShare = [&] {
          code.branch(
              context.launch.leadsPair(), [&] { loadFor(blocksInPair, 0); },
              [&] { loadFor(blocksInPair, 1); });
        };
        if (load.getMulticast().empty())
          loadAlone();
        else
          code.branch(get(load.getMulticast()[number]), loadShare, loadAlone);
      }
      if (load.getPublishes() && Buffers::allPublish(load.getRing()))
        ptx::arriveFor(code, full, context.team->size() - 1);
    });
  });
}

} // namespace nereid::gpu
