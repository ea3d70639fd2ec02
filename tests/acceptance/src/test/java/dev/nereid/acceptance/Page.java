package dev.nereid.acceptance;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A page of the manual, read as Java.
 *
 * <p>A block that starts with {@code import} is a whole file. The other blocks become the members
 * and the statements of one class, which has an open {@code device} and the members of {@code
 * contexts/PAGE.java}: whatever the page takes for granted, and a {@code check()} of its results.
 */
record Page(Path file, String text) {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```java\\n(.*?)^```");
  private static final Pattern CLASS = Pattern.compile("(?m)^(?:public |final )*class (\\w+)");
  private static final Pattern MEMBER = Pattern.compile("(?m)^(@|static |record |class |void )");
  private static final Pattern IMPORT = Pattern.compile("(?m)^(import .*;)");
  private static final Pattern BODY = Pattern.compile("(?s)class Example \\{(.*)}");
  private static final Pattern CONTINUES = Pattern.compile("// Continues (\\S+\\.md)");
  private static final Pattern PRINTS = Pattern.compile("// Prints: (.*)");
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^) ]+)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)");
  private static final Pattern ANY_BLOCK = Pattern.compile("(?ms)^```.*?^```");
  private static final String FRAME =
      """
      import static dev.nereid.Triton.*;
      import static dev.nereid.Triton.CompareKind.*;
      import static dev.nereid.junit.KernelAssertions.*;
      import static org.junit.jupiter.api.Assertions.*;
      import module java.base;
      import dev.nereid.*;
      import dev.nereid.Queue;
      import dev.nereid.junit.*;
      import dev.nereid.kernels.*;
      import dev.nereid.safetensors.*;
      import dev.nereid.type.*;
      import org.junit.jupiter.api.Test;
      %s
      class Example {
        static Device device;
        %s
        void main() throws Exception {
          try (Device opened = Device.open()) {
            device = opened;
            %s
          }
        }
      }
      """;

  static Page read(Path file) throws IOException {
    return new Page(file, Files.readString(file));
  }

  List<String> blocks() {
    return groups(BLOCK, text);
  }

  /** Its links to the project's own files. */
  List<String> links() {
    return groups(LINK, prose());
  }

  /** What may follow a {@code #} in a link to it. */
  List<String> anchors() {
    return groups(HEADING, prose()).stream()
        .map(heading -> heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", ""))
        .map(heading -> heading.replace(' ', '-'))
        .toList();
  }

  private String prose() {
    return ANY_BLOCK.matcher(text).replaceAll("");
  }

  /** What its comments promise on standard output, in order. */
  List<String> promisedOutput() {
    return groups(PRINTS, String.join("", blocks()));
  }

  /** The whole files, by the name of their class. */
  Map<String, String> files() {
    var files = new LinkedHashMap<String, String>();
    for (String block : blocks()) {
      if (block.startsWith("import")) {
        files.put(groups(CLASS, block).getFirst(), block);
      }
    }
    return files;
  }

  /** The source of every class that the page has or needs. */
  Map<String, String> sources() throws IOException {
    String context = context();
    Map<String, String> sources = files();
    for (String earlier : groups(CONTINUES, context)) {
      sources.putAll(read(file.resolveSibling(earlier)).files());
    }
    var members = new StringBuilder(String.join("", groups(BODY, context)));
    var statements = new ArrayList<String>();
    for (String block : blocks()) {
      if (block.startsWith("import")) {
        continue;
      }
      if (MEMBER.matcher(block).find()) {
        members.append(block);
      } else {
        statements.add(block);
      }
    }
    statements.add(context.contains("void check()") ? "check();" : "");
    String imports = String.join("\n", groups(IMPORT, context));
    sources.put("Example", FRAME.formatted(imports, members, String.join("\n", statements)));
    return sources;
  }

  private String context() throws IOException {
    String name = file.getFileName().toString().replace(".md", ".java");
    try (InputStream in = Page.class.getResourceAsStream("/contexts/" + name)) {
      return in == null ? "" : new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  private static List<String> groups(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(match -> match.group(1)).toList();
  }

  @Override
  public String toString() {
    return Project.ROOT.relativize(file).toString();
  }
}
