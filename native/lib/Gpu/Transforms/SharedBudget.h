#pragma once

#include "Gpu/Transforms/Occupancy.h"

namespace nereid::gpu {

/// Changes of layout work in less, but then in many rounds.
constexpr unsigned comfortableScratchBytes = 16 * 1024;

/// How much shared memory is taken at each operation of a kernel, so that a pass can tell what more
/// it can afford. It starts with the kernel's buffers.
class SharedBudget {
public:
  explicit SharedBudget(const Schedule &schedule);

  /// These count both operations, all between them, and all that is nested in those.
  void add(mlir::Operation *first, mlir::Operation *last, uint64_t bytes);
  uint64_t peak(mlir::Operation *first, mlir::Operation *last) const;
  uint64_t peak() const { return *llvm::max_element(taken); }

  /// Counts the room that products need for operands that are not in shared memory yet.
  void addOperands();
  /// Counts the tiles that threads fetch. A loop in which they run ahead has `slots` slots.
  void addFetches(unsigned slots);

private:
  const Schedule *schedule;
  std::shared_ptr<const Spans> spans;
  std::vector<uint64_t> taken;
};

/// What a program can take without keeping off a processor others that its registers would admit.
uint64_t fairShare(const Schedule &schedule);
/// If so, no other program fills the gaps between its products.
bool fillsProcessor(const Schedule &schedule, const SharedBudget &budget);
/// What neither buffers, the operands of products nor changes of layout need.
uint64_t spareSharedBytes(const Schedule &schedule);

/// The counted loop whose body holds an operation, directly or under branches; or null.
mlir::scf::ForOp loopAround(mlir::Operation *op);
/// No loop has use for more slots than it has trips.
unsigned slotsFor(mlir::scf::ForOp loop, unsigned slots);
/// The first and the last operation in the tile's own block that use it, or hold one that does.
std::pair<mlir::Operation *, mlir::Operation *> usersInBlock(mlir::Value tile);

} // namespace nereid::gpu
