package dev.nereid.internal.tile.rules;

import dev.nereid.Triton.Hint;
import dev.nereid.Triton.MemoryOrder;
import dev.nereid.Triton.MemoryScope;
import dev.nereid.internal.language.Atomic;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Loads, stores and atomics. An absent mask or default is null. */
public final class Accesses {
  private final Builder ir;
  private final Holding holding;
  private final Shapes shapes;

  public Accesses(Builder ir) {
    this.ir = ir;
    this.holding = new Holding(ir);
    this.shapes = new Shapes(ir);
  }

  public Value load(Value pointers, Value mask, Value other, List<Hint> hints) {
    check(pointers, mask);
    Element element = pointers.element();
    Value[] operands = {pointers};
    if (other != null) {
      Value given = mask == null ? ir.constant(Type.BOOLEAN, 1) : mask;
      Value fallback =
          other.rank() == 0
                  || other.constant != null
                  || element.isFloat() && other.element().isFloat()
              ? holding.filling(element, other)
              : holding.lossless(element, other);
      operands = new Value[] {pointers, given, fallback};
    } else if (mask != null) {
      operands = new Value[] {pointers, mask};
    }
    Op load = ir.add("tt.load", shapes.together(operands));
    annotate(load, hints, true);
    return load.addResult(operands[0].type.with(element));
  }

  public void store(Value pointers, Value value, Value mask, List<Hint> hints) {
    annotate(ir.add("tt.store", operands(pointers, mask, value)), hints, false);
  }

  public Value atomic(
      Atomic operation,
      Value pointers,
      Value value,
      Value mask,
      MemoryOrder order,
      MemoryScope scope) {
    List<Value> operands = operands(pointers, mask, value);
    boolean floating = pointers.element().isFloat();
    boolean logical = pointers.element() == Element.I1;
    String kind =
        switch (operation) {
          case ADD -> floating ? "fadd" : logical ? null : "add";
          case MIN -> logical ? "and" : "min";
          case MAX -> logical ? "or" : "max";
          case EXCHANGE -> "exch";
          default -> floating ? null : operation.name().toLowerCase(Locale.ROOT);
        };
    if (kind == null) {
      throw new Refusal(
          "the memory must hold "
              + (floating ? "integers or booleans" : "numbers")
              + ", but this is "
              + pointers);
    }
    return finish(ir.add("tt.atomic_rmw", operands).with("kind", kind), order, scope);
  }

  public Value compareAndSwap(
      Value pointers,
      Value expected,
      Value value,
      Value mask,
      MemoryOrder order,
      MemoryScope scope) {
    check(pointers, mask);
    Value exact = holding.lossless(pointers.element(), expected);
    String name = mask == null ? "tt.atomic_cas" : "tt.masked_atomic_cas";
    return finish(ir.add(name, operands(pointers, mask, exact, value)), order, scope);
  }

  private static Value finish(Op atomic, MemoryOrder order, MemoryScope scope) {
    boolean both = order == MemoryOrder.ACQUIRE_RELEASE;
    atomic.with("order", both ? "acq_rel" : order.name().toLowerCase(Locale.ROOT));
    atomic.with(
        "scope",
        switch (scope) {
          case PROGRAM -> "cta";
          case DEVICE -> "gpu";
          case SYSTEM -> "sys";
        });
    return atomic.addResult(atomic.operands.get(1).type);
  }

  private List<Value> operands(Value pointers, Value mask, Value... values) {
    check(pointers, mask);
    var operands = new ArrayList<>(List.of(pointers));
    for (Value value : values) {
      Value converted = holding.stored(pointers.element(), value);
      operands.add(shapes.broadcast(converted, pointers.shape()));
    }
    if (mask != null) {
      operands.add(shapes.broadcast(mask, pointers.shape()));
    }
    return operands;
  }

  private static void check(Value pointers, Value mask) {
    if (!pointers.type.pointer()) {
      throw new Refusal(
          "the first operand must be pointers, not "
              + pointers
              + "; add(ptr, offsets) gives a tile of them");
    } else if (mask != null) {
      Arithmetic.requireMask(mask, "mask");
    }
  }

  /** The last hint of a kind counts, and one that does not apply to the access is dropped. */
  private static void annotate(Op access, List<Hint> hints, boolean loads) {
    String cache = null;
    String eviction = null;
    for (Hint hint : hints) {
      switch (hint) {
        case EVICT_FIRST -> eviction = "evict_first";
        case EVICT_LAST -> eviction = "evict_last";
        case CACHE_ALL -> cache = loads ? "ca" : cache;
        case CACHE_GLOBAL -> cache = "cg";
        case CACHE_STREAMING -> cache = "cs";
        case WRITE_BACK -> cache = loads ? cache : "wb";
        case WRITE_THROUGH -> cache = loads ? cache : "wt";
        case VOLATILE -> {}
      }
    }
    if (cache != null) {
      access.with("cacheModifier", cache);
    }
    if (eviction != null) {
      access.with("evictionPolicy", eviction);
    }
    if (loads && hints.contains(Hint.VOLATILE)) {
      access.with("isVolatile", true);
    }
  }
}
