// Random functions of an element, each written as text and as steps that the test runs itself.

#include "../kernels/Fixtures.h"

#include <algorithm>
#include <format>
#include <functional>
#include <random>

namespace nereid {
namespace {

using Integers = std::vector<int32_t>;

constexpr int elements = 150;
constexpr int tableSize = 256;

struct State {
  const Integers &table;
  /// Eight for each element; the first of each come first.
  Integers own = Integers(size_t{8} * elements);
  Integers sums = Integers(8);
  Integers local{};
  /// By number. The first is the element's index, and the second is their count.
  Integers values{};
};

using Step = std::function<void(State &)>;
using Steps = std::vector<Step>;

void runSteps(const Steps &steps, State &state) {
  for (const Step &step : steps)
    step(state);
}

class Author {
public:
  explicit Author(unsigned seed) : random(seed) {
    Scope scope{.visible = {0, 1}};
    for (int round = 0; round < 4; ++round)
      storeOwn(scope, constant(scope, round), fill(scope, 0));
    steps = scope.steps;
  }

  std::string text(int tile) const {
    return std::format(R"(
tt.func public @random(%table: !tt.ptr<i32>, %own: !tt.ptr<i32>, %sums: !tt.ptr<i32>, %v1: i32) {{
  %lanes = tt.make_range {{start = 0 : i32, end = {0} : i32}} : tensor<{0}xi32>
  %unused = "tt.map_elementwise"(%lanes) <{{pack = 1 : i32}}> ({{
  ^bb0(%lane: i32):
    %program = tt.get_program_id x : i32
    %tile = arith.constant {0} : i32
    %first = arith.muli %program, %tile : i32
    %v0 = arith.addi %first, %lane : i32
    %inside = arith.cmpi slt, %v0, %v1 : i32
    scf.if %inside {{
      %local = tt.local_array 8 : !tt.ptr<i32>
{1}
    }}
    tt.map_elementwise.return %lane : i32
  }}) : (tensor<{0}xi32>) -> tensor<{0}xi32>
  tt.return
}})",
                       tile, body);
  }

  void run(State &state) const {
    for (int i = 0; i < elements; ++i) {
      state.local.assign(8, 0);
      state.values = {i, elements};
      state.values.resize(count);
      runSteps(steps, state);
    }
  }

private:
  struct Scope {
    Integers visible;
    Steps steps{};
  };

  int below(size_t end) { return static_cast<int>(random() % end); }
  /// Mostly a recent value, and often the count, which all elements share.
  int pick(const Scope &scope) {
    size_t size = scope.visible.size();
    return below(4) == 0 ? below(2) : scope.visible[size - 1 - below(std::min<size_t>(size, 6))];
  }

  template <typename... Parts>
  void line(std::format_string<Parts...> format, Parts &&...parts) {
    body += std::format(format, std::forward<Parts>(parts)...) + "\n";
  }

  int define(Scope &scope, const std::string &text, const std::function<int32_t(State &)> &value) {
    int id = count++;
    line("%v{} = {}", id, text);
    scope.steps.emplace_back([=](State &s) { s.values[id] = value(s); });
    return id;
  }

  int constant(Scope &scope, int number) {
    return define(scope, std::format("arith.constant {} : i32", number),
                  [=](State &) { return number; });
  }

  int apply(Scope &scope, const char *name, int a, int b,
            const std::function<int64_t(int64_t, int64_t)> &op) {
    return define(scope, std::format("arith.{} %v{}, %v{} : i32", name, a, b),
                  [=](State &s) { return static_cast<int32_t>(op(s.values[a], s.values[b])); });
  }
  int add(Scope &scope, int a, int b) { return apply(scope, "addi", a, b, std::plus()); }
  int low(Scope &scope, int a, int mask) {
    return apply(scope, "andi", a, constant(scope, mask), std::bit_and());
  }

  std::string place(const char *array, int index) {
    line("%p{} = tt.addptr %{}, %v{} : !tt.ptr<i32>, i32", count, array, index);
    return std::format("%p{}", count++);
  }

  int load(Scope &scope, const char *array, int index,
           const std::function<const Integers &(State &)> &memory) {
    return define(scope, "tt.load " + place(array, index) + " : !tt.ptr<i32>",
                  [=](State &s) { return memory(s).at(s.values[index]); });
  }

  int store(Scope &scope, const char *array, int index, int value, Integers State::*memory) {
    line("tt.store {}, %v{} : !tt.ptr<i32>", place(array, index), value);
    scope.steps.emplace_back([=](State &s) { (s.*memory).at(s.values[index]) = s.values[value]; });
    return value;
  }

  int ownIndex(Scope &scope, int slot) {
    return add(scope, apply(scope, "muli", low(scope, slot, 7), 1, std::multiplies()), 0);
  }
  int storeOwn(Scope &scope, int slot, int value) {
    return store(scope, "own", ownIndex(scope, slot), value, &State::own);
  }

  int addAtomically(Scope &scope, int index, int value) {
    std::string to = place("sums", index);
    line("%old{} = tt.atomic_rmw add, relaxed, gpu, {}, %v{} : (!tt.ptr<i32>, i32) -> i32", count++,
         to, value);
    scope.steps.emplace_back([=](State &s) {
      int32_t &sum = s.sums[s.values[index]];
      sum = static_cast<int32_t>(int64_t{sum} + s.values[value]);
    });
    return value;
  }

