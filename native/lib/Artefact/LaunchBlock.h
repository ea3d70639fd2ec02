#pragma once

// How the host and compiled code talk. Every entry point takes one block of 8-byte slots: by value
// on a GPU, by address on the host.

#include <cstddef>
#include <cstdint>

namespace nereid::launch_block {

/// The address of the queue's `Signals`.
constexpr unsigned faultSlot = 0;
/// A 32-bit number, never zero, that tells the launch from the others in its queue.
constexpr unsigned tagSlot = 1;
/// Until the variant is chosen, the same slot has the value of `Term::Kind::Wave`.
constexpr unsigned waveSlot = tagSlot;
constexpr unsigned gridSlot(unsigned axis) { return 2 + axis; }
/// For blocks that draw or split their programs: the address of memory that is zero between
/// launches. It starts with a counter of 8 bytes.
constexpr unsigned counterSlot = 5;
constexpr unsigned counterBytes = 4096;
/// A scalar's bits, in the low bytes, or a pointer's address.
constexpr unsigned valueSlot(unsigned argument) { return 6 + 2 * argument; }
/// The bytes that a pointer argument may reach.
constexpr unsigned lengthSlot(unsigned argument) { return 7 + 2 * argument; }
constexpr unsigned slotCount(unsigned arguments) { return valueSlot(arguments); }

/// A failing thread overwrites this whole with one 16-byte store, so that it always describes one
/// real fault. The host zeroes it; `site` is then non-zero only after a fault.
struct alignas(16) FaultRecord {
  /// In elements of the access's type, from the start of the argument.
  int64_t index;
  /// One more than the position in `Artefact::sites`.
  uint16_t site;
  uint16_t argument;
  uint32_t tag;
};

/// How a `FaultRecord` names the element of a map too. For an assertion, `index` is the element.
/// For an access, the low half of `index` is the access's own index, and the element's bits fill
/// the high half and then the high byte of `argument`. A number that does not fit is left out.
struct ElementFault {
  static constexpr int32_t noIndex = INT32_MIN;
  static constexpr uint64_t noElement = (uint64_t{1} << 40) - 1;
};

/// What a queue and its launches tell each other while they run. It is in the host's memory. A
/// launch stops once `fault` has its tag, or `cancelled` is not zero.
struct alignas(64) Signals {
  static constexpr size_t faultTagOffset = offsetof(FaultRecord, tag);

  FaultRecord fault;
  uint32_t cancelled;
  /// The tag of the last launch that left work undone for either reason.
  uint32_t stopped;
};

/// Runs program (x, y, z) of a `cpu` kernel. `workspace` is 64-byte aligned and private to the
/// call.
using CpuEntry = void (*)(const uint64_t *block, void *workspace, uint32_t x, uint32_t y,
                          uint32_t z);

} // namespace nereid::launch_block
