#include "Gpu/Plan/Plan.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

void annotateBatch(Builder &builder, const Batch &batch, StringRef way, unsigned depth) {
  for (const Staged &load : batch.tiles) {
    load.op()->setAttr("gpu.staged", builder.getStringAttr(way));
    load.op()->setAttr("gpu.stages", builder.getI32IntegerAttr(depth));
    load.op()->setAttr("gpu.shared", attribute::of(builder.getContext(), load.address()));
  }
}

} // namespace

void annotate(const Plan &plan) {
  tt::FuncOp function = plan.function;
  Builder builder(function);
  function->setAttr("gpu.target", builder.getStringAttr(plan.target.name));
  function->setAttr("gpu.warps", builder.getI32IntegerAttr(plan.warps));
  for (const auto &[dot, product] : plan.products) {
    constexpr std::array units = {"fma", "warp", "warp_group"};
    dot->setAttr("gpu.unit", builder.getStringAttr(units.at(static_cast<size_t>(product.unit))));
    if (product.staysInFlight)
      dot->setAttr("gpu.in_flight", builder.getUnitAttr());
  }
  for (const auto &[op, store] : plan.slabStores)
    op->setAttr("gpu.slabs", builder.getStringAttr(store.tile.source ? "copy_engine" : "threads"));
  for (const Pipeline &pipeline : llvm::make_second_range(plan.pipelines))
    annotateBatch(builder, pipeline.batch, "threads", pipeline.depth);
  for (Operation *op : llvm::make_first_range(plan.skewed))
    op->setAttr("gpu.skewed", builder.getUnitAttr());
  for (const auto &[loop, preload] : plan.preloads)
    loop->setAttr("gpu.preloaded_trips", builder.getI32IntegerAttr(preload.trips));
  if (plan.isPersistent())
    function->setAttr("gpu.persistent", builder.getUnitAttr());
  if (!plan.producer)
    return;
  function->setAttr("gpu.producer_warps", builder.getI32IntegerAttr(plan.producer->warps));

  for (const Delivery &delivery : plan.producer->deliveries)
    annotateBatch(builder, delivery.batch, "copy_engine",
                  plan.producer->rings[delivery.ring].depth);
}

} // namespace nereid::gpu
