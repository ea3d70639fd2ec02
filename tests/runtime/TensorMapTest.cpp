// What the host tells the copy engine about an argument. The simulator refuses any access beyond
// it.

#include "../kernels/Fixtures.h"

namespace nereid {
namespace {

class CastOperand : public testing::Test {
protected:
  static std::string text() {
    std::string text = textOf("matmul");
    std::string_view parameter = "%a: !tt.ptr<f16>";
    text.replace(text.find(parameter), parameter.size(), "%bytes: !tt.ptr<i8>");
    return text.insert(text.find("  %zero ="),
                       "%a = tt.bitcast %bytes : !tt.ptr<i8> -> !tt.ptr<f16>\n");
  }

  /// Of matrices of ones. The first starts `skipped` bytes into its buffer.
  std::vector<float> product(int m, int k, size_t skipped = 0) {
    std::vector<int8_t> bytes(skipped);
    for (int i = 0; i < m * k; ++i)
      bytes.insert(bytes.end(), {0, 0x3C});
    std::vector<Float16> b(size_t(k) * n, Float16{0x3C00});
    std::vector<float> c(size_t(m) * n);
    Buffer a = device.upload(bytes);
    device.launch(matmul, {1}, a.slice(skipped, bytes.size() - skipped), b, c, m, n, k);
    return c;
  }

  static constexpr int n = 64;
  Device device{"sim:sm_90a"};
  Kernel matmul{text()};
};

TEST_F(CastOperand, IsMappedToItsEndAndNoFurther) {
  EXPECT_EQ(product(40, 128), std::vector<float>(size_t{40} * n, 128));
}

TEST_F(CastOperand, IsRepackedToItsEndAndNoFurther) {
  EXPECT_EQ(product(64, 100), std::vector<float>(size_t{64} * n, 100));
}

TEST_F(CastOperand, IsNotRepackedIfItIsMisaligned) {
  EXPECT_FAILURE(product(64, 100, 1), FAULT, "load out of bounds");
}

} // namespace
} // namespace nereid
