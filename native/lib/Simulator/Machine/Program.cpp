#include "Simulator/Machine/Program.h"

#include "Artefact/HandOver.h"
#include "Simulator/Machine/Cluster.h"

#include <llvm/ADT/MapVector.h>

#include <mutex>

namespace nereid::sim {

void Thread::stop(const llvm::formatv_object_base &reason) const {
  program->cluster.fail(
      *program, llvm::formatv("{0}, thread {1}: {2}", instruction->description, id, reason.str()));
}

void Program::findRegions(const Artefact &artefact, const uint64_t *launchBlock) {
  using namespace launch_block;
  const std::vector<Parameter> &parameters = artefact.signature.parameters;
  regions.clear();
  for (auto [index, parameter] : llvm::enumerate(parameters))
    if (parameter.isPointer)
      regions.push_back({launchBlock[valueSlot(index)], launchBlock[lengthSlot(index)]});
  if (artefact.usesCounter())
    regions.push_back({launchBlock[counterSlot], counterBytes});
  if (artefact.handOverBytes != 0)
    if (uint64_t start =
            launchBlock[handOverOffset(parameters.size(), artefact.tileSources.size()) /
                        sizeof start])
      regions.push_back({start, (launchBlock[tagSlot] >> 32) * artefact.handOverBytes});
  regions.push_back({launchBlock[faultSlot], sizeof(Signals)});

  scratch.clear();
  const auto *sources =
      reinterpret_cast<const TileSourceSlots *>(reinterpret_cast<const char *>(launchBlock) +
                                                tileSourcesOffset(slotCount(parameters.size())));
  for (size_t index = 0; index < artefact.tileSources.size(); ++index)
    if (sources[index].packedPitch != 0)
      scratch.insert(scratch.end(), {sources[index].wideMap, sources[index].narrowMap});
}

void Program::createThreads(unsigned count) {
  unsigned warps = llvm::divideCeil(count, warpSize);
  unsigned groups = llvm::divideCeil(count, warpGroupSize);
  warpMeetings.assign(warps, {});
  groupMeetings.assign(groups, {});
  uint32_t first = cluster.newAgents(2 * count + warps + groups);
  liveThreads = count;
  threads.clear();
  threads.resize(count);
  SharedClock nothing = new CountedClock(Clock());
  for (uint32_t index = 0; index < count; ++index) {
    Thread &thread = threads[index];
    thread.program = this;
    thread.id = index;
    thread.knows.learnt = thread.knewAtProxyFence = nothing;
    thread.knows.own[Knowledge::Itself] = {first + index, 1};
    thread.knows.own[Knowledge::Copies].agent = first + count + index;
    thread.knows.own[Knowledge::WarpMoves].agent = first + 2 * count + index / warpSize;
    thread.knows.own[Knowledge::Products].agent = first + 2 * count + warps + index / warpGroupSize;
  }
}

void Program::reset(const KernelImage &image, const Artefact &artefact, const uint64_t *block,
                    ProgramId programId) {
  id = programId;
  warpSize = image.warpSize;
  barriers = {};
  phaseBarriers.clear();
  visits.clear();
  shared.reset(artefact.sharedBytes);
  findRegions(artefact, block);
  createThreads(artefact.threads);
}

void Program::remove(Thread &thread) {
  thread.hasExited = true;
  --liveThreads;
  for (Barrier &barrier : barriers)
    if (barrier.arrived != 0)
      openIfFull(barrier);
}

void Program::noteVisit(const Thread &visitor) {
  Epoch now = visitor.knows.own[Knowledge::Itself];
  visits[now.agent] = {now.time, visitor.instruction};
}

Team Program::meet(Thread &thread, unsigned size, std::vector<Meeting> &meetings) {
  unsigned team = thread.id >> std::countr_zero(size);
  Meeting &meeting = meetings[team];
  if (meeting.arrived != 0 && meeting.instruction != thread.instruction)
    thread.fail("divergence: {0} threads must execute this together, but some are at {1}", size,
                meeting.instruction->description);
  meeting.instruction = thread.instruction;
  if (++meeting.arrived < size) {
    cluster.suspend(thread);
    return {};
  }
  meeting.arrived = 0;
  Team members = Team(threads).slice(size_t{team} * size, size);
  for (Thread &member : members)
    if (&member != &thread)
      cluster.wake(member);
  return members;
}

void Program::orderWarp(Team warp) {
  if (warp.empty())
    return;
  for (Thread &lane : warp)
    warpExchange.arrive(lane.knows);
  warpExchange.publish();
  for (Thread &lane : warp)
    warpExchange.leaveAfterArriving(lane.knows);
}

void Program::arriveAtBarrier(Thread &thread, unsigned number, std::optional<unsigned> count,
                              bool waits) {
  if (number >= barriers.size())
    thread.fail("there is no barrier {0}", number);
  if (count && (*count == 0 || *count % warpSize != 0))
    thread.fail("a barrier counts whole warps, not {0} threads", *count);
  Barrier &barrier = barriers[number];
  if (barrier.arrived != 0 &&
      barrier.count.value_or(threads.size()) != count.value_or(threads.size()))
    thread.fail("threads disagree on how many meet at barrier {0}", number);
  barrier.count = count;

  barrier.exchange.arrive(thread.knows);
  ++barrier.arrived;
  if (!waits)
    return openIfFull(barrier);

  const Instruction *&ofWarp = barrier.instructions[thread.id / warpSize];
  if (ofWarp != nullptr && ofWarp != thread.instruction)
    thread.fail("divergence: a warp must execute this together, but some of it is at {0}",
                ofWarp->description);
  ofWarp = thread.instruction;
  barrier.waiting.push_back(&thread);
  openIfFull(barrier);
  if (barrier.arrived == 0)
    cluster.keepRunning();
  else
    cluster.suspend(thread);
}

bool Program::anyAtBarrier(Thread &thread, unsigned number, unsigned count, bool condition) {
  if (number < barriers.size())
    barriers[number].anyHolds |= condition;
  arriveAtBarrier(thread, number, count, /*waits=*/true);
  return barriers[number].anyHeld;
}

void Program::openIfFull(Barrier &barrier) {
  if (barrier.arrived < barrier.count.value_or(liveThreads))
    return;
  barrier.arrived = 0;
  barrier.anyHeld = std::exchange(barrier.anyHolds, false);
  barrier.instructions = {};
  barrier.exchange.publish();
  for (Thread *thread : barrier.waiting) {
    barrier.exchange.leaveAfterArriving(thread->knows);
    cluster.wake(*thread);
  }
  barrier.waiting.clear();
}

uint8_t *Program::global(const Thread &thread, uint64_t address, uint64_t bytes,
                         uint64_t alignment) {
  if ((address & (alignment - 1)) != 0)
    thread.fail("misaligned global memory: address {0:x} is no multiple of {1}", address,
                alignment);
  if (llvm::none_of(regions, [&](Region region) {
        return bytes <= region.bytes && address - region.start <= region.bytes - bytes;
      }))
    thread.fail("the {0} bytes of global memory at {1:x} are in no argument", bytes, address);
  return reinterpret_cast<uint8_t *>(address);
}

uint8_t *Program::globalWords(const Thread &thread, uint64_t address, uint64_t bytes) {
  bool touchesArgument =
      bytes == 4 && address % 4 == 0 && llvm::any_of(regions, [&](Region region) {
        return region.bytes != 0 && region.start < address + 4 &&
               address < region.start + region.bytes;
      });
  return touchesArgument ? reinterpret_cast<uint8_t *>(address)
                         : global(thread, address, bytes, bytes);
}

void Program::store(const Thread &thread, uint64_t address, const void *data, uint64_t bytes) {
  // Programs may race for the fault record, the last region, which a card writes in one piece.
  static std::mutex faultMutex;
  uint8_t *place = global(thread, address, bytes, bytes);
  std::unique_lock lock(faultMutex, std::defer_lock);
  if (address == regions.back().start)
    lock.lock();
  std::memcpy(place, data, bytes);
}

std::string Program::describeDeadlock() const {
  llvm::MapVector<const Instruction *, std::pair<unsigned, unsigned>> places;
  for (const Thread &thread : threads)
    if (!thread.hasExited)
      ++places.try_emplace(thread.instruction, thread.id, 0).first->second.second;
  std::string text = places.empty() ? "" : "deadlock";
  for (auto [instruction, stuck] : places)
    text += llvm::formatv("; {0} threads, from thread {1}, wait in {2}", stuck.second, stuck.first,
                          instruction->description);
  for (const auto &[address, barrier] : phaseBarriers)
    if (!barrier.waiting.empty())
      text += llvm::formatv("; phase {0} of the mbarrier at offset {1} lacks {2} arrivals and {3} "
                            "bytes",
                            barrier.phase, address - sharedBase, barrier.missingArrivals,
                            barrier.missingBytes);
  return text;
}

std::string Program::finish() {
  for (const auto &[agent, visit] : visits)
    if (llvm::none_of(threads,
                      [&](const Thread &own) { return own.knows.covers({agent, visit.first}); }))
      return std::string(visit.second->description) +
             ": the program may have ended before this access by another block";
  auto unfinished = [](const BoxCopy &copy) {
    return std::string(copy.instruction->description) +
           ": the program ended while this copy may still use its shared memory";
  };
  for (const auto &[address, barrier] : phaseBarriers)
    if (!barrier.loads.empty())
      return unfinished(barrier.loads.front());
  for (Thread &thread : threads)
    for (const BoxCopy &store : thread.stores) {
      if (store.number > thread.knows.own[Knowledge::BulkStores].time)
        return unfinished(store);
      store.writeStaged();
    }
  return {};
}

} // namespace nereid::sim
