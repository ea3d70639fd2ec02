#include "Simulator/Machine/Cluster.h"

namespace nereid::sim {
namespace {

thread_local Thread *running = nullptr;

/// An address from `mapa` has one more than its block's rank from this bit on.
constexpr unsigned rankShift = 24;

std::string describe(const Program &program, const std::string &reason) {
  const ProgramId &id = program.id;
  return llvm::formatv("simulated program ({0}, {1}, {2}): {3}", id.x, id.y, id.z, reason);
}

} // namespace

Thread &Cluster::runningThread() { return *running; }

void Cluster::threadBody() {
  Thread &thread = *running;
  Cluster &cluster = thread.program->cluster;
  cluster.kernel->run(cluster.launchBlock);
  cluster.exit(thread);
}

llvm::Error Cluster::run(const KernelImage &image, const Artefact &artefact, const uint64_t *block,
                         ProgramId first) {
  if (artefact.threads == 0 || artefact.threads > maxThreads)
    return llvm::createStringError("a program cannot have %u threads", artefact.threads);
  size = artefact.clusterBlocks;
  liveThreads = size * artefact.threads;
  if (!stacks.reserve(liveThreads, image.stackBytes))
    return llvm::createStringError("the simulator has no memory for %u stacks", liveThreads);
  kernel = &image;
  launchBlock = block;
  agents = arrived = 0;
  failure.clear();
  ready.clear();
  waiting.clear();
  exchange = {};
  for (unsigned rank = 0; rank < size; ++rank) {
    Program &program = rank < programs.size() ? programs[rank] : programs.emplace_back(*this);
    program.reset(image, artefact, block, {first.x + rank, first.y, first.z});
    program.rank = rank;
    for (Thread &thread : program.threads) {
      thread.context = stacks.start(ready.size(), threadBody);
      wake(thread);
    }
  }
  // Global memory has no race detector, so neighbouring clusters try opposite orders.
  if ((first.x / size + first.y + first.z) % 2 == 0)
    std::ranges::reverse(ready);

  running = ready.back();
  ready.pop_back();
  switchFibre(&host, running->context);

  if (failure.empty())
    failure = findFailure();
  return failure.empty() ? llvm::Error::success() : llvm::createStringError(failure);
}

std::string Cluster::findFailure() {
  std::string found;
  for (Program &program : llvm::make_range(programs.begin(), programs.begin() + size))
    if (std::string reason = liveThreads != 0 ? program.describeDeadlock() : program.finish();
        !reason.empty())
      found += (found.empty() ? "" : "\n") + describe(program, reason);
  return found;
}

void Cluster::fail(const Program &program, const std::string &reason) {
  failure = describe(program, reason);
  switchFibre(&running->context, host);
  llvm_unreachable("a failed program is never resumed");
}

void Cluster::suspend(Thread &thread) {
  if (ready.empty())
    return switchFibre(&thread.context, host);
  Thread *next = running = ready.back();
  ready.pop_back();
  switchFibre(&thread.context, next->context);
}

void Cluster::exit(Thread &thread) {
  thread.program->remove(thread);
  --liveThreads;
  arrived -= thread.clusterPhase == phase ? 1 : 0;
  openIfFull();
  suspend(thread);
  llvm_unreachable("nothing wakes a thread that has exited");
}

void Cluster::arrive(Thread &thread) {
  if (thread.clusterPhase)
    thread.fail("it arrives at the cluster's barrier again, with no wait between");
  thread.clusterPhase = phase;
  exchange.arrive(thread.knows);
  ++arrived;
  openIfFull();
}

void Cluster::wait(Thread &thread) {
  if (!thread.clusterPhase)
    thread.fail("it waits at the cluster's barrier, and has not arrived there");
  if (thread.clusterPhase == phase) {
    waiting.push_back(&thread);
    suspend(thread);
  }
  thread.clusterPhase.reset();
  exchange.leave(thread.knows);
}

void Cluster::openIfFull() {
  if (arrived == 0 || arrived < liveThreads)
    return;
  arrived = 0;
  ++phase;
  exchange.publish();
  llvm::append_range(ready, std::exchange(waiting, {}));
}

Program &Cluster::programAt(const Thread &thread, uint32_t rank) {
  if (rank >= size)
    thread.fail("a cluster of {0} has no block {1}", size, rank);
  return programs[rank];
}

uint32_t Cluster::addressIn(const Thread &thread, uint32_t rank, uint32_t address) {
  return (programAt(thread, rank).rank + 1) << rankShift | address % (1U << rankShift);
}

Program &Cluster::resolve(Thread &thread, uint32_t &address) {
  if (!thread.form().has(Flag::InCluster) || address >> rankShift == 0)
    return *thread.program;
  Program &owner = programAt(thread, (address >> rankShift) - 1);
  address %= 1U << rankShift;
  if (&owner != thread.program)
    owner.noteVisit(thread);
  return owner;
}

} // namespace nereid::sim
