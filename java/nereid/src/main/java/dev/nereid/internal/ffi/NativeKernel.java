package dev.nereid.internal.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.runtime.Flight;
import dev.nereid.internal.runtime.Options;
import dev.nereid.internal.runtime.Pressure;
import dev.nereid.internal.runtime.Resource;
import dev.nereid.internal.runtime.Stage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;

/** A nereid_kernel. It is destroyed when it becomes unreachable. */
public final class NativeKernel {
  private static final long OPTIONS_BYTES = 56;
  private static final long PARAMETER_BYTES = 16;
  private static final long COMPILATION_BYTES = 28;
  private static final int POINTER = 1;
  private static final int MAY_WRITE = 4;

  private static final Pressure LIVE = new Pressure(256);

  private final long handle;
  private final Options options;
  private final List<Slot> slots;

  /** How many compilations Flight Recorder has been told of; negative until it is on. */
  private int reported = -1;

  /** A parameter of the Triton IR. Its name may be empty. */
  public record Slot(String name, ElementType type, boolean isPointer, boolean mayWrite) {}

  private record Destroy(long handle) implements Runnable {
    @Override
    public void run() {
      Api.KERNEL_DESTROY.call(handle);
      LIVE.remove(1, true);
    }
  }

  private NativeKernel(long handle, Options options) {
    this.handle = handle;
    this.options = options;
    long count = Api.KERNEL_PARAMETER_COUNT.call(handle);
    MemorySegment array = Api.memory(Api.KERNEL_PARAMETERS.call(handle), count * PARAMETER_BYTES);
    var found = new ArrayList<Slot>();
    for (long at = 0; at < array.byteSize(); at += PARAMETER_BYTES) {
      String name = Api.string(array.get(JAVA_LONG, at));
      ElementType type = ElementType.values()[array.get(JAVA_INT, at + 8)];
      int flags = array.get(JAVA_INT, at + 12);
      found.add(new Slot(name, type, (flags & POINTER) != 0, (flags & MAY_WRITE) != 0));
    }
    this.slots = List.copyOf(found);
  }

  /** Parses Triton IR. Where there are labels, messages use them for the parameters. */
  public static NativeKernel create(
      String text, String name, List<String> labels, Options options) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment labelArray = arena.allocate(JAVA_LONG, labels.size() + 1L);
      for (int i = 0; i < labels.size(); i++) {
        labelArray.setAtIndex(JAVA_LONG, i, Api.name(arena, labels.get(i)));
      }
      MemorySegment struct = arena.allocate(OPTIONS_BYTES, 8);
      struct.set(JAVA_LONG, 0, OPTIONS_BYTES);
      struct.set(JAVA_LONG, 8, Api.name(arena, name));
      struct.set(JAVA_LONG, 24, Api.name(arena, options.target()));
      struct.set(JAVA_LONG, 32, labelArray.address());
      struct.set(JAVA_INT, 40, options.warps());
      struct.set(JAVA_INT, 44, options.stages());
      struct.set(JAVA_INT, 48, options.checked() ? 0 : 1);
      MemorySegment utf8 = arena.allocateFrom(text);
      long handle = Api.KERNEL_CREATE.result(utf8.address(), utf8.byteSize() - 1, struct.address());
      var kernel = new NativeKernel(handle, options);
      LIVE.add(1);
      Resource.CLEANER.register(kernel, new Destroy(handle));
      return kernel;
    }
  }

  /** The caller keeps this kernel reachable while it uses the handle. */
  long handle() {
    return handle;
  }

  /** Returns the function's name. */
  public String name() {
    try {
      return Api.string(Api.KERNEL_NAME.call(handle));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns the function's parameters. */
  public List<Slot> slots() {
    return slots;
  }

  /** Call it before and after whatever may compile. What came before any recording is left out. */
  void reportCompilations() {
    if (Flight.isOn()) {
      reportNewCompilations();
    }
  }

  private synchronized void reportNewCompilations() {
    boolean wasOn = reported >= 0;
    for (reported = Math.max(reported, 0); ; reported++) {
      long address = Api.KERNEL_COMPILATION.call(handle, reported, 0, 0, 0, 0);
      if (address == 0) {
        return;
      } else if (wasOn) {
        MemorySegment struct = Api.memory(address, COMPILATION_BYTES);
        Flight.Variants.report(
            name(),
            options,
            Api.string(struct.get(JAVA_LONG, 0)),
            Api.string(struct.get(JAVA_LONG, 8)),
            struct.get(JAVA_LONG, 16),
            struct.get(JAVA_INT, 24) != 0);
      }
    }
  }

  /** Prints a stage of the variant that the text's hints allow. */
  public String emit(Stage stage) {
    try {
      return Api.KERNEL_EMIT.text(handle, stage.code());
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
