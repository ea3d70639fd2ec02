package dev.nereid.acceptance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.platform.commons.support.ReflectionSupport;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

class ManualTest {
  @TempDir Path folder;

  static List<Page> pages() throws IOException {
    var pages = new ArrayList<>(List.of(Page.read(Project.ROOT.resolve("README.md"))));
    try (Stream<Path> files = Files.walk(Project.ROOT.resolve("docs"))) {
      for (Path file : files.filter(each -> each.toString().endsWith(".md")).sorted().toList()) {
        pages.add(Page.read(file));
      }
    }
    return pages;
  }

  static Stream<Page> pagesWithJava() throws IOException {
    return pages().stream().filter(page -> !page.blocks().isEmpty());
  }

  @Test
  void linksLeadSomewhereAndTheReadmeListsEveryPage() throws IOException {
    List<Page> pages = pages();
    var faults = new ArrayList<String>();
    for (Page page : pages) {
      for (String link : page.links()) {
        if (!leadsSomewhere(page, link)) {
          faults.add(page + " links to " + link);
        }
      }
      if (page != pages.getFirst() && !pages.getFirst().text().contains("(" + page + ")")) {
        faults.add("the README lacks " + page);
      }
    }
    assertEquals(List.of(), faults);
  }

  private static boolean leadsSomewhere(Page from, String link) throws IOException {
    String[] parts = link.split("#");
    Path file = parts[0].isEmpty() ? from.file() : from.file().resolveSibling(parts[0]);
    return Files.exists(file)
        && (parts.length == 1 || Page.read(file).anchors().contains(parts[1]));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("pagesWithJava")
  void javaRunsAndPrintsWhatItPromises(Page page) throws Exception {
    compile(page);
    var printed = new ByteArrayOutputStream();
    PrintStream usual = System.out;
    System.setOut(new PrintStream(printed));
    try (var loader =
        new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
      // Spark looks there for the classes of what it deserialises.
      Thread.currentThread().setContextClassLoader(loader);
      for (String name : page.sources().keySet()) {
        runMain(loader.loadClass(name));
        runTests(loader.loadClass(name));
      }
    } finally {
      System.setOut(usual);
      Thread.currentThread().setContextClassLoader(getClass().getClassLoader());
    }
    int from = 0;
    for (String line : page.promisedOutput()) {
      from = printed.toString().indexOf(line, from);
      assertTrue(from >= 0, page + " promises '" + line + "', but prints:\n" + printed);
    }
  }

  private void compile(Page page) throws IOException {
    var arguments = new ArrayList<>(List.of("-proc:none", "-d", folder.toString()));
    for (var source : page.sources().entrySet()) {
      Path file = folder.resolve(source.getKey() + ".java");
      arguments.add(Files.writeString(file, source.getValue()).toString());
    }
    var messages = new StringWriter();
    var out = new PrintWriter(messages);
    ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
    assertEquals(0, javac.run(out, out, arguments.toArray(String[]::new)), page + ": " + messages);
  }

  private static void runMain(Class<?> type) {
    for (Method method : type.getDeclaredMethods()) {
      if (method.getName().equals("main")) {
        boolean isStatic = Modifier.isStatic(method.getModifiers());
        Object[] arguments = method.getParameterCount() == 0 ? null : new Object[] {new String[0]};
        ReflectionSupport.invokeMethod(
            method, isStatic ? null : ReflectionSupport.newInstance(type), arguments);
      }
    }
  }

  private static void runTests(Class<?> type) {
    var listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request().selectors(selectClass(type)).build(),
            listener);
    for (var failure : listener.getSummary().getFailures()) {
      throw new AssertionError(failure.getTestIdentifier().getUniqueId(), failure.getException());
    }
  }
}
