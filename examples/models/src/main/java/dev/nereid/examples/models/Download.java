package dev.nereid.examples.models;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;

/**
 * One file on its way. It grows as {@code NAME.part}, and gets its name once it has been verified.
 *
 * @param hash the SHA-256 of a large file, or Git's SHA-1 of a small one
 */
record Download(Path file, long size, String hash) {
  private static final int STEP_BYTES = 4 << 20;

  static Download of(Path file, String size, String tag) throws IOException {
    String hash = tag.replaceAll("^W/|\"", "");
    if (!size.matches("\\d{1,18}") || !hash.matches("[0-9a-f]{40}|[0-9a-f]{64}")) {
      throw new IOException("the hub gives no size or no hash for " + file.getFileName());
    }
    return new Download(file, Long.parseLong(size), hash);
  }

  /** Asks for the rest again for as long as each answer adds something. */
  void run(OkHttpClient client, Request request, PrintStream progress) throws IOException {
    Path part = file.resolveSibling(file.getFileName() + ".part");
    Files.write(part, new byte[0], CREATE, APPEND);
    try {
      for (long had; (had = Files.size(part)) < size; ) {
        Request rest =
            had == 0 ? request : request.newBuilder().header("Range", "bytes=" + had + "-").build();
        String ending = "its body is short";
        try (Response answer = client.newCall(rest).execute()) {
          append(answer, part, had, progress);
        } catch (IOException e) {
          ending = e.getMessage();
        }
        if (Files.size(part) == had) {
          throw new IOException(
              "%s broke off after %d of %d bytes (%s); run again to resume"
                  .formatted(file.getFileName(), had, size, ending));
        }
      }
    } finally {
      progress.println();
    }
    if (Files.size(part) != size || !hashOf(part).equals(hash)) {
      Files.delete(part);
      throw new IOException(
          file.getFileName() + " does not have the size and the hash that the hub gives");
    }
    Files.move(part, file, StandardCopyOption.ATOMIC_MOVE);
  }

  private void append(Response answer, Path part, long had, PrintStream progress)
      throws IOException {
    InputStream in = answer.body().byteStream();
    if (answer.code() == 200) {
      // The server ignores ranges.
      in.skipNBytes(had);
    } else if (answer.code() != 206
        || !answer.header("Content-Range", "").startsWith("bytes " + had + "-")) {
      throw new IOException("status " + answer.code());
    }
    try (OutputStream out = Files.newOutputStream(part, APPEND)) {
      byte[] chunk = new byte[1 << 16];
      long done = had;
      for (int count; done <= size && (count = in.read(chunk)) >= 0; ) {
        out.write(chunk, 0, count);
        done += count;
        if (done >= size || done % STEP_BYTES < count) {
          progress.printf("\r%s: %.1f of %.1f MB", file.getFileName(), done / 1e6, size / 1e6);
        }
      }
    }
  }

  private String hashOf(Path part) throws IOException {
    boolean isGits = hash.length() == 40;
    MessageDigest digest;
    try {
      digest = MessageDigest.getInstance(isGits ? "SHA-1" : "SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JDK has both", e);
    }
    if (isGits) {
      digest.update(("blob " + size + "\0").getBytes(US_ASCII));
    }
    Files.copy(part, new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    return HexFormat.of().formatHex(digest.digest());
  }
}
