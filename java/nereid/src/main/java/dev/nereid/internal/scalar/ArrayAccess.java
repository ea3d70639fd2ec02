package dev.nereid.internal.scalar;

import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.scalar.Access.Kind;
import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Inputs.Role;
import dev.nereid.internal.scalar.Value.Host;
import dev.nereid.internal.scalar.Value.Instance;
import dev.nereid.internal.scalar.Value.Known;
import dev.nereid.internal.scalar.Value.Memory;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Arrays: those in memory, and the body's own short ones, whose elements are variables. */
final class ArrayAccess {
  private static final int MAX_VARIABLES = 16;
  private static final int MAX_COPY = 64;
  private static final int MAX_LOCAL_LENGTH = 4096;
  private static final String OUT_OF_BOUNDS = "ArrayIndexOutOfBoundsException: out of bounds";

  private final Translator in;
  private final Emitter ir;

  ArrayAccess(Translator in) {
    this.in = in;
    this.ir = in.ir;
  }

  /** Returns the type of an array's innermost elements. */
  static Class<?> leaf(Class<?> type) {
    return type.isArray() ? leaf(type.componentType()) : type;
  }

  Value create(State state, Class<?> type, List<Value> lengths) {
    Long length = fix((Scalar) lengths.getFirst());
    if (length == null || length < 0 || length > MAX_LOCAL_LENGTH) {
      throw ir.refuse(
          "an array that the body makes needs one length for all elements, from 0 to "
              + MAX_LOCAL_LENGTH
              + "; capture an array with a part for each element instead");
    }
    if (type.componentType().isPrimitive() && length > MAX_VARIABLES) {
      return in.localArrays.create(state, type, length.intValue(), null);
    }
    var elements = new ArrayList<Value>();
    for (int i = 0; i < length; i++) {
      in.spend();
      elements.add(
          lengths.size() == 1
              ? in.heap.zero(type.componentType())
              : create(state, type.componentType(), lengths.subList(1, lengths.size())));
    }
    return in.heap.allocate(state, type, elements);
  }

  /** Returns a number that only constants and captured numbers decide, or else null. */
  Long fix(Scalar x) {
    if (x.isConstant()) {
      return x.payload;
    } else if (x.operation.equals(Scalar.PARAMETER)) {
      return in.inputs.pin((int) x.payload);
    } else if (in.loads.get(x) instanceof Place place && place.isRow()) {
      return fixLength(place);
    } else if (x.operation.equals(Scalar.SELECT)) {
      Long condition = fix(x.operands.getFirst());
      return condition == null ? null : fix(x.operands.get(condition == 1 ? 1 : 2));
    } else if (x.operands.isEmpty() || x.operands.size() > 2) {
      return null;
    }
    Long a = fix(x.operands.getFirst());
    Long b = a == null || x.operands.size() == 1 ? a : fix(x.operands.getLast());
    return b == null ? null : Folding.apply(x.operation, x.operands.getFirst().type, x.type, a, b);
  }

  /** The host can measure a row that is the same for all elements, such as {@code table[0]}. */
  private Long fixLength(Place place) {
    List<Long> path = place.path().stream().map(this::fix).toList();
    if (path.contains(null)) {
      return null;
    }
    // An element that asks for a missing row fails, so any length will do for that.
    UnaryOperator<Object> measure =
        x -> Place.find(x, path) instanceof Object row ? Array.getLength(row) : 0;
    return in.inputs.pin(in.inputs.derive(place.array(), path, "a row's length", measure).number);
  }

  /** Returns the elements of a short array of the host's objects. Each is an input of its own. */
  private List<Value> objects(State state, Host array) {
    long length = fix(length(state, array));
    if (length > MAX_VARIABLES) {
      throw ir.refuse(
          "%s has more than %d objects, which a device cannot read; keep each field in an array of numbers"
              .formatted(array.input().name, MAX_VARIABLES));
    }
    var elements = new ArrayList<Value>();
    for (int i = 0; i < length; i++) {
      int at = i;
      String name = array.input().name + "[" + i + "]";
      Input element = in.inputs.derive(array.input(), i, name, x -> Array.get(x, at));
      elements.add(in.heap.fromHost(element, Object.class));
    }
    return elements;
  }

