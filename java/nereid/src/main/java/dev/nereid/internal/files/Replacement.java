package dev.nereid.internal.files;

import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;

/** Writes a file whole or not at all, and opens it to nobody whom the old one was closed to. */
public final class Replacement {
  private Replacement() {}

  /** What a file is to hold. */
  @FunctionalInterface
  public interface Contents {
    /** Writes it all to a file that is absent or empty. */
    void writeTo(Path partial) throws IOException;
  }

  /** Creates or replaces a file, or the one that a link leads to. */
  public static void write(Path file, Contents contents) throws IOException {
    boolean exists = Files.exists(file);
    if (exists && !Files.isRegularFile(file)) {
      throw new IOException("it is no regular file");
    }
    Path target = exists ? file.toRealPath() : file;
    var old = exists ? Files.getFileAttributeView(target, PosixFileAttributeView.class) : null;
    Path partial = target.resolveSibling(UUID.randomUUID() + ".part");
    try {
      if (old != null) {
        var ownerOnly = PosixFilePermissions.fromString("rw-------");
        Files.createFile(partial, PosixFilePermissions.asFileAttribute(ownerOnly));
      }
      contents.writeTo(partial);
      forceToDisk(partial);
      if (old != null) {
        inherit(old.readAttributes(), partial);
      }
      Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /** Otherwise a crash could keep the new name and lose what it names. */
  private static void forceToDisk(Path file) throws IOException {
    if (file.getFileSystem() == FileSystems.getDefault()) {
      // An interrupt would close any other kind of channel.
      try (var channel = AsynchronousFileChannel.open(file, WRITE)) {
        channel.force(false);
      }
    }
  }

  private static void inherit(PosixFileAttributes old, Path file) throws IOException {
    var view = Files.getFileAttributeView(file, PosixFileAttributeView.class);
    String permissions = PosixFilePermissions.toString(old.permissions());
    try {
      view.setGroup(old.group());
    } catch (FileSystemException _) {
      // The writer is not in that group, so the file has another, which gets what everybody gets.
      permissions = permissions.substring(0, 3) + permissions.substring(6).repeat(2);
    }
    var wanted = PosixFilePermissions.fromString(permissions);
    if (!wanted.equals(view.readAttributes().permissions())) {
      view.setPermissions(wanted);
    }
    try {
      view.setOwner(old.owner());
    } catch (FileSystemException _) {
      // Only the superuser may give a file away.
    }
  }
}
