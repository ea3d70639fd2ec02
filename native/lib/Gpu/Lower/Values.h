#pragma once

#include "Element/ElementEmitter.h"
#include "Gpu/Lower/Launch.h"
#include "Gpu/Schedule/Schedule.h"
#include "Gpu/Threads/Exchange.h"
#include "Gpu/Threads/SharedTile.h"

#include <map>

namespace nereid::gpu {

/// The kernel's values as one thread sees them. A scalar or a held tile is defined once; a view, a
/// formula or a tile in shared memory is worked out where it is used, in the layout that the user
/// wants.
class Values {
public:
  /// Whatever is not defined here is looked up in `outer`.
  Values(const Schedule &schedule, Team &team, ElementEmitter &elements, Launch &launch,
         const Values *outer = nullptr)
      : schedule(schedule), team(team), elements(elements), launch(launch), outer(outer) {}

  Team &holders() const { return team; }

  /// In the layout that the schedule gives it.
  void define(mlir::Value value, llvm::ArrayRef<llvm::Value *> registers);
  /// Each thread has all that it needs for that layout.
  void define(mlir::Value value, const Held &tile);
  void convert(sched::ConvertOp op);

  /// Of a scalar, a token or a held tile.
  const Registers &definition(mlir::Value value) const;
  llvm::Value *scalar(mlir::Value value) const { return definition(value).front(); }
  /// Thread t gets element `threads(t) + offset` for each offset.
  Registers at(mlir::Value value, const LinearMap &threads, llvm::ArrayRef<uint32_t> offsets);
  Held in(mlir::Value value, const LinearMap &threads);
  /// Where the tile of a `sched.read`, or a view of all of it, lies.
  std::optional<SharedTile> inShared(mlir::Value tile) const;
  SharedTile placed(mlir::TypedValue<sched::PlaceType> place) const;

  /// As `at`, for the result of a pointwise operation, a range or a constant.
  Registers compute(mlir::Operation *op, const LinearMap &threads,
                    llvm::ArrayRef<uint32_t> offsets);

  /// The registers that a running product reads.
  llvm::DenseMap<mlir::Value, Registers> lentTo;

private:
  /// What has been worked out of one tile in one layout, and the scope that each element is from.
  using Known = llvm::DenseMap<uint32_t, std::pair<llvm::Value *, unsigned>>;

  /// The distinct elements of a value's `tile` that the thread needs in another layout.
  Held pick(mlir::Value value, const Held &tile, const LinearMap &threads);
  Registers lookUp(sched::LookupOp op, const LinearMap &threads, llvm::ArrayRef<uint32_t> offsets);
  Registers join(tt::JoinOp op, const LinearMap &threads, llvm::ArrayRef<uint32_t> offsets);
  Registers elementwise(mlir::Operation *op, llvm::ArrayRef<Registers> operands,
                        llvm::ArrayRef<uint32_t> offsets);

  const Schedule &schedule;
  Team &team;
  ElementEmitter &elements;
  Launch &launch;
  const Values *outer;
  llvm::DenseMap<mlir::Value, Registers> definitions;
  std::map<std::pair<void *, LinearMap>, Known> known;
};

} // namespace nereid::gpu
