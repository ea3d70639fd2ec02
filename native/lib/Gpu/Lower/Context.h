#pragma once

#include "Artefact/Artefact.h"
#include "Element/LineInfo.h"
#include "Gpu/Lower/Launch.h"
#include "Gpu/Lower/Values.h"

namespace nereid::gpu {

class Buffers;
class DeferredStore;
struct Element;
class Polls;
class Shares;

/// All that the code for an operation is written with.
struct Context {
  /// Adds a line to the report, once for each operation of the kernel as it was written.
  void note(mlir::Operation *op, const llvm::Twine &instruction, llvm::StringRef reason = "") const;
  /// For code whose values are its own, and are forgotten with `inner`.
  Context with(Values &inner) const;
  Values innerValues(Team &innerTeam) const {
    return {schedule, innerTeam, elements, launch, values};
  }

  const Schedule &schedule;
  Code &code;
  ElementEmitter &elements;
  Launch &launch;
  LineInfo &lines;
  Buffers &buffers;
  /// By `attribute::origin`.
  std::map<unsigned, Note> &notes;
  Team *team = nullptr;
  Values *values = nullptr;
  std::array<llvm::Value *, 3> programIds{};

  /// Known only where blocks take their programs in turn.
  llvm::Value *isLastProgram = nullptr;
  DeferredStore *deferred = nullptr;
  /// Known only where blocks run in pairs.
  llvm::Value *hasPartner = nullptr;
  std::array<llvm::Value *, 3> partnerIds{};
  /// Null unless blocks may split programs.
  Shares *shares = nullptr;

  bool isProducer = false;
  /// See `sched.foresee`.
  bool isPlainTrip = false;
  Polls *polls = nullptr;
  /// Where the thread goes once it has no more programs to run, or is to stop.
  llvm::BasicBlock *end = nullptr;
  /// Where the thread that runs a spin loop or an element of a map goes if it is to stop.
  llvm::BasicBlock *spinExit = nullptr;
  /// Null outside the region of a map.
  const Element *element = nullptr;
};

} // namespace nereid::gpu