  /** Returns the array that a method of a string or a list indexes or measures, or else null. */
  Value tableOf(Value receiver, String method) {
    Class<?> type = Heap.classOf(receiver);
    Input table = null;
    if (type == String.class && Set.of("charAt", "length").contains(method)) {
      if (receiver instanceof Known(String text)) {
        table = in.inputs.derive(null, receiver, "a string", _ -> text.toCharArray());
      } else if (receiver instanceof Host(Input text)) {
        table = in.inputs.derive(text, "chars", text.name, x -> ((String) x).toCharArray());
      }
    } else if (receiver instanceof Host(Input list)
        && List.class.isAssignableFrom(type)
        && Symbols.isJdk(type)
        && Set.of("get", "size").contains(method)) {
      table = in.inputs.derive(list, "elements", list.name, x -> ((List<?>) x).toArray());
    }
    return table == null ? null : in.heap.fromHost(table, Object.class);
  }

  /** Does what {@code System.arraycopy} does, or returns false if that takes a loop. */
  boolean copyShortRange(State state, List<Value> arguments) {
    Value from = arguments.get(0);
    Value to = arguments.get(2);
    List<Class<?>> types =
        Stream.of(from, to)
            .flatMap(
                x -> x instanceof Value.OneOf choice ? choice.options().stream() : Stream.of(x))
            .filter(x -> !x.equals(Value.NULL))
            .<Class<?>>map(Heap::classOf)
            .distinct()
            .toList();
    if (types.size() != 1 || !types.getFirst().isArray()) {
      throw ir.refuse("a device copies only between arrays of one type; use a loop");
    }
    Long count = fix((Scalar) arguments.get(4));
    // Eclipse's compiler copies an enum's constants so, from an array of the host's objects.
    boolean arePlain = (isPlain(from) || from instanceof Host) && isPlain(to);
    if (count == null || count < 1 || count > MAX_COPY || !arePlain) {
      return false;
    }
    var values = new ArrayList<Value>();
    for (int i = 0; i < count; i++) {
      values.add(load(state, from, plus(arguments.get(1), i)));
    }
    for (int i = 0; i < count; i++) {
      store(state, to, plus(arguments.get(3), i), values.get(i));
    }
    return true;
  }

  private static boolean isPlain(Value array) {
    return array instanceof Instance || array instanceof Memory;
  }

  private Scalar plus(Value start, int distance) {
    return ir.apply("arith.addi", (Scalar) start, ir.constant(distance));
  }

  Value copy(State state, Value original) {
    if (original instanceof Host host) {
      return in.heap.allocate(state, host.input().type, objects(state, host));
    }
    if (!(original instanceof Instance array)) {
      throw ir.refuse("a captured array cannot be cloned on a device; copy it in a loop");
    }
    return in.localArrays.holds(state, array)
        ? in.localArrays.create(state, array.type(), in.localArrays.length(array), array)
        : in.heap.allocate(state, array.type(), in.heap.contents(state, array));
  }

  Scalar length(State state, Value array) {
    if (array instanceof Instance local && in.localArrays.holds(state, local)) {
      return ir.constant(in.localArrays.length(local));
    } else if (array instanceof Instance local) {
      return ir.constant(in.heap.contents(state, local).size());
    } else if (array instanceof Memory row && row.length() != null) {
      return rowLength(row);
    }
    Input whole = array instanceof Memory memory ? memory.input() : ((Host) array).input();
    Input length = in.inputs.derive(whole, "length", whole.name + ".length", Array::getLength);
    return (Scalar) in.heap.fromHost(length, int.class);
  }

  private Scalar rowLength(Memory row) {
    in.require(ir.compare("sge", row.length(), ir.constant(0)), "NullPointerException");
    return row.length();
  }

  void checkIndex(Scalar index, Scalar length) {
    Scalar below = ir.compare("slt", index, length);
    in.require(ir.and(ir.compare("sge", index, ir.constant(0)), below), OUT_OF_BOUNDS);
  }

  Value load(State state, Value array, Scalar index) {
    Class<?> element = Heap.classOf(array).componentType();
    if (array instanceof Memory memory) {
      if (!element.isPrimitive()) {
        return row(state, memory, index);
      }
      String pointer = address(memory, index);
      record(Kind.LOAD, memory, index, null);
      Scalar loaded = read(pointer, Type.stored(element), memory, index);
      in.loads.put(loaded, new Place(memory.input(), pathTo(memory, index), false));
      return ir.widen(loaded, element);
    } else if (array instanceof Instance local && in.localArrays.holds(state, local)) {
      return ir.widen(in.localArrays.load(local, index), element);
    }
    checkIndex(index, length(state, array));
    List<Value> elements =
        array instanceof Host host
            ? objects(state, host)
            : in.heap.contents(state, (Instance) array);
    Value result = elements.isEmpty() ? in.heap.zero(element) : elements.getFirst();
    for (int i = 1; i < elements.size(); i++) {
      result = choose(index, i, elements.get(i), result);
    }
    return result;
  }

