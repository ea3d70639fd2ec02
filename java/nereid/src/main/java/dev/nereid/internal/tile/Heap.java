package dev.nereid.internal.tile;

import dev.nereid.Float8E5M2;
import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.type.TypeElement;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Arrays, objects and fields, and the passage between the JVM's objects and the evaluator's. */
final class Heap {
  /** The most elements in a Java array inside a kernel. */
  static final int MAX_LENGTH = 1 << 16;

  private final Evaluation evaluation;
  private final Builder ir;
  private final List<Change> journal = new ArrayList<>();

  /** What an aggregate held at an index, or at -1 what its home was. */
  private record Change(Aggregate target, int index, Object before) {}

  Heap(Evaluation evaluation) {
    this.evaluation = evaluation;
    this.ir = evaluation.ir;
  }

  int changes() {
    return journal.size();
  }

  void undo(int changes) {
    while (journal.size() > changes) {
      Change change = journal.removeLast();
      if (change.index < 0) {
        change.target.home = (Body) change.before;
      } else {
        change.target.parts[change.index] = change.before;
      }
    }
  }

  /** Forbids changes to an aggregate, as a copy now stands for it on some paths. */
  void freeze(Aggregate aggregate) {
    journal.add(new Change(aggregate, -1, aggregate.home));
    aggregate.home = null;
  }

  Aggregate array(Class<?> type, Object... elements) {
    return new Aggregate(
        type, Arrays.copyOf(elements, elements.length, Object[].class), null, ir.body);
  }

  Aggregate newArray(Class<?> type, List<Object> lengths) {
    int length = Evaluation.constant(lengths.getFirst(), "the length of an array").intValue();
    if (length < 0 || length > MAX_LENGTH) {
      throw new Refusal(
          "an array in a kernel has 0 to "
              + MAX_LENGTH
              + " elements, not "
              + length
              + "; a tile holds data");
    }
    evaluation.spend(length);
    var parts = new Object[length];
    Arrays.fill(parts, zero(type.componentType()));
    for (int i = 0; lengths.size() > 1 && i < length; i++) {
      parts[i] = newArray(type.componentType(), lengths.subList(1, lengths.size()));
    }
    return new Aggregate(type, parts, null, ir.body);
  }

  Value zero(Class<?> type) {
    if (!type.isPrimitive()) {
      return null;
    }
    Element element = type == char.class ? Element.I32 : Element.of(type);
    return evaluation.scalars.widen(ir.constant(Type.scalar(element), 0));
  }

  Object[] elements(Object array) {
    return ((Aggregate) nonNull(array, "an array")).parts;
  }

  Object load(Object array, Object index) {
    return elements(array)[index(array, index)];
  }

  void store(Object array, Object index, Object value) {
    store((Aggregate) array, index(array, index), value);
  }

  void store(Aggregate array, int index, Object value) {
    if (array.home != ir.body) {
      throw new Refusal(
          (array.type.isArray() ? "the array " : "the ")
              + Aggregate.describe(array)
              + " cannot be changed here, as a run-time branch or loop lies between this and its"
              + " creation; keep what changes in local variables or a record");
    }
    journal.add(new Change(array, index, array.parts[index]));
    array.parts[index] = value;
  }

  private int index(Object array, Object index) {
    int length = elements(array).length;
    int at = Evaluation.constant(index, "the index into a Java array").intValue();
    if (at < 0 || at >= length) {
      throw new Refusal("the index " + at + " is outside the array " + Aggregate.describe(array));
    }
    return at;
  }

  static Object nonNull(Object reference, String role) {
    if (reference == null) {
      throw new Refusal("null is used as " + role);
    }
    return reference;
  }

  Aggregate newObject(Class<?> type) {
    if (Throwable.class.isAssignableFrom(type)) {
      return new Aggregate(type, new Object[1], null, null);
    } else if (Symbols.isJdk(type)) {
      throw new Refusal(
          "new "
              + type.getSimpleName()
              + " cannot be compiled: a kernel can only allocate arrays, lambdas, records and"
              + " objects of its own whose fields are all final");
    }
    List<Field> fields = Symbols.instanceFields(type);
    var parts = new Object[fields.size()];
    for (int i = 0; i < parts.length; i++) {
      if (!Modifier.isFinal(fields.get(i).getModifiers())) {
        throw new Refusal(
            "new "
                + type.getSimpleName()
                + " cannot be compiled: its field "
                + fields.get(i).getName()
                + " is mutable; make it final, or use a record");
      }
      parts[i] = zero(fields.get(i).getType());
    }
    return new Aggregate(type, parts, null, ir.body);
  }

  /** Reads a field of an object, or with a null holder a static one. */
  Object get(Field field, Object holder) {
    if (field.isSynthetic() && field.getName().equals("$assertionsDisabled")) {
      throw new Refusal(
          "the assert statement cannot be compiled; use deviceAssert or staticAssert");
    } else if (!Modifier.isFinal(field.getModifiers())) {
      throw mutable(field, "make it final, or pass its value as an argument");
    } else if (holder instanceof Aggregate object) {
      return object.parts[Symbols.instanceFields(object.type).indexOf(field)];
    }
    Object value = read(field, holder);
    if (holdsArray(value) && !field.isSynthetic()) {
      throw mutable(field, "an array's elements can change, so use List.of or a local array");
    }
    return fromJvm(value, field.getType());
  }

