package dev.nereid.internal.runtime;

import dev.nereid.CompileException;
import dev.nereid.LaunchException;

/**
 * What a kernel takes at one position.
 *
 * @param label how messages refer to the argument
 * @param declared the parameter's Java type
 * @param type the type of a number, or the one that a pointer must point to; null for any other
 */
public record Parameter(String label, Kind kind, Class<?> declared, ElementType type) {
  /** How an argument reaches the kernel. */
  public enum Kind {
    POINTER,
    SCALAR,
    CONSTANT
  }

  /** Labels a parameter by its index and by its name, which may be empty. */
  static String label(int index, String name) {
    return "argument " + (index + 1) + (name.isEmpty() ? "" : " (" + name + ")");
  }

  /** Returns an argument as {@link Elements} or as a value of the declared type, or refuses it. */
  public Object accept(Object argument, Definition kernel) {
    Object accepted = kind == Kind.POINTER ? asElements(argument) : asValue(argument, kernel);
    if (accepted == null) {
      throw new LaunchException(
          "%s of kernel %s must be %s, but is %s"
              .formatted(label, kernel.name(), expectation(), HostMemory.describe(argument)));
    }
    return accepted;
  }

  private Elements asElements(Object argument) {
    ElementType element = HostMemory.elementOf(argument);
    Object memory = element == null ? argument : HostMemory.of(argument, element);
    return memory instanceof Elements elements && (type == null || elements.element() == type)
        ? elements
        : null;
  }

  private Object asValue(Object argument, Definition kernel) {
    if (type != null) {
      return type.widen(argument);
    } else if (kind == Kind.SCALAR) {
      throw new CompileException(
          ("%s of kernel %s has type %s; a kernel takes Ptr, numbers, boolean and @Constant values,"
                  + " and records of those")
              .formatted(label, kernel.name(), declared.getSimpleName()));
    } else if (declared == char.class) {
      return argument instanceof Character ? argument : null;
    }
    // Anything mutable could change after it had selected compiled code.
    boolean immutable =
        argument instanceof String
            || argument instanceof Enum
            || argument instanceof Class
            || argument instanceof Boolean
            || argument instanceof Character
            || ElementType.DOUBLE.widen(argument) != null;
    return immutable && declared.isInstance(argument) ? argument : null;
  }

  private String expectation() {
    if (kind == Kind.POINTER) {
      return type == null
          ? "a primitive array, a View or a Buffer"
          : "an array, a View or a Buffer of " + type;
    } else if (declared.isArray()) {
      return "a number, a String, an enum constant or a Class, as it is a constant";
    }
    return "of type "
        + declared.getSimpleName()
        + (type == null ? " (a constant is a number, a String, an enum constant or a Class)" : "");
  }
}
