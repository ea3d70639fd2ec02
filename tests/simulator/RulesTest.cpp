// Each rule of the machine, broken and then kept.

#include "Harness.h"

#include <gtest/gtest.h>

#include <numeric>

namespace nereid::sim {
namespace {

testing::AssertionResult failsWith(Trial trial, std::initializer_list<const char *> parts) {
  std::string error = trial.run();
  for (const char *part : parts)
    if (error.find(part) == std::string::npos)
      return testing::AssertionFailure() << "no '" << part << "' in '" << error << "'";
  return testing::AssertionSuccess();
}

const std::string places = ".reg .b32 own, other, v, done; .reg .b64 mine, source; "
                           "mad.lo.u32 own, tid, 16, 1024; mad.wide.u32 mine, tid, 4, file; "
                           "mad.wide.u32 source, tid, 16, data; ";
const std::string storeOwn = places + "st.shared.b32 [own], tid";

/// Saves the word of the thread whose number differs by `mask`.
std::string loadOther(unsigned mask) {
  return places + "lop3.b32 other, tid, " + std::to_string(mask) +
         ", 0, 0x3c; mad.lo.u32 other, other, 16, 1024; ld.shared.b32 v, [other]; st.global.b32 "
         "[mine], v";
}

Trial counting(unsigned threads = 64) {
  Trial trial{.threads = threads};
  std::iota(trial.data.begin(), trial.data.end(), 0);
  return trial;
}

TEST(SharedMemory, StartsAsNaN) {
  Trial trial = Trial().ptx(loadOther(0));
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[5], 0x7fff7fffU);
}

TEST(SharedMemory, BarrierOrdersWriteAndRead) {
  Trial trial = Trial().ptx(storeOwn).ptx("bar.sync 0").ptx(loadOther(33));
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[1], 32U);
}

TEST(SharedMemory, RaceNamesBothLinesInEitherOrder) {
  for (unsigned program : {0, 1})
    EXPECT_TRUE(failsWith(Trial{.programX = program}.ptx(storeOwn).ptx(loadOther(1)),
                          {"race", "st at Trial.java:1", "ld at Trial.java:2"}));
}

TEST(SharedMemory, WriteMustWaitForReaders) {
  Trial trial = Trial().ptx(storeOwn).ptx("bar.sync 0").ptx(loadOther(32));
  EXPECT_TRUE(failsWith(Trial(trial).ptx(storeOwn), {"race", "Trial.java:3", "Trial.java:4"}));
  EXPECT_EQ(trial.ptx("bar.sync 0").ptx(storeOwn).run(), "");
}

TEST(SharedMemory, WarpBarrierOrdersOnlyItsWarp) {
  Trial trial = Trial().ptx(storeOwn).ptx("bar.warp.sync -1");
  EXPECT_EQ(Trial(trial).ptx(loadOther(1)).run(), "");
  EXPECT_TRUE(failsWith(trial.ptx(loadOther(32)), {"race"}));
}

TEST(SharedMemory, NamedBarrierOrdersOnlyItsTeam) {
  Trial trial = Trial{.threads = 128}.ptx(storeOwn).ptx(
      ".reg .b32 team; mad.hi.u32 team, tid, 0x4000000, 1; bar.sync team, 64");
  EXPECT_EQ(Trial(trial).ptx(loadOther(32)).run(), "");
  EXPECT_TRUE(failsWith(trial.ptx(loadOther(64)), {"race"}));
}

TEST(SharedMemory, OnlyEqualWritesMayCoincide) {
  EXPECT_EQ(Trial().ptx("st.shared.b32 [zero+1024], 7").run(), "");
  EXPECT_TRUE(failsWith(Trial().ptx("st.shared.b32 [zero+1024], tid"), {"race"}));
  EXPECT_EQ(Trial().ptx("st.shared.b8 [tid+1024], tid").run(), "");
}

TEST(SharedMemory, PlainAccessesAreCheckedToo) {
  auto load = [](const std::string &offset) {
    return Trial().ir("%at = getelementptr i8, ptr addrspace(3) @shared, i32 " + offset +
                      "\n%v = load <4 x i32>, ptr addrspace(3) %at, align 16");
  };
  EXPECT_EQ(load("16368").run(), "");
  EXPECT_TRUE(failsWith(load("8"), {"misaligned", "Trial.java:1"}));
  EXPECT_TRUE(failsWith(load("16384"), {"outside the 16384 bytes"}));
  EXPECT_TRUE(failsWith(load("-16"), {"offset -16"}));
  EXPECT_TRUE(failsWith(Trial().ir("store i32 %tid, ptr addrspace(3) @shared"), {"race"}));
}

