#pragma once

#include "Simulator/Machine/Program.h"

namespace nereid::sim {

/// The blocks that run at once and can reach each other's shared memory; mostly there is one. Their
/// threads take turns on the host's thread.
class Cluster {
public:
  llvm::Error run(const KernelImage &image, const Artefact &artefact, const uint64_t *block,
                  ProgramId first);
  /// The GPU thread that the calling fibre is.
  static Thread &runningThread();

  /// Runs other threads until one wakes this one.
  void suspend(Thread &thread);
  void wake(Thread &thread) { ready.push_back(&thread); }
  /// For the running thread, if it was the last to be woken.
  void keepRunning() { ready.pop_back(); }
  [[noreturn]] void exit(Thread &thread);
  [[noreturn]] void fail(const Program &program, const std::string &reason);

  /// `barrier.cluster`, which counts the threads that have not exited.
  void arrive(Thread &thread);
  void wait(Thread &thread);

  /// `mapa`.
  uint32_t addressIn(const Thread &thread, uint32_t rank, uint32_t address);
  /// The block whose shared memory an address of `shared::cluster` is in. It makes the address that
  /// block's own.
  Program &resolve(Thread &thread, uint32_t &address);
  Program &programAt(const Thread &thread, uint32_t rank);

  /// Gives the first.
  uint32_t newAgents(uint32_t count) { return std::exchange(agents, agents + count); }

private:
  static void threadBody();
  void openIfFull();
  std::string findFailure();

  const KernelImage *kernel = nullptr;
  const uint64_t *launchBlock = nullptr;
  /// Only the first `size` are running. The others keep their memory for a later launch.
  std::deque<Program> programs;
  unsigned size = 0;

  FibreStacks stacks;
  FibreContext host = nullptr;
  /// A stack, so that one warp gets as far ahead of the others as it can.
  std::vector<Thread *> ready;
  unsigned liveThreads = 0;
  uint32_t agents = 0;
  std::string failure;

  uint32_t phase = 0;
  unsigned arrived = 0;
  std::vector<Thread *> waiting;
  Exchange exchange;
};

} // namespace nereid::sim
