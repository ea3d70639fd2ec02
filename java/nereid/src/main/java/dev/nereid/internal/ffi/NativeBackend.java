package dev.nereid.internal.ffi;

import dev.nereid.NereidException;
import dev.nereid.internal.runtime.Backend;
import dev.nereid.internal.runtime.Call;
import dev.nereid.internal.runtime.Flight;
import dev.nereid.internal.runtime.Parameter;
import dev.nereid.internal.runtime.Pressure;
import dev.nereid.internal.runtime.Stage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * A nereid_device. There is one for each piece of hardware, and it lasts as long as the process.
 */
public final class NativeBackend implements Backend {
  private static final Map<String, NativeBackend> OPENED = new HashMap<>();
  private static final Duration CLEANER_GRACE = Duration.ofMillis(100);

  /** A GPU says when it is full, but the host would rather kill the process. */
  private static final Pressure HOST_BYTES = new Pressure(512 << 20);

  /** Each buffer takes some of the host's memory. The larger the heap, the dearer a collection. */
  private static final Pressure BUFFERS = new Pressure(Runtime.getRuntime().maxMemory() >> 14);

  private final long device;
  private final String name;
  private final boolean isGpu;

  /** Runs no kernels, so copies in it neither wait for one nor take its fault. */
  private final long copyQueue;

  private final Staging staging;

  private NativeBackend(long device, String name) {
    this.device = device;
    this.name = name;
    this.isGpu = name.startsWith("cuda");
    this.copyQueue = Api.QUEUE_CREATE.result(device);
    this.staging = new Staging(device, isGpu);
  }

  /** Returns the device of a name, or for null the best one. */
  public static synchronized NativeBackend open(String name) {
    long device;
    try (Arena arena = Arena.ofConfined()) {
      device = Api.DEVICE_OPEN.result(name == null ? 0 : Api.name(arena, name));
    }
    String fullName = Api.string(Api.DEVICE_NAME.call(device));
    if (OPENED.containsKey(fullName)) {
      Api.DEVICE_DESTROY.call(device);
    } else {
      OPENED.put(fullName, new NativeBackend(device, fullName));
    }
    return OPENED.get(fullName);
  }

  /** Tells whether the native library is made for this operating system and processor. */
  public static boolean runsHere() {
    return LibraryFile.runsHere();
  }