TEST(GlobalMemory, AccessesStayAlignedAndInsideArguments) {
  Trial trial = Trial().ptx("st.global.v2.b32 [data+8], {1, 2}");
  EXPECT_EQ(trial.run(), "");
  trial.data = std::vector<uint32_t>(3);
  EXPECT_TRUE(failsWith(trial, {"in no argument", "Trial.java:1"}));
  EXPECT_TRUE(failsWith(Trial().ptx("st.global.v2.b32 [data+4], {1, 2}"), {"misaligned"}));
  EXPECT_EQ(Trial().ptx("st.global.b32 [zero], 1", "false").run(), "");
}

TEST(Threads, DeadlockSaysWhoWaitsWhere) {
  EXPECT_TRUE(
      failsWith(Trial().ptx("bar.sync 1, 96"),
                {"deadlock", "64 threads, from thread 0, wait in bar.sync at Trial.java:1"}));
}

TEST(Threads, BarrierDoesNotWaitForThoseThatExited) {
  EXPECT_EQ(Trial().ptx("exit", "%first").ptx("bar.sync 0").run(), "");
}

TEST(Threads, WarpMustNotDiverge) {
  for (const char *collective : {"bar.sync 0", "bar.warp.sync -1"})
    EXPECT_TRUE(failsWith(Trial().ptx(collective, "%first").ptx(collective), {"divergence"}));
}

TEST(SmallCopies, LandOnlyWhenAwaited) {
  auto copied = [](const std::string &wait, unsigned from) {
    return counting()
        .ptx(places + "cp.async.cg.shared.global [own], [source], 16; cp.async.commit_group")
        .ptx(wait)
        .ptx(loadOther(from));
  };
  EXPECT_TRUE(failsWith(copied("cp.async.wait_group 1; bar.sync 0", 0), {"race", "cp.async at"}));
  EXPECT_TRUE(failsWith(copied("bar.sync 0; cp.async.wait_group 0", 1), {"race"}));
  Trial trial = copied("cp.async.commit_group; cp.async.wait_group 1; bar.sync 0", 1);
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[2], 12U);
}

TEST(SmallCopies, ReadTheirSourceLate) {
  Trial trial = counting()
                    .ptx(places + "cp.async.cg.shared.global [own], [source], 16; "
                                  "st.global.b32 [source], 99; cp.async.wait_all")
                    .ptx(loadOther(0));
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[2], 99U);
}

const std::string loadBox = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::"
                            "bytes [zero+1024], [map, {0, 0}], [zero+8192]";
const std::string storeBox = "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [map, {0, 0}], "
                             "[zero+1024]";
const std::string awaitBox = ".reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [zero+8192], 0";

Trial withBox(unsigned threads = 64) {
  Trial trial = counting(threads);
  trial.map = {0, 4, 2, {32, 8}, {128}, {32, 8}};
  return trial;
}

Trial loadingBox(unsigned expectedBytes) {
  return withBox()
      .ptx("mbarrier.init.shared.b64 [zero+8192], 1", "%first")
      .ptx("bar.sync 0")
      .ptx("mbarrier.arrive.expect_tx.shared.b64 _, [zero+8192], " + std::to_string(expectedBytes),
           "%first")
      .ptx(loadBox, "%first");
}

TEST(BoxCopies, FillingWithZerosReadsTheStartOfTheMap) {
  Trial trial = loadingBox(1024).ptx(awaitBox);
  trial.body.replace(trial.body.find("{0, 0}"), 6, "{0, 1}");
  trial.map = {-uint64_t{128}, 4, 2, {32, 8}, {128}, {32, 8}};
  EXPECT_TRUE(failsWith(trial, {"in no argument"}));
  trial.ownsMapStart = true;
  EXPECT_EQ(trial.run(), "");
}

TEST(BoxCopies, LoadIsSeenThroughItsBarrierAlone) {
  Trial trial = loadingBox(1024).ptx(awaitBox).ptx(loadOther(0));
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[3], 12U);
  EXPECT_TRUE(failsWith(loadingBox(1024).ptx("bar.sync 0").ptx(loadOther(0)), {"race"}));
  EXPECT_TRUE(failsWith(loadingBox(1024), {"the program ended", "Trial.java:4"}));
}

TEST(BoxCopies, LoadNeedsFenceAfterThreadsHaveRead) {
  auto reloading = [](const std::string &between) {
    return withBox()
        .ptx("mbarrier.init.shared.b64 [zero+8192], 1", "%first")
        .ptx(loadOther(0))
        .ptx(between)
        .ptx("mbarrier.arrive.expect_tx.shared.b64 _, [zero+8192], 1024", "%first")
        .ptx(loadBox, "%first")
        .ptx(awaitBox);
  };
  EXPECT_EQ(reloading("fence.proxy.async; bar.sync 0").run(), "");
  EXPECT_TRUE(failsWith(reloading("bar.sync 0"), {"no fence.proxy.async follows the read"}));
}

