package dev.nereid.kernels.internal;

import dev.nereid.Buffer;
import dev.nereid.Device;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** What planning needs of a device: its kind, its size, and scratch memory. */
public final class Planning {
  /** The kinds of device that want different tiles. */
  enum Chip {
    HOPPER,
    OTHER_GPU,
    HOST
  }

  final Chip chip;
  final int processors;
  private final Device device;
  private final UnaryOperator<Tiling> adjustment;
  private final Map<Class<?>, Buffer> scratch = new HashMap<>();
  private Buffer nothing;

  /** The adjustment lets the benchmark try other tiles than the chosen ones. */
  public Planning(Device device, UnaryOperator<Tiling> adjustment) {
    this(device, device.processors(), adjustment);
  }

  /** Plans as for a device of another size, as a simulator has few processors. */
  public Planning(Device device, int processors, UnaryOperator<Tiling> adjustment) {
    this.device = device;
    this.adjustment = adjustment;
    this.processors = processors;
    this.chip =
        switch (device.target()) {
          case "sm_90a" -> Chip.HOPPER;
          case "cpu", "interpreter" -> Chip.HOST;
          default -> Chip.OTHER_GPU;
        };
  }

  Tiling adjust(Tiling chosen) {
    return adjustment.apply(chosen);
  }

  /** Stands for an operand that a kernel's constants switch off. */
  synchronized Buffer nothing() {
    if (nothing == null) {
      nothing = device.allocate(float.class, 0);
    }
    return nothing;
  }

  /** A buffer that is outgrown is left to the collector, since a planned launch may hold it. */
  synchronized Buffer scratch(Class<?> element, long length) {
    Buffer held = scratch.get(element);
    if (held == null || held.length() < length) {
      held = device.allocate(element, Long.highestOneBit(Math.max(2 * length - 1, 1)));
      scratch.put(element, held);
    }
    return held;
  }
}
