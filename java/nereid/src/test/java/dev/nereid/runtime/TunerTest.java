package dev.nereid.runtime;

import static dev.nereid.Triton.*;
import static dev.nereid.runtime.Failures.assertFails;
import static dev.nereid.runtime.Failures.assertSays;
import static dev.nereid.runtime.Saxpy.KERNEL;
import static dev.nereid.runtime.Saxpy.contents;
import static dev.nereid.runtime.Saxpy.filled;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.nereid.Buffer;
import dev.nereid.Candidate;
import dev.nereid.CodeReflection;
import dev.nereid.CompileException;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tuner;
import dev.nereid.junit.OnDevices;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A search picks a winner, remembers it, and spoils no data. */
class TunerTest {
  private static final int N = 1000;
  private static final Function<Candidate, Grid> GRID = c -> Grid.covering(N, c.intAt(0));

  @CodeReflection
  static void count(Ptr counters, int n, @Constant int width) {
    atomicAdd(counters.add(arange(0, width)), n);
  }

  @OnDevices
  void anInPlaceKernelRunsExactlyOnce(Device device) {
    Tuner tuner = Tuner.of(KERNEL, Candidate.of(256), Candidate.of(512).withWarps(8));
    float[] onHost = filled(N, 1);
    Buffer onDevice = device.upload(onHost);
    for (Object y : List.of(onHost, onDevice)) {
      assertTrue(tuner.measure(device, GRID, y, y, 2f, N).getLast().time().isPresent());
      tuner.launch(device, GRID, y, y, 2f, N);
    }
    assertArrayEquals(filled(N, 3), onHost);
    assertArrayEquals(filled(N, 3), contents(onDevice));
  }

  @OnDevices
  void aSearchUndoesNoWriteThatIsMadeMeanwhile(Device device) {
    Buffer y = device.upload(filled(N, 1));
    Function<Candidate, Grid> writing =
        candidate -> {
          y.copyFrom(filled(N, 7));
          return GRID.apply(candidate);
        };
    Tuner.of(KERNEL, Candidate.of(256), Candidate.of(512)).measure(device, writing, y, y, 2f, N);
    assertArrayEquals(filled(N, 7), contents(y));
  }

  @OnDevices
  void candidatesThatDoNotFitAreSkippedWithAReason(Device device) {
    Kernel count = Kernel.of(TunerTest.class, "count");
    Tuner tuner = Tuner.of(count, Candidate.of(0), Candidate.of(8), Candidate.of(4));
    Buffer counters = device.upload(new int[] {1, 2, 3, 4});
    List<Tuner.Trial> trials = tuner.measure(device, _ -> Grid.of(5), counters, 2);
    assertSays(trials.get(0).reason(), "is empty");
    assertSays(trials.get(1).reason(), "out of bounds");
    tuner.launch(device, _ -> Grid.of(5), counters, 2);
    var after = new int[4];
    counters.copyTo(after);
    assertArrayEquals(new int[] {11, 12, 13, 14}, after);
    assertFails(
        CompileException.class,
        () -> Tuner.of(count, Candidate.of(0)).launch(device, _ -> Grid.of(1), counters, 2),
        "no candidate can run",
        "[0]: ");
  }

  @Test
  void aWrongUseIsRefused() {
    assertFails(() -> Tuner.of(KERNEL), "at least one candidate");
    assertFails(() -> Tuner.of(KERNEL, Candidate.of(1), Candidate.of(1, 2)), "same last");
    assertFails(() -> Tuner.of(KERNEL, Candidate.of(256)).keyedBy(4), "4 arguments");
    try (Device device = Device.open("cpu")) {
      assertFails(() -> Tuner.of(KERNEL, Candidate.of(256)).launch(device, GRID), "takes 4");
    }
  }

  /** The first candidate's grid is a thousand times the work, so it cannot win. */
  static void tuneTwoSizes() {
    Tuner tuner = Tuner.of(KERNEL, Candidate.of(128), Candidate.of(256)).keyedBy(3);
    Tuner talking = tuner.withProgress(System.out::println);
    Function<Candidate, Grid> grid = c -> Grid.of(c.intAt(0) == 128 ? 50_000 : 1);
    try (Device device = Device.open("cpu")) {
      // An empty grid starts no search, and so leaves no winner.
      tuner
          .withProgress(line -> fail(line))
          .launch(device, _ -> Grid.of(0), new float[0], new float[0], 1f, 100);
      for (int n : new int[] {100, 100, 50}) {
        float[] y = new float[n];
        assertEquals(Candidate.of(256), talking.choose(device, grid, y, y, 1f, n));
      }
    }
  }

  @Test
  void eachKeyIsSearchedOnceEvenAcrossProcesses(@TempDir Path folder) throws Exception {
    var jvm = new ChildJvm(folder);
    String first = jvm.call(TunerTest.class, "tuneTwoSizes");
    assertEquals(2, first.lines().filter(line -> line.contains("2 of 2, [256]: ")).count(), first);
    assertEquals("", jvm.call(TunerTest.class, "tuneTwoSizes"));
    try (var winners = Files.list(folder.resolve("cache/tuning"))) {
      Path file = winners.findFirst().orElseThrow();
      Files.writeString(file, Files.readString(file).replace("candidate 1", "candidate 0"));
    }
    assertSays(jvm.call(TunerTest.class, "tuneTwoSizes"), "tuning saxpy");
  }

  @OnDevices
  void aCandidateWithAnotherResultIsSkipped(Device device) {
    // The second grid misses the last 232 elements.
    Function<Candidate, Grid> grid = c -> Grid.of(c.intAt(0) == 256 ? 3 : 2);
    Tuner tuner = Tuner.of(KERNEL, Candidate.of(512), Candidate.of(256), Candidate.of(1024));
    float[] y = filled(N, 1);
    List<Tuner.Trial> trials = tuner.measure(device, grid, filled(N, 1), y, 2f, N);
    assertSays(trials.get(1).reason(), "differs from that of [512]", "element 768 is 1.0, not 3.0");
    assertTrue(trials.get(2).time().isPresent());
    assertEquals("", tuner.measure(device, grid, filled(N, 1), y, 1e-4f, N).get(1).reason());
    Tuner trusting = tuner.withTolerance(Double.POSITIVE_INFINITY);
    assertEquals("", trusting.measure(device, grid, filled(N, 1), y, 2f, N).get(1).reason());
  }

  static void tuneBuckets() {
    Tuner tuner = Tuner.of(KERNEL, Candidate.of(256)).bucketedBy(0, 3);
    try (Device device = Device.open("cpu")) {
      for (int n : new int[] {513, 1024, 700, 512, 300}) {
        tuner
            .withProgress(line -> System.out.print(line.contains("[256]") ? n + " " : ""))
            .choose(device, c -> Grid.covering(n, 256), new float[n], new float[n], 1f, n);
      }
    }
  }

  @Test
  void sizesInOneBucketShareASearch(@TempDir Path folder) throws Exception {
    assertEquals("513 512", new ChildJvm(folder).call(TunerTest.class, "tuneBuckets").strip());
  }
}
