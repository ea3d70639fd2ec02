package dev.nereid.internal.ffi;

import dev.nereid.CompileException;
import java.util.HashMap;
import java.util.Map;

/** A class as the JVM holds it, after any agent has changed it. */
public final class LoadedClass {
  private static final int ACCESS_AND_STATIC = 0xF;

  private static boolean bound;

  private final byte[] constantPool;
  private final Map<String, byte[]> bytecodes = new HashMap<>();

  private LoadedClass(Object[] parts) {
    constantPool = (byte[]) parts[0];
    for (int i = 1; i < parts.length; i += 2) {
      bytecodes.put((String) parts[i], (byte[]) parts[i + 1]);
    }
  }

  /** Tells whether classes can be read here. OpenJ9 keeps no constant pool as its file had it. */
  public static boolean isAvailable() {
    return LibraryFile.runsHere() && !System.getProperty("java.vm.name").contains("OpenJ9");
  }

  /**
   * Reads a class, which this links but does not initialise.
   *
   * @throws CompileException if the class cannot be linked, or the JVM does not show it
   */
  public static LoadedClass of(Class<?> type) {
    try {
      // The JVM shows only linked classes, and reflection links them.
      type.getFields();
    } catch (LinkageError e) {
      throw new CompileException("the class " + type.getName() + " cannot be loaded: " + e, e);
    }
    Object[] parts = bind() ? read(type) : null;
    if (parts == null) {
      throw new CompileException(
          "this JVM does not show the code of " + type.getName() + "; use one that has JVMTI");
    }
    return new LoadedClass(parts);
  }

  /** Returns the entries, in the format of a class file. */
  public byte[] constantPool() {
    return constantPool;
  }

  /** Returns the code of each method by its {@link #heading}; it is empty if there is none. */
  public Map<String, byte[]> bytecodes() {
    return bytecodes;
  }

  /** Returns what tells a method from the others, and from one that is called in another way. */
  public static String heading(int modifiers, String name, String descriptor) {
    return String.join(
        " ", Integer.toString(modifiers & ACCESS_AND_STATIC), name.concat(descriptor));
  }

  private static synchronized boolean bind() {
    bound = bound || Api.callUndeclared("Java_dev_nereid_internal_ffi_LoadedClass_bind") != 0;
    return bound;
  }

  /** Returns the constant pool, and then each method's heading and code; or null. */
  private static native Object[] read(Class<?> type);
}
