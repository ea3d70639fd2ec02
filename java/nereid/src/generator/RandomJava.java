import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;

/**
 * Writes random Java methods from an {@code int} to a {@code long}, which end and never throw. The
 * build compiles them with the tests, so that they also run where there is no javac.
 */
final class RandomJava {
  private static final List<String> TYPES =
      List.of("int", "long", "float", "double", "byte", "short", "char");
  private static final int INTEGRAL_TYPES = 2;

  private final Random random;
  private int names;

  RandomJava(long seed) {
    random = new Random(seed);
  }

  /** Takes a folder and a number of classes. Each has its number as its seed. */
  static void main(String[] args) throws IOException {
    int count = Integer.parseInt(args[1]);
    var text = new StringBuilder("package dev.nereid.suite;\n\n");
    text.append("@SuppressWarnings({\"cast\", \"fallthrough\", \"lossy-conversions\"})\n");
    text.append("final class RandomMethods {\nstatic final int COUNT = " + count + ";\n");
    for (int seed = 0; seed < count; seed++) {
      text.append(new RandomJava(seed).source("Seed" + seed));
    }
    Path folder = Files.createDirectories(Path.of(args[0]));
    Files.writeString(folder.resolve("RandomMethods.java"), text.append("}\n"));
  }

  /** Returns a class with a method {@code run(Device, long[])} and its twin {@code at(int)}. */
  private String source(String name) {
    return """
    static final class %s {
      record Pair(int a, double b) {}
      static final class Cell { long value; }
      static final int[] TABLE = {7, -1, 0, Integer.MIN_VALUE};

      public static void run(dev.nereid.Device device, long[] out) {
        device.forEach(out.length, i -> out[i] = at(i));
      }

      public static long at(int i) {
        var cell = new Cell();
        return mix(i * 0x9E3779B9, i - 20, cell) * 31 + cell.value;
      }

      %s
      %s
    }
    """
        .formatted(name, method("mix", true), method("helper", false));
  }

  private String method(String name, boolean calls) {
    String result =
        "return ((vint * 31L + vlong) * 31 + Float.floatToIntBits(vfloat)) * 31"
            + " + Double.doubleToLongBits(vdouble + pair.b()) + vbyte + vshort + vchar + pair.a()"
            + " + few[vint & 3] + many[vint & 31];";
    return """
    static long %s(int vint, long vlong, Cell cell) {
      float vfloat = vlong / 3f; double vdouble = vint * 1e-7;
      byte vbyte = (byte) vint; short vshort = (short) (vint >> 9); char vchar = (char) vlong;
      int[] few = new int[4]; long[] many = new long[32]; Pair pair = new Pair(vint, 0.5);
      %s
      %s
    }
    """
        .formatted(name, block(calls ? 3 : 2, calls ? 5 : 3, List.of(), calls), result);
  }

  private <T> T pick(List<T> options) {
    return options.get(random.nextInt(options.size()));
  }

  private String pick(String options) {
    return pick(List.of(options.split(" ")));
  }

  private String block(int depth, int length, List<String> loops, boolean calls) {
    var text = new StringBuilder();
    for (int i = 0; i < length; i++) {
      text.append(statement(depth, loops, calls)).append('\n');
    }
    return text.toString();
  }

  private String statement(int depth, List<String> loops, boolean calls) {
    int kind = random.nextInt(depth == 0 ? 8 : 20);
    if (kind >= 8) {
      return compound(kind - 8, depth - 1, loops, calls);
    }
    return switch (kind) {
      case 0 -> "few[%s & 3] += %s;".formatted(of("int", 1), of("int", 2));
      case 1 -> "many[%s & 31] ^= %s;".formatted(of("int", 1), of("long", 2));
      case 2 -> "pair = new Pair(%s, %s);".formatted(of("int", 2), of("double", 2));
      case 3 ->
          calls && random.nextBoolean()
              ? "vlong += helper(%s, %s, cell);".formatted(of("int", 1), of("long", 1))
              : "cell.value = cell.value * 3 + %s;".formatted(of("long", 2));
      case 4 ->
          loops.isEmpty() || random.nextInt(5) == 0
              ? "if (%s && (vint & 7) == 1) return %s;".formatted(test(1), of("long", 2))
              : "if (%s) %s %s;".formatted(test(1), pick("break continue"), pick(loops));
      default -> "v%s %s %s;".formatted(pick(TYPES), pick("+= -= *="), of(pick(TYPES), 3));
    };
  }

