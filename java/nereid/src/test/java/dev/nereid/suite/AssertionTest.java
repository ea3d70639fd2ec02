package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.stream.IntStream;

/** Assertions in kernels, and the refusals of the operations that are written in Java. */
class AssertionTest {
  private static final String MESSAGE = "100% \"positive\" \\ {é}";

  @CodeReflection
  static void positive(Ptr x, @Constant int block) {
    staticAssert(block >= 32, "the block is " + block);
    deviceAssert(Sink.tile(x.offset(programId(0) * block), block).gt(0), MESSAGE);
  }

  @Everywhere
  void oneFalseLaneFailsTheLaunch(TestDevice device) {
    Kernel kernel = Kernel.of(AssertionTest.class, "positive");
    int[] x = IntStream.rangeClosed(1, 1024).toArray();
    x[1000] = 0;
    Faults.assertFault(
        () -> device.launch(kernel, Grid.of(2), x, 512), MESSAGE, "AssertionTest.java:");
    device.launch(kernel, Grid.of(1), x, 512);
    Faults.assertRefused(() -> device.launch(kernel, Grid.of(1), x, 16), "the block is 16");
  }

  @CodeReflection
  static void mistakes(Ptr x, @Constant int which) {
    Tensor tile = Sink.tile(x, 4, 8);
    switch (which) {
      case 0 -> sum(tile, 2);
      case 1 -> expand(tile, -4);
      case 2 -> trans(tile.ravel());
      case 3 -> cat(tile, tile.trans());
      case 4 -> topk(tile, 9);
      case 5 -> floorDiv(tile, 2);
      case 6 -> rand(1, tile);
      case 7 -> x.offset(arange(0, 4));
      case 8 -> x.shaped();
      case 9 -> x.shaped(4, 8).load(0, 0);
      case 10 -> x.shaped(4, 8).tiled(4);
      case 11 -> x.shaped(4, 8).strided(1);
      case 12 -> x.shaped(4, 8).tiled(4, 8).load(0);
      case 13 -> nextUp(tile.to(Float16.class));
      case 14 -> scalb(tile, 0.5f);
      default -> x.shaped(4, 8).tiled(4, 0).load(0, 0);
    }
  }

  @OnDevices({"cpu", "interpreter"})
  void mistakesAreNamedAtTheCallersLine(TestDevice device) {
    String[] messages = {
      "there is no axis 2 in tensor<x4, x8, float>",
      "axis -4 is out of range; it must be from -3 to 2",
      "two axes to swap, but got tensor<x32, float>",
      "tensor<x4, x8, float> and tensor<x8, x4, float>",
      "k must be from 1 to 8, not 9",
      "for floats use floor(div(a, b))",
      "the seed and the offsets must be integers",
      "offset takes a scalar",
      "a view needs at least one axis",
      "call tiled on it",
      "takes 2 tile sizes, not 1",
      "takes 2 strides, not 1",
      "takes 2 coordinates, not 1",
      "this takes float or double",
      "the exponent must be an integer",
      "is empty"
    };
    Kernel kernel = Kernel.of(AssertionTest.class, "mistakes");
    for (int which : staticRange(0, messages.length)) {
      Faults.assertRefused(
          () -> device.launch(kernel, Grid.of(1), new float[32], which),
          "AssertionTest.java:",
          messages[which]);
    }
  }
}
