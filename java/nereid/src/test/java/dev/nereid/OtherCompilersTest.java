package dev.nereid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kernels run from the class files of ecj, JaCoCo and Kotlin's compiler. */
class OtherCompilersTest {
  private static final String JAVA =
      """
      import static dev.nereid.Triton.*;
      import dev.nereid.*;

      public class App {
        enum Way { UP, DOWN, STILL }

        record Step(Tensor tile, int by) {}

        @CodeReflection static Tensor move(Object step, Way way) {
          if (!(step instanceof Step(Tensor tile, int by))) return null;
          return switch (way) {
            case DOWN -> tile.sub(by);
            case UP -> tile.add(by);
            case STILL -> tile;
          };
        }

        @CodeReflection static void walk(Ptr x, int n, float limit, @Constant Way way) {
          Tensor tile = arange(0, 4);
          for (int k = 0; k < n; k++) {
            if (k == 1 || k < limit && k > 2) continue;
            tile = move(new Step(tile, k), way);
          }
          do {
            switch (n % 3) {
              case 0: tile = tile.mul(2);
              case 1: tile = tile.add(1); break;
              default:
            }
          } while (--n > 3);
          store(x.add(arange(0, 4)), associativeScan(tile, 0, (a, b) -> a.add(b)));
        }

        private final int[] x = new int[4];

        void launch(Device device, Way way, float limit) {
          device.launch(Grid.of(1), () -> walk(Ptr.of(x), way == Way.UP ? 6 : 5, limit, way));
          device.forEach(2, i -> {
            switch (Way.values()[way.ordinal()]) {
              case UP -> x[i] += 100;
              case DOWN -> x[i] *= 10;
              default -> x[i] = 0;
            }
          });
          System.out.println(java.util.Arrays.toString(x));
        }

        public static void main(String[] devices) {
          for (String name : devices) {
            try (Device device = Device.open(name)) {
              new App().launch(device, Way.UP, 5);
              new App().launch(device, Way.DOWN, Float.NaN);
            }
          }
          KernelCall call = () -> walk(Ptr.of(new int[4]), 1, 1, Way.UP);
          System.out.println(call.codeModel());
        }
      }
      """;
  private static final String JAVA_PRINTS = "[116, 134, 54, 76]\n[-80, -150, -21, -26]\n".repeat(2);

  private static final String KOTLIN =
      """
      package more

      import dev.nereid.*
      import dev.nereid.Triton.*

      enum class Way { UP, DOWN }

      data class Step(val tile: Tensor, val by: Int)

      @JvmRecord data class Vector(val data: Ptr, val length: Int)

      object Sizes { val block = 4 }

      @CodeReflection fun move(step: Step, way: Way = Way.UP): Tensor {
          val (tile, by) = step
          return when (way) {
              Way.DOWN -> tile.sub(by)
              Way.UP -> step.tile.add(by)
          }
      }

      @CodeReflection fun walk(x: Vector, n: Int, @Constant way: Way) {
          val i = arange(0, Sizes.block)
          var tile: Tensor? = i
          for (k in 0 until n) tile = move(Step(tile!!, k), way)
          repeat(2) { tile = move(Step(tile as Tensor, maxOf(it, n))) }
          store(x.data.add(i), associativeScan(tile!!, 0) { a, b -> a.add(b) }, i.lt(x.length))
      }

      fun weigh(x: IntArray, i: Int) = x[i] * Sizes.block

      fun main(devices: Array<String>) {
          for (name in devices) {
              val x = IntArray(3)
              Device.open(name).use {
                  it.launch(Grid.of(1)) { walk(Vector(Ptr.of(x), x.size), 4, Way.DOWN) }
                  it.forEach(x.size) { i -> x[i] = weigh(x, i) }
              }
              println(x.joinToString())
          }
      }
      """;

  @TempDir Path folder;

  private static String tool(String name) {
    return System.getProperty("nereid." + name);
  }

  /** Returns what a program printed, once it has ended well. */
  private String java(String classPath, String... arguments) throws Exception {
    var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
    command.add("--enable-native-access=ALL-UNNAMED");
    command.add("-XX:TieredStopAtLevel=1");
    command.add("-Dnereid.library=" + System.getProperty("nereid.library"));
    command.addAll(List.of("-cp", classPath));
    command.addAll(List.of(arguments));
    Path errors = folder.resolve("errors");
    var builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().put("NEREID_CACHE", folder.resolve("cache").toString());
    Process child = builder.redirectError(errors.toFile()).start();
    String printed = child.inputReader().readAllAsString();
    assertEquals(0, child.waitFor(), printed + Files.readString(errors));
    return printed;
  }

  private String run(String main, String... classPath) throws Exception {
    String path = Javac.library() + File.pathSeparator + String.join(File.pathSeparator, classPath);
    return java(path, main, "interpreter", "cpu");
  }

  private void write(String name, String text) throws IOException {
    Files.writeString(folder.resolve(name), text);
  }

  @Test
  void ecjsClassesRun() throws Exception {
    write("App.java", JAVA);
    String compiler = "org.eclipse.jdt.internal.compiler.batch.Main";
    java(tool("ecj"), compiler, "-25", "-cp", Javac.library(), "-d", "classes", "App.java");
    String printed = run("App", "classes");
    assertTrue(printed.startsWith(JAVA_PRINTS), printed);
    assertTrue(printed.contains("scf.for"), printed);
  }

  @Test
  void jacocosProbesChangeNeitherResultsNorModels() throws Exception {
    Javac.compile(Files.createDirectory(folder.resolve("plain")), Map.of("App.java", JAVA));
    java(tool("jacocoCli"), "org.jacoco.cli.internal.Main", "instrument", "plain", "--dest", "to");
    String printed = run("App", "to", tool("jacoco"));
    assertTrue(printed.startsWith(JAVA_PRINTS), printed);
    assertTrue(Files.size(folder.resolve("jacoco.exec")) > 0);
    // The blocks of a switch are numbered differently, which shows in constants.
    String constant = "constant @\"\\d+";
    assertEquals(run("App", "plain").replaceAll(constant, ""), printed.replaceAll(constant, ""));
  }

  @Tag("slow")
  @Test
  void kotlinsClassesRunAndSoDoesTheManualsExample() throws Exception {
    String page = Files.readString(Path.of(System.getProperty("nereid.root"), "docs/install.md"));
    Matcher example =
        Pattern.compile("(?s)```kotlin\n(import dev.*?// Prints: (.*?\n).*?)```").matcher(page);
    assertTrue(example.find());
    write("Manual.kt", example.group(1));
    write("More.kt", KOTLIN);
    java(
        tool("kotlin"),
        "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler",
        "-no-stdlib",
        "-no-reflect",
        "-jvm-target",
        "21",
        "-cp",
        Javac.library() + File.pathSeparator + tool("kotlin"),
        "-d",
        "classes",
        "Manual.kt",
        "More.kt");
    assertEquals(example.group(2), run("ManualKt", "classes", tool("kotlin")));
    assertEquals("8, 20, 36\n".repeat(2), run("more.MoreKt", "classes", tool("kotlin")));
  }
}
