package dev.nereid.safetensors;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.nereid.DeviceArray;
import dev.nereid.internal.files.Replacement;
import dev.nereid.internal.files.Uninterrupted;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Writes files, each whole or not at all. */
final class Writing {
  /** Arrays pass through this much native memory. */
  private static final int CHUNK_BYTES = 16 << 20;

  /** Transformers refuses a file that does not name a framework's layout. */
  private static final Map<String, String> FORMAT = Map.of("format", "pt");

  private Writing() {}

  static void file(Path file, Map<String, DeviceArray> arrays, Map<String, String> metadata)
      throws IOException {
    check(arrays);
    var header = new Header(new ArrayList<>(), new TreeMap<>(FORMAT));
    for (var pair : metadata.entrySet()) {
      if (pair.getKey() == null || pair.getValue() == null) {
        throw new IOException("the metadata holds null");
      }
      header.metadata().put(pair.getKey(), pair.getValue());
    }
    // With the widest elements first, every array is aligned.
    Comparator<String> widest = Comparator.comparing(name -> -typeOf(arrays.get(name)).bytes);
    long end = 0;
    for (String name : arrays.keySet().stream().sorted().sorted(widest).toList()) {
      DeviceArray array = arrays.get(name);
      long[] shape = Arrays.stream(array.shape()).asLongStream().toArray();
      header
          .entries()
          .add(new Header.Entry(name, typeOf(array).name(), shape, end, end + bytes(array)));
      end += bytes(array);
    }
    try (Arena arena = Arena.ofShared()) {
      MemorySegment chunk = arena.allocate(Math.min(end, CHUNK_BYTES), Long.BYTES);
      Replacement.write(
          file,
          partial -> {
            Files.write(partial, header.encode());
            for (Header.Entry entry : header.entries()) {
              copy(arrays.get(entry.name()), chunk, partial);
            }
          });
    }
  }

  static void shards(Path folder, Map<String, DeviceArray> arrays, long limit) throws IOException {
    check(arrays);
    Path index = folder.resolve(Safetensors.INDEX);
    if (limit <= 0) {
      throw new IOException("a shard's size must be positive, not " + limit);
    } else if (Files.exists(index) || Files.exists(folder.resolve(Safetensors.FILE))) {
      throw new IOException("it holds a checkpoint already; write to a new folder");
    }
    List<Map<String, DeviceArray>> shards = new ArrayList<>();
    long filled = 0;
    for (var pair : new TreeMap<>(arrays).entrySet()) {
      filled += bytes(pair.getValue());
      if (shards.isEmpty() || filled > limit) {
        shards.add(new LinkedHashMap<>());
        filled = bytes(pair.getValue());
      }
      shards.getLast().put(pair.getKey(), pair.getValue());
    }
    Files.createDirectories(folder);
    var places = new LinkedHashMap<String, String>();
    for (int i = 0; i < shards.size(); i++) {
      String name =
          String.format(Locale.ROOT, "model-%05d-of-%05d.safetensors", i + 1, shards.size());
      file(folder.resolve(name), shards.get(i), Map.of());
      shards.get(i).keySet().forEach(array -> places.put(array, name));
    }
    long total = arrays.values().stream().mapToLong(Writing::bytes).sum();
    Replacement.write(
        index, partial -> Files.write(partial, Index.encode(places, total).getBytes(UTF_8)));
  }

  private static void check(Map<String, DeviceArray> arrays) throws IOException {
    for (var pair : arrays.entrySet()) {
      if (pair.getKey() == null || pair.getKey().equals(Header.METADATA)) {
        throw new IOException("an array cannot be named " + pair.getKey());
      } else if (pair.getValue() == null) {
        throw new IOException("the array " + pair.getKey() + " is null");
      }
    }
  }

  private static Dtype typeOf(DeviceArray array) {
    return Dtype.of(array.element());
  }

  private static long bytes(DeviceArray array) {
    return array.length() * typeOf(array).bytes;
  }

  /** Cuts along the first axis until the parts fit, which suits any strides. */
  private static void copy(DeviceArray array, MemorySegment chunk, Path out) throws IOException {
    if (bytes(array) <= chunk.byteSize()) {
      MemorySegment part = chunk.asSlice(0, bytes(array));
      array.copyTo(part);
      append(part.asByteBuffer(), out);
      return;
    }
    int rows = array.size(0);
    int fit = (int) (chunk.byteSize() / (bytes(array) / rows));
    for (int row = 0; row < rows; row += Math.clamp(fit, 1, rows - row)) {
      copy(
          fit == 0 ? array.select(0, row) : array.slice(0, row, Math.min(fit, rows - row)),
          chunk,
          out);
    }
  }

  private static void append(ByteBuffer bytes, Path out) throws IOException {
    long start = Files.size(out);
    while (bytes.hasRemaining()) {
      Uninterrupted.use(out, channel -> channel.write(bytes, start + bytes.position()), WRITE);
    }
  }
}
