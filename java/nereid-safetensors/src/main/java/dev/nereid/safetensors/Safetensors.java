package dev.nereid.safetensors;

import dev.nereid.DeviceArray;
import dev.nereid.NereidException;
import dev.nereid.internal.files.Uninterrupted;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The named arrays in a safetensors file, or in the shards of a checkpoint. The files are mapped,
 * so no array passes through the Java heap.
 *
 * {@snippet :
 * try (Safetensors weights = Safetensors.open(Path.of("model.safetensors"))) {
 *   DeviceArray words = weights.get("model.embed_tokens.weight").upload(device);
 * }
 * }
 *
 * <p>Every fault is a {@link NereidException} that names the file and the cause. An instance is
 * thread-safe.
 */
public final class Safetensors implements AutoCloseable {
  /** The usual name of a model's only file. */
  public static final String FILE = "model.safetensors";

  /** The usual name of the index of a model's shards. */
  public static final String INDEX = "model.safetensors.index.json";

  private final Path source;
  private final Arena mappings = Arena.ofShared();
  private final Map<String, StoredArray> arrays = new LinkedHashMap<>();
  private final Map<String, String> metadata = new LinkedHashMap<>();

  private Safetensors(Path source) {
    this.source = source;
  }

  /**
   * Maps a checkpoint, and checks that its headers agree with its files' sizes and with its index.
   *
   * @param path a file; or an index, whose name ends in {@code .json}; or a folder that holds
   *     {@link #FILE} or else {@link #INDEX}
   * @return the open checkpoint
   */
  public static Safetensors open(Path path) {
    Path source = given(path, "the path");
    if (Files.isDirectory(path)) {
      boolean isSharded = !Files.exists(path.resolve(FILE)) && Files.exists(path.resolve(INDEX));
      source = path.resolve(isSharded ? INDEX : FILE);
    }
    var checkpoint = new Safetensors(source);
    try {
      if (source.toString().endsWith(".json")) {
        checkpoint.mapShards();
      } else {
        checkpoint.arrays.putAll(checkpoint.map(source));
      }
      return checkpoint;
    } catch (RuntimeException e) {
      checkpoint.close();
      throw e;
    }
  }

  /**
   * Lists the shards that an index names, such as to download them.
   *
   * @param index the index
   * @return the names of files that belong beside it
   */
  public static List<String> shards(Path index) {
    return readIndex(given(index, "the index")).values().stream().distinct().toList();
  }

  private static Map<String, String> readIndex(Path index) {
    try {
      return Index.read(index);
    } catch (IOException e) {
      throw failure("read", index, e);
    }
  }

  private void mapShards() {
    Map<String, String> places = readIndex(source);
    for (String shard : places.values().stream().distinct().toList()) {
      Map<String, StoredArray> held = map(source.resolveSibling(shard));
      for (String name : held.keySet()) {
        if (!shard.equals(places.get(name))) {
          throw mismatch(shard, "holds " + name + ", which the index does not put there");
        }
      }
      arrays.putAll(held);
    }
    for (var place : places.entrySet()) {
      if (!arrays.containsKey(place.getKey())) {
        throw mismatch(place.getValue(), "lacks " + place.getKey());
      }
    }
  }

  private NereidException mismatch(String shard, String how) {
    return new NereidException(
        "%s does not match %s: it %s"
            .formatted(source.resolveSibling(shard), source.getFileName(), how));
  }

  private Map<String, StoredArray> map(Path file) {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw new NereidException("cannot read " + file + ": it is no regular file");
    }
    try {
      MemorySegment whole =
          Uninterrupted.use(file, in -> in.map(MapMode.READ_ONLY, 0, in.size(), mappings));
      Header header = Header.read(whole);
      MemorySegment data = whole.asSlice(Header.dataStart(whole));
      var held = new LinkedHashMap<String, StoredArray>();
      for (Header.Entry entry : header.entries()) {
        MemorySegment bytes = data.asSlice(entry.begin(), entry.end() - entry.begin());
        held.put(entry.name(), new StoredArray(file, entry, bytes));
      }
      metadata.putAll(header.metadata());
      return held;
    } catch (IOException e) {
      throw failure("read", file, e);
    }
  }

  /** {@return the arrays' names, in the order of their data} */
  public Set<String> names() {
    return Collections.unmodifiableSet(arrays.keySet());
  }

  /** {@return the text that the files hold besides their arrays} */
  public Map<String, String> metadata() {
    return Collections.unmodifiableMap(metadata);
  }

  /**
   * Finds an array, and reads none of its data.
   *
   * @param name one of {@link #names}
   * @return the array
   */
  public StoredArray get(String name) {
    StoredArray array = arrays.get(name);
    if (array == null) {
      throw new NereidException(source + " has no array " + name);
    }
    return array;
  }

  /**
   * Writes a file, as {@link #write(Path, Map, Map)} does.
   *
   * @param file the file
   * @param arrays the arrays, by name
   */
  public static void write(Path file, Map<String, DeviceArray> arrays) {
    write(file, arrays, Map.of());
  }

  /**
   * Writes a file. One that exists is replaced only once the new one is complete, and keeps its
   * permissions. It may be open meanwhile.
   *
   * @param file the file
   * @param arrays the arrays, by name, with any strides
   * @param metadata text to keep with them. Unless it has a {@code format}, that is {@code pt}
   */
  public static void write(
      Path file, Map<String, DeviceArray> arrays, Map<String, String> metadata) {
    try {
      Writing.file(given(file, "the file"), given(arrays, "arrays"), given(metadata, "metadata"));
    } catch (IOException e) {
      throw failure("write", file, e);
    }
  }

  /**
   * Writes shards, and then their {@link #INDEX}. A folder that holds a checkpoint is refused,
   * since a failure halfway would leave a mixture of the two.
   *
   * @param folder the folder, which is made if need be
   * @param arrays the arrays, by name, with any strides
   * @param shardBytes the most data in a shard. A larger array gets a shard to itself
   */
  public static void writeShards(Path folder, Map<String, DeviceArray> arrays, long shardBytes) {
    try {
      Writing.shards(given(folder, "the folder"), given(arrays, "arrays"), shardBytes);
    } catch (IOException e) {
      throw failure("write", folder, e);
    }
  }

  private static <T> T given(T value, String name) {
    if (value == null) {
      throw new NereidException(name + " is null");
    }
    return value;
  }

  private static NereidException failure(String action, Path file, IOException cause) {
    // The file system's faults put only the path in their message, and the cause in their class.
    String why =
        switch (cause) {
          case NoSuchFileException _ -> "no such file or folder";
          case FileSystemException _ -> cause.toString();
          default -> cause.getClass() == IOException.class ? cause.getMessage() : cause.toString();
        };
    return new NereidException("cannot " + action + " " + file + ": " + why, cause);
  }

  /** Unmaps the files. Arrays that were uploaded stay. */
  @Override
  public synchronized void close() {
    if (mappings.scope().isAlive()) {
      mappings.close();
    }
  }

  @Override
  public String toString() {
    return source.toString();
  }
}
