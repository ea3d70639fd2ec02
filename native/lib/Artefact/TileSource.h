#pragma once

// What the host prepares so that the copy engine (TMA) can move the tiles of one access.
//
// The compiler knows only that the tile's rows are `pitch` elements apart. So the host describes
// the whole argument as a matrix with that pitch, and the program works out where in it a tile
// lies. Beyond the matrix's edges, loads give zero and stores do nothing. A tile that its mask cuts
// anywhere else is moved by threads, unless nothing looks at the part that is cut off.
//
// An argument may end in the middle of a row, as a view of some columns does. There are then two
// tensor maps: one of the whole rows, and one of all rows that is only as wide as the last.

#include <cstdint>
#include <optional>
#include <vector>

namespace nereid {

/// No tensor map has this many rows or columns.
constexpr uint32_t mapSideLimit = 1U << 30;

/// A copy of a whole argument into scratch memory, made before the launch, for when the copy engine
/// cannot use the argument itself. The argument counts as `rows = ceil(length / pitch)` rows.
///
/// The copy has `rows` lines of `pitch` elements, or the reverse if it `transposes`. Lines are
/// `packedPitch` elements apart, the next multiple of 128 bytes, and padded with zeros.
struct Repack {
  /// In `Artefact::helpers`. It takes (argument, scratch, i64 length, i64 pitch, i64 packedPitch,
  /// i64 lines), on `ceil(lines / tileLines) * ceil(packedPitch / tileWidth)` programs along x.
  unsigned helper = 0;
  unsigned tileLines = 0;
  unsigned tileWidth = 0;
  bool transposes = false;
  /// It transposes or widens. If not, it is for arguments whose rows are not 16-byte aligned.
  bool always = false;

  bool operator==(const Repack &) const = default;
};

/// A factor times some integer arguments.
struct PitchTerm {
  int64_t factor = 1;
  std::vector<unsigned> arguments;

  bool operator==(const PitchTerm &) const = default;
};

struct TileSource {
  unsigned argument = 0;
  /// In elements, as a sum.
  std::vector<PitchTerm> pitch;
  /// Of the elements as the copy engine sees them, so after any widening.
  unsigned elementBytes = 0;
  /// What one copy moves. Its width in bytes is also its swizzle: 32, 64 or 128.
  unsigned boxWidth = 0;
  unsigned boxRows = 0;
  std::optional<Repack> repack;

  bool operator==(const TileSource &) const = default;
};

namespace launch_block {

/// What the host writes for each `TileSource`, in order, from `tileSourcesOffset`.
struct alignas(64) TileSourceSlots {
  /// The tensor map of the whole rows, and the one that is as wide as the last row.
  uint8_t wideMap[128];
  uint8_t narrowMap[128];
  /// The pitch that the maps were made for, or -1 if there are none: the pitch is not positive, the
  /// data is not aligned, or no scratch memory was to be had. The program then moves the tiles.
  int64_t pitch;
  /// (2^64 - 1) / pitch, with which a program finds a tile's row.
  uint64_t inversePitch;
  /// The argument's whole rows, and the elements that follow them.
  uint32_t rows;
  uint32_t rest;
  /// Zero if the maps are of the argument itself.
  int64_t packedPitch;
};

/// As much as CUDA lets a kernel's parameters take.
constexpr unsigned mostBytes = 4096;

/// In bytes from the start of the block, which is 64-byte aligned.
constexpr unsigned tileSourcesOffset(unsigned slots) { return (slots * 8 + 63) / 64 * 64; }

} // namespace launch_block
} // namespace nereid
