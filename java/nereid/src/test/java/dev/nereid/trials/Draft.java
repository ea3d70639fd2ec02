package dev.nereid.trials;

import static dev.nereid.trials.Expression.call;

import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.trials.Expression.Variable;
import dev.nereid.trials.Listing.Less;
import dev.nereid.trials.Listing.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A random kernel while it is written: its options, its parameters and the open blocks. */
final class Draft {
  /** Beyond this many parameters, numbers are literals. */
  private static final int MOST_PARAMETERS = 60;

  private static final int UNEVEN_ONE_IN = Integer.getInteger("nereid.trial.uneven", 3);

  /**
   * A program's place in the grid, or a loop's counter.
   *
   * @param value is a multiple of {@code step}, below {@code count} times that
   * @param rises whether it counts a loop from 0 up
   */
  record Counter(Expression value, int step, int count, boolean rises) {
    /** Returns where its tile starts, if each is so long. */
    Expression origin(int size) {
      return size == step ? value : value.apply('/', step).apply('*', size);
    }
  }

  /** The body of the kernel, of a loop or of a branch. */
  static final class Block {
    final Block outer;
    final Counter counter;
    final List<Statement> statements = new ArrayList<>();

    /** What a loop does last in each trip. */
    final List<Statement> advances = new ArrayList<>();

    final List<Tile> tiles = new ArrayList<>();

    private Block(Block outer, Counter counter) {
      this.outer = outer;
      this.counter = counter;
    }
  }

  final Choices choices;
  final int warps;
  final List<Counter> programs;

  /** Whether each pointer gets a parameter that shifts its accesses, for planting faults. */
  final boolean shifted;

  /** Whether it is mostly like a real matmul, as only those reach the fastest instructions. */
  final boolean tidy;

  /** Whether it is mostly long, unaligned rows of narrow elements, which move in their own way. */
  final boolean streams;

  /** Whether its tiles may have sizes that are no power of two. */
  final boolean uneven;

  Block block = new Block(null, null);

  private final int stages;
  private final boolean unchecked;
  private final boolean onHost;
  private final Map<Variable, Supplier<Object>> parameters = new LinkedHashMap<>();
  private final Map<Integer, Variable> numbers = new HashMap<>();
  private final Map<Variable, List<Expression>> accesses = new HashMap<>();
  private int names;

  Draft(Choices choices, boolean shifted) {
    this.choices = choices;
    this.shifted = shifted;
    this.tidy = choices.oneIn(3);
    this.streams = choices.oneIn(5) && !tidy;
    this.warps = tidy ? choices.of(4, 4, 4, 8, 8, 8, 16) : choices.of(4, 4, 4, 1, 2, 8, 8, 16);
    this.stages = choices.of(0, 0, 1, 2, 3, 4, 5);
    this.unchecked = choices.oneIn(6) && !shifted;
    this.onHost = choices.oneIn(4);
    this.programs =
        Stream.of(0, 1)
            .map(
                axis ->
                    new Counter(
                        call("programId", axis),
                        1,
                        axis == 0 ? choices.of(1, 2, 2, 3, 5) : choices.of(1, 2),
                        false))
            .toList();
    this.uneven = choices.oneIn(UNEVEN_ONE_IN);
  }

  /** Returns a size that the compiler pads to the given power of two. */
  int size(int padded) {
    if (!uneven || padded < 4 || choices.oneIn(3)) {
      return padded;
    }
    int unit = Math.min(tidy ? choices.of(16, 16, 32, 8, 1) : choices.of(1, 1, 4, 16), padded / 4);
    return padded - unit * (1 + choices.below(padded / 2 / unit - 1));
  }

  int[] sizes(int... padded) {
    return Arrays.stream(padded).map(this::size).toArray();
  }

  /** Decides on something that real kernels seldom do. */
  boolean oddity(int oneIn) {
    return choices.oneIn(tidy || streams ? 5 * oneIn : oneIn);
  }

  Variable variable(String prefix, Class<?> type) {
    return new Variable(prefix + names++, type);
  }

