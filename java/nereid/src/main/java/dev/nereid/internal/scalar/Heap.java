package dev.nereid.internal.scalar;

import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Value.Host;
import dev.nereid.internal.scalar.Value.Instance;
import dev.nereid.internal.scalar.Value.Known;
import dev.nereid.internal.scalar.Value.Memory;
import dev.nereid.internal.scalar.Value.Opaque;
import dev.nereid.internal.scalar.Value.Struct;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Objects and their fields: those that the body makes, and those on the host. */
final class Heap {
  static final String OUTLIVES_TURN =
      "an array or a mutable object that one turn of a loop makes cannot be kept for the next, nor"
          + " can a chain of objects grow; make it before the loop, or use a record of numbers";

  private final Translator in;
  private final Emitter ir;
  private int instances;

  Heap(Translator in) {
    this.in = in;
    this.ir = in.ir;
  }

  static Class<?> classOf(Value value) {
    return switch (value) {
      case Known known -> known.object().getClass();
      case Host host -> host.input().type;
      case Memory memory -> memory.type();
      case Struct struct -> struct.type();
      case Instance instance -> instance.type();
      case Opaque opaque -> opaque.type();
      default -> throw new IllegalArgumentException(value.toString());
    };
  }

  /** Returns the primitive that a class boxes, or else the class. */
  static Class<?> unboxed(Class<?> type) {
    return MethodType.methodType(type).unwrap().returnType();
  }

  static Struct box(Class<?> primitive, Value number) {
    return new Struct(MethodType.methodType(primitive).wrap().returnType(), null, List.of(number));
  }

  /** Returns what a variable of some type holds for a value on the host. */
  Value fromHost(Input input, Class<?> declared) {
    if (!in.canReadHost) {
      throw ir.refuse(
          "a function of lanes cannot read %s; pass it as an operand, or use forEach"
              .formatted(input.name));
    }
    Object sample = in.inputs.sample(input);
    if (sample == null || sample instanceof Enum) {
      return new Known(sample);
    }
    Class<?> primitive = unboxed(input.type);
    if (primitive.isPrimitive()) {
      Type type = Type.computed(primitive);
      String name = in.inputs.parameter(input, Inputs.Role.NUMBER, type);
      Scalar number = in.parameter(name, type, input);
      return declared.isPrimitive() ? number : box(primitive, number);
    }
    return input.type.isArray() && ArrayAccess.leaf(input.type).isPrimitive()
        ? new Memory(input, input.type, null, null, List.of())
        : new Host(input);
  }

  Value zero(Class<?> type) {
    return type.isPrimitive() ? ir.constant(Type.computed(type), 0) : Value.NULL;
  }

  Instance allocate(State state, Class<?> type, List<Value> contents) {
    var instance = new Instance(type, instances++);
    state.heap.put(instance, contents);
    return instance;
  }

  Value create(State state, Class<?> type) {
    if (Throwable.class.isAssignableFrom(type)) {
      return new Opaque(type, type.getSimpleName());
    } else if (type == StringBuilder.class) {
      return new Opaque(type, "");
    } else if (Symbols.isJdk(type) && type != Object.class) {
      throw ir.refuse(
          "a %s cannot be made on a device; use arrays, records and classes of your own"
              .formatted(type.getSimpleName()));
    }
    return allocate(
        state, type, Symbols.instanceFields(type).stream().map(x -> zero(x.getType())).toList());
  }

  /** Turns a constructed object into its fields if they are all final. */
  void freeze(State state, Instance object) {
    if (Symbols.instanceFields(object.type()).stream().allMatch(Heap::isFinal)) {
      var struct = new Struct(object.type(), null, contents(state, object), object);
      state.stack.replaceAll(x -> object.equals(x) ? struct : x);
      state.locals.replaceAll(x -> object.equals(x) ? struct : x);
      // Another class's constructor may have handed the object on.
      if (object.type().isRecord()) {
        state.heap.remove(object);
      }
    }
  }

  private static boolean isFinal(Field field) {
    return Modifier.isFinal(field.getModifiers());
  }

  List<Value> contents(State state, Instance object) {
    List<Value> contents = state.heap.get(object);
    if (contents == null) {
      throw ir.refuse(OUTLIVES_TURN);
    }
    return contents;
  }

  Value getStatic(State state, Field field) {
    if (field.getName().equals("$assertionsDisabled") && Symbols.isJdk(field.getDeclaringClass())) {
      return ir.constant(true);
    } else if (field.getDeclaringClass() == System.class) {
      throw ir.refuse("System." + field.getName() + " cannot be used on a device");
    }
    open(field);
    in.members.initialise(field.getDeclaringClass());
    if (isFinal(field) && field.getType().isPrimitive()) {
      return ir.constant(read(field, null));
    } else if (field.isEnumConstant()) {
      return new Known(read(field, null));
    } else if (field.isSynthetic() && isFinal(field) && read(field, null) instanceof int[] table) {
      return switchTable(state, table);
    }
    Input input = in.inputs.derive(null, field, field.getName(), _ -> read(field, null));
    return fromHost(input, field.getType());
  }

  /** The table of a switch on an enum never changes, so it need not be a launch's host memory. */
  Value switchTable(State state, int[] table) {
    List<Value> cases = IntStream.of(table).<Value>mapToObj(ir::constant).toList();
    return allocate(state, int[].class, cases);
  }

  Value get(State state, Value object, Field field) {
    int position = Symbols.instanceFields(classOf(object)).indexOf(field);
    if (object instanceof Struct struct) {
      return struct.fields().get(position);
    } else if (object instanceof Instance instance) {
      return contents(state, instance).get(position);
    }
    open(field);
    Input input =
        switch (object) {
          case Host host ->
              in.inputs.derive(host.input(), field, field.getName(), x -> read(field, x));
          case Known(Object constant) ->
              in.inputs.derive(
                  null, List.of(constant, field), field.getName(), _ -> read(field, constant));
          default -> throw ir.refuse("the fields of an exception cannot be read on a device");
        };
    return fromHost(input, field.getType());
  }

  /** The object is null for a static field. */
  void put(State state, Value object, Field field, Value value) {
    if (!(object instanceof Instance instance)) {
      throw ir.refuse(
          "all elements share the field %s, so the body cannot assign it; store into an array, or"
                  .formatted(field.getName())
              + " use Atomics");
    }
    var contents = new ArrayList<>(contents(state, instance));
    contents.set(Symbols.instanceFields(instance.type()).indexOf(field), value);
    state.heap.put(instance, contents);
  }

  private void open(Field field) {
    String name = field.getDeclaringClass().getSimpleName() + "." + field.getName();
    if (Modifier.isVolatile(field.getModifiers())) {
      throw ir.refuse("a device would not see changes to the volatile field " + name);
    } else if (!field.trySetAccessible()) {
      Class<?> owner = field.getDeclaringClass();
      throw Symbols.isJdk(owner)
          ? in.calls.refuse(owner, field.getName())
          : ir.refuse(
              "the field %s cannot be read; add `opens %s;` to %s"
                  .formatted(name, owner.getPackageName(), owner.getModule()));
    }
  }

  private static Object read(Field field, Object object) {
    try {
      return field.get(object);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
