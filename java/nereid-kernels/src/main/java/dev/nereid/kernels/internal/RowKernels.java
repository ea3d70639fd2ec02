package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.div;
import static dev.nereid.Triton.join;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.randint4x;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.Triton.Hint;
import dev.nereid.kernels.internal.LongRow.Spread;

/**
 * Kernels over the rows of a matrix. Short rows are held whole, {@code BM} of them in a program.
 * Long rows have a program each, which reads them more than once, a tile at a time.
 */
final class RowKernels {
  private static final float NOTHING = Float.NEGATIVE_INFINITY;

  private RowKernels() {}

  @CodeReflection
  static void softmaxOfShortRows(
      Ptr x,
      int xRow,
      int xColumn,
      Ptr y,
      int yRow,
      int yColumn,
      int rows,
      int n,
      @Constant int BM,
      @Constant int BN,
      Ptr maxima,
      int maximaStride,
      Ptr sums,
      int sumsStride,
      @Constant boolean LOG) {
    int i = programId(0);
    TiledView from = x.shaped(rows, n).strided(xRow, xColumn).tiled(BM, BN).padded(NOTHING);
    Tensor values = from.load(i, 0).to(float.class);
    Tensor peak = values.max(1);
    Tensor shifted = values.sub(peak.expand(1));
    Tensor weights = shifted.exp();
    Tensor total = weights.sum(1);
    Tensor result =
        LOG ? shifted.sub(total.log().expand(1)) : weights.mul(div(1f, total).expand(1));
    y.shaped(rows, n).strided(yRow, yColumn).tiled(BM, BN).store(result.to(y.elementType()), i, 0);
    if (LOG) {
      maxima.shaped(rows).strided(maximaStride).tiled(BM).store(peak.to(maxima.elementType()), i);
      sums.shaped(rows).strided(sumsStride).tiled(BM).store(total.to(sums.elementType()), i);
    }
  }

  @CodeReflection
  static void softmaxOfLongRows(
      Ptr x,
      int xRow,
      int xColumn,
      Ptr y,
      int yRow,
      int yColumn,
      int rows,
      int n,
      @Constant int BM,
      @Constant int BN,
      Ptr maxima,
      int maximaStride,
      Ptr sums,
      int sumsStride,
      @Constant boolean LOG,
      @Constant int ALIGNMENT) {
    long row = programId(0);
    LongRow from = LongRow.of(x, row * xRow, xColumn, n, ALIGNMENT, BM, BN);
    LongRow to = LongRow.of(y, row * yRow, yColumn, n, ALIGNMENT, BM, BN);
    Spread spread = from.spread();
    int last = from.lastTile();
    Tensor first = from.loadEdge(0);
    if (last > 0) {
      to.storeEdge(spread.softmax(from.loadEdge(last), LOG), last);
    }
    to.storeEdge(spread.softmax(first, LOG), 0);
    // Backwards, since what was read last is the likeliest to be in the cache still.
    for (int at = last - 1; at > 0; at--) {
      to.store(spread.softmax(from.load(at, Hint.CACHE_STREAMING), LOG), at, Hint.CACHE_STREAMING);
    }
    if (LOG) {
      // The peak starts finite, and stays so in a row that is all minus infinity.
      Tensor isEmpty = spread.total().eq(0f);
      Tensor peak = where(isEmpty, NOTHING, spread.peak());
      Tensor total = where(isEmpty, Float.NaN, spread.total());
      maxima.offset(row * maximaStride).store(peak.to(maxima.elementType()));
      sums.offset(row * sumsStride).store(total.to(sums.elementType()));
    }
  }

  @CodeReflection
  static void crossEntropy(
      Ptr x,
      int xRow,
      int xColumn,
      Ptr labels,
      int labelsStride,
      Ptr losses,
      int lossesStride,
      int n,
      @Constant int BM,
      @Constant int BN,
      @Constant int ALIGNMENT) {
    long row = programId(0);
    long label = labels.offset(row * labelsStride).load().longValue();
    deviceAssert(label >= 0 & label < n, "a label is not a column of the logits");
    Spread spread = LongRow.of(x, row * xRow, xColumn, n, ALIGNMENT, BM, BN).spread();
    Tensor chosen = x.offset(row * xRow + label * xColumn).load().to(float.class);
    Tensor loss = spread.peak().sub(chosen).add(spread.total().log());
    losses.offset(row * lossesStride).store(loss.to(losses.elementType()));
  }

