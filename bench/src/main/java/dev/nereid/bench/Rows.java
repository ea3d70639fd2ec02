package dev.nereid.bench;

import static dev.nereid.bench.Row.CUDA_C;
import static dev.nereid.bench.Row.NEREID;
import static dev.nereid.bench.Row.UNCHECKED;
import static dev.nereid.bench.nereid.JavaWorker.INT4;
import static dev.nereid.bench.nereid.JavaWorker.ON_ARRAYS;
import static dev.nereid.bench.nereid.JavaWorker.STREAM;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Every row of the benchmark, with the floor and the aim of each comparison. */
final class Rows {
  /** Selects the method of nereid-kernels in place of the plain kernel. */
  private static final String READY = "kernel=ready";

  private static final String SMALL_TILE = "BM=64 BN=128 BK=64 warps=4 stages=8";
  private static final String WIDE_TILE = "BM=128 BN=256 BK=64 GROUP=16 warps=8";
  private static final String ATTENTION = "heads=128 S=4096 D=128 causal=";
  private static final String VOCABULARY = "rows=8192 N=50257 type=bf16";
  private static final String DESCRIPTORS = "Triton, descriptors";
  private static final String FASTEST = "PyTorch's fastest";
  private static final int SWEEP_SHAPES = 40;
  private static final int SWEEP_SIDE = 8192;

  private Rows() {}

  static List<Row> all(long seed) {
    return Stream.of(
            products(),
            attention(),
            layers(),
            memoryBound(),
            tritonIr(),
            readyMade(),
            hostCosts(),
            cpu(),
            loops(),
            pipelines(),
            sortsAndSearches(),
            models(),
            modelParts(),
            sweep(seed))
        .flatMap(List::stream)
        .toList();
  }

  private static List<Row> products() {
    return List.of(
        cube("matmul-1024", 1024, "f16", "nn", 1e-3, SMALL_TILE)
            .against("Triton", 0.90, 0)
            .beside(DESCRIPTORS)
            .against("cuBLAS", 0.95, 1.02)
            .withCheapChecks(),
        largeCube(4096, 4, 0.99),
        largeCube(8192, 3, 1.0),
        Row.of("matmul-odd", "matmul", "M=4095 N=4097 K=4099 type=f16 layout=nn", 1e-3, WIDE_TILE)
            .against("cuBLAS", 2.5, 4)
            .beside("Triton")
            .withCheapChecks(),
        cube("matmul-fixed", 4096, "f16", "nn", 1e-3, "BM=32 BN=64 BK=32 warps=4")
            .against("Triton, same tile", 1.0, 1.3)
            .withCheapChecks(),
        cube("matmul-sm80", 4096, "f16", "nn", 1e-3, "BM=128 BN=128 BK=64 warps=4 target=sm_80")
            .against(UNCHECKED, 0.85, 0.98)
            .goal(UNCHECKED, "cuBLAS", 0.40, 0.55),
        bfloat16Cube("matmul-bf16-1024", 1024, SMALL_TILE, 0.95),
        bfloat16Cube("matmul-bf16", 4096, WIDE_TILE, 0.99),
        bfloat16Cube("matmul-bf16-8192", 8192, WIDE_TILE + " stages=3", 1.0),
        cube("matmul-tf32", 4096, "tf32", "nn", 2e-3, "BM=256 BN=128 BK=32 warps=8")
            .against("Triton", 1.8, 0)
            .against("cuBLAS", 0.92, 1.0)
            .withCheapChecks(),
        cube("matmul-int8", 4096, "i8", "nt", 0, "BM=128 BN=256 BK=128 warps=8")
            .against("Triton", 0.97, 1.3)
            .beside("cuBLAS")
            .withCheapChecks(),
        cube("matmul-fp8", 4096, "e4m3", "nt", 4e-3, "BM=128 BN=256 BK=128 warps=8")
            .beside("Triton")
            .against("cuBLAS", 0.97, 1.0),
        skinnyLinear(1),
        skinnyLinear(16),
        linear(4096).against("Triton", 1.0, 1.35).withCheapChecks());
  }

