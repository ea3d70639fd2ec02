package dev.nereid.runtime;

import static dev.nereid.Triton.*;
import static dev.nereid.runtime.Saxpy.contents;
import static dev.nereid.runtime.Saxpy.saxpy;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.CallTuner;
import dev.nereid.Candidate;
import dev.nereid.CodeReflection;
import dev.nereid.CompileException;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Graph;
import dev.nereid.Grid;
import dev.nereid.Javac;
import dev.nereid.Kernel;
import dev.nereid.KernelCall;
import dev.nereid.LaunchException;
import dev.nereid.Ptr;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import dev.nereid.type.ConstantType;
import dev.nereid.type.JavaType;
import dev.nereid.type.PtrType;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Launches that are written as lambdas, and records as parameters. */
class KernelCallTest {
  private static final Grid ONE = Grid.of(1);
  private static final String APP =
      """
      import dev.nereid.*;
      public class App implements java.util.function.Consumer<int[]> {
        @CodeReflection private static void set(Ptr x, int value) { Triton.store(x, value); }
        private int value = 7;
        public void accept(int[] x) {
          try (Device device = Device.open("interpreter")) {
            device.launch(Grid.of(1), () -> set(Ptr.of(x), value + 1000));
          }
        }
      }
      """;

  @AutoClose private final Device cpu = Device.open("cpu");
  private int count;

  record Vector(Ptr data, int length) {}

  record Scaling(Vector x, float factor, @Constant int block) {}

