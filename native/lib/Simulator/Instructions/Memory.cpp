// Loads, stores and atomics that take effect at once, and `vprintf`.

#include "Simulator/Instructions/Numbers.h"
#include "Simulator/Instructions/Operations.h"
#include "Simulator/Machine/Cluster.h"

#include <atomic>
#include <cstdio>

using namespace llvm;

namespace nereid::sim {
namespace {

const uint8_t *readShared(Thread &thread, uint32_t address, unsigned bytes) {
  Program &owner = thread.program->cluster.resolve(thread, address);
  return owner.shared.read(thread.access(address, bytes, bytes));
}

template <typename Word>
void loadWords(Thread &thread) {
  Program &program = *thread.program;
  unsigned count = thread.length(0), bytes = count * sizeof(Word);
  const uint8_t *source = thread.form().has(Flag::Shared)
                              ? readShared(thread, thread.get(1), bytes)
                              : program.globalWords(thread, thread.get<uint64_t>(1), bytes);
  bool isSigned = thread.form().types[0].number == Number::Signed;
  for (unsigned index = 0; index < count; ++index) {
    Word word;
    std::memcpy(&word, source + index * sizeof word, sizeof word);
    thread.slot(0, index) = isSigned ? uint64_t(std::make_signed_t<Word>(word)) : word;
  }
}

template <typename Word>
void storeWords(Thread &thread) {
  Program &program = *thread.program;
  std::array<Word, 4> words;
  unsigned count = thread.length(1), bytes = count * sizeof(Word);
  if (count > words.size())
    thread.fail("a store takes at most 4 elements, not {0}", count);
  for (unsigned index = 0; index < count; ++index)
    words[index] = thread.get<Word>(1, index);
  if (thread.form().has(Flag::Shared))
    program.shared.write(thread.access(thread.get(0), bytes, bytes), words.data());
  else
    program.store(thread, thread.get<uint64_t>(0), words.data(), bytes);
}

/// Calls `act` with a zero of the unsigned type that is as wide as the instruction's.
template <typename Act>
void withWord(const Thread &thread, Act act) {
  switch (thread.form().types[0].bytes()) {
  case 1:
    return act(uint8_t{});
  case 2:
    return act(uint16_t{});
  case 4:
    return act(uint32_t{});
  default:
    return act(uint64_t{});
  }
}

/// The card adds floats in global memory without denormals, and narrower types with them.
uint64_t atomicSum(uint64_t a, uint64_t b, DataType type, bool flushes) {
  uint64_t result = 0;
  for (unsigned shift = 0; shift < type.bytes() * 8; shift += type.bits) {
    auto settled = [&](uint64_t bits) { return flushes ? flushed(bits, type) : bits; };
    APFloat sum =
        floatOf(settled(a >> shift), type.number) + floatOf(settled(b >> shift), type.number);
    result |= settled(bitsOf(sum)) << shift;
  }
  return result;
}

uint64_t combined(const Form &form, uint64_t old, uint64_t value, uint64_t replacement) {
  DataType type = form.types[0];
  if (form.has(Flag::CompareAndSwap))
    return old == value ? replacement : old;
  if (form.has(Flag::Add) && type.isFloat())
    return atomicSum(old, value, type, type.number == Number::F32 && !form.has(Flag::Shared));
  if (form.has(Flag::Min) || form.has(Flag::Max)) {
    bool less = type.number == Number::Signed
                    ? SignExtend64(old, type.bits) < SignExtend64(value, type.bits)
                    : old < value;
    return less == form.has(Flag::Min) ? old : value;
  }
  if (form.has(Flag::Add))
    return old + value;
  if (form.has(Flag::And))
    return old & value;
  if (form.has(Flag::Or))
    return old | value;
  return form.has(Flag::Xor) ? old ^ value : value;
}

/// `atom` has its address in operand 1, after the result, and `red` in operand 0.
template <unsigned address>
void updateAtomically(Thread &thread) {
  withWord(thread, [&]<typename Word>(Word) {
    const Form &form = thread.form();
    Program &program = *thread.program;
    unsigned count = thread.length(address + 1), bytes = count * sizeof(Word);
    auto *words = reinterpret_cast<Word *>(
        form.has(Flag::Shared)
            ? program.shared.updateAtomically(thread.access(thread.get(address), bytes, bytes))
            : program.globalWords(thread, thread.get<uint64_t>(address), bytes));
    Word replacement = form.has(Flag::CompareAndSwap) ? thread.get<Word>(address + 2) : 0;
    for (unsigned index = 0; index < count; ++index) {
      std::atomic_ref<Word> word(words[index]);
      Word old = word.load(), value = thread.get<Word>(address + 1, index);
      while (!word.compare_exchange_weak(old, combined(form, old, value, replacement))) {
      }
      if (address != 0)
        thread.slot(0, index) = old;
    }
  });
}

/// The operands of the `ir.` accesses: a host pointer as the result, address, bytes and alignment.
Access plainAccess(Thread &thread) {
  return thread.access(thread.get(1), thread.get(2), thread.get(3));
}

void giveHostPointer(Thread &thread, const uint8_t *pointer) {
  thread.slot(0) = reinterpret_cast<uint64_t>(pointer);
}

/// Arguments lie in a record, each at its natural alignment.
void printRecord(Thread &thread) {
  StringRef format = thread.get<const char *>(1);
  const auto *record = thread.get<const char *>(2);
  size_t offset = 0;
  auto print = [&]<typename Value>(const std::string &piece, Value value) {
    offset = alignTo(offset, sizeof value);
    std::memcpy(&value, record + offset, sizeof value);
    offset += sizeof value;
    std::printf(piece.c_str(), value);
  };
  flockfile(stdout);
  while (!format.empty()) {
    size_t start = format.find('%');
    size_t end = format.find_first_of("%cdiuxXoeEfFgGaAsp", start + 1);
    if (start == StringRef::npos || end == StringRef::npos) {
      std::fwrite(format.data(), 1, format.size(), stdout);
      break;
    }
    std::string piece = format.take_front(end + 1).str();
    if (format[end] == '%')
      std::printf(piece.c_str(), 0);
    else if (StringRef("eEfFgGaA").contains(format[end]))
      print(piece, 0.0);
    else if (format.slice(start, end + 1).find_first_of("lsp") != StringRef::npos)
      print(piece, uint64_t{});
    else
      print(piece, uint32_t{});
    format = format.substr(end + 1);
  }
  std::fflush(stdout);
  funlockfile(stdout);
  thread.slot(0) = 0;
}

void fenceHost(Thread &) { std::atomic_thread_fence(std::memory_order_seq_cst); }

} // namespace

ArrayRef<Operation> memoryOperations() {
  using enum Operation::Result;
  static constexpr Operation table[] = {
      {"ld", First, 2,
       [](Thread &t) { withWord(t, [&]<typename Word>(Word) { loadWords<Word>(t); }); }},
      {"st", None, 2,
       [](Thread &t) { withWord(t, [&]<typename Word>(Word) { storeWords<Word>(t); }); }},
      {"atom", First, 3, updateAtomically<1>},
      {"red", None, 2, updateAtomically<0>},
      {"fence", None, 0, fenceHost},
      {"membar", None, 0, fenceHost},
      {"fence.mbarrier_init", None, 0, fenceHost},
      {"fence.proxy.async", None, 0, [](Thread &t) { t.program->shared.fenceProxies(t); }},
      {"createpolicy.fractional", First, 1, [](Thread &t) { t.slot(0) = 0; }},
      // Simulated launches never overlap.
      {"griddepcontrol.launch_dependents", None, 0, [](Thread &) {}},
      {"griddepcontrol.wait", None, 0, [](Thread &) {}},
      {"pmevent", None, 1, [](Thread &) {}},
      {"prefetch", None, 1, [](Thread &) {}},
      {"prefetch.tensormap", None, 1, [](Thread &) {}},
      {"prefetch.param.tensormap", None, 1, [](Thread &) {}},
      {"ir.global", First, 4,
       [](Thread &t) {
         giveHostPointer(t, t.program->global(t, t.get<uint64_t>(1), t.get(2), t.get(3)));
       }},
      {"ir.shared.read", First, 4,
       [](Thread &t) { giveHostPointer(t, t.program->shared.read(plainAccess(t))); }},
      {"ir.shared.write", First, 4,
       [](Thread &t) {
         const void *data = t.form().operands > 4 ? &t.slot(4) : nullptr;
         giveHostPointer(t, t.program->shared.write(plainAccess(t), data));
       }},
      {"ir.shared.update", First, 4,
       [](Thread &t) { giveHostPointer(t, t.program->shared.updateAtomically(plainAccess(t))); }},
      {"ir.printf", First, 3, printRecord},
  };
  return table;
}

} // namespace nereid::sim
