package dev.nereid.acceptance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import dev.nereid.kernels.Kernels;
import dev.nereid.safetensors.Safetensors;
import dev.nereid.spark.BatchKernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Users can rely on each line of the records in {@code tests/compatibility}. */
class CompatibilityTest {
  private static final Path RECORDS = Project.ROOT.resolve("tests/compatibility");
  private static final Path DIST = Project.ROOT.resolve("build/dist");
  private static final Path HEADER = DIST.resolve("include/nereid/nereid.h");

  @Test
  void theJavaApiIsAsRecorded() throws Exception {
    check(
        "java-api.txt",
        JavaApi.ofJarsWith(
            Device.class, OnDevices.class, Kernels.class, Safetensors.class, BatchKernel.class));
  }

  @Test
  void theNativeAbiIsAsRecorded() throws IOException {
    check("c-abi.txt", NativeAbi.declaredIn(HEADER));
  }

  @Test
  void theCommandLineIsAsRecorded() throws IOException {
    check("command-line.txt", CommandFlags.of(DIST.resolve("bin/nereid")));
  }

  @Test
  void theLibraryExportsItsHeaderAndNoMore() throws IOException {
    List<String> declared =
        NativeAbi.declaredIn(HEADER).stream()
            .filter(line -> line.startsWith("function "))
            .map(line -> line.split("[ :]")[1])
            .sorted()
            .toList();
    assertEquals(declared, NativeAbi.exportedBy(DIST.resolve("lib/libnereid.so")));
  }

  @Test
  void eachKindOfChangeToTheHeaderIsSeen(@TempDir Path folder) throws IOException {
    List<String> before = NativeAbi.declaredIn(HEADER);
    String[][] edits = {
      {"NEREID_STAGE_ASM = 3", "NEREID_STAGE_ASM = 9", "NEREID_STAGE_ASM"},
      {"uint32_t warps;", "uint32_t first; uint32_t warps;", "nereid_kernel_options.warps"},
      {"size_t index);", "uint32_t index);", "nereid_kernel_compilation"},
      {"nereid_device_trim", "nereid_device_shrink", "nereid_device_trim"}
    };
    for (String[] edit : edits) {
      String text = Files.readString(HEADER).replace(edit[0], edit[1]);
      List<String> after = NativeAbi.declaredIn(Files.writeString(folder.resolve("a.h"), text));
      String message =
          assertThrows(AssertionError.class, () -> assertKept(before, after)).getMessage();
      assertTrue(message.contains(edit[2]), message);
    }
  }

  /** An addition fails too until it is recorded, or nothing would notice its later removal. */
  private static void check(String name, List<String> current) throws IOException {
    Path record = RECORDS.resolve(name);
    Path found = Files.createDirectories(Project.ROOT.resolve("build/compatibility")).resolve(name);
    Files.write(found, current);
    List<String> recorded = Files.readAllLines(record);
    assertKept(recorded, current);
    String added = missing(current, recorded);
    if (!added.isEmpty()) {
      fail("these are new:\n%sIf users need them, run: cp %s %s".formatted(added, found, record));
    }
  }

  private static void assertKept(List<String> recorded, List<String> current) {
    String lost = missing(recorded, current);
    if (!lost.isEmpty()) {
      fail("users rely on these, which were removed or changed:\n" + lost);
    }
  }

  private static String missing(List<String> lines, List<String> from) {
    return lines.stream()
        .filter(line -> !from.contains(line))
        .map(line -> "  " + line + "\n")
        .collect(Collectors.joining());
  }
}
