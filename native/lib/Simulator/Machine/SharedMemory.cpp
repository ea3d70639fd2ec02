#include "Simulator/Machine/SharedMemory.h"

#include "Simulator/Machine/Program.h"

#include <bit>
#include <cstring>

namespace nereid::sim {

void SharedMemory::reset(uint32_t bytes) {
  contents.resize(bytes);
  for (uint32_t index = 0; index < bytes; ++index)
    contents[index] = index % 2 == 0 ? 0xff : 0x7f;
  size_t used = (bytes + cellBytes - 1) / cellBytes;
  cells.resize(std::max(cells.size(), used));
  for (Cell &cell : llvm::MutableArrayRef(cells).take_front(used)) {
    cell.writes.clear();
    cell.reads.clear();
  }
  fenced.clear();
}

template <typename Visit>
void SharedMemory::forEachCell(const Access &access, Visit visit) {
  uint64_t end = uint64_t{access.address} + access.bytes;
  if (access.address < sharedBase || end > sharedBase + contents.size())
    access.thread.fail("{0} bytes at offset {1} are outside the {2} bytes of shared memory",
                       access.bytes, int32_t(access.address - sharedBase), contents.size());
  if ((access.address & (access.alignment - 1)) != 0)
    access.thread.fail("misaligned shared memory: offset {0} is no multiple of {1}",
                       access.address - sharedBase, access.alignment);
  for (uint32_t start = access.address & -cellBytes; start < end; start += cellBytes) {
    uint32_t first = std::max(access.address, start) - start;
    uint32_t last = std::min<uint64_t>(end - start, cellBytes);
    visit(cells[(start - sharedBase) / cellBytes], start, uint16_t((1U << last) - (1U << first)));
  }
}

SharedMemory::Trace SharedMemory::traceOf(const Access &access, uint16_t mask, bool isAtomic) {
  const Thread &thread = access.thread;
  return {thread.instruction,  access.epoch, uint16_t(thread.id), mask,
          access.inAsyncProxy, isAtomic};
}

void SharedMemory::reportRace(const Access &access, const char *verb, uint32_t address,
                              const Trace &earlier, const char *noun) {
  access.thread.fail("race in shared memory: it {0} offset {1}, and nothing makes it wait for the "
                     "{2} by thread {3} ({4})",
                     verb, address - sharedBase, noun, earlier.thread,
                     earlier.instruction->description);
}

void SharedMemory::checkFenced(const Access &access, uint32_t address, const Trace &earlier,
                               const char *noun) const {
  if (access.inAsyncProxy && !earlier.inAsyncProxy && !fenced.covers(earlier.epoch) &&
      !access.thread.knewAtProxyFence->covers(earlier.epoch))
    access.thread.fail("no fence.proxy.async follows the {0} offset {1} of shared memory by "
                       "thread {2} ({3})",
                       noun, address - sharedBase, earlier.thread,
                       earlier.instruction->description);
}

void SharedMemory::checkVisible(const Access &access, const Cell &cell, uint32_t start,
                                uint16_t mask) const {
  const Thread &thread = access.thread;
  for (const Trace &write : cell.writes) {
    unsigned both = write.mask & mask;
    if (both == 0)
      continue;
    if (!thread.knows.covers(write.epoch))
      reportRace(access, "reads", start + std::countr_zero(both), write, "write");
    checkFenced(access, start + std::countr_zero(both), write, "write to");
  }
}

const uint8_t *SharedMemory::peek(const Access &access) {
  forEachCell(access, [&](Cell &cell, uint32_t start, uint16_t mask) {
    checkVisible(access, cell, start, mask);
  });
  return at(access.address);
}

const uint8_t *SharedMemory::read(const Access &access) {
  forEachCell(access, [&](Cell &cell, uint32_t start, uint16_t mask) {
    checkVisible(access, cell, start, mask);
    auto &reads = cell.reads;
    if (!reads.empty() && reads.back().epoch.agent == access.epoch.agent &&
        (reads.back().epoch.time == access.epoch.time || reads.back().mask == mask)) {
      reads.back() = traceOf(access, reads.back().mask | mask, false);
      return;
    }
    // Whoever waits for this read has waited for those before it, so they need no trace.
    if (reads.size() == reads.capacity()) {
      llvm::erase_if(reads, [&](const Trace &read) {
        bool lacksFence = !read.inAsyncProxy && !fenced.covers(read.epoch);
        return (read.mask & ~mask) == 0 && access.thread.knows.covers(read.epoch) &&
               !(lacksFence && access.inAsyncProxy);
      });
      reads.reserve(2 * reads.size());
    }
    reads.push_back(traceOf(access, mask, false));
  });
  return at(access.address);
}

uint8_t *SharedMemory::change(const Access &access, const uint8_t *data, bool isAtomic) {
  const Knowledge &knows = access.thread.knows;
  forEachCell(access, [&](Cell &cell, uint32_t start, uint16_t mask) {
    auto changesNothing = [&](unsigned bytes) {
      for (; data != nullptr && bytes != 0; bytes &= bytes - 1)
        if (uint32_t address = start + std::countr_zero(bytes);
            *at(address) != data[address - access.address])
          return false;
      return data != nullptr;
    };
    for (Trace &read : cell.reads) {
      unsigned both = read.mask & mask;
      if (both == 0)
        continue;
      if (!knows.covers(read.epoch))
        reportRace(access, "writes", start + std::countr_zero(both), read, "read");
      checkFenced(access, start + std::countr_zero(both), read, "read of");
      read.mask &= ~mask;
    }
    for (Trace &write : cell.writes) {
      unsigned both = write.mask & mask;
      if (both == 0 || knows.covers(write.epoch))
        write.mask &= ~mask;
      else if (!(isAtomic && write.isAtomic) && !changesNothing(both))
        reportRace(access, "writes", start + std::countr_zero(both), write, "write");
    }
    auto isSpent = [](const Trace &trace) { return trace.mask == 0; };
    llvm::erase_if(cell.reads, isSpent);
    llvm::erase_if(cell.writes, isSpent);
    cell.writes.push_back(traceOf(access, mask, isAtomic));
  });
  return at(access.address);
}

uint8_t *SharedMemory::write(const Access &access, const void *data) {
  uint8_t *place = change(access, static_cast<const uint8_t *>(data), false);
  if (data != nullptr)
    std::memcpy(place, data, access.bytes);
  return place;
}

uint8_t *SharedMemory::updateAtomically(const Access &access) {
  return change(access, nullptr, true);
}

void SharedMemory::fenceProxies(Thread &thread) {
  for (Epoch epoch : thread.knows.own)
    fenced.raise(epoch);
  ++thread.knows.own[Knowledge::Itself].time;
  thread.knewAtProxyFence = thread.knows.learnt;
}

} // namespace nereid::sim
