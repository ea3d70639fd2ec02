// Maps whose elements access memory.

#include "../kernels/Fixtures.h"

#include <future>
#include <numeric>

namespace nereid {
namespace {

using namespace std::chrono_literals;
using Integers = std::vector<int32_t>;

/// One program of 128 elements, each with its `%i` and `%own = %out + %i`.
Kernel each(const std::string &body, const std::string &after = "",
            const std::string &result = "%x") {
  return Kernel(R"(
tt.func public @each(%in: !tt.ptr<i32>, %out: !tt.ptr<i32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %all = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %results = "tt.map_elementwise"(%all) <{pack = 1 : i32}> ({
  ^bb0(%i: i32):
    %from = tt.addptr %in, %i : !tt.ptr<i32>, i32
    %own = tt.addptr %out, %i : !tt.ptr<i32>, i32
    %x = tt.load %from : !tt.ptr<i32>
)" + body + "\ntt.map_elementwise.return " +
                result + R"( : i32
  }) : (tensor<128xi32>) -> tensor<128xi32>
)" + after + "\ntt.return }");
}

class Elements : public testing::TestWithParam<std::string> {
protected:
  void launch(const Kernel &kernel, int n = 0) { device.launch(kernel, {1}, in, out, n); }

  Device device{GetParam()};
  Integers in = Integers(128, 1);
  Integers out = Integers(128);
};
INSTANTIATE_TEST_SUITE_P(, Elements, testing::Values("cpu", "sim:sm_80", "sim:gfx942"));

TEST_P(Elements, AFailedAssertionEndsItsElementAndNamesIt) {
  Kernel kernel = each(R"(
    %fine = arith.cmpi ne, %i, %n : i32
    tt.assert %fine, "bad" : i1 loc(callsite("Inner.java":3:1 at "Outer.java":9:1))
    tt.store %own, %one : !tt.ptr<i32>)");
  Buffer written = device.upload(out);
  device.launch(kernel, {1}, device.upload(in), written, 70);
  EXPECT_FAILURE(device.synchronize(), FAULT, "Inner.java:3",
                 "bad, in element 70\n  called from Outer.java:9");
  EXPECT_EQ(device.download(written)[70], 0);
}

TEST_P(Elements, AnAccessOutOfBoundsNamesItsIndexAndElement) {
  const std::string place = "%at = tt.addptr %out, %x : !tt.ptr<i32>, i32\n";
  for (const char *access :
       {"%unused = tt.load %at : !tt.ptr<i32>", "tt.store %at, %one : !tt.ptr<i32>",
        "%old = tt.atomic_rmw add, relaxed, gpu, %at, %one : (!tt.ptr<i32>, i32) -> i32"})
    for (int32_t index : {-1, 128}) {
      std::iota(in.begin(), in.end(), 0);
      in[127] = index;
      EXPECT_FAILURE(launch(each(place + access)), FAULT, "index " + std::to_string(index) + " of",
                     "length is 128, in element 127");
    }
}

TEST_P(Elements, ADivisionByZeroFails) {
  in[5] = 0;
  EXPECT_FAILURE(launch(each("%q = arith.divsi %i, %x : i32")), FAULT,
                 "division by zero, in element 5");
}

TEST_P(Elements, AMaskKeepsAnAccessFromFailing) {
  out.resize(50);
  launch(each(R"(
    %inside = arith.cmpi slt, %i, %n : i32
    %never = arith.cmpi slt, %x, %zero : i32
    %y = tt.load %own, %never, %i : !tt.ptr<i32>
    tt.store %own, %y, %inside : !tt.ptr<i32>)"),
         50);
  Integers expected(50);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(out, expected);
}

TEST_P(Elements, ATestOfTheRangeHoldsForEachElement) {
  Kernel kernel = each(R"(
    %inside = arith.cmpi slt, %i, %n : i32
    scf.if %inside {
      tt.store %own, %x : !tt.ptr<i32>
    })");
  for (int n : {-1, 0, 31, 32, 33, 127, 128}) {
    out.assign(128, 0);
    launch(kernel, n);
    for (int i = 0; i < 128; ++i)
      EXPECT_EQ(out[i], i < n ? 1 : 0) << n;
  }
  out.resize(63);
  EXPECT_FAILURE(launch(kernel, 64), FAULT, "index 63 of", "in element 63");
}

TEST_P(Elements, AFaultEndsTheLoopsOfOtherElements) {
  // The simulator runs the first thread first, and to its end.
  in[0] = 0;
  EXPECT_FAILURE(launch(each(R"(
    scf.while : () -> () {
      %seen = tt.load %own {isVolatile = true} : !tt.ptr<i32>
      %waits = arith.cmpi eq, %seen, %zero : i32
      scf.condition(%waits)
    } do {
      %q = arith.divsi %i, %x : i32
      scf.yield
    })")),
                 FAULT, "division by zero");
}

TEST_P(Elements, ALongCountedLoopMakesEveryTrip) {
  launch(each(R"(
    %sum = scf.for %k = %i to %n step %one iter_args(%s = %zero) -> i32 : i32 {
      %y = tt.load %from : !tt.ptr<i32>
      %t = arith.addi %s, %y : i32
      scf.yield %t : i32
    }
    tt.store %own, %sum : !tt.ptr<i32>)"),
         120);
  for (int i = 0; i < 128; ++i)
    EXPECT_EQ(out[i], std::max(120 - i, 0));
}

TEST_P(Elements, ALoopSeesTheBoundThatItChanges) {
  in.assign(128, 10);
  launch(each(R"(
    %trips = scf.while (%k = %zero) : (i32) -> i32 {
      %end = tt.load %from : !tt.ptr<i32>
      %goesOn = arith.cmpi slt, %k, %end : i32
      scf.condition(%goesOn) %k : i32
    } do {
    ^bb0(%k: i32):
      tt.store %from, %n : !tt.ptr<i32>
      %next = arith.addi %k, %one : i32
      scf.yield %next : i32
    }
    tt.store %own, %trips : !tt.ptr<i32>)"),
         4);
  EXPECT_EQ(out, Integers(128, 4));
}

TEST_P(Elements, TilesSeeTheResultsAndTheStores) {
  std::iota(in.begin(), in.end(), 1000);
  // Stores `results + reversed(out)` into `in`.
  launch(each("tt.store %own, %i : !tt.ptr<i32>", R"(
    %last = arith.constant dense<127> : tensor<128xi32>
    %back = arith.subi %last, %all : tensor<128xi32>
    %outs = tt.splat %out : !tt.ptr<i32> -> tensor<128x!tt.ptr<i32>>
    %ins = tt.splat %in : !tt.ptr<i32> -> tensor<128x!tt.ptr<i32>>
    %sources = tt.addptr %outs, %back : tensor<128x!tt.ptr<i32>>, tensor<128xi32>
    %targets = tt.addptr %ins, %all : tensor<128x!tt.ptr<i32>>, tensor<128xi32>
    %stored = tt.load %sources : tensor<128x!tt.ptr<i32>>
    %sums = arith.addi %stored, %results : tensor<128xi32>
    tt.store %targets, %sums : tensor<128x!tt.ptr<i32>>)"));
  EXPECT_EQ(in, Integers(128, 1127));
}

/// A short map, which becomes operations on tiles. It stores its `%y` in `%out`.
Kernel shortMap(const std::string &body) {
  return each(body, R"(
    %outs = tt.splat %out : !tt.ptr<i32> -> tensor<128x!tt.ptr<i32>>
    %targets = tt.addptr %outs, %all : tensor<128x!tt.ptr<i32>>, tensor<128xi32>
    tt.store %targets, %results : tensor<128x!tt.ptr<i32>>)",
              "%y");
}

TEST_P(Elements, AShortMapMaySwitch) {
  std::iota(in.begin(), in.end(), -64);
  launch(shortMap(R"(
    cf.switch %x : i32, [default: ^end(%i : i32), 1: ^end(%zero : i32), -2: ^end(%x : i32)]
  ^end(%y: i32):)"));
  for (int i = 0; i < 128; ++i)
    EXPECT_EQ(out[i], in[i] == 1 ? 0 : in[i] == -2 ? -2 : i);
}

TEST_P(Elements, ARoundedDivisionByZeroFailsInAShortMap) {
  in[5] = 0;
  for (const std::string name : {"ceildivsi", "ceildivui", "floordivsi"})
    EXPECT_FAILURE(launch(shortMap("%y = arith." + name + " %i, %x : i32")), FAULT,
                   "division by zero");
}

TEST_P(Elements, APointerMayChooseAmongLocalArraysAndParameters) {
  Kernel kernel = each(R"(
    %a = tt.local_array 100 : !tt.ptr<i32>
    %b = tt.local_array 3 : !tt.ptr<i32>
    %odd = arith.trunci %i : i32 to i1
    %low = arith.cmpi slt, %i, %n : i32
    %local = arith.select %odd, %a, %b : !tt.ptr<i32>
    %inLocal = tt.addptr %local, %x : !tt.ptr<i32>, i32
    %at = arith.select %low, %inLocal, %from : !tt.ptr<i32>
    tt.store %at, %i : !tt.ptr<i32>
    %inA = tt.addptr %a, %x : !tt.ptr<i32>, i32
    %y = tt.load %inA : !tt.ptr<i32>
    tt.store %own, %y : !tt.ptr<i32>)");
  launch(kernel, 100);
  for (int i = 0; i < 128; ++i) {
    EXPECT_EQ(out[i], i < 100 && i % 2 == 1 ? i : 0);
    EXPECT_EQ(in[i], i < 100 ? 1 : i);
  }
  in.assign(128, 2);
  in[7] = in[8] = 3;
  EXPECT_FAILURE(launch(kernel, 100), FAULT, "local array, whose length is 3, in element 8");
}

TEST(ElementProofs, SpareTheChecksOfALaunchThatIsInBounds) {
  Device device("sim:sm_80");
  Kernel kernel = each(R"(
    %inside = arith.cmpi slt, %i, %n : i32
    scf.if %inside {
      tt.store %own, %x : !tt.ptr<i32>
    })");
  Integers in(128), out(100);
  // A fault's record is the only vector that this kernel stores.
  auto reports = [&](int n) {
    return device.emit(kernel, NEREID_STAGE_ASM, in, out, n).find("st.global.v4") !=
           std::string::npos;
  };
  EXPECT_FALSE(reports(100));
  EXPECT_TRUE(reports(101));
}

TEST(LocalArrays, AreRefusedWhereTheyCannotBeKept) {
  EXPECT_FAILURE(each("%a = tt.local_array 5000 : !tt.ptr<i32>"), COMPILE, "16384 bytes");
  EXPECT_FAILURE(each("", "%a = tt.local_array 5 : !tt.ptr<i32>"), COMPILE, "of a map");
  EXPECT_FAILURE(each(R"(
    %last = scf.for %k = %zero to %n step %one iter_args(%old = %from) -> !tt.ptr<i32> : i32 {
      %new = tt.local_array 1 : !tt.ptr<i32>
      %y = tt.load %old : !tt.ptr<i32>
      tt.store %new, %y : !tt.ptr<i32>
      scf.yield %new : !tt.ptr<i32>
    })"),
                 COMPILE, "a later trip");
}

TEST(Cancelling, EndsAnEndlessElement) {
  Device device("cpu");
  Kernel waits = each(R"(
    scf.while : () -> () {
      %seen = tt.load %own : !tt.ptr<i32>
      %waits = arith.cmpi eq, %seen, %zero : i32
      scf.condition(%waits)
    } do {
      scf.yield
    })");
  Integers in(128), out(128);
  auto launch = std::async(std::launch::async, [&] {
    EXPECT_FAILURE(device.launch(waits, {1}, in, out, 0), FAULT, "cancelled");
  });
  while (launch.wait_for(100ms) != std::future_status::ready)
    device.cancel();
}

} // namespace
} // namespace nereid
