#pragma once

#include "Runtime/Steps.h"

namespace nereid::runtime {

struct Recording;

/// A stream, with its pending fault and everything that its unfinished work needs. Thread-safe.
class Queue final : StepSink {
public:
  Queue(Device &device, std::unique_ptr<Stream> stream);
  ~Queue();

  /// Need not wait, unless the call has host memory.
  void launch(Call &call, const Grid &grid);
  /// Waits before and after, so that a fault of this launch goes to this caller.
  void run(Call &call, const Grid &grid);
  void replay(Recording &recording);
  /// Waits, and throws the pending fault.
  void synchronize();
  /// Stops the launches that have been asked for so far. It waits for nothing.
  void cancel();

  // A copy comes after the work of every queue that writes its bytes, or reads those that it
  // writes.

  void write(const Buffer &buffer, uint64_t offset, const void *source, size_t size);
  void read(const Buffer &buffer, uint64_t offset, void *destination, size_t size);
  void copy(const Buffer &destination, uint64_t destinationOffset, const Buffer &source,
            uint64_t sourceOffset, uint64_t size);
  /// Waits for the queues other than `own` that stand in the way of an access by the host. Before a
  /// read, throws any fault of theirs that may have spoilt the data.
  static void prepareForHost(const Access &access, const Progress *own = nullptr);

  std::unique_ptr<Marker> mark();
  void holdUntil(const Marker &marker);

  /// Lets go of what finished work needed, and tells whether that is all. It waits for nothing.
  bool releaseFinished();
  /// Waits, and lets go of everything. A fault stays pending.
  void releaseAll();

  void *streamHandle() const { return stream->handle(); }
  uint64_t faultAddress() const { return stream->signalsAddress; }

  Device &device;
  const std::shared_ptr<Progress> progress = std::make_shared<Progress>();

private:
  /// What a stretch of work needs. Only the last batch lacks an end.
  struct Batch {
    uint64_t id;
    std::vector<std::shared_ptr<const Held>> held;
    /// The first of each run of launches that share a module.
    std::vector<std::pair<uint64_t, const Module *>> modules;
    std::unique_ptr<Marker> end;
    uint64_t lastWork = 0;
  };

  void add(const Step &step) override { stream->launch(step); }
  uint64_t scratch(uint64_t size) override;
  uint64_t counter() override;

  static void throwFaultOf(const Use &use);

  uint64_t addressOn(const Buffer &buffer, uint64_t offset, uint64_t size) const;
  void admit(uint64_t cancellationsAtCall);
  std::vector<Use> submit(Call &call, const Module &module, const Grid &grid);
  void hold(const Held &held);
  void afterSubmitting(const Block *block);
  void dropFinishedBatches();
  const Module *moduleTagged(uint32_t tag) const;
  void noteFault(const Block *block);
  void drain(const Block *block = nullptr);

  const std::unique_ptr<Stream> stream;
  std::atomic<uint64_t> cancellations = 0;
  std::mutex mutex;
  std::deque<Batch> batches;
  uint64_t submitted = 0;
  /// Of the launch being submitted. It is kept for its capacity.
  std::vector<Access> accesses;
  bool mayHavePrinted = false;
  /// Launches in one stream can take turns with these.
  std::shared_ptr<Buffer> scratchMemory;
  std::shared_ptr<Buffer> counterMemory;
};

} // namespace nereid::runtime
