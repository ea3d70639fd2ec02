package dev.nereid;

import dev.nereid.internal.pipeline.Bits;
import dev.nereid.internal.pipeline.Plan;
import dev.nereid.internal.pipeline.Terminals;
import dev.nereid.internal.pipeline.kernels.Fold;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * A sequence of numbers that a device computes, with the names and results of {@code
 * java.util.stream}. {@link Device#range} starts one.
 *
 * {@snippet :
 * double dot = device.range(n).mapToDouble(i -> x[i] * y[i]).sum();
 * int[] late = device.range(n).filter(i -> due[i] < today).toArray();
 * }
 *
 * <p>The lambdas are ordinary Java, with the failures and refusals of {@link Device#forEach(int,
 * Body)}. Nothing runs until a <em>terminal operation</em>, such as {@code sum}, asks for a result.
 * The maps and filters are then compiled into that operation, so the data is read once. Elements
 * keep their order, so an operator must be associative but need not commute. Floats may be added in
 * another order than a loop's, but it is the same order in every run.
 *
 * <p>Unlike a stream, a pipeline never changes, and can be run any number of times. Each run reads
 * the data afresh.
 *
 * <p>{@code findFirst} and the matches <em>stop early</em>: soon after the element that decides the
 * result, and a failure in a later one does not count. If a map or a filter writes to memory, they
 * compute every element instead.
 *
 * <p>A reduction takes at most 64 KiB of scratch memory on the device. Writing out a filter or a
 * scan takes at most a byte for each 60 elements. A result needs room of its own there if it goes
 * to the host, to a further step, or over memory that the pipeline reads. If there is too little,
 * the call throws a {@link NereidException} and leaves its input as it was.
 */
public abstract sealed class Pipeline
    permits IntPipeline, LongPipeline, FloatPipeline, DoublePipeline {
  final Plan plan;

  Pipeline(Plan plan) {
    this.plan = plan;
  }

  /** Returns the number of elements. */
  public final long count() {
    return Terminals.fold(plan, Fold.SUM, "count").mark();
  }

  /** Returns the mean of the elements, if there are any. */
  public final OptionalDouble average() {
    boolean isWhole = plan.type() == int.class || plan.type() == long.class;
    var total =
        Terminals.fold(plan.widened(isWhole ? long.class : double.class), Fold.SUM, "average");
    double sum = isWhole ? total.value() : Bits.real(total.value());
    return total.mark() == 0 ? OptionalDouble.empty() : OptionalDouble.of(sum / total.mark());
  }

  /**
   * Finds the first element that is the least, as {@code min} defines that.
   *
   * @return its index, if there are any elements. Maps and filters leave indices as they are, so
   *     that is its index in the range or the data. Other steps number their elements afresh
   */
  public final OptionalLong argmin() {
    return index(Terminals.fold(plan, Fold.FIRST_MIN, "argmin").mark());
  }

  /** Finds the first element that is the greatest, as {@link #argmin} finds the least. */
  public final OptionalLong argmax() {
    return index(Terminals.fold(plan, Fold.FIRST_MAX, "argmax").mark());
  }

  private static OptionalLong index(long mark) {
    return mark < 0 ? OptionalLong.empty() : OptionalLong.of(mark);
  }

  /**
   * Writes the sum to memory. With device memory alone, the call may return at once, and a graph
   * can record it.
   *
   * @param result host or device memory for one element of this pipeline's type
   */
  public final void sumInto(Object result) {
    Terminals.sumInto(plan, result);
  }

  /** Returns the elements in new memory on the device, which the caller closes. */
  public final DeviceArray toDeviceArray() {
    return Terminals.toDeviceArray(plan);
  }

  /**
   * Writes the elements to the start of some memory, and leaves the rest as it is. With device
   * memory alone, and no {@code filter} or {@code distinct}, the call may return before that is
   * done.
   *
   * @param destination host or device memory of this pipeline's type, which it may also read
   * @return the number of elements
   * @throws LaunchException if the destination is too short
   */
  public final long into(Object destination) {
    return Terminals.into(plan, destination);
  }

  /**
   * Writes the elements as {@link #into(Object)} does, and their number to memory too. So the call
   * need not wait for a filter, unless the pipeline reads that memory.
   *
   * @param count host or device memory for one long
   */
  public final void into(Object destination, Object count) {
    Terminals.into(plan, destination, count);
  }

  /** Returns the bits of the value that a fold gives, if there are any elements. */
  final OptionalLong find(Fold fold, String operation) {
    var found = Terminals.fold(plan, fold, operation);
    boolean isEmpty = fold.picks() ? found.mark() < 0 : found.mark() == 0;
    return isEmpty ? OptionalLong.empty() : OptionalLong.of(found.value());
  }
}
