package dev.nereid.internal.ffi;

import dev.nereid.LaunchException;
import dev.nereid.internal.runtime.BulkCopy;
import dev.nereid.internal.runtime.HostMemory;
import dev.nereid.internal.runtime.Reaper;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;

/**
 * Moves host memory to and from a device's buffers. For a GPU it goes through a bounded pool of
 * page-locked chunks. One thread copies far more slowly than the bus, so a large transfer takes
 * several; while one waits for the bus, the others fill their chunks.
 */
final class Staging {
  private static final long CHUNK_BYTES = 2 << 20;
  private static final int MAX_THREADS = 16;
  private static final long BYTES_PER_THREAD = 2 * CHUNK_BYTES;

  private final long device;
  private final boolean isGpu;
  private final Semaphore permits = new Semaphore(MAX_THREADS);
  private final Deque<Lane> idle = new ConcurrentLinkedDeque<>();

  /** The start and end of the page-locked memory that users hold, which needs no chunks. */
  private final ConcurrentSkipListMap<Long, Long> pageLocked = new ConcurrentSkipListMap<>();

  /** A chunk, with a queue that runs no kernels: its copies wait for none and take no fault. */
  private record Lane(long queue, MemorySegment chunk) {}

  /**
   * What a buffer held before a launch.
   *
   * @param onHost a copy of the whole buffer, or null
   * @param buffer otherwise, another buffer that is one
   * @param width the bytes in an element
   */
  record Original(MemorySegment onHost, long buffer, int width) {}

  /** With an original, only the elements that differ from it go to the host. */
  private record Transfer(
      long buffer, long offset, MemorySegment host, boolean toDevice, Original original) {}

  Staging(long device, boolean isGpu) {
    this.device = device;
    this.isGpu = isGpu;
  }

  MemorySegment allocatePageLocked(long bytes, Arena arena) {
    long address = Api.HOST_MEMORY_CREATE.result(device, bytes);
    pageLocked.put(address, address + bytes);
    if (Reaper.UNLOADABLE) {
      // The arena may outlive Nereid's class loader.
      Leftovers.forget(address);
    }
    try {
      return Api.memory(address, bytes).fill((byte) 0).reinterpret(arena, _ -> free(address));
    } catch (IllegalStateException | WrongThreadException e) {
      free(address);
      throw new LaunchException("the arena is closed, or confined to another thread", e);
    }
  }

  private void free(long address) {
    pageLocked.remove(address);
    Api.HOST_MEMORY_DESTROY.call(device, address, 0, 0, 0, 0);
  }

  private boolean isDirect(Transfer transfer) {
    return isGpu && transfer.original == null && isPageLocked(transfer.host);
  }

  private boolean isPageLocked(MemorySegment host) {
    Map.Entry<Long, Long> range = host.isNative() ? pageLocked.floorEntry(host.address()) : null;
    return range != null && host.address() + host.byteSize() <= range.getValue();
  }

  void transfer(long buffer, long offset, MemorySegment host, boolean toDevice, Original original) {
    var transfer = new Transfer(buffer, offset, host, toDevice, original);
    var next = new AtomicLong();
    int threads = (int) Math.min(MAX_THREADS, host.byteSize() / BYTES_PER_THREAD);
    boolean isConfined = HostMemory.isConfined(host) || original != null && original.onHost != null;
    if (threads < 2 || isConfined || isDirect(transfer)) {
      move(transfer, next);
    } else {
      moveInParallel(transfer, next, Math.min(threads, Runtime.getRuntime().availableProcessors()));
    }
  }

  /** A parallel stream that throws does not wait for its other threads, which use the buffer. */
  private void moveInParallel(Transfer transfer, AtomicLong next, int threads) {
    var failure = new AtomicReference<Throwable>();
    IntStream.range(0, threads)
        .parallel()
        .forEach(
            _ -> {
              try {
                move(transfer, next);
              } catch (RuntimeException | Error e) {
                failure.set(e);
              }
            });
    if (failure.get() instanceof RuntimeException exception) {
      throw exception;
    } else if (failure.get() instanceof Error error) {
      throw error;
    }
  }

  /** Takes chunks until none is left. */
  private void move(Transfer transfer, AtomicLong next) {
    Lane lane = isGpu ? borrowLane() : null;
    try {
      MemorySegment host = transfer.host;
      if (isDirect(transfer)) {
        Api function = transfer.toDevice ? Api.QUEUE_WRITE : Api.QUEUE_READ;
        function.checkHolding(
            List.of(host),
            lane.queue,
            transfer.buffer,
            transfer.offset,
            host.address(),
            host.byteSize());
        return;
      }
      // A result shares its chunk with its original.
      long step = transfer.original == null ? CHUNK_BYTES : CHUNK_BYTES / 2;
      for (long at = next.getAndAdd(step); at < host.byteSize(); at = next.getAndAdd(step)) {
        MemorySegment part = host.asSlice(at, Math.min(step, host.byteSize() - at));
        if (transfer.toDevice) {
          send(lane, transfer.buffer, transfer.offset + at, part);
        } else {
          receive(lane, transfer, transfer.offset + at, part);
        }
      }
    } catch (IllegalStateException e) {
      throw arenaClosed(e);
    } finally {
      if (lane != null) {
        idle.push(lane);
        permits.release();
      }
    }
  }

  static LaunchException arenaClosed(IllegalStateException cause) {
    return new LaunchException("a segment's arena was closed while it was being copied", cause);
  }

  private static void send(Lane lane, long buffer, long offset, MemorySegment part) {
    long bytes = part.byteSize();
    MemorySegment near =
        lane == null ? Api.memory(Api.BUFFER_ADDRESS.call(buffer) + offset, bytes) : lane.chunk;
    BulkCopy.copy(part, near);
    if (lane != null) {
      Api.QUEUE_WRITE.check(lane.queue, buffer, offset, near.address(), bytes, 0);
    }
  }

  private static void receive(Lane lane, Transfer transfer, long offset, MemorySegment part) {
    long bytes = part.byteSize();
    MemorySegment result = fetch(lane, 0, transfer.buffer, offset, bytes);
    Original original = transfer.original;
    if (original == null) {
      BulkCopy.copy(result, part);
      return;
    }
    MemorySegment before =
        original.onHost != null
            ? original.onHost.asSlice(offset, bytes)
            : fetch(lane, CHUNK_BYTES / 2, original.buffer, offset, bytes);
    Changes.copy(result, before, part, original.width);
  }

  /** Returns bytes of a buffer: where they are, or with a lane, at a place in its chunk. */
  private static MemorySegment fetch(Lane lane, long place, long buffer, long offset, long bytes) {
    if (lane == null) {
      return Api.memory(Api.BUFFER_ADDRESS.call(buffer) + offset, bytes);
    }
    MemorySegment near = lane.chunk.asSlice(place, bytes);
    Api.QUEUE_READ.check(lane.queue, buffer, offset, near.address(), bytes, 0);
    return near;
  }

  private Lane borrowLane() {
    permits.acquireUninterruptibly();
    Lane lane = idle.poll();
    long queue = 0;
    try {
      if (lane == null) {
        queue = Api.QUEUE_CREATE.result(device);
        long chunk = Api.HOST_MEMORY_CREATE.result(device, CHUNK_BYTES);
        lane = new Lane(queue, Api.memory(chunk, CHUNK_BYTES));
      }
      return lane;
    } finally {
      if (lane == null) {
        Api.QUEUE_DESTROY.call(queue);
        permits.release();
      }
    }
  }
}
