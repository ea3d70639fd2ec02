#include "Draft.h"

#include <format>

namespace nereid::testing {

using std::format;

static std::string tileOf(unsigned width) { return format("tensor<4x8xi{}>", width); }

Draft::Draft()
    : body(R"(
  %pid = tt.get_program_id x : i32
  %r = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
  %r2 = tt.expand_dims %r {axis = 1 : i32} : tensor<4xi32> -> tensor<4x1xi32>
  %row = tt.broadcast %r2 : tensor<4x1xi32> -> tensor<4x8xi32>
  %k = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>
  %k2 = tt.expand_dims %k {axis = 0 : i32} : tensor<8xi32> -> tensor<1x8xi32>
  %column = tt.broadcast %k2 : tensor<1x8xi32> -> tensor<4x8xi32>
  %pids = tt.splat %pid : i32 -> tensor<4x8xi32>
  %as = tt.splat %a : i32 -> tensor<4x8xi32>
  %bs = tt.splat %b : i32 -> tensor<4x8xi32>
  %cs = tt.splat %c : i32 -> tensor<4x8xi32>
  %outs = tt.splat %out : !tt.ptr<i32> -> tensor<4x8x!tt.ptr<i32>>
  %always = arith.constant dense<true> : tensor<4x8xi1>
)") {}

Draft::Tile Draft::define(const std::string &operation) {
  Tile tile{format("%v{}", count++)};
  body += format("  {} = {}\n", tile.name, operation);
  return tile;
}

std::string Draft::scalar(int64_t value) {
  return define(format("arith.constant {} : i32", value)).name;
}

Draft::Tile Draft::constant(int64_t value) {
  return define(format("arith.constant dense<{}> : {}", value, tileOf(32)));
}

Draft::Tile Draft::apply(const std::string &name, const Tile &left, const Tile &right) {
  return define(format("arith.{} {}, {} : {}", name, left.name, right.name, tileOf(32)));
}

Draft::Tile Draft::compare(const std::string &predicate, const Tile &left, const Tile &right) {
  return apply("cmpi " + predicate + ",", left, right);
}

Draft::Tile Draft::logic(const std::string &name, const Tile &left, const Tile &right) {
  return define(format("arith.{} {}, {} : {}", name, left.name, right.name, tileOf(1)));
}

Draft::Tile Draft::select(const Tile &condition, const Tile &left, const Tile &right) {
  return define(format("arith.select {}, {}, {} : {}, {}", condition.name, left.name, right.name,
                       tileOf(1), tileOf(32)));
}

Draft::Tile Draft::resize(const Tile &tile, unsigned width, bool isSigned) {
  const char *extend = isSigned ? "extsi" : "extui";
  Tile other = define(format("arith.{} {} : {} to {}", width == 64 ? extend : "trunci", tile.name,
                             tileOf(32), tileOf(width)));
  return define(format("arith.{} {} : {} to {}", width == 64 ? "trunci" : extend, other.name,
                       tileOf(width), tileOf(32)));
}

Draft::Tile Draft::applyWide(const std::string &name, const Tile &left, const Tile &right) {
  auto widen = [&](const char *how, const Tile &tile) {
    return define(format("arith.{} {} : {} to {}", how, tile.name, tileOf(32), tileOf(64))).name;
  };
  std::string first = widen("extsi", left);
  Tile wide =
      define(format("arith.{} {}, {} : {}", name, first, widen("extui", right), tileOf(64)));
  return define(format("arith.trunci {} : {} to {}", wide.name, tileOf(64), tileOf(32)));
}

Draft::Tile Draft::magnitude(const Tile &tile) {
  return define(format("math.absi {} : {}", tile.name, tileOf(32)));
}

Draft::Tile Draft::rescale(const Tile &tile, float shift, float factor, const std::string &last) {
  const std::string type = "tensor<4x8xf32>";
  auto real = [&](float value) {
    return define(format("arith.constant dense<{:.9e}> : {}", value, type));
  };
  auto on = [&](const char *name, const Tile &left, const Tile &right) {
    return define(format("arith.{} {}, {} : {}", name, left.name, right.name, type));
  };
  Tile x = define(format("arith.sitofp {} : {} to {}", tile.name, tileOf(32), type));
  Tile by = real(shift);
  x = on("addf", x, by);
  x = on("subf", on("mulf", x, real(factor)), by);
  if (last == "floor")
    x = define(format("math.floor {} : {}", x.name, type));
  if (last == "clamp") {
    Tile zero = real(0);
    Tile isAbove = on("cmpf ogt,", x, zero);
    Tile stays = logic("ori", isAbove, on("cmpf une,", x, x));
    x = define(
        format("arith.select {}, {}, {} : {}, {}", stays.name, x.name, zero.name, tileOf(1), type));
  }
  return define(format("arith.fptosi {} : {} to {}", x.name, type, tileOf(32)));
}

Draft::Tile Draft::load(const Tile &offset) {
  Tile place =
      define(format("tt.addptr %outs, {} : tensor<4x8x!tt.ptr<i32>>, {}", offset.name, tileOf(32)));
  return define(format("tt.load {} : tensor<4x8x!tt.ptr<i32>>", place.name));
}

void Draft::store(const Tile &offset, const Tile &mask) {
  Tile place =
      define(format("tt.addptr %outs, {} : tensor<4x8x!tt.ptr<i32>>, {}", offset.name, tileOf(32)));
  body += format("  tt.store {}, %row, {} : tensor<4x8x!tt.ptr<i32>>\n", place.name, mask.name);
}

void Draft::check(const Tile &condition) {
  body += format("  tt.assert {}, \"fails\" : {}\n", condition.name, tileOf(1));
}

std::pair<Draft::Tile, Draft::Tile> Draft::beginLoop(const std::string &from, const std::string &to,
                                                     const std::string &step, const Tile &first,
                                                     const Tile &increment) {
  unsigned id = count;
  define(format("scf.for %i{0} = {1} to {2} step {3} iter_args(%d{0} = {4}) -> {5} : i32 {{", id,
                from, to, step, first.name, tileOf(32)));
  Tile carried{format("%d{}", id)};
  yields.push_back(apply("addi", carried, increment).name);
  return {define(format("tt.splat %i{} : i32 -> {}", id, tileOf(32))), carried};
}

void Draft::endLoop() {
  body += format("  scf.yield {} : {}\n  }}\n", yields.back(), tileOf(32));
  yields.pop_back();
}

std::string Draft::text() const {
  return "tt.func public @draft(%out: !tt.ptr<i32>, %a: i32, %b: i32, %c: i32) {" + body +
         "  tt.return\n}\n";
}

} // namespace nereid::testing
