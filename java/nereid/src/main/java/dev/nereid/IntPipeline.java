package dev.nereid;

import dev.nereid.internal.pipeline.Bits;
import dev.nereid.internal.pipeline.Combiner;
import dev.nereid.internal.pipeline.Plan;
import dev.nereid.internal.pipeline.Terminals;
import dev.nereid.internal.pipeline.kernels.Fold;
import dev.nereid.internal.scalar.Step.Kind;
import java.io.Serializable;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.IntBinaryOperator;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongUnaryOperator;

/**
 * A {@link Pipeline} of ints. Its twin is {@code IntStream}.
 *
 * <p>Its functions are serialisable only because that lets Nereid find their code.
 */
public final class IntPipeline extends Pipeline {
  /** A function from an int to an int. */
  @FunctionalInterface
  public interface ToInt extends IntUnaryOperator, Serializable {}

  /** A function from an int to a long. */
  @FunctionalInterface
  public interface ToLong extends IntToLongFunction, Serializable {}

  /** A function from an int to a float. */
  @FunctionalInterface
  public interface ToFloat extends Serializable {
    /** Returns the result for one element. */
    float applyAsFloat(int element);
  }

  /** A function from an int to a double. */
  @FunctionalInterface
  public interface ToDouble extends IntToDoubleFunction, Serializable {}

  /** A test of an int. */
  @FunctionalInterface
  public interface Predicate extends IntPredicate, Serializable {}

  /** An associative function of two ints. It may read arrays, but not write them. */
  @FunctionalInterface
  public interface Operator extends IntBinaryOperator, Serializable {}

  /** An action on an int. */
  @FunctionalInterface
  public interface Consumer extends IntConsumer, Serializable {}

  IntPipeline(Plan plan) {
    super(plan);
  }

  /** Replaces each element by a function of it. */
  public IntPipeline map(ToInt function) {
    return new IntPipeline(
        plan.then(Kind.MAP, int.class, function, x -> function.applyAsInt((int) x)));
  }

  /** Replaces each element by a long. */
  public LongPipeline mapToLong(ToLong function) {
    return new LongPipeline(
        plan.then(Kind.MAP, long.class, function, x -> function.applyAsLong((int) x)));
  }

  /** Replaces each element by a float. */
  public FloatPipeline mapToFloat(ToFloat function) {
    return new FloatPipeline(
        plan.then(Kind.MAP, float.class, function, x -> Bits.of(function.applyAsFloat((int) x))));
  }

  /** Replaces each element by a double. */
  public DoublePipeline mapToDouble(ToDouble function) {
    return new DoublePipeline(
        plan.then(Kind.MAP, double.class, function, x -> Bits.of(function.applyAsDouble((int) x))));
  }

  /** Converts each element to a long. */
  public LongPipeline asLongStream() {
    return new LongPipeline(plan.widened(long.class));
  }

  /** Converts each element to a double. */
  public DoublePipeline asDoubleStream() {
    return new DoublePipeline(plan.widened(double.class));
  }

  /** Keeps the elements that pass a test, in their order. */
  public IntPipeline filter(Predicate predicate) {
    return filter(Kind.KEEP, predicate);
  }

  private IntPipeline filter(Kind kind, Predicate predicate) {
    return new IntPipeline(plan.then(kind, int.class, predicate, onBits(predicate)));
  }

  /**
   * Puts the elements in the order of {@code Arrays.sort}. It takes room for them on the device,
   * and the scratch memory of {@link Algorithms#sort(Object)}.
   */
  public IntPipeline sorted() {
    return new IntPipeline(plan.sorted());
  }

  /**
   * Keeps the first of each value, in their order. It takes the scratch memory of {@link
   * Algorithms#argsort}, and room for an index and a byte beside each element.
   */
  public IntPipeline distinct() {
    return new IntPipeline(plan.distinct());
  }

  /**
   * Combines each element with all those before it, as {@code Arrays.parallelPrefix} does. With
   * {@code Integer::sum}, it gives the running totals.
   */
  public IntPipeline scan(Operator op) {
    return new IntPipeline(plan.scan(combiner(op)));
  }

  /** As {@link #scan}, but each result leaves its own element out, so the first is the identity. */
  public IntPipeline exclusiveScan(int identity, Operator op) {
    return new IntPipeline(plan.scan(combiner(op).from(identity)));
  }

  /**
   * Scans each segment by itself. It takes a byte of scratch memory for each element.
   *
   * @param offsets ints or longs, in host or device memory. Segment {@code k} has the elements from
   *     {@code offsets[k]} up to {@code offsets[k + 1]}. The first offset is 0, and the last is the
   *     number of elements
   */
  public IntPipeline scanSegments(Object offsets, Operator op) {
    return new IntPipeline(plan.scanSegments(offsets, combiner(op)));
  }

  /**
   * Gives one element for each segment, as {@link #reduce(int, Operator)} would. It takes the
   * scratch memory of {@link #scanSegments}, and room for a copy of the elements.
   *
   * @param offsets as for {@link #scanSegments}
   */
  public IntPipeline reduceSegments(Object offsets, int identity, Operator op) {
    return new IntPipeline(plan.reduceSegments(offsets, combiner(op).from(identity)));
  }

  /** Returns the sum. It wraps around as an int does. */
  public int sum() {
    return (int) Terminals.sum(plan);
  }

  /** Returns the least element, if there are any. */
  public OptionalInt min() {
    return optional(find(Fold.MIN, "min"));
  }

  /** Returns the greatest element, if there are any. */
  public OptionalInt max() {
    return optional(find(Fold.MAX, "max"));
  }

  /** Returns the first element, if there are any. It stops early. */
  public OptionalInt findFirst() {
    return optional(find(Fold.FIRST, "findFirst"));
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
  public int reduce(int identity, Operator op) {
    return (int) Terminals.reduce(plan, combiner(op).from(identity)).orElseThrow();
  }

  /** Combines all the elements in their order, if there are any. */
  public OptionalInt reduce(Operator op) {
    return optional(Terminals.reduce(plan, combiner(op)));
  }

  /** Writes what {@link #reduce(int, Operator)} returns to memory, as {@link #sumInto} does. */
  public void reduceInto(int identity, Operator op, Object result) {
    Terminals.reduceInto(plan, combiner(op).from(identity), result);
  }

  /** Returns the elements in a new array. */
  public int[] toArray() {
    return (int[]) Terminals.toArray(plan);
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
          action.accept((int) x);
          return x;
        };
    Terminals.forEach(plan.then(Kind.CONSUME, int.class, action, onJvm));
  }

  private static LongUnaryOperator onBits(Predicate predicate) {
    return x -> predicate.test((int) x) ? 1 : 0;
  }

  private static Combiner combiner(Operator op) {
    return new Combiner(op, (a, b) -> op.applyAsInt((int) a, (int) b));
  }

  private static OptionalInt optional(OptionalLong bits) {
    return bits.isEmpty() ? OptionalInt.empty() : OptionalInt.of((int) bits.getAsLong());
  }
}
