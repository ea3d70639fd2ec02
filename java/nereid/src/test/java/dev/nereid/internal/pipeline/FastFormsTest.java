package dev.nereid.internal.pipeline;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.IntPipeline;
import dev.nereid.Kernel;
import dev.nereid.internal.pipeline.kernels.Copies;
import dev.nereid.internal.pipeline.kernels.Front;
import dev.nereid.internal.pipeline.kernels.LookBack;
import dev.nereid.internal.pipeline.kernels.Operator;
import dev.nereid.internal.scalar.Step;
import dev.nereid.junit.OnDevices;
import java.util.List;

/** What an H100 gets for a filter, whose speed depends on choices of the compiler. */
class FastFormsTest {
  @OnDevices("sim:sm_90a")
  void aFilterLoadsWideAndStoresFromNeighbouringLanesWithNoChecks(Device device) {
    Tiles tiles = Tiles.waiting(true, int.class);
    long n = 2L * tiles.size();
    Buffer x = device.allocate(int.class, n);
    IntPipeline.ToInt read = i -> x.getInt(i);
    IntPipeline.Predicate keeps = v -> v < 0;
    Feed feed =
        Feed.of(
            int.class,
            n,
            List.of(
                new Step(Step.Kind.MAP, int.class, read, null),
                new Step(Step.Kind.KEEP, int.class, keeps, null)));
    var lookBack =
        LookBack.of(new Operator(int.class, Operator.Kind.COUNTS, Operator.Flag.NOTHING), 2);
    Buffer count = device.allocate(long.class, 1);
    Linker.Bound compact =
        new Linker(Copies.class, "compact")
            .bind(
                tiles.warps(),
                List.of(feed.function()),
                device.allocate(int.class, n),
                n,
                true,
                count,
                count,
                device.allocate(long.class, lookBack.boardLength(2)),
                n,
                new Front(int.class, int.class, true, tiles.size(), true),
                lookBack,
                false);
    device.launch(compact.kernel(), Grid.of(2), compact.arguments());

    String report = device.emit(compact.kernel(), Kernel.Stage.REPORT, compact.arguments());
    assertTrue(report.contains("load: ld.global, 16 bytes"), report);
    assertFalse(report.contains("load: ld.global, 4 bytes"), report);
    assertFalse(report.contains("checked at run time"), report);
    String plan = device.emit(compact.kernel(), Kernel.Stage.TTGIR, compact.arguments());
    List<String> stores =
        plan.lines()
            .filter(line -> line.contains("mem.store") && line.contains(tiles.size() + "x"))
            .toList();
    // The layout lists the index bit that each bit of a thread's number stands for.
    assertTrue(stores.getFirst().matches(".*\\b1, 2, 4, 8, 16\\b.*"), stores::toString);
  }
}
