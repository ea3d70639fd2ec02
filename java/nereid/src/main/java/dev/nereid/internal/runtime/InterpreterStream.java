package dev.nereid.internal.runtime;

import dev.nereid.Grid;
import dev.nereid.LaunchException;
import dev.nereid.NereidException;
import dev.nereid.internal.ffi.NativeBackend;
import dev.nereid.internal.runtime.InterpreterMemory.Use;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The interpreter's queue. A launch runs at once, but its fault is thrown where a GPU's would be,
 * so that programs do not come to rely on more.
 */
final class InterpreterStream extends Backend.Stream {
  /** Changed under the stream's lock. */
  private volatile Fault fault = new Fault(null);

  /** A fault that is thrown once, by its stream or by memory that it may have spoilt. */
  static final class Fault {
    private final AtomicReference<LaunchException> pending;

    Fault(LaunchException exception) {
      pending = new AtomicReference<>(exception);
    }

    boolean isPending() {
      return pending.get() != null;
    }

    void throwIfPending() {
      LaunchException exception = pending.getAndSet(null);
      if (exception != null) {
        throw exception;
      }
    }
  }

  @Override
  public synchronized void launch(Call call, Grid grid, long cancellationsAtCall) {
    checkNotCancelled(cancellationsAtCall);
    Set<Fault> spoilers = new LinkedHashSet<>();
    for (DeviceMemory buffer : call.buffers()) {
      spoilers.addAll(InterpreterMemory.of(buffer).spoilers(buffer.offset(), buffer.bytes()));
    }
    if (call.hasHostMemory()) {
      synchronize();
      spoilers.forEach(Fault::throwIfPending);
    }
    var finished = new CompletableFuture<Void>();
    for (DeviceMemory buffer : call.buffers()) {
      InterpreterMemory.of(buffer).note(new Use(buffer.offset(), buffer.bytes(), finished, null));
    }
    try {
      InterpreterBackend.run(call, grid, () -> checkNotCancelled(cancellationsAtCall));
    } catch (LaunchException e) {
      if (call.hasHostMemory()) {
        throw e;
      }
      fault = fault.isPending() ? fault : new Fault(e);
    } finally {
      try {
        spoilers.add(fault);
        spoilers.stream().filter(Fault::isPending).forEach(spoiler -> spoil(call, spoiler));
      } finally {
        finished.complete(null);
      }
    }
  }

  boolean hasFault() {
    return fault.isPending();
  }

  private static void spoil(Call call, Fault spoiler) {
    for (int i = 0; i < call.definition().parameters().size(); i++) {
      if (call.argument(i) instanceof DeviceMemory buffer && mayWrite(call, i)) {
        InterpreterMemory.of(buffer).note(new Use(buffer.offset(), buffer.bytes(), null, spoiler));
      }
    }
  }

  private static boolean mayWrite(Call call, int index) {
    try {
      return NativeBackend.writes(call, index);
    } catch (NereidException e) {
      // The interpreter also runs where the library does not.
      return true;
    }
  }

  @Override
  public synchronized void synchronize() {
    fault.throwIfPending();
  }

  @Override
  protected void signalCancellation() {
    // A running launch watches the count of cancellations.
  }

  @Override
  protected boolean hasFinished() {
    // Only the stream's users run anything.
    return true;
  }

  @Override
  public long driverHandle() {
    return 0;
  }

  @Override
  public synchronized Backend.Marker record() {
    return new Instant();
  }

  @Override
  public void waitFor(Backend.Marker marker) {
    // Every marker has been reached by the time it exists.
  }

  @Override
  public Backend.Sequence newSequence() {
    return new Calls(this);
  }

  @Override
  protected void free() {
    // It holds nothing outside the heap.
  }

  private static final class Calls extends Backend.Sequence {
    private final List<Launch> launches = new ArrayList<>();
    private final List<Backend.Allocation> held = new ArrayList<>();

    private record Launch(Call call, Grid grid) {}

    Calls(Backend.Stream stream) {
      super(stream);
    }

    @Override
    protected void append(Call call, Grid grid) {
      InterpreterBackend.javaKernel(call);
      for (DeviceMemory buffer : call.buffers()) {
        buffer.allocation().acquire();
        held.add(buffer.allocation());
      }
      launches.add(new Launch(call, grid));
    }

    @Override
    protected void replay() {
      long cancellationsAtCall = stream.cancellations();
      synchronized (stream) {
        for (Launch launch : launches) {
          stream.launch(launch.call, launch.grid, cancellationsAtCall);
        }
      }
    }

    @Override
    protected void free() {
      held.forEach(Backend.Allocation::release);
      launches.clear();
    }
  }

  private static final class Instant extends Backend.Marker {
    private final long nanos = System.nanoTime();

    @Override
    public void synchronize() {
      // Every marker has been reached by the time it exists.
    }

    @Override
    public long nanosSince(Backend.Marker start) {
      return nanos - ((Instant) start).nanos;
    }

    @Override
    protected void free() {
      // It holds nothing outside the heap.
    }
  }
}
