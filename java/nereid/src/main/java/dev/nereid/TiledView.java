package dev.nereid;

import dev.nereid.Triton.CompareKind;
import dev.nereid.Triton.Hint;

/**
 * An array in memory that a kernel reads and writes a tile at a time, without pointer arithmetic or
 * masks. A load pads what lies past the array's edges, and a store leaves it out.
 *
 * {@snippet :
 * var from = x.shaped(rows, columns).tiled(32, 32);
 * var to = y.shaped(columns, rows).tiled(32, 32);
 * to.store(from.load(programId(0), programId(1)).trans(), programId(1), programId(0));
 * }
 *
 * <p>A view is immutable and exists only at compile time. Its offsets are {@code long}s, so the
 * array may have more than 2^31 elements.
 */
public final class TiledView {
  private final Ptr base;
  private final int[] shape;
  private final long[] strides;
  private final int[] tile;
  private final Object padding;
  private final Hint[] hints;
  private final boolean clamps;

  TiledView(
      Ptr base,
      int[] shape,
      long[] strides,
      int[] tile,
      Object padding,
      Hint[] hints,
      boolean clamps) {
    this.base = base;
    this.shape = shape;
    this.strides = strides;
    this.tile = tile;
    this.padding = padding;
    this.hints = hints;
    this.clamps = clamps;
  }

  /**
   * Sets the layout, which is row-major until then.
   *
   * @param strides for each axis, the distance in elements between neighbours along it
   * @return the changed view
   */
  @CodeReflection
  public TiledView strided(long... strides) {
    expectOnePerAxis(strides.length, "strides");
    return new TiledView(base, shape, strides.clone(), tile, padding, hints, clamps);
  }

  /**
   * Sets the shape of the tiles.
   *
   * @param tile for each axis, a constant size
   * @return the changed view
   */
  @CodeReflection
  public TiledView tiled(int... tile) {
    expectOnePerAxis(tile.length, "tile sizes");
    return new TiledView(base, shape, strides, tile.clone(), padding, hints, clamps);
  }

  /**
   * Sets what a load gives past the edges, which is zero until then.
   *
   * @param value a scalar that the element type can hold, as in {@link Triton#full}
   * @return the changed view
   */
  @CodeReflection
  public TiledView padded(Object value) {
    return new TiledView(base, shape, strides, tile, value, hints, false);
  }

  /**
   * Makes a load past the edges give the nearest element, as a filter of images wants. Stores still
   * leave that part out, and a view with no elements still gives padding. {@link #padded} undoes
   * it.
   *
   * @return the changed view
   */
  @CodeReflection
  public TiledView clamped() {
    return new TiledView(base, shape, strides, tile, padding, hints, true);
  }

  /**
   * Sets how loads and stores through the view use the caches.
   *
   * @param hints those of {@link Triton#load} or {@link Triton#store}
   * @return a view with these hints
   */
  @CodeReflection
  public TiledView hinted(Hint... hints) {
    return new TiledView(base, shape, strides, tile, padding, hints.clone(), clamps);
  }

  /**
   * Counts the tiles along an axis.
   *
   * @param axis an axis; -1 is the last
   * @return how many tiles cover it
   */
  @CodeReflection
  public int tiles(int axis) {
    expectTiles();
    int along = Reordering.axis(axis, shape.length);
    return Triton.cdiv(shape[along], tile[along]);
  }

  /**
   * Reads a tile.
   *
   * @param coordinates for each axis, which tile, from 0; a tile outside the view is all padding
   * @return the tile
   */
  @CodeReflection
  public Tensor load(int... coordinates) {
    if (clamps) {
      return loadNearest(coordinates, true);
    }
    int[] origin = origin(coordinates);
    Tensor[] indices = indices(origin);
    return Primitives.load(
        pointers(indices), beforeEnd(indices, origin).and(inRange(coordinates)), padding, hints);
  }

  /**
   * Reads a tile that starts at any element, even before the array's first.
   *
   * @param origin for each axis, the index of the tile's first element
   * @return the tile
   */
  @CodeReflection
  public Tensor loadAt(int... origin) {
    if (clamps) {
      return loadNearest(origin, false);
    }
    Tensor[] indices = indices(origin);
    return Primitives.load(pointers(indices), inside(indices), padding, hints);
  }