  int branch(Scope &scope, int a, int b, int depth) {
    int id = count++;
    line("%c{} = arith.cmpi slt, %v{}, %v{} : i32", id, a, b);
    line("%v{0} = scf.if %c{0} -> i32 {{", id);
    Scope then{scope.visible};
    Scope otherwise{scope.visible};
    int first = fill(then, depth);
    line("scf.yield %v{} : i32 }} else {{", first);
    int second = fill(otherwise, depth);
    line("scf.yield %v{} : i32 }}", second);
    scope.steps.emplace_back([=](State &s) {
      bool taken = s.values[a] < s.values[b];
      runSteps(taken ? then.steps : otherwise.steps, s);
      s.values[id] = s.values[taken ? first : second];
    });
    return id;
  }

  int loop(Scope &scope, int lower, int upper, int depth) {
    int step = constant(scope, 1 + below(2));
    int initial = pick(scope);
    int id = count++;
    int counter = count++;
    int carried = count++;
    enum Form : uint8_t { Counted, Tested, WithExit };
    int form = below(3);
    if (form == Counted) {
      line("%v{} = scf.for %v{} = %v{} to %v{} step %v{} iter_args(%v{} = %v{}) -> i32 : i32 {{",
           id, counter, lower, upper, step, carried, initial);
    } else {
      line(R"(%v{0}, %k{0} = scf.while (%v{1} = %v{2}, %v{3} = %v{4}) : (i32, i32) -> (i32, i32) {{
        %c{0} = arith.cmpi slt, %v{3}, %v{5} : i32)",
           id, carried, initial, counter, lower, upper);
      if (form == Tested)
        line("scf.condition(%c{0}) %v{1}, %v{2} : i32, i32 }} do {{ ^bb0(%v{1}: i32, %v{2}: i32):",
             id, carried, counter);
      else
        line("%r{0}:2 = scf.if %c{0} -> (i32, i32) {{", id);
    }
    Scope trip{scope.visible};
    trip.visible.insert(trip.visible.end(), {counter, carried});
    int next = add(trip, fill(trip, depth), carried);
    if (form == Counted)
      line("scf.yield %v{} : i32 }}", next);
    else
      line("scf.yield %v{}, %v{} : i32, i32 }}", next, add(trip, counter, step));
    if (form == WithExit)
      line(R"(else {{ scf.yield %v{1}, %v{2} : i32, i32 }}
        scf.condition(%c{0}) %r{0}#0, %r{0}#1 : i32, i32
      }} do {{ ^bb0(%v{1}: i32, %v{2}: i32): scf.yield %v{1}, %v{2} : i32, i32 }})",
           id, carried, counter);
    scope.steps.emplace_back([=](State &s) {
      Integers &v = s.values;
      v[carried] = v[initial];
      for (v[counter] = v[lower]; v[counter] < v[upper]; v[counter] += v[step]) {
        runSteps(trip.steps, s);
        v[carried] = v[next];
      }
      v[id] = v[carried];
    });
    return id;
  }

  int statement(Scope &scope, int depth) {
    int a = pick(scope);
    int b = pick(scope);
    auto table = [](State &s) -> const Integers & { return s.table; };
    switch (below(depth < 3 ? 14 : 10)) {
    case 0:
      return add(scope, a, b);
    case 1:
      return apply(scope, "muli", a, b, std::multiplies());
    case 2:
      return apply(scope, "divsi", a, apply(scope, "ori", b, constant(scope, 1), std::bit_or()),
                   std::divides());
    case 3:
      return load(scope, "table", low(scope, a, tableSize - 1), table);
    case 4:
      return load(scope, "table", add(scope, low(scope, a, 63), 0), table);
    case 5:
      return load(scope, "own", ownIndex(scope, a), &State::own);
    case 6:
      return storeOwn(scope, a, b);
    case 7:
      return load(scope, "local", low(scope, a, 7), &State::local);
    case 8:
      return store(scope, "local", low(scope, a, 7), b, &State::local);
    case 9:
      return addAtomically(scope, low(scope, a, 7), b);
    case 10:
    case 11:
      return branch(scope, low(scope, a, 7), low(scope, b, 15), depth + 1);
    default:
      int lower = low(scope, a, 1);
      return loop(scope, lower, low(scope, b, 7), depth + 1);
    }
  }

  /// Gives a value that depends on all the new statements.
  int fill(Scope &scope, int depth) {
    int sum = pick(scope);
    for (int left = 1 + below(3); left > 0; --left) {
      scope.visible.push_back(statement(scope, depth));
      sum = add(scope, sum, scope.visible.back());
    }
    return sum;
  }

  std::mt19937 random;
  int count = 2;
  std::string body;
  Steps steps;
};

class RandomElements : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, RandomElements, testing::Values("cpu", "sim:sm_90a", "sim:gfx942"));

TEST_P(RandomElements, AgreeWithOneElementAfterAnother) {
  Device device(GetParam());
  Integers table(tableSize);
  std::ranges::generate(table, std::mt19937(1));
  for (unsigned seed = 0; seed < (GetParam() == "cpu" ? 30 : 10); ++seed) {
    Author author(seed);
    int tile = std::array{128, 512, 32, 4, 1}.at(seed % 5);
    SCOPED_TRACE(author.text(tile));
    State expected{table};
    State found{table};
    author.run(expected);
    Kernel kernel(author.text(tile), {.checked = seed % 4 != 3});
    device.launch(kernel, {static_cast<uint32_t>((elements + tile - 1) / tile)}, table, found.own,
                  found.sums, elements);
    ASSERT_EQ(found.own, expected.own);
    ASSERT_EQ(found.sums, expected.sums);
  }
}

} // namespace
} // namespace nereid
