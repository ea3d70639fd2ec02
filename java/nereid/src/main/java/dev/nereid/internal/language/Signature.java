package dev.nereid.internal.language;

import dev.nereid.CompileException;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import dev.nereid.Ptr;
import dev.nereid.type.TypeElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/**
 * A kernel's parameters, with each record taken apart into its components. The compiled kernel sees
 * only the leaves: {@code (Matrix a, int n)} becomes {@code (Ptr a.data, int a.rows, int n)}. A
 * {@link DeviceArray} comes apart as an {@link ArrayArgument}. A <em>list</em>, such as {@code
 * Ptr[]}, comes apart into its elements once its length is known.
 */
public final class Signature {
  /**
   * A parameter, or a component of one.
   *
   * @param position of the parameter, from 0
   * @param name such as {@code a.rows}; empty if the class file has none
   * @param field where its record keeps it; null for a parameter or a list's element
   * @param parts null for a leaf
   */
  public record Part(
      int position, String name, Class<?> type, boolean isConstant, Field field, List<Part> parts) {
    /** Returns the class whose components are the parts. */
    public Class<?> carrier() {
      return type == DeviceArray.class ? ArrayArgument.class : type;
    }

    /** Tells whether it is a parameter that takes several pointers, arrays or records. */
    public boolean isList() {
      Class<?> element = field == null && !isConstant ? type.componentType() : null;
      return element != null
          && (element == Ptr.class || element == DeviceArray.class || element.isRecord());
    }

    /** Names it in messages. */
    public String label() {
      return "argument " + (position + 1) + (name.isEmpty() ? "" : " (" + name + ")");
    }
  }

  /** A launch has room for only a few more arguments than this. */
  private static final int MAX_LIST = 128;

  private final String kernel;
  private final List<Part> parameters = new ArrayList<>();
  private final List<Part> leaves = new ArrayList<>();
  private boolean hasRecords;
  private boolean hasLists;

  /**
   * Takes a name, which may be empty, for each parameter.
   *
   * @param lengths as {@link #lengthsOf} gives them; empty leaves each list whole
   */
  public Signature(Method method, List<String> names, List<Integer> lengths) {
    kernel = method.getName();
    for (var parameter : method.getParameters()) {
      int at = parameters.size();
      boolean isConstant = parameter.isAnnotationPresent(Constant.class);
      var whole = new Part(at, names.get(at), parameter.getType(), isConstant, null, null);
      hasLists |= whole.isList();
      parameters.add(
          whole.isList() && !lengths.isEmpty()
              ? spread(whole, lengths.get(at))
              : divide(whole, new ArrayList<>()));
    }
  }

  private Part spread(Part list, int length) {
    hasRecords = true;
    var parts = new ArrayList<Part>();
    for (int i = 0; i < length; i++) {
      String name = list.name + "[" + i + "]";
      var element = new Part(list.position, name, list.type.componentType(), false, null, null);
      parts.add(divide(element, new ArrayList<>()));
    }
    return new Part(list.position, list.name, list.type, false, null, parts);
  }

  /** Tells whether the leaves depend on {@link #lengthsOf} the arguments. */
  public boolean hasLists() {
    return hasLists;
  }

  /** Returns for each parameter the length of its list, or 0. The last arguments may be absent. */
  public List<Integer> lengthsOf(Object[] arguments) {
    var lengths = new ArrayList<Integer>();
    for (Part part : parameters) {
      boolean isGiven = part.isList() && part.position < arguments.length;
      lengths.add(isGiven ? elementsOf(part, arguments[part.position]).size() : 0);
    }
    return lengths;
  }

  private List<?> elementsOf(Part list, Object value) {
    Object elements = value instanceof Object[] array ? Arrays.asList(array) : value;
    if (!(elements instanceof List<?> found)) {
      throw mismatch(list, value);
    } else if (found.size() > MAX_LIST) {
      throw new LaunchException(
          "%s of kernel %s has %d elements, but a list has at most %d; launch it in parts"
              .formatted(list.label(), kernel, found.size(), MAX_LIST));
    }
    return found;
  }

  private LaunchException mismatch(Part part, Object value) {
    return new LaunchException(
        "%s of kernel %s must be of type %s, but is %s"
            .formatted(
                part.label(),
                kernel,
                part.type.getSimpleName(),
                value == null ? null : "of type " + value.getClass().getSimpleName()));
  }

