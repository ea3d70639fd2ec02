#pragma once

#include <string>
#include <vector>

namespace nereid::testing {

/// The text of a kernel `(out, a, b, c)` that stores to 4x8 tiles of `out`.
class Draft {
public:
  /// An i32 tile of the kernel, or an i1 one if it is a condition.
  struct Tile {
    std::string name;
  };

  Draft();

  Tile constant(int64_t value);
  /// `name` is that of an `arith` operation.
  Tile apply(const std::string &name, const Tile &left, const Tile &right);
  Tile compare(const std::string &predicate, const Tile &left, const Tile &right);
  Tile logic(const std::string &name, const Tile &left, const Tile &right);
  Tile select(const Tile &condition, const Tile &left, const Tile &right);
  /// Truncates to `width` bits and extends again, or the other way round for 64.
  Tile resize(const Tile &tile, unsigned width, bool isSigned);
  /// Applies the operation in 64 bits.
  Tile applyWide(const std::string &name, const Tile &left, const Tile &right);
  Tile magnitude(const Tile &tile);
  /// `(int) ((tile + shift) * factor - shift)` in floats. `last` comes before the conversion, and
  /// is `floor`, `clamp` to no less than 0 as torch.compile writes it, or empty.
  Tile rescale(const Tile &tile, float shift, float factor, const std::string &last);
  Tile load(const Tile &offset);
  void store(const Tile &offset, const Tile &mask);
  void check(const Tile &condition);

  /// The bounds are scalars: `%pid`, `%a`, `%b`, `%c`, or what `scalar` gives. Gives the counter,
  /// and a tile that starts as `first` and grows by `increment`.
  std::pair<Tile, Tile> beginLoop(const std::string &from, const std::string &to,
                                  const std::string &step, const Tile &first,
                                  const Tile &increment);
  void endLoop();
  std::string scalar(int64_t value);

  std::string text() const;

  const Tile row{"%row"}, column{"%column"}, program{"%pids"}, a{"%as"}, b{"%bs"}, c{"%cs"};
  const Tile always{"%always"};

private:
  Tile define(const std::string &operation);

  std::string body;
  std::vector<std::string> yields;
  unsigned count = 0;
};

} // namespace nereid::testing
