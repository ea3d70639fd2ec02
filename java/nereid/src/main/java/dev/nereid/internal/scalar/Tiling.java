package dev.nereid.internal.scalar;

import dev.nereid.Grid;
import java.util.ArrayList;
import java.util.List;

/**
 * How programs share a range. Each takes {@code width} neighbours along the last axis, in as many
 * rows as make up its elements. A range that no grid covers takes several launches.
 *
 * @param isPart whether the launch starts elsewhere than at zero
 */
record Tiling(int rank, Type type, int elements, int width, boolean isPart) {
  private static final int LANES = 32;
  private static final int[] WIDTHS = {4, 32};

  /** Small programs spread a small range, but a card cannot start them as fast as they end. */
  private static final int FEW_ELEMENTS = 128;

  private static final int MANY_ELEMENTS = 256;
  private static final long LARGE_RANGE = 1 << 18;

  /** On the CPU each program is a call, which a short body notices. */
  private static final int CPU_FACTOR = 8;

  /** Neighbouring rows often read the same data, which a GPU's program then has in its cache. */
  private static final int GPU_ROWS = 4;

  /** A GPU's thread runs so many light elements together, if there are plenty for all threads. */
  private static final int LIGHT_ELEMENTS = 4;

  private static final long HUGE_RANGE = 1 << 21;

  private static final long MAX_ALONG_X = 1L << 31;
  private static final long MAX_GRID_YZ = 65_535;

  static Tiling of(Range range, boolean isCpu, boolean isLight) {
    int rank = range.rank();
    int elements = range.count() < LARGE_RANGE ? FEW_ELEMENTS : MANY_ELEMENTS;
    if (isCpu && rank == 1 && range.count() >= LARGE_RANGE * CPU_FACTOR) {
      elements *= CPU_FACTOR;
    }
    int width = elements;
    if (!isCpu && elements == MANY_ELEMENTS && rank > 1 && range.size(rank - 2) >= 4 * GPU_ROWS) {
      width /= GPU_ROWS;
    }
    boolean hasLongRows = range.size(rank - 1) >= LIGHT_ELEMENTS * MANY_ELEMENTS;
    if (!isCpu && isLight && range.count() >= HUGE_RANGE && hasLongRows) {
      elements *= LIGHT_ELEMENTS;
      // A thread's elements then lie below each other, and share their neighbours.
      width = width < MANY_ELEMENTS ? MANY_ELEMENTS : elements;
    }
    for (int i = WIDTHS.length - 1; i >= 0 && rank > 1; i--) {
      width = range.size(rank - 1) <= 2 * WIDTHS[i] ? WIDTHS[i] : width;
    }
    var whole = new Tiling(rank, range.indexType(), elements, width, false);
    for (int axis = 0; axis < range.rank(); axis++) {
      if (range.size(axis) > whole.reach(axis)) {
        return new Tiling(rank, range.indexType(), elements, width, true);
      }
    }
    return whole;
  }

  /** Returns how many indices along an axis one program takes. */
  private int span(int axis) {
    return axis == rank - 1 ? width : axis == rank - 2 ? elements / width : 1;
  }

  private long reach(int axis) {
    return axis == rank - 1 ? MAX_ALONG_X : MAX_GRID_YZ * span(axis);
  }

  /** Returns the warps of a program on a GPU. */
  int warps() {
    return Math.min(elements, MANY_ELEMENTS) / LANES;
  }

  /** Returns how many {@link #parameters} there are. */
  int parameterCount() {
    return isPart ? 2 * rank : rank;
  }

  /** One launch. It passes {@code numbers} for the {@link #parameters}. */
  record Part(long[] starts, Grid grid, Object[] numbers) {}

  /** Returns a range's first launch, or null if it is empty. */
  Part first(Range range) {
    return range.count() > 0 ? part(range, new long[rank]) : null;
  }

  /** Returns the launch after one, or null. */
  Part next(Range range, Part last) {
    if (!isPart) {
      return null;
    }
    long[] starts = last.starts.clone();
    return advance(range, starts) ? part(range, starts) : null;
  }

  private Part part(Range range, long[] starts) {
    var numbers = new ArrayList<>();
    for (int axis = 0; axis < rank; axis++) {
      numbers.add(number(range.size(axis)));
      if (isPart) {
        numbers.add(number(starts[axis]));
      }
    }
    Grid grid =
        Grid.of(
            programs(range, starts, rank - 1),
            programs(range, starts, rank - 2),
            programs(range, starts, rank - 3));
    return new Part(starts, grid, numbers.toArray());
  }

  private int programs(Range range, long[] starts, int axis) {
    return axis < 0
        ? 1
        : (int) Math.ceilDiv(Math.min(range.size(axis) - starts[axis], reach(axis)), span(axis));
  }

