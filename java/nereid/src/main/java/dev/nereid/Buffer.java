package dev.nereid;

import dev.nereid.internal.language.FloatFormat;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.runtime.HostMemory;
import java.util.OptionalLong;

/**
 * Memory on a device, from {@link Device#allocate} or {@link Device#upload}.
 *
 * <p>A body of {@code forEach} reads and writes single elements, with {@link #getFloat} and its
 * like. Anywhere else, each such call is a slow copy.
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
   * Reads the same bits as another element type, sharing the memory as a slice does.
   *
   * @param element a primitive class other than {@code char}, or a small float's class
   * @return a buffer of as many bytes, which must be aligned, whole elements of that type
   */
  public Buffer as(Class<?> element) {
    ElementType type = ElementType.of(element);
    if ((memory.offset() | memory.bytes()) % type.bytes() != 0) {
      throw new LaunchException(this + " is not aligned, whole elements of " + type);
    }
    return new Buffer(memory.as(type));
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
   * Reads one element of a buffer of booleans.
   *
   * @param index the element's index
   * @return the element
   */
  public boolean getBoolean(long index) {
    return memory.getBits(index, ElementType.BOOLEAN) != 0;
  }

  /**
   * Writes one element of a buffer of booleans.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setBoolean(long index, boolean value) {
    memory.setBits(index, ElementType.BOOLEAN, value ? 1 : 0);
  }

  /**
   * Reads one element of a buffer of bytes, or the bits of an 8-bit float.
   *
   * @param index the element's index
   * @return the element
   */
  public byte getByte(long index) {
    return (byte) memory.getBits(index, ElementType.BYTE);
  }

  /**
   * Writes one element of a buffer of bytes, or the bits of an 8-bit float.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setByte(long index, byte value) {
    memory.setBits(index, ElementType.BYTE, value);
  }

  /**
   * Reads one element of a buffer of shorts, or the bits of a 16-bit float.
   *
   * @param index the element's index
   * @return the element
   */
  public short getShort(long index) {
    return (short) memory.getBits(index, ElementType.SHORT);
  }

  /**
   * Writes one element of a buffer of shorts, or the bits of a 16-bit float.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setShort(long index, short value) {
    memory.setBits(index, ElementType.SHORT, value);
  }

  /**
   * Reads one element of a buffer of ints.
   *
   * @param index the element's index
   * @return the element
   */
  public int getInt(long index) {
    return (int) memory.getBits(index, ElementType.INT);
  }

  /**
   * Writes one element of a buffer of ints.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setInt(long index, int value) {
    memory.setBits(index, ElementType.INT, value);
  }

  /**
   * Reads one element of a buffer of longs.
   *
   * @param index the element's index
   * @return the element
   */
  public long getLong(long index) {
    return memory.getBits(index, ElementType.LONG);
  }

  /**
   * Writes one element of a buffer of longs.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setLong(long index, long value) {
    memory.setBits(index, ElementType.LONG, value);
  }

  /**
   * Reads one element of a buffer of floats, or of small floats, which it widens exactly.
   *
   * @param index the element's index
   * @return the element
   */
  public float getFloat(long index) {
    FloatFormat format = memory.element().format();
    if (format == null) {
      return Float.intBitsToFloat((int) memory.getBits(index, ElementType.FLOAT));
    }
    return format.widen(memory.element().bytes() == 1 ? getByte(index) : getShort(index));
  }

  /**
   * Writes one element of a buffer of floats. For 16-bit floats, it rounds to the nearest.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setFloat(long index, float value) {
    FloatFormat format = memory.element().format();
    if (format == null) {
      memory.setBits(index, ElementType.FLOAT, Float.floatToRawIntBits(value));
    } else if (memory.element().bytes() == 1) {
      throw new LaunchException(memory.element().whyNoFloatStore());
    } else {
      setShort(index, (short) format.narrow(value));
    }
  }

  /**
   * Reads one element of a buffer of doubles.
   *
   * @param index the element's index
   * @return the element
   */
  public double getDouble(long index) {
    return Double.longBitsToDouble(memory.getBits(index, ElementType.DOUBLE));
  }

  /**
   * Writes one element of a buffer of doubles.
   *
   * @param index the element's index
   * @param value the new element
   */
  public void setDouble(long index, double value) {
    memory.setBits(index, ElementType.DOUBLE, Double.doubleToRawLongBits(value));
  }

  /**
   * Names one element, for an atomic update in a body of {@code forEach}.
   *
   * @param index the element's index
   * @return its cell
   */
  public Cell at(long index) {
    return new Cell(this, index);
  }

  /**
   * Returns the first element's address, for another library. It first waits for the launches that
   * use the elements, so ask once and keep it. From then on, closing the buffer waits for all the
   * device's queues, in which the library may have work. Keep the buffer open and reachable for as
   * long as you use the address.
   *
   * @return a CUDA device pointer, or on other devices a host address
   * @throws LaunchException if {@link #copyTo} would throw a fault
   */
  public long address() {
    return memory.lend();
  }

  HostMemory host(Object other) {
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