  /** Adds a parameter, whose argument is asked for once the kernel is complete. */
  Variable parameter(String prefix, Class<?> type, Supplier<Object> argument) {
    Variable parameter = variable(type == Ptr.class ? "p" : prefix, type);
    parameters.put(parameter, argument);
    return parameter;
  }

  /** Returns a number as a literal or, more often, as a parameter that equal numbers share. */
  Expression number(int value) {
    if (choices.below(3) == 0 || parameters.size() > MOST_PARAMETERS) {
      return Expression.of(value);
    }
    return numbers.computeIfAbsent(value, _ -> parameter("n", int.class, () -> value));
  }

  /** Notes that a call reads or writes through a parameter. */
  Expression access(Expression call, List<Variable> pointers) {
    pointers.forEach(each -> accesses.computeIfAbsent(each, _ -> new ArrayList<>()).add(call));
    return call;
  }

  Variable define(Expression value) {
    Variable variable = variable("t", value.type());
    assign(variable, value);
    return variable;
  }

  void assign(Variable variable, Expression value) {
    block.statements.add(out -> out.assign(variable, value));
  }

  void evaluate(Expression call) {
    block.statements.add(out -> out.evaluate(call));
  }

  void branch(Less condition, Runnable body) {
    Block inner = within(null, body);
    block.statements.add(out -> out.branch(condition, inner.statements));
  }

  /** Writes a loop of at most so many trips, in one of several forms. */
  void loop(int count, int step, Runnable body) {
    Variable k = variable("k", int.class);
    int form = choices.below(8);
    Expression trips = number(count);
    if (form == 1) {
      trips = call("programId", 0).apply('*', 2).apply('+', 1).apply('%', number(count + 1));
    }
    Expression end = trips.apply('*', step);
    boolean falls = form == 2;
    Block inner = within(new Counter(k, step, Math.max(count, 1), !falls), body);
    if (form == 3) {
      Less early = new Less(k, call("programId", 0).apply('+', 1).apply('*', step));
      inner.statements.add(out -> out.breakUnless(early));
    }
    inner.statements.addAll(inner.advances);
    Expression start = falls ? end.apply('-', step) : Expression.of(0);
    Less test = falls ? new Less(Expression.of(-1), k) : new Less(k, end);
    block.statements.add(out -> out.loop(k, start, test, falls ? -step : step, inner.statements));
  }

  private Block within(Counter counter, Runnable body) {
    Block inner = new Block(block, counter);
    block = inner;
    body.run();
    block = inner.outer;
    return inner;
  }

  /** Writes something before the open loop or branch, if there is one. */
  <T> T hoisted(Supplier<T> part) {
    Block inner = block;
    block = inner.outer == null ? inner : inner.outer;
    T result = part.get();
    block = inner;
    return result;
  }

  /** Returns the open blocks, the innermost first. */
  Stream<Block> blocks() {
    return Stream.iterate(block, each -> each != null, each -> each.outer);
  }

  List<Counter> loops() {
    return blocks().map(each -> each.counter).filter(each -> each != null).toList();
  }

  /** Returns a small number that differs between programs and between trips. */
  Expression varying() {
    Expression sum = programs.get(choices.below(2)).value();
    for (Counter loop : loops()) {
      sum = sum.apply('+', loop.origin(1));
    }
    return sum;
  }

  Sample finish() {
    var lines = new ArrayList<String>();
    List<Variable> declared = List.copyOf(parameters.keySet());
    Kernel kernel = Listing.load(declared, block.statements, lines).withWarps(warps);
    kernel = stages == 0 ? kernel : kernel.withStages(stages);
    return new Sample(
        unchecked ? kernel.unchecked() : kernel,
        Grid.of(programs.get(0).count(), programs.get(1).count()),
        declared,
        parameters.values().stream().map(Supplier::get).toList(),
        onHost,
        lines,
        declared.stream().map(each -> accesses.getOrDefault(each, List.of())).toList());
  }
}
