package dev.nereid.trials;

import static dev.nereid.trials.Expression.call;

import dev.nereid.suite.Type;
import java.util.Arrays;

/**
 * A tile in a random kernel. Its floats are integers, and each step keeps them small enough to be
 * exact. So no order of summing and no fused operation excuses a difference between devices.
 *
 * @param bound no element is greater in magnitude
 */
record Tile(Expression code, Type type, int[] shape, double bound) {
  Tile {
    if (type.isFloating() && bound > limit(type)) {
      throw new IllegalArgumentException(code + " may be inexact");
    }
    bound = Math.min(bound, limit(type));
  }

  /** Returns the magnitude up to which a type holds every integer. */
  static double limit(Type type) {
    int bits = type.isFloating() ? Math.min(type.fractionBits + 1, 24) : 8 * type.bytes - 1;
    return type == Type.BOOLEAN ? 1 : Math.scalb(1.0, bits);
  }

  static int size(int[] shape) {
    return Arrays.stream(shape).reduce(1, Math::multiplyExact);
  }

  static int padded(int size) {
    return Integer.highestOneBit(2 * size - 1);
  }

  /** Returns the elements that a tile takes once it is compiled. */
  static int paddedSize(int[] shape) {
    return size(Arrays.stream(shape).map(Tile::padded).toArray());
  }

  /** Returns a tile of some of the same elements. */
  Tile as(Expression other, int[] otherShape) {
    return new Tile(other, type, otherShape, bound);
  }

  /** Takes a remainder if needed, which unlike a clamp lets a wrong element stay wrong. */
  Tile within(double limit) {
    if (bound <= limit) {
      return this;
    }
    int modulus = limit >= 6 ? 7 : limit >= 2 ? 3 : 2;
    Expression whole = type.isFloating() ? call("conv", int.class, code) : code;
    Expression rest = call("conv", type.javaClass, call("mod", whole, modulus));
    return new Tile(rest, type, shape, modulus - 1);
  }

  /** Leaves room for results so many times as large. Integers may wrap instead. */
  Tile withRoom(Type result, double factor) {
    return result.isFloating() ? within(limit(result) / factor) : this;
  }

  Tile to(Type other) {
    if (other == type) {
      return this;
    } else if (other == Type.BOOLEAN) {
      return new Tile(code.invoke("gt", 0), other, shape, 1);
    }
    Tile fit = withRoom(other, 1);
    return new Tile(fit.code.invoke("to", other.javaClass), other, shape, fit.bound);
  }
}
