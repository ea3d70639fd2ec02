package dev.nereid;

import dev.nereid.internal.pipeline.Bits;
import dev.nereid.internal.pipeline.Combiner;
import dev.nereid.internal.pipeline.Plan;
import dev.nereid.internal.pipeline.Terminals;
import dev.nereid.internal.pipeline.kernels.Fold;
import dev.nereid.internal.scalar.Step.Kind;
import java.io.Serializable;
import java.util.OptionalLong;
import java.util.function.LongBinaryOperator;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongToIntFunction;
import java.util.function.LongUnaryOperator;

/**
 * A {@link Pipeline} of longs. Its twin is {@code LongStream}.
 *
 * <p>Its functions are serialisable only because that lets Nereid find their code.
 */
public final class LongPipeline extends Pipeline {
  /** A function from a long to an int. */
  @FunctionalInterface
  public interface ToInt extends LongToIntFunction, Serializable {}

  /** A function from a long to a long. */
  @FunctionalInterface
  public interface ToLong extends LongUnaryOperator, Serializable {}

  /** A function from a long to a float. */
  @FunctionalInterface
  public interface ToFloat extends Serializable {
    /** Returns the result for one element. */
    float applyAsFloat(long element);
  }

  /** A function from a long to a double. */
  @FunctionalInterface
  public interface ToDouble extends LongToDoubleFunction, Serializable {}

  /** A test of a long. */
  @FunctionalInterface
  public interface Predicate extends LongPredicate, Serializable {}

  /** An associative function of two longs. It may read arrays, but not write them. */
  @FunctionalInterface
  public interface Operator extends LongBinaryOperator, Serializable {}

  /** An action on a long. */
  @FunctionalInterface
  public interface Consumer extends LongConsumer, Serializable {}

  LongPipeline(Plan plan) {
    super(plan);
  }

  /** Replaces each element by a function of it. */
  public LongPipeline map(ToLong function) {
    return new LongPipeline(
        plan.then(Kind.MAP, long.class, function, x -> function.applyAsLong(x)));
  }

  /** Replaces each element by an int. */
  public IntPipeline mapToInt(ToInt function) {
    return new IntPipeline(plan.then(Kind.MAP, int.class, function, x -> function.applyAsInt(x)));
  }

  /** Replaces each element by a float. */
  public FloatPipeline mapToFloat(ToFloat function) {
    return new FloatPipeline(
        plan.then(Kind.MAP, float.class, function, x -> Bits.of(function.applyAsFloat(x))));
  }

  /** Replaces each element by a double. */
  public DoublePipeline mapToDouble(ToDouble function) {
    return new DoublePipeline(
        plan.then(Kind.MAP, double.class, function, x -> Bits.of(function.applyAsDouble(x))));
  }

  /** Converts each element to a double. */
  public DoublePipeline asDoubleStream() {
    return new DoublePipeline(plan.widened(double.class));
  }

  /** Keeps the elements that pass a test, in their order. */
  public LongPipeline filter(Predicate predicate) {
    return filter(Kind.KEEP, predicate);
  }

  private LongPipeline filter(Kind kind, Predicate predicate) {
    return new LongPipeline(plan.then(kind, long.class, predicate, onBits(predicate)));
  }

  /**
   * Puts the elements in the order of {@code Arrays.sort}. It takes room for them on the device,
   * and the scratch memory of {@link Algorithms#sort(Object)}.
   */
  public LongPipeline sorted() {
    return new LongPipeline(plan.sorted());
  }

  /**
   * Keeps the first of each value, in their order. It takes the scratch memory of {@link
   * Algorithms#argsort}, and room for an index and a byte beside each element.
   */
  public LongPipeline distinct() {
    return new LongPipeline(plan.distinct());
  }

  /**
   * Combines each element with all those before it, as {@code Arrays.parallelPrefix} does. With
   * {@code Long::sum}, it gives the running totals.
   */
  public LongPipeline scan(Operator op) {
    return new LongPipeline(plan.scan(combiner(op)));
  }

