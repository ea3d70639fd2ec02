package dev.nereid.internal.files;

import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.OpenOption;
import java.nio.file.Path;

/** Uses a file's channel although the thread is interrupted, which would close it. */
public final class Uninterrupted {
  /** What is done with the channel. After an interrupt, it is done again with a new one. */
  public interface Use<T> {
    T apply(FileChannel channel) throws IOException;
  }

  private Uninterrupted() {}

  /** Runs on the caller's thread, which may own the arena that a mapping needs. */
  public static <T> T use(Path file, Use<T> use, OpenOption... options) throws IOException {
    boolean interrupted = false;
    try {
      while (true) {
        interrupted |= Thread.interrupted();
        try (FileChannel channel = FileChannel.open(file, options)) {
          return use.apply(channel);
        } catch (ClosedByInterruptException _) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
