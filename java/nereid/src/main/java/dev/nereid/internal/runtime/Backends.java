package dev.nereid.internal.runtime;

import dev.nereid.NereidException;
import dev.nereid.internal.ffi.NativeBackend;
import java.util.ArrayList;
import java.util.List;

/** Finds back ends by name. The interpreter works without the native library. */
public final class Backends {
  private Backends() {}

  /** Returns the back end that the environment names, else the best one. */
  public static Backend best() {
    String name = System.getenv("NEREID_DEVICE");
    if (name != null && !name.isEmpty()) {
      return named(name);
    }
    return NativeBackend.runsHere() ? NativeBackend.open(null) : new InterpreterBackend();
  }

  /** Tells whether a back end runs Java itself, and compiles nothing. */
  public static boolean isInterpreter(Backend backend) {
    return backend instanceof InterpreterBackend;
  }

  /** Returns the back end of a name. */
  public static Backend named(String name) {
    if (name == null) {
      throw new NereidException("the device's name is null; Device.open() takes the best device");
    }
    return InterpreterBackend.NAME.equals(name)
        ? new InterpreterBackend()
        : NativeBackend.open(name);
  }

  /** Lists the names that can be opened, best first. */
  public static List<String> available() {
    var names = new ArrayList<>(NativeBackend.list());
    names.add(names.indexOf("cpu") + 1, InterpreterBackend.NAME);
    return List.copyOf(names);
  }

  /** Tells whether a back end runs compiled code on the host's cores, and not simulated. */
  public static boolean isCpu(Backend backend) {
    return "cpu".equals(backend.name());
  }
}