  private String compound(int kind, int depth, List<String> loops, boolean calls) {
    String k = "k" + names++;
    if (kind < 3) {
      return "if (%s) {%s} else {%s}"
          .formatted(test(2), block(depth, 2, loops, calls), block(depth, kind, loops, calls));
    } else if (kind < 5) {
      return "switch (%s %% 5) { case 0, 3: %s case %s: %s break; default: %s }"
          .formatted(
              of("int", 1),
              block(depth, 1, loops, calls),
              pick("1 -2 400"),
              block(depth, 1, loops, calls),
              block(depth, 1, loops, calls));
    }
    List<String> inner = loops.isEmpty() ? List.of(k) : List.of(loops.getLast(), k);
    String body = "vint += " + k + "; " + block(depth, 2, inner, calls);
    String bound = "int K_end = " + of("int", 1) + " & 3; ";
    String loop =
        switch (kind) {
          case 5, 6, 7 -> "K: for (int K = 0; K < K_end; K++) {BODY}";
          case 8 -> "K: for (int K = K_end; K <= 4; K += 2) {BODY}";
          case 9 -> "int K = K_end; K: while (K-- > 0 && " + test(1) + ") {BODY} vint ^= K;";
          case 10 -> "int K = 0; K: do {BODY} while (++K < K_end);";
          default -> "int K = 0; K: while (true) { if (K++ > K_end) break; BODY}";
        };
    return "{" + (bound + loop).replace("K", k).replace("BODY", body) + "}";
  }

  private String test(int depth) {
    if (depth > 0 && random.nextBoolean()) {
      return "%s(%s %s %s)"
          .formatted(pick("! !!"), test(depth - 1), pick("&& || ^"), test(depth - 1));
    }
    String type = pick(TYPES);
    return "(v%s %s %s)".formatted(type, pick("< <= > >= == !="), of(type, 1));
  }

  private String of(String type, int depth) {
    return "((" + type + ") (" + expression(depth) + "))";
  }

  private String expression(int depth) {
    String integral = pick(TYPES.subList(0, INTEGRAL_TYPES));
    String real = pick("float double");
    return switch (random.nextInt(depth == 0 ? 4 : 12)) {
      case 0, 1 -> "v" + pick(TYPES);
      case 2 -> pick("pair.a() pair.b() cell.value few[vint&3] many[vchar&31] TABLE[vbyte&3]");
      case 3 -> pick("0 1 -1 37 0x7fffffff 0x8000000000000000L 0.1f -0.0 1e-40f 1e300 Double.NaN");
      case 4, 5 -> of(integral, depth - 1) + pick("+ - * & | ^ << >> >>>") + of("int", depth - 1);
      case 6 -> of(integral, depth - 1) + pick("/ %") + "(" + of(integral, depth - 1) + " | 1)";
      case 7, 8 -> of(real, depth - 1) + pick("+ - * * / %") + of(real, depth - 1);
      case 9 -> test(0) + " ? " + of(pick(TYPES), depth - 1) + " : -" + of(real, depth - 1);
      case 10 -> {
        String type = pick(List.of(integral, real));
        yield "Math.%s(%s, %s)".formatted(pick("min max"), of(type, 0), of(type, depth - 1));
      }
      default -> "Math.%s(%s)".formatted(pick("abs sqrt round floor"), of(pick(TYPES), depth - 1));
    };
  }
}