  private static Row cube(
      String name, int side, String type, String layout, double tolerance, String settings) {
    String sizes = "M=%d N=%<d K=%<d type=%s layout=%s".formatted(side, type, layout);
    return Row.of(name, "matmul", sizes, tolerance, settings);
  }

  private static Row largeCube(int side, int stages, double floor) {
    return cube("matmul-" + side, side, "f16", "nn", 1e-3, WIDE_TILE + " stages=" + stages)
        .against("Triton", 0.97, 0)
        .beside(DESCRIPTORS)
        .against("cuBLAS", floor, 1.02)
        .withCheapChecks();
  }

  private static Row bfloat16Cube(String name, int side, String settings, double floor) {
    return cube(name, side, "bf16", "nn", 4e-3, settings)
        .beside("Triton")
        .beside(DESCRIPTORS)
        .against("cuBLAS", floor, 1.02);
  }

  private static Row linear(int rows) {
    return Row.of("linear-" + rows, "linear", "M=" + rows + " N=8192 K=8192", 1e-2, READY);
  }

  private static Row skinnyLinear(int rows) {
    return linear(rows).against("Triton", 1.0, 0).against("read only", 0, 0.97).withCheapChecks();
  }

  private static List<Row> attention() {
    return Stream.of(0, 1)
        .map(
            causal ->
                Row.of(
                        causal == 0 ? "attention" : "attention-causal",
                        "attention",
                        ATTENTION + causal,
                        2e-3,
                        READY)
                    .against("Triton", 0.90, 0)
                    .against("cuDNN", 0.96, 1.03)
                    .withCheapChecks())
        .toList();
  }

  private static List<Row> layers() {
    String causal = "heads=128 S=2048 causal=1 D=";
    String cache = " heads=32 keyHeads=8 D=128";
    return List.of(
        Row.of("attention-64", "attention", causal + 64, 2e-3, READY).against(FASTEST, 0.90, 1.0),
        Row.of("attention-96", "attention", causal + 96, 2e-3, READY).against(FASTEST, 0.90, 1.0),
        Row.of("attention-backward", "attention-backward", causal + 128, 3e-3, READY)
            .against(FASTEST, 0.92, 1.1),
        Row.of("paged", "paged", "batch=32 S=4096" + cache, 1e-2, READY)
            .against(FASTEST, 0.97, 1.0)
            .beside(UNCHECKED),
        Row.of("paged-lone", "paged", "batch=1 S=32768" + cache, 1e-2, READY).beside(FASTEST),
        int4(1).against("read only", 0.80, 0.95),
        int4(16).against("read only", 0.80, 0.95),
        int4(256).against("bfloat16 cuBLAS", 0.90, 1.1),
        Row.of("experts", "experts", "experts=8 M=8192 N=14336 K=4096", 1e-2, READY)
            .against("cuBLAS", 0.90, 1.05),
        Row.of("convolution", "convolution", "images=32 S=56 C=256 N=256", 1e-2, READY)
            .against("cuDNN", 0.80, 1.0),
        cube("ready-matmul-f64", 4096, "f64", "nn", 1e-13, READY).against("cuBLAS", 0.85, 1.0));
  }

  private static Row int4(int rows) {
    return Row.of("int4-" + rows, "int4", "M=" + rows + " N=28672 K=8192", 1e-2, READY);
  }

  private static List<Row> memoryBound() {
    String wholeRow = "BLOCK=4096 warps=8";
    return List.of(
        atCopyRate(Row.of("add", "add", "N=268435456 type=f32", 0, "BLOCK=1024 warps=4")),
        atCopyRate(Row.of("softmax", "softmax", "rows=16384 N=4096 type=f32", 1e-5, wholeRow)),
        atCopyRate(Row.of("layer-norm", "layer-norm", "rows=16384 N=4096 type=f16", 1e-3, READY)),
        Row.of("log-softmax-3-pass", "log-softmax", VOCABULARY, 1e-2, "BLOCK=2048 warps=8")
            .against("Triton, same tile", 1.3, 2.0),
        Row.of("log-softmax", "log-softmax", VOCABULARY, 1e-2, READY)
            .against("PyTorch", 1.05, 0)
            .against("copy", 0, 0.95));
  }

