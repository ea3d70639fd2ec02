package dev.nereid.trials;

import static dev.nereid.trials.Expression.call;

import dev.nereid.suite.Type;
import dev.nereid.trials.Expression.Variable;
import dev.nereid.trials.Listing.Less;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Writes a random kernel from its stores down: a tile of some type and shape is asked for, and is
 * made from others in turn. Every tile may be used again later, in whatever layout that wants.
 */
final class RandomKernel {
  private enum Source {
    LOAD,
    EARLIER,
    INDICES,
    SCRATCH,
    ARITHMETIC,
    CONVERSION,
    REARRANGEMENT,
    FOLD,
    PRODUCT,
    LOOP,
    BRANCH
  }

  final Draft draft;
  final Choices choices;

  /** The most elements in a tile, which keeps compilation quick. */
  final int budget;

  private final Scratch scratch;
  private final Operations operations;
  private final Products products;

  private RandomKernel(Choices choices, boolean shifted) {
    this.choices = choices;
    this.draft = new Draft(choices, shifted);
    int perThread = draft.tidy ? choices.of(16, 32, 64) : choices.of(8, 16, 32, 32, 64);
    this.budget = Math.min(32 * draft.warps * perThread, 1 << 14);
    this.scratch = new Scratch(draft);
    this.operations = new Operations(this);
    this.products = new Products(this);
  }

  /** Returns a kernel of any kind. */
  static Sample of(Choices choices) {
    return new RandomKernel(choices, false).write(choices.of(1, 2, 2, 3, 3, 4));
  }

  /** Returns a small kernel with a parameter after most pointers that shifts their accesses. */
  static Sample shifted(Choices choices) {
    return new RandomKernel(choices, true).write(choices.of(0, 1, 1));
  }

  private Sample write(int depth) {
    boolean multiplies = choices.oneIn(6) && !draft.streams || draft.tidy;
    Runnable body =
        () -> choices.nested(() -> result(multiplies, draft.tidy ? Math.min(depth, 2) : depth));
    int surroundings = choices.below(draft.streams ? 3 : 12);
    maybeStore(depth - 2);
    switch (surroundings) {
      case 1 -> draft.loop(draft.streams ? trips() : choices.of(2, 3), 1, body);
      case 2 -> draft.branch(new Less(draft.varying(), draft.number(2)), body);
      case 3 -> {
        body.run();
        body.run();
      }
      case 4 -> {
        draft.evaluate(
            call("deviceAssert", call("add", draft.varying(), 1).invoke("gt", 0), "never"));
        body.run();
      }
      default -> body.run();
    }
    maybeStore(depth - 1);
    return draft.finish();
  }

  private Tile result(boolean multiplies, int depth) {
    int[] shape = choices.nested(() -> multiplies ? products.shape() : shape());
    Type type = type();
    Tile result =
        choices.nested(
            () -> multiplies ? products.loop(shape, depth - 1) : tile(type, shape, depth));
    boolean finishes = choices.oneIn(2) && multiplies;
    store(finishes ? operations.combine(result.to(type), depth - 1) : result);
    return result;
  }

  Type type() {
    if (draft.streams) {
      return choices.of(Type.FLOAT16, Type.BFLOAT16, Type.BYTE, Type.SHORT, Type.E4M3);
    }
    return choices.oneIn(2)
        ? choices.of(Type.values())
        : choices.of(Type.FLOAT, Type.INT, Type.FLOAT16);
  }

  /** Returns a power of two, no greater than a limit that is one too. */
  int extent(int limit) {
    return 1 << choices.below(Integer.numberOfTrailingZeros(Math.max(limit, 1)) + 1);
  }

  int[] shape() {
    if (draft.streams) {
      int size = Math.max(budget / extent(2), 512);
      int rows = extent(size / 512);
      return choices.oneIn(2) ? draft.sizes(size) : draft.sizes(rows, size / rows);
    }
    int rank = choices.of(1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 0);
    return draft.sizes(shapeOf(rank, choices.oneIn(3) ? extent(budget) : budget / extent(8)));
  }

  /** Shares out a number of elements among axes. */
  int[] shapeOf(int rank, int size) {
    int[] shape = new int[rank];
    Arrays.fill(shape, 1);
    int left = size;
    for (int axis = 0; axis < rank; axis++) {
      shape[axis] = axis == rank - 1 ? left : divisor(left);
      left /= shape[axis];
    }
    return Tile.paddedSize(shape) > 2 * budget && rank > 1 ? shapeOf(rank - 1, size) : shape;
  }

  private int divisor(int size) {
    int[] all = IntStream.rangeClosed(1, 256).filter(factor -> size % factor == 0).toArray();
    return all[choices.below(all.length)];
  }

  Tile tile(Type type, int[] shape, int depth) {
    return choices.nested(() -> keep(keep(make(type, shape, depth)).to(type)));
  }

  /** Names a tile, and offers it to what follows. */
  Tile keep(Tile tile) {
    if (tile.code() instanceof Variable) {
      return tile;
    }
    Tile named = tile.as(draft.define(tile.code()), tile.shape());
    draft.block.tiles.add(named);
    return named;
  }

