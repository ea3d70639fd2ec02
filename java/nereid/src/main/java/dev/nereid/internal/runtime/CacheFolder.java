package dev.nereid.internal.runtime;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;

/** Where Nereid keeps what it can make again. The native library uses the same folder. */
public final class CacheFolder {
  private static final int WRITABLE_BY_OTHERS = 0b000_010_010;
  private static final int STICKY = 0b1_000_000_000;

  private CacheFolder() {}

  /**
   * Returns the folder, which need not exist.
   *
   * @throws IOException if the locale's character set cannot spell its name
   */
  public static Path path() throws IOException {
    try {
      return fromEnvironment();
    } catch (InvalidPathException e) {
      throw new IOException("the locale cannot spell the cache folder " + e.getInput(), e);
    }
  }

  private static Path fromEnvironment() {
    String named = System.getenv("NEREID_CACHE");
    if (named != null && !named.isEmpty()) {
      return Path.of(named).toAbsolutePath();
    }
    String base = System.getenv("XDG_CACHE_HOME");
    if (base != null && base.startsWith("/")) {
      return Path.of(base, "nereid");
    }
    String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
    return Path.of(home, ".cache", "nereid").toAbsolutePath();
  }

  /** Creates a folder if need be, and returns its real path if no other user can change it. */
  public static Path createPrivate(Path folder) throws IOException {
    var owner = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    return requirePrivate(Files.createDirectories(folder, owner));
  }

  /** Whoever can write to any folder above a file can replace it, unless that folder is sticky. */
  public static Path requirePrivate(Path path) throws IOException {
    Path real = path.toRealPath();
    int user = (Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
    for (Path part = real; part != null; part = part.getParent()) {
      int owner = (Integer) Files.getAttribute(part, "unix:uid");
      int mode = (Integer) Files.getAttribute(part, "unix:mode");
      boolean shared =
          (mode & WRITABLE_BY_OTHERS) != 0 && (part.equals(real) || (mode & STICKY) == 0);
      if (shared || owner != user && owner != 0) {
        throw new IOException("another user can change " + part);
      }
    }
    return real;
  }

  /** Another process may be reading the file, so it appears whole or not at all. */
  public static void write(Path file, InputStream contents) throws IOException {
    Path partial = Files.createTempFile(file.getParent(), "partial-", "");
    try {
      try (var out = Files.newOutputStream(partial)) {
        contents.transferTo(out);
      }
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  static void write(Path file, byte[] contents) throws IOException {
    write(file, new ByteArrayInputStream(contents));
  }
}
