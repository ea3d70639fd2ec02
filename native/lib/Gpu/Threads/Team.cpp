#include "Gpu/Threads/Team.h"

#include "Layout/SharedLayout.h"

#include <map>

using namespace llvm;

namespace nereid::gpu {

void Team::sync() {
  if (isOneThread())
    return;
  if (bits == target.laneBits)
    machine.warpBarrier();
  else if (barrier == 0)
    machine.barrier();
  else
    machine.teamBarrier(barrier, size());
  memory.clean();
}

Value *Team::apply(const LinearMap &map, Value *number) const {
  // All the bits that move equally far move together.
  std::map<int, uint32_t> moved;
  for (auto [position, column] : enumerate(map.columns()))
    for (uint32_t bit : bitsOf(column))
      moved[countr_zero(bit) - static_cast<int>(position)] |= bit;
  Value *image = nullptr;
  uint32_t reached = 0;
  for (auto [distance, mask] : moved) {
    Value *part = code.CreateAnd(
        distance < 0 ? code.CreateLShr(number, -distance) : code.CreateShl(number, distance), mask);
    if (image == nullptr)
      image = part;
    else
      image = (reached & mask) != 0 ? code.CreateXor(image, part) : code.CreateOr(image, part);
    reached |= mask;
  }
  return image != nullptr ? image : code.getInt32(0);
}

Value *Team::lacks(uint32_t mask) const {
  return mask == 0 ? code.getTrue() : code.CreateIsNull(code.CreateAnd(id, mask));
}

Value *Team::shuffle(Value *element, unsigned laneMask) const {
  Registers words = code.pack(element);
  for (Value *&word : words)
    word = code.CreateTrunc(machine.shuffleXor(code.CreateZExt(word, code.getInt32Ty()), laneMask),
                            word->getType());
  return code.unpack(words, element->getType()).front();
}

Value *Team::sharedAddress(uint64_t offset) const {
  if (sharedStart != nullptr)
    return code.advance(sharedStart, offset);
  Module &module = *code.GetInsertBlock()->getModule();
  Type *type = ArrayType::get(code.getInt8Ty(), 0);
  Constant *start = module.getOrInsertGlobal("shared", type, [&] {
    auto *global =
        new GlobalVariable(module, type, false, GlobalValue::ExternalLinkage, nullptr, "shared",
                           nullptr, GlobalValue::NotThreadLocal, sharedAddressSpace);
    global->setAlignment(Align(panelAlignment));
    return global;
  });
  return code.advance(start, offset);
}

void Team::holdSharedStart() {
  Value *start = sharedAddress(0);
  sharedStart = code.CreateIntToPtr(machine.uniform(code.CreatePtrToInt(start, code.getInt32Ty())),
                                    start->getType());
}

Team Team::overTrips(Value *trip, unsigned tripBits) const {
  Team larger = *this;
  larger.id = code.CreateOr(id, code.CreateShl(trip, bits));
  larger.bits += tripBits;
  return larger;
}

SharedMemory::Range Team::take(uint64_t bytes) {
  if (!memory.hasRoomFor(bytes))
    report_fatal_error("an operation has been given too little scratch memory");
  SharedMemory::Range range = memory.take(bytes);
  if (memory.isDirty(range))
    sync();
  return range;
}

} // namespace nereid::gpu
