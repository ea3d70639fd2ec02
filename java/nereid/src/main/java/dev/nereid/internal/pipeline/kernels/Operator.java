package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.associativeScan;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Tensor;
import dev.nereid.internal.scalar.LinkedFunction;
import dev.nereid.internal.tile.Linked;

/** An associative operator on partial results. It need not commute, and needs no identity. */
public record Operator(Class<?> type, Kind kind, Flag flag) {
  /** What combines the values. */
  public enum Kind {
    /** The sum of integers that are not negative. */
    COUNTS,
    /** The user's lambda. */
    COMPUTES,
    /** One that uses arrays, which the function of a tile's scan cannot. */
    READS
  }

  /** What a partial result's flag says. */
  public enum Flag {
    /** It is always false. */
    NOTHING,
    /** A segment starts in the run, so that earlier elements do not count. */
    STARTS,
    /** The run has an element. If not, its value is anything. */
    PRESENT
  }

  /** Returns some values with their flags, which may be unused. */
  @CodeReflection
  Partial of(Tensor values, Tensor flags) {
    return new Partial(values, flag == Flag.NOTHING ? zeros(boolean.class, values.shape()) : flags);
  }

  /** Combines two neighbouring runs where that is wanted, and gives the later one elsewhere. */
  @CodeReflection
  Partial combine(Partial earlier, Partial later, Tensor wanted) {
    Tensor a = earlier.value();
    Tensor b = later.value();
    Tensor carried = earlier.flag().and(wanted);
    Tensor value =
        switch (flag) {
          case NOTHING -> apply(a, b, wanted);
          case STARTS -> apply(a, b, wanted.and(later.flag().not()));
          case PRESENT -> where(later.flag(), apply(a, b, carried.and(later.flag())), a);
        };
    return of(value, carried.or(later.flag()));
  }

  @CodeReflection
  Partial combine(Partial earlier, Partial later) {
    return combine(earlier, later, conv(boolean.class, true));
  }

  @CodeReflection
  Tensor apply(Tensor a, Tensor b, Tensor wanted) {
    return kind == Kind.COUNTS
        ? where(wanted, a.add(b), b)
        : Linked.call(LinkedFunction.COMBINE, new Class<?>[] {type}, a, b, wanted)[0];
  }

  /** Scans along the last axis, which must be the only one if the operator reads. */
  @CodeReflection
  Partial scan(Partial x) {
    if (kind != Kind.READS) {
      return from(associativeScan(tiles(x), -1, (a, b) -> tiles(combine(from(a), from(b)))));
    }
    Tensor lane = arange(0, x.value().size());
    Partial scanned = x;
    for (int reach = 1; reach < lane.size(); reach *= 2) {
      scanned = combine(gather(scanned, lane.sub(reach).maximum(0)), scanned, lane.ge(reach));
    }
    return scanned;
  }

  @CodeReflection
  Partial gather(Partial x, Tensor index) {
    return of(x.value().gather(index, 0), x.flag().gather(index, 0));
  }

  @CodeReflection
  private Tensor[] tiles(Partial x) {
    return flag == Flag.NOTHING ? new Tensor[] {x.value()} : new Tensor[] {x.value(), x.flag()};
  }

  @CodeReflection
  private Partial from(Tensor[] tiles) {
    return of(tiles[0], tiles[tiles.length - 1]);
  }
}
