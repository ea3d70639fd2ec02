package dev.nereid.bench.protocol;

/**
 * Work to be timed, whoever does it.
 *
 * @param tolerance the largest relative error that counts as right
 */
public record Problem(String task, Values sizes, double tolerance) {
  public int size(String name) {
    return sizes.number(name);
  }

  /** Tells whether the task is of a family of algorithms over whole arrays. */
  public boolean isAlgorithm() {
    return task.startsWith("array-") || task.startsWith("sort-");
  }

  @Override
  public String toString() {
    return task + " " + sizes;
  }
}
