#include "Runtime/Queue.h"

#include "Runtime/Graph.h"
#include "Service/Failure.h"

#include <bit>
#include <cstdio>
#include <emmintrin.h>
#include <thread>
#include <utility>

namespace nereid::runtime {
namespace {

/// Bounds what a queue that is never waited for keeps alive.
constexpr size_t mostHeldInBatch = 256;

constexpr const char *cancelledMessage = "the launch was cancelled";

/// What `Signals::cancelled` holds. A fault after a cancellation may be only its effect.
enum Cancelled : uint8_t { BeforeAnyFault = 1, AfterAFault };

std::atomic<uint64_t> lastBatch;

/// The top bit sets it apart from the tags in graphs, and from zero.
uint32_t tagOf(uint64_t work) { return static_cast<uint32_t>(work) | ~largestGraphTag; }

/// Null once the queue is gone. One that is being destroyed is waited for, as it drains first.
std::shared_ptr<Queue> queueOf(const Use &use) {
  std::shared_ptr<Queue> queue = use.progress->queue.lock();
  while (!queue && !use.progress->hasFinished(use.work))
    std::this_thread::yield();
  return queue;
}

bool conflict(const Use &use, const Access &access) {
  return !use.progress->hasFinished(use.work) &&
         (use.kind == Use::Kind::Writes || (use.kind == Use::Kind::Reads && access.writes));
}

/// In one load, since the device may be storing another fault.
launch_block::FaultRecord snapshot(const launch_block::FaultRecord *record) {
  __m128i bits = *reinterpret_cast<const volatile __m128i *>(record);
  return std::bit_cast<launch_block::FaultRecord>(bits);
}

} // namespace

Queue::Queue(Device &device, std::unique_ptr<Stream> owned)
    : device(device), stream(std::move(owned)) {
  batches.push_back({.id = ++lastBatch});
}

Queue::~Queue() {
  try {
    drain();
  } catch (const Failure &) {
    // A device that is lost runs nothing more.
    progress->finish(submitted);
  }
}

void Queue::launch(Call &call, const Grid &grid) {
  if (call.hasHostMemory)
    return run(call, grid);
  if (!hasPrograms(grid))
    return;
  uint64_t cancellationsAtCall = cancellations;
  const Module &module = call.module(grid);
  std::lock_guard lock(mutex);
  admit(cancellationsAtCall);
  submit(call, module, grid);
  afterSubmitting(&call.step.block);
}

void Queue::run(Call &call, const Grid &grid) {
  if (!hasPrograms(grid))
    return;
  uint64_t cancellationsAtCall = cancellations;
  const Module &module = call.module(grid);
  std::vector<Access> buffers;
  call.listAccesses(buffers);
  for (const Access &access : buffers)
    if (access.reads)
      for (const Use &use : access.buffer->uses.overlapping(access.range, progress.get()))
        throwFaultOf(use);
  call.placeHostMemory();

  std::unique_lock lock(mutex);
  drain();
  admit(cancellationsAtCall);
  progress->throwFault();
  std::vector<Use> sources;
  try {
    call.upload(*stream);
    sources = submit(call, module, grid);
    call.download(*stream);
  } catch (...) {
    // The caller's memory is about to be its own again.
    drain();
    progress->throwFault();
    throw;
  }
  drain(&call.step.block);
  progress->throwFault();
  lock.unlock();
  // A launch that this one was ordered after may have faulted meanwhile.
  for (const Use &source : sources)
    throwFaultOf(source);
}

void Queue::replay(Recording &recording) {
  uint64_t cancellationsAtCall = cancellations;
  std::lock_guard lock(mutex);
  admit(cancellationsAtCall);
  hold(recording);
  mayHavePrinted = true;
  Uses::note(recording.accesses, progress, ++submitted);
  recording.launch(*stream);
  afterSubmitting(nullptr);
}

void Queue::synchronize() {
  std::lock_guard lock(mutex);
  drain();
  progress->throwFault();
}

void Queue::cancel() {
  ++cancellations;
  uint32_t none = 0;
  std::atomic_ref(stream->signals->cancelled)
      .compare_exchange_strong(none, snapshot(&stream->signals->fault).site == 0 ? BeforeAnyFault
                                                                                 : AfterAFault);
}

/// Refuses a launch that was cancelled on its way here, and keeps a later one clear of the signal.
void Queue::admit(uint64_t cancellationsAtCall) {
  if (std::atomic_ref(stream->signals->cancelled) != 0)
    drain();
  if (cancellations != cancellationsAtCall)
    fail(Failure::Fault, cancelledMessage);
}

/// Waits for the use's queue only if that is known to have failed.
void Queue::throwFaultOf(const Use &use) {
  if (use.kind == Use::Kind::Reads || use.isOver())
    return;
  std::shared_ptr<Queue> queue = queueOf(use);
  std::unique_lock<std::mutex> lock;
  if (queue) {
    // A drain keeps the fault before it clears the signals, so they are read first.
    launch_block::Signals &signals = *queue->stream->signals;
    if (snapshot(&signals.fault).site == 0 && std::atomic_ref(signals.stopped) == 0 &&
        !use.progress->hasFault())
      return;
    lock = std::unique_lock(queue->mutex);
    queue->drain();
  }
  if (!use.isOver())
    use.progress->throwFault();
}

void Queue::prepareForHost(const Access &access, const Progress *own) {
  std::vector<Use> uses = access.buffer->uses.overlapping(access.range, own);
  for (const Use &use : uses)
    if (std::shared_ptr<Queue> queue = queueOf(use); queue && conflict(use, access)) {
      std::lock_guard lock(queue->mutex);
      queue->drain();
    }
  if (access.reads)
    for (const Use &use : uses)
      throwFaultOf(use);
}

uint64_t Queue::addressOn(const Buffer &buffer, uint64_t offset, uint64_t size) const {
  if (&buffer.device != &device)
    fail(Failure::Argument, "the buffer belongs to another device, ", buffer.device.backend->name);
  return buffer.addressOf(offset, size);
}

void Queue::write(const Buffer &buffer, uint64_t offset, const void *source, size_t size) {
  uint64_t address = addressOn(buffer, offset, size);
  prepareForHost({.buffer = &buffer, .range = {offset, offset + size}, .writes = true},
                 progress.get());
  std::lock_guard lock(mutex);
  if (size > 0)
    stream->write(address, source, size);
  drain();
  progress->throwFault();
}

void Queue::read(const Buffer &buffer, uint64_t offset, void *destination, size_t size) {
  uint64_t address = addressOn(buffer, offset, size);
  // It waits for this queue too, whose work may follow a launch that has yet to fault.
  prepareForHost({.buffer = &buffer, .range = {offset, offset + size}, .reads = true});
  std::lock_guard lock(mutex);
  // Only a drain takes a fault out of the signals.
  if (!progress->hasFinished(submitted) || progress->hasFault())
    drain();
  progress->throwFault();
  if (size > 0)
    stream->read(destination, address, size);
  drain();
}

void Queue::copy(const Buffer &destination, uint64_t destinationOffset, const Buffer &source,
                 uint64_t sourceOffset, uint64_t size) {
  uint64_t to = addressOn(destination, destinationOffset, size);
  uint64_t from = addressOn(source, sourceOffset, size);
  if (std::max(to, from) < std::min(to, from) + size)
    fail(Failure::Argument, "the two ranges of a copy overlap");
  const Access both[] = {
      {.buffer = &source, .range = {sourceOffset, sourceOffset + size}, .reads = true},
      {.buffer = &destination,
       .range = {destinationOffset, destinationOffset + size},
       .writes = true}};
  for (const Access &access : both)
    for (const Use &use : access.buffer->uses.overlapping(access.range, progress.get()))
      if (std::shared_ptr<Queue> queue = queueOf(use); queue && conflict(use, access))
        holdUntil(*queue->mark());
  std::lock_guard lock(mutex);
  hold(destination);
  hold(source);
  Uses::note(both, progress, ++submitted);
  if (size > 0)
    stream->copy(to, from, size);
  afterSubmitting(nullptr);
}

std::unique_ptr<Marker> Queue::mark() {
  std::lock_guard lock(mutex);
  return stream->mark(/*timed=*/true);
}

void Queue::holdUntil(const Marker &marker) {
  std::lock_guard lock(mutex);
  stream->holdUntil(marker);
}

bool Queue::releaseFinished() {
  std::unique_lock lock{mutex, std::try_to_lock};
  if (lock)
    dropFinishedBatches();
  return lock && progress->hasFinished(submitted);
}

void Queue::releaseAll() {
  std::lock_guard lock(mutex);
  drain();
  scratchMemory.reset();
  counterMemory.reset();
}

uint64_t Queue::scratch(uint64_t size) {
  if (!scratchMemory || scratchMemory->size < size) {
    scratchMemory.reset();
    scratchMemory = device.tryAllocate(size);
    if (!scratchMemory)
      return 0;
  }
  hold(*scratchMemory);
  return scratchMemory->piece.address;
}

uint64_t Queue::counter() {
  if (!counterMemory)
    counterMemory = device.allocateCounter();
  return counterMemory->piece.address;
}

/// Returns the uses of other queues that the launch reads from.
std::vector<Use> Queue::submit(Call &call, const Module &module, const Grid &grid) {
  hold(module);
  mayHavePrinted = true;
  accesses.clear();
  call.listAccesses(accesses);
  // The host finishes a launch while its caller still has the buffers.
  if (device.backend->kind == Backend::Kind::Cuda)
    for (const Access &access : accesses)
      hold(*access.buffer);
  std::vector<Use> sources = Uses::note(accesses, progress, ++submitted);
  if (auto &modules = batches.back().modules; modules.empty() || modules.back().second != &module)
    modules.emplace_back(submitted, &module);
  addSteps(call, module, grid, stream->signalsAddress, tagOf(submitted), *this);
  return sources;
}

void Queue::hold(const Held &held) {
  Batch &batch = batches.back();
  if (held.batch.load(std::memory_order_relaxed) == batch.id)
    return;
  batch.held.push_back(held.shared_from_this());
  held.batch.store(batch.id, std::memory_order_relaxed);
}

void Queue::afterSubmitting(const Block *block) {
  // The host has done the work already.
  if (device.backend->kind != Backend::Kind::Cuda)
    drain(block);
  else if (batches.back().held.size() + batches.back().modules.size() >= mostHeldInBatch)
    dropFinishedBatches();
}

void Queue::dropFinishedBatches() {
  if (!batches.back().held.empty()) {
    std::unique_ptr<Marker> end = stream->mark(/*timed=*/false);
    batches.push_back({.id = ++lastBatch});
    batches[batches.size() - 2].end = std::move(end);
    batches[batches.size() - 2].lastWork = submitted;
  }
  while (batches.size() > 1 && batches.front().end->isReached()) {
    noteFault(nullptr);
    progress->finish(batches.front().lastWork);
    batches.pop_front();
  }
}

const Module *Queue::moduleTagged(uint32_t tag) const {
  const Module *found = nullptr;
  uint64_t work = submitted - ((tagOf(submitted) - tag) & largestGraphTag);
  for (const Batch &batch : batches) {
    if (tag > largestGraphTag) {
      for (auto [first, module] : batch.modules)
        found = first <= work ? module : found;
      continue;
    }
    for (const std::shared_ptr<const Held> &held : batch.held)
      if (const Module *module = held->moduleTagged(tag))
        return module;
  }
  return found;
}

/// Puts a fault into words while its module is still held.
void Queue::noteFault(const Block *block) {
  launch_block::Signals &signals = *stream->signals;
  // In this order, or a running launch that stops for its own fault could seem cancelled.
  bool hasStopped = std::atomic_ref(signals.stopped) != 0;
  launch_block::FaultRecord fault = snapshot(&signals.fault);
  if ((fault.site == 0 && !hasStopped) || progress->hasFault())
    return;
  if (hasStopped && (fault.site == 0 || std::atomic_ref(signals.cancelled) == BeforeAnyFault))
    return progress->keepFault(cancelledMessage);
  const Module *module = moduleTagged(fault.tag);
  progress->keepFault(module ? module->describe(fault, block) : "a kernel faulted");
}

/// `block` is that of the only launch since the last drain, or null.
void Queue::drain(const Block *block) {
  stream->wait();
  noteFault(block);
  progress->finish(submitted);
  launch_block::Signals &signals = *stream->signals;
  if (snapshot(&signals.fault).site != 0)
    signals.fault = {};
  for (uint32_t *signal : {&signals.stopped, &signals.cancelled})
    std::atomic_ref(*signal).store(0, std::memory_order_release);
  batches.resize(1);
  Batch &batch = batches.front();
  // What kernels print goes through the C library's buffer, which a JVM never flushes.
  if (std::exchange(mayHavePrinted, false))
    std::fflush(stdout);
  batch.held.clear();
  batch.modules.clear();
  batch.end.reset();
  batch.id = ++lastBatch;
}

} // namespace nereid::runtime
