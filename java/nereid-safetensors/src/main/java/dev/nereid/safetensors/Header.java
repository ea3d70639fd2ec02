package dev.nereid.safetensors;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.JsonWriter;
import com.google.gson.stream.MalformedJsonException;
import java.io.EOFException;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** What a file starts with: the length of a JSON object, and that object. The data follows. */
record Header(List<Entry> entries, Map<String, String> metadata) {
  static final String METADATA = "__metadata__";

  /** The format's own limit. */
  private static final long LONGEST = 100_000_000;

  /** An array, whose bytes are counted from the start of the data. */
  record Entry(String name, String dtype, long[] shape, long begin, long end) {}

  /** Reads the header of a whole file, and checks that it accounts for every byte. */
  static Header read(MemorySegment file) throws IOException {
    expectBytes(file, Long.BYTES);
    long length = file.get(JAVA_LONG_UNALIGNED, 0);
    if (length < 0 || length > LONGEST) {
      throw new IOException(
          "it is not in the safetensors format, or its header is over 100 MB;"
              + " is it a Git LFS pointer?");
    }
    long start = dataStart(file);
    expectBytes(file, start);
    Header header;
    try {
      header = parse(new String(file.asSlice(Long.BYTES, length).toArray(JAVA_BYTE), UTF_8));
    } catch (MalformedJsonException
        | EOFException
        | IllegalStateException
        | NumberFormatException e) {
      throw new IOException("its header is damaged: " + firstLine(e), e);
    }
    long end = start + header.dataBytes();
    expectBytes(file, end);
    if (file.byteSize() > end) {
      throw new IOException(
          "it is oversized: it has %d bytes, but its arrays end at %d"
              .formatted(file.byteSize(), end));
    }
    return header;
  }

  /** Gson goes on with a link to its manual. */
  static String firstLine(Exception fault) {
    return String.valueOf(fault.getMessage()).lines().findFirst().orElse("");
  }

  static long dataStart(MemorySegment file) {
    return Long.BYTES + file.get(JAVA_LONG_UNALIGNED, 0);
  }

  private static void expectBytes(MemorySegment file, long bytes) throws IOException {
    if (Long.compareUnsigned(file.byteSize(), bytes) < 0) {
      throw new IOException(
          "it is truncated: it has %d bytes and needs %s"
              .formatted(file.byteSize(), Long.toUnsignedString(bytes)));
    }
  }

  private static Header parse(String text) throws IOException {
    var header = new Header(new ArrayList<>(), new LinkedHashMap<>());
    var names = new HashSet<String>();
    var json = new JsonReader(new StringReader(text));
    json.setStrictness(Strictness.STRICT);
    json.beginObject();
    while (json.hasNext()) {
      String name = json.nextName();
      if (!names.add(name)) {
        throw new IOException("its header names " + name + " twice");
      } else if (!name.equals(METADATA)) {
        header.entries.add(entry(name, json));
      } else if (json.peek() == JsonToken.NULL) {
        json.nextNull();
      } else {
        json.beginObject();
        while (json.hasNext()) {
          header.metadata.put(json.nextName(), json.nextString());
        }
        json.endObject();
      }
    }
    json.endObject();
    // A strict reader refuses anything but spaces here.
    json.peek();
    header.entries.sort(Comparator.comparingLong(Entry::begin).thenComparingLong(Entry::end));
    return header;
  }

  private static Entry entry(String name, JsonReader json) throws IOException {
    String dtype = null;
    long[] shape = null;
    long[] range = {};
    json.beginObject();
    while (json.hasNext()) {
      switch (json.nextName()) {
        case "dtype" -> dtype = json.nextString();
        case "shape" -> shape = numbers(json);
        case "data_offsets" -> range = numbers(json);
        default -> json.skipValue();
      }
    }
    json.endObject();
    if (dtype == null
        || shape == null
        || Arrays.stream(shape).anyMatch(size -> size < 0)
        || range.length != 2
        || range[0] < 0
        || range[1] < range[0]) {
      throw new IOException("the header's entry for " + name + " is damaged");
    }
    long bytes = range[1] - range[0];
    Dtype type = Dtype.named(dtype).orElse(null);
    // In double, which cannot wrap around and is exact for every size that a file can have.
    if (type != null
        && Arrays.stream(shape).asDoubleStream().reduce(type.bytes, (a, b) -> a * b) != bytes) {
      throw new IOException(
          "%s has %d bytes, which do not match %s %s"
              .formatted(name, bytes, dtype, Arrays.toString(shape)));
    }
    return new Entry(name, dtype, shape, range[0], range[1]);
  }

  private static long[] numbers(JsonReader json) throws IOException {
    LongStream.Builder numbers = LongStream.builder();
    json.beginArray();
    while (json.hasNext()) {
      numbers.add(json.nextLong());
    }
    json.endArray();
    return numbers.build().toArray();
  }

  private long dataBytes() throws IOException {
    long end = 0;
    for (Entry entry : entries) {
      if (entry.begin != end) {
        throw new IOException(
            entry.name + (entry.begin < end ? " overlaps another array" : " follows a gap"));
      }
      end = entry.end;
    }
    return end;
  }

  /** Returns the bytes, padded so that the data is aligned. */
  byte[] encode() throws IOException {
    var text = new StringWriter();
    var json = new JsonWriter(text).beginObject().name(METADATA).beginObject();
    for (var pair : metadata.entrySet()) {
      json.name(pair.getKey()).value(pair.getValue());
    }
    json.endObject();
    for (Entry entry : entries) {
      json.name(entry.name).beginObject().name("dtype").value(entry.dtype);
      json.name("shape").jsonValue(Arrays.toString(entry.shape));
      json.name("data_offsets").beginArray().value(entry.begin).value(entry.end).endArray();
      json.endObject();
    }
    json.endObject();
    ByteBuffer bytes = UTF_8.newEncoder().encode(CharBuffer.wrap(text.toString()));
    byte[] padding = " ".repeat(-bytes.limit() & 7).getBytes(UTF_8);
    int length = bytes.limit() + padding.length;
    if (length > LONGEST) {
      throw new IOException("its header would be over 100 MB");
    }
    return ByteBuffer.allocate(Long.BYTES + length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putLong(length)
        .put(bytes)
        .put(padding)
        .array();
  }
}
