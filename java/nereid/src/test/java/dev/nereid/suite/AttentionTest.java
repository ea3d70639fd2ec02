package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.junit.KernelAssertions.assertClose;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Two chained products in a loop, with a running softmax between them. */
@ExtendWith(OlderCards.class)
class AttentionTest {
  private static final int HEADS = 2;
  private static final float SCALE = 0.25f;

  @CodeReflection
  static void attention(
      Ptr q,
      Ptr k,
      Ptr v,
      Ptr out,
      int length,
      @Constant int D,
      @Constant int BM,
      @Constant int BN,
      @Constant boolean causal) {
    int head = programId(1) * length * D;
    Tensor rows = arange(0, BM).add(programId(0) * BM).expand(1);
    Tensor cells = rows.mul(D).add(arange(0, D)).add(head);
    Tensor query = load(q.add(cells), rows.lt(length));
    Tensor peak = full(float.class, Float.NEGATIVE_INFINITY, BM);
    Tensor weight = zeros(float.class, BM);
    Tensor values = zeros(float.class, BM, D);
    int end = causal ? Math.min(length, (programId(0) + 1) * BM) : length;
    for (int first = 0; first < end; first += BN) {
      Tensor keys = arange(0, BN).add(first);
      Tensor across = keys.expand(0).mul(D).add(arange(0, D).expand(1)).add(head);
      Tensor scores = dot(query, load(k.add(across), keys.expand(0).lt(length))).mul(SCALE);
      Tensor seen = causal ? keys.expand(0).le(rows) : keys.expand(0).lt(length);
      scores = where(seen, scores, Float.NEGATIVE_INFINITY);
      Tensor higher = peak.maximum(max(scores, 1));
      Tensor weights = scores.sub(higher.expand(1)).exp();
      Tensor fade = peak.sub(higher).exp();
      Tensor value = v.offset(head).shaped(length, D).tiled(BN, D).load(first / BN, 0);
      values = dot(weights.to(value.elementType()), value, values.mul(fade.expand(1)));
      weight = weight.mul(fade).add(sum(weights, 1));
      peak = higher;
    }
    store(out.add(cells), values.div(weight.expand(1)).to(out.elementType()), rows.lt(length));
  }

  @AtEveryStageCount
  void anyStageCountTakesAnyLength(TestDevice device) {
    for (int length : new int[] {1, 64, 160}) {
      check(device, Type.FLOAT16, length, 32, 64, 32, false);
    }
  }

  @OnDevices(
      warps = {1, 4, 8},
      types = {Float16.class, BFloat16.class, float.class})
  void aCausalQuerySeesNoLaterKey(TestDevice device, Class<?> element) {
    check(device, Type.of(element), 131, 64, 64, 64, true);
  }

  @OnDevices(warps = 8, stages = 2)
  void largeTiles(TestDevice device) {
    check(device, Type.FLOAT16, 256, 128, 128, 128, true);
  }

  @OnDevices(
      value = {"cuda", "sim:sm_80", "sim:sm_90a"},
      stages = 2)
  void headsAndTilesOfAnySize(TestDevice device) {
    check(device, Type.FLOAT16, 150, 96, 64, 64, true);
    check(device, Type.FLOAT16, 150, 80, 64, 48, false);
  }

  /** The second product of a trip runs in the next, so the first and last trips are special. */
  @OnDevices(
      value = {"cuda", "sim:sm_90a"},
      warps = 8,
      stages = {2, 3})
  void overlappedProductsTakeAnyTripCount(TestDevice device) {
    for (int length : new int[] {1, 32, 33, 96, 17 * 32, 18 * 32}) {
      check(device, Type.FLOAT16, length, 16, 128, 32, false);
    }
  }

  @Test
  void theSecondProductRunsUnderTheSoftmax() {
    try (Device device = Device.open("sim:sm_90a")) {
      View any = Numbers.of(Type.FLOAT16, 1 << 16, _ -> 0).view();
      View out = Numbers.of(Type.FLOAT16, 1 << 16, _ -> 0).view();
      for (int[] tile : new int[][] {{16, 128, 32}, {128, 128, 128}}) {
        String ptx =
            device.emit(
                Kernel.of(AttentionTest.class, "attention").withWarps(8).withStages(2),
                Kernel.Stage.ASM,
                new Object[] {any, any, any, out, 256, tile[0], tile[1], tile[2], false});
        String inOrder =
            "(?s).*wgmma.commit_group.*wgmma.commit_group"
                + ".*wait_group.sync.aligned 1;.*ex2.*wait_group.sync.aligned 0;.*";
        assertTrue(ptx.matches(inOrder), Arrays.toString(tile));
      }
    }
  }

  /** Two stages of these fit in shared memory only without their padding. */
  @OnDevices({"cuda", "sim:sm_90a"})
  void tilesOf128By176(Device device) {
    assumeTrue(device.target().equals("sm_90a"));
    Launcher launcher =
        (kernel, grid, arguments) ->
            device.launch(kernel.withWarps(8).withStages(2), grid, arguments);
    check(launcher, Type.FLOAT16, 400, 128, 128, 176, false);
  }

  private interface Launcher {
    void launch(Kernel kernel, Grid grid, Object... arguments);
  }

  private static void check(
      TestDevice device, Type type, int length, int depth, int bm, int bn, boolean causal) {
    check(device::launch, type, length, depth, bm, bn, causal);
  }

  private static void check(
      Launcher device, Type type, int length, int depth, int bm, int bn, boolean causal) {
    var random = new Random(length);
    Numbers[] qkv = new Numbers[3];
    int size = HEADS * length * depth;
    Arrays.setAll(qkv, _ -> Numbers.of(type, size, _ -> random.nextDouble(-2, 2)));
    Numbers out = Numbers.of(type, size, _ -> Double.NaN);
    device.launch(
        Kernel.of(AttentionTest.class, "attention"),
        Grid.of(cdiv(length, bm), HEADS),
        qkv[0].view(),
        qkv[1].view(),
        qkv[2].view(),
        out.view(),
        length,
        depth,
        bm,
        bn,
        causal);

    double[] q = qkv[0].reals();
    double[] k = qkv[1].reals();
    double[] v = qkv[2].reals();
    double[] expected = new double[size];
    for (int row = 0; row < HEADS * length; row++) {
      int query = row * depth;
      int first = row / length * length;
      double total = 0;
      for (int key = first * depth;
          key < (causal ? row + 1 : first + length) * depth;
          key += depth) {
        double score = 0;
        for (int d = 0; d < depth; d++) {
          score += q[query + d] * k[key + d];
        }
        double weight = Math.exp(score * SCALE);
        total += weight;
        for (int d = 0; d < depth; d++) {
          expected[query + d] += weight * v[key + d];
        }
      }
      for (int d = 0; d < depth; d++) {
        expected[query + d] /= total;
      }
    }
    // Weights and results are each rounded once to the type, and no value exceeds 2.
    assertClose(expected, out.reals(), 2 * type.ulp(1) + 2e-5, 0);
  }
}
