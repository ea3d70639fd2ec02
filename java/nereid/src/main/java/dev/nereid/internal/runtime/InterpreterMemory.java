package dev.nereid.internal.runtime;

import dev.nereid.internal.runtime.InterpreterStream.Fault;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** A buffer of the interpreter, with the launches and faults that its copies must heed. */
final class InterpreterMemory extends Backend.Allocation {
  private static final AtomicLong LIVE_BYTES = new AtomicLong();

  private final Set<Use> uses = new LinkedHashSet<>();
  private volatile MemorySegment segment;
  private volatile boolean hasUses;

  /** Bytes that a running launch was given, or else that a fault may have spoilt. */
  record Use(long offset, long bytes, CompletableFuture<Void> finished, Fault fault) {
    boolean isOver() {
      return fault == null ? finished.isDone() : !fault.isPending();
    }
  }

  InterpreterMemory(MemorySegment segment) {
    this.segment = segment;
    LIVE_BYTES.addAndGet(segment.byteSize());
  }

  static long liveBytes() {
    return LIVE_BYTES.get();
  }

  static InterpreterMemory of(DeviceMemory buffer) {
    return (InterpreterMemory) buffer.allocation();
  }

  MemorySegment segment() {
    return segment;
  }

  synchronized void note(Use use) {
    uses.removeIf(Use::isOver);
    uses.add(use);
    hasUses = true;
  }

  /** Returns null if it is freed, or if a launch or a fault may bear on it. */
  MemorySegment idleSegment() {
    return hasUses ? null : segment;
  }

  private synchronized List<Use> overlapping(long offset, long bytes) {
    uses.removeIf(Use::isOver);
    hasUses = !uses.isEmpty();
    return uses.stream()
        .filter(use -> use.offset < offset + bytes && offset < use.offset + use.bytes)
        .toList();
  }

  List<Fault> spoilers(long offset, long bytes) {
    return overlapping(offset, bytes).stream().map(Use::fault).filter(Objects::nonNull).toList();
  }

  @Override
  public void synchronize(long offset, long bytes, boolean forWriting) {
    for (Use use : overlapping(offset, bytes)) {
      if (use.finished != null) {
        use.finished.join();
      }
    }
    if (!forWriting) {
      spoilers(offset, bytes).forEach(Fault::throwIfPending);
    }
  }

  @Override
  public long lend() {
    return segment.address();
  }

  @Override
  public void write(long offset, MemorySegment source) {
    BulkCopy.copy(source, 0, segment, offset, source.byteSize());
  }

  @Override
  public void read(long offset, MemorySegment destination) {
    BulkCopy.copy(segment, offset, destination, 0, destination.byteSize());
  }

  @Override
  public void copy(long offset, Backend.Allocation source, long sourceOffset, long bytes) {
    BulkCopy.copy(((InterpreterMemory) source).segment, sourceOffset, segment, offset, bytes);
  }

  @Override
  protected void free() {
    LIVE_BYTES.addAndGet(-segment.byteSize());
    segment = null;
  }
}
