#pragma once

#include "Simulator/TensorMap.h"

#include <optional>
#include <string>
#include <vector>

namespace nereid::sim {

/// A kernel in LLVM IR, run as one program over two buffers.
struct Trial {
  static constexpr size_t words = 1 << 17;

  /// Gives the error of the translation or the run; empty if there is none.
  std::string run();
  /// Appends inline PTX, which may name `tid`, `first`, `data`, `file`, `map` and a zero `zero`.
  /// What it declares with `.reg` lasts to its end.
  Trial &ptx(const std::string &text, const std::string &condition = "");
  /// Appends lines of LLVM IR, which may use the same names with `%`.
  Trial &ir(const std::string &text);

  unsigned threads = 64;
  unsigned sharedBytes = 16384;
  /// In its cluster.
  unsigned blocks = 1;
  unsigned programX = 0;
  bool isAmd = false;
  std::vector<uint32_t> data = std::vector<uint32_t>(words), file = std::vector<uint32_t>(words);
  /// Its address counts from `data`.
  std::optional<TensorMap> map;
  /// Makes the byte at that address an argument, wherever it lies.
  bool ownsMapStart = false;
  std::string body;
  /// Each piece of the body is one line of "Trial.java".
  unsigned lines = 0;
  /// Whole PTX with the entry point `kernel`, which runs in place of the body.
  std::string listing;
};

} // namespace nereid::sim