  /** A record that contains itself stays a leaf, of a type that no launch accepts. */
  private Part divide(Part whole, List<Class<?>> around) {
    Class<?> type = whole.carrier();
    if (!type.isRecord() || TypeElement.class.isAssignableFrom(type) || around.contains(type)) {
      leaves.add(whole);
      return whole;
    }
    hasRecords = true;
    around.add(type);
    var parts = new ArrayList<Part>();
    for (RecordComponent component : type.getRecordComponents()) {
      String name = (whole.name.isEmpty() ? "" : whole.name + ".") + component.getName();
      boolean isConstant = whole.isConstant || component.isAnnotationPresent(Constant.class);
      var part =
          new Part(whole.position, name, component.getType(), isConstant, fieldOf(component), null);
      parts.add(divide(part, around));
    }
    around.removeLast();
    return new Part(whole.position, whole.name, whole.type, whole.isConstant, whole.field, parts);
  }

  private static Field fieldOf(RecordComponent component) {
    try {
      Field field = component.getDeclaringRecord().getDeclaredField(component.getName());
      field.trySetAccessible();
      return field;
    } catch (NoSuchFieldException e) {
      throw new CompileException("the record component " + component + " has no field", e);
    }
  }

  /** Returns the parameters as they are declared. */
  public List<Part> parameters() {
    return parameters;
  }

  /** Tells whether the leaves differ from the parameters. */
  public boolean hasRecords() {
    return hasRecords;
  }

  /** Returns the parts that are not records, in order. */
  public List<Part> leaves() {
    return leaves;
  }

  /** Returns the leaves of the first arguments, or of all. With no record, it is the same array. */
  public Object[] flatten(Object[] arguments) {
    if (!hasRecords) {
      return arguments;
    }
    var values = new ArrayList<Object>(leaves.size());
    for (int i = 0; i < arguments.length; i++) {
      flatten(parameters.get(i), arguments[i], values);
    }
    return values.toArray();
  }

  private void flatten(Part part, Object value, List<Object> values) {
    if (part.parts == null) {
      values.add(value);
      return;
    } else if (part.isList()) {
      List<?> elements = elementsOf(part, value);
      for (int i = 0; i < part.parts.size(); i++) {
        Object element = elements.get(i);
        boolean isMemory = part.type == Ptr[].class && element != null;
        flatten(part.parts.get(i), isMemory ? Ptr.of(element) : element, values);
      }
      return;
    } else if (!part.type.isInstance(value)) {
      throw mismatch(part, value);
    }
    Object record = value instanceof DeviceArray array ? argumentOf(part, array) : value;
    for (Part component : part.parts) {
      flatten(component, read(component.field, record), values);
    }
  }

  private ArrayArgument argumentOf(Part part, DeviceArray array) {
    if (array.rank() > ArrayArgument.MAX_RANK) {
      throw new LaunchException(
          "%s of kernel %s is %s, but a kernel takes at most %d axes; merge some with reshape"
              .formatted(part.label(), kernel, array, ArrayArgument.MAX_RANK));
    }
    return ArrayArgument.of(array);
  }

  /** Undoes {@link #flatten}, for so many arguments. */
  public Object[] assemble(Object[] values, int count) {
    return assemble(parameters.subList(0, count), Arrays.asList(values).iterator());
  }

  private static Object[] assemble(List<Part> parts, Iterator<Object> values) {
    var made = new Object[parts.size()];
    for (int i = 0; i < made.length; i++) {
      Part part = parts.get(i);
      made[i] = part.parts == null ? values.next() : construct(part, assemble(part.parts, values));
    }
    return made;
  }

  private static Object construct(Part record, Object[] components) {
    if (record.isList()) {
      return Arrays.copyOf(components, components.length, record.type.asSubclass(Object[].class));
    }
    var types = new Class<?>[components.length];
    for (int i = 0; i < types.length; i++) {
      types[i] = record.parts.get(i).type;
    }
    Object copy;
    try {
      var constructor = record.carrier().getDeclaredConstructor(types);
      constructor.trySetAccessible();
      copy = constructor.newInstance(components);
    } catch (ReflectiveOperationException e) {
      throw new LaunchException(
          record.label() + " cannot be copied: " + (e.getCause() == null ? e : e.getCause()), e);
    }
    for (int i = 0; i < components.length; i++) {
      if (!components[i].equals(read(record.parts.get(i).field, copy))) {
        throw new LaunchException(
            "%s cannot be copied: the constructor of %s changes it again"
                .formatted(record.parts.get(i).label(), record.type.getSimpleName()));
      }
    }
    return copy instanceof ArrayArgument array ? array.toArray() : copy;
  }

  private static Object read(Field field, Object record) {
    try {
      return field.get(record);
    } catch (IllegalAccessException e) {
      Class<?> type = record.getClass();
      throw new CompileException(
          "the record %s cannot be read; add `opens %s;` to %s"
              .formatted(type.getName(), type.getPackageName(), type.getModule()),
          e);
    }
  }
}
