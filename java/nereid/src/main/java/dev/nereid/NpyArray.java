package dev.nereid;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.nereid.internal.files.Replacement;
import dev.nereid.internal.files.Uninterrupted;
import dev.nereid.internal.npy.NpyHeader;
import dev.nereid.internal.runtime.BulkCopy;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.runtime.HostMemory;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * The array in a NumPy {@code .npy} file, in row-major order.
 *
 * {@snippet :
 * NpyArray x = NpyArray.read(Path.of("x.npy"));
 * device.launch(kernel, grid, x.view());
 * NpyArray.write(Path.of("y.npy"), x.view(), x.shape());
 * }
 *
 * <p>Java has no unsigned integers; {@link #widened} keeps their values. NumPy has no {@link
 * BFloat16} or 8-bit floats, so they are written as {@code uint16} and {@code uint8}, and read with
 * {@code View.of(array.segment(), BFloat16.class)}. A file that cannot be read or written gives a
 * {@link NereidException} that names it and the cause. An interrupt neither stops a call nor is
 * lost.
 */
public final class NpyArray {
  private static final int MAX_AXES = 64;
  private static final int CHUNK_BYTES = 1 << 20;

  private final Path file;
  private final NpyHeader header;
  private final MemorySegment segment;

  private NpyArray(Path file, NpyHeader header, MemorySegment segment) {
    this.file = file;
    this.header = header;
    this.segment = segment;
  }

  /**
   * Reads a file into memory that the garbage collector frees. Big-endian and Fortran-ordered files
   * are converted.
   *
   * @param file the file
   * @return a copy of its array
   */
  public static NpyArray read(Path file) {
    try {
      // An interrupt closes a channel, and nobody knows this thread to interrupt it.
      return CompletableFuture.supplyAsync(() -> copyOf(file), Thread.ofPlatform()::start).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw (RuntimeException) e.getCause().fillInStackTrace();
    }
  }

  private static NpyArray copyOf(Path file) {
    try (FileChannel channel = FileChannel.open(file);
        Arena mapping = Arena.ofConfined()) {
      NpyHeader header = NpyHeader.read(channel);
      MemorySegment stored =
          channel.map(MapMode.READ_ONLY, channel.position(), header.bytes(), mapping);
      MemorySegment copy = Arena.ofAuto().allocate(header.bytes(), 64);
      if (header.bigEndian() || header.columnMajor()) {
        convert(header, stored, copy);
      } else {
        BulkCopy.copy(stored, copy);
      }
      return new NpyArray(file, header, copy);
    } catch (IOException e) {
      throw failure("read", file, e);
    }
  }

  private static void convert(NpyHeader header, MemorySegment stored, MemorySegment copy) {
    int size = header.element().bytes();
    for (long i = 0; i < stored.byteSize() / size; i++) {
      long place = header.columnMajor() ? rowMajor(i, header.shape()) : i;
      for (int b = 0; b < size; b++) {
        byte part = stored.get(JAVA_BYTE, i * size + (header.bigEndian() ? size - 1 - b : b));
        copy.set(JAVA_BYTE, place * size + b, part);
      }
    }
  }

  private static long rowMajor(long columnMajor, List<Long> shape) {
    long place = 0;
    long rest = columnMajor;
    for (long size : shape) {
      place = place * size + rest % size;
      rest /= size;
    }
    return place;
  }

  /**
   * Maps a file, copying nothing. It must be little-endian and row-major.
   *
   * @param file the file
   * @param mode {@code READ_WRITE} lets kernels change the file in place
   * @param arena what keeps the mapping alive
   * @return the file's own array
   */
  public static NpyArray map(Path file, MapMode mode, Arena arena) {
    OpenOption[] access =
        mode == MapMode.READ_ONLY ? new OpenOption[] {READ} : new OpenOption[] {READ, WRITE};
    try {
      return Uninterrupted.use(file, channel -> mapOnce(file, channel, mode, arena), access);
    } catch (IOException e) {
      throw failure("map", file, e);
    }
  }

  private static NpyArray mapOnce(Path file, FileChannel channel, MapMode mode, Arena arena)
      throws IOException {
    NpyHeader header = NpyHeader.read(channel);
    if (header.bigEndian() || header.columnMajor()) {
      throw new IOException(
          (header.bigEndian() ? "it is big-endian" : "it is in Fortran order")
              + "; NpyArray.read converts it");
    }
    return new NpyArray(file, header, channel.map(mode, channel.position(), header.bytes(), arena));
  }

  /**
   * Writes a file, as {@link #write(Path, Object, long...)} does. A {@link DeviceArray} keeps its
   * shape, and anything else gets a single axis.
   *
   * @param file the file
   * @param elements a primitive array, an NIO buffer, a {@link View} or a {@link DeviceArray}
   */
  public static void write(Path file, Object elements) {
    if (elements instanceof DeviceArray array) {
      write(file, array, Arrays.stream(array.shape()).asLongStream().toArray());
    } else {
      write(file, elements, memoryOf(elements).length());
    }
  }

  private static HostMemory memoryOf(Object elements) {
    if (elements instanceof DeviceArray array) {
      ElementType type = ElementType.of(array.element());
      MemorySegment copy = Arena.ofAuto().allocate(array.length() * type.bytes(), 64);
      array.copyTo(copy);
      return HostMemory.of(copy, type);
    }
    return elements instanceof View view ? view.memory : HostMemory.ofArray(elements);
  }

