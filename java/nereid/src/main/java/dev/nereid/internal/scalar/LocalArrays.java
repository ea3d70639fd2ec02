package dev.nereid.internal.scalar;

import dev.nereid.CompileException;
import dev.nereid.internal.scalar.Value.Instance;
import dev.nereid.internal.tile.ir.Location;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The body's own arrays that are too long for variables. Each is declared before the body, so that
 * no branch or loop has to hand a pointer on, and is filled where the body makes it.
 */
final class LocalArrays {
  /** The compiler's limit, whose own error would name a line of the IR. */
  private static final int MAX_BYTES = 16_384;

  private record Storage(String name, Type type, int length, Location location) {}

  private final Translator in;
  private final Emitter ir;
  private final Map<Instance, Storage> arrays = new LinkedHashMap<>();

  LocalArrays(Translator in) {
    this.in = in;
    this.ir = in.ir;
  }

  /** Makes a copy of an array, or zeros if that is null. */
  Instance create(State state, Class<?> type, int length, Instance original) {
    Instance array = in.heap.allocate(state, type, List.of());
    Type element = Type.stored(type.componentType());
    arrays.put(array, new Storage(ir.newName(), element, length, ir.location));
    Emitter.Region body = ir.open(null, true);
    Scalar index = ir.define(ir.newName(), Type.I32, Scalar.UNKNOWN);
    store(array, index, original == null ? ir.constant(element, 0) : load(original, index));
    ir.close();
    ir.line(
        "scf.for %s = %s to %s step %s : i32 {\n%s}"
            .formatted(index, ir.constant(0), ir.constant(length), ir.constant(1), body.text));
    return array;
  }

  /** Tells whether an array is one of these. It is refused if it has outlived a loop's turn. */
  boolean holds(State state, Instance array) {
    return in.heap.contents(state, array).isEmpty() && arrays.containsKey(array);
  }

  int length(Instance array) {
    return arrays.get(array).length;
  }

  Scalar load(Instance array, Scalar index) {
    Storage storage = arrays.get(array);
    String name = ir.load(ir.offset(storage.name, storage.type, index), storage.type);
    return ir.define(name, storage.type, Scalar.UNKNOWN);
  }

  void store(Instance array, Scalar index, Scalar value) {
    ir.store(ir.offset(arrays.get(array).name, value.type, index), value);
  }

  /** Declares the arrays that some text uses. The others are from earlier attempts at a loop. */
  String declarations(String body) {
    var text = new StringBuilder();
    int bytes = 0;
    for (Storage array : arrays.values()) {
      if (body.contains(array.name + ",")) {
        bytes += array.length * Math.ceilDiv(array.type.bits, Byte.SIZE);
        if (bytes > MAX_BYTES) {
          throw new CompileException(
              array.location.describe(
                  "the arrays that an element makes take more than "
                      + MAX_BYTES
                      + " bytes; capture an array with a part for each element instead"));
        }
        text.append(
            "%s = tt.local_array %s : !tt.ptr<%s>\n"
                .formatted(array.name, array.length, array.type));
      }
    }
    return text.toString();
  }
}
