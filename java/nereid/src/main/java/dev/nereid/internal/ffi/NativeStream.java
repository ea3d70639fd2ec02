package dev.nereid.internal.ffi;

import dev.nereid.Grid;
import dev.nereid.NereidException;
import dev.nereid.internal.runtime.Backend;
import dev.nereid.internal.runtime.Call;
import dev.nereid.internal.runtime.DeviceMemory;
import java.util.ArrayList;
import java.util.List;

/** A nereid_queue, with its events and graphs. */
final class NativeStream extends Backend.Stream {
  private final NativeBackend backend;
  private final long handle;

  /** Under the lock, which no call holds while it waits. */
  private boolean isFreed;

  NativeStream(NativeBackend backend, long handle) {
    this.backend = backend;
    this.handle = handle;
  }

  @Override
  public void launch(Call call, Grid grid, long cancellationsAtCall) {
    try (var arguments = new NativeArguments(call)) {
      if (call.hasHostMemory()) {
        arguments.run(backend, handle, grid, () -> checkNotCancelled(cancellationsAtCall));
      } else {
        checkNotCancelled(cancellationsAtCall);
        arguments.submit(Api.QUEUE_LAUNCH, handle, grid);
      }
    }
  }

  @Override
  public void synchronize() {
    Api.QUEUE_SYNCHRONIZE.check(handle, 0);
  }

  @Override
  public long driverHandle() {
    return Api.QUEUE_STREAM.call(handle);
  }

  @Override
  public Backend.Marker record() {
    return new NativeMarker(Api.QUEUE_RECORD.result(handle));
  }

  @Override
  public void waitFor(Backend.Marker marker) {
    Api.QUEUE_WAIT.check(handle, ((NativeMarker) marker).handle);
  }

  @Override
  public Backend.Sequence newSequence() {
    return new NativeSequence(this, Api.GRAPH_CREATE.result(handle));
  }

  @Override
  protected synchronized void signalCancellation() {
    if (!isFreed) {
      Api.QUEUE_CANCEL.check(handle, 0);
    }
  }

  @Override
  protected synchronized boolean hasFinished() {
    try {
      return isFreed || (int) Api.QUEUE_QUERY.result(handle) != 0;
    } catch (NereidException lost) {
      // A device that is lost runs nothing more, and says so when it is waited for.
      return true;
    }
  }

  /** Waits before it destroys the queue, so that the launches can still be cancelled. */
  @Override
  protected void free() {
    await(this::hasFinished, Long.MAX_VALUE);
    synchronized (this) {
      isFreed = true;
    }
    Api.QUEUE_DESTROY.call(handle);
  }

  private static final class NativeMarker extends Backend.Marker {
    private final long handle;

    NativeMarker(long handle) {
      this.handle = handle;
    }

    @Override
    public void synchronize() {
      Api.EVENT_SYNCHRONIZE.check(handle, 0);
    }

    @Override
    public long nanosSince(Backend.Marker start) {
      return Api.EVENT_ELAPSED.result(((NativeMarker) start).handle, handle);
    }

    @Override
    protected void free() {
      Api.EVENT_DESTROY.call(handle);
    }
  }

  private static final class NativeSequence extends Backend.Sequence {
    private final long handle;

    /** The library keeps its own memory for a graph, but cannot keep another's. */
    private final List<Backend.Allocation> foreign = new ArrayList<>();

    NativeSequence(NativeStream stream, long handle) {
      super(stream);
      this.handle = handle;
    }

    @Override
    protected void append(Call call, Grid grid) {
      try (var arguments = new NativeArguments(call)) {
        arguments.submit(Api.GRAPH_ADD, handle, grid);
      }
      for (DeviceMemory buffer : call.buffers()) {
        if (buffer.allocation() instanceof NativeBackend.Memory memory && memory.isForeign()) {
          memory.acquire();
          foreign.add(memory);
        }
      }
    }

    @Override
    protected void replay() {
      Api.GRAPH_LAUNCH.check(handle, 0);
    }

    @Override
    protected void free() {
      Api.GRAPH_DESTROY.call(handle);
      foreign.forEach(Backend.Allocation::release);
    }
  }
}
