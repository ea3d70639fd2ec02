package dev.nereid.runtime;

import static dev.nereid.runtime.Failures.assertSays;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.nereid.Device;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where the jar's native library is unpacked. */
class LibraryFileTest {
  private static Path jar;

  @BeforeAll
  static void pack(@TempDir Path folder) throws IOException {
    jar = folder.resolve("a \"b\" 100% c.jar");
    try (var zip = new ZipOutputStream(Files.newOutputStream(jar))) {
      zip.setLevel(Deflater.NO_COMPRESSION);
      zip.putNextEntry(new ZipEntry("dev/nereid/native/linux-x86_64/libnereid.so"));
      Files.copy(ChildJvm.library(), zip);
    }
  }

  /** Launches with the interrupt flag set, which would close a channel that was being written. */
  static void launchAndPrintLibrary() throws IOException {
    Thread.currentThread().interrupt();
    try (Device device = Device.open("cpu")) {
      float[] y = {1};
      Saxpy.launch(device.queue(), y, y, 2, 1);
      assertEquals(3, y[0]);
    }
    assertEquals(true, Thread.interrupted());
    for (String mapping : Files.readAllLines(Path.of("/proc/self/maps"))) {
      if (mapping.endsWith("libnereid.so")) {
        System.out.print(mapping.substring(mapping.indexOf('/')));
        return;
      }
    }
  }

  private static Path loadedBy(ChildJvm jvm) throws Exception {
    return Path.of(jvm.call(LibraryFileTest.class, "launchAndPrintLibrary"));
  }

  @Test
  void itIsUnpackedOnceAndAgainAfterDamage(@TempDir Path folder) throws Exception {
    Path versions = folder.toRealPath().resolve("cache/native");
    for (int age = 0; age < 3; age++) {
      Path old = Files.createDirectories(versions.resolve("old" + age));
      Files.createFile(old.resolve("libnereid.so"));
      Files.setLastModifiedTime(old, FileTime.fromMillis(10_000 - 1000 * age));
    }
    ChildJvm jvm = new ChildJvm(folder).withLibraryIn(jar);
    Path file = loadedBy(jvm);
    assertEquals(versions, file.getParent().getParent());
    assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
    assertFalse(Files.exists(versions.resolve("old2")));

    Object changed = Files.getAttribute(file, "unix:ctime");
    assertEquals(changed, Files.getAttribute(loadedBy(jvm), "unix:ctime"));
    try (var damaged = new RandomAccessFile(file.toFile(), "rw")) {
      damaged.write(new byte[4096]);
    }
    Path leftover = Files.createFile(file.resolveSibling("partial-1"));
    assertEquals(-1, Files.mismatch(ChildJvm.library(), loadedBy(jvm)));
    assertFalse(Files.exists(leftover));
  }

  @Test
  void withNowhereToUnpackTheRemedyIsNamed(@TempDir Path folder) throws Exception {
    Path file = Files.createFile(folder.resolve("cache"));
    ChildJvm jvm = new ChildJvm(folder).withLibraryIn(jar).withOptions("-Djava.io.tmpdir=" + file);
    assertSays(
        jvm.call(MisuseTest.class, "printWhyTheCpuDoesNotOpen"), "cannot unpack", "NEREID_CACHE");
  }

  /** Through the link the folder can be written but not loaded from, as under {@code noexec}. */
  @ParameterizedTest
  @ValueSource(strings = {"josé", "link"})
  void aCacheThatTheLocaleCannotSpellIsNotUsed(String name, @TempDir Path folder) throws Exception {
    assumeTrue("UTF-8".equals(System.getProperty("sun.jnu.encoding")), "this JVM cannot either");
    Files.createSymbolicLink(folder.resolve("link"), Files.createDirectory(folder.resolve("josé")));
    Path temporary = Files.createDirectory(folder.resolve("temporary"));
    ChildJvm jvm =
        new ChildJvm(folder)
            .withLibraryIn(jar)
            .withOptions("-Djava.io.tmpdir=" + temporary)
            .withVariable("LC_ALL", "C")
            .withVariable("NEREID_CACHE", folder.resolve(name).toString());
    assertSays(loadedBy(jvm).toString(), "/temporary/");
  }

  @Test
  void aCacheThatOthersCanChangeIsNotUsed(@TempDir Path folder) throws Exception {
    Path cache = Files.createDirectory(folder.resolve("cache"));
    Files.setPosixFilePermissions(cache, PosixFilePermissions.fromString("rwxrwxrwx"));
    Path temporary = Files.createDirectory(folder.resolve("temporary"));
    Path file =
        loadedBy(
            new ChildJvm(folder).withLibraryIn(jar).withOptions("-Djava.io.tmpdir=" + temporary));
    assertSays(file.toString(), "/temporary/");
    assertFalse(Files.exists(file));
  }
}
