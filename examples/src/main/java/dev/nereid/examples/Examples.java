package dev.nereid.examples;

import dev.nereid.Device;
import dev.nereid.NereidException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;

/** Runs the examples that are named, or all, on the best device, and checks their results. */
public final class Examples {
  record Example(String name, BiFunction<Device, Scale, Outcome> body) {
    Outcome run(Device device) {
      return body.apply(device, Scale.of(device));
    }
  }

  static final List<Example> ALL =
      List.of(
          new Example("options", BlackScholes::run),
          new Example("orders", Orders::run),
          new Example("add", VectorAdd::run),
          new Example("softmax", Softmax::run),
          new Example("matmul", Matmul::run));

  private Examples() {}

  public static void main(String[] args) {
    List<String> known = ALL.stream().map(Example::name).toList();
    List<String> names = args.length == 0 ? known : Arrays.asList(args);
    if (!known.containsAll(names)) {
      System.err.println("The examples are: " + String.join(", ", known));
      System.exit(2);
    }
    boolean right = true;
    try (Device device = Device.open()) {
      System.out.println("Device: " + device);
      System.out.printf("%-10s %-20s %-18s %s%n", "example", "size", "error vs float64", "time");
      for (Example example : ALL) {
        right &= !names.contains(example.name) || report(example.name, example.run(device));
      }
    } catch (NereidException e) {
      System.err.println(e.getMessage());
      right = false;
    }
    System.exit(right ? 0 : 1);
  }

  private static boolean report(String name, Outcome outcome) {
    System.out.printf(
        Locale.ROOT,
        "%-10s %-20s %-18.1e %.3f ms%s%n",
        name,
        outcome.size(),
        outcome.error(),
        outcome.time().toNanos() / 1e6,
        outcome.isRight() ? "" : "  WRONG");
    return outcome.isRight();
  }
}
