package dev.nereid.acceptance;

import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.Target;
import java.lang.module.ModuleFinder;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Lists what users can name in some jars, one fact on each line. */
final class JavaApi {
  private final TreeSet<String> lines = new TreeSet<>();

  private JavaApi() {}

  static List<String> ofJarsWith(Class<?>... examples)
      throws IOException, URISyntaxException, ClassNotFoundException {
    var api = new JavaApi();
    for (Class<?> example : examples) {
      api.addJar(Path.of(example.getProtectionDomain().getCodeSource().getLocation().toURI()));
    }
    return List.copyOf(api.lines);
  }

  private void addJar(Path path) throws IOException, ClassNotFoundException {
    var module = ModuleFinder.of(path).findAll().iterator().next().descriptor();
    module.exports().stream()
        .filter(export -> !export.isQualified())
        .forEach(export -> lines.add("module " + module.name() + " exports " + export));
    try (var jar = new ZipFile(path.toFile())) {
      for (String entry : jar.stream().map(ZipEntry::getName).toList()) {
        if (entry.endsWith(".class") && !entry.contains("/internal/") && !entry.contains("-")) {
          String name = entry.replaceFirst("\\.class$", "").replace('/', '.');
          addClass(Class.forName(name, false, getClass().getClassLoader()));
        }
      }
    }
  }

  private void addClass(Class<?> type) {
    for (Class<?> at = type; at != null; at = at.getEnclosingClass()) {
      if (!isVisible(at.getModifiers())) {
        return;
      }
    }
    add(type, type.toGenericString().replace(" " + type.getName(), ""));
    if (isPart(type)) {
      return;
    }
    Class<?> top = type;
    addMembers(type, top);
    while (isPart(top.getSuperclass())) {
      top = top.getSuperclass();
      add(type, "is " + top.getName());
      addMembers(type, top);
    }
    Stream.concat(Stream.of(top.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
        .filter(parent -> parent != null && parent != Object.class)
        .map(Type::getTypeName)
        .forEach(parent -> add(type, "is " + parent));
    if (type.isRecord()) {
      // Record patterns depend on their order.
      var names = Stream.of(type.getRecordComponents()).map(RecordComponent::getName);
      add(type, "components " + names.toList());
    } else if (type.isAnnotation()) {
      add(type, "retention " + type.getAnnotation(Retention.class).value());
      Stream.of(type.getAnnotation(Target.class).value()).forEach(on -> add(type, "target " + on));
    }
  }

  /** The members of such a class are listed under its subclasses, so that they may move. */
  private static boolean isPart(Class<?> type) {
    return type != null
        && type.getName().startsWith("dev.nereid.")
        && type.isSealed()
        && !type.isInterface()
        && !type.isEnum()
        && Modifier.isAbstract(type.getModifiers());
  }

  private void addMembers(Class<?> type, Class<?> owner) {
    Stream.<Member[]>of(
            owner.getDeclaredFields(), owner.getDeclaredConstructors(), owner.getDeclaredMethods())
        .flatMap(Stream::of)
        .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic())
        .forEach(member -> add(type, describe(member).replace(owner.getName() + ".", "")));
  }

  private static String describe(Member member) {
    if (member instanceof Method method && method.getDefaultValue() != null) {
      String value = Arrays.deepToString(new Object[] {method.getDefaultValue()});
      return method.toGenericString() + " default " + value.substring(1, value.length() - 1);
    } else if (member instanceof Executable code) {
      return code.isVarArgs()
          ? code.toGenericString().replace("[])", "...)")
          : code.toGenericString();
    }
    return ((Field) member).toGenericString();
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private void add(Class<?> type, String fact) {
    lines.add(
        type.getName() + ": " + fact.replaceAll("\\b(java\\.lang|dev\\.nereid)\\.(?=[A-Z])", ""));
  }
}