  private static Row atCopyRate(Row row) {
    return row.against("Triton", 0.98, 1.0).against("copy", 0, 1.0);
  }

  /** Nereid compiles the IR of Triton's best kernel, and chooses its own stages. */
  private static List<Row> tritonIr() {
    return Stream.of(
            cube("ir-matmul", 4096, "f16", "nn", 1e-3, ""),
            Row.of("ir-attention", "attention", ATTENTION + 0, 2e-3, ""))
        .map(row -> row.goal("Nereid from C++", "Triton, same IR", 0.9, 1.0))
        .toList();
  }

  private static List<Row> hostCosts() {
    return List.of(
        Row.of("launch", "launch", "", 0, "")
            .against("Triton", 1 / 0.45, 0)
            .against("bare driver", 0, 1 / 1.15)
            .goal("Nereid prepared", "bare driver", 0, 0),
        Row.of("launch-lambda", "launch", "", 0, "").goal("Nereid lambda", "Nereid", 0.8, 1.0),
        Row.of("compile", "compile", "", 0, "").against("Triton", 1.0, 2.0),
        Row.of("start", "start", "", 0, "").against("Triton", 2.5, 5.0),
        Row.of("upload", "upload", "N=67108864 type=f32", 0, "")
            .against("pageable", 3.0, 0)
            .against("page-locked", 0, 0.8));
  }

  private static List<Row> models() {
    String sizes = "layers=12 width=768 words=50257 prompt=16 tokens=128 weights=bfloat16";
    String peer = "transformers compiled";
    return List.of(
        Row.of("gpt2", "gpt2", sizes, 2e-2, "").against(peer, 3, 8),
        llama("llama", "batch=1 prompt=32 tokens=128")
            .against(peer, 1.5, 0)
            .goal(INT4, NEREID, 1.4, 2.2),
        llama("llama-batch", "batch=32 prompt=32 tokens=128").against(peer, 1.3, 2),
        llama("llama-prefill", "batch=1 prompt=4096 tokens=1").against(peer, 0.95, 1.15));
  }

  /** In the shape of Llama-3.2-1B. */
  private static Row llama(String name, String work) {
    String shape = "layers=16 width=2048 inner=8192 heads=32 words=128256 weights=bfloat16 ";
    return Row.of(name, "llama", shape + work, 5e-2, "");
  }

  private static List<Row> modelParts() {
    String hidden = "rows=16384 N=4096";
    String compiled = "torch.compile";
    return List.of(
        part("rotary", "rows=16384 N=2560", compiled, "Liger"),
        part("append", "rows=65536 N=512", compiled),
        part("swiglu", hidden, compiled, "Liger"),
        part("add-norm", hidden, compiled, "Liger"),
        part("sample", "rows=32 N=128256", compiled),
        part("swiglu-back", hidden, compiled, "Liger"),
        part("gelu-back", hidden, compiled),
        part("rms-back", hidden, compiled, "Liger"),
        part("layer-back", hidden, compiled, "Liger"),
        part("embedding-back", hidden, compiled),
        part("cross-entropy", "rows=2048 N=128256", compiled, "Liger"),
        part("adamw", "rows=64 N=1048576", "PyTorch fused"));
  }

  private static Row part(String name, String sizes, String... peers) {
    Row row = Row.of("part-" + name, "part-" + name, sizes, 2e-2, "");
    for (String peer : peers) {
      row = row.against(peer, 0.95, 1.1);
    }
    return row;
  }

