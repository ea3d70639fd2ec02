package dev.nereid.internal.tile.rules;

import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Value;

/** The least and the greatest that the elements of an integer or a boolean can be. */
record Range(long low, long high) {
  /** How far the operands of an expression are followed. */
  private static final int MAX_DEPTH = 10;

  static Range of(Value x) {
    return of(x, MAX_DEPTH);
  }

  private static Range of(Value x, int depth) {
    if (x.constant instanceof Long known) {
      return new Range(known, known);
    }
    long top = x.element() == Element.I1 ? 1 : -1L >>> (65 - x.element().bits);
    var all = new Range(x.element() == Element.I1 ? 0 : ~top, top);
    Range range = x.op == null || depth == 0 ? null : derive(x, depth - 1);
    return range == null || range.low < all.low || range.high > all.high ? all : range;
  }

  /** Returns the range before any wrapping, or null if nothing is known. */
  private static Range derive(Value x, int depth) {
    var in = x.op.operands;
    if (x.op.movesElements() || x.isFrom("arith.extsi")) {
      return of(in.getFirst(), depth);
    } else if (x.isFrom("arith.extui")) {
      return new Range(0, -1L >>> (64 - in.getFirst().element().bits));
    } else if (x.isFrom("math.absi")) {
      Range a = of(in.getFirst(), depth);
      return a.low == Long.MIN_VALUE ? null : new Range(0, Math.max(-a.low, a.high));
    } else if (x.isFrom("tt.make_range")) {
      return new Range((Integer) x.op.get("start"), (Integer) x.op.get("end") - 1);
    } else if (x.isFrom("arith.select")) {
      Range a = of(in.get(1), depth);
      Range b = of(in.get(2), depth);
      return new Range(Math.min(a.low, b.low), Math.max(a.high, b.high));
    } else if (in.size() != 2 || !x.op.name.startsWith("arith.") || x.isFrom("arith.cmpf")) {
      return null;
    }
    Range a = of(in.get(0), depth);
    Range b = of(in.get(1), depth);
    try {
      return x.isFrom("arith.cmpi")
          ? a.compared((String) x.op.get("predicate"), b)
          : a.combined(x.op.name, b, x.element().bits);
    } catch (ArithmeticException _) {
      return null;
    }
  }

  private Range combined(String operation, Range b, int bits) {
    boolean natural = low >= 0 && b.low >= 0;
    long ones = Long.highestOneBit(high | b.high | 1) * 2 - 1;
    return switch (operation) {
      case "arith.addi" -> new Range(Math.addExact(low, b.low), Math.addExact(high, b.high));
      case "arith.subi" ->
          new Range(Math.subtractExact(low, b.high), Math.subtractExact(high, b.low));
      case "arith.muli" -> natural ? scaled(b.low, b.high) : multiplied(b);
      case "arith.minsi" -> new Range(Math.min(low, b.low), Math.min(high, b.high));
      case "arith.maxsi" -> new Range(Math.max(low, b.low), Math.max(high, b.high));
      case "arith.andi" -> masked(b, bits);
      case "arith.ori" -> natural ? new Range(Math.max(low, b.low), ones) : null;
      case "arith.xori" -> natural ? new Range(0, ones) : null;
      case "arith.shli" -> natural && b.high < 63 ? scaled(1L << b.low, 1L << b.high) : null;
      case "arith.shrsi" -> low >= 0 ? new Range(0, high >> b.low) : withZero();
      case "arith.shrui" ->
          low >= 0 || b.low > 0
              ? new Range(0, (low >= 0 ? high : -1L >>> (64 - bits)) >>> b.low)
              : null;
      case "arith.divsi", "arith.divui" -> natural ? new Range(0, high) : null;
      case "arith.remsi", "arith.remui" ->
          low >= 0 ? new Range(0, b.low > 0 ? Math.min(high, b.high - 1) : high) : null;
      default -> null;
    };
  }

  private Range withZero() {
    return new Range(Math.min(low, 0), Math.max(high, 0));
  }

  private Range scaled(long least, long greatest) {
    return new Range(Math.multiplyExact(low, least), Math.multiplyExact(high, greatest));
  }

  private Range multiplied(Range b) {
    Range first = scaled(b.low, b.high);
    Range second = scaled(b.high, b.low);
    return new Range(
        Math.min(Math.min(first.low, first.high), Math.min(second.low, second.high)),
        Math.max(Math.max(first.low, first.high), Math.max(second.low, second.high)));
  }

  private Range masked(Range b, int bits) {
    if (low < 0 && b.low < 0) {
      return null;
    } else if (low == high && b.low == b.high || bits == 1) {
      return new Range(low & b.low, high & b.high);
    }
    return new Range(0, low < 0 ? b.high : b.low < 0 ? high : Math.min(high, b.high));
  }

  private Range compared(String predicate, Range b) {
    boolean holds =
        switch (predicate) {
          case "ne" -> high < b.low || low > b.high;
          case "slt" -> high < b.low;
          case "sle" -> high <= b.low;
          case "sge" -> low >= b.high;
          default -> false;
        };
    return new Range(holds ? 1 : 0, 1);
  }
}