  /**
   * Writes a file. One that exists is replaced only once the new one is complete, and keeps its
   * permissions.
   *
   * @param file the file
   * @param elements a primitive array, an NIO buffer, a {@link View} or a {@link DeviceArray}, in
   *     row-major order
   * @param shape the size of each axis. An empty array is the shape of a single value; any other
   *     number of elements then gets a single axis
   */
  public static void write(Path file, Object elements, long... shape) {
    HostMemory memory = memoryOf(elements);
    memory.checkAccess("the array for " + file, false);
    List<Long> sizes =
        shape.length == 0 && memory.length() != 1
            ? List.of(memory.length())
            : Arrays.stream(shape).boxed().toList();
    double product = sizes.stream().mapToDouble(size -> size).reduce(1, (a, b) -> a * b);
    if (product != memory.length()
        || sizes.size() > MAX_AXES
        || sizes.stream().anyMatch(n -> n < 0)) {
      throw new NereidException(
          "cannot write " + file + ": " + memory.length() + " elements do not have shape " + sizes);
    }
    var header = new NpyHeader(memory.element(), false, sizes, false, false);
    try {
      Replacement.write(file, partial -> save(partial, header, memory.open()));
    } catch (IOException e) {
      throw failure("write", file, e);
    }
  }

  private static void save(Path file, NpyHeader header, MemorySegment data) throws IOException {
    try (OutputStream out = Files.newOutputStream(file)) {
      out.write(header.encode());
      for (long done = 0; done < data.byteSize(); done += CHUNK_BYTES) {
        long count = Math.min(CHUNK_BYTES, data.byteSize() - done);
        out.write(data.asSlice(done, count).toArray(JAVA_BYTE));
      }
    }
  }

  private static NereidException failure(String action, Path file, IOException cause) {
    // These put only the path in their message, and the cause in their class.
    String why =
        cause instanceof FileSystemException || cause.getMessage() == null
            ? cause.toString()
            : cause.getMessage();
    return new NereidException("cannot " + action + " " + file + ": " + why, cause);
  }

  /**
   * Returns the shape.
   *
   * @return the size of each axis; none for a single value
   */
  public long[] shape() {
    return header.shape().stream().mapToLong(Long::longValue).toArray();
  }

  /**
   * Returns the elements, to pass to a kernel or to {@link Device#upload}.
   *
   * @return a view of {@link #segment} with the file's element type. For unsigned integers that is
   *     the signed type of their size
   * @throws NereidException if an unsigned element would read as a negative one
   */
  public View view() {
    int size = header.element().bytes();
    for (long at = size - 1; header.unsigned() && at < segment.byteSize(); at += size) {
      if (segment.get(JAVA_BYTE, at) < 0) {
        throw new NereidException(
            "element %d of %s is an unsigned %3$s that no %3$s can hold; %4$stake the bits with"
                    .formatted(
                        at / size,
                        file,
                        header.element(),
                        size < Long.BYTES ? "keep the values with widened().view(), or " : "")
                + " View.of(array.segment(), "
                + header.element()
                + ".class)");
      }
    }
    return View.of(segment, header.element().javaClass());
  }

  /**
   * Copies the elements of {@link #view} to a device.
   *
   * @param device the device
   * @return a new array with the file's shape
   * @throws NereidException if an axis has more than 2^31 - 1 elements, or the view is refused
   */
  public DeviceArray upload(Device device) {
    if (device == null) {
      throw new LaunchException("the device is null");
    } else if (header.shape().stream().anyMatch(size -> size > Integer.MAX_VALUE)) {
      throw new NereidException(
          "an axis of " + file + " has more than 2^31 - 1 elements; upload its view() as a buffer");
    }
    int[] shape = header.shape().stream().mapToInt(Long::intValue).toArray();
    return DeviceArray.of(device.upload(view()), shape);
  }

  /**
   * Widens unsigned integers, so that each keeps its value: {@code uint8} to {@code short}, {@code
   * uint16} to {@code int} and {@code uint32} to {@code long}.
   *
   * @return a wider copy; or this array, if it has another type
   */
  public NpyArray widened() {
    int size = header.element().bytes();
    if (!header.unsigned() || size == Long.BYTES) {
      return this;
    }
    ElementType wider =
        size == 1 ? ElementType.SHORT : size == 2 ? ElementType.INT : ElementType.LONG;
    MemorySegment copy = Arena.ofAuto().allocate(2 * segment.byteSize(), 64);
    for (long at = 0; at < segment.byteSize(); at += size) {
      for (int part = 0; part < size; part++) {
        copy.set(JAVA_BYTE, 2 * at + part, segment.get(JAVA_BYTE, at + part));
      }
    }
    return new NpyArray(file, new NpyHeader(wider, false, header.shape(), false, false), copy);
  }

  /**
   * Returns the elements' memory.
   *
   * @return their bytes, little-endian and row-major
   */
  public MemorySegment segment() {
    return segment;
  }

  @Override
  public String toString() {
    return (header.unsigned() ? "unsigned " : "")
        + header.element()
        + " array of shape "
        + header.shape();
  }
}
