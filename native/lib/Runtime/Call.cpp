#include "Runtime/Call.h"

#include "Service/Failure.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace nereid::runtime {
namespace {

/// The alignment that the compiler's widest accesses need.
constexpr uint64_t groupAlignment = 16;
/// Far above any real address, so that a made-up one overlaps nothing.
constexpr uint64_t nowhere = uint64_t{1} << 63;
constexpr uint64_t downloadChunkBytes = 4 << 20;

bool isOnHost(const nereid_argument &argument) {
  return argument.kind == NEREID_ARGUMENT_HOST || argument.kind == NEREID_ARGUMENT_CONST_HOST;
}

bool isInteger(ScalarType type) { return type >= ScalarType::I8 && type <= ScalarType::I64; }

int64_t signExtended(uint64_t bits, ScalarType type) {
  unsigned unused = 64 - 8 * byteSize(type);
  return static_cast<int64_t>(bits << unused) >> unused;
}

template <size_t width>
void copyChanged(std::byte *to, const std::byte *from, const std::byte *original, size_t bytes) {
  for (size_t at = 0; at < bytes; at += width)
    if (std::memcmp(from + at, original + at, width) != 0)
      std::memcpy(to + at, from + at, width);
}

} // namespace

const char *nameOf(ScalarType type) {
  static constexpr const char *names[] = {"i1",     "i8",  "i16",  "i32", "i64", "f8E4M3FN",
                                          "f8E5M2", "f16", "bf16", "f32", "f64"};
  return names[static_cast<unsigned>(type)];
}

template <typename... Parts>
void Call::refuse(unsigned argument, const Parts &...parts) const {
  fail(Failure::Argument, kernel.labels[argument], " of kernel ", kernel.signature.name, " ",
       parts...);
}

Call::Call(Device &device, const Kernel &kernel, std::span<const nereid_argument> arguments)
    : device(device), kernel(kernel), arguments(arguments) {
  const std::vector<Parameter> &parameters = kernel.signature.parameters;
  if (arguments.size() != parameters.size())
    fail(Failure::Argument, "kernel ", kernel.signature.name, " takes ", parameters.size(),
         " arguments, but got ", arguments.size());
  for (unsigned i = 0; i < arguments.size(); ++i) {
    const nereid_argument &argument = arguments[i];
    bool isPointer = parameters[i].isPointer;
    if (argument.kind > NEREID_ARGUMENT_DEVICE)
      refuse(i, "has the unknown kind ", argument.kind);
    if (isPointer == (argument.kind == NEREID_ARGUMENT_SCALAR))
      refuse(i, isPointer ? "must be memory of " : "must be a scalar ", nameOf(parameters[i].type),
             isPointer ? ", but is a scalar" : ", but is memory");
    if (argument.type > NEREID_TYPE_F64 && !(isPointer && argument.type == NEREID_TYPE_ANY))
      refuse(i, "has the unknown type ", argument.type);
    step.block.value(i) = isPointer ? addressOf(i) : scalarBits(i);
    step.block.length(i) = isPointer ? argument.size : 0;
    hasHostMemory |= isOnHost(argument);
  }
  step.block.slots[launch_block::gridSlot(0)] = 0;
  if (hasHostMemory)
    groupHostMemory();
}

const Module &Call::module(const Grid &grid) {
  std::ranges::copy(grid, &step.block.slots[launch_block::gridSlot(0)]);
  try {
    return kernel.select(*device.backend, step.block);
  } catch (const Failure &failure) {
    // Code takes device memory too, and the pool may be holding the last of it.
    if (failure.kind != Failure::OutOfMemory)
      throw;
  }
  device.trim();
  return kernel.select(*device.backend, step.block);
}

void Call::listAccesses(std::vector<Access> &accesses) const {
  for (unsigned i = 0; i < arguments.size(); ++i) {
    const nereid_argument &argument = arguments[i];
    const Parameter &parameter = kernel.signature.parameters[i];
    if (argument.kind == NEREID_ARGUMENT_BUFFER)
      accesses.push_back({argument.buffer->buffer.get(),
                          {argument.value, argument.value + argument.size},
                          parameter.mayRead,
                          parameter.mayWrite});
  }
}