  /**
   * Writes a tile.
   *
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param coordinates for each axis, which tile, from 0; a tile outside the view is all padding
   */
  @CodeReflection
  public void store(Object value, int... coordinates) {
    int[] origin = origin(coordinates);
    Tensor[] indices = indices(origin);
    Triton.store(
        pointers(indices), value, beforeEnd(indices, origin).and(inRange(coordinates)), hints);
  }

  /**
   * Writes a tile that starts at any element, even before the array's first.
   *
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param origin for each axis, the index of the tile's first element
   */
  @CodeReflection
  public void storeAt(Object value, int... origin) {
    Tensor[] indices = indices(origin);
    Triton.store(pointers(indices), value, inside(indices), hints);
  }

  /** The indices are longs until they are clamped, so that none wraps round to the other edge. */
  @CodeReflection
  private Tensor loadNearest(int[] place, boolean countsTiles) {
    expectTiles();
    expectOnePerAxis(place.length, "coordinates");
    Tensor[] indices = new Tensor[shape.length];
    boolean hasElements = true;
    for (int axis = 0; axis < shape.length; axis++) {
      long first = (long) place[axis] * (countsTiles ? tile[axis] : 1);
      Tensor line = Triton.arange(0, tile[axis]).add(first).minimum(shape[axis] - 1L).maximum(0L);
      indices[axis] = Reordering.along(line, axis, shape.length);
      hasElements &= shape[axis] > 0;
    }
    return Primitives.load(
        pointers(indices), Triton.full(boolean.class, hasElements, tile), padding, hints);
  }

  @CodeReflection
  private int[] origin(int[] coordinates) {
    expectTiles();
    expectOnePerAxis(coordinates.length, "coordinates");
    int[] origin = new int[shape.length];
    for (int axis = 0; axis < shape.length; axis++) {
      origin[axis] = coordinates[axis] * tile[axis];
    }
    return origin;
  }

  /** Tells whether the tile's origin is neither negative nor wrapped around. */
  @CodeReflection
  private Tensor inRange(int[] coordinates) {
    Tensor all = Triton.full(boolean.class, true);
    for (int axis = 0; axis < shape.length; axis++) {
      int last = Integer.MAX_VALUE / tile[axis];
      all = all.and(Triton.compareUnsigned(coordinates[axis], last, CompareKind.LessThanOrEqual));
    }
    return all;
  }

  @CodeReflection
  private Tensor[] indices(int[] origin) {
    expectTiles();
    expectOnePerAxis(origin.length, "coordinates");
    Tensor[] indices = new Tensor[shape.length];
    for (int axis = 0; axis < shape.length; axis++) {
      Tensor line = Triton.arange(0, tile[axis]).add(origin[axis]);
      indices[axis] = Reordering.along(line, axis, shape.length);
    }
    return indices;
  }

  @CodeReflection
  private Tensor pointers(Tensor[] indices) {
    Tensor pointers = base;
    for (int axis = 0; axis < shape.length; axis++) {
      pointers = pointers.add(indices[axis].to(long.class).mul(strides[axis]));
    }
    return pointers;
  }

  /** The origin is null if the caller masks negative indices off itself. */
  @CodeReflection
  private Tensor beforeEnd(Tensor[] indices, int[] origin) {
    Tensor mask = null;
    for (int axis = 0; axis < shape.length; axis++) {
      // Unless the size is a power of two, the indices of one tile wrap past the greatest int.
      Tensor line =
          origin == null || Integer.bitCount(tile[axis]) == 1
              ? indices[axis].lt(shape[axis])
              : Reordering.along(Triton.arange(0, tile[axis]), axis, shape.length)
                  .lt(Math.max(shape[axis], 0) - origin[axis]);
      mask = mask == null ? line : mask.and(line);
    }
    return mask;
  }

  @CodeReflection
  private Tensor inside(Tensor[] indices) {
    Tensor mask = beforeEnd(indices, null);
    for (Tensor index : indices) {
      mask = mask.and(index.ge(0));
    }
    return mask;
  }

  @CodeReflection
  private void expectTiles() {
    Primitives.staticAssert(tile.length > 0, "the view has no tile shape yet; call tiled on it");
  }

  @CodeReflection
  private void expectOnePerAxis(int count, String what) {
    Primitives.staticAssert(
        count == shape.length,
        "a view of rank "
            + shape.length
            + " takes "
            + shape.length
            + " "
            + what
            + ", not "
            + count);
  }
}
