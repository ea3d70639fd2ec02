package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.runtime.Elements;

/** Sorts of keys, of keys with values, and of indices. */
public final class Sorts {
  static final Class<?>[] KEYS = {int.class, long.class, float.class, double.class};

  private static final int BLOCK = 1024;
  private static final Kernel NUMBER = Kernel.of(Sorts.class, "numberKeys");

  private Sorts() {}

  /** Does what {@code Algorithms.sort} describes. */
  public static void sort(Workspace work, Object keys) {
    prepare(work, work.update(work.elements(keys, "keys", KEYS)), null).run();
    work.finish();
  }

  /** Does what {@code Algorithms.sort} describes. */
  public static void sort(Workspace work, Object keys, Object values) {
    Elements first = work.elements(keys, "keys", KEYS);
    Elements second = beside(work, first, work.elements(values, "values", KEYS), "values");
    prepare(work, work.update(first), work.update(second)).run();
    work.finish();
  }

  /** Does what {@code Algorithms.argsort} describes. */
  public static void argsort(Workspace work, Object keys, Object indices) {
    Elements input = work.elements(keys, "keys", KEYS);
    Elements output = beside(work, input, indices(work, indices, input.length()), "indices");
    long n = input.length();
    Buffer source = work.read(input);
    Buffer copy = work.scratch(integerLike(source), n);
    Buffer order = work.write(output);
    Runnable sort = prepare(work, copy, order);
    work.queue().launch(NUMBER, Grid.covering(n, BLOCK), source, n, copy, order);
    sort.run();
    work.finish();
  }

  /** Takes the scratch memory for one sort in place, and returns that sort. Values may be null. */
  static Runnable prepare(Workspace work, Buffer keys, Buffer values) {
    if (keys.length() < 2) {
      return () -> {};
    }
    return work.runsLoops() ? new ChunkSort(work, keys, values) : new SweepSort(work, keys, values);
  }

  /** Returns the type of {@link Order}'s keys for a buffer's elements. */
  static Class<?> integerLike(Buffer keys) {
    return Digits.countIn(keys.element()) == Integer.BYTES ? int.class : long.class;
  }

  /** Checks memory that is to hold indices of {@code n} elements. */
  static Elements indices(Workspace work, Object indices, long n) {
    Elements elements = work.elements(indices, "indices", int.class, long.class);
    if (n - 1 > Integer.MAX_VALUE && elements.element().javaClass() == int.class) {
      throw work.refuse("indices must hold long, as there are " + n + " elements");
    }
    return elements;
  }

  private static Elements beside(Workspace work, Elements keys, Elements other, String name) {
    if (other.length() != keys.length()) {
      throw work.refuse(
          "there are %d keys, but %d %s".formatted(keys.length(), other.length(), name));
    } else if (Workspace.overlap(keys, other)) {
      throw work.refuse(name + " overlaps keys");
    }
    return other;
  }

  @CodeReflection
  static void numberKeys(Ptr keys, long n, Ptr copy, Ptr indices) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    store(copy.add(i), Order.key(load(keys.add(i), i.lt(n))), i.lt(n));
    store(indices.add(i), i.to(indices.elementType()), i.lt(n));
  }
}
