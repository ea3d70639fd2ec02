package dev.nereid.internal.tile;

import dev.nereid.Triton;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Linkage;
import dev.nereid.internal.tile.ir.Location;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.internal.tile.rules.Arithmetic;
import dev.nereid.internal.tile.rules.Conversions;

/** The state of one kernel's evaluation, and the means to take back part of it. */
final class Evaluation {
  /** The most steps of Java that are run at compile time, those taken back included. */
  static final int MAX_STEPS = 5_000_000;

  final Builder ir = new Builder();
  final Conversions conversions = new Conversions(ir);
  final Arithmetic arithmetic = new Arithmetic(ir);
  final Scalars scalars = new Scalars(ir);
  final Heap heap = new Heap(this);
  final Calls calls = new Calls(this);

  Linkage linkage = Linkage.NONE;
  int steps;

  /** The step at which an attempt to run a loop at compile time is given up. */
  int patience = Integer.MAX_VALUE;

  private final Class<?> kernelHost;

  /** A point that evaluation can return to. */
  record Checkpoint(Body body, int size, int operations, int changes, Location location) {}

  Evaluation(Class<?> kernelOwner, boolean isCodeModel) {
    this.kernelHost = kernelOwner.getNestHost();
    ir.isCodeModel = isCodeModel;
  }

  /** Tells whether a class is part of the language, whose insides users never see. */
  boolean isLibrary(Class<?> type) {
    return type.getProtectionDomain() == Triton.class.getProtectionDomain()
        && (type.getPackageName().equals("dev.nereid") || JdkCalls.isSubstitute(type))
        && type.getNestHost() != kernelHost;
  }

  void spend(int count) {
    steps += count;
    if (steps > MAX_STEPS) {
      throw Refusal.exhausted(
          "evaluating the kernel takes over the limit of "
              + MAX_STEPS
              + " steps; compute less at compile time, or nest fewer helpers and loops");
    } else if (steps > patience) {
      throw new Builder.NotConstant();
    }
  }

  Checkpoint checkpoint() {
    return new Checkpoint(ir.body, ir.body.ops.size(), ir.operations, heap.changes(), ir.location);
  }

  void restore(Checkpoint checkpoint) {
    ir.body = checkpoint.body;
    ir.body.ops.subList(checkpoint.size, ir.body.ops.size()).clear();
    ir.operations = checkpoint.operations;
    ir.location = checkpoint.location;
    heap.undo(checkpoint.changes);
  }

  /** Returns a number that must be known now. */
  static Number constant(Object value, String role) {
    Number known = ((Value) value).constant;
    if (known == null) {
      throw new Refusal(
          role
              + " must be a compile-time constant, but is only known at run time; compute it from"
              + " literals, static final fields and @Constant parameters");
    }
    return known;
  }
}
