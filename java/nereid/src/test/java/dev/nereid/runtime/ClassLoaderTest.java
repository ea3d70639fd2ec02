package dev.nereid.runtime;

import static dev.nereid.runtime.Failures.assertSays;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CompileException;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Javac;
import dev.nereid.Kernel;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Classes that are rebuilt, instrumented or unloaded while the JVM runs. */
class ClassLoaderTest {
  private static final String KERNEL =
      """
      import dev.nereid.*;
      import java.util.function.IntBinaryOperator;
      public class K {
        @CodeReflection public static void k(Ptr y, int n) {
          IntBinaryOperator pick = Math::max;
          Triton.store(y, pick.applyAsInt(n > 0 ? new Helper().scaled(n) : 0, 70_000) + 1);
        }
      }
      class Base { @CodeReflection int scaled(int n) { return n; } }
      class Helper extends Base { @CodeReflection int scaled(int n) { return n << 16; } }
      """;
  private static final int RESULT = (2 << 16) + 1;

  private static final String APP =
      """
      import dev.nereid.*;
      public class App extends Shared {
        static final Device NEVER_CLOSED = Device.open("cpu");
        static final Buffer HELD = NEVER_CLOSED.allocate(int.class, 64 << 20);
        static final Kernel KERNEL = Kernel.of(App.class, "k");
        static final Graph GRAPH = NEVER_CLOSED.prepare(KERNEL, Grid.of(1), HELD);
        @CodeReflection static void k(Ptr y) { Triton.store(y, new App().seven()); }
        @CodeReflection int seven() { return 7; }
        public static int run() {
          HELD.slice(0, 32 << 20).copyTo(HELD.slice(32 << 20, 32 << 20));
          HELD.slice(32 << 20, 32 << 20).copyTo(HELD.slice(0, 32 << 20));
          GRAPH.launch();
          int[] y = {0};
          NEVER_CLOSED.launch(KERNEL, Grid.of(1), y);
          return y[0];
        }
      }
      """;

  /** An agent that pads the code of {@code K}. */
  private static final String PADDER =
      """
      import java.lang.classfile.*;
      import java.lang.instrument.*;
      public class Padder implements ClassFileTransformer {
        public static void premain(String options, Instrumentation jvm) {
          jvm.addTransformer(new Padder());
        }
        public byte[] transform(ClassLoader loader, String name, Class<?> old,
            java.security.ProtectionDomain domain, byte[] file) {
          var pad = ClassTransform.transformingMethodBodies((code, next) -> code.nop().with(next));
          ClassFile files = ClassFile.of();
          return "K".equals(name) ? files.transformClass(files.parse(file), pad) : null;
        }
      }
      """;

  @TempDir Path folder;

  private static int launch(ClassLoader loader, String name) throws ClassNotFoundException {
    int[] y = {0};
    try (Device device = Device.open(name)) {
      device.launch(Kernel.of(loader.loadClass("K"), "k"), Grid.of(1), y, 2);
    }
    return y[0];
  }

  @ParameterizedTest
  @CsvSource({
    "+ 1, + 2, K",
    "70_000, 170_000, K",
    "Math::max, Math::min, K",
    "n << 16, n << 17, Helper",
    "'@CodeReflection int scaled(int n) { return n << 16; }', '', Helper"
  })
  void aRebuiltClassIsRefused(String from, String to, String changed) throws Exception {
    Javac.compile(folder, Map.of("K.java", KERNEL));
    try (var old = Javac.loader(folder);
        var fresh = Javac.loader(folder)) {
      old.loadClass("K");
      old.loadClass("Helper");
      Javac.compile(folder, Map.of("K.java", KERNEL.replace(from, to)));
      assertSays(
          assertThrows(CompileException.class, () -> launch(old, "cpu")).getMessage(),
          "the class file of " + changed + " is not the code that this JVM runs");
      assertEquals(RESULT, launch(old, "interpreter"));
      assertEquals(launch(fresh, "interpreter"), launch(fresh, "cpu"));
    }
  }

  @Test
  void aRebuildThatMovesOnlyLinesIsAccepted() throws Exception {
    Javac.compile(folder, Map.of("K.java", KERNEL));
    try (var old = Javac.loader(folder)) {
      old.loadClass("K");
      Javac.compile(folder, Map.of("K.java", "// A comment.\n" + KERNEL));
      assertEquals(RESULT, launch(old, "cpu"));
    }
  }

