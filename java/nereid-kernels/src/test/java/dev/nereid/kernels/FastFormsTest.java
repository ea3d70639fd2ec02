package dev.nereid.kernels;

import static dev.nereid.kernels.AttentionOptions.CAUSAL;
import static dev.nereid.kernels.MatmulOptions.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Float8E4M3;
import dev.nereid.Kernel;
import dev.nereid.junit.OnDevices;
import dev.nereid.kernels.internal.Attentions;
import dev.nereid.kernels.internal.Convolutions;
import dev.nereid.kernels.internal.Int4Products;
import dev.nereid.kernels.internal.Launch;
import dev.nereid.kernels.internal.PagedAttention;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Products;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;

/** What the compiler makes of the kernels at a model's sizes. Nothing is launched. */
class FastFormsTest {
  private static final String ASYNC_COPY = "load: cp.async, 16 bytes";
  private static final Pattern SPILLS = Pattern.compile("spills +(\\d+) bytes");

  private Device device;
  private Planning planning;
  private String dot;
  private String fetch;

  private void use(Device target) {
    device = target;
    planning = Calls.asOnALargeCard(device);
    boolean isHopper = device.target().equals("sm_90a");
    dot = isHopper ? "dot: wgmma" : "dot: mma.sync";
    fetch = isHopper ? "load: TMA" : ASYNC_COPY;
  }

  @OnDevices("sim:sm_90a")
  void theMostFragileOnHopper(Device hopper) {
    use(hopper);
    checkKeyGradients();
    checkInt4(1);
    check(convolution(1), dot, fetch, 2, 0);
  }

  @Tag("slow")
  @OnDevices({"sim:sm_90a", "sim:sm_80"})
  void attention(Device target) {
    use(target);
    var ragged = CAUSAL.withWindow(500).withSequences(ints(9), ints(9));
    Matrix narrow = matrix(2, 2048, 96);
    var windows = new Attentions(planning, "attention", narrow, narrow, narrow, ragged);
    String report = check(windows.forward(matrix(2, 2048, 96)).getFirst(), dot, fetch, 4, 0);
    assertFalse(report.contains("n128k16.bf16, left operand in registers"), "padded: " + report);
    // On Hopper its blocks are persistent, and two scalars of their producer wait in memory.
    check(backward().getFirst(), dot, fetch, 4, dot.endsWith("wgmma") ? 16 : 0);
    checkKeyGradients();
    // Its short steps are too small for wgmma, but both products stay on the tensor cores.
    check(decoding(1, 32_768), "mma.", ASYNC_COPY, 2, 0);
    String slim = check(decoding(32, 4096), "mma.", ASYNC_COPY, 2, 0);
    assertTrue(slim.contains("threads        64"), slim);
    assertFalse(slim.contains("cp.async, 16 bytes; bounds checked"), slim);
  }

  @Tag("slow")
  @OnDevices({"sim:sm_90a", "sim:sm_80"})
  void products(Device target) {
    use(target);
    List.of(1, 16, 256).forEach(this::checkInt4);
    Matrix fp8 = Matrix.of(device.allocateArray(Float8E4M3.class, 8192, 1024));
    Launch linear = Products.linear(planning, matrix(16, 1024), fp8, matrix(16, 8192), NONE).get(0);
    check(linear, dot, fetch, 2, 0);
    Matrix weights = matrix(8, 2048, 1024);
    List<Launch> experts =
        Products.groupedLinear(
            planning, matrix(8192, 1024), weights, Matrix.of(ints(9)), matrix(8192, 2048), NONE);
    check(experts.getFirst(), dot, fetch, 2, 0);
    check(convolution(1), dot, fetch, 2, 0);
    String gather = dot.endsWith("wgmma") ? "load: cp.async by the producer, 16 bytes" : ASYNC_COPY;
    check(convolution(2), dot, gather, 1, 0);
    Launch doubles = Products.matmul(planning, doubles(), doubles(), doubles(), NONE).getFirst();
    // The assembler spills two doubles to fit a fourth program on each processor.
    check(doubles, "dot: mma.sync", ASYNC_COPY, 2, 16);
  }

