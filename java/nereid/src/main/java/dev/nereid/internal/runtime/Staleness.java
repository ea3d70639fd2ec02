package dev.nereid.internal.runtime;

import dev.nereid.CompileException;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.ffi.LoadedClass;
import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.management.ManagementFactory;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Refuses a class file that is not the one from which the JVM loaded its class. After a rebuild,
 * the kernel read from it would compute something other than the running program says.
 */
public final class Staleness {
  private static final int POOL_COUNT_AT = 8;
  private static final int POOL_AT = 10;
  private static final long CRC64_POLYNOMIAL = 0xD800_0000_0000_0000L;

  private static final Set<ClassCode> FRESH =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private Staleness() {}

  /** Throws a {@link CompileException} if the file is stale. */
  public static void check(ClassCode code) {
    if (FRESH.contains(code) || !LoadedClass.isAvailable()) {
      return;
    }
    LoadedClass loaded = LoadedClass.of(code.type());
    byte[] file = code.bytes();
    if (!isSame(loaded, file) && !isJacocosCopy(loaded, file) && !isAgentsWork(code)) {
      throw new CompileException(
          "the class file of "
              + code.type().getName()
              + " is not the code that this JVM runs: it has changed since the class was loaded, or"
              + " its loader rewrote it; restart the JVM, or load the class anew from that file");
    }
    FRESH.add(code);
  }

  /** The JVM may append to a constant pool. It keeps no lines or names that could matter. */
  private static boolean isSame(LoadedClass loaded, byte[] file) {
    int size = poolEnd(file) - POOL_AT;
    byte[] pool = loaded.constantPool();
    ClassModel model = ClassFile.of().parse(file);
    if (pool.length < size
        || !Arrays.equals(pool, 0, size, file, POOL_AT, POOL_AT + size)
        || model.methods().size() != loaded.bytecodes().size()) {
      return false;
    }
    for (MethodModel method : model.methods()) {
      var code = method.findAttribute(Attributes.code());
      String heading =
          LoadedClass.heading(
              method.flags().flagsMask(),
              method.methodName().stringValue(),
              method.methodType().stringValue());
      byte[] stored = code.isPresent() ? code.get().codeArray() : new byte[0];
      if (!Arrays.equals(stored, loaded.bytecodes().get(heading))) {
        return false;
      }
    }
    return true;
  }

  private static int poolEnd(byte[] file) {
    ByteBuffer bytes = ByteBuffer.wrap(file);
    int at = POOL_AT;
    for (int index = 1; index < bytes.getChar(POOL_COUNT_AT); index++) {
      int tag = file[at++];
      boolean takesTwo = tag == PoolEntry.TAG_LONG || tag == PoolEntry.TAG_DOUBLE;
      index += takesTwo ? 1 : 0;
      at +=
          switch (tag) {
            case PoolEntry.TAG_UTF8 -> 2 + bytes.getChar(at);
            case PoolEntry.TAG_CLASS, PoolEntry.TAG_STRING, PoolEntry.TAG_METHOD_TYPE -> 2;
            case PoolEntry.TAG_METHOD_HANDLE -> 3;
            default -> takesTwo ? 8 : 4;
          };
    }
    return at;
  }

  /** JaCoCo gives each class that it instruments a constant: the CRC-64 of the original file. */
  private static boolean isJacocosCopy(LoadedClass loaded, byte[] file) {
    long crc = 0;
    for (byte next : file) {
      crc ^= Byte.toUnsignedInt(next);
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        crc = crc >>> 1 ^ -(crc & 1) & CRC64_POLYNOMIAL;
      }
    }
    ByteBuffer pool = ByteBuffer.wrap(loaded.constantPool());
    for (int at = 0; at + Long.BYTES < pool.limit(); at++) {
      if (pool.get(at) == PoolEntry.TAG_LONG && pool.getLong(at + 1) == crc) {
        return true;
      }
    }
    return false;
  }

  /** Other agents leave no such mark, so the file has to be older than the JVM. */
  private static boolean isAgentsWork(ClassCode code) {
    if (ModuleLayer.boot().findModule("java.management").isEmpty()) {
      return false;
    }
    var jvm = ManagementFactory.getRuntimeMXBean();
    if (jvm.getInputArguments().stream().noneMatch(option -> option.startsWith("-javaagent:"))) {
      return false;
    }
    try {
      URL url = code.location();
      if (url != null && url.openConnection() instanceof JarURLConnection jar) {
        url = jar.getJarFileURL();
      }
      // Copying can keep a file's time of modification, but not this one.
      return url != null
          && url.getProtocol().equals("file")
          && Files.getAttribute(Path.of(url.toURI()), "unix:ctime") instanceof FileTime changed
          && changed.toMillis() < jvm.getStartTime();
    } catch (IOException | URISyntaxException | IllegalArgumentException _) {
      return false;
    }
  }
}
