package dev.nereid.acceptance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the README's kernel from the published jar, in each way that users load a library. */
class PackagesTest {
  private static final Path JAR = Project.published("nereid", ".jar");
  private static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";
  private static final String RESULT = "[12.0, 24.0, 36.0]\n";

  @TempDir static Path home;

  @BeforeAll
  static void compileTheReadmesKernel() throws IOException {
    String source = Page.read(Project.ROOT.resolve("README.md")).files().get("Saxpy");
    Path file = Files.writeString(home.resolve("Saxpy.java"), source);
    String[] arguments = {"-cp", JAR.toString(), "-d", home + "/classes", file.toString()};
    assertEquals(
        0, ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, arguments));
  }

  @Test
  void aCopyOfTheJarIsEnough(@TempDir Path empty) throws IOException {
    Files.copy(JAR, empty.resolve("nereid.jar"));
    Files.copy(home.resolve("Saxpy.java"), empty.resolve("Saxpy.java"));
    assertEquals(
        RESULT,
        Command.bareJava(empty, NATIVE_ACCESS, "-cp", "nereid.jar", "Saxpy.java").succeeds());
  }

  @Test
  void itWorksOnTheModulePath() throws IOException {
    Command java = Command.bareJava(home, "--enable-native-access=dev.nereid", "-p", JAR);
    assertEquals(
        RESULT, java.and("--add-modules", "dev.nereid", "-cp", "classes", "Saxpy").succeeds());
  }

  @Test
  void itWorksInAFatJar() throws IOException {
    Path fat = Files.copy(JAR, home.resolve("fat 100%.jar"));
    try (var jar = FileSystems.newFileSystem(fat)) {
      Files.delete(jar.getPath("module-info.class"));
      Files.copy(home.resolve("classes/Saxpy.class"), jar.getPath("Saxpy.class"));
      Files.writeString(
          jar.getPath("META-INF/MANIFEST.MF"),
          "Main-Class: Saxpy\nEnable-Native-Access: ALL-UNNAMED\n");
    }
    assertEquals(RESULT, Command.bareJava(home, "-jar", fat).succeeds());
  }

  @Test
  void itWorksFromTwoClassLoaders() throws IOException {
    Files.writeString(
        home.resolve("Twice.java"),
        """
        void main(String[] args) throws Exception {
          URL[] path = {Path.of(args[0]).toUri().toURL(), Path.of("classes").toUri().toURL()};
          var loaders = List.of(new URLClassLoader(path, null), new URLClassLoader(path, null));
          for (int i = 0; i < 4; i++) {
            Class<?> saxpy = loaders.get(i % 2).loadClass("Saxpy");
            saxpy.getMethod("main", String[].class).invoke(null, (Object) args);
          }
        }
        """);
    assertEquals(
        RESULT.repeat(4), Command.bareJava(home, NATIVE_ACCESS, "Twice.java", JAR).succeeds());
  }

  @Test
  void anotherSystemGetsAMessageAndTheInterpreter() throws IOException {
    Object[] elsewhere = {"-Dos.name=FreeBSD", "-cp", JAR + ":classes", "Saxpy"};
    String refusal = Command.bareJava(home, elsewhere).with("NEREID_DEVICE", "cpu").fails();
    assertTrue(refusal.contains("only the interpreter device works on FreeBSD amd64"), refusal);
    assertEquals(RESULT, Command.bareJava(home, elsewhere).with("NEREID_DEVICE", "").succeeds());
    Files.writeString(
        home.resolve("Devices.java"), "void main() { IO.print(dev.nereid.Device.available()); }");
    assertEquals(
        "[interpreter]",
        Command.bareJava(home, "-Dos.name=FreeBSD", "-cp", JAR, "Devices.java").succeeds());
  }

  @ParameterizedTest
  @ValueSource(strings = {"lib/libnereid.so", "bin/nereid"})
  void nativeCodeNeedsOnlyAnOldGlibc(String file) throws IOException {
    String needs =
        new Command(Project.ROOT.resolve("build/dist"), "llvm-readelf", "-d", "-V", file)
            .succeeds();
    List<String> libraries = matches("(?<=Shared library: \\[)[^]]+", needs);
    assertTrue(libraries.contains("libc.so.6"), needs);
    for (String library : libraries) {
      assertTrue(
          library.matches("(lib(c|m|dl|rt|pthread|nereid)|ld-linux-x86-64)\\.so.*"), library);
    }
    for (String minor : matches("(?<=GLIBC_2\\.)\\d+", needs)) {
      assertTrue(Integer.parseInt(minor) <= 28, "GLIBC_2." + minor);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"nereid", "nereid-junit", "nereid-kernels", "nereid-safetensors"})
  void eachArtefactIsComplete(String library) throws IOException {
    ModuleDescriptor module =
        ModuleFinder.of(Project.published(library, ".jar"))
            .findAll()
            .iterator()
            .next()
            .descriptor();
    assertEquals("dev." + library.replace('-', '.'), module.name());
    assertFalse(module.isAutomatic());
    assertFalse(
        module.exports().stream()
            .anyMatch(e -> !e.isQualified() && e.source().contains("internal")));
    assertHas(library, ".jar", "META-INF/LICENSE");
    assertHas(library, ".jar", "META-INF/THIRD_PARTY_NOTICES.md");
    assertHas(library, "-sources.jar", "module-info.java");
    assertHas(library, "-javadoc.jar", module.name() + "/module-summary.html");
    String pom = Files.readString(Project.published(library, ".pom"));
    assertEquals(library.equals("nereid"), !pom.contains("<dependency>"), pom);
  }

  @Test
  void theSparkArtefactBringsNoSparkOfItsOwn() throws IOException {
    assertHas("nereid-spark", ".jar", "META-INF/LICENSE");
    assertHas("nereid-spark", "-sources.jar", "dev/nereid/spark/BatchKernel.java");
    assertHas("nereid-spark", "-javadoc.jar", "dev/nereid/spark/BatchKernel.html");
    String pom = Files.readString(Project.published("nereid-spark", ".pom"));
    assertEquals(List.of("nereid-spark", "nereid"), matches("(?<=<artifactId>)[^<]+", pom));
  }

  private static void assertHas(String library, String ending, String entry) throws IOException {
    try (var jar = new ZipFile(Project.published(library, ending).toFile())) {
      assertNotNull(jar.getEntry(entry), jar.getName() + " lacks " + entry);
    }
  }

  private static List<String> matches(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(MatchResult::group).toList();
  }
}
