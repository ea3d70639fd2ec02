package dev.nereid.internal.runtime;

import dev.nereid.LaunchException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** Elements in a device's allocation: all of it, or a slice. */
public final class DeviceMemory extends Elements {
  private final Session session;
  private final Backend.Allocation allocation;

  /** What this is a slice of. It also keeps the allocation's owner reachable. */
  private final DeviceMemory parent;

  private volatile boolean closed;

  private DeviceMemory(
      Session session,
      Backend.Allocation allocation,
      DeviceMemory parent,
      ElementType element,
      long offset,
      long bytes) {
    super(element, offset, bytes);
    this.session = session;
    this.allocation = allocation;
    this.parent = parent;
  }

  /** Allocates zeroed elements. */
  public static DeviceMemory allocate(Session session, ElementType element, long length) {
    long bytes = bytesOf(element, length);
    session.checkOpen();
    return own(session, session.backend().allocate(bytes), element, bytes);
  }

  private static long bytesOf(ElementType element, long length) {
    if (length < 0 || length > Long.MAX_VALUE / element.bytes()) {
      throw new LaunchException("a buffer cannot have " + length + " elements");
    }
    return length * element.bytes();
  }

  private static DeviceMemory own(
      Session session, Backend.Allocation allocation, ElementType element, long bytes) {
    var memory = new DeviceMemory(session, allocation, null, element, 0, bytes);
    session.adopt(memory, allocation);
    return memory;
  }

  /** Allocates elements that may hold anything. */
  public static DeviceMemory reserve(Session session, ElementType element, long length) {
    long bytes = bytesOf(element, length);
    session.checkOpen();
    return own(session, session.backend().reserve(bytes), element, bytes);
  }

  /** Takes another library's memory, and runs {@code release} once nothing uses it. */
  public static DeviceMemory wrap(
      Session session, long address, ElementType element, long length, Runnable release) {
    long bytes = bytesOf(element, length);
    if (release == null) {
      throw new LaunchException("the action that releases the memory is null");
    } else if (address % element.bytes() != 0) {
      throw new LaunchException("the address " + address + " is not aligned for " + element);
    }
    session.checkOpen();
    return own(session, session.backend().wrap(address, bytes, release), element, bytes);
  }

  /** Returns the address, once no launch uses the elements and no fault may have spoilt them. */
  public long lend() {
    acquire(session, "the buffer");
    try {
      awaitQueues(true);
      allocation.synchronize(offset(), bytes(), false);
      return allocation.lend() + offset();
    } finally {
      release();
    }
  }

  private static DeviceMemory reserve(Session session, Elements like) {
    return reserve(session, like.element(), like.length());
  }

  /** Allocates a copy of these elements. */
  public DeviceMemory duplicate() {
    DeviceMemory copy = reserve(session, this);
    copy.restore(this);
    return copy;
  }

  /** Allocates a copy of host memory. */
  public static DeviceMemory upload(Session session, HostMemory host) {
    host.checkAccess("the source", false);
    DeviceMemory memory = reserve(session, host);
    memory.acquire(session, "the buffer");
    try {
      memory.allocation.write(0, host.open());
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    } finally {
      memory.release();
    }
    return memory;
  }

  /** Returns the allocation that holds the elements. */
  public Backend.Allocation allocation() {
    return allocation;
  }

  /** Returns some of the elements. */
  public DeviceMemory slice(long first, long count) {
    acquire(session, "the buffer");
    release();
    long start = offset() + bytesBeforeSlice(first, count);
    return new DeviceMemory(session, allocation, this, element(), start, count * element().bytes());
  }

  /** Returns the same bytes as elements of another type, which must divide and align them. */
  public DeviceMemory as(ElementType type) {
    acquire(session, "the buffer");
    release();
    return new DeviceMemory(session, allocation, this, type, offset(), bytes());
  }

  /** Returns the opening of the device that holds the elements. */
  public Session session() {
    return session;
  }

  /** Tells whether the two share a byte. Their offsets then have the same origin. */
  public boolean overlaps(DeviceMemory other) {
    return allocation == other.allocation && rangeMeets(other);
  }

  /** Refuses memory that is closed or another device's, under the given label. */
  public void checkUsable(Session user, String label) {
    acquire(user, label);
    release();
  }

  /** Keeps the memory until {@link #release}, or refuses it under the given label. */
  void acquire(Session user, String label) {
    if (user != session) {
      throw new LaunchException(
          label + " belongs to another device, opened as " + session.backend().name());
    }
    if (!isOpen() || !allocation.tryAcquire()) {
      throw new LaunchException(label + " is closed");
    }
  }

  void release() {
    allocation.release();
    Reference.reachabilityFence(this);
  }

  /** Overwrites the elements, after the work that may still use them. */
  public void copyFrom(HostMemory source) {
    checkSameShape(source);
    source.checkAccess("the source", false);
    acquire(session, "the buffer");
    try {
      awaitQueues(true);
      allocation.write(offset(), source.open());
    } finally {
      release();
    }
  }

