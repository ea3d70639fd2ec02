package dev.nereid.internal.runtime;

import dev.nereid.LaunchException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.Buffer;
import java.util.function.Consumer;

/**
 * Elements in a Java array or a memory segment. No segment can cover a {@code boolean[]}, so access
 * goes through {@link #open} and {@link #commit}, which copy those.
 */
public final class HostMemory extends Elements {
  /** It never runs: a segment that it may not use is confined. */
  private static final Thread STRANGER = new Thread(null, null, "nereid-stranger", 0, false);

  private final MemorySegment segment;
  private final boolean[] booleans;

  static {
    STRANGER.setContextClassLoader(null);
  }

  private HostMemory(ElementType element, MemorySegment segment) {
    super(element, segment.address(), segment.byteSize());
    this.segment = segment;
    this.booleans = null;
  }

  private HostMemory(ElementType element, boolean[] booleans, long offset, long bytes) {
    super(element, offset, bytes);
    this.segment = null;
    this.booleans = booleans;
  }

  /** Returns the elements of a primitive array, or refuses anything else. */
  public static HostMemory ofArray(Object array) {
    ElementType element = elementOf(array);
    if (element == null) {
      throw new LaunchException("expected a primitive array or a View, but got " + describe(array));
    }
    return of(array, element);
  }

  /** Returns the element type of a primitive array or an NIO buffer, or null for anything else. */
  public static ElementType elementOf(Object array) {
    if (array instanceof Buffer buffer) {
      return NioBuffers.elementOf(buffer);
    }
    Class<?> component = array == null ? null : array.getClass().componentType();
    return component != null && component.isPrimitive() ? ElementType.find(component) : null;
  }

  /** Returns an array or a segment, read as elements of some type. */
  public static HostMemory of(Object memory, ElementType element) {
    if (memory instanceof boolean[] array && element.bytes() == 1) {
      return new HostMemory(element, array, 0, array.length);
    }
    MemorySegment segment = segmentOf(memory, element.bytes());
    if (segment == null) {
      throw new LaunchException(
          "%s cannot hold %s elements; use a MemorySegment, a byte[], or an array of a %d-byte type"
              .formatted(describe(memory), element, element.bytes()));
    }
    if (segment.byteSize() % element.bytes() != 0) {
      throw new LaunchException(
          segment.byteSize() + " bytes are not a whole number of " + element + " elements");
    }
    return new HostMemory(element, segment);
  }

  /**
   * Returns the other side of a copy. Untyped memory, and the bits of small floats, take its type.
   */
  public static HostMemory carrying(Object memory, ElementType element) {
    boolean holdsBits =
        !element.javaClass().isPrimitive()
            && (element.bytes() == 2 ? memory instanceof short[] : memory instanceof byte[]);
    return holdsBits || memory instanceof MemorySegment ? of(memory, element) : ofArray(memory);
  }

  private static MemorySegment segmentOf(Object memory, int elementBytes) {
    if (memory instanceof MemorySegment segment) {
      return segment;
    } else if (memory instanceof Buffer buffer) {
      return NioBuffers.segmentOf(buffer, elementBytes);
    } else if (memory instanceof byte[] array) {
      return MemorySegment.ofArray(array);
    } else if (memory instanceof short[] array && elementBytes == 2) {
      return MemorySegment.ofArray(array);
    } else if (memory instanceof char[] array && elementBytes == 2) {
      return MemorySegment.ofArray(array);
    } else if (memory instanceof int[] array && elementBytes == 4) {
      return MemorySegment.ofArray(array);
    } else if (memory instanceof float[] array && elementBytes == 4) {
      return MemorySegment.ofArray(array);
    } else if (memory instanceof long[] array && elementBytes == 8) {
      return MemorySegment.ofArray(array);
    }
    return memory instanceof double[] array && elementBytes == 8
        ? MemorySegment.ofArray(array)
        : null;
  }

