package dev.nereid.internal.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.nereid.Grid;
import dev.nereid.LaunchException;
import dev.nereid.internal.runtime.Call;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.HostMemory;
import dev.nereid.internal.runtime.Parameter;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;

/**
 * A call's arguments as an array of nereid_argument. The Java heap may move and an arena may close,
 * so host memory is either held still for the launch or copied to buffers.
 */
final class NativeArguments implements AutoCloseable {
  private static final long ARGUMENT_BYTES = 32;
  private static final long GRID_BYTES = 12;
  private static final int SCALAR = 0;
  private static final int BUFFER = 1;
  private static final int HOST = 2;
  private static final int DEVICE = 4;

  /** Less is copied sooner than the means of holding it still are loaded. */
  private static final long LEAST_IN_PLACE_BYTES = 16 << 10;

  /** Far above any real address, so that a described argument overlaps no buffer. */
  private static final long NOWHERE = 1L << 62;

  private final NativeKernel kernel;
  private final List<NativeKernel.Slot> slots;
  private final List<HostGroup> groups;
  private final Arena arena;
  private final MemorySegment array;

  NativeArguments(Call call) {
    kernel = call.specialisation().kernel(call.options());
    kernel.reportCompilations();
    slots = kernel.slots();
    groups = call.hasHostMemory() ? HostGroup.partition(hostArguments(call)) : List.of();
    arena = Arena.ofConfined();
    array = arena.allocate(slots.size() * ARGUMENT_BYTES + GRID_BYTES, 8);
    List<Parameter> parameters = call.definition().parameters();
    int slot = 0;
    for (int i = 0; i < parameters.size(); i++) {
      Parameter parameter = parameters.get(i);
      if (call.argument(i) instanceof DeviceMemory memory) {
        long buffer = ((NativeBackend.Memory) memory.allocation()).handle;
        set(slot, BUFFER, memory.offset(), memory.bytes(), buffer);
      } else if (parameter.kind() == Parameter.Kind.SCALAR) {
        set(slot, SCALAR, parameter.type().bits(call.argument(i)), 0, 0);
      }
      slot += parameter.kind() == Parameter.Kind.CONSTANT ? 0 : 1;
    }
  }

  private List<HostGroup.Member> hostArguments(Call call) {
    var members = new ArrayList<HostGroup.Member>();
    List<Parameter> parameters = call.definition().parameters();
    int slot = 0;
    for (int i = 0; i < parameters.size(); i++) {
      Parameter parameter = parameters.get(i);
      if (call.argument(i) instanceof HostMemory memory) {
        boolean written = slots.get(slot).mayWrite();
        memory.checkAccess(parameter.label(), written);
        members.add(new HostGroup.Member(slot, parameter.label(), memory, written));
      }
      slot += parameter.kind() == Parameter.Kind.CONSTANT ? 0 : 1;
    }
    return members;
  }

  private void set(int slot, int kind, long value, long size, long buffer) {
    long at = slot * ARGUMENT_BYTES;
    array.set(JAVA_INT, at, kind);
    array.set(JAVA_INT, at + 4, slots.get(slot).type().ordinal());
    array.set(JAVA_LONG, at + 8, value);
    array.set(JAVA_LONG, at + 16, size);
    array.set(JAVA_LONG, at + 24, buffer);
  }

  /** Calls a function that takes a queue or a graph, a kernel, a grid and arguments. */
  void submit(Api function, long receiver, Grid grid) {
    function.check(receiver, kernel(), grid(grid), array(), count(), 0);
  }

  /**
   * Launches with host memory, and returns when the results are in it.
   *
   * @param lastCheck runs after the uploads, and may throw
   */
  void run(NativeBackend backend, long queue, Grid grid, Runnable lastCheck) {
    List<HostGroup> inPlace = backend.sharesHostMemory() ? chooseInPlace() : List.of();
    for (HostGroup group : groups) {
      long buffer = inPlace.contains(group) ? 0 : group.upload(backend, arena);
      for (HostGroup.Member member : group.members()) {
        long offset = buffer == 0 ? member.memory().offset() : group.offsetOf(member);
        set(member.slot(), buffer == 0 ? HOST : BUFFER, offset, member.memory().bytes(), buffer);
      }
    }
    lastCheck.run();
    try {
      if (inPlace.isEmpty()) {
        submit(Api.QUEUE_RUN, queue, grid);
      } else {
        runInPlace(inPlace, queue, grid(grid));
      }
    } catch (LaunchException fault) {
      try {
        groups.forEach(HostGroup::download);
      } catch (LaunchException another) {
        fault.addSuppressed(another);
      }
      throw fault;
    }
    for (HostGroup group : groups) {
      group.download();
    }
  }

  /** One call can pin arrays or hold arenas open, but not both: it takes whichever saves more. */
  private List<HostGroup> chooseInPlace() {
    var onHeap = new ArrayList<HostGroup>();
    var offHeap = new ArrayList<HostGroup>();
    long heapExcess = 0;
    int segments = 0;
    for (HostGroup group : groups) {
      if (group.bytes() < LEAST_IN_PLACE_BYTES || !group.isAddressable()) {
        continue;
      }
      if (group.isOnHeap() && PinnedArrays.AVAILABLE) {
        onHeap.add(group);
        heapExcess += group.bytes();
      } else if (!group.isOnHeap() && segments + group.members().size() <= Api.MOST_HELD) {
        offHeap.add(group);
        segments += group.members().size();
        heapExcess -= group.bytes();
      }
    }
    return heapExcess > 0 ? onHeap : offHeap;
  }

  private void runInPlace(List<HostGroup> inPlace, long queue, long grid) {
    var arrays = new Object[count()];
    var segments = new ArrayList<MemorySegment>();
    for (HostGroup group : inPlace) {
      for (HostGroup.Member member : group.members()) {
        arrays[member.slot()] = member.memory().array();
        segments.add(member.memory().open());
      }
    }
    if (inPlace.getFirst().isOnHeap()) {
      Api.raise(PinnedArrays.run(queue, kernel(), grid, array(), arrays));
    } else {
      Api.QUEUE_RUN.checkHolding(segments, queue, kernel(), grid, array(), count());
    }
  }

  /** Gives host memory made-up addresses that select the same variant as its copies would. */
  void describeHostMemory() {
    long base = NOWHERE;
    for (HostGroup group : groups) {
      for (HostGroup.Member member : group.members()) {
        set(member.slot(), DEVICE, base + group.offsetOf(member), member.memory().bytes(), 0);
      }
      base += Math.ceilDiv(group.bytes(), HostGroup.ALIGNMENT) * HostGroup.ALIGNMENT;
    }
  }

  long kernel() {
    return kernel.handle();
  }

  long array() {
    return array.address();
  }

  int count() {
    return slots.size();
  }

  /** Returns the address of a grid's three sizes. */
  private long grid(Grid grid) {
    long at = slots.size() * ARGUMENT_BYTES;
    array.set(JAVA_INT, at, grid.x());
    array.set(JAVA_INT, at + 4, grid.y());
    array.set(JAVA_INT, at + 8, grid.z());
    return array.address() + at;
  }

  @Override
  public void close() {
    for (HostGroup group : groups) {
      group.close();
    }
    arena.close();
    kernel.reportCompilations();
    Reference.reachabilityFence(kernel);
  }
}