  @OnDevices("sim:sm_90a")
  void longContextsFillACard(Device hopper) {
    use(hopper);
    assertEquals(64, decoding(1, 32_768).grid().y());
    assertEquals(3, decoding(32, 4096).grid().y());
    assertEquals(8, decoding(1, 256).grid().y());
    assertEquals(1, decoding(32, 256).grid().y());
  }

  @OnDevices("sim:sm_90a")
  void aSplitProductOfAnyWidthIsSummedInWideLoads(Device hopper) {
    use(hopper);
    Launch sum =
        Products.matmul(planning, matrix(1, 5856), matrix(5856, 7), matrix(1, 7), NONE).get(1);
    String code = device.emit(sum.kernel(), Kernel.Stage.ASM, sum.arguments());
    List<String> loads = code.lines().filter(line -> line.contains("ld.global")).toList();
    assertFalse(loads.isEmpty());
    assertTrue(loads.stream().allMatch(line -> line.contains(".v4.")), loads::toString);
  }

  private void checkKeyGradients() {
    // Its two sums and two tiles of scores leave no room for a few scalars.
    String report = check(backward().get(1), dot, fetch, 4, 48);
    assertTrue(report.lines().filter(line -> line.contains("ld.global")).count() <= 2, report);
  }

  private void checkInt4(int rows) {
    var weights = Int4Weights.allocate(device, BFloat16.class, 28_672, 1024, 128);
    Launch product =
        Int4Products.linear(planning, matrix(rows, 1024), weights, matrix(rows, 28_672), NONE)
            .getFirst();
    // With few rows, the scales come by the copy engine too.
    check(product, dot, fetch, rows <= 16 && device.target().equals("sm_90a") ? 3 : 2, 0);
    // No weight goes through a conversion from an integer.
    String code = device.emit(product.kernel(), Kernel.Stage.ASM, product.arguments());
    assertFalse(Pattern.compile("cvt\\.rn\\.b?f(16|32)\\.[su]\\d").matcher(code).find());
  }

  private String check(Launch launch, String dot, String fetch, int fetches, int spilled) {
    device.prepare(launch.kernel(), launch.grid(), launch.arguments()).close();
    String report = device.emit(launch.kernel(), Kernel.Stage.REPORT, launch.arguments());
    assertTrue(report.contains(dot), report);
    assertTrue(
        report.lines().allMatch(line -> !line.contains("dot:") || line.contains(dot)), report);
    assertTrue(report.lines().filter(line -> line.contains(fetch)).count() >= fetches, report);
    // The report has the spills only where ptxas is installed.
    SPILLS
        .matcher(report)
        .results()
        .forEach(found -> assertTrue(Integer.parseInt(found.group(1)) <= spilled, report));
    return report;
  }

  private List<Launch> backward() {
    var kept = CAUSAL.withLogSumExp(device.allocateArray(float.class, 2, 2048));
    return new Attentions(planning, "attention", heads(), heads(), heads(), kept)
        .backward(heads(), heads(), heads(), heads(), heads());
  }

  private Launch convolution(int stride) {
    DeviceArray y = array(32, 56 / stride, 56 / stride, 256);
    var how = Convolution.of(stride, 1);
    return Convolutions.convolve(
            planning, array(32, 56, 56, 64), array(256, 3, 3, 64), y, how, NONE)
        .getFirst();
  }

  private Launch decoding(int tokens, int length) {
    var cache =
        new PagedCache(array(4, 16, 8, 128), array(4, 16, 8, 128), ints(tokens, length / 16));
    DeviceArray q = array(tokens, 32, 128);
    return PagedAttention.plan(planning, q, ints(tokens), ints(tokens), cache, array(q.shape()))
        .getFirst();
  }

  private Matrix doubles() {
    return Matrix.of(device.allocateArray(double.class, 2048, 2048));
  }

  private Matrix heads() {
    return matrix(2, 2048, 128);
  }

  private Matrix matrix(int... shape) {
    return Matrix.of(array(shape));
  }

  private DeviceArray array(int... shape) {
    return device.allocateArray(BFloat16.class, shape);
  }

  private DeviceArray ints(int... shape) {
    return device.allocateArray(int.class, shape);
  }
}
