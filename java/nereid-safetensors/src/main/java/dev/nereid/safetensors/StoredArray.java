package dev.nereid.safetensors;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.NereidException;
import dev.nereid.View;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;

/** One array in a mapped file, in row-major order. It can be read until that file is closed. */
public final class StoredArray {
  private final Path file;
  private final Header.Entry entry;
  private final MemorySegment segment;

  StoredArray(Path file, Header.Entry entry, MemorySegment segment) {
    this.file = file;
    this.entry = entry;
    this.segment = segment;
  }

  /** {@return the file or the shard that holds it} */
  public Path file() {
    return file;
  }

  /** {@return the format's name for the element type, such as {@code BF16}} */
  public String dtype() {
    return entry.dtype();
  }

  /**
   * Returns the element type.
   *
   * @return a class such as {@code float.class}. For unsigned integers, the signed type of their
   *     size
   * @throws NereidException if Nereid has no such type
   */
  public Class<?> element() {
    return type().element;
  }

  private Dtype type() {
    return Dtype.named(dtype())
        .orElseThrow(() -> fault("is " + dtype() + ", which Nereid lacks; take its segment()"));
  }

  /**
   * Returns the shape.
   *
   * @return the size of each axis; none for a single value
   * @throws NereidException if an axis has more than 2^31 - 1 elements
   */
  public int[] shape() {
    if (Arrays.stream(entry.shape()).anyMatch(size -> size > Integer.MAX_VALUE)) {
      throw fault("has an axis of more than 2^31 - 1 elements; upload its view() as a buffer");
    }
    return Arrays.stream(entry.shape()).mapToInt(size -> (int) size).toArray();
  }

  /** {@return the bytes in the file, which are little-endian and read-only} */
  public MemorySegment segment() {
    return segment;
  }

  /**
   * Returns the elements, to pass to a kernel or to {@link DeviceArray#copyFrom}.
   *
   * @return a view of {@link #segment}
   * @throws NereidException if an unsigned element would read as a negative one
   */
  public View view() {
    Dtype type = type();
    if (!segment.scope().isAlive()) {
      throw fault("cannot be read, as the file is closed");
    }
    long checked = type.isUnsigned() ? segment.byteSize() : 0;
    for (long at = type.bytes - 1; at < checked; at += type.bytes) {
      if (segment.get(JAVA_BYTE, at) < 0) {
        throw fault(
            "is %s, and its element %d is too large for a %s; take the bits with signed()"
                .formatted(type, at / type.bytes, type.element));
      }
    }
    return View.of(segment, type.element);
  }

  /** {@return the same bits, with unsigned integers read as signed ones of their size} */
  public StoredArray signed() {
    String dtype = Dtype.of(element()).name();
    return new StoredArray(
        file,
        new Header.Entry(entry.name(), dtype, entry.shape(), entry.begin(), entry.end()),
        segment);
  }

  /**
   * Copies the elements of {@link #view} from the mapping to a device.
   *
   * @param device the device
   * @return a new array of this type and shape, which outlives the file
   */
  public DeviceArray upload(Device device) {
    if (device == null) {
      throw new NereidException("the device is null");
    }
    int[] shape = shape();
    return DeviceArray.of(device.upload(view()), shape);
  }

  private NereidException fault(String what) {
    return new NereidException(file + ": " + entry.name() + " " + what);
  }

  @Override
  public String toString() {
    return entry.name() + ": " + dtype() + " " + Arrays.toString(entry.shape());
  }
}
