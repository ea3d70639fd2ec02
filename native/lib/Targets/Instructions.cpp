#include "Targets/Instructions.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace nereid::ptx {
namespace {

std::string matrixShape(size_t count, bool transposed) {
  return formatv(".sync.aligned.m8n8.x{0}{1}.shared.b16", count, transposed ? ".trans" : "");
}

Value *inBlock(Builder &builder, Value *rank, Value *shared) {
  return Ptx(builder, "mapa.shared::cluster.u32")
      .result(builder.getInt32Ty())
      .operand(builder.CreatePtrToInt(shared, builder.getInt32Ty()))
      .operand(rank)
      .emitPure()
      .front();
}

} // namespace

void copyAsync(Builder &builder, Value *shared, Value *global, unsigned bytes, Value *sourceBytes,
               Value *condition) {
  // It takes no eviction hint: with one, some assemblers make an illegal instruction of it.
  Ptx(builder, bytes == 16 ? "cp.async.cg.shared.global" : "cp.async.ca.shared.global")
      .address(shared)
      .address(global)
      .literal(Twine(bytes))
      .operand(sourceBytes)
      .when(condition)
      .emit();
}

void commitCopies(Builder &builder) { Ptx(builder, "cp.async.commit_group").emit(); }

void waitForCopies(Builder &builder, unsigned pendingGroups) {
  Ptx(builder, "cp.async.wait_group").literal(Twine(pendingGroups)).emit();
}

Registers loadMatrices(Builder &builder, Value *row, unsigned count, bool transposed) {
  return Ptx(builder, "ldmatrix" + matrixShape(count, transposed))
      .results(builder.getInt32Ty(), count)
      .address(row)
      .emit();
}

void storeMatrices(Builder &builder, Value *row, ArrayRef<Value *> words, bool transposed) {
  Ptx(builder, "stmatrix" + matrixShape(words.size(), transposed))
      .address(row)
      .vector(words)
      .emit();
}

void initBarrier(Builder &builder, Value *barrier, unsigned arrivals) {
  Ptx(builder, "mbarrier.init.shared::cta.b64").address(barrier).literal(Twine(arrivals)).emit();
}

void arrive(Builder &builder, Value *barrier, Value *condition) {
  Ptx(builder, "mbarrier.arrive.shared::cta.b64")
      .literal("_")
      .address(barrier)
      .when(condition)
      .emit();
}

void arriveFor(Builder &builder, Value *barrier, unsigned threads) {
  Ptx(builder, "mbarrier.arrive.shared::cta.b64")
      .literal("_")
      .address(barrier)
      .literal(Twine(threads))
      .emit();
}

void arriveAfterCopies(Builder &builder, Value *barrier) {
  Ptx(builder, "cp.async.mbarrier.arrive.noinc.shared::cta.b64").address(barrier).emit();
}

void expectBytes(Builder &builder, Value *barrier, unsigned bytes) {
  Ptx(builder, "mbarrier.expect_tx.relaxed.cta.shared::cta.b64")
      .address(barrier)
      .literal(Twine(bytes))
      .emit();
}

void arriveExpecting(Builder &builder, Value *barrier, unsigned bytes) {
  Ptx(builder, "mbarrier.arrive.expect_tx.shared::cta.b64")
      .literal("_")
      .address(barrier)
      .literal(Twine(bytes))
      .emit();
}

void waitForPhase(Builder &builder, Value *barrier, Value *parity) {
  Function *function = builder.GetInsertBlock()->getParent();
  BasicBlock *again = BasicBlock::Create(builder.getContext(), "wait", function);
  BasicBlock *done = BasicBlock::Create(builder.getContext(), "arrived", function);
  builder.CreateBr(again);
  builder.SetInsertPoint(again);
  Registers arrived = Ptx(builder, "mbarrier.try_wait.parity.shared::cta.b64")
                          .result(builder.getInt1Ty())
                          .address(barrier)
                          .operand(parity)
                          .emit();
  builder.CreateCondBr(arrived.front(), done, again);
  builder.SetInsertPoint(done);
}

