package dev.nereid.internal.ffi;

import dev.nereid.LaunchException;
import dev.nereid.internal.runtime.BulkCopy;
import dev.nereid.internal.runtime.HostMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Host arguments that overlap, and so share one buffer on the device. */
final class HostGroup implements AutoCloseable {
  /** The alignment that the compiler's widest accesses need. */
  static final int ALIGNMENT = 16;

  private static final long MOST_KEPT_ON_HOST = 1 << 20;

  private final List<Member> members;

  /** The host offset that the buffer's first byte stands for. */
  private final long origin;

  private final long bytes;
  private NativeBackend.Memory buffer;

  /** What the buffer held before the launch is in one of these, if the kernel may write it. */
  private MemorySegment originalOnHost;

  private NativeBackend.Memory originalOnDevice;

  record Member(int slot, String label, HostMemory memory, boolean written) {}

  /** Aligns the member with the widest elements; the others fall where they do on the host. */
  private HostGroup(List<Member> members) {
    this.members = members;
    HostMemory widest = members.getFirst().memory;
    long start = Long.MAX_VALUE;
    long end = Long.MIN_VALUE;
    for (Member member : members) {
      HostMemory memory = member.memory;
      widest = memory.element().bytes() > widest.element().bytes() ? memory : widest;
      start = Math.min(start, memory.offset());
      end = Math.max(end, memory.offset() + memory.bytes());
    }
    this.origin = start - Math.floorMod(start - widest.offset(), ALIGNMENT);
    this.bytes = end - origin;
  }

  static List<HostGroup> partition(List<Member> arguments) {
    var groups = new ArrayList<HostGroup>();
    var left = new ArrayList<>(arguments);
    while (!left.isEmpty()) {
      var members = new ArrayList<>(List.of(left.removeFirst()));
      boolean written = false;
      for (int known = 0; known < members.size(); known++) {
        written |= members.get(known).written;
        for (var others = left.iterator(); others.hasNext(); ) {
          Member other = others.next();
          if (members.get(known).memory.overlaps(other.memory)) {
            members.add(other);
            others.remove();
          }
        }
      }
      var group = new HostGroup(members);
      Member misaligned = group.firstMisaligned();
      if (misaligned == null) {
        groups.add(group);
      } else if (written) {
        throw new LaunchException(
            misaligned.label + " overlaps another argument by a fraction of an element");
      } else {
        for (Member member : members) {
          groups.add(new HostGroup(List.of(member)));
        }
      }
    }
    return groups;
  }

  private Member firstMisaligned() {
    for (Member member : members) {
      if (offsetOf(member) % member.memory.element().bytes() != 0) {
        return member;
      }
    }
    return null;
  }

  List<Member> members() {
    return members;
  }

  long bytes() {
    return bytes;
  }

  /** Tells whether the host's code can work in the memory where it is. */
  boolean isAddressable() {
    for (Member member : members) {
      HostMemory memory = member.memory;
      if (!memory.isAddressable() || memory.offset() % memory.element().bytes() != 0) {
        return false;
      }
    }
    return true;
  }

  boolean isOnHeap() {
    return members.getFirst().memory.array() != null;
  }

  long offsetOf(Member member) {
    return member.memory.offset() - origin;
  }

  /**
   * Copies in even what is only written, since the kernel may skip elements. Returns the handle.
   */
  long upload(NativeBackend backend, Arena arena) {
    buffer = backend.reserve(bytes);
    boolean written = false;
    for (Member member : members) {
      written |= member.written;
    }
    // The device copies far faster than the host, but takes longer to start.
    originalOnDevice = written && bytes > MOST_KEPT_ON_HOST ? backend.tryReserve(bytes) : null;
    originalOnHost = written && originalOnDevice == null ? arena.allocate(bytes, ALIGNMENT) : null;
    for (Member member : members) {
      buffer.write(offsetOf(member), originalOnHost == null ? member.memory.open() : keep(member));
    }
    if (originalOnDevice != null) {
      originalOnDevice.copy(0, buffer, 0, bytes);
    }
    return buffer.handle;
  }

  private MemorySegment keep(Member member) {
    try {
      MemorySegment kept = originalOnHost.asSlice(offsetOf(member), member.memory.bytes());
      BulkCopy.copy(member.memory.open(), kept);
      return kept;
    } catch (IllegalStateException e) {
      throw Staging.arenaClosed(e);
    }
  }

  /** Copies back the elements that the kernel has changed. */
  void download() {
    if (originalOnHost == null && originalOnDevice == null) {
      return;
    }
    int narrowest = Long.BYTES;
    for (Member member : members) {
      narrowest = Math.min(narrowest, member.memory.element().bytes());
    }
    var original =
        new Staging.Original(
            originalOnHost, originalOnDevice == null ? 0 : originalOnDevice.handle, narrowest);
    for (Member member : members) {
      if (member.written) {
        member.memory.update(host -> buffer.readChanges(offsetOf(member), host, original));
      }
    }
  }

  @Override
  public void close() {
    if (buffer != null) {
      buffer.close();
    }
    if (originalOnDevice != null) {
      originalOnDevice.close();
    }
  }
}