  /** The type is a wish: the tile may have another. */
  private Tile make(Type type, int[] shape, int depth) {
    Source source =
        depth <= 0
            ? choices.of(
                Source.LOAD,
                Source.LOAD,
                Source.LOAD,
                Source.EARLIER,
                Source.EARLIER,
                Source.INDICES,
                Source.SCRATCH)
            : choices.of(
                Source.LOAD,
                Source.EARLIER,
                Source.ARITHMETIC,
                Source.ARITHMETIC,
                Source.ARITHMETIC,
                Source.CONVERSION,
                Source.REARRANGEMENT,
                Source.REARRANGEMENT,
                Source.REARRANGEMENT,
                Source.FOLD,
                Source.FOLD,
                Source.FOLD,
                Source.PRODUCT,
                Source.PRODUCT,
                Source.LOOP,
                Source.LOOP,
                Source.BRANCH);
    return switch (source) {
      case LOAD -> load(type, shape, -1);
      case EARLIER -> earlier(type, shape);
      case INDICES -> indices(shape);
      case SCRATCH -> scratch.load(shape);
      case ARITHMETIC -> operations.combine(tile(type, shape, depth - 1), depth - 1);
      case CONVERSION -> tile(type(), shape, depth - 1);
      case REARRANGEMENT -> operations.rearrange(type, shape, depth - 1);
      case FOLD -> operations.fold(type, shape, depth - 1);
      case PRODUCT ->
          shape.length / 2 != 1
              ? operations.fold(type, shape, depth - 1)
              : choices.oneIn(2) ? products.loop(shape, depth - 1) : products.one(shape, depth - 1);
      case LOOP -> loop(type, shape, depth - 1);
      case BRANCH -> branch(type, shape, depth - 1);
    };
  }

  Tile load(Type type, int[] shape, int loopAxis) {
    return choices.nested(() -> addresses(type, shape, false, loopAxis).load());
  }

  Tile loadScratch(int[] shape) {
    return scratch.load(shape);
  }

  private Addresses addresses(Type type, int[] shape, boolean unique, int loopAxis) {
    return new Addresses(
        draft, (wanted, of) -> tile(wanted, of, 0).code(), type, shape, unique, loopAxis);
  }

  private Tile earlier(Type type, int[] shape) {
    List<Tile> known =
        draft
            .blocks()
            .flatMap(block -> block.tiles.reversed().stream())
            .filter(tile -> Tile.size(tile.shape()) == Tile.size(shape))
            .toList();
    if (known.isEmpty()) {
      return load(type, shape, -1);
    }
    Tile tile = known.get(choices.below(known.size()));
    boolean fits = Arrays.equals(tile.shape(), shape);
    return fits ? tile : tile.as(tile.code().invoke("reshape", shape), shape);
  }

  /** Returns ints that need no memory, and that the compiler may reason about or recompute. */
  private Tile indices(int[] shape) {
    Expression sum = call("full", int.class, draft.varying().apply('-', draft.number(5)));
    for (int axis = 0; axis < shape.length; axis++) {
      Expression line = Addresses.along(call("arange", 0, shape[axis]), axis, shape.length);
      sum = sum.invoke("add", line.invoke("mul", choices.of(1, 0, -1, 3, 16)));
    }
    if (choices.oneIn(2)) {
      sum = sum.invoke(choices.of("div", "mod", "shr", "and"), draft.number(choices.of(2, 3, 4)));
    }
    return new Tile(sum, Type.INT, shape, Tile.limit(Type.INT));
  }

  /** Returns a number of trips; loops within loops stay short. */
  int trips() {
    return draft.loops().isEmpty() ? choices.of(1, 0, 2, 3, 3, 4, 5, 7, 9) : choices.of(1, 0, 2, 3);
  }

  private Tile loop(Type type, int[] shape, int depth) {
    Tile start = tile(type, shape, depth - 1).within(Memory.SMALL);
    double bound = type.isFloating() ? Memory.SMALL : Tile.limit(type);
    Variable variable = draft.define(start.code());
    Tile carried = new Tile(variable, type, shape, bound);
    draft.loop(
        trips(),
        choices.of(1, 1, 3, shape.length == 0 ? 2 : shape[shape.length - 1]),
        () -> {
          draft.block.tiles.add(carried);
          maybeStore(depth - 1);
          Tile next = choices.nested(() -> operations.combine(carried, depth));
          draft.assign(variable, next.to(type).within(bound).code());
          maybeStore(depth - 1);
        });
    return carried;
  }

  private Tile branch(Type type, int[] shape, int depth) {
    Tile[] sides = {tile(type, shape, depth), null};
    Variable variable = draft.define(sides[0].code());
    Expression value =
        choices.oneIn(2)
            ? tile(Type.INT, new int[0], depth).code().invoke("intValue")
            : draft.varying();
    draft.branch(
        new Less(value.apply('&', 1), Expression.of(1)),
        () -> {
          maybeStore(depth - 1);
          sides[1] = tile(type, shape, depth);
          draft.assign(variable, sides[1].code());
        });
    return new Tile(variable, type, shape, Math.max(sides[0].bound(), sides[1].bound()));
  }

  /** Sometimes writes a tile, old or new, somewhere. */
  void maybeStore(int depth) {
    choices.nested(
        () -> {
          if (!choices.oneIn(depth < -1 ? 8 : 3)) {
            return null;
          }
          List<Tile> known = draft.blocks().flatMap(block -> block.tiles.stream()).toList();
          Tile tile =
              choices.oneIn(2) && !known.isEmpty()
                  ? known.get(choices.below(known.size()))
                  : tile(type(), shape(), depth);
          if (choices.oneIn(2)) {
            scratch.store(tile);
          } else {
            store(tile);
          }
          return tile;
        });
  }

  private void store(Tile tile) {
    choices.nested(
        () -> {
          String operation =
              choices.oneIn(8) ? choices.of("atomicAdd", "atomicMax", "atomicMin") : "store";
          Tile value = tile;
          if (operation.equals("atomicAdd")) {
            value = tile.to(tile.type().accumulator()).within(Memory.SMALL);
          }
          addresses(value.type(), value.shape(), operation.equals("store"), -1)
              .write(operation, value);
          return value;
        });
  }
}