TEST(BoxCopies, WrongByteCountDeadlocks) {
  EXPECT_TRUE(failsWith(loadingBox(2048).ptx(awaitBox), {"deadlock", "0 arrivals and 1024 bytes"}));
}

TEST(BoxCopies, BarrierMustBeInitialisedAndIntact) {
  EXPECT_TRUE(failsWith(Trial().ptx(awaitBox), {"there is no mbarrier"}));
  EXPECT_TRUE(failsWith(Trial()
                            .ptx("mbarrier.init.shared.b64 [zero+8192], 1", "%first")
                            .ptx("st.shared.b32 [zero+8192], 0", "%first")
                            .ptx("bar.sync 0; " + awaitBox),
                        {"there is no mbarrier"}));
}

TEST(BoxCopies, StoreNeedsFenceAndKeepsItsSource) {
  auto storing = [](const std::string &before, const std::string &after) {
    return withBox().ptx(storeOwn).ptx(before).ptx(storeBox, "%first").ptx(after).ptx(storeOwn);
  };
  const std::string fence = "fence.proxy.async; bar.sync 0";
  const std::string wait =
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; bar.sync 0";
  Trial trial = storing(fence, wait);
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.data[12], 3U);
  EXPECT_TRUE(failsWith(storing("bar.sync 0", wait), {"no fence.proxy.async", "Trial.java:1"}));
  EXPECT_TRUE(failsWith(storing(fence, "bar.sync 0"), {"race", "cp.async.bulk.tensor"}));
}

/// A pair of blocks. `%leads` is the first thread of the first, and `%follows` that of the second.
Trial paired() {
  Trial trial = withBox();
  trial.blocks = 2;
  return trial.ir("%rank = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()")
      .ir("%isSecond = trunc i32 %rank to i1")
      .ir("%follows = and i1 %first, %isSecond")
      .ir("%leads = xor i1 %first, %follows");
}

const std::string syncCluster = "barrier.cluster.arrive; barrier.cluster.wait";

TEST(Clusters, AnotherBlocksMemoryNeedsABarrierBeforeAndAfter) {
  auto reading = [](const std::string &before, const std::string &after) {
    return paired()
        .ptx("st.shared.b32 [zero+1024], 7", "%leads")
        .ptx(before)
        .ptx(".reg .b32 far, v; mapa.shared::cluster.u32 far, 1024, 0; "
             "ld.shared::cluster.b32 v, [far]; st.global.b32 [file], v")
        .ptx(after);
  };
  Trial trial = reading(syncCluster, syncCluster);
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[0], 7U);
  EXPECT_TRUE(failsWith(reading("bar.sync 0", syncCluster), {"race"}));
  EXPECT_TRUE(failsWith(reading(syncCluster, "bar.sync 0"), {"may have ended", "Trial.java:7"}));
}

TEST(Clusters, TheBarrierCountsNoThreadThatHasEnded) {
  EXPECT_EQ(paired().ptx("exit", "%isSecond").ptx(syncCluster).run(), "");
  EXPECT_TRUE(failsWith(paired().ptx("barrier.cluster.wait"), {"has not arrived"}));
}

TEST(Clusters, AMulticastFillsBothBlocksOnceBothAreReady) {
  auto multicasting = [](const std::string &before) {
    std::string load = loadBox + ", 3";
    return paired()
        .ptx("mbarrier.init.shared.b64 [zero+8192], 1", "%first")
        .ptx(before)
        .ptx("mbarrier.arrive.expect_tx.shared.b64 _, [zero+8192], 1024", "%first")
        .ptx(load.insert(load.find(' '), ".multicast::cluster"), "%leads")
        .ptx(awaitBox)
        .ptx("exit", "%leads")
        .ptx(loadOther(1));
  };
  Trial trial = multicasting(syncCluster);
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[0], 4U);
  EXPECT_TRUE(failsWith(multicasting("bar.sync 0"), {"Trial.java:8", "there is no mbarrier"}));
}

const std::string product = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 ";

TEST(Products, KeepTheirOperandsUntilAwaited) {
  auto multiplying = [](const std::string &pending) {
    return Trial{.threads = 128}
        .ptx(product + "{_, _, _, _}, {0, 0, 0, 0}, 0x80040, 0, 1, 1, 0")
        .ptx("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned " + pending)
        .ptx("bar.sync 0; " + storeOwn);
  };
  EXPECT_EQ(multiplying("0").run(), "");
  EXPECT_TRUE(failsWith(multiplying("1"), {"race", "wgmma.mma_async at Trial.java:1"}));
}

