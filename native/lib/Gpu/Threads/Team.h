#pragma once

#include "Gpu/Threads/Code.h"
#include "Layout/SharedMemory.h"
#include "Targets/Machine.h"

namespace nereid::gpu {

/// Barrier 0 is the whole program's.
enum NamedBarrier : uint8_t { ConsumersBarrier = 1, ProducerBarrier, RingsReadyBarrier };

/// The threads that work on tiles together: all of a program's, or its producers or consumers.
struct Team {
  /// Waits for the whole team.
  void sync();
  /// The image of the thread's number, or of any other i32.
  llvm::Value *apply(const LinearMap &map) const { return apply(map, id); }
  llvm::Value *apply(const LinearMap &map, llvm::Value *number) const;
  /// Whether the thread's number has these bits clear.
  llvm::Value *lacks(uint32_t bits) const;
  /// Whether the thread is the first of those that hold the same elements.
  llvm::Value *owns(const LinearMap &threads) const { return lacks(threads.ignored()); }
  /// The element of the lane whose number differs by `laneMask`.
  llvm::Value *shuffle(llvm::Value *element, unsigned laneMask) const;
  /// A part of `memory` that is the team's to write from now on, until it is released.
  SharedMemory::Range take(uint64_t bytes);
  llvm::Value *sharedAddress(uint64_t offset) const;
  /// The assembler would otherwise read a special register for it in every trip of a loop.
  void holdSharedStart();

  /// The team as if it had a thread for each trip of a loop too, so that a layout can spread a tile
  /// over the trips. It cannot wait for itself.
  Team overTrips(llvm::Value *trip, unsigned tripBits) const;

  unsigned size() const { return 1U << bits; }
  bool isOneThread() const { return bits == 0; }

  Code &code;
  Machine &machine;
  const Target &target;
  /// From 0, in `bits` bits.
  llvm::Value *id = nullptr;
  unsigned bits = 0;
  /// The number of its own barrier, or 0 if it is the whole program.
  unsigned barrier = 0;
  /// The `id` of the warp's first thread, as `Machine::uniform` gives it. Only `wgmma` and roles
  /// need it.
  llvm::Value *firstInWarp = nullptr;
  /// Where shared memory starts, if that is held in a register.
  llvm::Value *sharedStart = nullptr;
  /// The scratch memory of the operation that is being written.
  SharedMemory memory{};
};

/// Shared memory that the team has until this object goes.
class Scratch {
public:
  Scratch(Team &team, uint64_t bytes) : team(team), range(team.take(bytes)) {}
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { team.memory.release(range); }

  llvm::Value *address() const { return team.sharedAddress(range.begin); }

private:
  Team &team;
  SharedMemory::Range range;
};

} // namespace nereid::gpu