  private static List<Row> cpu() {
    return List.of(
        cube("cpu-matmul", 2048, "f32", "nn on=cpu", 1e-5, READY).against("OpenBLAS", 0.6, 1.0),
        Row.of("cpu-softmax", "softmax", "rows=4096 N=4096 type=f32 on=cpu", 1e-5, "BLOCK=4096")
            .against("Java loop", 3.0, 8.0),
        Row.of("cpu-add", "add", "N=67108864 type=f32 on=cpu", 0, "BLOCK=4096")
            .against("Java loop", 0.9, 0));
  }

  /** A loop for {@code forEach}, with its sizes on a GPU and on the CPU. */
  private record Loop(String task, String onGpu, String onCpu, double tolerance) {
    Row gpuRow() {
      return Row.of(task, task, onGpu, tolerance, "")
          .against(CUDA_C, 0.75, 0.95)
          .goal(ON_ARRAYS, CUDA_C, 0, 0);
    }

    Row cpuRow() {
      return Row.of("cpu-" + task, task, onCpu + " on=cpu", tolerance, "")
          .against(STREAM, 0.8, 1.0)
          .goal(ON_ARRAYS, STREAM, 0, 0);
    }
  }

  private static List<Row> loops() {
    List<Loop> loops =
        List.of(
            new Loop("each-saxpy", "N=67108864", "N=33554432", 0),
            new Loop("each-black-scholes", "N=16777216", "N=4194304", 1e-13),
            new Loop("each-monte-carlo", "N=1048576 steps=252", "N=16384 steps=252", 1e-8),
            new Loop("each-mandelbrot", "N=4096 limit=1000", "N=1024 limit=1000", 0),
            // NumPy's reference adds in float64.
            new Loop("each-n-body", "N=65536", "N=8192", 1e-4),
            new Loop("each-stencil", "N=4096", "N=4096", 0),
            new Loop("each-blur", "rows=4320 N=7680", "rows=2160 N=3840", 0),
            new Loop("each-spmv", "N=1048576", "N=262144", 1e-14),
            new Loop("each-histogram", "N=67108864 bins=100000", "N=8388608 bins=100000", 0));
    var rows = new ArrayList<Row>();
    loops.forEach(loop -> rows.add(loop.gpuRow()));
    rows.add(Row.of("each-launch", "launch", "", 0, "").goal("Nereid forEach", NEREID, 0.8, 1.0));
    loops.forEach(loop -> rows.add(loop.cpuRow()));
    return rows;
  }

  private static List<Row> pipelines() {
    var rows = new ArrayList<Row>();
    // The floors are for 2^26 elements. The other sizes are only reported.
    for (int power : new int[] {26, 16, 28}) {
      double held = power == 26 ? 1 : 0;
      rows.add(againstAll(pipeline("sum", power, 1e-5), 0.98 * held, held));
      rows.add(againstAll(pipeline("scan", power, 0), 0.9 * held, held));
      rows.add(againstAll(pipeline("filter", power, 0), 0.9 * held, held));
      rows.add(
          pipeline("fused", power, 1e-5)
              .against("CuPy", 2.5 * held, 4 * held)
              .beside("CUB")
              .beside("PyTorch"));
    }
    for (String name : List.of("sum", "scan", "filter", "fused")) {
      double tolerance = name.equals("sum") || name.equals("fused") ? 1e-5 : 0;
      rows.add(
          Row.of("cpu-array-" + name, "array-" + name, "N=67108864 on=cpu", tolerance, "")
              .against(STREAM, 0.9, 2));
    }
    return rows;
  }

  private static Row pipeline(String name, int power, double tolerance) {
    String task = "array-" + name;
    return Row.of(
        power == 26 ? task : task + "-" + power, task, "N=" + (1 << power), tolerance, "");
  }

  private static Row againstAll(Row row, double floor, double aim) {
    return row.against("CUB", floor, aim)
        .against("CuPy", floor, aim)
        .against("PyTorch", floor, aim);
  }

