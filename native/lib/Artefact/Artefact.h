#pragma once

#include "Artefact/Signature.h"
#include "Artefact/TileSource.h"

namespace nereid {

/// A place in the kernel that can fail while it runs.
struct FaultSite {
  enum class Kind : uint8_t { Load, Store, Atomic, Assertion };

  Kind kind = Kind::Load;
  /// The innermost source position: in the Java file where the text has one, else in the text.
  std::string file;
  unsigned line = 0;
  /// Of an assertion.
  std::string message;
  /// Whether the fault's record names an element of a map; see `launch_block::ElementFault`.
  bool namesElement = false;
  /// Of a site in a map, a line for each call around it.
  std::string callers{};
};

/// One line of the report: what an operation became.
struct Note {
  std::string file;
  unsigned line = 0;
  std::string operation;
  std::string instruction;
  /// Why a faster way was refused; empty if none was.
  std::string reason;
};

/// The result of a compilation: all that a device needs to load and launch one variant.
struct Artefact {
  /// See `launch_block::counterSlot`.
  bool usesCounter() const { return drawsPrograms || handOverBytes != 0; }

  Signature signature;
  std::string target;
  bool simulated = false;
  /// PTX for an NVIDIA target, a relocatable host object for `cpu` and for the simulator.
  std::string code;
  /// The entry point's symbol in `code`.
  std::string entry;
  /// Threads in a GPU program.
  unsigned threads = 0;
  /// Dynamic shared memory of a GPU program, or the workspace of a CPU program.
  uint64_t sharedBytes = 0;
  /// Neighbours along x that run at once, and reach each other's shared memory.
  unsigned clusterBlocks = 1;
  std::vector<FaultSite> sites;
  std::vector<TileSource> tileSources;
  /// Kernels that prepare scratch memory for this one.
  std::vector<Artefact> helpers;
  /// Its blocks share out the grid's programs among themselves. It is launched as P x 1 x 1 blocks,
  /// as many as the card runs at once, with P in the high half of the tag slot.
  bool persistent = false;
  /// Those blocks do not take turns, but draw each further program from a counter.
  bool drawsPrograms = false;
  /// What a block hands to the next if they split a program; see `HandOver.h`. Zero if they cannot.
  uint64_t handOverBytes = 0;
  /// A program reads its part of these more than once, so fewer blocks run if that keeps it cached.
  std::vector<unsigned> rereadArguments;
  std::vector<Note> notes;
};

} // namespace nereid
