package dev.nereid;

import dev.nereid.internal.pipeline.Bits;
import dev.nereid.internal.pipeline.Combiner;
import dev.nereid.internal.pipeline.Plan;
import dev.nereid.internal.pipeline.Terminals;
import dev.nereid.internal.pipeline.kernels.Fold;
import dev.nereid.internal.scalar.Step.Kind;
import java.io.Serializable;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.LongUnaryOperator;

/**
 * A {@link Pipeline} of floats. It is like a {@code DoubleStream}, but computes in float.
 *
 * <p>Its functions are serialisable only because that lets Nereid find their code.
 */
public final class FloatPipeline extends Pipeline {
  /** A function from a float to an int. */
  @FunctionalInterface
  public interface ToInt extends Serializable {
    /** Returns the result for one element. */
    int applyAsInt(float element);
  }

  /** A function from a float to a long. */
  @FunctionalInterface
  public interface ToLong extends Serializable {
    /** Returns the result for one element. */
    long applyAsLong(float element);
  }

  /** A function from a float to a float. */
  @FunctionalInterface
  public interface ToFloat extends Serializable {
    /** Returns the result for one element. */
    float applyAsFloat(float element);
  }

  /** A function from a float to a double. */
  @FunctionalInterface
  public interface ToDouble extends Serializable {
    /** Returns the result for one element. */
    double applyAsDouble(float element);
  }

  /** A test of a float. */
  @FunctionalInterface
  public interface Predicate extends Serializable {
    /** Tells whether an element passes. */
    boolean test(float element);
  }

  /** An associative function of two floats. It may read arrays, but not write them. */
  @FunctionalInterface
  public interface Operator extends Serializable {
    /** Combines two neighbouring values. */
    float applyAsFloat(float earlier, float later);
  }

  /** An action on a float. */
  @FunctionalInterface
  public interface Consumer extends Serializable {
    /** Acts on one element. */
    void accept(float element);
  }

  FloatPipeline(Plan plan) {
    super(plan);
  }

  /** Replaces each element by a function of it. */
  public FloatPipeline map(ToFloat function) {
    return new FloatPipeline(
        plan.then(
            Kind.MAP,
            float.class,
            function,
            x -> Bits.of(function.applyAsFloat((float) Bits.real(x)))));
  }

  /** Replaces each element by an int. */
  public IntPipeline mapToInt(ToInt function) {
    return new IntPipeline(
        plan.then(Kind.MAP, int.class, function, x -> function.applyAsInt((float) Bits.real(x))));
  }

  /** Replaces each element by a long. */
  public LongPipeline mapToLong(ToLong function) {
    return new LongPipeline(
        plan.then(Kind.MAP, long.class, function, x -> function.applyAsLong((float) Bits.real(x))));
  }

  /** Replaces each element by a double. */
  public DoublePipeline mapToDouble(ToDouble function) {
    return new DoublePipeline(
        plan.then(
            Kind.MAP,
            double.class,
            function,
            x -> Bits.of(function.applyAsDouble((float) Bits.real(x)))));
  }

  /** Converts each element to a double. */
  public DoublePipeline asDoubleStream() {
    return new DoublePipeline(plan.widened(double.class));
  }

  /** Keeps the elements that pass a test, in their order. */
  public FloatPipeline filter(Predicate predicate) {
    return filter(Kind.KEEP, predicate);
  }

  private FloatPipeline filter(Kind kind, Predicate predicate) {
    return new FloatPipeline(plan.then(kind, float.class, predicate, onBits(predicate)));
  }

  /**
   * Puts the elements in the order of {@code Arrays.sort}. It takes room for them on the device,
   * and the scratch memory of {@link Algorithms#sort(Object)}.
   */
  public FloatPipeline sorted() {
    return new FloatPipeline(plan.sorted());
  }

  /**
   * Keeps the first of each value, in their order. All NaNs are one value, and -0 is not 0. It
   * takes the scratch memory of {@link Algorithms#argsort}, and room for an index and a byte beside
   * each element.
   */
  public FloatPipeline distinct() {
    return new FloatPipeline(plan.distinct());
  }

  /**
   * Combines each element with all those before it, as {@code Arrays.parallelPrefix} does. With
   * {@code Float::sum}, it gives the running totals.
   */
  public FloatPipeline scan(Operator op) {
    return new FloatPipeline(plan.scan(combiner(op)));
  }

  /** As {@link #scan}, but each result leaves its own element out, so the first is the identity. */
  public FloatPipeline exclusiveScan(float identity, Operator op) {
    return new FloatPipeline(plan.scan(combiner(op).from(Bits.of(identity))));
  }

  /**
   * Scans each segment by itself. It takes a byte of scratch memory for each element.
   *
   * @param offsets ints or longs, in host or device memory. Segment {@code k} has the elements from
   *     {@code offsets[k]} up to {@code offsets[k + 1]}. The first offset is 0, and the last is the
   *     number of elements
   */
  public FloatPipeline scanSegments(Object offsets, Operator op) {
    return new FloatPipeline(plan.scanSegments(offsets, combiner(op)));
  }

  /**
   * Gives one element for each segment, as {@link #reduce(float, Operator)} would. It takes the
   * scratch memory of {@link #scanSegments}, and room for a copy of the elements.
   *
   * @param offsets as for {@link #scanSegments}
   */
  public FloatPipeline reduceSegments(Object offsets, float identity, Operator op) {
    return new FloatPipeline(plan.reduceSegments(offsets, combiner(op).from(Bits.of(identity))));
  }

  /** Returns the sum. It is not compensated, and its order of additions is not a loop's. */
  public float sum() {
    return (float) Bits.real(Terminals.sum(plan));
  }

  /** Returns the least element, if there are any. As for {@code Math.min}, NaN wins. */
  public OptionalDouble min() {
    return optional(find(Fold.MIN, "min"));
  }

  /** Returns the greatest element, if there are any. As for {@code Math.max}, NaN wins. */
  public OptionalDouble max() {
    return optional(find(Fold.MAX, "max"));
  }

  /** Returns the first element, if there are any. It stops early. */
  public OptionalDouble findFirst() {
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
  public float reduce(float identity, Operator op) {
    return (float)
        Bits.real(Terminals.reduce(plan, combiner(op).from(Bits.of(identity))).orElseThrow());
  }

  /** Combines all the elements in their order, if there are any. */
  public OptionalDouble reduce(Operator op) {
    return optional(Terminals.reduce(plan, combiner(op)));
  }

  /** Writes what {@link #reduce(float, Operator)} returns to memory, as {@link #sumInto} does. */
  public void reduceInto(float identity, Operator op, Object result) {
    Terminals.reduceInto(plan, combiner(op).from(Bits.of(identity)), result);
  }

  /** Returns the elements in a new array. */
  public float[] toArray() {
    return (float[]) Terminals.toArray(plan);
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
          action.accept((float) Bits.real(x));
          return x;
        };
    Terminals.forEach(plan.then(Kind.CONSUME, float.class, action, onJvm));
  }

  private static LongUnaryOperator onBits(Predicate predicate) {
    return x -> predicate.test((float) Bits.real(x)) ? 1 : 0;
  }

  private static Combiner combiner(Operator op) {
    return new Combiner(
        op, (a, b) -> Bits.of(op.applyAsFloat((float) Bits.real(a), (float) Bits.real(b))));
  }

  private static OptionalDouble optional(OptionalLong bits) {
    return bits.isEmpty() ? OptionalDouble.empty() : OptionalDouble.of(Bits.real(bits.getAsLong()));
  }
}
