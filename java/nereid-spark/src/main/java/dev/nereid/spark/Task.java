package dev.nereid.spark;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Queue;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.TaskContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.util.TaskCompletionListener;

/** What one Spark task has on its executor's device, until the task ends. */
final class Task implements TaskCompletionListener {
  /** Devices stay open as long as the executor lives, and with them all compiled code. */
  private static final Map<String, Device> DEVICES = new ConcurrentHashMap<>();

  /** One task may compute many partitions, as after {@code coalesce}. */
  private static final Map<TaskContext, Task> RUNNING = new ConcurrentHashMap<>();

  final Device device;

  /** Tasks that share a device do not wait for each other, or get each other's faults. */
  final Queue queue;

  private final Map<Long, Buffer> uploaded = new ConcurrentHashMap<>();

  private Task(Device device) {
    this.device = device;
    this.queue = device.newQueue();
  }

  static Task of(TaskContext context) {
    Task task = RUNNING.get(context);
    return task != null ? task : open(context);
  }

  private static Task open(TaskContext context) {
    ResourceInformation gpus = context.resourcesJMap().get("gpu");
    String address = gpus == null || gpus.addresses().length == 0 ? "" : gpus.addresses()[0];
    var task = new Task(DEVICES.computeIfAbsent(address, Task::openDevice));
    RUNNING.put(context, task);
    context.addTaskCompletionListener(task);
    return task;
  }

  /** The address is empty if Spark gave the task no GPU. */
  private static Device openDevice(String address) {
    return address.isEmpty() ? Device.open() : Device.open(Cards.deviceName(address, "nvidia-smi"));
  }

  Buffer upload(Broadcast<?> array) {
    return uploaded.computeIfAbsent(array.id(), _ -> device.upload(array.value()));
  }

  @Override
  public void onTaskCompletion(TaskContext context) {
    RUNNING.remove(context);
    try (queue) {
      uploaded.values().forEach(Buffer::close);
    }
  }
}
