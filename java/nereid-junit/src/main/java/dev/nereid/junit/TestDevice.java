package dev.nereid.junit;

import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.KernelCall;

/**
 * A device with the target and the warp and stage counts of one run of an {@link OnDevices} test.
 */
public final class TestDevice {
  private final Device device;
  private final String target;
  private final int warps;
  private final int stages;

  TestDevice(Device device, String target, int warps, int stages) {
    this.device = device;
    this.target = target;
    this.warps = warps;
    this.stages = stages;
  }

  /**
   * Returns the device, for buffers and queues.
   *
   * @return a device that stays open until the test ends
   */
  public Device device() {
    return device;
  }

  /**
   * Gives a kernel this run's options.
   *
   * @param kernel any kernel
   * @return the kernel with the run's target and counts, where it has them
   */
  public Kernel configure(Kernel kernel) {
    Kernel targeted = target.isEmpty() ? kernel : kernel.withTarget(target);
    Kernel staged = stages == 0 ? targeted : targeted.withStages(stages);
    return warps == 0 ? staged : staged.withWarps(warps);
  }

  /**
   * Launches a kernel with this run's options, and waits for it.
   *
   * @param kernel the kernel
   * @param grid its programs
   * @param arguments as for {@link Device#launch}
   */
  public void launch(Kernel kernel, Grid grid, Object... arguments) {
    device.launch(configure(kernel), grid, arguments);
    device.synchronize();
  }

  /**
   * Launches the kernel that a lambda calls with this run's options, and waits for it.
   *
   * @param grid its programs
   * @param call as for {@link Device#launch(Grid, KernelCall)}
   */
  public void launch(Grid grid, KernelCall call) {
    KernelCall targeted = target.isEmpty() ? call : call.withTarget(target);
    KernelCall staged = stages == 0 ? targeted : targeted.withStages(stages);
    device.launch(grid, warps == 0 ? staged : staged.withWarps(warps));
    device.synchronize();
  }
}
