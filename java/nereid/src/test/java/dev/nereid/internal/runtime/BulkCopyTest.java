package dev.nereid.internal.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BulkCopyTest {
  /** The JVM's fault is too rare to provoke, so this looks for the calls that are open to it. */
  @Test
  void nothingCopiesThroughTheJavaLoop() throws Exception {
    Path code = Path.of(BulkCopy.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    List<String> safe = new ArrayList<>();
    List<String> unsafe = new ArrayList<>();
    try (FileSystem jar = Files.isDirectory(code) ? null : FileSystems.newFileSystem(code);
        Stream<Path> files = Files.walk(jar == null ? code : jar.getPath("/"))) {
      for (Path file : files.filter(each -> each.toString().endsWith(".class")).toList()) {
        for (var entry : ClassFile.of().parse(file).constantPool()) {
          if (entry instanceof MemberRefEntry call
              && call.owner().asInternalName().equals("java/lang/foreign/MemorySegment")
              && call.name().stringValue().startsWith("copy")) {
            boolean hasLayout = call.type().stringValue().contains("ValueLayout");
            (hasLayout ? safe : unsafe).add(file.getFileName().toString());
          }
        }
      }
    }
    assertTrue(safe.contains("BulkCopy.class"), safe.toString());
    assertEquals(List.of(), unsafe);
  }
}