  /** As {@link #scan}, but each result leaves its own element out, so the first is the identity. */
  public LongPipeline exclusiveScan(long identity, Operator op) {
    return new LongPipeline(plan.scan(combiner(op).from(identity)));
  }

  /**
   * Scans each segment by itself. It takes a byte of scratch memory for each element.
   *
   * @param offsets ints or longs, in host or device memory. Segment {@code k} has the elements from
   *     {@code offsets[k]} up to {@code offsets[k + 1]}. The first offset is 0, and the last is the
   *     number of elements
   */
  public LongPipeline scanSegments(Object offsets, Operator op) {
    return new LongPipeline(plan.scanSegments(offsets, combiner(op)));
  }

  /**
   * Gives one element for each segment, as {@link #reduce(long, Operator)} would. It takes the
   * scratch memory of {@link #scanSegments}, and room for a copy of the elements.
   *
   * @param offsets as for {@link #scanSegments}
   */
  public LongPipeline reduceSegments(Object offsets, long identity, Operator op) {
    return new LongPipeline(plan.reduceSegments(offsets, combiner(op).from(identity)));
  }

  /** Returns the sum. It wraps around as a long does. */
  public long sum() {
    return Terminals.sum(plan);
  }

  /** Returns the least element, if there are any. */
  public OptionalLong min() {
    return find(Fold.MIN, "min");
  }

  /** Returns the greatest element, if there are any. */
  public OptionalLong max() {
    return find(Fold.MAX, "max");
  }

  /** Returns the first element, if there are any. It stops early. */
  public OptionalLong findFirst() {
    return find(Fold.FIRST, "findFirst");
  }

  /** Tells whether some element passes a test. It stops early. */
  public boolean anyMatch(Predicate predicate) {
    return filter(predicate).find(Fold.FIRST, "anyMatch").isPresent();
  }

  /** Tells whether no element fails a test. It stops early. */
  public boolean allMatch(Predicate predicate) {
    return filter(Kind.DROP, predicate).find(Fold.FIRST, "allMatch").isEmpty();
  }

  /** Tells whether no element passes a test. It stops early. */
  public boolean noneMatch(Predicate predicate) {
    return !anyMatch(predicate);
  }

  /** Combines the identity with all the elements, in their order. */
  public long reduce(long identity, Operator op) {
    return Terminals.reduce(plan, combiner(op).from(identity)).orElseThrow();
  }

  /** Combines all the elements in their order, if there are any. */
  public OptionalLong reduce(Operator op) {
    return Terminals.reduce(plan, combiner(op));
  }

  /** Writes what {@link #reduce(long, Operator)} returns to memory, as {@link #sumInto} does. */
  public void reduceInto(long identity, Operator op, Object result) {
    Terminals.reduceInto(plan, combiner(op).from(identity), result);
  }

  /** Returns the elements in a new array. */
  public long[] toArray() {
    return (long[]) Terminals.toArray(plan);
  }

  /**
   * Writes the elements that pass a test, and then the others. Both keep their order. It takes
   * scratch memory for a copy of the elements.
   *
   * @param destination as for {@link #into(Object)}
   * @return how many passed
   */
  public long partition(Predicate predicate, Object destination) {
    return Terminals.partition(plan, predicate, onBits(predicate), destination);
  }

  /**
   * Runs an action for each element, in no set order, as {@link Device#forEach(int, Body)} does.
   */
  public void forEach(Consumer action) {
    LongUnaryOperator onJvm =
        x -> {
          action.accept(x);
          return x;
        };
    Terminals.forEach(plan.then(Kind.CONSUME, long.class, action, onJvm));
  }

  private static LongUnaryOperator onBits(Predicate predicate) {
    return x -> predicate.test(x) ? 1 : 0;
  }

  private static Combiner combiner(Operator op) {
    return new Combiner(op, (a, b) -> op.applyAsLong(a, b));
  }
}
