package dev.nereid.kernels;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Device;
import dev.nereid.LaunchException;
import dev.nereid.kernels.internal.Launch;
import dev.nereid.kernels.internal.Planning;
import java.util.List;
import java.util.function.UnaryOperator;

/** Runs the kernels in ways that several tests need. */
final class Calls {
  static final int H100_PROCESSORS = 132;

  private Calls() {}

  static Planning asOnALargeCard(Device device) {
    return new Planning(device, H100_PROCESSORS, UnaryOperator.identity());
  }

  static void run(Device device, List<Launch> launches) {
    launches.forEach(launch -> device.launch(launch.kernel(), launch.grid(), launch.arguments()));
  }

  static void assertFails(Device device, String part, Runnable call) {
    var fault =
        assertThrows(
            LaunchException.class,
            () -> {
              call.run();
              device.synchronize();
            });
    assertTrue(fault.getMessage().contains(part), fault.getMessage());
  }
}
