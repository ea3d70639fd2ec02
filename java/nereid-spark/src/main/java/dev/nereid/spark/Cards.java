package dev.nereid.spark;

import dev.nereid.NereidException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;

/**
 * Finds the card behind one of Spark's GPU addresses. Spark's own discovery script gives the
 * numbers of {@code nvidia-smi}, and CUDA may number the same cards differently, so only a UUID
 * will do.
 */
final class Cards {
  private static final String UUID = "(GPU|MIG)-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";
  private static final int PATIENCE_SECONDS = 60;

  private Cards() {}

  /** Returns the name of the device. The tool is {@code nvidia-smi}. */
  static String deviceName(String address, String tool) {
    String identity = address.matches("\\d+") ? ask(tool, address) : address;
    if (!identity.matches(UUID)) {
      throw unknown(address, identity.equals(address) ? "it is no number and no UUID" : identity);
    }
    return "cuda:" + identity;
  }

  private static String ask(String tool, String number) {
    try {
      Process process =
          new ProcessBuilder(tool, "--id=" + number, "--query-gpu=uuid", "--format=csv,noheader")
              .redirectErrorStream(true)
              .start();
      if (process.onExit().completeOnTimeout(null, PATIENCE_SECONDS, TimeUnit.SECONDS).join()
          == null) {
        process.destroyForcibly();
        throw unknown(number, tool + " does not answer");
      }
      try (var output = process.getInputStream()) {
        return new String(output.readAllBytes(), StandardCharsets.UTF_8).strip();
      }
    } catch (IOException e) {
      throw unknown(number, e.getMessage());
    }
  }

  private static NereidException unknown(String address, String reason) {
    return new NereidException(
        ("Spark gave this task the GPU '%s', which cannot be identified (%s); let the discovery"
                + " script give UUIDs")
            .formatted(address, reason));
  }
}