TEST(Products, ResultMustPassThroughAWait) {
  Trial trial = Trial{.threads = 128}
                    .ir("%d = call {float, float, float, float} asm sideeffect \"" + product +
                        "{$0, $1, $2, $3}, {0, 0, 0, 0}, 0x80040, 0, 1, 1, 0;\", \"=f,=f,=f,=f\"()")
                    .ir("%early = extractvalue {float, float, float, float} %d, 0")
                    .ir("%late = call float asm sideeffect \"\", \"=f,0\"(float %early)");
  EXPECT_EQ(Trial(trial).ir("store float %late, ptr addrspace(1) %file").run(), "");
  EXPECT_TRUE(failsWith(trial.ir("store float %early, ptr addrspace(1) %file"),
                        {"store at Trial.java:4", "nothing has waited for"}));
}

TEST(Translation, RefusesWhatItLacksByName) {
  EXPECT_TRUE(failsWith(Trial().ptx("tcgen05.fence"), {"'tcgen05.fence' at Trial.java:1"}));
  EXPECT_TRUE(failsWith(Trial().ptx("ld.global.mmio.b32 tid, [data]"), {"ld.global.mmio.b32"}));
  EXPECT_TRUE(failsWith(Trial().ir("%t = call i32 @llvm.nvvm.read.ptx.sreg.clock()"), {"clock"}));
}

TEST(Translation, PredicatedLoadKeepsItsTiedValue) {
  Trial trial = counting()
                    .ir("%v = call i32 asm \"@$2 ld.global.b32 {$0}, [$1+12];\", \"=r,l,b,0\""
                        "(ptr addrspace(1) %data, i1 %first, i32 77)")
                    .ir("%mine = getelementptr i32, ptr addrspace(1) %file, i32 %tid")
                    .ir("store i32 %v, ptr addrspace(1) %mine");
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[0], 3U);
  EXPECT_EQ(trial.file[1], 77U);
}

TEST(Translation, ClampsShiftCountsAsPtxDoes) {
  for (auto [shift, by31, by32] :
       {std::tuple{"shl", 0x80000000U, 0U}, {"lshr", 1U, 0U}, {"ashr", ~0U, ~0U}}) {
    Trial trial = Trial()
                      .ir("%v = " + std::string(shift) + " i32 -3, %tid")
                      .ir("%mine = getelementptr i32, ptr addrspace(1) %file, i32 %tid")
                      .ir("store i32 %v, ptr addrspace(1) %mine");
    ASSERT_EQ(trial.run(), "");
    EXPECT_EQ(trial.file[31], by31) << shift;
    EXPECT_EQ(trial.file[32], by32) << shift;
  }
}

TEST(Translation, SpellsIntrinsicsAsInstructions) {
  struct Case {
    std::string type, call;
    uint32_t bits;
  };
  const Case cases[] = {
      {"i32", "f2i.rm(float -1.5)", uint32_t(-2)},
      {"i32", "d2i.hi(double 1.0)", 0x3ff00000},
      {"i32", "d2i.lo(double 0x3ff0000000000007)", 7},
      {"double", "lohi.i2d(i32 9, i32 1)", 9},
      {"i32", "sad.i(i32 -3, i32 4, i32 10)", 17},
      {"i32", "mulhi.ui(i32 -1, i32 4)", 3},
      {"float", "ui2f.rz(i32 -1)", 0x4f7fffff},
      {"float", "saturate.f(float 3.0)", 0x3f800000},
      {"float", "floor.ftz.f(float -0.5)", 0xbf800000},
      {"float", "fmax.f(float 2.0, float 0x7ff8000000000000)", 0x40000000},
      {"float", "add.rp.f(float 1.0, float 0x3d00000000000000)", 0x3f800001},
      {"float", "div.full(float 1.0, float 4.0)", 0x3e800000},
      {"float", "ex2.approx.ftz.f(float -130.0)", 0},
      {"i16", "ff.to.e4m3x2.rn(float 1000.0, float 1.0)", 0x7e38},
      {"<2 x half>", "e5m2x2.to.f16x2.rn(i16 15424)", 0x3c004000},
      {"i32", "vote.ballot.sync(i32 -1, i1 true)", 0xffffffff},
      {"i32", "shfl.sync.idx.i32(i32 -1, i32 %tid, i32 5, i32 31)", 5},
  };
  for (const Case &each : cases) {
    Trial trial = Trial{.threads = 32}
                      .ir("%v = call " + each.type + " @llvm.nvvm." + each.call)
                      .ir("store " + each.type + " %v, ptr addrspace(1) %file");
    ASSERT_EQ(trial.run(), "") << each.call;
    EXPECT_EQ(trial.file[0], each.bits) << each.call;
  }
}

} // namespace
} // namespace nereid::sim
