package dev.nereid;

import static dev.nereid.Triton.*;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.junit.OnDevices;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** NIO buffers, mapped files and {@code .npy} files as the arguments of kernels. */
class HostDataTest {
  private static final Kernel TWICE = Kernel.of(HostDataTest.class, "twice");

  @TempDir Path folder;

  @CodeReflection
  static void twice(Ptr from, Ptr to, int n) {
    to.shaped(n).tiled(8).store(from.shaped(n).tiled(8).load(0).mul(2), 0);
  }

  private static void assertFails(Executable action, String part) {
    String message = assertThrows(NereidException.class, action).getMessage();
    assertTrue(message.contains(part), message);
  }

  @OnDevices
  void aBufferCountsFromItsPositionToItsLimit(Device device) {
    FloatBuffer from = FloatBuffer.wrap(new float[] {1, 2, 3, 4}).position(1).limit(3);
    ByteBuffer to = ByteBuffer.allocateDirect(13).order(LITTLE_ENDIAN).position(1);
    device.launch(TWICE, Grid.of(1), from.asReadOnlyBuffer(), View.of(to, float.class), 2);
    assertArrayEquals(
        new float[] {4, 6, 0}, new float[] {to.getFloat(), to.getFloat(), to.getFloat()});
    assertFails(() -> device.launch(TWICE, Grid.of(1), from, new float[3], 3), "out of bounds");
    assertFails(
        () -> device.launch(TWICE, Grid.of(1), from, from.asReadOnlyBuffer(), 2), "read-only");
  }

  @Test
  void aBufferOfTheWrongOrderOrSizeIsRefused() {
    assertFails(() -> View.of(ByteBuffer.allocate(8), float.class), "LITTLE_ENDIAN");
    assertFails(() -> View.of(ByteBuffer.allocate(8).asIntBuffer(), int.class), "big-endian");
    assertFails(() -> View.of(FloatBuffer.allocate(2), double.class), "cannot hold double");
    assertEquals(8, View.of(ByteBuffer.allocate(8), Float8E4M3.class).length());
  }

  @OnDevices
  void aKernelChangesAMappedFileInPlace(Device device) {
    Path file = folder.resolve("ünï 100%.npy");
    NpyArray.write(file, new float[] {1, 2, 3, 4, 5, 6}, 2, 3);
    try (Arena arena = Arena.ofConfined()) {
      View mapped = NpyArray.map(file, MapMode.READ_WRITE, arena).view();
      device.launch(TWICE, Grid.of(1), mapped, mapped, 5);
    }
    NpyArray array = NpyArray.read(file);
    assertArrayEquals(new long[] {2, 3}, array.shape());
    assertArrayEquals(
        new float[] {2, 4, 6, 8, 10, 6}, array.segment().toArray(JAVA_FLOAT_UNALIGNED));
  }

  private Path file(int version, String header, int... data) throws IOException {
    var bytes = ByteBuffer.allocate(512).order(LITTLE_ENDIAN);
    bytes.put("\u0093NUMPY".getBytes(ISO_8859_1)).putShort((short) version);
    bytes.putShort((short) header.length()).put(new byte[version == 1 ? 0 : 2]);
    bytes.put(header.getBytes(ISO_8859_1));
    for (int part : data) {
      bytes.put((byte) part);
    }
    byte[] content = new byte[bytes.flip().remaining()];
    bytes.get(content);
    return Files.write(folder.resolve("a.npy"), content);
  }

  private static String header(String type, boolean fortran, String shape) {
    return "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n"
        .formatted(type, fortran ? "True" : "False", shape);
  }

  @Test
  void transposedAndBigEndianFilesAreConverted() throws IOException {
    Path file = file(2, header("'>u2'", true, "(2, 3)"), 0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0);
    assertArrayEquals(
        new short[] {1, 2, 3, 4, 5, 256},
        NpyArray.read(file).segment().toArray(JAVA_SHORT_UNALIGNED));
    assertFails(() -> NpyArray.map(file, MapMode.READ_ONLY, Arena.ofAuto()), "NpyArray.read");
  }

  @Test
  void singleValuesAndEmptyArraysAreRead() throws IOException {
    assertEquals(
        "boolean array of shape []",
        NpyArray.read(file(1, header("'|b1'", false, "()"), 1)).toString());
    assertEquals(
        "Float16 array of shape [0, 3]",
        NpyArray.read(file(3, header("'<f2'", false, "(0, 3)"))).toString());
  }

