// Who a thread is, and how threads meet and trade registers.

#include "Simulator/Instructions/Operations.h"
#include "Simulator/Machine/Cluster.h"

#include <chrono>

using namespace llvm;

namespace nereid::sim {
namespace {

/// For an instruction whose last operand names the lanes that take part.
Team meetMembers(Thread &thread) {
  if (uint32_t members = thread.get(thread.form().operands - 1); members != ~0U)
    thread.fail("only whole warps are simulated, not the lanes {0:x}", members);
  return thread.program->meetWarp(thread);
}

template <bool waits>
void arriveAtBarrier(Thread &thread) {
  std::optional<unsigned> count;
  if (thread.form().operands > 1)
    count = thread.get(1);
  // Or one lane could run on and arrive twice.
  if (!waits)
    (void)thread.program->meetWarp(thread);
  thread.program->arriveAtBarrier(thread, thread.get(0), count, waits);
}

void anyAtBarrier(Thread &thread) {
  thread.slot(0) =
      thread.program->anyAtBarrier(thread, thread.get(1), thread.get(2), (thread.get(3) & 1) != 0);
}

enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };

template <Shuffle mode>
void shuffle(Thread &thread) {
  Team warp = meetMembers(thread);
  for (int lane = 0; lane < int(warp.size()); ++lane) {
    Thread &reader = warp[lane];
    int step = reader.get(2) & 31, segment = reader.get(3) >> 8 & 31;
    int limit = (lane & segment) | (reader.get(3) & 31 & ~segment);
    int source = std::array{lane - step, lane + step, lane ^ step,
                            (lane & segment) | (step & ~segment)}[unsigned(mode)];
    bool inside = mode == Shuffle::Up ? source >= limit : source <= limit;
    reader.slot(0) = warp[inside ? source : lane].get(1);
    if (reader.length(0) > 1)
      reader.slot(0, 1) = inside;
  }
}

template <uint32_t (*decide)(uint32_t ballot)>
void vote(Thread &thread) {
  Team warp = meetMembers(thread);
  uint32_t ballot = 0;
  for (auto [index, lane] : enumerate(warp))
    ballot |= (lane.get(1) & 1) << index;
  for (Thread &lane : warp)
    lane.slot(0) = decide(ballot);
}

void elect(Thread &thread) {
  (void)meetMembers(thread);
  thread.slot(0) = 0;
  thread.slot(0, 1) = thread.id % thread.program->warpSize == 0;
}

uint64_t nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void setRegisterLimit(Thread &thread) {
  if (uint32_t count = thread.get(0); count < 24 || count > 256 || count % 8 != 0)
    thread.fail("{0} registers are no multiple of 8 from 24 to 256", count);
  (void)thread.program->meetWarpGroup(thread);
}

} // namespace

ArrayRef<Operation> threadOperations() {
  using enum Operation::Result;
  static constexpr Operation table[] = {
      {"ir.tid.x", First, 1, [](Thread &t) { t.slot(0) = t.id; }},
      {"ir.ntid.x", First, 1, [](Thread &t) { t.slot(0) = t.program->threads.size(); }},
      {"ir.laneid", First, 1, [](Thread &t) { t.slot(0) = t.id % t.program->warpSize; }},
      {"ir.ctaid.x", First, 1, [](Thread &t) { t.slot(0) = t.program->id.x; }},
      {"ir.ctaid.y", First, 1, [](Thread &t) { t.slot(0) = t.program->id.y; }},
      {"ir.ctaid.z", First, 1, [](Thread &t) { t.slot(0) = t.program->id.z; }},
      {"ir.cluster_ctarank", First, 1, [](Thread &t) { t.slot(0) = t.program->rank; }},
      {"mapa", First, 3,
       [](Thread &t) { t.slot(0) = t.program->cluster.addressIn(t, t.get(2), t.get(1)); }},
      {"barrier.cluster.arrive", None, 0, [](Thread &t) { t.program->cluster.arrive(t); }},
      {"barrier.cluster.wait", None, 0, [](Thread &t) { t.program->cluster.wait(t); }},
      {"ir.globaltimer", First, 1, [](Thread &t) { t.slot(0) = nanoseconds(); }},
      {"s_memrealtime", First, 1, [](Thread &t) { t.slot(0) = nanoseconds() / 10; }},
      {"exit", None, 0, [](Thread &t) { t.program->cluster.exit(t); }},
      {"trap", None, 0, [](Thread &t) { t.fail("the kernel trapped"); }},
      {"nanosleep", None, 1, [](Thread &) {}},
      {"bar.sync", None, 1, arriveAtBarrier<true>},
      {"barrier.sync", None, 1, arriveAtBarrier<true>},
      {"bar.arrive", None, 2, arriveAtBarrier<false>},
      {"bar.red.or", First, 4, anyAtBarrier},
      {"bar.warp.sync", None, 1, [](Thread &t) { t.program->orderWarp(meetMembers(t)); }},
      {"shfl.sync.up", First, 5, shuffle<Shuffle::Up>},
      {"shfl.sync.down", First, 5, shuffle<Shuffle::Down>},
      {"shfl.sync.bfly", First, 5, shuffle<Shuffle::Butterfly>},
      {"shfl.sync.idx", First, 5, shuffle<Shuffle::Index>},
      {"vote.sync.ballot", First, 3, vote<[](uint32_t ballot) { return ballot; }>},
      {"vote.sync.any", First, 3, vote<[](uint32_t ballot) -> uint32_t { return ballot != 0; }>},
      {"vote.sync.all", First, 3, vote<[](uint32_t ballot) -> uint32_t { return ballot == ~0U; }>},
      {"elect.sync", First, 2, elect},
      {"setmaxnreg.inc", None, 1, setRegisterLimit},
      {"setmaxnreg.dec", None, 1, setRegisterLimit},
  };
  return table;
}

} // namespace nereid::sim
