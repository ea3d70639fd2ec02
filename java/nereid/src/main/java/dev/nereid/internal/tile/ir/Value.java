package dev.nereid.internal.tile.ir;

/** A scalar or a tile: the result of an operation, or a parameter of a {@link Body}. */
public final class Value {
  public final Type type;

  /** Null for a parameter. */
  public final Op op;

  /** What every element is, as {@link Element} describes, or null if that is not known. */
  public final Number constant;

  /** For pointers, a kernel argument that they may come from. */
  public final Value origin;

  /** The narrower type of the operands, if only promotion gave it its own; else null. */
  public Element promotedFrom;

  Body body;

  Value(Type type, Op op, Body body, Number constant, Value origin) {
    this.type = type;
    this.op = op;
    this.body = body;
    this.constant = constant;
    this.origin = type.pointer() && origin == null ? this : origin;
  }

  public Element element() {
    return type.element();
  }

  public int[] shape() {
    return type.shape();
  }

  public int rank() {
    return type.rank();
  }

  public boolean isIn(Body other) {
    return body == other;
  }

  public boolean isFrom(String operation) {
    return op != null && op.name.equals(operation);
  }

  /** Returns the scalar that this tile repeats, if it plainly does, and otherwise this. */
  public Value uniform() {
    Value source = this;
    while (source.isFrom("tt.broadcast") || source.isFrom("tt.expand_dims")) {
      source = source.op.operands.getFirst();
    }
    return source.isFrom("tt.splat") ? source.op.operands.getFirst() : this;
  }

  /** Tells whether this is a given integer constant. */
  public boolean is(long integer) {
    return constant instanceof Long known && known == integer;
  }

  /** Tells whether two values are sure to be equal. */
  public boolean sameAs(Value other) {
    return this == other
        || constant != null && constant.equals(other.constant) && type.equals(other.type);
  }

  @Override
  public String toString() {
    return type.toString();
  }
}
