package dev.nereid.internal.codemodel;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.net.URL;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The methods of one class file. It is read once, and a method is lifted when first needed. */
public final class ClassCode {
  private static final ClassValue<ClassCode> READ =
      new ClassValue<>() {
        @Override
        protected ClassCode computeValue(Class<?> type) {
          return new ClassCode(type);
        }
      };

  /** The classes of the loaders above Nereid's, which as class values would keep that loader. */
  private static final Map<Class<?>, ClassCode> OUTLIVING = new ConcurrentHashMap<>();

  private static final ScopedValue<Set<ClassCode>> CONSULTED = ScopedValue.newInstance();

  private final Class<?> type;
  private final byte[] bytes;
  private final Map<String, MethodCode> methods = new HashMap<>();

  private ClassCode(Class<?> type) {
    this.type = type;
    // Virtual threads that read resources while others load classes can deadlock JDK 25.
    this.bytes = Thread.currentThread().isVirtual() ? readAside(type) : read(type);
    ClassModel model;
    try {
      model = ClassFile.of().parse(bytes);
    } catch (IllegalArgumentException e) {
      throw unreadable(type, e.toString());
    }
    var source = model.findAttribute(Attributes.sourceFile());
    String file = source.isPresent() ? source.get().sourceFile().stringValue() : type.getName();
    for (MethodModel method : model.methods()) {
      var code = new MethodCode(type, file, method);
      methods.put(code.name().concat(code.descriptor()), code);
    }
  }

  /**
   * Returns the code of a class.
   *
   * @throws UnsupportedCodeException if its loader does not offer the class file
   */
  public static ClassCode of(Class<?> type) {
    ClassCode code = outlivesNereid(type) ? OUTLIVING.get(type) : READ.get(type);
    if (code == null) {
      OUTLIVING.putIfAbsent(type, new ClassCode(type));
      code = OUTLIVING.get(type);
    }
    if (CONSULTED.isBound()) {
      CONSULTED.get().add(code);
    }
    return code;
  }

  private static boolean outlivesNereid(Class<?> type) {
    for (var loader = ClassCode.class.getClassLoader(); loader != null; ) {
      loader = loader.getParent();
      if (loader == type.getClassLoader()) {
        return true;
      }
    }
    return false;
  }

  /** Does some work, and adds to a set each class file that its result depends on. */
  public static <T> T noting(Set<ClassCode> consulted, Supplier<T> work) {
    return ScopedValue.where(CONSULTED, consulted).call(work::get);
  }

  public Class<?> type() {
    return type;
  }

  /** Returns the file as it was read. */
  public byte[] bytes() {
    return bytes.clone();
  }

  /** Returns where the file is, or null. */
  public URL location() {
    return type.getResource(resource(type));
  }

  /** Returns a method that this very class declares, or null. */
  public MethodCode method(String name, String descriptor) {
    return methods.get(name.concat(descriptor));
  }

  private static byte[] readAside(Class<?> type) {
    try {
      return CompletableFuture.supplyAsync(() -> read(type), Thread.ofPlatform()::start).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  private static String resource(Class<?> type) {
    return "/".concat(type.getName().replace('.', '/')).concat(".class");
  }

  private static byte[] read(Class<?> type) {
    String problem = "its class loader does not offer it as a resource";
    try (InputStream bytes = type.getResourceAsStream(resource(type))) {
      if (bytes != null) {
        return bytes.readAllBytes();
      }
    } catch (IOException | IllegalArgumentException e) {
      problem = e.toString();
    }
    throw unreadable(type, problem);
  }

  private static UnsupportedCodeException unreadable(Class<?> type, String problem) {
    return new UnsupportedCodeException(
        "the class file of " + type.getName() + " cannot be read: " + problem, 0);
  }
}
