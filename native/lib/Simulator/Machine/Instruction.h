#pragma once

// What translated code hands to the simulator.

#include <array>
#include <cstdint>

namespace nereid::sim {

enum class Number : uint8_t { Unsigned, Signed, F16, BF16, TF32, F32, F64, E4M3, E5M2 };

/// A type as PTX writes it. `f16x2` has 16 bits and two lanes.
struct DataType {
  Number number = Number::Unsigned;
  uint8_t bits = 0;
  uint8_t lanes = 1;

  bool isFloat() const { return number > Number::Signed; }
  unsigned bytes() const { return bits * lanes / 8; }
};

enum class Rounding : uint8_t { NearestEven, NearestAway, Zero, Down, Up };

/// The qualifiers that change what an instruction does.
enum class Flag : uint8_t {
  Add,
  And,
  Approximate,
  CarryOut,
  CompareAndSwap,
  Exchange,
  FlushToZero,
  High,
  InCluster,
  Integral,
  KeepNaN,
  Max,
  Min,
  Multicast,
  NoIncrement,
  Or,
  ReadOnly,
  Saturate,
  SaturateFinite,
  Shared,
  Transpose,
  Wide,
  Xor,
};

/// A decoded mnemonic, and where its operands are among the 8-byte slots of a call. A value sits in
/// the low bytes of its slot; a vector takes one slot for each element.
struct Form {
  static constexpr unsigned maxOperands = 11;

  uint32_t flags = 0;
  /// The position in `operations()`.
  uint16_t operation = 0;
  /// The N of a matrix shape, or the number in `.v4`, `.x2` or `.3d`.
  uint16_t count = 1;
  /// The first slot of each operand, and then the end of the last.
  std::array<uint16_t, maxOperands + 1> starts{};
  std::array<DataType, 4> types{};
  Rounding rounding = Rounding::NearestEven;
  uint8_t operands = 0;
  /// The M and the K of a matrix shape.
  uint8_t rows = 0;
  uint8_t depth = 0;

  bool has(Flag flag) const { return (flags >> unsigned(flag) & 1) != 0; }
};

struct Instruction {
  /// For messages, such as "ldmatrix at Matmul.java:31".
  const char *description;
  Form form;
};

/// What `Artefact::entry` names.
struct KernelImage {
  void (*run)(const uint64_t *launchBlock);
  uint32_t warpSize;
  uint32_t stackBytes;
};

/// `void (const Instruction *, uint64_t *slots, uint32_t enabled)`.
constexpr const char *executeSymbol = "nereid_sim_execute";

/// The address of dynamic shared memory, as on an H100.
constexpr uint32_t sharedBase = 1024;

} // namespace nereid::sim