  /** Launches the kernel in {@code classes}, before and after it is replaced by {@code rebuilt}. */
  static void launchAroundARebuild() throws Exception {
    try (var before = Javac.loader(Path.of("classes"));
        var after = Javac.loader(Path.of("classes"))) {
      assertEquals(RESULT, launch(before, "cpu"));
      after.loadClass("K");
      Files.copy(
          Path.of("rebuilt/K.class"),
          Path.of("classes/K.class"),
          StandardCopyOption.REPLACE_EXISTING,
          StandardCopyOption.COPY_ATTRIBUTES);
      assertThrows(CompileException.class, () -> launch(after, "cpu"));
    }
  }

  private void assertOnlyARebuildIsRefusedWith(String agent) throws Exception {
    Javac.compile(Files.createDirectory(folder.resolve("classes")), Map.of("K.java", KERNEL));
    Javac.compile(
        Files.createDirectory(folder.resolve("rebuilt")),
        Map.of("K.java", KERNEL.replace(" + 1", "")));
    new ChildJvm(folder)
        .withOptions("-javaagent:" + agent)
        .call(ClassLoaderTest.class, "launchAroundARebuild");
  }

  /** The file's time is kept out of it, so that only JaCoCo's own mark can vouch for the class. */
  static void launchFromANewFile() throws Exception {
    Path file = Path.of("classes/K.class");
    Files.write(file, Files.readAllBytes(file));
    try (var loader = Javac.loader(file.getParent())) {
      assertEquals(RESULT, launch(loader, "cpu"));
    }
  }

  @Test
  void jacocosAgentWorks() throws Exception {
    String agent = System.getProperty("nereid.jacoco") + "=includes=K:Helper:dev.nereid.T*";
    assertOnlyARebuildIsRefusedWith(agent);
    Javac.compile(folder.resolve("classes"), Map.of("K.java", KERNEL));
    new ChildJvm(folder)
        .withOptions("-javaagent:" + agent)
        .call(ClassLoaderTest.class, "launchFromANewFile");
    assertTrue(Files.size(folder.resolve("jacoco.exec")) > 100);
  }

  @Test
  void anotherAgentWorks() throws Exception {
    var manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", "Padder");
    manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, "./");
    Javac.compile(folder, Map.of("Padder.java", PADDER));
    Path jar = folder.resolve("agent.jar");
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    assertOnlyARebuildIsRefusedWith(jar.toString());
  }

  private static WeakReference<ClassLoader> deploy(ClassLoader container) throws Exception {
    URL[] path = {Path.of("app").toUri().toURL(), Path.of(Javac.library()).toUri().toURL()};
    try (var loader = new URLClassLoader(path, container)) {
      assertEquals(7, loader.loadClass("App").getMethod("run").invoke(null));
      return new WeakReference<>(loader);
    }
  }

  private static long cleaners() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("Cleaner"))
        .count();
  }

  static void deployAndDrop() throws Exception {
    URL[] shared = {Path.of("shared").toUri().toURL()};
    try (var container = new URLClassLoader(shared, ClassLoader.getPlatformClassLoader())) {
      long cleaners = cleaners();
      WeakReference<ClassLoader> first = deploy(container);
      WeakReference<ClassLoader> second = deploy(container);
      long deployed = Footprint.residentMib();
      for (int i = 0; i < 200 && cleaners() > cleaners; i++) {
        System.gc();
        Thread.sleep(50);
      }
      assertNull(first.get());
      assertNull(second.get());
      assertEquals(cleaners, cleaners());
      assertTrue(Footprint.residentMib() < deployed - 200, "the buffer is still there");
    }
  }

  @Test
  void aLoaderIsFreedWithItsThreadAndMemory() throws Exception {
    Path app = Files.createDirectory(folder.resolve("app"));
    Javac.compile(app, Map.of("App.java", APP, "Shared.java", "public class Shared {}"));
    Path shared = Files.createDirectory(folder.resolve("shared"));
    Files.move(app.resolve("Shared.class"), shared.resolve("Shared.class"));
    new ChildJvm(folder).call(ClassLoaderTest.class, "deployAndDrop");
  }
}
