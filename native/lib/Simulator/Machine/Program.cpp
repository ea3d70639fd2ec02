#include "Simulator/Machine/Program.h"

#include "Artefact/LaunchBlock.h"

#include <llvm/ADT/MapVector.h>

#include <mutex>

namespace nereid::sim {
namespace {

thread_local Thread *running = nullptr;

} // namespace

void Thread::stop(const llvm::formatv_object_base &reason) const {
  program->failure =
      llvm::formatv("{0}, thread {1}: {2}", instruction->description, id, reason.str()).str();
  switchFibre(&running->context, program->host);
  llvm_unreachable("a failed program is never resumed");
}

Thread &Program::runningThread() { return *running; }

void Program::threadBody() {
  Thread &thread = *running;
  thread.program->kernel->run(thread.program->launchBlock);
  thread.program->exit(thread);
}

void Program::findRegions(const Artefact &artefact) {
  using namespace launch_block;
  const std::vector<Parameter> &parameters = artefact.signature.parameters;
  regions.clear();
  for (auto [index, parameter] : llvm::enumerate(parameters))
    if (parameter.isPointer)
      regions.push_back({launchBlock[valueSlot(index)], launchBlock[lengthSlot(index)]});
  regions.push_back({launchBlock[faultSlot], sizeof(Signals)});
  if (artefact.drawsPrograms)
    regions.push_back({launchBlock[counterSlot], sizeof(uint64_t)});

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
  agents = 2 * count + warps + groups;
  liveThreads = count;
  threads.clear();
  threads.resize(count);
  ready.clear();
  SharedClock nothing = new CountedClock(Clock());
  for (uint32_t index = 0; index < count; ++index) {
    Thread &thread = threads[index];
    thread.program = this;
    thread.id = index;
    thread.context = stacks.start(index, threadBody);
    thread.knows.learnt = thread.knewAtProxyFence = nothing;
    thread.knows.own[Knowledge::Itself] = {index, 1};
    thread.knows.own[Knowledge::Copies].agent = count + index;
    thread.knows.own[Knowledge::WarpMoves].agent = 2 * count + index / warpSize;
    thread.knows.own[Knowledge::Products].agent = 2 * count + warps + index / warpGroupSize;
    wake(thread);
  }
  // Global memory has no race detector, so neighbouring programs try opposite orders.
  if ((id.x + id.y + id.z) % 2 == 0)
    std::ranges::reverse(ready);
}

llvm::Error Program::run(const KernelImage &image, const Artefact &artefact, const uint64_t *block,
                         ProgramId programId) {
  if (artefact.threads == 0 || artefact.threads > maxThreads)
    return llvm::createStringError("a program cannot have %u threads", artefact.threads);
  if (!stacks.reserve(artefact.threads, image.stackBytes))
    return llvm::createStringError("the simulator has no memory for %u stacks", artefact.threads);
  kernel = &image;
  launchBlock = block;
  id = programId;
  warpSize = image.warpSize;
  failure.clear();
  barriers = {};
  phaseBarriers.clear();
  shared.reset(artefact.sharedBytes);
  findRegions(artefact);
  createThreads(artefact.threads);

  running = ready.back();
  ready.pop_back();
  switchFibre(&host, running->context);

  if (failure.empty())
    failure = liveThreads != 0 ? describeDeadlock() : finishCopies();
  if (failure.empty())
    return llvm::Error::success();
  return llvm::createStringError(
      llvm::formatv("simulated program ({0}, {1}, {2}): {3}", id.x, id.y, id.z, failure).str());
}

void Program::suspend(Thread &thread) {
  if (ready.empty())
    return switchFibre(&thread.context, host);
  Thread *next = running = ready.back();
  ready.pop_back();
  switchFibre(&thread.context, next->context);
}

void Program::exit(Thread &thread) {
  thread.hasExited = true;
  --liveThreads;
  for (Barrier &barrier : barriers)
    if (barrier.arrived != 0)
      openIfFull(barrier);
  suspend(thread);
  llvm_unreachable("nothing wakes a thread that has exited");
}

Team Program::meet(Thread &thread, unsigned size, std::vector<Meeting> &meetings) {
  unsigned team = thread.id >> std::countr_zero(size);
  Meeting &meeting = meetings[team];
  if (meeting.arrived != 0 && meeting.instruction != thread.instruction)
    thread.fail("divergence: {0} threads must execute this together, but some are at {1}", size,
                meeting.instruction->description);
  meeting.instruction = thread.instruction;
  if (++meeting.arrived < size) {
    suspend(thread);
    return {};
  }
  meeting.arrived = 0;
  Team members = Team(threads).slice(size_t{team} * size, size);
  for (Thread &member : members)
    if (&member != &thread)
      wake(member);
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
      barrier.count.value_or(threadCount()) != count.value_or(threadCount()))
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
    ready.pop_back();
  else
    suspend(thread);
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
    wake(*thread);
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
  std::string text = "deadlock";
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

std::string Program::finishCopies() {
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
