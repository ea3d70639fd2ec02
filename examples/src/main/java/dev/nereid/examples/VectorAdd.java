package dev.nereid.examples;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;

import dev.nereid.*;

/** Adds two vectors. Each program takes one block, and a mask guards the last one's end. */
public final class VectorAdd {
  private static final int BLOCK = 1024;

  private VectorAdd() {}

  @CodeReflection
  public static void vectorAdd(Ptr a, Ptr b, Ptr sum, int n, @Constant int BLOCK) {
    var i = add(programId(0) * BLOCK, arange(0, BLOCK));
    var inside = compare(i, n, LessThan);
    store(add(sum, i), add(load(add(a, i), inside), load(add(b, i), inside)), inside);
  }

  static Outcome run(Device device, Scale scale) {
    int n = scale.pick(10_001, 4_000_001, 32_000_001);
    float[] a = Outcome.random(1, n);
    float[] b = Outcome.random(2, n);
    float[] sum = new float[n];

    Kernel kernel = Kernel.of(VectorAdd.class, "vectorAdd");
    try (Buffer left = device.upload(a);
        Buffer right = device.upload(b);
        Buffer result = device.allocate(float.class, n)) {
      Runnable launch =
          () -> device.launch(kernel, Grid.covering(n, BLOCK), left, right, result, n, BLOCK);
      var time = Outcome.time(device, launch);
      result.copyTo(sum);
      return new Outcome("" + n, Outcome.error(sum, i -> (double) a[i] + b[i]), 1e-7, time);
    }
  }
}
