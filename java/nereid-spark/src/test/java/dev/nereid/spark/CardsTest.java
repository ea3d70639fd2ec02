package dev.nereid.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.NereidException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.resource.ResourceInformation;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Spark's GPU addresses, with a stand-in for {@code nvidia-smi} that has two cards. */
class CardsTest {
  private static final String FIRST = "GPU-01234567-89ab-cdef-0123-456789abcdef";
  private static final String SECOND = "GPU-fedcba98-7654-3210-fedc-ba9876543210";

  @TempDir Path folder;
  private String tool;

  @BeforeEach
  void writeTool() throws IOException {
    String script =
        """
        #!/bin/sh
        case $1 in
          --id=1) echo %2$s ;;
          --id=*) echo No devices were found; exit 6 ;;
          *) echo %1$s; echo %2$s ;;
        esac
        """;
    Path file = Files.writeString(folder.resolve("nvidia-smi"), script.formatted(FIRST, SECOND));
    assertTrue(file.toFile().setExecutable(true));
    tool = file.toString();
  }

  @Test
  void aCardIsFoundByItsIdentity() {
    assertEquals("cuda:" + FIRST, Cards.deviceName(FIRST, tool));
    assertEquals("cuda:" + SECOND, Cards.deviceName("1", tool));
    assertRefused("No devices were found", "7", tool);
    assertRefused("no number and no UUID", "--help", tool);
    assertRefused("give UUIDs", "1", folder.resolve("absent").toString());
  }

  @Test
  void theDiscoveryScriptGivesWhatSparkReads() throws IOException {
    var script = new ProcessBuilder(System.getProperty("nereid.root") + "/scripts/spark-gpus.sh");
    script.environment().merge("PATH", folder.toString(), (old, added) -> added + ":" + old);
    ResourceInformation found =
        ResourceInformation.parseJson(script.start().inputReader().readLine());
    assertEquals("gpu", found.name());
    assertEquals(List.of(FIRST, SECOND), List.of(found.addresses()));
  }

  private static void assertRefused(String words, String address, String tool) {
    String message =
        assertThrows(NereidException.class, () -> Cards.deviceName(address, tool)).getMessage();
    assertTrue(message.contains(words), message);
  }
}