  /** Lists the native library's devices, best first. */
  public static List<String> list() {
    if (!LibraryFile.runsHere()) {
      return List.of();
    }
    return List.of(Api.DEVICE_LIST.text().split("\n"));
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String description() {
    return Api.string(Api.DEVICE_DESCRIPTION.call(device));
  }

  @Override
  public String target() {
    return Api.string(Api.DEVICE_TARGET.call(device));
  }

  @Override
  public boolean isGpu() {
    return isGpu;
  }

  @Override
  public int processors() {
    return (int) Api.DEVICE_PROCESSORS.call(device);
  }

  /** The simulator copies, as a GPU does. */
  boolean sharesHostMemory() {
    return "cpu".equals(name);
  }

  @Override
  public Memory allocate(long bytes) {
    return create(Api.BUFFER_CREATE, bytes);
  }

  @Override
  public Memory reserve(long bytes) {
    return create(Api.BUFFER_RESERVE, bytes);
  }

  @Override
  public Memory wrap(long address, long bytes, Runnable release) {
    return new Memory(Api.BUFFER_WRAP.result(device, address, bytes), bytes, release);
  }

  @Override
  public long freeBytes() {
    return Api.DEVICE_FREE_MEMORY.result(device);
  }

  /** Returns null if the device has too little memory. */
  Memory tryReserve(long bytes) {
    try {
      return new Memory(Api.BUFFER_RESERVE.result(device, bytes), bytes, null);
    } catch (Api.OutOfDeviceMemory e) {
      return null;
    }
  }

  private Memory create(Api function, long bytes) {
    try {
      return new Memory(function.result(device, bytes), bytes, null);
    } catch (Api.OutOfDeviceMemory e) {
      // Dropped buffers put no pressure on the heap, so nothing else would collect them.
      System.gc();
      LockSupport.parkNanos(CLEANER_GRACE.toNanos());
      return new Memory(function.result(device, bytes), bytes, null);
    }
  }

  @Override
  public MemorySegment allocatePageLocked(long bytes, Arena arena) {
    return staging.allocatePageLocked(bytes, arena);
  }

  @Override
  public boolean mayWrite(Call call, int index) {
    return writes(call, index);
  }

  /** As {@link #mayWrite}, for any device. Only the library can tell. */
  public static boolean writes(Call call, int index) {
    int slot = 0;
    for (Parameter parameter : call.definition().parameters().subList(0, index)) {
      slot += parameter.kind() == Parameter.Kind.CONSTANT ? 0 : 1;
    }
    return call.specialisation().kernel(call.options()).slots().get(slot).mayWrite();
  }

  @Override
  public Stream newStream() {
    return new NativeStream(this, Api.QUEUE_CREATE.result(device));
  }

  @Override
  public Stream wrapStream(long stream) {
    return new NativeStream(this, Api.QUEUE_FROM_STREAM.result(device, stream));
  }

  @Override
  public void compile(Call call) {
    try (var arguments = new NativeArguments(call)) {
      arguments.describeHostMemory();
      Api.DEVICE_COMPILE.check(
          device, arguments.kernel(), arguments.array(), arguments.count(), 0, 0);
    }
  }

  @Override
  public String emit(Call call, Stage stage) {
    int code = stage.code();
    try (var arguments = new NativeArguments(call)) {
      arguments.describeHostMemory();
      return Api.DEVICE_EMIT.text(
          device, arguments.kernel(), arguments.array(), arguments.count(), code);
    }
  }

  @Override
  public void trim() {
    Api.DEVICE_TRIM.call(device);
  }

  /** A nereid_buffer. */
  public final class Memory extends Allocation {
    final long handle;
    private final long size;
    private final long hostBytes;

    /** Gives another library's memory back; null for Nereid's own. */
    private final Runnable giveBack;

    private volatile boolean isLent;

    private Memory(long handle, long bytes, Runnable giveBack) {
      this.handle = handle;
      this.size = bytes;
      this.giveBack = giveBack;
      this.hostBytes = isGpu || giveBack != null ? 0 : bytes;
      HOST_BYTES.add(hostBytes);
      BUFFERS.add(1);
    }

    boolean isForeign() {
      return giveBack != null;
    }

    @Override
    public long lend() {
      isLent = true;
      return Api.BUFFER_ADDRESS.call(handle);
    }

    @Override
    public void write(long offset, MemorySegment source) {
      transfer(offset, source, true, null);
    }

    @Override
    public void read(long offset, MemorySegment destination) {
      transfer(offset, destination, false, null);
    }

    /** Writes only the elements that differ from what the memory held earlier. */
    void readChanges(long offset, MemorySegment destination, Staging.Original original) {
      transfer(offset, destination, false, original);
    }

    @Override
    public void synchronize(long offset, long bytes, boolean forWriting) {
      Api.BUFFER_SYNCHRONIZE.check(handle, offset, bytes, forWriting ? 1 : 0, 0, 0);
    }

    private void transfer(
        long offset, MemorySegment host, boolean toDevice, Staging.Original original) {
      var event = Flight.isOn() ? new Flight.Transfer(name, toDevice, host.byteSize()) : null;
      staging.transfer(handle, offset, host, toDevice, original);
      if (event != null) {
        event.commit();
      }
    }

    @Override
    public void copy(long offset, Allocation source, long sourceOffset, long bytes) {
      Api.QUEUE_COPY.check(
          copyQueue, handle, offset, ((Memory) source).handle, sourceOffset, bytes);
      Api.QUEUE_SYNCHRONIZE.check(copyQueue, 0);
    }

    @Override
    protected void free() {
      try {
        if (isLent || isForeign()) {
          awaitStreams();
          synchronize(0, size, true);
        }
      } catch (NereidException _) {
        // A device that is lost runs nothing more, and says so when it is waited for.
      }
      Api.BUFFER_DESTROY.call(handle);
      HOST_BYTES.remove(hostBytes, wasDropped());
      BUFFERS.remove(1, wasDropped());
      if (isForeign()) {
        giveBack.run();
      }
    }
  }
}
