package dev.nereid.internal.interpreter;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.nereid.LaunchException;
import dev.nereid.internal.interpreter.BadLanes.Mark;
import dev.nereid.internal.language.Atomic;
import dev.nereid.internal.language.Binary;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** Loads, stores and atomics, each lane checked against the argument that its pointer came from. */
public final class Accesses {
  /** Launches on different threads may update one buffer. */
  private static final Object ATOMIC = new Object();

  private Accesses() {}

  private interface Update {
    long apply(int lane, long old);
  }

  /** Implements {@code load}. */
  public static Tile load(Tile pointers, Tile mask, Tile other) {
    Tile from = Shapes.broadcast(pointers, Shapes.common(pointers, mask, other));
    long[] enabled = enabled(mask, from);
    Tile given = Lanes.filling(from.element(), other == null ? Tile.ofScalar(0) : other);
    Tile fallback = Shapes.broadcast(given, from.shape());
    Tile loaded =
        Tile.generate(
            from.element(),
            from.shape(),
            i -> enabled[i] != 0 ? read(from, i) : fallback.lanes()[i]);
    return BadLanes.marked(
        loaded,
        i ->
            enabled[i] != 0 ? null : Objects.requireNonNullElse(fallback.faultAt(i), Mark.PADDING));
  }

  /** Implements {@code store}. */
  public static void store(Tile pointers, Tile value, Tile mask) {
    long[] enabled = enabled(mask, pointers);
    Tile values = values(value, pointers);
    for (int i = 0; i < enabled.length; i++) {
      if (enabled[i] != 0) {
        write(pointers, i, BadLanes.use(values, i));
      }
    }
  }

  /** Implements the updates of {@link Atomic}. */
  public static Tile atomic(Atomic operation, Tile pointers, Tile value, Tile mask) {
    Tile values = values(value, pointers);
    if (operation == Atomic.EXCHANGE) {
      return update(pointers, mask, (i, _) -> BadLanes.use(values, i));
    }
    Binary binary = Binary.valueOf(operation.name());
    return update(
        pointers,
        mask,
        (i, old) -> Arithmetic.binary(binary, pointers.element(), old, BadLanes.use(values, i)));
  }

  /** Implements {@code atomicCas}. */
  public static Tile compareAndSwap(Tile pointers, Tile expected, Tile value, Tile mask) {
    Tile wanted = values(expected, pointers);
    Tile values = values(value, pointers);
    return update(
        pointers,
        mask,
        (i, old) -> {
          long replacement = BadLanes.use(values, i);
          return old == BadLanes.use(wanted, i) ? replacement : old;
        });
  }

  private static Tile update(Tile pointers, Tile mask, Update update) {
    long[] enabled = enabled(mask, pointers);
    long[] old = new long[enabled.length];
    synchronized (ATOMIC) {
      for (int i = 0; i < old.length; i++) {
        if (enabled[i] != 0) {
          old[i] = read(pointers, i);
          write(pointers, i, update.apply(i, old[i]));
        }
      }
    }
    return new Tile(pointers.element(), pointers.shape(), old, null);
  }

  private static long[] enabled(Tile mask, Tile pointers) {
    return Shapes.broadcast(
            mask == null ? Tile.ofScalar(true) : BadLanes.used(mask), pointers.shape())
        .lanes();
  }

  private static Tile values(Tile value, Tile pointers) {
    return Shapes.broadcast(Lanes.implicit(pointers.element(), value), pointers.shape());
  }

  private static long read(Tile pointers, int lane) {
    MemorySegment memory = reach(pointers, lane, "load");
    long index = pointers.lanes()[lane];
    long bits =
        switch (pointers.element().width()) {
          case Byte.SIZE -> memory.get(JAVA_BYTE, index);
          case Short.SIZE -> memory.getAtIndex(JAVA_SHORT_UNALIGNED, index);
          case Integer.SIZE -> memory.getAtIndex(JAVA_INT_UNALIGNED, index);
          default -> memory.getAtIndex(JAVA_LONG_UNALIGNED, index);
        };
    return pointers.element() == Element.BOOLEAN && bits != 0 ? 1 : bits;
  }

  private static void write(Tile pointers, int lane, long bits) {
    MemorySegment memory = reach(pointers, lane, "store");
    if (memory.isReadOnly()) {
      throw new LaunchException(
          pointers.targets()[lane].label() + " is read-only, but the kernel writes it");
    }
    long index = pointers.lanes()[lane];
    switch (pointers.element().width()) {
      case Byte.SIZE -> memory.set(JAVA_BYTE, index, (byte) bits);
      case Short.SIZE -> memory.setAtIndex(JAVA_SHORT_UNALIGNED, index, (short) bits);
      case Integer.SIZE -> memory.setAtIndex(JAVA_INT_UNALIGNED, index, (int) bits);
      default -> memory.setAtIndex(JAVA_LONG_UNALIGNED, index, bits);
    }
  }

  private static MemorySegment reach(Tile pointers, int lane, String access) {
    PointerArgument target = pointers.targets()[lane];
    long index = BadLanes.use(pointers, lane);
    long length = target.memory().byteSize() / (pointers.element().width() / Byte.SIZE);
    if (index < 0 || index >= length) {
      throw new LaunchException(
          "%s out of bounds: index %d of %s, which has %d elements"
              .formatted(access, index, target.label(), length));
    }
    return target.memory();
  }
}