  void store(State state, Value array, Scalar index, Value value) {
    Class<?> element = Heap.classOf(array).componentType();
    if (array instanceof Instance local && in.localArrays.holds(state, local)) {
      in.localArrays.store(local, index, ir.convert((Scalar) value, Type.stored(element)));
    } else if (array instanceof Instance local) {
      checkIndex(index, length(state, array));
      Value held =
          value instanceof Scalar x
              ? ir.widen(ir.convert(x, Type.stored(element)), element)
              : storable(value, element);
      var elements = new ArrayList<>(in.heap.contents(state, local));
      for (int i = 0; i < elements.size(); i++) {
        elements.set(i, choose(index, i, held, elements.get(i)));
      }
      state.heap.put(local, elements);
    } else if (array instanceof Memory memory && element.isPrimitive()) {
      String pointer = address(memory, index);
      Scalar stored = ir.convert((Scalar) value, Type.stored(element));
      record(Kind.STORE, memory, index, stored);
      ir.store(pointer, stored);
    } else {
      throw ir.refuse("the body cannot store an object or a row into an array of the host");
    }
  }

  private Value storable(Value value, Class<?> element) {
    for (Value option : value instanceof Value.OneOf choice ? choice.options() : List.of(value)) {
      if (!option.equals(Value.NULL) && !element.isAssignableFrom(Heap.classOf(option))) {
        throw ir.refuse("this store would throw ArrayStoreException");
      }
    }
    return value;
  }

  /** Writes an atomic update, and returns the old value. */
  Scalar update(Memory array, Scalar index, String kind, List<Scalar> operands) {
    Type type = operands.getFirst().type;
    String pointer = address(array, index);
    String types = "!tt.ptr<%s>, %s".formatted(type, Emitter.types(operands));
    String name = ir.newName();
    ir.line(
        "%s = %s gpu, %s, %s : (%s) -> %s"
            .formatted(name, kind, pointer, Emitter.names(operands), types, type));
    record(Kind.ATOMIC, array, index, null);
    return ir.define(name, type, Scalar.UNKNOWN);
  }

  private Value choose(Scalar index, int position, Value there, Value otherwise) {
    in.spend();
    Scalar matches = ir.compare("eq", index, ir.constant(position));
    if (matches.isConstant()) {
      return matches.is(1) ? there : otherwise;
    }
    return in.joins.join(
        there, otherwise, (a, b) -> a == null ? b : b == null ? a : ir.select(matches, a, b));
  }

  private Value row(State state, Memory array, Scalar index) {
    checkIndex(index, length(state, array));
    String table = in.inputs.parameter(array.input(), Role.ROWS, Type.I32);
    Scalar entry = array.start() == null ? index : ir.apply("arith.addi", array.start(), index);
    Scalar first = ir.apply("arith.muli", entry, ir.constant(2));
    Scalar second = ir.apply("arith.addi", first, ir.constant(1));
    var row =
        new Memory(
            array.input(),
            array.type().componentType(),
            read(ir.offset(table, Type.I32, first), Type.I32, array, first),
            read(ir.offset(table, Type.I32, second), Type.I32, array, second),
            pathTo(array, index));
    in.loads.put(row.length(), new Place(row.input(), row.path(), true));
    return row;
  }

  /** The compiler checks an index against a whole argument, and can often prove it in range. */
  private String address(Memory array, Scalar index) {
    Type type = Type.stored(array.type().componentType());
    String base = in.inputs.parameter(array.input(), Role.ELEMENTS, type);
    if (array.start() == null) {
      return ir.offset(base, type, index);
    }
    checkIndex(index, rowLength(array));
    return ir.offset(base, type, ir.apply("arith.addi", array.start(), index));
  }

  private Scalar read(String pointer, Type type, Memory array, Scalar index) {
    String name = ir.load(pointer, type);
    String operation = "load " + array.input().number + array.type().getName();
    return ir.define(name, type, operation, pathTo(array, index).toArray(Scalar[]::new));
  }

  private static List<Scalar> pathTo(Memory array, Scalar index) {
    var path = new ArrayList<>(array.path());
    path.add(index);
    return path;
  }

  private void record(Kind kind, Memory array, Scalar index, Scalar stored) {
    if (kind != Kind.LOAD) {
      in.written.add(array.input());
    }
    in.accesses.add(
        new Access(kind, array.input(), pathTo(array, index), stored, ir.region, ir.location));
  }
}