  /** Compiled code would keep what the array held at the first launch. */
  private static boolean holdsArray(Object value) {
    return value instanceof List<?> list && JdkCalls.isConstantList(list.getClass())
        ? list.stream().anyMatch(Heap::holdsArray)
        : value != null && value.getClass().isArray();
  }

  private static Object read(Field field, Object holder) {
    Class<?> owner = field.getDeclaringClass();
    try {
      if (field.isEnumConstant()) {
        return Classes.constant(owner, field.getName());
      }
      if (!field.canAccess(holder)) {
        field.setAccessible(true);
      }
      return field.get(holder);
    } catch (InaccessibleObjectException | IllegalAccessException _) {
      throw new Refusal(
          "the field "
              + owner.getName()
              + "."
              + field.getName()
              + " cannot be read; add `opens "
              + owner.getPackageName()
              + ";` to "
              + owner.getModule());
    } catch (LinkageError e) {
      throw new Refusal(
          owner.getName() + " cannot be initialised: " + (e.getCause() == null ? e : e.getCause()));
    }
  }

  void put(Field field, Object holder, Object value) {
    if (!Modifier.isFinal(field.getModifiers()) || !(holder instanceof Aggregate object)) {
      throw mutable(field, "a kernel's results leave it through store");
    }
    object.parts[Symbols.instanceFields(object.type).indexOf(field)] = value;
  }

  private static Refusal mutable(Field field, String remedy) {
    return new Refusal(
        "the mutable field "
            + field.getDeclaringClass().getSimpleName()
            + "."
            + field.getName()
            + " cannot be used in a kernel; "
            + remedy);
  }

  /** Returns the evaluator's form of a value that has a declared type. */
  Object fromJvm(Object value, Class<?> declared) {
    if (value == null) {
      return null;
    } else if (declared.isPrimitive()) {
      return evaluation.scalars.widen(evaluation.scalars.constant(value));
    }
    Class<?> type = value.getClass();
    if (Element.find(type) == Element.E5M2 && Double.isInfinite(((Number) value).doubleValue())) {
      Value bits = ir.constant(Type.scalar(Element.I8), ((Float8E5M2) value).bits());
      return Aggregate.box(evaluation.conversions.bitcast(Element.E5M2, bits));
    } else if (type == Character.class || Element.find(type) != null) {
      return new Aggregate(type, new Object[] {evaluation.scalars.constant(value)}, null, null);
    } else if (type.isArray()) {
      var parts = new Object[Array.getLength(value)];
      for (int i = 0; i < parts.length; i++) {
        parts[i] = fromJvm(Array.get(value, i), type.componentType());
      }
      return array(type, parts);
    } else if (type.isRecord() && !Symbols.isJdk(type) && !(value instanceof TypeElement)) {
      // As an aggregate, it can be exchanged for another of its class at run time.
      var parts = new ArrayList<Object>();
      for (Field field : Symbols.instanceFields(type)) {
        parts.add(get(field, value));
      }
      return new Aggregate(type, parts.toArray(), null, null);
    }
    return value;
  }

  /** Tells whether {@link #toJvm} can convert a value. */
  static boolean isConstant(Object value, Class<?> declared) {
    if (value instanceof Value scalar) {
      return declared.isPrimitive() && scalar.constant != null;
    } else if (Aggregate.unboxed(value) != null) {
      return Aggregate.unboxed(value).constant != null;
    } else if (value instanceof Aggregate array) {
      boolean constant = array.type.isArray();
      for (Object element : array.parts) {
        constant = constant && isConstant(element, array.type.componentType());
      }
      return constant;
    }
    return true;
  }

  /** Returns a constant as the JVM's own object. A small float becomes a {@code Float}. */
  static Object toJvm(Object value, Class<?> declared) {
    if (value instanceof Value scalar) {
      if (declared == char.class || declared == Character.class) {
        return (char) scalar.constant.intValue();
      }
      return switch (Element.of(declared)) {
        case I1 -> !scalar.is(0);
        case I8 -> scalar.constant.byteValue();
        case I16 -> scalar.constant.shortValue();
        case I32 -> scalar.constant.intValue();
        case I64, F64 -> scalar.constant;
        default -> scalar.constant.floatValue();
      };
    } else if (!(value instanceof Aggregate aggregate)) {
      return value;
    } else if (!aggregate.type.isArray()) {
      return toJvm(aggregate.parts[0], aggregate.type);
    } else {
      Class<?> element = aggregate.type.componentType();
      Object array = Array.newInstance(element, aggregate.parts.length);
      for (int i = 0; i < aggregate.parts.length; i++) {
        Array.set(array, i, toJvm(aggregate.parts[i], element));
      }
      return array;
    }
  }
}
