package dev.nereid.trials;

import static dev.nereid.trials.Expression.call;

import dev.nereid.suite.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The arithmetic, rearrangements, reductions and scans of a {@link RandomKernel}. */
final class Operations {
  private static final int MOST_AXES = 4;

  private final RandomKernel kernel;
  private final Choices choices;

  Operations(RandomKernel kernel) {
    this.kernel = kernel;
    this.choices = kernel.choices;
  }

  /** Combines a tile with another of its type, element by element. */
  Tile combine(Tile a, int depth) {
    Type type = a.type();
    int[] shape = a.shape();
    int form = choices.below(7);
    Tile b;
    if (form == 1 && shape.length > 0) {
      Expression top = call("max", a.code(), choices.below(shape.length), true);
      b = kernel.keep(a.as(top.invoke("broadcastTo", shape), shape));
    } else {
      b = kernel.tile(type, form < 4 ? shape : narrower(shape), depth);
    }
    if (choices.oneIn(4)) {
      Expression condition =
          choices.oneIn(2) && type != Type.BOOLEAN
              ? a.code().invoke(choices.of("lt", "ge", "ne"), kernel.tile(type, shape, 0).code())
              : kernel.tile(Type.BOOLEAN, narrower(shape), depth).code();
      Expression chosen = call("where", condition, a.code(), b.code());
      return new Tile(chosen, type, shape, Math.max(a.bound(), b.bound()));
    } else if (type == Type.BOOLEAN) {
      return a.as(call(choices.of("xor", "and", "or"), a.code(), b.code()), shape);
    }
    String operation =
        type.isFloating() || !choices.oneIn(3)
            ? choices.of("add", "add", "sub", "mul", "maximum", "minimum")
            : choices.of("xor", "or", "shl", "shr", "ushr", "div", "mod");
    double room = operation.equals("mul") ? Math.sqrt(Tile.limit(type)) : 2;
    Tile left = a.withRoom(type, room);
    Tile right = b.withRoom(type, room);
    double bound =
        switch (operation) {
          case "add", "sub" -> left.bound() + right.bound();
          case "mul" -> left.bound() * right.bound();
          case "maximum", "minimum" -> Math.max(left.bound(), right.bound());
          default -> Tile.limit(type);
        };
    Expression result = call(operation, left.code(), right.code());
    if (operation.equals("div") || operation.equals("mod")) {
      result = call("where", right.code().invoke("ne", 0), result, 0);
    }
    boolean promoted = !type.isFloating() && type.bytes < Integer.BYTES;
    return new Tile(promoted ? result.invoke("to", type.javaClass) : result, type, shape, bound);
  }

  /** Returns a shape that broadcasts to another. */
  private int[] narrower(int[] shape) {
    int[] rest = Arrays.stream(shape).map(size -> choices.oneIn(2) ? 1 : size).toArray();
    int dropped = choices.oneIn(4) ? choices.below(shape.length + 1) : 0;
    return Arrays.copyOfRange(rest, dropped, shape.length);
  }

  Tile rearrange(Type type, int[] shape, int depth) {
    int rank = shape.length;
    int size = Tile.paddedSize(shape);
    int form = rank == 0 ? 0 : choices.below(12);
    int axis = choices.below(Math.max(rank, 1));
    if (form == 1 || form == 2 || form == 3) {
      return permute(type, shape, depth);
    } else if (form == 4) {
      Tile x = kernel.tile(type, narrower(shape), depth);
      return x.as(x.code().invoke("broadcastTo", shape), shape);
    } else if (form == 5) {
      Tile x = kernel.tile(type, shape, depth);
      return x.as(x.code().invoke(isShort(shape, axis) ? "sort" : "flip", axis), shape);
    } else if (form == 6 && shape[axis] % 2 == 0 && rank < MOST_AXES) {
      Tile a = kernel.tile(type, with(shape, axis, shape[axis] / 2), depth);
      Tile b = kernel.tile(type, a.shape(), depth - 1);
      Expression both =
          axis == rank - 1 && choices.oneIn(2)
              ? call("interleave", a.code(), b.code())
              : call("cat", a.code(), b.code(), axis);
      return new Tile(both, type, shape, Math.max(a.bound(), b.bound()));
    } else if (form == 7 && rank < MOST_AXES && size < kernel.budget) {
      Tile pairs = kernel.tile(type, inserted(shape, rank, 2), depth);
      return pairs.as(call("half", pairs.code(), choices.below(2)), shape);
    } else if (form == 8) {
      int room = kernel.budget / (size / Tile.padded(shape[axis]));
      int length = kernel.draft.size(kernel.extent(room));
      Tile x = kernel.tile(type, with(shape, axis, length), depth);
      Tile picks = kernel.tile(Type.INT, shape, depth - 1);
      return x.as(call("gather", x.code(), below(picks, length), axis), shape);
    } else if (form == 9 && isShort(shape, axis)) {
      int[] from = with(shape, axis, shape[axis] + choices.below(17 - shape[axis]));
      if (isShort(from, axis)) {
        Tile x = kernel.tile(Type.INT, from, depth);
        return anyInts(call(choices.of("topk", "argtopk"), x.code(), shape[axis], axis), shape);
      }
    }
    Tile x = kernel.tile(type, kernel.shapeOf(choices.of(1, 2, 2, 3, 4), Tile.size(shape)), depth);
    return x.as(x.code().invoke("reshape", shape), shape);
  }

