package dev.nereid.internal.codemodel;

import java.lang.constant.ClassDesc;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/** Finds the classes and fields that a class file names, as the JVM would. */
public final class Symbols {
  private static final ClassValue<List<Field>> INSTANCE_FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          var fields = new ArrayList<Field>();
          if (type.getSuperclass() != null) {
            fields.addAll(get(type.getSuperclass()));
          }
          for (Field field : type.getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers())) {
              fields.add(field);
            }
          }
          return List.copyOf(fields);
        }
      };

  private Symbols() {}

  /**
   * Loads a class as another's code would, but does not initialise it.
   *
   * @throws UnsupportedCodeException if that fails
   */
  public static Class<?> resolve(ClassDesc name, Class<?> user) {
    if (name.isArray()) {
      return resolve(name.componentType(), user).arrayType();
    } else if (name.isPrimitive()) {
      return Class.forPrimitiveName(name.displayName());
    }
    String descriptor = name.descriptorString();
    String binary = descriptor.substring(1, descriptor.length() - 1).replace('/', '.');
    try {
      return Class.forName(binary, false, user.getClassLoader());
    } catch (ClassNotFoundException | LinkageError e) {
      throw new UnsupportedCodeException("the class " + binary + " cannot be loaded: " + e, 0);
    }
  }

  public static boolean isJdk(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader == null || loader == ClassLoader.getPlatformClassLoader();
  }

  /** Returns the fields of an object, the inherited ones first. */
  public static List<Field> instanceFields(Class<?> type) {
    return INSTANCE_FIELDS.get(type);
  }

  /** Returns the field that a class declares or inherits, or null. */
  public static Field field(Class<?> owner, String name) {
    try {
      return owner.getDeclaredField(name);
    } catch (NoSuchFieldException _) {
      for (Class<?> parent : parents(owner)) {
        Field inherited = field(parent, name);
        if (inherited != null) {
          return inherited;
        }
      }
      return null;
    }
  }

  /** Returns a class's interfaces, and then its superclass. */
  public static List<Class<?>> parents(Class<?> type) {
    var parents = new ArrayList<>(List.of(type.getInterfaces()));
    if (type.getSuperclass() != null) {
      parents.add(type.getSuperclass());
    }
    return parents;
  }
}
