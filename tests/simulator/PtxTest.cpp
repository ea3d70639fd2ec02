#include "Harness.h"

#include <gtest/gtest.h>

namespace nereid::sim {
namespace {

/// Each thread runs `body` with its number in %r0, and then stores %r1 at its place in the file.
Trial listing(const std::string &body) {
  return {.listing = R"(
.visible .entry kernel(
	.param .align 64 .b8 kernel_param_0[80]
)
{
	.reg .pred 	%p<3>;
	.reg .b16 	%rs<3>;
	.reg .b32 	%r<4>;
	.reg .b64 	%rd<4>;
	.loc	1 7 0
	mov.u32 	%r0, %tid.x;
)" + body + R"(
	ld.param.b64 	%rd0, [kernel_param_0+64];
	mad.wide.u32 	%rd1, %r0, 4, %rd0;
	// begin inline asm
	st.global.b32 [%rd1], {%r1};
	ret;
}
	.file	1 "Listing.java"
)"};
}

TEST(Ptx, RunsInPlaceOfTheModule) {
  Trial trial = listing("add.s32 %r1, %r0, 5;").ir("store i32 9, ptr addrspace(1) %data");
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[63], 68U);
  EXPECT_EQ(trial.data[0], 0U);
}

TEST(Ptx, FollowsBranchesAndGuards) {
  Trial trial = listing(R"(
	mov.b32 %r1, 0;
	mov.b32 %r2, 0;
$L__BB0_1:
	and.b32 %r3, %r2, 1;
	setp.eq.b32 %p0, %r3, 0;
	@!%p0 add.s32 %r1, %r1, %r2;
	setp.lt.u32 %p1, %r2, %r0;
	add.s32 %r2, %r2, 1;
	@%p1 bra $L__BB0_1;)");
  ASSERT_EQ(trial.run(), "");
  for (uint32_t thread = 0; thread < trial.threads; ++thread)
    EXPECT_EQ(trial.file[thread], (thread + 1) / 2 * ((thread + 1) / 2));
}

TEST(Ptx, ComputesAsTheInstructionSetSays) {
  const std::pair<const char *, uint32_t> cases[] = {
      {"shl.b32 %r1, 1, 32;", 0},
      {"shr.s32 %r1, -8, 40;", ~0U},
      {"shr.u16 %rs0, -8, 1; cvt.s32.s16 %r1, %rs0;", 0x7ffc},
      {"cvt.s32.s8 %r1, 0x180;", 0xffffff80},
      {"mul.wide.s16 %r1, -2, 30000;", uint32_t(-60000)},
      {"bfe.u32 %r1, 0xabcd, 4, 8;", 0xbc},
      {"bfe.s32 %r1, 0xabcd, 4, 8;", 0xffffffbc},
      {"bfe.s32 %r1, -1, 4, 0;", 0},
      {"bfi.b32 %r1, 0x112, 0xabcd, 4, 8;", 0xa12d},
      {"shf.l.wrap.b32 %r1, 0xab000000U, 0xcd, 40;", 0xcdab},
      {"shf.r.clamp.b32 %r1, 1, 2, 40;", 2},
      {"prmt.b32.f4e %r1, 0x03020100, 0x07060504, 7;", 0x06050403},
      {"add.s16x2 %r1, 0x0001ffff, 0x00010001;", 0x00020000},
      {"setp.ltu.f32 %p0, 0f7FC00000, 0f00000000; selp.b32 %r1, 1, 2, %p0;", 1},
      {"setp.ne.f32 %p0, 0f7FC00000, 0f00000000; selp.b32 %r1, 1, 2, %p0;", 2},
      {"setp.lt.f16x2 %p0|%p1, 0x3c004000, 0x40003c00; selp.b32 %r1, 1, 2, %p1;", 1},
      {"copysign.f32 %r1, 0f80000000, 0f3F800000;", 0xbf800000},
      {"{ .reg .b32 low; mov.b64 {low, %r1}, 0x500000003; }", 5},
      {"mov.b16 %rs0, 1; mov.b16 %rs1, 2; mov.b32 %r1, {%rs0, %rs1};", 0x20001}};
  for (auto [text, expected] : cases) {
    Trial trial = listing(text);
    ASSERT_EQ(trial.run(), "") << text;
    EXPECT_EQ(trial.file[0], expected) << text;
  }
}

TEST(Ptx, GivesEachThreadItsOwnFrame) {
  Trial trial = listing(R"(
	.local .align 4 .b8 __local_depot0[8];
	mov.b32 %r2, __local_depot0;
	st.local.b32 [%r2+4], %r0;
	bar.sync 0;
	cvt.u64.u32 %rd2, %r2;
	cvta.local.u64 %rd3, %rd2;
	ld.b32 %r1, [%rd3+4];)");
  ASSERT_EQ(trial.run(), "");
  EXPECT_EQ(trial.file[40], 40U);
}

TEST(Ptx, IsHeldToTheSameRules) {
  EXPECT_NE(listing("st.shared.b32 [shared+4], %r0;").run().find("race"), std::string::npos);
  EXPECT_EQ(listing("dp4a.s32.s32 %r1, %r0, %r0, 0;").run(),
            "the simulator does not know 'dp4a.s32.s32' at Listing.java:7");
  EXPECT_EQ(listing("mov.u32 %r1, %clock;").run(),
            "the simulator does not know '%clock' in 'mov.u32 %r1, %clock' at Listing.java:7");
}

} // namespace
} // namespace nereid::sim
