package dev.nereid;

import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.HostMemory;
import java.util.OptionalLong;

/**
 * Memory on a device, from {@link Device#allocate} or {@link Device#upload}.
 *
 * <p>The memory is freed by {@link #close}, by closing the device, or when the buffer and its
 * slices are no longer reachable; never under a running kernel. A buffer is thread-safe.
 */
public final class Buffer implements AutoCloseable {
  final DeviceMemory memory;

  Buffer(DeviceMemory memory) {
    this.memory = memory;
  }

  /**
   * Returns the element type.
   *
   * @return a class such as {@code float.class}
   */
  public Class<?> element() {
    return memory.element().javaClass();
  }

  /**
   * Returns the size.
   *
   * @return the number of elements
   */
  public long length() {
    return memory.length();
  }

  /**
   * Returns a buffer that shares some of this one's elements. A kernel's accesses are checked
   * against the slice. Closing this buffer closes the slice; closing the slice frees nothing.
   *
   * @param offset the index of the first element
   * @param length the number of elements
   * @return the slice
   */
  public Buffer slice(long offset, long length) {
    return new Buffer(memory.slice(offset, length));
  }

  /**
   * Tells whether two buffers share memory, and how.
   *
   * @param other any buffer
   * @return the bytes from the start of this buffer to that of the other, which may be negative; or
   *     nothing if they share no byte
   */
  public OptionalLong overlap(Buffer other) {
    return memory.overlaps(other.memory)
        ? OptionalLong.of(other.memory.offset() - memory.offset())
        : OptionalLong.empty();
  }

  /**
   * Overwrites every element. It first waits for the device's own queue, and for every launch in
   * another queue that may read or write the elements.
   *
   * @param source a primitive array, {@link View}, {@code MemorySegment} or buffer of this length
   *     and element type; a {@code short[]} or {@code byte[]} may hold the bits of small floats
   * @throws LaunchException if an earlier launch in the device's own queue faulted, or one that
   *     wrote the source
   */
  public void copyFrom(Object source) {
    if (source instanceof Buffer buffer) {
      memory.copyFrom(buffer.memory);
    } else {
      memory.copyFrom(host(source));
    }
  }

  /**
   * Copies every element out. It first waits for the device's own queue, and for every launch in
   * another queue that may write the elements.
   *
   * @param destination anything that {@link #copyFrom} takes
   * @throws LaunchException if an earlier launch in the device's own queue faulted, or one in any
   *     queue that wrote the elements or what they were made from
   */
  public void copyTo(Object destination) {
    if (destination instanceof Buffer buffer) {
      buffer.memory.copyFrom(memory);
    } else {
      memory.copyTo(host(destination));
    }
  }

  /**
   * Reads one element of a buffer of bytes. Outside a body of {@code forEach}, it is a slow copy.
   *
   * @param index the element's index
   * @return the element
   */
  public byte getByte(long index) {
    var one = new byte[1];
    memory.slice(index, 1).copyTo(HostMemory.ofArray(one));
    return one[0];
  }

  /**
   * Writes one element of a buffer of bytes. Outside a body of {@code forEach}, it is a slow copy.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setByte(long index, byte value) {
    memory.slice(index, 1).copyFrom(HostMemory.ofArray(new byte[] {value}));
  }

  /**
   * Reads one element of a buffer of ints. Outside a body of {@code forEach}, it is a slow copy.
   *
   * @param index the element's index
   * @return the element
   */
  public int getInt(long index) {
    var one = new int[1];
    memory.slice(index, 1).copyTo(HostMemory.ofArray(one));
    return one[0];
  }

  /**
   * Writes one element of a buffer of ints. Outside a body of {@code forEach}, it is a slow copy.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setInt(long index, int value) {
    memory.slice(index, 1).copyFrom(HostMemory.ofArray(new int[] {value}));
  }

  /**
   * Reads one element of a buffer of longs. Outside a body of {@code forEach}, it is a slow copy.
   *
   * @param index the element's index
   * @return the element
   */
  public long getLong(long index) {
    var one = new long[1];
    memory.slice(index, 1).copyTo(HostMemory.ofArray(one));
    return one[0];
  }

  /**
   * Writes one element of a buffer of longs. Outside a body of {@code forEach}, it is a slow copy.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setLong(long index, long value) {
    memory.slice(index, 1).copyFrom(HostMemory.ofArray(new long[] {value}));
  }

  /**
   * Reads one element of a buffer of floats. Outside a body of {@code forEach}, it is a slow copy.
   *
   * @param index the element's index
   * @return the element
   */
  public float getFloat(long index) {
    var one = new float[1];
    memory.slice(index, 1).copyTo(HostMemory.ofArray(one));
    return one[0];
  }

  /**
   * Writes one element of a buffer of floats. Outside a body of {@code forEach}, it is a slow copy.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setFloat(long index, float value) {
    memory.slice(index, 1).copyFrom(HostMemory.ofArray(new float[] {value}));
  }

  /**
   * Reads one element of a buffer of doubles. Outside a body of {@code forEach}, it is a slow copy.
   *
   * @param index the element's index
   * @return the element
   */
  public double getDouble(long index) {
    var one = new double[1];
    memory.slice(index, 1).copyTo(HostMemory.ofArray(one));
    return one[0];
  }

  /**
   * Writes one element of a buffer of doubles. Outside a body of {@code forEach}, it is a slow
   * copy.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setDouble(long index, double value) {
    memory.slice(index, 1).copyFrom(HostMemory.ofArray(new double[] {value}));
  }

  private HostMemory host(Object other) {
    if (other instanceof DeviceArray array) {
      throw new LaunchException(
          "this copy takes host memory or a Buffer, not the array %s; use Device.copy"
              .formatted(array));
    }
    return other instanceof View view ? view.memory : HostMemory.carrying(other, memory.element());
  }

  /** Frees the memory once the launches that use it have finished. A second call does nothing. */
  @Override
  public void close() {
    memory.close();
  }

  @Override
  public String toString() {
    return memory.toString();
  }
}
