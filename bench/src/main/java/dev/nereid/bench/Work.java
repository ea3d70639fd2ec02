package dev.nereid.bench;

import dev.nereid.bench.protocol.Problem;

/** How much one call does: operations, or bytes with each input and output counted once. */
record Work(double amount, String unit) {
  static Work of(Problem problem) {
    return switch (problem.task()) {
      case "matmul", "experts" -> operations(2 * product(problem, "M", "N", "K"));
      case "linear" ->
          problem.size("M") > 16
              ? operations(2 * product(problem, "M", "N", "K"))
              : bytes(
                  product(problem, "N", "K")
                      + 2 * (product(problem, "M", "K") + product(problem, "M", "N")));
      case "attention" ->
          operations((4 - 2 * problem.size("causal")) * product(problem, "heads", "S", "S", "D"));
      case "attention-backward" ->
          operations((10 - 5 * problem.size("causal")) * product(problem, "heads", "S", "S", "D"));
      case "paged" -> bytes(4 * product(problem, "batch", "S", "keyHeads", "D"));
      case "int4" ->
          problem.size("M") > 16
              ? operations(2 * product(problem, "M", "N", "K"))
              : bytes(product(problem, "N", "K") * (0.5 + 2.0 / 128));
      case "convolution" -> operations(18 * product(problem, "images", "S", "S", "C", "N"));
      case "add" -> bytes(3 * arrayBytes(problem));
      case "cross-entropy", "upload" -> bytes(arrayBytes(problem));
      case "gpt2" -> new Work(problem.size("tokens"), "tokens/s");
      case "llama" ->
          new Work(
              product(problem, "batch", problem.size("tokens") == 1 ? "prompt" : "tokens"),
              "tokens/s");
      case String task when task.startsWith("part-") -> new Work(0, "");
      case "launch", "compile", "start" -> new Work(0, "");
      case String task when task.startsWith("each-") || problem.isAlgorithm() -> new Work(0, "");
      default -> bytes(2 * arrayBytes(problem));
    };
  }

  String rate(double millis) {
    return unit.isEmpty() ? "" : "%.1f %s".formatted(amount / millis * 1e3, unit);
  }

  private static Work operations(double count) {
    return new Work(count / 1e12, "TOP/s");
  }

  private static Work bytes(double count) {
    return new Work(count / 1e9, "GB/s");
  }

  private static double arrayBytes(Problem problem) {
    int width = problem.sizes().is("type", "f32") ? 4 : 2;
    return width * product(problem, "N") * problem.sizes().number("rows", 1);
  }

  private static double product(Problem problem, String... sizes) {
    double product = 1;
    for (String size : sizes) {
      product *= problem.size(size);
    }
    return product;
  }
}
