package dev.nereid.internal.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * The results of tuning, on disk: a file for each question, with the format's version, the winner's
 * index, and a hash that ties both to the winner's code. A file that cannot be read or written only
 * costs a search.
 */
public final class Winners {
  private static final String FORMAT = "nereid tuning 1";
  private static final int MOST_FILES = 4096;

  private Winners() {}

  /** Returns the index of the winner among some candidates, or -1 if its code has changed since. */
  public static int recall(String question, int candidates, Function<Integer, String> codeOf) {
    try {
      String entry = Files.readString(folder().resolve(hash(question)));
      for (int index = 0; index < candidates; index++) {
        if (entry.startsWith(heading(index))) {
          return entry.equals(entry(question, index, codeOf.apply(index))) ? index : -1;
        }
      }
      return -1;
    } catch (IOException e) {
      return -1;
    }
  }

  /** Stores a winner. */
  public static void remember(String question, int index, String code) {
    try {
      Path folder = CacheFolder.createPrivate(folder());
      CacheFolder.write(
          folder.resolve(hash(question)), entry(question, index, code).getBytes(UTF_8));
      prune(folder.toFile().listFiles());
    } catch (IOException | UnsupportedOperationException _) {
      // The next process searches again.
    }
  }

  private static void prune(File[] files) throws IOException {
    if (files != null && files.length > MOST_FILES) {
      var byAge = new TreeMap<Long, File>();
      for (File file : files) {
        byAge.put(file.lastModified(), file);
      }
      for (int left = files.length; left > MOST_FILES && !byAge.isEmpty(); left--) {
        Files.deleteIfExists(byAge.pollFirstEntry().getValue().toPath());
      }
    }
  }

  private static Path folder() throws IOException {
    return CacheFolder.path().resolve("tuning");
  }

  private static String heading(int index) {
    return FORMAT + "\ncandidate " + index + "\n";
  }

  private static String entry(String question, int index, String code) {
    return heading(index) + hash(heading(index) + question + code) + "\n";
  }

  private static String hash(String text) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return HexFormat.of().formatHex(digest, 0, 20);
    } catch (NoSuchAlgorithmException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
