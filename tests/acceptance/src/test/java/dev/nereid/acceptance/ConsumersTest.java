package dev.nereid.acceptance;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds the projects of tests/consumers outside the checkout. */
class ConsumersTest {
  @TempDir Path folder;

  @Test
  void gradleBuildsAndABadKernelFailsTheBuild() throws IOException {
    Path project = buildWithGradle(Project.repository());
    Path source = project.resolve("src/main/java/app/Scale.java");
    Files.writeString(source, Files.readString(source).replace("BLOCK = 256", "BLOCK = 1 << 17"));
    String output = gradle(project, Project.repository()).and("assemble").fails();
    assertTrue(output.contains("CompileException") && output.contains("Scale.java:"), output);
  }

  @Test
  void mavenBuilds() throws IOException {
    buildWithMaven(Project.repository());
  }

  /** The README's way, from the last commit. */
  @Tag("slow")
  @Test
  void bothBuildFromAGitUrl() throws IOException {
    Path repository = folder.resolve("repository");
    new Command(folder, "git", "clone", "--quiet", Project.ROOT.toUri(), "clone").succeeds();
    new Command(folder, folder.resolve("clone/dev"), "publish", repository).succeeds();
    buildWithGradle(repository);
    buildWithMaven(repository);
  }

  private Path buildWithGradle(Path repository) throws IOException {
    Path project = copyOf("gradle");
    String output = gradle(project, repository).and("build", "run").succeeds();
    assertTrue(output.contains("[2.0, 4.0, 6.0]"), output);
    assertFalse(output.contains("restricted method"), output);
    assertTrue(Files.readString(project.resolve("build/scale.ptx")).contains(".target sm_90a"));
    assertBothTestsRan(project.resolve("build/test-results/test/TEST-app.ScaleTest.xml"));
    return project;
  }

  private void buildWithMaven(Path repository) throws IOException {
    Path project = copyOf("maven");
    Path maven = Path.of(System.getProperty("nereid.maven"), "bin", "mvn");
    String output =
        new Command(project, "sh", maven, "--batch-mode", "test")
            .with("MAVEN_OPTS", String.join(" ", trustStore()))
            .and("-Dmaven.repo.local=" + repository)
            .succeeds();
    assertFalse(output.contains("restricted method"), output);
    assertBothTestsRan(project.resolve("target/surefire-reports/TEST-app.ProbabilitiesTest.xml"));
    assertTrue(Files.exists(project.resolve("target/squares.safetensors")), output);
  }

  private static void assertBothTestsRan(Path report) throws IOException {
    String xml = Files.readString(report);
    assertTrue(xml.split("<testcase ").length - xml.split("<skipped").length >= 3, xml);
  }

  private static Command gradle(Path project, Path repository) {
    return new Command(project, "gradle", "--no-daemon", "--quiet", "--console=plain")
        .and("-Dmaven.repo.local=" + repository)
        .and(trustStore());
  }

  private static List<String> trustStore() {
    String name = "javax.net.ssl.trustStore";
    return Stream.ofNullable(System.getProperty(name)).map(at -> "-D" + name + "=" + at).toList();
  }

  private Path copyOf(String consumer) throws IOException {
    new Command(folder, "cp", "-r", Project.ROOT.resolve("tests/consumers", consumer), ".")
        .succeeds();
    return folder.resolve(consumer);
  }
}