  /** Its equals must not decide which code runs. */
  record Tiling(int block, boolean negates) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Tiling;
    }

    @Override
    public int hashCode() {
      return 0;
    }
  }

  record Chain(int value, Chain next) {}

  @CodeReflection
  static void scale(Scaling job) {
    var i = arange(0, job.block()).add(programId(0) * job.block());
    var inside = i.lt(job.x().length());
    store(job.x().data().add(i), load(job.x().data().add(i), inside).mul(job.factor()), inside);
  }

  @CodeReflection
  static void number(Vector x, @Constant Tiling tiling) {
    var i = arange(0, tiling.block()).add(programId(0) * tiling.block());
    var at = x.data().add(i);
    store(at, load(at, i.lt(x.length())).add(tiling.negates() ? i.neg() : i), i.lt(x.length()));
  }

  @CodeReflection
  static void follow(Chain chain) {}

  @CodeReflection
  static void set(Ptr x, int value) {
    store(x, value);
  }

  @CodeReflection
  static void sum(
      Ptr x, boolean z, byte b, short s, long l, float f, double d, Float16 h, @Constant char c) {
    store(x, (z ? 1 : 0) + b + s + l + f + d + h.floatValue() + c);
  }

  @CodeReflection
  static void fail() {
    deviceAssert(programId(0) < 0, "it ran");
  }

  private static void plain() {}

  private static void assertSays(Class<? extends Throwable> type, String text, Executable code) {
    String message = assertThrows(type, code).getMessage();
    assertTrue(message.contains(text), message);
  }

  @OnDevices
  void argumentsAreEvaluatedAtEachLaunch(Device device) {
    float[] x = {1, 2, 3};
    float[] y = new float[3];
    KernelCall call = () -> saxpy(Ptr.of(x), Ptr.of(y), ++count, x.length, 16 << count);
    device.launch(ONE, call);
    device.launch(ONE, call);
    assertEquals(2, count);
    assertArrayEquals(new float[] {3, 6, 9}, y);
  }

  @OnDevices(warps = 2)
  void recordsAreParameters(TestDevice device) {
    float[] x = {1, 2, 3};
    var all = new Vector(Ptr.of(x), 3);
    device.launch(Grid.of(2), () -> scale(new Scaling(all, 10, 2)));
    device.launch(ONE, () -> number(all, new Tiling(4, false)));
    assertArrayEquals(new float[] {10, 21, 32}, x);
    device.launch(Kernel.of(KernelCallTest.class, "number"), ONE, all, new Tiling(2, true));
    assertArrayEquals(new float[] {10, 20, 32}, x);
    assertSays(
        LaunchException.class,
        "argument 1 (job.x.data)",
        () -> device.launch(ONE, () -> scale(new Scaling(new Vector(Ptr.of(x), 4), 1, 4))));
  }

  @Test
  void everyScalarTypeIsPassed() {
    var x = new double[1];
    cpu.launch(
        ONE,
        () -> sum(Ptr.of(x), true, (byte) 2, (short) 4, 8, 16, 32, Float16.valueOf(64f), '\200'));
    assertEquals(255, x[0]);
  }

  @Test
  void anyJavaMayComputeTheArguments() {
    var x = new int[1];
    for (String text : List.of("5", "five")) {
      cpu.launch(
          ONE,
          () -> {
            List<Integer> parsed = text.length() > 1 ? new ArrayList<>() : new java.util.Stack<>();
            try {
              parsed.add(Integer.parseInt(text));
            } catch (NumberFormatException _) {
              parsed.add(("" + x[0] + text).length());
            }
            set(Ptr.of(x), parsed.stream().mapToInt(each -> each * x.clone()[0] + 1).sum());
          });
    }
    assertEquals(6, x[0]);
  }

  @Test
  @SuppressWarnings("serial")
  void theLambdaReachesWhatItsClassInherits() {
    var x = new int[1];
    new ArrayList<String>(List.of("a", "b", "c")) {
      @Override
      public int size() {
        return 0;
      }

      void launch() {
        cpu.launch(
            ONE,
            () -> {
              removeRange(0, 1);
              KernelCallTest.set(Ptr.of(x), super.size() + (modCount = 40));
            });
      }
    }.launch();
    assertEquals(42, x[0]);
  }

  @Test
  void branchesChooseAKernelOrNone() {
    var x = new int[1];
    KernelCall call =
        () -> {
          if (count == 1) {
            set(Ptr.of(x), 5);
          } else if (count == 2) {
            fail();
          }
        };
    cpu.launch(ONE, call);
    assertEquals(0, x[0]);
    count = 1;
    cpu.launch(ONE, call);
    assertEquals(5, x[0]);
    count = 2;
    for (KernelCall failing : List.of(call, KernelCallTest::fail)) {
      assertSays(
          LaunchException.class,
          "it ran",
          () -> {
            cpu.launch(ONE, failing);
            cpu.synchronize();
          });
    }
  }

  @Test
  void optionsAndConstantsReachTheCompiler() {
    var x = new float[4];
    KernelCall call = () -> saxpy(Ptr.of(x), Ptr.of(x), 1, 4, 512);
    Kernel kernel = Saxpy.KERNEL.withWarps(8).withStages(2).withTarget("sm_61").unchecked();
    try (Device sim = Device.open("sim:sm_80")) {
      String expected = sim.emit(kernel, Kernel.Stage.ASM, x, x, 1f, 4, 512);
      assertNotEquals(expected, sim.emit(Kernel.Stage.ASM, call));
      KernelCall same = call.withWarps(8).withStages(2).withTarget("sm_61").unchecked();
      sim.compile(same);
      assertEquals(expected, sim.emit(Kernel.Stage.ASM, same));
    }
  }

  @OnDevices
  void graphsKeepTheArgumentsOfTheirMaking(Device device) {
    try (Buffer x = device.upload(new float[] {1});
        Buffer y = device.allocate(float.class, 1)) {
      KernelCall call = () -> saxpy(Ptr.of(x), Ptr.of(y), ++count, 1, 32);
      try (Graph prepared = device.prepare(ONE, call);
          Graph captured = device.capture(() -> device.launch(ONE, call))) {
        prepared.launch();
        captured.launch();
        captured.launch();
        assertArrayEquals(new float[] {5}, contents(y));
      }
    }
  }

  @Test
  void aTunerReplacesTheLastArguments() {
    var x = new float[] {5, 5, 5};
    var tuner =
        CallTuner.of(Candidate.of(new Tiling(2, false)), Candidate.of(new Tiling(4, false)))
            .keyedBy(0);
    KernelCall call = () -> number(new Vector(Ptr.of(x), 3 + 0 * ++count), null);
    for (var trial : tuner.measure(cpu, _ -> Grid.of(2), call)) {
      assertEquals("", trial.reason());
    }
    tuner.launch(cpu, c -> Grid.covering(3, ((Tiling) c.constants().getFirst()).block()), call);
    assertArrayEquals(new float[] {5, 6, 7}, x);
    assertEquals(2, count);
  }

  @Test
  void aCallHasTheCodeModelOfItsArguments() {
    var x = new Vector(Ptr.of(new int[1]), 1);
    assertTrue(x.toString().startsWith("Vector[data=Ptr.of("), x::toString);
    var types = List.of(new PtrType(JavaType.INT), JavaType.INT);
    Kernel kernel = Kernel.of(KernelCallTest.class, "number");
    String model = KernelCall.of(() -> number(x, new Tiling(8, true))).codeModel();
    var block = new ConstantType(JavaType.INT, 8);
    var negates = new ConstantType(JavaType.BOOLEAN, true);
    assertEquals(kernel.codeModel(types.get(0), types.get(1), block, negates), model);
    assertSays(CompileException.class, "has 4 parameters with", () -> kernel.codeModel(types));
  }

  @Test
  void otherFormsAreRefusedBeforeAnyOfThemRuns() {
    var x = new int[1];
    assertSays(
        CompileException.class,
        "calls no kernel, as plain lacks @CodeReflection",
        () -> cpu.launch(ONE, () -> plain()));
    assertSays(CompileException.class, "is not a kernel", () -> cpu.launch(ONE, System::gc));
    KernelCall twice =
        () -> {
          set(Ptr.of(x), ++count);
          set(Ptr.of(x), 2);
        };
    KernelCall looping =
        () -> {
          while (true) {
            set(Ptr.of(x), ++count);
          }
        };
    KernelCall guarded =
        () -> {
          try {
            set(Ptr.of(x), ++count);
          } catch (LaunchException _) {
            count = -1;
          }
        };
    for (KernelCall call : List.of(twice, looping, guarded)) {
      assertSays(CompileException.class, "KernelCallTest.java:", () -> cpu.launch(ONE, call));
      assertSays(CompileException.class, "must be the last thing", () -> cpu.launch(ONE, call));
    }
    assertEquals(0, count);
  }

  @Test
  void badArgumentsAreNamed() {
    Map<String, KernelCall> calls =
        Map.of(
            "argument 1 (x) of kernel set must be a primitive array", () -> set(null, 1),
            "but is a String", () -> set(Ptr.of("text"), 1),
            "Ptr.of is null", () -> set(Ptr.of(null), 1),
            "pass a slice", () -> set(Ptr.of(new int[2]).offset(1), 1),
            "argument 1 (job.x) of kernel scale must be of type Vector, but is null",
                () -> scale(new Scaling(null, 1, 1)));
    calls.forEach(
        (text, call) -> assertSays(LaunchException.class, text, () -> cpu.launch(ONE, call)));
    assertSays(
        CompileException.class,
        "argument 1 (chain.next)",
        () -> cpu.launch(ONE, () -> follow(new Chain(1, null))));
  }

  @Test
  void anArgumentsExceptionPassesThrough() {
    var thrown = new IllegalStateException();
    java.util.function.IntSupplier value =
        () -> {
          throw thrown;
        };
    Executable launch = () -> cpu.launch(ONE, () -> set(Ptr.of(new int[1]), value.getAsInt()));
    assertSame(thrown, assertThrows(IllegalStateException.class, launch));
  }

  @SuppressWarnings("unchecked")
  private static Consumer<int[]> app(ClassLoader loader) throws ReflectiveOperationException {
    return (Consumer<int[]>) loader.loadClass("App").getConstructor().newInstance();
  }

  private static WeakReference<ClassLoader> launchFrom(Path folder) throws Exception {
    try (var loader = Javac.loader(folder)) {
      var x = new int[1];
      app(loader).accept(x);
      assertEquals(1007, x[0]);
      return new WeakReference<>(loader);
    }
  }

  @Test
  void aLambdaOfAnotherLoaderRunsAndLetsItGo(@TempDir Path folder) throws Exception {
    Javac.compile(folder, Map.of("App.java", APP));
    WeakReference<ClassLoader> loader = launchFrom(folder);
    for (int i = 0; i < 50 && !loader.refersTo(null); i++) {
      System.gc();
      Thread.sleep(20);
    }
    assertTrue(loader.refersTo(null));
  }

  @Test
  void aLambdaWhoseClassFileHasChangedIsRefused(@TempDir Path folder) throws Exception {
    Javac.compile(folder, Map.of("App.java", APP));
    try (var loader = Javac.loader(folder)) {
      Consumer<int[]> app = app(loader);
      Javac.compile(folder, Map.of("App.java", APP.replace("1000", "2000")));
      assertSays(CompileException.class, "has changed", () -> app.accept(new int[1]));
    }
  }
}
