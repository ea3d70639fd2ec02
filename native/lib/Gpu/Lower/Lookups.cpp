// Operations in which data picks an element. Both go through shared memory.

#include "Analysis/Views.h"
#include "Gpu/Lower/Operations.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// An index as an i32, or 0 if it is outside `size`, and whether it is inside.
std::pair<Value *, Value *> confine(Code &code, Value *index, uint64_t size) {
  index = code.CreateIntCast(index, code.getInt64Ty(), !index->getType()->isIntegerTy(1));
  Value *isInside = code.CreateICmpULT(index, code.getInt64(size));
  return {code.choose(isInside, code.CreateTrunc(index, code.getInt32Ty()), code.getInt32(0)),
          isInside};
}

SharedTile rowMajor(const Context &context, const Scratch &scratch, mlir::Value tile) {
  return {scratch.address(), LinearMap::shift(indexWidth(tile), Log2_32(elementBytes(tile))),
          context.elements.typeOf(tile.getType())};
}

uint64_t tileBytes(mlir::Value tile) { return uint64_t{elementBytes(tile)} << indexWidth(tile); }

} // namespace

void emitGather(const Context &context, tt::GatherOp gather) {
  Code &code = context.code;
  Team &team = *context.team;
  mlir::Value source = gather.getSrc();
  Held table = context.values->in(source, context.schedule.naturalLayout(source).threads);
  Held result = context.values->in(gather.getIndices(), context.schedule.layoutOf(gather).threads);

  Scratch scratch(team, tileBytes(source));
  SharedTile shared = rowMajor(context, scratch, source);
  shared.write(team, table.layout, table.registers);
  team.sync();

  LinearMap along = axisMap(source, gather.getAxis());
  LinearMap toSource = LinearMap::spread(indexBits(source) & ~along.reach())
                           .after(LinearMap::squeeze(indexBits(gather) &
                                                     ~axisMap(gather, gather.getAxis()).reach()));
  for (auto [offset, element] : zip_equal(result.layout.offsets(), result.registers)) {
    auto [picked, isInside] = confine(code, element, uint64_t{1} << along.size());
    Value *from =
        code.advance(shared.pointer(team, toSource.after(result.layout.threads), toSource(offset)),
                     team.apply(shared.address.after(along), picked));
    element = code.choose(
        isInside,
        code.unpack(loadShared(*context.team, from, elementBytes(source)), shared.element).front(),
        Constant::getNullValue(shared.element));
  }
  context.values->define(gather, result.registers);
}

void emitHistogram(const Context &context, tt::HistogramOp histogram) {
  Code &code = context.code;
  Team &team = *context.team;
  LinearMap threads = context.schedule.naturalLayout(histogram.getSrc()).threads;
  Registers samples = context.values->in(histogram.getSrc(), threads).registers;
  Registers mask = histogram.getMask() ? context.values->in(histogram.getMask(), threads).registers
                                       : Registers(samples.size(), code.getTrue());

  Scratch scratch(team, tileBytes(histogram));
  SharedTile counts = rowMajor(context, scratch, histogram);
  Layout layout = context.schedule.layoutOf(histogram);
  counts.write(team, layout, Registers(layout.registerCount(), code.getInt32(0)));
  team.sync();
  for (auto [sample, counted] : zip_equal(samples, mask)) {
    auto [bin, isInside] = confine(code, sample, uint64_t{1} << indexWidth(histogram));
    code.branch(code.both(code.both(isInside, counted), team.owns(threads)), [&] {
      code.CreateAtomicRMW(
          AtomicRMWInst::Add, code.advance(counts.base, team.apply(counts.address, bin)),
          code.getInt32(1), Align(4), AtomicOrdering::Monotonic, team.machine.programScope());
    });
  }
  team.sync();
  context.values->define(histogram, counts.read(team, layout.threads, layout.offsets()));
}

} // namespace nereid::gpu
