#pragma once

#include "Simulator/Machine/Instruction.h"
#include "Simulator/Machine/Ordering.h"

#include <llvm/ADT/SmallVector.h>

namespace nereid::sim {

struct Thread;

/// One access to shared memory, made for `thread`.
struct Access {
  Thread &thread;
  uint32_t address;
  uint32_t bytes;
  uint32_t alignment;
  /// Who makes it, and when.
  Epoch epoch;
  /// The copy engine and the tensor cores follow ordinary accesses only after `fence.proxy.async`.
  bool inAsyncProxy = false;
};

/// A program's shared memory, with the recent accesses to each byte. An access that is misaligned,
/// out of range or in a race ends the program.
class SharedMemory {
public:
  /// Forgets everything, and fills the memory with what is a NaN in every float type.
  void reset(uint32_t bytes);

  const uint8_t *read(const Access &access);
  /// Checks a read without remembering it.
  const uint8_t *peek(const Access &access);
  /// With `data`, it stores that, and lets threads that store the same bytes do so at once.
  uint8_t *write(const Access &access, const void *data = nullptr);
  /// A write that races with no other of its kind.
  uint8_t *updateAtomically(const Access &access);

  /// For the late half of an access that was checked when it began.
  uint8_t *at(uint32_t address) { return contents.data() + (address - sharedBase); }

  /// `fence.proxy.async`.
  void fenceProxies(Thread &thread);

private:
  static constexpr uint32_t cellBytes = 16;

  struct Trace {
    const Instruction *instruction;
    Epoch epoch;
    uint16_t thread;
    /// One bit for each byte of the cell.
    uint16_t mask;
    bool inAsyncProxy;
    bool isAtomic;
  };
  struct Cell {
    llvm::SmallVector<Trace, 1> writes, reads;
  };

  template <typename Visit>
  void forEachCell(const Access &access, Visit visit);
  uint8_t *change(const Access &access, const uint8_t *data, bool isAtomic);
  void checkVisible(const Access &access, const Cell &cell, uint32_t start, uint16_t mask) const;
  void checkFenced(const Access &access, uint32_t address, const Trace &earlier,
                   const char *noun) const;
  static Trace traceOf(const Access &access, uint16_t mask, bool isAtomic);
  [[noreturn]] static void reportRace(const Access &access, const char *verb, uint32_t address,
                                      const Trace &earlier, const char *noun);

  std::vector<uint8_t> contents;
  std::vector<Cell> cells;
  /// How far each agent's accesses have been fenced by a thread that follows it.
  Clock fenced;
};

} // namespace nereid::sim
