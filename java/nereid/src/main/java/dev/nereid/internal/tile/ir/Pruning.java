package dev.nereid.internal.tile.ir;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;

/** Drops the constants and conversions that evaluation left behind unused. */
public final class Pruning {
  private Pruning() {}

  public static void prune(Body function) {
    prune(function, new HashSet<>());
  }

  private static void prune(Body body, Set<Value> used) {
    used.addAll(body.results);
    var kept = new ArrayList<Op>();
    for (Op op : body.ops.reversed()) {
      if (!op.incidental || !Collections.disjoint(used, op.results)) {
        kept.add(op);
        used.addAll(op.operands);
        for (Body inner : op.bodies) {
          prune(inner, used);
        }
      }
    }
    body.ops.clear();
    body.ops.addAll(kept.reversed());
  }
}
