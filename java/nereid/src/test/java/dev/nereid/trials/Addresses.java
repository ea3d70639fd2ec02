package dev.nereid.trials;

import static dev.nereid.trials.Expression.call;

import dev.nereid.Ptr;
import dev.nereid.Triton.CompareKind;
import dev.nereid.suite.Type;
import dev.nereid.trials.Draft.Block;
import dev.nereid.trials.Draft.Counter;
import dev.nereid.trials.Expression.Variable;
import dev.nereid.trials.Memory.Slice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * One access of a random kernel, to an array of its own that is just large enough. The tile is part
 * of a strided array, and moves along some axes with the program's place and the loops' counters.
 */
final class Addresses {
  /** How indices along an axis stay inside the array. Only the first five never repeat. */
  private enum Edge {
    FITS,
    MASKED,
    SHIFTED,
    REVERSED,
    SWIZZLED,
    WRAPPED,
    CLAMPED,
    DIVIDED,
    REFLECTED,
    RESIZED,
    GATHERED
  }

  private final class Axis {
    final int number;
    final int block;
    Counter counter;
    Edge edge;
    int size;
    int stride;
    int shift;
    Expression sizeCode;
    Expression strideCode;

    Axis(int number) {
      this.number = number;
      this.block = shape[number];
    }

    Expression origin() {
      return (counter == null ? Expression.of(0) : counter.origin(block)).apply('-', shift);
    }

    /** Returns the indices within the tile, shaped to broadcast. */
    Expression lanes() {
      if (flat) {
        int inner = Tile.size(Arrays.copyOfRange(shape, number + 1, shape.length));
        Expression all = call("arange", 0, Tile.size(shape)).invoke("reshape", shape);
        return all.invoke("div", inner).invoke("mod", block);
      }
      return along(call("arange", 0, block), number, shape.length);
    }

    Expression index(boolean atStart) {
      Expression origin = atStart ? Expression.of(-shift) : origin();
      return origin.equals(Expression.of(0)) ? lanes() : call("add", origin, lanes());
    }

    Expression offsets(boolean atStart) {
      Expression index = index(atStart);
      Expression inside =
          switch (edge) {
            case FITS, MASKED, SHIFTED -> index;
            case REVERSED -> call("sub", sizeCode.apply('-', 1), index);
            case SWIZZLED ->
                index.invoke("xor", draft.varying().apply('&', Integer.lowestOneBit(block) - 1));
            case WRAPPED -> index.invoke("mod", sizeCode);
            case CLAMPED -> index.invoke("minimum", sizeCode.apply('-', 1));
            case DIVIDED -> index.invoke("div", draft.number(choices.of(2, 3, 4, 16)));
            case REFLECTED -> call("sub", index, sizeCode.apply('-', 1)).invoke("abs");
            case RESIZED ->
                index.invoke("to", float.class).invoke("mul", 0.75f).invoke("to", int.class);
            case GATHERED -> {
              Expression picks = source.apply(Type.INT, new int[] {block});
              yield along(call("floorMod", picks, sizeCode), number, shape.length);
            }
          };
      inside = wide ? inside.invoke("to", long.class) : inside;
      return strideCode.equals(Expression.of(1)) ? inside : inside.invoke("mul", strideCode);
    }

    Expression mask() {
      if (edge == Edge.SHIFTED) {
        return index(false).invoke("ge", 0).invoke("and", index(false).invoke("lt", sizeCode));
      }
      int form = choices.below(5);
      return edge != Edge.MASKED
          ? null
          : switch (form) {
            case 1 -> lanes().invoke("lt", sizeCode.apply('-', origin()));
            case 2 -> index(false).invoke("le", sizeCode.apply('-', 1));
            case 3 -> index(false).invoke("ge", sizeCode).invoke("not");
            default -> index(false).invoke("lt", sizeCode);
          };
    }
  }

  private final Draft draft;
  private final Choices choices;
  private final BiFunction<Type, int[], Expression> source;
  private final Type type;
  private final int[] shape;
  private final boolean unique;
  private final boolean flat;
  private final boolean wide;
  private final boolean small;
  private final List<Axis> axes;
  private final List<Variable> pointers = new ArrayList<>();
  private Expression slab = Expression.of(0);
  private int length = 1;