  /** Names what a user passed, for a message. */
  public static String describe(Object value) {
    if (value == null || value instanceof Elements) {
      return String.valueOf(value);
    } else if (value instanceof MemorySegment) {
      return "a MemorySegment, which needs an element type: View.of(segment, float.class), say";
    }
    String type = value.getClass().getSimpleName();
    if (value instanceof Number || value instanceof Boolean) {
      return "the " + type + " " + value;
    }
    return (type.matches("(?i)[aeiou].*") ? "an " : "a ") + type;
  }

  /** Returns some of the elements. */
  public HostMemory slice(long first, long count) {
    long skipped = bytesBeforeSlice(first, count);
    long size = count * element().bytes();
    return segment == null
        ? new HostMemory(element(), booleans, offset() + skipped, size)
        : new HostMemory(element(), segment.asSlice(skipped, size));
  }

  /** Tells whether the two share a byte. Their offsets then have the same origin. */
  public boolean overlaps(HostMemory other) {
    if (!rangeMeets(other) || booleans != other.booleans) {
      return false;
    }
    return segment == null || segment.asOverlappingSlice(other.segment).isPresent();
  }

  /** Refuses memory that this thread cannot use now. The label names it in the message. */
  public void checkAccess(String label, boolean writing) {
    if (segment == null) {
      return;
    }
    if (!segment.scope().isAlive()) {
      throw new LaunchException(label + " is a segment whose arena is closed");
    } else if (!segment.isAccessibleBy(Thread.currentThread())) {
      throw new LaunchException(label + " is a segment that is confined to another thread");
    } else if (writing && segment.isReadOnly()) {
      throw new LaunchException(label + " may be written, but is a read-only segment");
    }
  }

  /** Tells whether only one thread may use a segment. */
  public static boolean isConfined(MemorySegment segment) {
    return !segment.isAccessibleBy(STRANGER);
  }

  /** Tells whether the bytes are native, or in an {@link #array}; a read-only one hides its own. */
  public boolean isAddressable() {
    return segment != null && (segment.isNative() || array() != null);
  }

  /** Returns the array behind the segment, or null. */
  public Object array() {
    return segment == null ? null : segment.heapBase().orElse(null);
  }

  /** Returns the array behind booleans, and otherwise null. */
  boolean[] booleans() {
    return booleans;
  }

  /** Returns the bytes. Changes to them count only after {@link #commit}. */
  public MemorySegment open() {
    if (segment != null) {
      return segment;
    }
    var copy = new byte[(int) bytes()];
    for (int i = 0; i < copy.length; i++) {
      copy[i] = (byte) (booleans[(int) offset() + i] ? 1 : 0);
    }
    return MemorySegment.ofArray(copy);
  }

  /** Completes the writes to what {@link #open} returned. */
  public void commit(MemorySegment opened) {
    if (segment == null) {
      for (int i = 0; i < bytes(); i++) {
        booleans[(int) offset() + i] = opened.get(ValueLayout.JAVA_BYTE, i) != 0;
      }
    }
  }

  /** Writes the bytes that differ from a {@link #snapshot}, and no others. */
  void commitChanges(MemorySegment opened, MemorySegment original) {
    for (int i = 0; i < bytes(); i++) {
      byte now = opened.get(ValueLayout.JAVA_BYTE, i);
      if (now != original.get(ValueLayout.JAVA_BYTE, i)) {
        booleans[(int) offset() + i] = now != 0;
      }
    }
  }

  /** Copies what {@link #open} returned for booleans. */
  static MemorySegment snapshot(MemorySegment opened) {
    return MemorySegment.ofArray(opened.toArray(ValueLayout.JAVA_BYTE));
  }

  /** Lets some code write some of the bytes. The others stay as other threads leave them. */
  public void update(Consumer<MemorySegment> writer) {
    if (segment != null) {
      writer.accept(segment);
      return;
    }
    MemorySegment opened = open();
    MemorySegment original = snapshot(opened);
    writer.accept(opened);
    commitChanges(opened, original);
  }

  @Override
  public String toString() {
    return "host memory of " + length() + " " + element();
  }
}
