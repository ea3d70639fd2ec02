package dev.nereid;

import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.runtime.HostMemory;
import java.util.OptionalLong;

/**
 * Host memory with an element type, to pass for a {@link Ptr}. It shares the memory and copies
 * nothing.
 *
 * {@snippet :
 * View halves = View.of(new short[1024], Float16.class);
 * View floats = View.of(arena.allocate(4096), float.class);
 * }
 */
public final class View {
  final HostMemory memory;

  private View(HostMemory memory) {
    this.memory = memory;
  }

  /**
   * Returns a view of an array or a segment.
   *
   * @param arrayOrSegment a {@code MemorySegment}, a {@code byte[]} or a {@code ByteBuffer}, or a
   *     primitive array or an NIO buffer whose elements have the size of {@code element}. A buffer
   *     counts from its position to its limit, and must be little-endian
   * @param element a primitive class other than {@code char}, or a small float's class
   * @return the view
   */
  public static View of(Object arrayOrSegment, Class<?> element) {
    return new View(HostMemory.of(arrayOrSegment, ElementType.of(element)));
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
   * Returns a view of some of the elements. A kernel's accesses are checked against the slice.
   *
   * @param offset the index of the first element
   * @param length the number of elements
   * @return the slice
   */
  public View slice(long offset, long length) {
    return new View(memory.slice(offset, length));
  }

  /**
   * Tells whether two views share memory, and how.
   *
   * @param other any view
   * @return the bytes from the start of this view to that of the other, which may be negative; or
   *     nothing if they share no byte
   */
  public OptionalLong overlap(View other) {
    return memory.overlaps(other.memory)
        ? OptionalLong.of(other.memory.offset() - memory.offset())
        : OptionalLong.empty();
  }

  @Override
  public String toString() {
    return memory.toString();
  }
}
