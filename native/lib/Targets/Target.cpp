#include "Targets/Target.h"

#include <llvm/Support/FormatVariadic.h>
#include <mlir/IR/BuiltinTypes.h>

namespace nereid {
namespace {

constexpr auto capabilities =
    std::to_array<unsigned>({61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 120});

/// The most dynamic shared memory that one program can have, in KiB.
unsigned sharedKibibytes(unsigned capability) {
  switch (capability) {
  case 70:
  case 72:
    return 96;
  case 75:
    return 64;
  case 80:
  case 87:
    return 163;
  case 90:
  case 100:
    return 227;
  default:
    return capability < 70 ? 48 : 99;
  }
}

/// The 16 by 16 MFMA, with the lanes of the "AMD Instinct MI300" instruction set reference, section
/// 7.1.4. It is given the transposed product, so that a lane's results are neighbours in a row:
/// stores are then wide, and the result of a 16-bit product is the left operand of another.
std::optional<WarpProduct> waveProduct(mlir::Type element) {
  if (!element.isInteger(8) && !element.isF16() && !element.isBF16() && !element.isF32())
    return std::nullopt;
  auto withNeighbours = [](uint32_t count) {
    Fragment fragment{.lanes = {{1, 0}, {2, 0}, {4, 0}, {8, 0}, {0, count}, {0, 2 * count}}};
    for (uint32_t step = 1; step < count; step *= 2)
      fragment.registers.push_back({0, step});
    return fragment;
  };
  uint32_t perLane = element.isF32() ? 1 : 64 / element.getIntOrFloatBitWidth();
  return WarpProduct{.mnemonic =
                         llvm::formatv("v_mfma_{0}_16x16x{1}_{2}",
                                       element.isInteger() ? "i32" : "f32", 4 * perLane, element),
                     .rows = 16,
                     .columns = 16,
                     .depth = 4 * perLane,
                     .left = withNeighbours(perLane),
                     .right = withNeighbours(perLane),
                     .result = withNeighbours(4)};
}

} // namespace

std::optional<Target> Target::named(llvm::StringRef name) {
  if (name == "gfx942")
    return Target{.name = name.str(), .laneBits = 6, .sharedBytes = 64 * 1024};
  Target target{.name = name.str(), .hasWarpGroups = name == "sm_90a"};
  llvm::StringRef number = target.hasWarpGroups ? name.drop_back() : name;
  if (!number.consume_front("sm_") || number.getAsInteger(10, target.capability) ||
      !llvm::is_contained(capabilities, target.capability))
    return std::nullopt;
  target.sharedBytes = sharedKibibytes(target.capability) * 1024;
  return target;
}

std::string Target::names() {
  std::string all = "cpu";
  for (unsigned capability : capabilities)
    all += ", sm_" + std::to_string(capability);
  return all + ", sm_90a and gfx942";
}

llvm::StringRef tensorCoreType(mlir::Type element) {
  if (element.isF16())
    return "f16";
  if (element.isBF16())
    return "bf16";
  if (element.isF32())
    return "tf32";
  if (element.isInteger(8))
    return "s8";
  if (llvm::isa<mlir::Float8E4M3FNType>(element))
    return "e4m3";
  return llvm::isa<mlir::Float8E5M2Type>(element) ? "e5m2" : "";
}

WarpProduct tensorCoreFragments(unsigned bytes, unsigned rows, unsigned steps) {
  uint32_t perWord = std::max(4 / bytes, 1U);
  WarpProduct product{.rows = rows, .columns = 8, .depth = 4 * perWord * steps};
  product.left.lanes = {{0, perWord}, {0, 2 * perWord}, {1, 0}, {2, 0}, {4, 0}};
  for (uint32_t step = 1; step < perWord; step *= 2)
    product.left.registers.push_back({0, step});
  product.right = product.left;
  product.result = {{{0, 2}, {0, 4}, {1, 0}, {2, 0}, {4, 0}}, {{0, 1}}};
  if (rows == 16)
    for (Fragment *fragment : {&product.left, &product.result})
      fragment->registers.push_back({8, 0});
  if (steps == 2)
    for (Fragment *fragment : {&product.left, &product.right})
      fragment->registers.push_back({0, 4 * perWord});
  return product;
}

unsigned Target::floatAddBytes(mlir::Type element) const {
  if (element.isF64())
    return 8;
  if (capability >= 90 && (element.isF32() || element.isF16() || element.isBF16()))
    return 16;
  return element.isF32() || (element.isF16() && capability >= 70) ? 4 : 0;
}

std::optional<WarpProduct> Target::warpProduct(mlir::Type element) const {
  if (isAmd())
    return waveProduct(element);
  llvm::StringRef type = element.isF64() ? "f64" : tensorCoreType(element);
  bool hasType = capability >= (element.isF16() || element.isInteger(8) ? 75 : 80);
  // The others would only widen fp8 again for each instruction.
  if (type.starts_with("e"))
    hasType = capability == 89 || capability >= 120;
  if (type.empty() || !hasType)
    return std::nullopt;
  // The first generation to take a type has only a small instruction for it.
  bool isSmall = capability < (element.isF64() ? 90 : 80);
  WarpProduct product = tensorCoreFragments(element.getIntOrFloatBitWidth() / 8,
                                            isSmall && !element.isF16() ? 8 : 16, isSmall ? 1 : 2);
  llvm::StringRef sum = element.isF64() ? "f64" : element.isInteger() ? "s32" : "f32";
  product.mnemonic = llvm::formatv("mma.sync.aligned.m{0}n8k{1}.row.col.{2}.{3}.{3}.{2}",
                                   product.rows, product.depth, sum, type);
  return product;
}

} // namespace nereid
