#pragma once

#include "Simulator/Machine/Fibre.h"
#include "Simulator/Machine/InFlight.h"
#include "Simulator/Machine/SharedMemory.h"
#include "Simulator/Simulator.h"

#include <llvm/Support/FormatVariadic.h>

#include <bit>
#include <cstring>
#include <map>

namespace nereid::sim {

class Cluster;
class Program;

constexpr unsigned warpGroupSize = 128;
constexpr unsigned maxThreads = 1024;

/// One GPU thread, and the instruction that it is executing.
struct Thread {
  const Form &form() const { return instruction->form; }
  /// The elements in an operand.
  unsigned length(unsigned operand) const {
    return form().starts[operand + 1] - form().starts[operand];
  }
  uint64_t &slot(unsigned operand, unsigned element = 0) const {
    return slots[form().starts[operand] + element];
  }
  template <typename T = uint32_t>
  T get(unsigned operand, unsigned element = 0) const {
    T value;
    std::memcpy(&value, &slot(operand, element), sizeof value);
    return value;
  }

  /// An access that this thread makes itself, now.
  Access access(uint32_t address, uint32_t bytes, uint32_t alignment) {
    return {*this, address, bytes, alignment, knows.own[Knowledge::Itself]};
  }

  /// Ends the whole program with an error. No destructor on any fibre runs.
  template <typename... Values>
  [[noreturn, gnu::cold, gnu::noinline]] void fail(const char *format, Values... values) const {
    stop(llvm::formatv(format, values...));
  }
  [[noreturn]] void stop(const llvm::formatv_object_base &reason) const;

  Program *program = nullptr;
  const Instruction *instruction = nullptr;
  uint64_t *slots = nullptr;
  FibreContext context = nullptr;
  unsigned id = 0;
  bool carry = false;
  bool hasExited = false;
  /// Of the cluster's barrier, between arriving there and waiting.
  std::optional<uint32_t> clusterPhase;

  Knowledge knows;
  SharedClock knewAtProxyFence;
  CommitGroups copyGroups, productGroups, storeGroups;
  std::vector<SmallCopy> copies;
  std::vector<BoxCopy> stores;
};

using Team = llvm::MutableArrayRef<Thread>;

/// One running block: its threads and its memory.
class Program {
public:
  explicit Program(Cluster &cluster) : cluster(cluster) {}

  void reset(const KernelImage &image, const Artefact &artefact, const uint64_t *block,
             ProgramId id);
  /// Of a thread that exits.
  void remove(Thread &thread);
  /// A thread of another block accesses this one's shared memory, which has to last until then.
  void noteVisit(const Thread &visitor);
  /// Once no thread can go on, each gives the rule that was broken, if any was.
  std::string describeDeadlock() const;
  std::string finish();

  /// Waits until the whole warp, or warp group, is at this instruction. The last thread to come
  /// gets the team and acts for all, before any other goes on; the others get an empty one.
  Team meetWarp(Thread &thread) { return meet(thread, warpSize, warpMeetings); }
  Team meetWarpGroup(Thread &thread) { return meet(thread, warpGroupSize, groupMeetings); }
  /// Orders the accesses of the lanes of a warp that has met.
  void orderWarp(Team warp);
  /// `bar.sync` or `bar.arrive`. No `count` means all threads that have not exited.
  void arriveAtBarrier(Thread &thread, unsigned number, std::optional<unsigned> count, bool waits);
  /// Waits at the barrier, and tells whether the condition held in any thread that came.
  bool anyAtBarrier(Thread &thread, unsigned number, unsigned count, bool condition);

  /// Checks that the bytes are aligned and belong to the launch.
  uint8_t *global(const Thread &thread, uint64_t address, uint64_t bytes, uint64_t alignment);
  /// The same for a load or an atomic. Of a 32-bit word, one byte is enough: the atomics of
  /// narrower types work on the word around their element, and leave the rest as it is.
  uint8_t *globalWords(const Thread &thread, uint64_t address, uint64_t bytes);
  void store(const Thread &thread, uint64_t address, const void *data, uint64_t bytes);
  /// Whether this tensor map is of scratch memory, whose extent the launch does not tell.
  bool mapsScratch(const void *tensorMap) const { return llvm::is_contained(scratch, tensorMap); }

  Cluster &cluster;
  ProgramId id;
  unsigned rank = 0;
  std::vector<Thread> threads;
  unsigned warpSize = 0;
  SharedMemory shared;
  /// By address.
  std::map<uint32_t, PhaseBarrier> phaseBarriers;

private:
  struct Meeting {
    const Instruction *instruction = nullptr;
    unsigned arrived = 0;
  };
  struct Barrier {
    std::optional<unsigned> count;
    unsigned arrived = 0;
    /// Whether any condition has held since it last opened, and whether any had by then.
    bool anyHolds = false, anyHeld = false;
    std::vector<Thread *> waiting;
    /// Where each warp waits.
    std::array<const Instruction *, maxThreads / 32> instructions{};
    Exchange exchange;
  };
  struct Region {
    uint64_t start, bytes;
  };

  void findRegions(const Artefact &artefact, const uint64_t *launchBlock);
  void createThreads(unsigned count);
  Team meet(Thread &thread, unsigned size, std::vector<Meeting> &meetings);
  void openIfFull(Barrier &barrier);

  std::vector<Region> regions;
  std::vector<const void *> scratch;
  /// By agent, the time and the instruction of its last visit.
  std::map<uint32_t, std::pair<uint32_t, const Instruction *>> visits;

  unsigned liveThreads = 0;
  std::vector<Meeting> warpMeetings, groupMeetings;
  std::array<Barrier, 16> barriers;
  Exchange warpExchange;
};

} // namespace nereid::sim