  /**
   * Plans an access.
   *
   * @param source makes a tile of a type and shape, for indices and masks that are data
   * @param unique whether no two lanes or programs may have one address
   * @param loopAxis the axis that the innermost loop moves along, or -1 for any
   */
  Addresses(
      Draft draft,
      BiFunction<Type, int[], Expression> source,
      Type type,
      int[] shape,
      boolean unique,
      int loopAxis) {
    this.draft = draft;
    this.choices = draft.choices;
    this.source = source;
    this.type = type;
    this.shape = shape;
    this.unique = unique;
    this.flat = draft.oddity(16);
    this.wide = choices.oneIn(6);
    this.small = !choices.oneIn(2) || type.isFloating() || type == Type.BOOLEAN;
    this.axes = IntStream.range(0, shape.length).mapToObj(Axis::new).toList();
    List<Counter> unplaced = choices.nested(() -> place(loopAxis));
    boolean plain = !draft.oddity(3);
    axes.forEach(axis -> choices.nested(() -> chooseEdge(axis, plain)));
    choices.nested(() -> layOut(unplaced));
  }

  static Expression along(Expression line, int axis, int rank) {
    Expression tile = line;
    for (int other = 0; other < rank; other++) {
      tile = other == axis ? tile : tile.invoke("expand", other);
    }
    return tile;
  }

  /** Gives counters to axes, and returns those that must move the whole array instead. */
  private List<Counter> place(int loopAxis) {
    var counters = new ArrayList<>(draft.loops());
    counters.addAll(draft.programs);
    var unplaced = new ArrayList<Counter>();
    for (Counter counter : counters) {
      boolean isProgram = draft.programs.contains(counter);
      int axis = choices.below(shape.length + 1);
      axis = !isProgram && loopAxis >= 0 && counter == counters.getFirst() ? loopAxis : axis;
      boolean moves = choices.oneIn(3);
      if (axis < shape.length && axes.get(axis).counter == null) {
        axes.get(axis).counter = counter;
      } else if (counter.count() > 1 && (moves || unique && isProgram)) {
        unplaced.add(counter);
      }
    }
    return unplaced;
  }

  private Axis chooseEdge(Axis axis, boolean plain) {
    int extent = axis.block * (axis.counter == null ? 1 : axis.counter.count());
    axis.edge =
        plain
            ? choices.of(
                Edge.FITS,
                Edge.MASKED,
                Edge.MASKED,
                Edge.MASKED,
                unique ? Edge.MASKED : Edge.WRAPPED)
            : Edge.values()[choices.below(unique ? 5 : Edge.values().length)];
    int cut = choices.of(0, 0, 1, 16, 16, 8, 3, axis.block / 2, extent / 2 + 1);
    boolean ragged = axis.edge != Edge.FITS && axis.edge != Edge.REVERSED;
    ragged &= axis.edge != Edge.SWIZZLED && axis.edge != Edge.DIVIDED;
    ragged &= axis.edge != Edge.REFLECTED && axis.edge != Edge.RESIZED;
    axis.size = ragged && cut < extent ? extent - cut : extent;
    axis.shift = axis.edge == Edge.SHIFTED ? choices.of(1, 3, 8, 16) : 0;
    axis.sizeCode = axis.edge == Edge.FITS ? Expression.of(axis.size) : draft.number(axis.size);
    return axis;
  }

  private int layOut(List<Counter> unplaced) {
    var order = new ArrayList<>(axes.reversed());
    if (order.size() > 1 && choices.oneIn(3)) {
      order.addFirst(order.remove(1 + choices.below(order.size() - 1)));
    }
    int stride = draft.oddity(12) ? choices.of(2, 3) : 1;
    for (Axis axis : order) {
      axis.stride = draft.oddity(20) && !unique ? 0 : stride;
      axis.strideCode = draft.number(axis.stride);
      length += (axis.size - 1) * axis.stride;
      stride = padded(length);
    }
    for (Counter counter : unplaced) {
      slab = slab.apply('+', counter.origin(1).apply('*', draft.number(stride)));
      length += (counter.count() - 1) * stride;
      stride = padded(length);
    }
    return length;
  }

  private int padded(int elements) {
    int unit = choices.of(1, 16, 16, 16, 8, 5);
    return Math.ceilDiv(elements, unit) * unit;
  }

  /** Adds an argument, and returns its pointer plus some offsets, which may be none. */
  private Expression point(List<Expression> offsets) {
    int skew = choices.oneIn(draft.streams ? 2 : 8) ? choices.of(1, 2, 4, 7) : 0;
    var memory = new Memory(type, length + skew, small, choices.data());
    var slice = new Slice(memory, Memory.MARGIN + skew, length);
    pointers.add(draft.parameter("", Ptr.class, () -> slice));
    Expression pointer = pointers.getLast();
    var terms = new ArrayList<>(offsets);
    if (draft.shifted && choices.oneIn(2) && !terms.isEmpty()) {
      terms.set(0, call("add", terms.getFirst(), draft.parameter("shift", int.class, () -> 0)));
    } else if (draft.shifted) {
      pointer = pointer.invoke("offset", draft.parameter("shift", long.class, () -> 0L));
    }
    if (!choices.oneIn(3) && terms.size() > 1) {
      terms = new ArrayList<>(List.of(terms.stream().reduce((a, b) -> call("add", a, b)).get()));
    }
    pointer = slab.equals(Expression.of(0)) ? pointer : pointer.invoke("offset", slab);
    return terms.stream().reduce(pointer, (a, b) -> a.invoke("add", b));
  }

