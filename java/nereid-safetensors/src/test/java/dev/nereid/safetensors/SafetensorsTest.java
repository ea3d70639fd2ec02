package dev.nereid.safetensors;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.NereidException;
import dev.nereid.junit.OnDevices;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SafetensorsTest {
  @TempDir Path folder;

  private Path file() {
    return folder.resolve(Safetensors.FILE);
  }

  /** Writes a file by hand, with ' for each quotation mark. */
  private Path made(String header, byte... data) throws IOException {
    byte[] text = header.replace('\'', '"').getBytes(UTF_8);
    var bytes = ByteBuffer.allocate(8 + text.length + data.length).order(ByteOrder.LITTLE_ENDIAN);
    return Files.write(file(), bytes.putLong(text.length).put(text).put(data).array());
  }

  private static DeviceArray counting(Device device, int... shape) {
    int length = IntStream.of(shape).reduce(1, (a, b) -> a * b);
    return DeviceArray.of(device.upload(IntStream.range(0, length).toArray()), shape);
  }

  private static void assertRefused(Executable call, String... parts) {
    String message = assertThrows(NereidException.class, call).getMessage();
    for (String part : parts) {
      assertTrue(message.contains(part), message);
    }
  }

  @OnDevices("cpu")
  void anInterruptStopsNeitherWritingNorReading(Device device) {
    int[] back = new int[6];
    Thread.currentThread().interrupt();
    try {
      Safetensors.writeShards(
          folder, Map.of("a", counting(device, 2), "b", counting(device, 2, 3)), 8);
      try (var read = Safetensors.open(folder)) {
        read.get("b").upload(device).copyTo(back);
      }
    } finally {
      assertTrue(Thread.interrupted());
    }
    assertArrayEquals(new int[] {0, 1, 2, 3, 4, 5}, back);
  }

  @OnDevices({"cuda", "cpu", "interpreter"})
  void everyTypeComesBack(Device device) {
    var arrays = new HashMap<String, DeviceArray>();
    var bytes = new HashMap<String, byte[]>();
    var random = new Random(1);
    for (Dtype type : Dtype.values()) {
      String name = "\"é🙂\n" + type;
      byte[] data = new byte[15 * type.bytes];
      for (int i = 0; i < data.length; i++) {
        data[i] = (byte) random.nextInt(type == Dtype.BOOL ? 2 : 256);
      }
      bytes.put(name, data);
      arrays.put(name, DeviceArray.of(device.upload(data).as(type.element), 3, 5));
    }
    arrays.put("single", counting(device));
    arrays.put("empty", counting(device, 2, 0));
    Safetensors.write(file(), arrays, Map.of("step", "7"));
    try (var read = Safetensors.open(folder)) {
      assertEquals(arrays.keySet(), read.names());
      assertEquals(Map.of("format", "pt", "step", "7"), read.metadata());
      arrays.forEach((name, array) -> assertEquals("" + array, "" + read.get(name).upload(device)));
      bytes.forEach(
          (name, data) -> {
            MemorySegment back = Arena.ofAuto().allocate(data.length, 8);
            read.get(name).upload(device).copyTo(back);
            assertArrayEquals(data, back.toArray(JAVA_BYTE), name);
            assertEquals(0, read.get(name).segment().address() % (data.length / 15), name);
          });
    }
  }

  @OnDevices({"cuda", "cpu"})
  void aLargeViewIsWrittenInParts(Device device) {
    int n = 4_300_000;
    Safetensors.write(file(), Map.of("rows", counting(device, 2, n + 1).slice(1, 1, n)));
    int[] host = new int[2 * n];
    try (var read = Safetensors.open(file())) {
      read.get("rows").upload(device).copyTo(host);
    }
    assertArrayEquals(IntStream.range(0, 2 * n).map(i -> i + 1 + i / n).toArray(), host);
  }

  @Test
  void noArrayPassesThroughTheHeap() throws ReflectiveOperationException {
    try (Device device = Device.open("cpu")) {
      long taken = 0;
      // The first round loads the classes.
      for (int bytes : new int[] {8, 8 << 20}) {
        long before = allocatedBytes();
        Safetensors.write(file(), Map.of("a", device.allocateArray(byte.class, bytes)));
        try (var read = Safetensors.open(file())) {
          assertEquals(bytes, read.get("a").upload(device).length());
        }
        taken = allocatedBytes() - before;
      }
      assertTrue(taken < 1 << 20, taken + " bytes");
    }
  }

  /** By reflection, since the module does not read {@code jdk.management}. */
  private static long allocatedBytes() throws ReflectiveOperationException {
    return (Long)
        Class.forName("com.sun.management.ThreadMXBean")
            .getMethod("getCurrentThreadAllocatedBytes")
            .invoke(ManagementFactory.getThreadMXBean());
  }

  @OnDevices({"cuda", "cpu"})
  void readsUnalignedUnsignedAndUnknownArrays(Device device) throws IOException {
    made(
        "{'u':{'dtype':'U8','shape':[1],'data_offsets':[0,1]},"
            + "'f':{'dtype':'F32','shape':[1],'data_offsets':[1,5]},"
            + "'g':{'dtype':'F4','shape':[2],'data_offsets':[5,6]}}",
        new byte[] {-56, 0, 0, -64, 63, 9});
    var read = Safetensors.open(file());
    assertTrue(read.get("f").segment().address() % 4 != 0);
    assertEquals(1.5f, read.get("f").upload(device).getFloat(0));
    assertRefused(() -> read.get("u").upload(device), "u is U8", "signed()");
    assertEquals(-56, read.get("u").signed().upload(device).getByte(0));
    assertRefused(() -> read.get("g").upload(device), "g is F4");
    assertRefused(() -> read.get("h"), file() + " has no array h");
    read.close();
    read.close();
    assertRefused(() -> read.get("f").upload(device), "closed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'a':{'dtype':'I16','shape':[2],'data_offsets':[0,4]}} | 3 | truncated: it has 65 bytes and needs 66
          {'a':{'dtype':'I16','shape':[2],'data_offsets':[0,4]}} | 5 | oversized: it has 67 bytes
          {'a':{'dtype':'I32','shape':[2],'data_offsets':[0,4]}} | 4 | a has 4 bytes, which do not match I32 [2]
          {'a':{'dtype':'I8','shape':[4294967296,4294967296],'data_offsets':[0,0]}} | 0 | do not match
          {'a':{'dtype':'I8','shape':[-2,-2],'data_offsets':[0,4]}} | 4 | entry for a is damaged
          {'a':{'dtype':'I8','shape':[2.5],'data_offsets':[0,2]}} | 2 | header is damaged
          {'a':{'dtype':'I8','shape':[2]}} | 2 | entry for a is damaged
          {'a':{'dtype':'I8','shape':[2],'data_offsets':[1,3]}} | 3 | a follows a gap
          {'a':{'dtype':'X','shape':[],'data_offsets':[0,9223372036854775807]}} | 0 | truncated
          {'a':{'dtype':'X','shape':[],'data_offsets':[0,2]},'b':{'dtype':'X','shape':[],'data_offsets':[1,3]}} | 3 | b overlaps
          {'a':{'dtype':'X','shape':[],'data_offsets':[0,2]},'a':{}} | 2 | names a twice
          {'a':null} | 0 | header is damaged
          {'a': | 0 | header is damaged
          {}{} | 0 | header is damaged
          """)
  void aFaultIsNamed(String header, int bytes, String fault) throws IOException {
    made(header, new byte[bytes]);
    assertRefused(() -> Safetensors.open(folder), file().toString(), fault);
  }

  @Test
  void otherFilesAreRefused() throws IOException {
    assertRefused(() -> Safetensors.open(folder), file().toString(), "no such file");
    Files.writeString(file(), "");
    assertRefused(() -> Safetensors.open(folder), "truncated");
    Files.writeString(file(), "version https://git-lfs.github.com/spec/v1\n");
    assertRefused(() -> Safetensors.open(folder), "Git LFS");
  }

  @OnDevices("cpu")
  void shardsAreCheckedAgainstTheirIndex(Device device) throws IOException {
    var arrays =
        Map.of("a", counting(device, 2), "b", counting(device, 2), "c", counting(device, 3, 3));
    Safetensors.writeShards(folder, arrays, 16);
    Path index = folder.resolve(Safetensors.INDEX);
    String second = "model-00002-of-00002.safetensors";
    assertEquals(List.of("model-00001-of-00002.safetensors", second), Safetensors.shards(index));
    try (var read = Safetensors.open(folder)) {
      assertEquals(arrays.keySet(), read.names());
      assertEquals(7, read.get("c").upload(device).getInt(2, 1));
    }
    assertRefused(() -> Safetensors.writeShards(folder, arrays, 16), "holds a checkpoint already");

    String text = Files.readString(index);
    Files.writeString(index, text.replace("\"c\"", "\"d\""));
    assertRefused(() -> Safetensors.open(folder), second, "holds c");
    Files.writeString(index, text.replace("\"c\"", "\"d\": \"" + second + "\", \"c\""));
    assertRefused(() -> Safetensors.open(folder), second, "lacks d");
    Files.writeString(index, text.replace(second, "../" + second));
    assertRefused(() -> Safetensors.open(folder), "not a file beside the index");
    Files.writeString(index, text.substring(0, 60));
    assertRefused(() -> Safetensors.open(folder), index.toString(), "damaged");
    Files.writeString(index, text);
    Files.delete(folder.resolve(second));
    assertRefused(() -> Safetensors.open(folder), second, "no such file");
  }

  @OnDevices("cpu")
  void aFileIsReplacedWholeOrNotAtAll(Device device) throws IOException {
    Safetensors.write(file(), Map.of("a", counting(device, 2, 3)));
    Files.setPosixFilePermissions(file(), PosixFilePermissions.fromString("rw-r-----"));
    DeviceArray closed = counting(device, 2);
    closed.close();
    assertRefused(() -> Safetensors.write(file(), Map.of("a", closed)), "closed");
    assertArrayEquals(new String[] {Safetensors.FILE}, folder.toFile().list());
    try (var old = Safetensors.open(file())) {
      Safetensors.write(file(), Map.of("a", old.get("a").upload(device).transposed()));
      assertEquals(1, old.get("a").upload(device).getInt(0, 1));
    }
    try (var fresh = Safetensors.open(file())) {
      assertEquals(3, fresh.get("a").upload(device).getInt(0, 1));
    }
    assertEquals("rw-r-----", PosixFilePermissions.toString(Files.getPosixFilePermissions(file())));
  }
}
