package dev.nereid;

import static java.lang.constant.ConstantDescs.BSM_NULL_CONSTANT;
import static java.lang.constant.ConstantDescs.CD_Object;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.DynamicConstantDesc;
import java.lang.module.ModuleFinder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Kernels are found and read however their classes were built and wherever those are. */
class ClassSourcesTest {
  private static final String IMPORTS = "import dev.nereid.*; import static dev.nereid.Triton.*;\n";
  private static final String KERNELS =
      """
      class Kernels {
        @CodeReflection static void zählen(Ptr counts, int first) {
          store(counts.add(arange(0, 4)), Helpers.shift(arange(0, 4), first, Helpers.Way.UP));
        }
      }
      """;
  private static final String HELPERS =
      """
      class Helpers {
        enum Way { UP, DOWN }
        @CodeReflection static Tensor shift(Tensor tile, int by, Way way) {
          return switch (way) { case UP -> tile.add(by); case DOWN -> tile.sub(by); };
        }
      }
      """;
  private static final String LAUNCH =
      """
      int[] counts = new int[4];
      Device.open("cpu").launch(Kernel.of(Kernels.class, "z\\u00e4hlen"), Grid.of(1), counts, 5);
      System.out.println(java.util.Arrays.toString(counts));
      """;
  private static final Map<String, String> PACKAGED =
      Map.of("Kernels.java", "package app; " + IMPORTS + KERNELS + HELPERS);