  @Test
  void aBadFileIsNamedWithItsFault() throws IOException {
    assertFails(() -> NpyArray.read(folder.resolve("absent.npy")), "NoSuchFile");
    assertFails(() -> NpyArray.read(Files.writeString(folder.resolve("e"), "")), "no .npy file");
    assertFails(() -> NpyArray.read(Files.writeString(folder.resolve("z"), "PK")), ".npz");
    assertFails(() -> NpyArray.read(file(4, "")), "version 4");
    assertFails(() -> NpyArray.read(file(1, "{}")), "no valid descr");
    assertFails(() -> NpyArray.read(file(1, header("'<f4'", false, "(2,)"), 0)), "7 bytes");
    assertFails(() -> NpyArray.read(file(1, header("'<c8'", false, "(2,)"))), "<c8");
    assertFails(() -> NpyArray.read(file(1, header("[('a', '<f4')]", false, "()"))), "records");
    byte[] longHeader = {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y', 2, 0, 0, 0, 0, 1};
    assertFails(
        () -> NpyArray.read(Files.write(folder.resolve("h"), longHeader)), "claims 16777216");
    String huge = "(4294967296, 4294967296)";
    assertFails(() -> NpyArray.read(file(1, header("'<f4'", false, huge))), "too large");
  }

  @Test
  void unsignedElementsKeepTheirValuesOrAreRefused() throws IOException {
    assertEquals(
        byte.class, NpyArray.read(file(1, header("'|u1'", false, "(1,)"), 127)).view().element());
    NpyArray bytes = NpyArray.read(file(1, header("'|u1'", false, "(2,)"), 1, 200));
    assertFails(bytes::view, "element 1 of " + folder.resolve("a.npy"));
    assertFails(bytes::view, "widened()");
    assertEquals(short.class, bytes.widened().view().element());
    assertArrayEquals(
        new short[] {1, 200}, bytes.widened().segment().toArray(JAVA_SHORT_UNALIGNED));
    NpyArray ints = NpyArray.read(file(1, header("'>u4'", false, "()"), 255, 0, 0, 1));
    assertFails(ints::view, "unsigned int");
    assertEquals(0xFF00_0001L, ints.widened().segment().get(JAVA_LONG_UNALIGNED, 0));
    Path longs = file(1, header("'<u8'", false, "()"), 0, 0, 0, 0, 0, 0, 0, 128);
    assertFails(
        NpyArray.map(longs, MapMode.READ_ONLY, Arena.ofAuto()).widened()::view, "long.class");
  }

  @Test
  void writingBackKeepsTheShapeAndThePermissions() throws IOException {
    Path file = file(1, header("'|i1'", false, "()"), 5);
    for (String permissions : List.of("rw-------", "rw-rw-rw-", "r--r-----")) {
      Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(permissions));
      NpyArray array = NpyArray.read(file);
      NpyArray.write(file, array.view(), array.shape());
      assertArrayEquals(new long[0], NpyArray.read(file).shape());
      assertEquals(permissions, PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
    }
    NpyArray.write(file, new byte[1]);
    assertArrayEquals(new long[] {1}, NpyArray.read(file).shape());
  }

  @Test
  void interruptsNeitherStopACallNorAreLost() throws Exception {
    Path file = folder.resolve("a.npy");
    var calls =
        new FutureTask<Void>(
            () -> {
              for (int i = 0; i < 50; i++) {
                Thread.currentThread().interrupt();
                NpyArray.write(file, new int[1000]);
                assertEquals(1000, NpyArray.read(file).view().length());
                try (Arena arena = Arena.ofConfined()) {
                  assertEquals(1000, NpyArray.map(file, MapMode.READ_ONLY, arena).view().length());
                }
                assertTrue(Thread.interrupted());
              }
            },
            null);
    Thread caller = Thread.ofPlatform().start(calls);
    while (!caller.join(Duration.ofMillis(1))) {
      caller.interrupt();
    }
    calls.get();
  }

  @Test
  void aRefusedWriteKeepsTheOldFile() {
    Path file = folder.resolve("kept.npy");
    NpyArray.write(file, View.of(new short[3], BFloat16.class));
    assertFails(
        () -> NpyArray.write(file, new int[5], 2, 3), "5 elements do not have shape [2, 3]");
    assertFails(() -> NpyArray.write(file.resolve("inside.npy"), new int[1]), "cannot write");
    assertEquals("unsigned short array of shape [3]", NpyArray.read(file).toString());
  }
}
