package dev.nereid;

import dev.nereid.internal.language.ArrayArgument;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.ElementType;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;

/** Fills and copies arrays of any layout, with kernels that move bits as integers. */
final class ArrayCopies {
  private static final int TILE = 1024;
  private static final Kernel COPY = Kernel.of(ArrayCopies.class, "copyTile");
  private static final Kernel FILL = Kernel.of(ArrayCopies.class, "fillTile");

  private ArrayCopies() {}

  static void fill(Queue queue, DeviceArray array, Object value) {
    if (array == null) {
      throw new LaunchException("the array to fill is null");
    }
    ElementType type = ElementType.of(array.element());
    Object element = type.assign(value);
    if (element == null) {
      throw new LaunchException(
          "%s cannot be filled with %s; pass a value of type %s"
              .formatted(
                  array,
                  value == null ? null : "the " + value.getClass().getSimpleName() + " " + value,
                  type));
    }
    DeviceArray to = bitsOf(array);
    long bits = type.bits(element);
    inParts(to, to, (_, part, grid, n) -> queue.launch(FILL, grid, part, bits, to.element(), n));
  }

  static void copy(Queue queue, DeviceArray from, DeviceArray to) {
    if (from == null || to == null) {
      throw new LaunchException(from == null ? "the source is null" : "the destination is null");
    } else if (from.element() != to.element() || !Arrays.equals(from.shape(), to.shape())) {
      throw new LaunchException(
          "a copy needs the same element type and shape on both sides, but has %s and %s"
              .formatted(from, to));
    }
    if (from.buffer().overlap(to.buffer()).isPresent()) {
      try (DeviceArray scratch = duplicate(queue, from)) {
        copy(queue, scratch, to);
      }
    } else {
      inParts(bitsOf(from), bitsOf(to), (a, b, grid, n) -> queue.launch(COPY, grid, a, b, n));
    }
  }

  static DeviceArray duplicate(Queue queue, DeviceArray from) {
    if (from == null) {
      throw new LaunchException("the source is null");
    }
    DeviceArray copy = from.reserveLike();
    try {
      copy(queue, from, copy);
      return copy;
    } catch (RuntimeException e) {
      copy.close();
      throw e;
    }
  }

  static void write(Queue queue, DeviceArray to, Object host) {
    if (to == null) {
      throw new LaunchException("the destination is null");
    }
    try (var staged = new Buffer(DeviceMemory.upload(queue.session, to.buffer().host(host)))) {
      copy(queue, DeviceArray.of(staged, to.shape()), to);
    }
  }

  private static DeviceArray bitsOf(DeviceArray array) {
    return array.as(
        switch (ElementType.of(array.element()).bytes()) {
          case 1 -> byte.class;
          case 2 -> short.class;
          case 4 -> int.class;
          default -> long.class;
        });
  }

  private interface Launch {
    void run(DeviceArray from, DeviceArray to, Grid grid, int columns);
  }

  /** Orders the axes as the destination's memory has them, and merges those that both allow. */
  private static void inParts(DeviceArray source, DeviceArray destination, Launch launch) {
    int[] order =
        IntStream.range(0, destination.rank())
            .boxed()
            .sorted(Comparator.comparingLong(axis -> -destination.stride(axis)))
            .mapToInt(axis -> axis)
            .toArray();
    Layout from = source.layout.picked(order);
    Layout to = destination.layout.picked(order);
    for (int axis = order.length - 1; axis > 0; axis--) {
      long size = (long) to.shape()[axis - 1] * to.shape()[axis];
      int[] merged = to.without(axis).resized(axis - 1, (int) size).shape();
      if (size <= Integer.MAX_VALUE
          && from.reshaped(merged) != null
          && to.reshaped(merged) != null) {
        from = from.reshaped(merged);
        to = to.reshaped(merged);
      }
    }
    launchEach(source.view(0, from), destination.view(0, to), launch);
  }

  private static void launchEach(DeviceArray from, DeviceArray to, Launch launch) {
    if (to.rank() == 0) {
      launchEach(from.reshape(1), to.reshape(1), launch);
    } else if (to.rank() > ArrayArgument.MAX_RANK) {
      for (int i = 0; i < to.size(0); i++) {
        launchEach(from.select(0, i), to.select(0, i), launch);
      }
    } else {
      // Square tiles keep both sides of a transposition in whole cache lines.
      boolean isSquare = to.size(-1) <= 128 || from.stride(-1) != 1;
      int columns = to.rank() == 1 ? TILE : to.size(-1) <= 4 ? 4 : isSquare ? 32 : 256;
      int[] tile = tile(to.rank(), columns);
      int programs = 1;
      for (int axis = 0; axis < tile.length; axis++) {
        programs = Math.multiplyExact(programs, Math.ceilDiv(to.size(axis), tile[axis]));
      }
      launch.run(from, to, Grid.of(programs), columns);
    }
  }

  @CodeReflection
  private static int[] tile(int rank, int columns) {
    int[] tile = new int[rank];
    for (int axis = 0; axis < rank; axis++) {
      tile[axis] = axis == rank - 1 ? columns : axis == rank - 2 ? TILE / columns : 1;
    }
    return tile;
  }

  @CodeReflection
  private static int[] coordinates(TiledView view, int rank) {
    int[] coordinates = new int[rank];
    int rest = Triton.programId(0);
    for (int axis = rank - 1; axis > 0; axis--) {
      coordinates[axis] = rest % view.tiles(axis);
      rest /= view.tiles(axis);
    }
    coordinates[0] = rest;
    return coordinates;
  }

  @CodeReflection
  static void copyTile(DeviceArray from, DeviceArray to, @Constant int columns) {
    int[] tile = tile(to.rank(), columns);
    int[] at = coordinates(to.tiled(tile), to.rank());
    to.tiled(tile).store(from.tiled(tile).load(at), at);
  }

  @CodeReflection
  static void fillTile(DeviceArray to, long bits, @Constant Class<?> type, @Constant int columns) {
    TiledView view = to.tiled(tile(to.rank(), columns));
    view.store(Triton.full(long.class, bits).to(type), coordinates(view, to.rank()));
  }
}