  /** Moves on to the next part, or returns false. */
  private boolean advance(Range range, long[] starts) {
    for (int axis = rank - 1; axis >= 0; axis--) {
      if (range.size(axis) - starts[axis] > reach(axis)) {
        starts[axis] += reach(axis);
        return true;
      }
      starts[axis] = 0;
    }
    return false;
  }

  private Object number(long value) {
    return type == Type.I64 ? (Object) value : (Object) (int) value;
  }

  List<String> parameters() {
    var parameters = new ArrayList<String>();
    for (int axis = 0; axis < rank; axis++) {
      parameters.add("%size" + axis + ": " + type);
      if (isPart) {
        parameters.add("%start" + axis + ": " + type);
      }
    }
    return parameters;
  }

  /** Returns the map that runs a body for each element of a program. */
  String around(String body) {
    var text = new StringBuilder();
    text.append("%lanes = tt.make_range {start = 0 : i32, end = $E : i32} : tensor<$Exi32>\n");
    text.append("%width = arith.constant dense<" + width + "> : tensor<$Exi32>\n");
    var arguments = new ArrayList<String>();
    var operands = new ArrayList<String>();
    var types = new ArrayList<String>();
    var guard = new StringBuilder("%inside0 = arith.constant true\n");
    for (int axis = 0; axis < rank; axis++) {
      text.append(indices(axis).replace("#", "" + axis).replace("@", "" + (axis - 1)));
      arguments.add("%index" + axis + ": $T");
      operands.add("%indices" + axis);
      types.add("tensor<$Ex$T>");
      guard.append(
          """
          %below# = arith.cmpi slt, %index#, %size# : $T
          %inside@ = arith.andi %inside#, %below# : i1
          """
              .replace("#", "" + axis)
              .replace("@", "" + (axis + 1)));
    }
    if (rank > 1) {
      // A fault names the first operand: the element's position in the sequential loop.
      arguments.addFirst("%position: i64");
      operands.addFirst("%positions" + (rank - 1));
      types.addFirst("tensor<$Exi64>");
    }
    text.append("%unused = \"tt.map_elementwise\"(" + String.join(", ", operands) + ")");
    text.append(" <{pack = 1 : i32}> ({\n^element(" + String.join(", ", arguments) + "):\n");
    text.append(guard).append("scf.if %inside" + rank + " {\n");
    String end =
        "}\ntt.map_elementwise.return %index0 : $T\n}) : ("
            + String.join(", ", types)
            + ") -> tensor<$Ex$T>\n";
    return fill(text.toString()) + body + fill(end);
  }

  private String fill(String text) {
    return text.replace("$E", Integer.toString(elements)).replace("$T", type.toString());
  }

  /** In the text, # stands for the axis and @ for the one before it. */
  private String indices(int axis) {
    var text = new StringBuilder();
    text.append("%program# = tt.get_program_id " + "xyz".charAt(rank - 1 - axis) + " : i32\n");
    text.append("%span# = arith.constant " + span(axis) + " : i32\n");
    text.append("%first# = arith.muli %program#, %span# : i32\n");
    text.append("%firsts# = tt.splat %first# : i32 -> tensor<$Exi32>\n");
    String indices = "%firsts#";
    if (span(axis) > 1) {
      String within = "%lanes";
      if (width < elements) {
        within = "%within#";
        text.append("%within# = arith." + (axis == rank - 1 ? "remsi" : "divsi"));
        text.append(" %lanes, %width : tensor<$Exi32>\n");
      }
      text.append("%near# = arith.addi %firsts#, " + within + " : tensor<$Exi32>\n");
      indices = "%near#";
    }
    if (type == Type.I64) {
      text.append("%far# = arith.extsi " + indices + " : tensor<$Exi32> to tensor<$Exi64>\n");
      indices = "%far#";
    }
    text.append(
        isPart
            ? "%starts# = tt.splat %start# : $T -> tensor<$Ex$T>\n"
            : "%starts# = arith.constant dense<0> : tensor<$Ex$T>\n");
    text.append("%indices# = arith.addi " + indices + ", %starts# : tensor<$Ex$T>\n");
    if (rank > 1 && axis == 0) {
      text.append("%positions0 = arith.extsi %indices0 : tensor<$Exi32> to tensor<$Exi64>\n");
    } else if (rank > 1) {
      text.append(
          """
          %wide# = arith.extsi %indices# : tensor<$Exi32> to tensor<$Exi64>
          %pitch# = arith.extsi %size# : i32 to i64
          %pitches# = tt.splat %pitch# : i64 -> tensor<$Exi64>
          %scaled# = arith.muli %positions@, %pitches# : tensor<$Exi64>
          %positions# = arith.addi %scaled#, %wide# : tensor<$Exi64>
          """);
    }
    return text.toString();
  }
}
