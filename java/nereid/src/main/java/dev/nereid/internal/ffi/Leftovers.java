package dev.nereid.internal.ffi;

import dev.nereid.internal.runtime.Resource;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.function.Consumer;

/**
 * The native handles that this copy of Nereid holds. The library outlives a class loader, so those
 * that are left when the loader is freed are destroyed then, the newest first.
 */
final class Leftovers {
  /** The call that destroys each handle. */
  private static final SequencedMap<Long, MethodHandle> HELD = new LinkedHashMap<>();

  static {
    var nothing = MethodType.methodType(void.class);
    try {
      MethodHandle forEach =
          MethodHandles.publicLookup()
              .findVirtual(Iterable.class, "forEach", nothing.appendParameterTypes(Consumer.class));
      Consumer<?> invoke =
          MethodHandleProxies.asInterfaceInstance(Consumer.class, MethodHandles.invoker(nothing));
      Resource.CLEANER.afterUnloading(
          MethodHandles.insertArguments(forEach, 0, HELD.sequencedValues().reversed(), invoke));
    } catch (ReflectiveOperationException impossible) {
      throw new AssertionError(impossible);
    }
  }

  private Leftovers() {}

  /** Notes a function's result, if that is a handle which lasts. */
  static void made(Api function, long firstArgument, long handle) {
    MethodHandle destroy =
        switch (function) {
          case KERNEL_CREATE -> Api.KERNEL_DESTROY.boundTo(handle, 0);
          case DEVICE_OPEN ->
              MethodHandles.foldArguments(
                  Api.DEVICE_DESTROY.boundTo(handle, 0), Api.DEVICE_TRIM.boundTo(handle, 0));
          case BUFFER_CREATE, BUFFER_RESERVE, BUFFER_WRAP -> Api.BUFFER_DESTROY.boundTo(handle, 0);
          case HOST_MEMORY_CREATE -> Api.HOST_MEMORY_DESTROY.boundTo(firstArgument, handle);
          case QUEUE_CREATE, QUEUE_FROM_STREAM -> Api.QUEUE_DESTROY.boundTo(handle, 0);
          case QUEUE_RECORD -> Api.EVENT_DESTROY.boundTo(handle, 0);
          case GRAPH_CREATE -> Api.GRAPH_DESTROY.boundTo(handle, 0);
          default -> null;
        };
    if (destroy != null) {
      synchronized (HELD) {
        HELD.put(handle, destroy);
      }
    }
  }

  /** Notes a call that is about to be made. */
  static void calling(Api function, long first, long second) {
    if (function.name().endsWith("_DESTROY")) {
      forget(function == Api.HOST_MEMORY_DESTROY ? second : first);
    }
  }

  static void forget(long handle) {
    synchronized (HELD) {
      HELD.remove(handle);
    }
  }
}
