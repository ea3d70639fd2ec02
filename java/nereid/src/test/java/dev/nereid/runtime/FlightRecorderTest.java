package dev.nereid.runtime;

import static dev.nereid.runtime.Failures.assertSays;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Grid;
import java.io.IOException;
import java.nio.file.Path;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A recording shows where the time went. */
class FlightRecorderTest {
  static void printEvents() throws IOException {
    Path file = Path.of("recording.jfr");
    try (var recording = new Recording();
        Device device = Device.open("cpu")) {
      recording.start();
      float[] y = new float[600];
      Saxpy.launch(device.queue(), new float[600], y, 1, 600);
      Saxpy.launch(device.queue(), y, y, 1, 600);
      Buffer z = device.upload(y);
      device.prepare(Saxpy.KERNEL, Grid.of(1), z, z, 1f, 1, Saxpy.BLOCK).launch();
      recording.dump(file);
    }
    for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
      System.out.print(event.getEventType().getName());
      for (String field : new String[] {"kernel", "device", "reason", "bytes", "programs"}) {
        System.out.print(event.hasField(field) ? ", " + event.<Object>getValue(field) : "");
      }
      System.out.println();
    }
  }

  @Test
  void compilesSayWhyAndHitsAreToldApart(@TempDir Path folder) throws Exception {
    var jvm = new ChildJvm(folder);
    assertSays(
        jvm.call(FlightRecorderTest.class, "printEvents"),
        "dev.nereid.Specialise, saxpy, first use",
        "dev.nereid.Compile, saxpy, cpu, first use",
        "dev.nereid.Compile, saxpy, cpu, argument 1 (x) overlaps another argument",
        "dev.nereid.Transfer, cpu, 2400",
        "dev.nereid.Launch, saxpy, cpu, 3",
        "dev.nereid.Replay, cpu");
    assertSays(
        jvm.call(FlightRecorderTest.class, "printEvents"), "dev.nereid.CacheHit, saxpy, cpu");
  }
}