void requireClusters(Function &kernel, unsigned blocks) {
  kernel.addFnAttr("nvvm.cluster_dim", std::to_string(blocks) + ",1,1");
}

void syncCluster(Builder &builder) {
  Ptx(builder, "barrier.cluster.arrive").emit();
  Ptx(builder, "barrier.cluster.wait").emit();
}

void meetCluster(Builder &builder) {
  Ptx(builder, "barrier.cluster.arrive.relaxed").emit();
  Ptx(builder, "barrier.cluster.wait").emit();
}

void shareBarriers(Builder &builder) {
  Ptx(builder, "fence.mbarrier_init.release.cluster").emit();
  meetCluster(builder);
}

void arriveInBlock(Builder &builder, Value *rank, Value *barrier, Value *condition) {
  Ptx(builder, "mbarrier.arrive.shared::cluster.b64")
      .literal("_")
      .address(inBlock(builder, rank, barrier))
      .when(condition)
      .emit();
}

Value *loadFromFirstBlock(Builder &builder, Value *word) {
  return Ptx(builder, "ld.shared::cluster.b32")
      .result(builder.getInt32Ty())
      .address(inBlock(builder, builder.getInt32(0), word))
      .emit()
      .front();
}

Value *readLane(Builder &builder, Value *word, Value *lane) {
  return builder.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                                 {builder.getInt32(~0U), word, lane, builder.getInt32(31)});
}

Value *ballot(Builder &builder, Value *condition) {
  return builder.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync,
                                 {builder.getInt32(~0U), condition});
}

Value *anyInWarp(Builder &builder, Value *condition) {
  return builder.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync, {builder.getInt32(~0U), condition});
}

void syncRoles(Builder &builder, unsigned threads) {
  Ptx(builder, "barrier.sync").literal("0").literal(Twine(threads)).emit();
}

void arriveAtBarrier(Builder &builder, unsigned number, unsigned threads) {
  Ptx(builder, "bar.arrive").literal(Twine(number)).literal(Twine(threads)).emit();
}

Value *anyAtBarrier(Builder &builder, unsigned number, unsigned threads, Value *condition) {
  Value *any = Ptx(builder, "bar.red.or.pred")
                   .result(builder.getInt1Ty())
                   .literal(Twine(number))
                   .literal(Twine(threads))
                   .operand(condition)
                   .emit()
                   .front();
  return anyInWarp(builder, any);
}

Value *elect(Builder &builder) {
  return builder.CreateExtractValue(
      builder.CreateIntrinsic(Intrinsic::nvvm_elect_sync, {builder.getInt32(~0U)}), 1);
}

void fenceAsyncProxy(Builder &builder) { Ptx(builder, "fence.proxy.async.shared::cta").emit(); }

void exitIf(Builder &builder, Value *condition) { Ptx(builder, "exit").when(condition).emit(); }

void admitNextLaunch(Builder &builder, Value *condition) {
  Ptx(builder, "griddepcontrol.launch_dependents").when(condition).emit();
}

void waitForEarlierLaunch(Builder &builder) { Ptx(builder, "griddepcontrol.wait").emit(); }

void keepOrder(Builder &builder) { Ptx(builder, "pmevent").literal("0").emit(); }

void prefetch(Builder &builder, Value *address, Value *condition) {
  Ptx(builder, "prefetch.global.L2").address(address).when(condition).emit();
}

void prefetchTensorMap(Builder &builder, Value *map) {
  Ptx(builder, "prefetch.tensormap").address(map).emit();
}

void prefetchBox(Builder &builder, Value *map, ArrayRef<Value *> coordinates) {
  Ptx(builder, "cp.async.bulk.prefetch.tensor.2d.L2.global").address(map, coordinates).emit();
}

