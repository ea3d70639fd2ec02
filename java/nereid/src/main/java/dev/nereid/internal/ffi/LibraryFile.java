package dev.nereid.internal.ffi;

import dev.nereid.NereidException;
import dev.nereid.internal.runtime.CacheFolder;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.net.JarURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.jar.JarEntry;

/** Finds the native library, unpacking it from the jar the first time. */
final class LibraryFile {
  private static final String NAME = "libnereid.so";
  private static final String RESOURCE = "/dev/nereid/native/linux-x86_64/" + NAME;

  /** Any write changes a file's time, so this shows damage without reading 100 MB at each start. */
  private static final FileTime UNTOUCHED = FileTime.fromMillis(1_000_000_000_000L);

  private static final int KEPT_VERSIONS = 3;

  private LibraryFile() {}

  /** Tells whether the library is made for this operating system and processor. */
  static boolean runsHere() {
    return "Linux amd64".equals(platform());
  }

  private static String platform() {
    return String.join(" ", System.getProperty("os.name"), System.getProperty("os.arch"));
  }

  static Path locate() throws IOException {
    String named = System.getProperty("nereid.library");
    if (named != null) {
      return Path.of(named).toAbsolutePath();
    }
    if (!runsHere()) {
      throw new NereidException(
          "only the interpreter device works on " + platform() + "; the others need x86-64 Linux");
    }
    URL resource = LibraryFile.class.getResource(RESOURCE);
    if (resource == null) {
      throw new NereidException(
          "this build of Nereid does not carry libnereid.so; name it with -Dnereid.library=FILE");
    }
    return unpack(resource);
  }

  /** Unpacks into the cache if the library can run there, and otherwise for this process only. */
  private static Path unpack(URL resource) throws IOException {
    IOException cacheFailure = null;
    if (resource.openConnection() instanceof JarURLConnection jar) {
      try {
        return requireLoadable(unpackOnce(resource, jar.getJarEntry(), CacheFolder.path()));
      } catch (IOException e) {
        cacheFailure = e;
      }
    }
    try {
      Path folder = Files.createTempDirectory("nereid");
      folder.toFile().deleteOnExit();
      Path file = CacheFolder.requirePrivate(folder).resolve(NAME);
      file.toFile().deleteOnExit();
      write(resource, file);
      return file;
    } catch (IOException e) {
      if (cacheFailure != null) {
        e.addSuppressed(cacheFailure);
      }
      throw e;
    }
  }

  /** Only loading shows that the file system allows execution, and that the name can be spelt. */
  private static Path requireLoadable(Path file) throws IOException {
    try {
      SymbolLookup.libraryLookup(file, Arena.global());
      return file;
    } catch (IllegalArgumentException e) {
      throw new IOException("cannot load " + file, e);
    }
  }

  private static Path unpackOnce(URL resource, JarEntry entry, Path cache) throws IOException {
    String version = Long.toHexString(entry.getCrc()).concat(Long.toHexString(entry.getSize()));
    Path folder = CacheFolder.createPrivate(cache.resolve("native").resolve(version));
    Path file = folder.resolve(NAME);
    if (!isIntact(file, entry)) {
      try {
        write(resource, file);
      } catch (NoSuchFileException _) {
        // Another process finished first, and took this one's partial file for a leftover.
        return CacheFolder.requirePrivate(file);
      }
      Files.setLastModifiedTime(file, UNTOUCHED);
      removeLeftovers(folder.toFile());
      removeOldVersions(folder.getParent().toFile());
    }
    return CacheFolder.requirePrivate(file);
  }

  private static boolean isIntact(Path file, JarEntry entry) throws IOException {
    return Files.isRegularFile(file)
        && Files.size(file) == entry.getSize()
        && Files.getLastModifiedTime(file).equals(UNTOUCHED);
  }

  /** A process that was killed while unpacking leaves a file of up to the library's size. */
  private static void removeLeftovers(File folder) {
    for (File file : filesIn(folder)) {
      if (!NAME.equals(file.getName())) {
        file.delete();
      }
    }
  }

  /** A process that has one loaded is not disturbed. */
  private static void removeOldVersions(File versions) {
    List<File> folders = new ArrayList<>(filesIn(versions));
    var times = new HashMap<File, Long>();
    folders.sort(
        Comparator.comparing(folder -> -times.computeIfAbsent(folder, File::lastModified)));
    for (File folder : folders.subList(Math.min(KEPT_VERSIONS, folders.size()), folders.size())) {
      filesIn(folder).forEach(File::delete);
      folder.delete();
    }
  }

  private static List<File> filesIn(File folder) {
    File[] files = folder.listFiles();
    return files == null ? List.of() : List.of(files);
  }

  private static void write(URL resource, Path file) throws IOException {
    try (InputStream contents = resource.openStream()) {
      CacheFolder.write(file, contents);
    }
  }
}
