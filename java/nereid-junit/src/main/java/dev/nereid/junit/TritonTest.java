package dev.nereid.junit;

/** What a kernel calls only so that its code model shows something. */
public final class TritonTest {
  private TritonTest() {}

  /**
   * Marks a value as used. A code model prints it as {@code tt.consume %0;}, and a launch ignores
   * it.
   *
   * @param value a tile or a scalar, or an array or a record of them
   */
  public static void consume(Object value) {
    // The compiler knows this method by its name.
  }
}