/// Integers are sign-extended to the whole slot.
uint64_t Call::scalarBits(unsigned i) const {
  auto given = static_cast<ScalarType>(arguments[i].type);
  ScalarType wanted = kernel.signature.parameters[i].type;
  uint64_t bits = arguments[i].value;
  if (isInteger(given) && isInteger(wanted)) {
    int64_t value = signExtended(bits, given);
    if (signExtended(value, wanted) != value)
      refuse(i, "is ", value, ", which does not fit in ", nameOf(wanted));
    return value;
  }
  if (given == ScalarType::F32 && wanted == ScalarType::F64)
    return std::bit_cast<uint64_t, double>(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (given != wanted)
    refuse(i, "must be a scalar ", nameOf(wanted), ", but is ", nameOf(given));
  return wanted == ScalarType::I1 ? static_cast<uint8_t>(bits) != 0 : bits;
}

uint64_t Call::addressOf(unsigned i) const {
  const nereid_argument &argument = arguments[i];
  const Parameter &parameter = kernel.signature.parameters[i];
  auto given = static_cast<ScalarType>(argument.type);
  if (argument.type != NEREID_TYPE_ANY && given != parameter.type)
    refuse(i, "must be memory of ", nameOf(parameter.type), ", but holds ", nameOf(given));
  unsigned elementBytes = byteSize(parameter.type);
  if (argument.size & (elementBytes - 1))
    refuse(i, "has ", argument.size, " bytes, not a whole number of ", nameOf(parameter.type));

  uint64_t address = argument.value;
  if (argument.kind == NEREID_ARGUMENT_BUFFER) {
    if (!argument.buffer)
      refuse(i, "is a null buffer");
    const Buffer &buffer = *argument.buffer->buffer;
    if (&buffer.device != &device)
      refuse(i, "belongs to another device, ", buffer.device.backend->name);
    if (argument.value > buffer.size || argument.size > buffer.size - argument.value)
      refuse(i, "reaches out of bounds of its buffer of ", buffer.size, " bytes");
    address += buffer.piece.address;
  } else if (argument.size > 0 &&
             (address == 0 || address >= nowhere || argument.size >= nowhere - address)) {
    refuse(i, address == 0 ? "is a null pointer" : "reaches past the end of memory");
  }
  if (argument.kind == NEREID_ARGUMENT_CONST_HOST && parameter.mayWrite)
    refuse(i, "may be written, but is read-only");
  if (!isOnHost(argument) && (address & (elementBytes - 1)))
    refuse(i, "is not aligned to its ", elementBytes, "-byte elements");
  return address;
}

void Call::groupHostMemory() {
  std::vector<unsigned> order;
  for (unsigned i = 0; i < arguments.size(); ++i)
    if (isOnHost(arguments[i]) && arguments[i].size == 0)
      addGroup({i});
    else if (isOnHost(arguments[i]))
      order.push_back(i);
  std::ranges::sort(order, {}, [this](unsigned i) { return arguments[i].value; });
  for (auto first = order.begin(); first != order.end();) {
    auto last = first;
    uint64_t end = 0;
    do
      end = std::max(end, arguments[*last].value + arguments[*last].size);
    while (++last != order.end() && arguments[*last].value < end);
    addGroup({first, last});
    first = last;
  }
  uint64_t address = nowhere;
  for (const Group &group : groups) {
    moveTo(group, address);
    address += (group.bytes / groupAlignment + 1) * groupAlignment;
  }
}

/// Aligns the member with the widest elements; the others fall where they do on the host.
void Call::addGroup(std::vector<unsigned> members) {
  const std::vector<Parameter> &parameters = kernel.signature.parameters;
  auto width = [&](unsigned i) { return byteSize(parameters[i].type); };
  auto findMisaligned = [&](uint64_t origin) {
    return std::ranges::find_if(
        members, [&](unsigned i) { return (arguments[i].value - origin) % width(i) != 0; });
  };
  if (device.backend->kind == Backend::Kind::Cpu && findMisaligned(0) == members.end())
    return;

  uint64_t start = arguments[members.front()].value;
  uint64_t anchor = arguments[*std::ranges::max_element(members, {}, width)].value;
  Group group{.origin = start - (start - anchor) % groupAlignment};
  if (auto misaligned = findMisaligned(group.origin); misaligned != members.end()) {
    if (std::ranges::any_of(members, [&](unsigned i) { return parameters[i].mayWrite; }))
      refuse(*misaligned, "overlaps another argument by a fraction of an element");
    for (unsigned member : members)
      addGroup({member});
    return;
  }
  for (unsigned i : members)
    group.bytes = std::max(group.bytes, arguments[i].value + arguments[i].size - group.origin);
  group.members = std::move(members);
  groups.push_back(std::move(group));
}

void Call::moveTo(const Group &group, uint64_t address) {
  for (unsigned i : group.members)
    step.block.value(i) = address + (arguments[i].value - group.origin);
}

void Call::placeHostMemory() {
  for (Group &group : groups) {
    group.buffer = device.allocate(group.bytes, /*zeroed=*/false);
    moveTo(group, group.buffer->piece.address);
  }
}

/// Even what is only written goes in, since the kernel may skip elements.
void Call::upload(Stream &stream) {
  auto isWritten = [&](unsigned i) { return kernel.signature.parameters[i].mayWrite; };
  for (Group &group : groups) {
    // The members are in order, and leave no gaps.
    uint64_t first = arguments[group.members.front()].value - group.origin;
    const auto *source = reinterpret_cast<const std::byte *>(group.origin + first);
    if (first == group.bytes)
      continue;
    if (std::ranges::any_of(group.members, isWritten)) {
      group.original = std::make_unique_for_overwrite<std::byte[]>(group.bytes);
      std::memcpy(&group.original[first], source, group.bytes - first);
      source = &group.original[first];
    }
    stream.write(group.buffer->piece.address + first, source, group.bytes - first);
  }
}

void Call::download(Stream &stream) const {
  const std::vector<Parameter> &parameters = kernel.signature.parameters;
  for (const Group &group : groups) {
    unsigned narrowest = sizeof(uint64_t);
    for (unsigned i : group.members)
      narrowest = std::min(narrowest, byteSize(parameters[i].type));
    auto merge = std::array{copyChanged<1>, copyChanged<2>, copyChanged<4>,
                            copyChanged<8>}[std::countr_zero(narrowest)];
    std::vector<std::byte> chunk(group.original ? std::min(group.bytes, downloadChunkBytes) : 0);
    for (unsigned i : group.members)
      for (uint64_t at = 0; parameters[i].mayWrite && at < arguments[i].size; at += chunk.size()) {
        uint64_t bytes = std::min<uint64_t>(chunk.size(), arguments[i].size - at);
        uint64_t address = arguments[i].value + at;
        stream.read(chunk.data(), step.block.value(i) + at, bytes);
        stream.wait();
        merge(reinterpret_cast<std::byte *>(address), chunk.data(),
              &group.original[address - group.origin], bytes);
      }
  }
}

} // namespace nereid::runtime
