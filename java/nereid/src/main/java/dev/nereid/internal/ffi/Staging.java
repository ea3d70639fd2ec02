package dev.nereid.internal.ffi;

import dev.nereid.LaunchException;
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

  private record Transfer(long buffer, long offset, MemorySegment host, boolean toDevice) {}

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

  private boolean isPageLocked(MemorySegment host) {
    Map.Entry<Long, Long> range = host.isNative() ? pageLocked.floorEntry(host.address()) : null;
    return range != null && host.address() + host.byteSize() <= range.getValue();
  }

  void transfer(long buffer, long offset, MemorySegment host, boolean toDevice) {
    var transfer = new Transfer(buffer, offset, host, toDevice);
    var next = new AtomicLong();
    int threads = (int) Math.min(MAX_THREADS, host.byteSize() / BYTES_PER_THREAD);
    if (threads < 2 || HostMemory.isConfined(host) || isGpu && isPageLocked(host)) {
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
      if (isGpu && isPageLocked(host)) {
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
      for (long at = next.getAndAdd(CHUNK_BYTES);
          at < host.byteSize();
          at = next.getAndAdd(CHUNK_BYTES)) {
        moveChunk(transfer, lane, at, Math.min(CHUNK_BYTES, host.byteSize() - at));
      }
    } catch (IllegalStateException e) {
      throw new LaunchException("a segment's arena was closed while it was being copied", e);
    } finally {
      if (lane != null) {
        idle.push(lane);
        permits.release();
      }
    }
  }

  private static void moveChunk(Transfer transfer, Lane lane, long at, long bytes) {
    long offset = transfer.offset + at;
    MemorySegment near =
        lane == null
            ? Api.memory(Api.BUFFER_ADDRESS.call(transfer.buffer) + offset, bytes)
            : lane.chunk;
    if (transfer.toDevice) {
      MemorySegment.copy(transfer.host, at, near, 0, bytes);
    }
    if (lane != null) {
      Api function = transfer.toDevice ? Api.QUEUE_WRITE : Api.QUEUE_READ;
      function.check(lane.queue, transfer.buffer, offset, near.address(), bytes, 0);
    }
    if (!transfer.toDevice) {
      MemorySegment.copy(near, 0, transfer.host, at, bytes);
    }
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
