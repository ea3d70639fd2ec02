package dev.nereid.examples.models;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import java.util.ArrayList;
import java.util.List;

/** Arrays that are freed together. */
public final class Allocations implements AutoCloseable {
  private final Device device;
  private final List<DeviceArray> arrays = new ArrayList<>();

  public Allocations(Device device) {
    this.device = device;
  }

  public Device device() {
    return device;
  }

  public DeviceArray zeros(Class<?> element, int... shape) {
    arrays.add(device.allocateArray(element, shape));
    return arrays.getLast();
  }

  public DeviceArray upload(Object host, int... shape) {
    arrays.add(DeviceArray.of(device.upload(host), shape));
    return arrays.getLast();
  }

  @Override
  public void close() {
    arrays.forEach(DeviceArray::close);
  }
}
