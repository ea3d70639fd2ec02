// Asynchronous copies, and the `mbarrier`s that they complete on. A copy claims its shared memory
// when it begins, and touches global memory only when a thread waits for it.

#include "Simulator/Instructions/Operations.h"
#include "Simulator/Machine/Cluster.h"
#include "Simulator/TensorMap.h"

#include <llvm/Support/MathExtras.h>

using namespace llvm;

namespace nereid::sim {
namespace {

/// Swizzles move pieces of this size.
constexpr uint32_t pieceBytes = 16;

void beginSmallCopy(Thread &thread) {
  Program &program = *thread.program;
  uint32_t bytes = thread.get(2);
  uint32_t sourceBytes = thread.form().operands > 3 ? thread.get(3) : bytes;
  if (!is_contained({4U, 8U, 16U}, bytes) || sourceBytes > bytes)
    thread.fail("cannot copy {0} bytes into {1}", sourceBytes, bytes);
  SmallCopy copy{++thread.copyGroups.issued, thread.get(0), nullptr, sourceBytes};
  std::array<uint8_t, 16> data{};
  if (sourceBytes != 0) {
    copy.source = program.global(thread, thread.get<uint64_t>(1), sourceBytes, bytes);
    std::memcpy(data.data(), copy.source, sourceBytes);
    thread.copies.push_back(copy);
  }
  Epoch epoch{thread.knows.own[Knowledge::Copies].agent, copy.number};
  program.shared.write({thread, copy.destination, bytes, bytes, epoch}, data.data());
}

void finishSmallCopies(Thread &thread, uint32_t last) {
  erase_if(thread.copies, [&](const SmallCopy &copy) {
    if (copy.number <= last)
      std::memcpy(thread.program->shared.at(copy.destination), copy.source, copy.sourceBytes);
    return copy.number <= last;
  });
}

void waitForSmallCopies(Thread &thread, uint32_t pendingGroups) {
  uint32_t &known = thread.knows.own[Knowledge::Copies].time;
  known = std::max(known, thread.copyGroups.finishedWith(pendingGroups));
  finishSmallCopies(thread, known);
}

/// What an `mbarrier` looks like in shared memory, so that overwriting one shows.
constexpr uint64_t barrierMark = 0x7265'6972'7261'626d;

void initialiseBarrier(Thread &thread) {
  Program &program = *thread.program;
  uint32_t address = thread.get(0), count = thread.get(1);
  if (count == 0 || count >> 20 != 0)
    thread.fail("an mbarrier cannot count {0} arrivals", count);
  program.shared.write(thread.access(address, 8, 8), &barrierMark);
  PhaseBarrier &barrier = program.phaseBarriers[address];
  if (!barrier.loads.empty() || !barrier.waiting.empty())
    thread.fail("the mbarrier at offset {0} is still in use", address - sharedBase);
  barrier = {
      .expected = count, .missingArrivals = count, .lastLoad = {program.cluster.newAgents(1), 0}};
}

PhaseBarrier &barrierIn(Program &program, Thread &thread, uint32_t address) {
  const uint8_t *mark = program.shared.peek(thread.access(address, 8, 8));
  auto found = program.phaseBarriers.find(address);
  if (found == program.phaseBarriers.end() || std::memcmp(mark, &barrierMark, 8) != 0)
    thread.fail("there is no mbarrier at offset {0}", address - sharedBase);
  return found->second;
}

PhaseBarrier &barrierAt(Thread &thread, unsigned operand) {
  return barrierIn(*thread.program, thread, thread.get(operand));
}

/// Calls `move(offset in the row, shared address, bytes)` for each piece of a row.
template <typename Move>
void forEachPiece(const BoxCopy &copy, const BoxRow &row, Move move) {
  for (uint32_t offset = 0; offset < row.bytes; offset += pieceBytes)
    move(offset, swizzled(row.shared + offset, copy.swizzleBytes),
         std::min(pieceBytes, row.bytes - offset));
}

/// Ends the phase if it can end. Loads finish only if it is `needed`, and only as many as it takes.
void advance(Program &program, PhaseBarrier &barrier, bool needed) {
  if (barrier.missingArrivals != 0)
    return;
  needed |= !barrier.waiting.empty();
  for (; needed && barrier.missingBytes > 0 && !barrier.loads.empty(); barrier.loads.pop_front()) {
    const BoxCopy &load = barrier.loads.front();
    for (const BoxRow &row : load.rows)
      forEachPiece(load, row, [&](uint32_t offset, uint32_t address, uint32_t bytes) {
        std::memcpy(program.shared.at(address), row.global + offset, bytes);
      });
    barrier.missingBytes -= load.boxBytes;
    barrier.exchange.arrive(Epoch{barrier.lastLoad.agent, load.number});
  }
  if (barrier.missingBytes != 0)
    return;
  ++barrier.phase;
  barrier.missingArrivals = barrier.expected;
  barrier.exchange.publish();
  for (Thread *thread : barrier.waiting)
    program.cluster.wake(*thread);
  barrier.waiting.clear();
}

void countArrivals(Thread &thread, Program &owner, PhaseBarrier &barrier, uint32_t count) {
  if (barrier.missingArrivals < count)
    thread.fail("{0} arrivals come to an mbarrier whose phase lacks only {1}", count,
                barrier.missingArrivals);
  barrier.missingArrivals -= count;
  advance(owner, barrier, false);
}

template <bool expectsBytes>
void arriveAtPhase(Thread &thread) {
  uint32_t address = thread.get(1);
  Program &owner = thread.program->cluster.resolve(thread, address);
  PhaseBarrier &barrier = barrierIn(owner, thread, address);
  uint32_t last = thread.form().operands > 2 ? thread.get(2) : 1;
  thread.slot(0) = barrier.phase;
  barrier.missingBytes += expectsBytes ? last : 0;
  barrier.exchange.arrive(thread.knows);
  countArrivals(thread, owner, barrier, expectsBytes ? 1 : last);
}

void arriveAfterSmallCopies(Thread &thread) {
  PhaseBarrier &barrier = barrierAt(thread, 0);
  uint32_t last = thread.copyGroups.issued;
  finishSmallCopies(thread, last);
  barrier.exchange.arrive(Epoch{thread.knows.own[Knowledge::Copies].agent, last});
  if (thread.form().has(Flag::NoIncrement))
    countArrivals(thread, *thread.program, barrier, 1);
}

/// The card may give up after a while and be asked again. Blocking instead makes a deadlock show.
void waitForPhase(Thread &thread) {
  PhaseBarrier &barrier = barrierAt(thread, 1);
  auto isOver = [&] { return ((barrier.phase ^ thread.get(2)) & 1) != 0; };
  while (!isOver()) {
    advance(*thread.program, barrier, true);
    if (isOver())
      break;
    barrier.waiting.push_back(&thread);
    thread.program->cluster.suspend(thread);
  }
  barrier.exchange.leave(thread.knows);
  thread.slot(0) = 1;
}

/// A box's tensor map and its coordinates there, checked as the card checks them.
struct BoxPosition {
  BoxPosition(Thread &thread, unsigned operand) {
    const void *encoded = thread.get<const void *>(operand);
    if (reinterpret_cast<uintptr_t>(encoded) % 64 != 0)
      thread.fail("misaligned tensor map: its address is no multiple of 64");
    std::memcpy(&map, encoded, sizeof map);
    isScratch = thread.program->mapsScratch(encoded);
    if (map.rank + 1 != thread.length(operand))
      thread.fail("the tensor map has {0} dimensions", map.rank);
    for (unsigned axis = 0; axis < map.rank; ++axis) {
      start[axis] = thread.get<int32_t>(operand, axis + 1);
      if (map.sizes[axis] > uint64_t{1} << 31)
        thread.fail("the copy engine takes no size above 2^31");
    }
    if (start[0] * map.elementBytes % pieceBytes != 0)
      thread.fail("misaligned box: column {0} is at no multiple of 16 bytes", start[0]);
  }

