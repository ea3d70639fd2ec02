package app;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.safetensors.Safetensors;
import java.nio.file.Path;
import java.util.Map;

/** A loop fills a safetensors file, and a pipeline reads it. */
final class Squares {
  static void save(Device device, int count, Path file) {
    try (DeviceArray squares = device.allocateArray(int.class, count)) {
      device.forEach(count, i -> squares.setInt(i, i * i));
      Safetensors.write(file, Map.of("squares", squares));
    }
  }

  static long sum(Device device, Path file) {
    try (Safetensors saved = Safetensors.open(file);
        DeviceArray squares = saved.get("squares").upload(device)) {
      return device.ints(squares.buffer()).sum();
    }
  }
}