  /** Overwrites the elements with others of the same device, which may overlap them. */
  public void copyFrom(DeviceMemory source) {
    copyFrom(source, true);
  }

  /** Overwrites the elements at once, so that no queue's fault is taken. */
  public void restore(DeviceMemory original) {
    copyFrom(original, false);
  }

  private void copyFrom(DeviceMemory source, boolean waits) {
    checkSameShape(source);
    acquire(session, "the destination");
    try {
      source.acquire(session, "the source");
      try {
        if (waits) {
          awaitQueues(true);
          source.awaitQueues(false);
        }
        if (allocation == source.allocation && rangeMeets(source)) {
          copyThroughScratch(source);
        } else {
          allocation.copy(offset(), source.allocation, source.offset(), bytes());
        }
      } finally {
        source.release();
      }
    } finally {
      release();
    }
  }

  private void copyThroughScratch(DeviceMemory source) {
    try (Backend.Allocation scratch = session.backend().reserve(bytes())) {
      scratch.copy(0, source.allocation, source.offset(), bytes());
      allocation.copy(offset(), scratch, 0, bytes());
    }
  }

  /** Copies the elements out, after the work that may still write them. */
  public void copyTo(HostMemory destination) {
    copyTo(destination, true);
  }

  /** Copies the elements out after the work that writes them, and no other. */
  public void fetch(HostMemory destination) {
    copyTo(destination, false);
  }

  private void copyTo(HostMemory destination, boolean waits) {
    checkSameShape(destination);
    destination.checkAccess("the destination", true);
    acquire(session, "the buffer");
    try {
      if (waits) {
        awaitQueues(false);
      } else {
        allocation.synchronize(offset(), bytes(), false);
      }
      MemorySegment opened = destination.open();
      allocation.read(offset(), opened);
      destination.commit(opened);
    } finally {
      release();
    }
  }

  /** Returns an element's bits, as a copy of it would give them. Of a narrow one, the low count. */
  public long getBits(long index, ElementType type) {
    MemorySegment direct = direct(index, type);
    if (direct != null) {
      return type.getBits(direct, offset() + index * type.bytes());
    }
    var one = MemorySegment.ofArray(new byte[type.bytes()]);
    slice(index, 1).copyTo(HostMemory.of(one, element()));
    return type.getBits(one, 0);
  }

  /** Overwrites one element, as a copy into it would. */
  public void setBits(long index, ElementType type, long bits) {
    MemorySegment direct = direct(index, type);
    if (direct != null) {
      type.setBits(direct, offset() + index * type.bytes(), bits);
      return;
    }
    var one = MemorySegment.ofArray(new byte[type.bytes()]);
    type.setBits(one, 0, bits);
    slice(index, 1).copyFrom(HostMemory.of(one, element()));
  }

  /**
   * Checks an access to one element. Returns the interpreter's own memory if a copy would have
   * nothing to wait for or to throw, since its {@code forEach} comes here for each access.
   */
  private MemorySegment direct(long index, ElementType type) {
    boolean holdsBits =
        element().format() != null
            && type == (element().bytes() == 1 ? ElementType.BYTE : ElementType.SHORT);
    if (type != element() && !holdsBits) {
      throw new LaunchException(this + " cannot be read or written as " + type);
    }
    bytesBeforeSlice(index, 1);
    return allocation instanceof InterpreterMemory memory
            && isOpen()
            && !Capture.isOn()
            && !((InterpreterStream) session.stream()).hasFault()
        ? memory.idleSegment()
        : null;
  }

  private boolean isOpen() {
    for (DeviceMemory memory = this; memory != null; memory = memory.parent) {
      if (memory.closed) {
        return false;
      }
    }
    return true;
  }

  private void checkSameShape(Elements other) {
    if (other.element() != element() || other.bytes() != bytes()) {
      throw new LaunchException(
          "a copy needs the same element type and length on both sides, but has "
              + this
              + " and "
              + other);
    }
  }

  /** Waits as a copy into the elements, or out of them, does before it starts. */
  public void await(boolean forWriting) {
    acquire(session, "the buffer");
    try {
      awaitQueues(forWriting);
    } finally {
      release();
    }
  }

  private void awaitQueues(boolean forWriting) {
    Capture.forbid("copy a buffer");
    Backend.Stream own = session.stream();
    own.acquire();
    try {
      own.synchronize();
    } finally {
      own.release();
    }
    allocation.synchronize(offset(), bytes(), forWriting);
  }

  /** Refuses further use of these elements and their slices, and frees a whole allocation. */
  public void close() {
    closed = true;
    if (parent == null) {
      allocation.close();
    }
  }

  @Override
  public String toString() {
    return "a buffer of " + length() + " " + element();
  }
}