  private List<Expression> offsets(Axis atStart) {
    return axes.stream().map(axis -> choices.nested(() -> axis.offsets(axis == atStart))).toList();
  }

  private boolean isAffine(Axis axis) {
    return axis.edge.compareTo(Edge.SHIFTED) <= 0;
  }

  private Expression pointerTile() {
    Block loop = draft.block;
    Axis moving = axes.stream().filter(axis -> axis.counter == loop.counter).findAny().orElse(null);
    boolean carries =
        choices.oneIn(2)
            && loop.counter != null
            && loop.counter.rises()
            && moving != null
            && isAffine(moving)
            && axes.stream().noneMatch(a -> a.edge == Edge.GATHERED || a.edge == Edge.SWIZZLED);
    if (carries) {
      Variable carried = draft.hoisted(() -> draft.define(point(offsets(moving))));
      Expression next = carried.invoke("add", moving.strideCode.apply('*', moving.block));
      loop.advances.add(out -> out.assign(carried, next));
      return carried;
    }
    List<Expression> offsets = offsets(null);
    if (draft.oddity(14)) {
      int[] of = choices.oneIn(2) ? shape : new int[0];
      Expression first = source.apply(Type.BOOLEAN, of);
      return draft.define(call("where", first, point(offsets), point(offsets)));
    }
    return draft.define(point(offsets));
  }

  /** Returns no mask or one, to be spread into a call. */
  private Expression[] mask() {
    var parts = new ArrayList<Expression>();
    axes.forEach(axis -> parts.add(axis.mask()));
    if (draft.oddity(5)) {
      parts.add(choices.nested(this::oddMask));
    }
    return parts.stream()
        .filter(part -> part != null)
        .reduce((a, b) -> call("and", a, b))
        .map(draft::define)
        .stream()
        .toArray(Expression[]::new);
  }

  private Expression oddMask() {
    int form = choices.below(axes.isEmpty() ? 2 : 6);
    if (form < 2) {
      return form == 0
          ? call("compare", draft.varying(), draft.number(1), CompareKind.NotEqual)
          : source.apply(Type.BOOLEAN, shape);
    }
    Expression first = axes.getFirst().index(false);
    Expression last = axes.getLast().index(false);
    return switch (form) {
      case 2 -> first.invoke("add", draft.number(choices.below(3))).invoke("ge", last);
      case 3 -> last.invoke("mod", choices.of(2, 3, 8)).invoke("ne", 1);
      case 4 -> last.invoke("ge", draft.number(choices.of(1, 4, 16)));
      default -> first.invoke("lt", 3).invoke("or", last.invoke("gt", draft.number(5)));
    };
  }

  /** Returns a tiled view, sometimes and if that can express the access, or else null. */
  private Expression view() {
    if (!choices.oneIn(5) || axes.isEmpty() || !axes.stream().allMatch(this::isAffine)) {
      return null;
    }
    return point(List.of())
        .invoke("shaped", each(axis -> axis.sizeCode))
        .invoke("strided", each(axis -> axis.strideCode))
        .invoke("tiled", shape);
  }

  private Object each(Function<Axis, Expression> part) {
    return axes.stream().map(part).toArray();
  }

  Tile load() {
    boolean pads = draft.oddity(3);
    Expression view = view();
    Expression code;
    if (view != null) {
      code = (pads ? view.invoke("padded", 1) : view).invoke("loadAt", each(Axis::origin));
    } else {
      Expression tile = choices.nested(this::pointerTile);
      Expression[] mask = mask();
      code = call("load", tile, mask, pads && mask.length > 0 ? new int[] {1} : new int[0]);
    }
    return new Tile(
        draft.access(code, pointers), type, shape, small ? Memory.SMALL : Tile.limit(type));
  }

  /** Writes with {@code store} or an atomic. */
  void write(String operation, Tile value) {
    Expression view = operation.equals("store") ? view() : null;
    Expression code =
        view != null
            ? view.invoke("storeAt", value.code(), each(Axis::origin))
            : call(operation, choices.nested(this::pointerTile), value.code(), mask());
    draft.evaluate(draft.access(code, pointers));
  }
}
