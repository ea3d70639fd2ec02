package dev.nereid.internal.scalar;

import java.lang.constant.DirectMethodHandleDesc;
import java.util.List;

/** What a Java variable holds while a body is translated. Only scalars exist at run time. */
sealed interface Value
    permits Scalar,
        Value.Known,
        Value.Host,
        Value.Memory,
        Value.Struct,
        Value.Instance,
        Value.OneOf,
        Value.Opaque,
        Value.Comparison {
  Known NULL = new Known(null);

  /** Null, a string, a class or an enum constant. */
  record Known(Object object) implements Value {}

  /** An object on the host, whose fields are read at each launch. */
  record Host(Inputs.Input input) implements Value {}

  /**
   * An array on the host, or a row of one. Start and length are null for the whole array.
   *
   * @param path the indices that led to this row
   */
  record Memory(Inputs.Input input, Class<?> type, Scalar start, Scalar length, List<Scalar> path)
      implements Value {}

  /**
   * An object that cannot change, so that only its fields matter.
   *
   * @param lambda what it runs if it is a lambda, whose fields are what it captured; else null
   * @param origin what it was while its constructor ran; null if that is unknown, or paths differ
   */
  record Struct(Class<?> type, Lambda lambda, List<Value> fields, Instance origin)
      implements Value {
    Struct(Class<?> type, Lambda lambda, List<Value> fields) {
      this(type, lambda, fields, null);
    }
  }

  /** The method behind a lambda. */
  record Lambda(Class<?> owner, DirectMethodHandleDesc method) {}

  /** An object or an array that the body made and may change. {@link State} has its contents. */
  record Instance(Class<?> type, int number) implements Value {}

  /** One of several references. The tag is the {@link Joins#tag} of the one that it is. */
  record OneOf(Scalar tag, List<Value> options) implements Value {}

  /** An exception, or a string built at run time. It serves only to describe a failure. */
  record Opaque(Class<?> type, String text) implements Value {}

  /** What {@code lcmp} and its kin leave for the branch that follows. */
  record Comparison(Scalar left, Scalar right, int ifUnordered) implements Value {}
}
