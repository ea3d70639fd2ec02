package dev.nereid.suite;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.pick;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Buffer;
import dev.nereid.CallTuner;
import dev.nereid.Candidate;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.junit.OnDevices;
import java.util.Collections;
import java.util.List;

/** Several buffers as one argument. */
class ListArgumentTest {
  private static final Kernel SUM = Kernel.of(ListArgumentTest.class, "sum");

  record Vector(Ptr data, int length) {}

  @CodeReflection
  static void sum(Ptr out, Ptr[] terms) {
    Tensor total = load(out.add(arange(0, 2)));
    for (Ptr term : terms) {
      total = total.add(load(term.add(arange(0, 2))));
    }
    store(out.add(arange(0, 2)), total);
  }

  @OnDevices
  void aKernelTakesListsOfAnyLength(Device device) {
    int[] out = new int[2];
    Buffer ones = device.upload(new int[] {1, 1});
    device.launch(SUM, Grid.of(1), out, List.of(ones, new short[] {10, 20}));
    device.launch(SUM, Grid.of(1), out, List.of());
    device.launch(Grid.of(1), () -> sum(Ptr.of(out), Ptr.ofEach(Collections.nCopies(128, ones))));
    assertArrayEquals(new int[] {139, 149}, out);
    assertFault(() -> device.launch(SUM, Grid.of(1), out, List.of(ones, new int[1])), "terms[1]");
    assertFault(() -> device.launch(SUM, Grid.of(1), out, List.of("x")), "terms[0]");
    assertFault(() -> device.launch(SUM, Grid.of(1), out, ones), "Ptr[]");
    assertFault(() -> device.launch(SUM, Grid.of(1), out, Collections.nCopies(129, ones)), "128");
  }

  @CodeReflection
  static void twice(Vector[] vectors, @Constant int block) {
    Vector own = pick(vectors, programId(0));
    TiledView view = own.data().shaped(own.length()).tiled(block);
    view.store(view.load(0).mul(2), 0);
  }

  @OnDevices
  void eachProgramPicksItsOwn(Device device) {
    int[] a = {1, 2, 3};
    int[] b = {4};
    Vector[] both = {new Vector(Ptr.of(a), 3), new Vector(Ptr.of(b), 1)};
    CallTuner.of(Candidate.of(4), Candidate.of(8))
        .launch(device, _ -> Grid.of(2), () -> twice(both, 0));
    assertArrayEquals(new int[] {2, 4, 6}, a);
    assertEquals(8, b[0]);
    assertFault(() -> device.launch(Grid.of(3), () -> twice(both, 4)), "outside the list");
    Vector[] tooLong = {both[0], new Vector(Ptr.of(b), 2)};
    assertFault(() -> device.launch(Grid.of(2), () -> twice(tooLong, 4)), "vectors[1].data");
  }

  @CodeReflection
  static void number(DeviceArray[] arrays) {
    pick(arrays, programId(0)).tiled(4).store(programId(0) + 1, 0);
  }

  @OnDevices
  void aListMayHoldArrays(Device device) {
    DeviceArray table = device.allocateArray(int.class, 2, 3);
    DeviceArray[] parts = {table.select(1, 0), table.select(0, 1).slice(0, 1, 2)};
    device.launch(Grid.of(2), () -> number(parts));
    int[] host = new int[6];
    table.copyTo(host);
    assertArrayEquals(new int[] {1, 0, 0, 1, 2, 2}, host);
  }
}
