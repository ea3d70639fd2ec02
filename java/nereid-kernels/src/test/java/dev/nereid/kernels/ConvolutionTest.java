package dev.nereid.kernels;

import static dev.nereid.junit.KernelAssertions.assertClose;
import static dev.nereid.kernels.Calls.assertFails;
import static dev.nereid.kernels.MatmulOptions.NONE;
import static dev.nereid.kernels.Numbers.read;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Float16;
import dev.nereid.junit.OnDevices;
import java.util.SplittableRandom;

class ConvolutionTest {
  private final SplittableRandom random = new SplittableRandom(7);

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void convolvesWithAnyStride(Device device) {
    check(device, Float16.class, 9, 11, 3, 20, 3, 2, new Convolution(2, 1, 1, 3, 1, 2));
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void convolvesImagesToTheirOwnSize(Device device) {
    check(device, BFloat16.class, 7, 10, 64, 72, 3, 3, Convolution.of(1, 1));
  }

  @OnDevices(
      value = "cuda",
      types = {BFloat16.class, float.class})
  void convolvesWithEveryTileOnACard(Device device, Class<?> type) {
    check(device, type, 90, 93, 64, 256, 3, 1, new Convolution(1, 1, 2, 0, 2, 1));
    check(device, type, 90, 93, 40, 256, 3, 3, Convolution.of(2, 1));
    check(device, type, 5, 5, 96, 7, 5, 5, Convolution.of(1, 2));
  }

  private void check(
      Device device,
      Class<?> type,
      int height,
      int width,
      int channels,
      int n,
      int rows,
      int columns,
      Convolution how) {
    int down =
        (height + 2 * how.rowPadding() - (rows - 1) * how.rowDilation() - 1) / how.rowStride() + 1;
    int across =
        (width + 2 * how.columnPadding() - (columns - 1) * how.columnDilation() - 1)
                / how.columnStride()
            + 1;
    Sample x = Sample.of(random, type, 2 * height, width, channels);
    // It is next to the second image in memory, but must not reach it.
    x.set(height * width * channels - 1, Float.NaN);
    Sample filters = Sample.of(random, type, n * rows, columns, channels);
    Sample y = Sample.of(random, float.class, 2 * down, across, n);
    DeviceArray result = y.on(device).reshape(2, down, across, n);
    Kernels.on(device)
        .convolve(
            x.on(device).reshape(2, height, width, channels),
            filters.on(device).reshape(n, rows, columns, channels),
            result,
            how,
            NONE.withActivation(Activation.RELU));
    Sample.Formula sum =
        (line, column, filter) -> {
          double total = 0;
          for (int tap = 0; tap < rows * columns; tap++) {
            int r =
                line % down * how.rowStride()
                    - how.rowPadding()
                    + tap / columns * how.rowDilation();
            int c =
                column * how.columnStride()
                    - how.columnPadding()
                    + tap % columns * how.columnDilation();
            for (int i = 0; i < channels && r >= 0 && r < height && c >= 0 && c < width; i++) {
              total +=
                  x.get(line / down * height + r, c, i)
                      * filters.get(filter * rows + tap / columns, tap % columns, i);
            }
          }
          return Math.max(total, 0);
        };
    assertClose(y.tabulate(sum), read(result), 0x1p-22 * (rows * columns * channels + 16), 0);
  }

  @OnDevices("cpu")
  void refusalsNameTheOperand(Device device) {
    Kernels kernels = Kernels.on(device);
    DeviceArray image = device.allocateArray(float.class, 1, 2, 2, 1);
    DeviceArray filter = device.allocateArray(float.class, 1, 3, 3, 1);
    assertFails(
        device,
        "a filter spans 3 rows",
        () -> kernels.convolve(image, filter, image, Convolution.of(1, 0), NONE));
    assertFails(
        device,
        "y shares memory with x",
        () -> kernels.convolve(image, filter, image, Convolution.of(1, 1), NONE));
    assertFails(
        device,
        "but must be 1 x 4 x 4 x 1",
        () -> kernels.convolve(image, filter, image, Convolution.of(1, 2), NONE));
    DeviceArray result = device.allocateArray(float.class, 1, 2, 2, 1);
    assertFails(
        device,
        "convolve: x: ",
        () -> kernels.convolve(image.transposed(1, 2), filter, result, Convolution.of(1, 1), NONE));
    assertFails(
        device,
        "convolve: filters: ",
        () -> kernels.convolve(image, filter.transposed(1, 2), result, Convolution.of(1, 1), NONE));
    assertFails(
        device,
        "convolve: y: ",
        () -> kernels.convolve(image, filter, result.transposed(1, 2), Convolution.of(1, 1), NONE));
  }
}
