package dev.nereid.internal.scalar;

import dev.nereid.LaunchException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** A translated program, and the value that each of its inputs has in one call. */
record Binding(Program program, Object[] values) {
  private static final ClassValue<List<Program>> PROGRAMS =
      new ClassValue<>() {
        @Override
        protected List<Program> computeValue(Class<?> type) {
          return new CopyOnWriteArrayList<>();
        }
      };

  /**
   * Finds a program that fits, or translates one.
   *
   * @param owner keeps the program for as long as it is loaded
   * @param shape what the translation depends on, apart from its inputs
   * @param root what the inputs are fetched from
   */
  static Binding of(Class<?> owner, Object shape, Object root, Supplier<Program> translation) {
    List<Program> known = PROGRAMS.get(owner);
    for (int i = 0; i < known.size(); i++) {
      Program candidate = known.get(i);
      Object[] values = candidate.shape.equals(shape) ? candidate.inputs.fetch(root) : null;
      if (values != null) {
        return new Binding(candidate, values);
      }
    }
    Program program = translation.get();
    Object[] values = program.inputs.fetch(root);
    if (values == null) {
      throw new LaunchException("another thread changed a field that the lambda reads");
    }
    known.add(program);
    return new Binding(program, values);
  }

  /** Throws if it finds a race among the elements of a range. */
  void checkRaces(Range range) {
    if (range.count() > 0) {
      program.races.check(values, range);
    }
  }
}
