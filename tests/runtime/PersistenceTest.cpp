// The ways in which persistent blocks share out their programs, on the simulator. It runs three
// blocks, or three pairs.

#include "../kernels/Fixtures.h"

#include <algorithm>
#include <random>

namespace nereid {
namespace {

constexpr int tile = 64;

struct Shape {
  int m, n, k;
};

/// The product, with something more before its loop.
std::string matmulWith(const std::string &operations, const std::string &depth = "%k") {
  std::string text = textOf("matmul");
  text.replace(text.find("to %k"), 5, "to " + depth);
  return text.insert(text.find("  %product ="), operations);
}

const std::string refusesRowThree = R"(
  %three = arith.constant 3 : i32
  %isAllowed = arith.cmpi ne, %down, %three : i32
  tt.assert %isAllowed, "row three" : i1
)";

/// Only a program that fills a processor is split.
const KernelOptions filling = {.stages = 8};

class Persistence : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override { setenv("NEREID_EXPERIMENTS", GetParam().c_str(), 1); }
  void TearDown() override { unsetenv("NEREID_EXPERIMENTS"); }

  /// Small integers, so that every sum is exact.
  std::vector<int> draw(size_t count) {
    std::vector<int> numbers(count);
    std::ranges::generate(numbers, [&] { return std::uniform_int_distribution(-2, 2)(random); });
    return numbers;
  }

  Buffer<Float16> upload(const std::vector<int> &numbers) {
    constexpr std::array<uint16_t, 5> bits = {0xC000, 0xBC00, 0, 0x3C00, 0x4000};
    std::vector<Float16> halves(numbers.size());
    std::ranges::transform(numbers, halves.begin(), [&](int n) { return Float16{bits[n + 2]}; });
    return device.upload(halves);
  }

  /// Row `i` of tiles leaves out `i * skipped` of the depth.
  testing::AssertionResult multiplies(const Kernel &kernel, Shape shape, int skipped = 0) {
    auto [m, n, k] = shape;
    std::vector<int> a = draw(size_t(m) * k), b = draw(size_t(k) * n);
    std::vector<float> c(size_t(m) * n, -1), expected(c.size());
    device.launch(kernel, {uint32_t(m + tile - 1) / tile, uint32_t(n + tile - 1) / tile}, upload(a),
                  upload(b), c, m, n, k);
    for (int i = 0; i < m; ++i)
      for (int step = 0; step < k - i / tile * skipped; ++step)
        for (int j = 0; j < n; ++j)
          expected[i * n + j] += float(a[i * k + step] * b[step * n + j]);
    return testing::AssertionResult(c == expected) << m << " x " << n << " x " << k;
  }

  Device device{"sim:sm_90a"};
  std::mt19937 random{1};
};

INSTANTIATE_TEST_SUITE_P(, Persistence, testing::Values("", "multicast-tiles"));

TEST_P(Persistence, EveryProgramRunsOnceWhateverTheGrid) {
  Kernel matmul(textOf("matmul"), filling);
  // One program; pairs that share A; pairs across columns with one left over; a last wave that is
  // split, with and without whole waves before it; and edges that TMA cuts.
  for (Shape shape : {Shape{64, 64, 128},
                      {64, 256, 128},
                      {192, 192, 320},
                      {256, 64, 1280},
                      {448, 64, 1280},
                      {256, 128, 1280},
                      {448, 128, 1024},
                      {200, 40, 1000},
                      {200, 72, 1000}})
    EXPECT_TRUE(multiplies(matmul, shape));
}

TEST_P(Persistence, AFailingProgramEndsTheLaunchAndLeavesNothingBehind) {
  Kernel failing(matmulWith(refusesRowThree), filling), matmul(textOf("matmul"), filling);
  // The others poll several times in so long a loop.
  for (int rows : {448, 512}) {
    EXPECT_FAILURE((void)multiplies(failing, {rows, 64, 4096}), FAULT, "row three");
    EXPECT_TRUE(multiplies(matmul, {rows, 64, 1280}));
  }
  EXPECT_TRUE(multiplies(failing, {192, 128, 128}));
}

TEST_P(Persistence, NoAssertionSeesAPartialSum) {
  // The loop is under a test of its own bounds, and its sums do not stay in the tensor cores.
  std::string text = textOf("matmul");
  auto replace = [&](std::string_view old, const std::string &with) {
    text.replace(text.find(old), old.size(), with);
  };
  replace("%product = scf.for %depth = %zero", R"(
    %first = arith.andi %m, %size : i32
    %runs = arith.cmpi slt, %first, %k : i32
    %product = scf.if %runs -> tensor<64x64xf32> {
    %whole = scf.for %depth = %first)");
  replace("%next = tt.dot %ofA, %ofB, %sum", "%part = tt.dot %ofA, %ofB, %zeros");
  replace("scf.yield %next : tensor<64x64xf32>\n  }", R"(
      %positive = math.absf %part : tensor<64x64xf32>
      %next = arith.addf %sum, %positive : tensor<64x64xf32>
      scf.yield %next : tensor<64x64xf32>
    }
    %expected = arith.constant dense<1280.0> : tensor<64x64xf32>
    %isWhole = arith.cmpf oeq, %whole, %expected : tensor<64x64xf32>
    tt.assert %isWhole, "partial" : tensor<64x64xi1>
    scf.yield %whole : tensor<64x64xf32>
    } else { scf.yield %zeros : tensor<64x64xf32> })");
  Buffer ones = upload(std::vector(size_t{256} * 1280, 1));
  for (int columns : {64, 128}) {
    std::vector<float> c(size_t{256} * columns);
    device.launch(Kernel(text, filling), {4, uint32_t(columns / tile)}, ones, ones, c, 256, columns,
                  1280);
    EXPECT_EQ(c, std::vector<float>(c.size(), 1280));
  }
}

class Drawing : public Persistence {};

INSTANTIATE_TEST_SUITE_P(, Drawing, testing::Values(""));

TEST_P(Drawing, StartsAfreshAfterALaunchThatStopped) {
  const std::string shortens = "%rest = arith.subi %k, %top : i32\n";
  const std::string refusesRowZero = R"(
    %isAllowed = arith.cmpi ne, %down, %zero : i32
    tt.assert %isAllowed, "row zero" : i1
  )";
  Kernel failing(matmulWith(shortens + refusesRowZero, "%rest"), {.stages = 10});
  Kernel uneven(matmulWith(shortens, "%rest"), {.stages = 10});
  EXPECT_FAILURE((void)multiplies(failing, {512, 64, 8192}), FAULT, "row zero");
  EXPECT_TRUE(multiplies(uneven, {512, 64, 512}, tile));
}

} // namespace
} // namespace nereid
