#pragma once

#include "Runtime/Backend.h"

#include <list>
#include <map>
#include <mutex>

namespace nereid::runtime {

/// Keeps freed device memory for reuse, up to a quarter of the device. The oldest goes first.
class Pool {
public:
  struct Piece {
    uint64_t address = 0;
    uint64_t size = 0;
    /// Another library's, which the pool neither reuses nor frees.
    bool isBorrowed = false;
  };

  explicit Pool(Backend &backend) : backend(backend) {}

  /// A kept piece for `size` bytes. Its address is zero if there is none.
  Piece reuse(uint64_t size);
  /// A new piece. Its address is zero if the device lacks the memory even with the pool empty.
  Piece allocate(uint64_t size);
  /// False if it overlaps a known piece: buffers are told apart by identity, not by address.
  bool borrow(Piece piece);
  /// No work may still be using the piece.
  void keep(Piece piece);
  void trim() { shrinkTo(0); }
  uint64_t bytesKept();

private:
  void shrinkTo(uint64_t allowed);

  Backend &backend;
  std::mutex mutex;
  std::list<Piece> byAge;
  /// Pieces of one size are in order of age too.
  std::multimap<uint64_t, std::list<Piece>::iterator> bySize;
  uint64_t keptBytes = 0;
  /// The size of each piece, kept or in use, by its address.
  std::map<uint64_t, uint64_t> known;
};

} // namespace nereid::runtime