  TensorMap map;
  std::array<int64_t, TensorMap::maxRank> start{};
  bool isScratch;
};

/// The operands of a copy of a box.
class Box : BoxPosition {
public:
  Box(Thread &thread, unsigned tensorOperand, unsigned sharedOperand, bool isStore)
      : BoxPosition(thread, tensorOperand), thread(thread), shared(thread.get(sharedOperand)),
        isStore(isStore) {
    if (shared % 128 != 0)
      thread.fail("misaligned shared memory: offset {0} is no multiple of 128",
                  shared - sharedBase);
    for (unsigned axis = 0; axis < map.rank; ++axis) {
      if (isStore && start[axis] < 0)
        thread.fail("a store cannot start at the negative coordinate {0}", start[axis]);
      rows *= axis == 0 ? 1 : map.box[axis];
    }
  }

  /// Fills in `copy`, and calls `claim` for each piece of shared memory that the box takes.
  template <typename Claim>
  void describe(BoxCopy &copy, Epoch epoch, Claim claim) const {
    uint32_t rowBytes = map.box[0] * map.elementBytes;
    uint32_t pitch = std::max(rowBytes, map.swizzleBytes);
    copy = {thread.instruction, epoch.time, rows * rowBytes, map.swizzleBytes, {}, {}};
    int64_t left = start[0] * map.elementBytes, width = map.sizes[0] * map.elementBytes;
    // A store writes whole pieces, even past the tensor's last column.
    width = isStore ? alignTo(width, pieceBytes) : width;
    int64_t first = std::max<int64_t>(left, 0), last = std::min(left + rowBytes, width);
    for (uint32_t row = 0; row < rows; ++row) {
      uint32_t at = shared + row * pitch;
      forEachPiece(copy, {nullptr, at, rowBytes}, [&](uint32_t, uint32_t address, uint32_t bytes) {
        claim(Access{thread, address, bytes, pieceBytes, epoch, true});
      });
      std::optional<uint64_t> address = addressOfRow(row);
      // The card reads the map's own address for the parts of a box that lie outside the tensor.
      if (!isScratch && !isStore && (!address || last - first < rowBytes))
        thread.program->global(thread, map.address, 1, 1);
      if (!address || first >= last)
        continue;
      uint8_t *global = isScratch
                            ? reinterpret_cast<uint8_t *>(*address + first)
                            : thread.program->global(thread, *address + first, last - first, 1);
      copy.rows.push_back({global, uint32_t(at + first - left), uint32_t(last - first)});
    }
  }

private:
  std::optional<uint64_t> addressOfRow(uint32_t row) const {
    uint64_t address = map.address;
    for (unsigned axis = 1; axis < map.rank; row /= map.box[axis++]) {
      uint64_t coordinate = start[axis] + row % map.box[axis];
      if (coordinate >= map.sizes[axis])
        return std::nullopt;
      address += coordinate * map.strides[axis - 1];
    }
    return address;
  }