  private static final Map<String, String> WITH_FIELD =
      Map.of(
          "Kernels.java",
          PACKAGED.get("Kernels.java").replace("first, ", "first * Settings.STEP, "),
          "Settings.java",
          "package app; class Settings { static final int STEP = Math.abs(1); }");

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "-g:none, app.Kernels, 'argument 1,'",
    "'-g:source,lines', Kernels.java:4, 'argument 1,'",
    "-g, Kernels.java:4, argument 1 (counts)",
    "-parameters, Kernels.java:4, argument 1 (counts)"
  })
  void aFaultSaysAllThatTheClassFileKnows(String option, String place, String argument)
      throws Exception {
    Javac.compile(folder, PACKAGED, option);
    try (var loader = Javac.loader(folder);
        Device device = Device.open("cpu")) {
      Kernel kernel = assertCounts(loader, "cpu");
      Executable launch = () -> device.launch(kernel, Grid.of(1), new int[3], 5);
      assertSays(assertThrows(LaunchException.class, launch), place, argument);
    }
  }

  @Test
  void javacRefusesAnOperandThatIsNoNumber() throws Exception {
    String source = IMPORTS + "class K { Tensor f(Ptr x) { return load(x).add(%s); } }";
    for (String operand : List.of("1", "2.5f", "true", "'c'", "load(x)", "Float16.valueOf(1)")) {
      Javac.compile(folder, Map.of("K.java", source.formatted(operand)));
    }
    for (String operand : List.of("\"1\"", "exp(\"1\")", "mul(x, \"1\")")) {
      Executable text = () -> Javac.compile(folder, Map.of("K.java", source.formatted(operand)));
      String log = assertThrows(AssertionError.class, text).getMessage();
      assertTrue(log.contains("String cannot be converted"), log);
    }
  }

  @Test
  void aJarWithAnOddNameWorks() throws Exception {
    Javac.compile(folder, PACKAGED);
    Path jar = folder.resolve("my kernels+1%.jar");
    ToolProvider.findFirst("jar")
        .orElseThrow()
        .run(System.out, System.err, "cf", jar.toString(), "-C", folder.toString(), "app");
    try (var loader = Javac.loader(jar)) {
      assertCounts(loader, "cpu");
    }
  }

  private ModuleLayer.Controller defineModule(Map<String, String> classes) throws IOException {
    var sources = new HashMap<>(classes);
    sources.put("module-info.java", "module app {}");
    Javac.compile(folder, sources, "--add-reads", "app=ALL-UNNAMED");
    ModuleLayer boot = ModuleLayer.boot();
    var modules =
        boot.configuration().resolve(ModuleFinder.of(folder), ModuleFinder.of(), Set.of("app"));
    var layer =
        ModuleLayer.defineModulesWithOneLoader(
            modules, List.of(boot), Kernel.class.getClassLoader());
    return layer.addReads(layer.layer().findModule("app").orElseThrow(), Kernel.class.getModule());
  }

  @Test
  void aComputedFieldNeedsAnOpenModule() throws Exception {
    var layer = defineModule(WITH_FIELD);
    Module app = layer.layer().findModule("app").orElseThrow();
    Executable launch = () -> assertCounts(app.getClassLoader(), "cpu");
    assertSays(assertThrows(CompileException.class, launch), "Settings.STEP", "`opens app;`");
    layer.addOpens(app, "app", Kernel.class.getModule());
    assertCounts(app.getClassLoader(), "cpu");
  }

  @Test
  void aModuleNeedsToBeOpenOnlyForTheInterpreter() throws Exception {
    var layer = defineModule(PACKAGED);
    Module app = layer.layer().findModule("app").orElseThrow();
    assertCounts(app.getClassLoader(), "cpu");
    Executable interpret = () -> assertCounts(app.getClassLoader(), "interpreter");
    assertSays(assertThrows(LaunchException.class, interpret), "open the package app");
    layer.addOpens(app, "app", Kernel.class.getModule());
    assertCounts(app.getClassLoader(), "interpreter");
  }

  @Test
  void aMissingHelperClassIsNamed() throws Exception {
    Javac.compile(folder, PACKAGED);
    Files.delete(folder.resolve("app/Helpers.class"));
    try (var loader = Javac.loader(folder)) {
      var refusal = assertThrows(CompileException.class, () -> assertCounts(loader, "cpu"));
      assertSays(refusal, "Kernels.java:4", "app.Helpers cannot be loaded");
    }
  }

  @Test
  void aHelperThatHasChangedSinceIsNamed() throws Exception {
    Javac.compile(folder, PACKAGED);
    Javac.compile(
        folder,
        Map.of("Helpers.java", "package app; " + IMPORTS + HELPERS.replace("shift", "move")));
    try (var loader = Javac.loader(folder)) {
      var refusal = assertThrows(CompileException.class, () -> assertCounts(loader, "cpu"));
      assertSays(refusal, "Kernels.java:4", "Helpers has no shift", "compile the kernel against");
    }
  }

  @Test
  void aFieldThatHasGoneSinceIsNamed() throws Exception {
    Javac.compile(folder, WITH_FIELD);
    Javac.compile(folder, Map.of("Settings.java", "package app; class Settings {}"));
    try (var loader = Javac.loader(folder)) {
      var refusal = assertThrows(CompileException.class, () -> assertCounts(loader, "cpu"));
      assertSays(refusal, "Kernels.java:4", "Settings has no STEP");
    }
  }

  @Test
  void aClassFileThatChangesOrGoesAfterLoadingIsNamed() throws Exception {
    Javac.compile(folder, PACKAGED);
    try (var first = Javac.loader(folder);
        var second = Javac.loader(folder)) {
      first.loadClass("app.Kernels");
      second.loadClass("app.Kernels");
      Javac.compile(folder, Map.of("Kernels.java", "package app; class Kernels {}"));
      assertSays(
          assertThrows(CompileException.class, () -> assertCounts(first, "cpu")),
          "changed since the class was loaded");
      Files.delete(folder.resolve("app/Kernels.class"));
      assertSays(
          assertThrows(CompileException.class, () -> assertCounts(second, "cpu")),
          "the class file of app.Kernels cannot be read");
    }
  }

  /** javac writes none of these, but tools that rewrite classes do. */
  @Test
  void aDynamicConstantIsRefused() throws Exception {
    Javac.compile(folder, PACKAGED);
    var nothing = DynamicConstantDesc.ofNamed(BSM_NULL_CONSTANT, "nothing", CD_Object);
    var rewrite =
        ClassTransform.transformingMethodBodies(
            (code, element) -> {
              if (element instanceof ReturnInstruction) {
                code.ldc(nothing).pop();
              }
              code.with(element);
            });
    Path file = folder.resolve("app/Kernels.class");
    Files.write(file, ClassFile.of().transformClass(ClassFile.of().parse(file), rewrite));
    try (var loader = Javac.loader(folder)) {
      var refusal = assertThrows(CompileException.class, () -> assertCounts(loader, "cpu"));
      assertSays(refusal, "Kernels.java:5", "the dynamic constant");
    }
  }

  @Test
  void aSourceFileRunsWithoutJavac() throws Exception {
    String program = IMPORTS + KERNELS + HELPERS + "void main() {" + LAUNCH + "}";
    Path file =
        Files.writeString(folder.resolve("Main.java"), program.replace("class ", "static class "));
    assertPrintsCounts("java", "", file);
  }

  @Test
  void jshellWorks() throws Exception {
    String script = IMPORTS + HELPERS + KERNELS.replace("ä", "\\u00e4") + LAUNCH + "/exit\n";
    assertPrintsCounts("jshell", "-R", Files.writeString(folder.resolve("session.jsh"), script));
  }

  private void assertPrintsCounts(String tool, String forJvm, Path file) throws IOException {
    var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/" + tool));
    command.add(forJvm + "--enable-native-access=ALL-UNNAMED");
    command.add(forJvm + "-Dnereid.library=" + System.getProperty("nereid.library"));
    command.addAll(List.of("--class-path", Javac.library(), file.toString()));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertTrue(output.contains("[5, 6, 7, 8]"), output);
  }

  static class Overloads {
    @CodeReflection
    static void fill(Ptr x, int value) {
      Triton.store(x, value);
    }

    @CodeReflection
    static void fill(Ptr x, short value) {
      Triton.store(x, -value);
    }
  }

  @Test
  void overloadsAreToldApartAndAMisspeltNameListsThem() {
    String both = "fill(Ptr, int), fill(Ptr, short)";
    assertSays(assertThrows(CompileException.class, () -> Kernel.of(Overloads.class, "fil")), both);
    assertSays(
        assertThrows(CompileException.class, () -> Kernel.of(Overloads.class, "fill")), both);
    int[] x = new int[1];
    try (Device device = Device.open("cpu")) {
      Kernel negating = Kernel.of(Overloads.class, "fill", Ptr.class, short.class);
      device.launch(negating, Grid.of(1), x, (short) 3);
    }
    assertEquals(-3, x[0]);
  }

  private static Kernel assertCounts(ClassLoader loader, String deviceName)
      throws ClassNotFoundException {
    Kernel kernel = Kernel.of(loader.loadClass("app.Kernels"), "zählen");
    int[] counts = new int[4];
    try (Device device = Device.open(deviceName)) {
      device.launch(kernel, Grid.of(1), counts, 5);
    }
    assertArrayEquals(new int[] {5, 6, 7, 8}, counts);
    return kernel;
  }

  private static void assertSays(Exception failure, String... parts) {
    for (String part : parts) {
      assertTrue(failure.getMessage().contains(part), "no '" + part + "' in " + failure);
    }
  }
}
