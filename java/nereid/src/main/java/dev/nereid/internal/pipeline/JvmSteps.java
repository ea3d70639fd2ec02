package dev.nereid.internal.pipeline;

import dev.nereid.LaunchException;
import dev.nereid.internal.scalar.JvmThreads;
import dev.nereid.internal.scalar.Step;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Runs a pipeline's steps in a parallel stream. */
final class JvmSteps {
  /** The parts depend only on the length, so that floats round the same way in every run. */
  private static final int PARTS = 1024;

  private static final int SHORTEST_PART = 1024;

  private final Step.Kind[] kinds;
  private final LongUnaryOperator[] functions;

  /** Takes the elements of one part, in their order. */
  interface Sink<T> {
    void add(T part, long index, long element, boolean isKept);
  }

  JvmSteps(Class<?> index, List<Step> steps, Function<Object, LongUnaryOperator> reader) {
    kinds = steps.stream().map(Step::kind).toArray(Step.Kind[]::new);
    functions = new LongUnaryOperator[kinds.length];
    for (int i = 0; i < kinds.length; i++) {
      Step step = steps.get(i);
      Class<?> from = i == 0 ? index : steps.get(i - 1).to();
      functions[i] =
          switch (step.kind()) {
            case READ -> reader.apply(step.function());
            case WIDEN -> Bits.isReal(from) == Bits.isReal(step.to()) ? x -> x : Bits::of;
            default -> step.onJvm();
          };
    }
  }

  /** Runs the indices from {@code first} to {@code end - 1}, and returns the parts in order. */
  <T> List<T> run(long first, long end, Supplier<T> newPart, Sink<T> sink) {
    long length = end - first;
    long size = Math.max(Math.ceilDiv(length, PARTS), SHORTEST_PART);
    // The stream would throw while other elements still run, so the first failure waits here.
    var failure = new AtomicReference<LaunchException>();
    List<T> parts =
        LongStream.range(0, Math.ceilDiv(length, size))
            .parallel()
            .mapToObj(
                number -> {
                  T part = newPart.get();
                  long index = first + number * size;
                  long stop = Math.min(index + size, end);
                  try {
                    for (; index < stop && failure.getPlain() == null; index++) {
                      run(index, part, sink);
                    }
                  } catch (RuntimeException | Error e) {
                    failure.compareAndSet(null, describe(e, ", in element " + index));
                  }
                  return part;
                })
            .toList();
    if (failure.get() != null) {
      throw failure.get();
    }
    return parts;
  }

  private <T> void run(long index, T part, Sink<T> sink) {
    long element = index;
    boolean isKept = true;
    for (int i = 0; i < kinds.length; i++) {
      long result = functions[i].applyAsLong(element);
      if (!kinds[i].tests()) {
        element = result;
      } else if ((result == 0) != (kinds[i] == Step.Kind.DROP)) {
        if (kinds[i] != Step.Kind.CLASSIFY) {
          return;
        }
        isKept = false;
      }
    }
    sink.add(part, index, element, isKept);
  }

  /** Runs code that calls an operator. */
  static void guard(Runnable code) {
    try {
      code.run();
    } catch (RuntimeException | Error e) {
      throw describe(e, "");
    }
  }

  private static LaunchException describe(Throwable thrown, String where) {
    return JvmThreads.describe("a pipeline failed with " + thrown + where, thrown);
  }
}
