package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Value.Lambda;
import dev.nereid.internal.tile.ir.Location;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.List;

/** A method that a tile kernel applies to each lane, as the region of a map. */
public final class LaneRegion {
  private final List<Class<?>> parameters = new ArrayList<>();
  private final Class<?> result;
  private final String name;
  private final String text;

  /**
   * Translates a static method whose parameters and result are numbers or their boxes.
   *
   * @param user the class that names the method
   * @param caller where the kernel applies it
   */
  public LaneRegion(DirectMethodHandleDesc method, Class<?> user, Location caller) {
    var in = new Translator(new Emitter("%lane", false));
    Emitter ir = in.ir;
    ir.location = caller;
    MethodTypeDesc type = method.invocationType();
    Class<?> owner = in.members.resolve(method.owner(), user);
    var lanes = new ArrayList<Scalar>();
    var arguments = new ArrayList<Value>();
    for (var parameter : type.parameterList()) {
      Class<?> declared = in.members.resolve(parameter, user);
      Class<?> primitive = number(ir, declared);
      parameters.add(primitive);
      lanes.add(ir.define(ir.newName(), Type.stored(primitive), Scalar.UNKNOWN));
      Scalar value = ir.widen(lanes.getLast(), primitive);
      arguments.add(declared.isPrimitive() ? value : Heap.box(primitive, value));
    }
    result = number(ir, in.members.resolve(type.returnType(), user));
    State end =
        in.calls.apply(
            new Lambda(owner, method),
            arguments,
            result.describeConstable().orElseThrow(),
            new State(List.of()));
    if (end == null) {
      throw ir.refuse("the function always throws");
    }
    Scalar value = ir.convert(end.popScalar(), Type.stored(result));
    name = owner.getSimpleName() + "." + method.methodName();
    String body = ir.region.text.toString();
    text =
        "^lane(%s):\n%s%s%stt.map_elementwise.return %s : %s\n"
            .formatted(
                Emitter.join(lanes, x -> x + ": " + x.type),
                ir.constants,
                in.localArrays.declarations(body),
                body,
                value,
                value.type);
  }

  private static Class<?> number(Emitter ir, Class<?> declared) {
    Class<?> primitive = Heap.unboxed(declared);
    if (!primitive.isPrimitive() || primitive == char.class || primitive == void.class) {
      throw ir.refuse(
          "the function must take and return numbers or booleans, not "
              + declared.getSimpleName()
              + "; a lambda has to declare its parameters, as in (Float x) -> ...");
    }
    return primitive;
  }

  /** Returns the primitive type of each parameter. */
  public List<Class<?>> parameters() {
    return parameters;
  }

  /** Returns the primitive type of the result. */
  public Class<?> result() {
    return result;
  }

  /** Returns the region's text, without its braces. */
  public String text() {
    return text;
  }

  @Override
  public String toString() {
    return name;
  }
}