  Thread &thread;
  uint32_t shared;
  uint32_t rows = 1;
  bool isStore;
};

void beginBoxLoadInto(Program &program, Thread &thread) {
  PhaseBarrier &barrier = barrierIn(program, thread, thread.get(2));
  ++barrier.lastLoad.time;
  Box(thread, 1, 0, false)
      .describe(barrier.loads.emplace_back(), barrier.lastLoad, [&](const Access &access) {
        std::memset(program.shared.write(access), 0, pieceBytes);
      });
  advance(program, barrier, false);
}

/// A multicast writes at the same offsets in each block of its mask, and signals there too.
void beginBoxLoad(Thread &thread) {
  if (!thread.form().has(Flag::Multicast))
    return beginBoxLoadInto(*thread.program, thread);
  for (unsigned ranks = thread.get<uint16_t>(3); ranks != 0; ranks &= ranks - 1)
    beginBoxLoadInto(thread.program->cluster.programAt(thread, std::countr_zero(ranks)), thread);
}

void beginBoxStore(Thread &thread) {
  SharedMemory &shared = thread.program->shared;
  uint32_t &agent = thread.knows.own[Knowledge::BulkStores].agent;
  if (thread.storeGroups.issued++ == 0)
    agent = thread.program->cluster.newAgents(1);
  BoxCopy &store = thread.stores.emplace_back();
  Box(thread, 0, 1, true)
      .describe(store, {agent, thread.storeGroups.issued},
                [&](const Access &access) { shared.read(access); });
  for (const BoxRow &row : store.rows)
    forEachPiece(store, row, [&](uint32_t, uint32_t address, uint32_t bytes) {
      append_range(store.staged, ArrayRef(shared.at(address), bytes));
    });
}

void waitForBoxStores(Thread &thread) {
  uint32_t last = thread.storeGroups.finishedWith(thread.get(0));
  uint32_t &known = thread.knows.own[Knowledge::BulkStores].time;
  known = std::max(known, last);
  if (thread.form().has(Flag::ReadOnly))
    return;
  erase_if(thread.stores, [&](const BoxCopy &store) {
    if (store.number <= last)
      store.writeStaged();
    return store.number <= last;
  });
}

} // namespace

ArrayRef<Operation> copyOperations() {
  using enum Operation::Result;
  static constexpr Operation table[] = {
      {"cp.async", None, 3, beginSmallCopy},
      {"cp.async.commit_group", None, 0, [](Thread &t) { t.copyGroups.commit(); }},
      {"cp.async.wait_group", None, 1, [](Thread &t) { waitForSmallCopies(t, t.get(0)); }},
      {"cp.async.wait_all", None, 0,
       [](Thread &t) {
         t.copyGroups.commit();
         waitForSmallCopies(t, 0);
       }},
      {"cp.async.mbarrier.arrive", None, 1, arriveAfterSmallCopies},
      {"mbarrier.init", None, 2, initialiseBarrier},
      {"mbarrier.inval", None, 1,
       [](Thread &t) {
         barrierAt(t, 0);
         std::memset(t.program->shared.write(t.access(t.get(0), 8, 8)), 0, 8);
       }},
      {"mbarrier.arrive", First, 2, arriveAtPhase<false>},
      {"mbarrier.arrive.expect_tx", First, 3, arriveAtPhase<true>},
      {"mbarrier.expect_tx", None, 2, [](Thread &t) { barrierAt(t, 0).missingBytes += t.get(1); }},
      {"mbarrier.try_wait.parity", First, 3, waitForPhase},
      // Only a load starts with an address of shared memory alone.
      {"cp.async.bulk.tensor", None, 2,
       [](Thread &t) { t.length(0) == 1 ? beginBoxLoad(t) : beginBoxStore(t); }},
      {"cp.async.bulk.prefetch.tensor", None, 1,
       [](Thread &t) { std::ignore = BoxPosition(t, 0); }},
      {"cp.async.bulk.commit_group", None, 0, [](Thread &t) { t.storeGroups.commit(); }},
      {"cp.async.bulk.wait_group", None, 1, waitForBoxStores},
  };
  return table;
}

} // namespace nereid::sim