void loadBox(Builder &builder, const Target &target, Value *shared, Value *map,
             ArrayRef<Value *> coordinates, Value *barrier, bool evictsFirst, unsigned blocks) {
  // Older PTX has only the form for clusters, which costs later chips a test and a call.
  Ptx load(builder,
           formatv("cp.async.bulk.tensor.2d.shared::{0}.global.mbarrier::complete_tx::bytes{1}{2}",
                   target.capability >= 100 ? "cta" : "cluster",
                   blocks > 1 ? ".multicast::cluster" : "", evictsFirst ? ".L2::cache_hint" : ""));
  load.address(shared).address(map, coordinates).address(barrier);
  if (blocks > 1)
    load.operand(builder.getInt16((1U << blocks) - 1));
  if (evictsFirst)
    load.operand(Ptx(builder, "createpolicy.fractional.L2::evict_first.b64")
                     .result(builder.getInt64Ty())
                     .emitPure()
                     .front());
  load.emit();
}

void storeBox(Builder &builder, Value *shared, Value *map, ArrayRef<Value *> coordinates) {
  Ptx(builder, "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group")
      .address(map, coordinates)
      .address(shared)
      .emit();
  Ptx(builder, "cp.async.bulk.commit_group").emit();
}

void waitForStoredBoxes(Builder &builder, unsigned pending) {
  Ptx(builder, "cp.async.bulk.wait_group.read").literal(Twine(pending)).emit();
}

void finishStoredBoxes(Builder &builder) {
  Ptx(builder, "cp.async.bulk.wait_group").literal("0").emit();
  Ptx(builder, "fence.proxy.async").emit();
}

void setRegisterLimit(Builder &builder, unsigned registers, bool raises) {
  Ptx(builder, Twine("setmaxnreg.") + (raises ? "inc" : "dec") + ".sync.aligned.u32")
      .literal(Twine(registers))
      .emit();
}

Value *describeMatrix(Builder &builder, Value *shared, unsigned offset, unsigned leading,
                      unsigned swizzle) {
  // Distances count in 16 bytes. Groups of eight rows follow one another without a gap.
  uint64_t mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : 3;
  uint64_t high = mode << 62 | uint64_t{8 * swizzle / 16} << 32;
  Value *start = builder.CreateAnd(
      builder.CreateLShr(builder.CreatePtrToInt(shared, builder.getInt32Ty()), 4), 0x3FFF);
  Value *low = builder.CreateAdd(start, builder.getInt32(offset / 16 + (leading / 16 << 16)));
  return builder.CreateOr(builder.CreateZExt(low, builder.getInt64Ty()), high);
}

Registers multiplyInGroup(Builder &builder, const GroupProduct &product,
                          ArrayRef<Value *> accumulator) {
  bool isInteger = product.type == "s8";
  Ptx instruction(builder,
                  formatv("wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{3}", product.columns,
                          product.depth, isInteger ? "s32" : "f32", product.type));
  if (accumulator.empty())
    instruction.results(isInteger ? builder.getInt32Ty() : builder.getFloatTy(),
                        product.columns / 2);
  else
    instruction.updates(accumulator);
  bool leftIsShared = product.left.size() == 1;
  if (leftIsShared)
    instruction.operand(product.left.front());
  else
    instruction.vector(product.left);
  instruction.operand(product.right).literal(accumulator.empty() ? "0" : "1");
  if (!isInteger)
    instruction.literal("1").literal("1");
  if (product.type.ends_with("f16")) {
    if (leftIsShared)
      instruction.literal(product.leftTransposed ? "1" : "0");
    instruction.literal(product.rightTransposed ? "1" : "0");
  }
  return instruction.emit();
}

Registers pin(Builder &builder, ArrayRef<Value *> values) {
  return values.empty() ? Registers() : Ptx(builder, "").updates(values, false).emit();
}

void beginProducts(Builder &builder) { Ptx(builder, "wgmma.fence.sync.aligned").emit(); }

void commitProducts(Builder &builder) { Ptx(builder, "wgmma.commit_group.sync.aligned").emit(); }

Registers waitForProducts(Builder &builder, unsigned pendingGroups, ArrayRef<Value *> results) {
  return Ptx(builder, "wgmma.wait_group.sync.aligned")
      .updates(results, false)
      .literal(Twine(pendingGroups))
      .emit();
}

} // namespace nereid::ptx