  /** A task of sort_tasks.py, with its sizes on a GPU and on the CPU, and its goals on a GPU. */
  private record Sort(
      String name,
      String task,
      String onGpu,
      String onCpu,
      double tolerance,
      double floor,
      double aim) {
    Stream<Row> rows(String... peers) {
      Row row = Row.of(name, task, onGpu, tolerance, "");
      for (String peer : peers) {
        row = row.against(peer, floor, aim);
      }
      return Stream.of(
          row,
          Row.of("cpu-" + name, task, onCpu + " on=cpu", tolerance, "").against(STREAM, 0.9, 2));
    }
  }

  private static List<Row> sortsAndSearches() {
    String keys = "N=16777216";
    String groups = keys + " groups=100000";
    String search = " D=64 queries=64 k=10";
    return Stream.of(
            new Sort("sort-longs", "sort-longs", keys, keys, 0, 0.7, 1)
                .rows("CUB", "CuPy", "PyTorch"),
            // The JDK sorts ints with vector instructions, so they are the CPU's hardest case.
            Stream.of(
                Row.of("cpu-sort-ints", "sort-ints", keys + " on=cpu", 0, "")
                    .against(STREAM, 0.9, 2)),
            new Sort("sort-pairs", "sort-pairs", keys, keys, 0, 0.7, 1)
                .rows("CUB", "CuPy", "PyTorch"),
            new Sort("group-by", "sort-group-by", groups, groups, 0, 0.85, 1.2)
                .rows(CUDA_C, "CUB", "CuPy", "PyTorch"),
            new Sort(
                    "nearest",
                    "sort-nearest",
                    "N=1048576" + search,
                    "N=262144" + search,
                    1e-5,
                    1.5,
                    4)
                .rows("PyTorch"),
            new Sort("sparse-product", "sort-sparse", "N=1048576", "N=262144", 1e-13, 0.85, 1)
                .rows("CuPy", "PyTorch"))
        .flatMap(rows -> rows)
        .toList();
  }

  private static List<Row> readyMade() {
    String hidden = "rows=16384 N=4096 type=";
    return List.of(
        cube("ready-matmul-f16", 4096, "f16", "nn", 1e-3, READY).beside("cuBLAS"),
        cube("ready-matmul-f32", 4096, "f32", "nn", 1e-5, READY).against("cuBLAS", 0.90, 1.0),
        cube("ready-matmul-int8", 4096, "i8", "nt onto=1", 0, READY).beside("cuBLAS"),
        besidePyTorch("softmax", hidden + "f32", 1e-5),
        besidePyTorch("rms-norm", hidden + "f16", 1e-3),
        besidePyTorch("cross-entropy", VOCABULARY, 1e-2),
        besidePyTorch("dropout", hidden + "f32", 1e-6),
        besidePyTorch("embedding", hidden + "f16 words=50257", 0));
  }

  private static Row besidePyTorch(String task, String sizes, double tolerance) {
    return Row.of("ready-" + task, task, sizes, tolerance, READY).beside("PyTorch");
  }

  private static List<Row> sweep(long seed) {
    var random = new Random(seed);
    var rows = new ArrayList<Row>();
    for (int i = 1; i <= SWEEP_SHAPES; i++) {
      String layout = List.of("nn", "nt", "tn", "tt").get(random.nextInt(4));
      String sizes =
          "M=%d N=%d K=%d type=f16 layout=%s"
              .formatted(side(random), side(random), side(random), layout);
      rows.add(
          Row.of("sweep-%02d".formatted(i), "matmul", sizes, 1e-3, READY)
              .goal(NEREID, "Triton, three tiles", 0.93, 0)
              .against("cuBLAS", 0, 1.0));
    }
    return rows;
  }

  /** One side in three is drawn on a logarithmic scale, or hardly any product would be skinny. */
  private static int side(Random random) {
    return random.nextInt(3) == 0
        ? (int) Math.pow(SWEEP_SIDE + 1, random.nextDouble())
        : 1 + random.nextInt(SWEEP_SIDE);
  }
}
