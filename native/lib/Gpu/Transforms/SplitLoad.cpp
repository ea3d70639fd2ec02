#include "Gpu/Transforms/SplitLoad.h"

#include "Analysis/Views.h"
#include "Dialect/TileBuilder.h"

using namespace mlir;

namespace nereid::gpu {

sched::StartLoadOp splitLoad(mem::LoadOp load, Value box) {
  TileBuilder b(load);
  auto start =
      b.create<sched::StartLoadOp>(load.getArgument(), load.getOffset(), load.getMask(),
                                   load.getOther(), b.integer(b.getI1Type(), 1), box, ValueRange(),
                                   load.getCache(), load.getEvict(), false, load.getAmong());
  attribute::inherit(load, start);
  auto finish = b.create<sched::FinishLoadOp>(
      load.getType(), start, attribute::number(load, attribute::repeats), box != nullptr);
  for (StringRef name : {attribute::threads, attribute::vector})
    finish->setAttr(name, load->getAttr(name));
  attribute::copyLayouts(load->getResults(), finish->getResults());
  replaceOperation(load, finish->getResults());
  return start;
}

unsigned registersLoaded(const Schedule &schedule, mem::AccessOpInterface load) {
  constexpr unsigned registerBytes = 4;
  constexpr unsigned addressRegisters = 2;
  size_t vectorBits = attribute::map(load, attribute::vector).value().size();
  Layout layout = Layout{schedule.threadsOf(load), indexBits(load.getOffset())}.without(
      attribute::number(load, attribute::repeats));
  return std::max(layout.registerCount() >> vectorBits, 1U) *
         std::max((accessBytes(load) << vectorBits) / registerBytes, addressRegisters);
}

} // namespace nereid::gpu
