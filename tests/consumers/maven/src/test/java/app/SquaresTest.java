package app;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import java.nio.file.Path;

class SquaresTest {
  @OnDevices({"cuda", "cpu"})
  void comeBackFromAFile(Device device) {
    Path file = Path.of("target/squares.safetensors");
    Squares.save(device, 5, file);
    assertEquals(30, Squares.sum(device, file));
  }
}
