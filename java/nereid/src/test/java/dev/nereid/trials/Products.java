package dev.nereid.trials;

import static dev.nereid.trials.Expression.call;

import dev.nereid.Triton.Precision;
import dev.nereid.suite.Type;
import dev.nereid.trials.Expression.Variable;
import java.util.function.Supplier;

/** The dots of a {@link RandomKernel}: alone, and in the loops of matmuls and of attention. */
final class Products {
  /** So that two operands fit the smallest shared memory. */
  private static final int OPERAND_BYTES = 16 << 10;

  /** The operands' type, the length of the sums, and whether floats may be cut to TF32. */
  private record Form(Type type, int depth, boolean tf32) {
    /** Bytes may be anything, as their sums wrap. */
    double bound() {
      return type == Type.BYTE ? Tile.limit(type) : Memory.SMALL;
    }

    double sumBound() {
      return bound() * bound() * depth;
    }
  }

  private final RandomKernel kernel;
  private final Draft draft;
  private final Choices choices;

  Products(RandomKernel kernel) {
    this.kernel = kernel;
    this.draft = kernel.draft;
    this.choices = kernel.choices;
  }

  /** Returns a shape such as real matmuls have. */
  int[] shape() {
    int rows = draft.oddity(2) ? choices.of(16, 32, 1, 8) : choices.of(64, 64, 128, 128, 256);
    int columns = choices.of(16, 32, 64, 64, 128, 256, 8, 2);
    int most = Math.min(2 * kernel.budget, 1 << 15);
    while (rows * columns > most) {
      boolean wide = columns > 16 && (columns * 2 >= rows || rows == 64);
      columns /= wide ? 2 : 1;
      rows /= wide ? 1 : 2;
    }
    boolean batched = draft.oddity(8) && rows * columns < most;
    return batched
        ? draft.sizes(4 * rows * columns <= most ? choices.of(2, 4) : 2, rows, columns)
        : draft.sizes(rows, columns);
  }

  private Form form(int[] shape) {
    Type type =
        choices.of(
            Type.FLOAT16,
            Type.FLOAT16,
            Type.FLOAT16,
            Type.BFLOAT16,
            Type.BFLOAT16,
            Type.FLOAT,
            Type.FLOAT,
            Type.FLOAT,
            Type.BYTE,
            Type.BYTE,
            Type.E4M3,
            Type.E5M2,
            Type.DOUBLE);
    int shorter = Math.min(shape[shape.length - 1], shape[shape.length - 2]);
    int lines = Tile.paddedSize(shape) / Tile.padded(shorter);
    // A chip with no product of 8-bit floats widens them.
    int bytes = type.isFloating() ? Math.max(type.bytes, 2) : type.bytes;
    int most = Math.min(2 * kernel.budget, OPERAND_BYTES / bytes) / lines;
    int wish = draft.oddity(4) ? choices.of(8, 2, 16) : choices.of(32, 32, 16, 64, 64, 128);
    int depth = draft.size(Math.min(wish, Math.max(most, 1)));
    return new Form(type, depth, choices.oneIn(2) && type == Type.FLOAT);
  }

  Tile one(int[] shape, int depth) {
    Form form = form(shape);
    return new Tile(dot(form, shape, depth, null), form.type.accumulator(), shape, form.sumBound());
  }

  Tile loop(int[] shape, int depth) {
    Form form = form(shape);
    Type type = form.type.accumulator();
    int trips = kernel.trips();
    Variable sum =
        draft.define(
            choices.nested(
                () ->
                    choices.oneIn(5)
                        ? kernel.tile(type, shape, depth).within(Memory.SMALL).code()
                        : call("zeros", type.javaClass, shape)));
    int dots = choices.oneIn(10) ? 2 : 1;
    Tile total = new Tile(sum, type, shape, Memory.SMALL + dots * trips * form.sumBound());
    draft.loop(
        trips,
        choices.of(1, form.depth),
        () -> {
          draft.block.tiles.add(total);
          if (choices.oneIn(6)) {
            int[] rows = Operations.with(shape, shape.length - 1, 1);
            Tile signs = kernel.tile(type, rows, depth).within(1);
            draft.assign(sum, sum.invoke("mul", signs.code()));
          }
          for (int i = 0; i < dots; i++) {
            draft.assign(sum, choices.nested(() -> dot(form, shape, depth, sum)));
          }
          kernel.maybeStore(depth - 2);
        });
    return total;
  }

  /** The sum to add to may be null. */
  private Expression dot(Form form, int[] shape, int depth, Expression sum) {
    int last = shape.length - 1;
    Expression a = operand(form, Operations.with(shape, last, form.depth), last, depth);
    Expression b = operand(form, Operations.with(shape, last - 1, form.depth), last - 1, depth);
    Object[] precision = form.tf32 ? new Object[] {Precision.TF32} : new Object[0];
    if (sum != null && !choices.oneIn(2)) {
      return call("dot", a, b, sum, precision);
    }
    Expression product = call("dot", a, b, precision);
    return sum == null ? product : call("add", sum, product);
  }

  private Expression operand(Form form, int[] shape, int summed, int depth) {
    Supplier<Tile> make =
        () ->
            switch (choices.below(depth > 0 ? 16 : 12)) {
              case 7, 8 -> transposed(form.type, shape, summed);
              case 9 -> kernel.load(choices.oneIn(2) ? kernel.type() : Type.BYTE, shape, summed);
              case 10 -> draft.hoisted(() -> kernel.tile(form.type, shape, depth - 1));
              case 11 ->
                  draft.oddity(1) ? kernel.loadScratch(shape) : kernel.load(form.type, shape, -1);
              case 12 -> kernel.tile(form.type, shape, depth);
              case 13, 14, 15 -> one(shape, depth - 1);
              default -> kernel.load(form.type, shape, summed);
            };
    return kernel.keep(kernel.keep(choices.nested(make)).to(form.type).within(form.bound())).code();
  }

  private Tile transposed(Type type, int[] shape, int summed) {
    int last = shape.length - 1;
    int[] from = Operations.with(shape, last, shape[last - 1]);
    from[last - 1] = shape[last];
    Tile tile = kernel.keep(kernel.load(type, from, 2 * last - 1 - summed));
    return tile.as(tile.code().invoke("trans"), shape);
  }
}
