#pragma once

#include "Element/LineInfo.h"
#include "Gpu/Emit/Launch.h"
#include "Gpu/Emit/Values.h"

namespace nereid::gpu {

struct Element;
class Polls;
class Rings;
class Survey;

/// Gives the tile of a load that has been started. It waits for memory only when it is called.
using Landing = std::function<Held()>;
using Landings = llvm::DenseMap<mlir::Operation *, Landing>;

/// All that the code for an operation is written with. The same operation can be written several
/// times, each with a context of its own: for a later trip of its loop, or for the producer warps.
struct Context {
  /// Adds a line to the report, once for each operation.
  void note(mlir::Operation *op, const llvm::Twine &instruction, llvm::StringRef reason = "") const;
  /// For code whose values are its own, and are forgotten with `inner`.
  Context with(Values &inner) const;
  Values innerValues(Team &innerTeam) const { return {plan, innerTeam, elements, launch, values}; }
  bool isProducer() const { return plan.producer && slice == &plan.producer->slice; }
  bool runs(mlir::Operation *op) const { return slice == nullptr || slice->contains(op); }
  bool needs(mlir::Value value) const { return slice == nullptr || slice->contains(value); }

  const Plan &plan;
  Code &code;
  ElementEmitter &elements;
  Launch &launch;
  LineInfo &lines;
  llvm::MapVector<mlir::Operation *, Note> &notes;
  Team *team = nullptr;
  Values *values = nullptr;
  std::array<llvm::Value *, 3> programIds{};

  /// The operations to write; null for all.
  const Slice *slice = nullptr;
  /// False while code runs ahead for a trip that never comes.
  llvm::Value *guard = code.getTrue();
  /// The team's end of the rings between producer and consumers, if the kernel has them.
  Rings *rings = nullptr;
  Polls *polls = nullptr;
  /// The loop that is being run in strips.
  mlir::Operation *stripMined = nullptr;
  /// Where the thread that runs a spin loop or an element of a map goes if it is to stop.
  llvm::BasicBlock *spinExit = nullptr;
  /// Null outside the region of a map.
  const Element *element = nullptr;
  /// The loads that were started before their trip.
  const Landings *landings = nullptr;
  const Survey *survey = nullptr;
  /// The lane that has surveyed this trip.
  llvm::Value *surveyLane = nullptr;
  /// The trip is known to come, and its surveyed tiles to be whole.
  bool isInterior = false;
};

} // namespace nereid::gpu