  @CodeReflection
  static void normOfShortRows(
      Ptr x,
      int xRow,
      int xColumn,
      Ptr y,
      int yRow,
      int yColumn,
      int rows,
      int n,
      @Constant int BM,
      @Constant int BN,
      Ptr gain,
      int gainStride,
      Ptr bias,
      int biasStride,
      float epsilon,
      @Constant boolean CENTRE) {
    int i = programId(0);
    Tensor loaded = x.shaped(rows, n).strided(xRow, xColumn).tiled(BM, BN).load(i, 0);
    Tensor values = loaded.to(float.class);
    if (CENTRE) {
      values = where(arange(0, BN).lt(n), values.sub(values.sum(1).div(n).expand(1)), 0f);
    }
    Tensor unit;
    if (CENTRE && Moments.areNeeded(loaded)) {
      Moments rest = Moments.ofRows(values, n);
      unit = values.sub(rest.mean()).mul(rest.factor(epsilon));
    } else {
      unit = values.mul(values.mul(values).sum(1).div(n).add(epsilon).rsqrt().expand(1));
    }
    Tensor result = unit.mul(line(gain, n, gainStride, BN).load(0));
    if (CENTRE) {
      result = result.add(line(bias, n, biasStride, BN).load(0));
    }
    y.shaped(rows, n).strided(yRow, yColumn).tiled(BM, BN).store(result.to(y.elementType()), i, 0);
  }

  @CodeReflection
  static void normOfLongRows(
      Ptr x,
      int xRow,
      int xColumn,
      Ptr y,
      int yRow,
      int yColumn,
      int rows,
      int n,
      @Constant int BM,
      @Constant int BN,
      Ptr gain,
      int gainStride,
      Ptr bias,
      int biasStride,
      float epsilon,
      @Constant boolean CENTRE) {
    int block = BM * BN;
    long row = programId(0);
    TiledView from = line(x.offset(row * xRow), n, xColumn, block);
    TiledView to = line(y.offset(row * yRow), n, yColumn, block);
    int tiles = cdiv(n, block);
    float mean = 0;
    if (CENTRE) {
      Tensor sums = zeros(float.class, block);
      for (int at = 0; at < tiles; at++) {
        sums = sums.add(from.load(at));
      }
      mean = sums.sum().floatValue() / n;
    }
    Tensor errors = zeros(float.class, block);
    Tensor squares = zeros(float.class, block);
    for (int at = 0; at < tiles; at++) {
      Tensor inside = arange(0, block).add(at * block).lt(n);
      Tensor centred = where(inside, from.load(at).to(float.class).sub(mean), 0f);
      squares = squares.add(centred.mul(centred));
      if (CENTRE) {
        errors = errors.add(centred);
      }
    }
    Moments rest = Moments.ofSums(errors.sum(), squares.sum(), n);
    Tensor factor = CENTRE ? rest.factor(epsilon) : squares.sum().div(n).add(epsilon).rsqrt();
    for (int at = 0; at < tiles; at++) {
      Tensor values = from.load(at).to(float.class);
      Tensor unit = (CENTRE ? values.sub(mean).sub(rest.mean()) : values).mul(factor);
      Tensor result = unit.mul(line(gain, n, gainStride, block).load(at));
      if (CENTRE) {
        result = result.add(line(bias, n, biasStride, block).load(at));
      }
      to.store(result.to(y.elementType()), at);
    }
  }

  /** Four neighbours in a row share one counter of the generator, whatever the tile. */
  @CodeReflection
  static void dropout(
      Ptr x,
      int xRow,
      int xColumn,
      Ptr y,
      int yRow,
      int yColumn,
      int rows,
      int n,
      @Constant int BM,
      @Constant int BN,
      long seed,
      int threshold,
      float factor) {
    int i = programId(0) / cdiv(n, BN);
    int j = programId(0) % cdiv(n, BN);
    Tensor rowStarts = arange(0, BM).add(i * BM).to(long.class).shl(Integer.SIZE).expand(1);
    Tensor[] words = randint4x(seed, rowStarts.add(arange(0, BN / 4).add(j * (BN / 4))));
    Tensor bits = join(join(words[0], words[2]), join(words[1], words[3])).reshape(BM, BN);
    Tensor values = x.shaped(rows, n).strided(xRow, xColumn).tiled(BM, BN).load(i, j);
    Tensor result = where(bits.ushr(8).ge(threshold), values.to(float.class).mul(factor), 0f);
    y.shaped(rows, n).strided(yRow, yColumn).tiled(BM, BN).store(result.to(y.elementType()), i, j);
  }

  @CodeReflection
  static void embedding(
      Ptr table,
      int tableRow,
      int tableColumn,
      Ptr y,
      int yRow,
      int yColumn,
      Ptr indices,
      int indicesStride,
      int words,
      int n,
      @Constant int BN) {
    long row = programId(0) / cdiv(n, BN);
    int at = programId(0) % cdiv(n, BN);
    long word = indices.offset(row * indicesStride).load().longValue();
    deviceAssert(word >= 0 & word < words, "an index is not a row of the table");
    Tensor values = line(table.offset(word * tableRow), n, tableColumn, BN).load(at);
    line(y.offset(row * yRow), n, yColumn, BN).store(values.to(y.elementType()), at);
  }

  @CodeReflection
  private static TiledView line(Ptr start, int n, int stride, int block) {
    return start.shaped(n).strided(stride).tiled(block);
  }
}
