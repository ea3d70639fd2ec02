package dev.nereid.internal.tile.ir;

/**
 * A place in the user's source.
 *
 * @param line 0 if the class file has no lines
 * @param operation the operation of the language that is being evaluated there, or null
 * @param caller where this method was called, or null in the kernel itself
 */
public record Location(
    String file, int line, Class<?> owner, String method, String operation, Location caller) {
  /** Returns the same place, within an operation of the language. */
  public Location within(String name) {
    return operation != null ? this : new Location(file, line, owner, method, name, caller);
  }

  /** Returns a message that starts with this place and ends with the calls that led to it. */
  public String describe(String problem) {
    var text = new StringBuilder(place()).append(": ");
    text.append(operation == null ? "" : operation + ": ").append(problem);
    for (Location at = this; at != null; at = at.caller) {
      text.append(at == this ? "\n  in " : "\n  called from ").append(at.owner.getName());
      text.append('.').append(at.method).append('(').append(at.place()).append(')');
    }
    return text.toString();
  }

  /** Returns the file, and the line if it is known. */
  public String place() {
    return line == 0 ? file : file + ":" + line;
  }
}