  private static Expression below(Tile ints, int end) {
    return Integer.bitCount(end) == 1
        ? ints.code().invoke("and", end - 1)
        : call("floorMod", ints.code(), end);
  }

  /** A sorting network is long, so only short lines of small tiles get one. */
  private boolean isShort(int[] shape, int axis) {
    return shape[axis] <= 16 && Tile.paddedSize(shape) <= 128 * kernel.draft.warps;
  }

  private Tile permute(Type type, int[] shape, int depth) {
    var left = new ArrayList<>(IntStream.range(0, shape.length).boxed().toList().reversed());
    int[] order = new int[shape.length];
    int[] from = new int[shape.length];
    for (int axis = 0; axis < order.length; axis++) {
      order[axis] = left.remove(left.size() > 2 ? choices.below(left.size()) : 0);
      from[order[axis]] = shape[axis];
    }
    Tile x = kernel.tile(type, from, depth);
    return x.as(x.code().invoke("permute", order), shape);
  }

  /** Returns a reduction or a scan. */
  Tile fold(Type type, int[] shape, int depth) {
    int rank = shape.length;
    int room = kernel.budget / Tile.paddedSize(shape);
    if (rank == MOST_AXES || rank > 0 && (room < 2 || choices.oneIn(3))) {
      return scan(type, shape, depth);
    }
    int axis = choices.below(rank + 1);
    int length = kernel.draft.size(Math.max(room, 1) / kernel.extent(room));
    int[] from = inserted(shape, axis, length);
    int form = choices.below(8);
    Tile x = kernel.tile(form == 5 ? Type.INT : type, from, depth);
    return switch (form) {
      case 3, 4 -> x.as(call(form == 3 ? "max" : "min", x.code(), axis), shape);
      // Through int, no zero has a sign that would decide a tie.
      case 5 -> {
        Expression numbers = x.to(type == Type.BOOLEAN ? Type.INT : type).code();
        yield new Tile(
            call(choices.of("argmax", "argmin"), numbers, axis), Type.INT, shape, length);
      }
      case 6 -> {
        Expression weights = kernel.tile(Type.INT, from, depth - 1).code();
        yield anyInts(call("weightOfMax", x.code(), weights, axis), shape);
      }
      case 7 ->
          rank == 1 && shape[0] <= 1024
              ? anyInts(call("histogram", below(x.to(Type.INT), shape[0]), shape), shape)
              : anyInts(call("xorSum", x.to(Type.INT).code(), axis), shape);
      default -> {
        Tile terms = x.withRoom(type.accumulator(), length);
        Expression sum = call("sum", terms.code(), axis);
        yield new Tile(sum, type.accumulator(), shape, terms.bound() * length);
      }
    };
  }

  private Tile scan(Type type, int[] shape, int depth) {
    int axis = choices.below(shape.length);
    boolean reverse = choices.oneIn(3);
    int form = choices.below(4);
    Tile x = kernel.tile(form == 2 ? Type.INT : type, shape, depth);
    if (form == 2) {
      Expression b = kernel.tile(Type.INT, shape, depth - 1).code();
      return anyInts(call("recurrence", x.code(), b, axis, reverse), shape);
    } else if (form == 3) {
      return x.as(call("runningMax", x.code(), axis, reverse), shape);
    }
    Tile terms = x.withRoom(type.accumulator(), shape[axis]);
    Expression sums = call("cumsum", terms.code(), axis, reverse);
    return new Tile(sums, type.accumulator(), shape, terms.bound() * shape[axis]);
  }

  private static Tile anyInts(Expression code, int[] shape) {
    return new Tile(code, Type.INT, shape, Tile.limit(Type.INT));
  }

  static int[] with(int[] shape, int axis, int size) {
    int[] changed = shape.clone();
    changed[axis] = size;
    return changed;
  }

  private static int[] inserted(int[] shape, int axis, int size) {
    return IntStream.rangeClosed(0, shape.length)
        .map(i -> i == axis ? size : shape[i < axis ? i : i - 1])
        .toArray();
  }
}
