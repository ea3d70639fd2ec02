package dev.nereid.internal.ffi;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The compiler's message about a kernel that it refuses. */
final class Diagnostic {
  /** The problem, the quoted IR, the innermost line of a class's source, and its callers. */
  private static final Pattern OF_A_CLASS =
      Pattern.compile(
          "[^\n]*?: error: ([^\n]*).*?\n  at ([^\n]+\\.(?:java|kt):\\d+)(.*)", Pattern.DOTALL);

  private Diagnostic() {}

  /** Starts with the Java line, if there is one, and leaves out the IR that the user never saw. */
  static String forJava(String message) {
    Matcher parts = OF_A_CLASS.matcher(message);
    return parts.matches()
        ? parts.group(2) + ": " + parts.group(1) + parts.group(3).replace("  at ", "  called from ")
        : message;
  }
}
