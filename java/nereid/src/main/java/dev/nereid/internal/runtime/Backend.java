package dev.nereid.internal.runtime;

import dev.nereid.Grid;
import dev.nereid.LaunchException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * One kind of device. Callers have checked all ranges and arguments, and hold each resource that
 * they use. Everything here is thread-safe.
 */
public interface Backend {
  /** Returns the name that opens the device. */
  String name();

  /** Describes the hardware in one line. */
  String description();

  /** Returns the best target. */
  String target();

  /** Tells whether this is a real GPU. */
  boolean isGpu();

  /** Returns how many multiprocessors or threads run programs. */
  int processors();

  /** Allocates zeroed memory. */
  Allocation allocate(long bytes);

  /** Allocates memory that the caller is about to fill. */
  Allocation reserve(long bytes);

  /** Takes another library's memory, and runs {@code release} once nothing uses it. */
  Allocation wrap(long address, long bytes, Runnable release);

  /** Returns how many bytes new allocations can still take. */
  long freeBytes();

  /** Allocates zeroed host memory, which the arena frees. */
  MemorySegment allocatePageLocked(long bytes, Arena arena);

  /** Returns false only if a call's kernel does not write the pointer argument at an index. */
  boolean mayWrite(Call call, int index);

  /** Creates a queue. */
  Stream newStream();

  /** Creates a queue in a {@code CUstream} of the caller's. */
  Stream wrapStream(long stream);

  /** Compiles the variant that a call selects. */
  void compile(Call call);

  /** Prints a stage of the variant that a call selects. */
  String emit(Call call, Stage stage);

  /** Gives back memory that is kept for reuse. */
  void trim();

  /** Device memory. Its copies have finished when they return. */
  abstract class Allocation extends Resource {
    /** Creates an open allocation. */
    protected Allocation() {
      super("buffer");
    }

    /**
     * Waits for the launches of every stream that may write some bytes. Before writing them, it
     * also waits for those that read them; otherwise it throws any fault that may have spoilt them.
     */
    public abstract void synchronize(long offset, long bytes, boolean forWriting);

    /** Returns the address for another library, whose work must then end before it is freed. */
    public abstract long lend();

    /** Copies a whole segment in. */
    public abstract void write(long offset, MemorySegment source);

    /** Fills a whole segment. */
    public abstract void read(long offset, MemorySegment destination);

    /** Copies in a range that does not overlap its destination. */
    public abstract void copy(long offset, Allocation source, long sourceOffset, long bytes);
  }

  /** An order of launches, which keeps a fault until it is next waited for. */
  abstract class Stream extends Resource {
    private static final long LONGEST_PAUSE_NANOS = 1_000_000;

    private final AtomicLong cancellations = new AtomicLong();

    /** Creates an open stream. */
    protected Stream() {
      super("queue");
    }

    /**
     * Runs a call over a grid that is not empty. With host memory, it waits before and after.
     *
     * @param cancellationsAtCall what {@link #cancellations} was when the user asked for the launch
     */
    public abstract void launch(Call call, Grid grid, long cancellationsAtCall);

    /** Waits for all launches, and throws their fault. */
    public abstract void synchronize();

    /** Returns the {@code CUstream}, or 0 if there is none. */
    public abstract long driverHandle();

    /** Marks the end of the work so far. */
    public abstract Marker record();

    /** Holds back later launches until a marker is reached. */
    public abstract void waitFor(Marker marker);

    /** Creates an empty sequence that runs in this stream. */
    public abstract Sequence newSequence();

    /** Tells the running launches to stop. The stream may be closed, or freed. */
    protected abstract void signalCancellation();

    /** Tells whether the device has finished its launches. The stream may be closed, or freed. */
    protected abstract boolean hasFinished();

    /** Takes note of the work that has finished, so that copies need not wait for what follows. */
    public final void poll() {
      hasFinished();
    }

    /** Returns how often the stream has been cancelled. */
    public final long cancellations() {
      return cancellations.get();
    }

    /** Stops the launches so far, including those that other threads are still preparing. */
    public final void cancel() {
      cancellations.incrementAndGet();
      signalCancellation();
    }

    /** Throws if the stream has been cancelled since {@link #cancellations} returned this. */
    public final void checkNotCancelled(long cancellationsAtCall) {
      if (cancellations.get() != cancellationsAtCall) {
        throw new LaunchException("the launch was cancelled");
      }
    }

    /** Waits for a condition that nothing announces, and tells whether it came in time. */
    protected static boolean await(BooleanSupplier condition, long nanos) {
      long start = System.nanoTime();
      while (!condition.getAsBoolean()) {
        long waited = System.nanoTime() - start;
        if (waited >= nanos) {
          return false;
        }
        LockSupport.parkNanos(Math.min(waited / 4, LONGEST_PAUSE_NANOS));
      }
      return true;
    }

    /** Closes the stream, then waits for its launches and throws their fault. */
    public final void drainAndClose() {
      if (tryAcquire()) {
        try {
          close();
          synchronize();
        } finally {
          release();
        }
      }
    }
  }

  /** Launches that are prepared once, by one thread, and then replayed. It keeps their memory. */
  abstract class Sequence extends Resource {
    final Stream stream;

    private int launches;
    private String device = "";

    /** Creates an open sequence. */
    protected Sequence(Stream stream) {
      super("graph");
      this.stream = stream;
    }

    /** Adds a call without host memory, over a grid that is not empty. */
    protected abstract void append(Call call, Grid grid);

    /** Puts the launches in the stream. */
    protected abstract void replay();

    final void add(Call call, Grid grid) {
      append(call, grid);
      launches++;
      device = call.deviceName();
    }

    /** Replays the launches, unless the sequence or its stream is closed. */
    public final void launch() {
      Capture.forbid("launch a graph");
      acquire();
      try {
        stream.acquire();
        try {
          var event = Flight.isOn() ? new Flight.Replay(device, launches) : null;
          replay();
          if (event != null) {
            event.commit();
          }
        } finally {
          stream.release();
        }
      } finally {
        release();
      }
    }
  }

  /** A point in a stream. */
  abstract class Marker extends Resource {
    /** Creates an open marker. */
    protected Marker() {
      super("event");
    }

    /** Waits until the point is reached. */
    public abstract void synchronize();

    /** Waits for both points, and returns the time between them. */
    public abstract long nanosSince(Marker start);
  }
}
