package dev.nereid.bench.nereid;

import com.google.gson.Gson;
import dev.nereid.Buffer;
import dev.nereid.CompileException;
import dev.nereid.Device;
import dev.nereid.Kernel.Stage;
import dev.nereid.NereidException;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Reply.Status;
import dev.nereid.bench.protocol.Request;
import dev.nereid.kernels.internal.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** The process that runs the contenders written in Java. */
public final class JavaWorker {
  /** A loop's body in a parallel {@code IntStream}. */
  public static final String STREAM = "parallel stream";

  /** {@code forEach} over the host's arrays, with whatever copies that takes. */
  public static final String ON_ARRAYS = "Nereid on arrays";

  /** A model with its weights in four bits. */
  public static final String INT4 = "Nereid int4";

  private static final Gson JSON = new Gson();

  private final Device device;
  private final String dump;
  private final Path scratch;
  private final Stopwatch stopwatch;
  private final Device cpu = Device.open("cpu");
  private Workload workload;
  private LoopWorkload loop;

  private JavaWorker(Device device, String dump, Path scratch) {
    this.scratch = scratch;
    this.device = device;
    this.dump = dump;
    this.stopwatch = new Stopwatch(device);
  }

  public static boolean runs(String who) {
    return who.equals("Nereid")
        || List.of("Nereid unchecked", "Nereid prepared", "Nereid lambda", "Nereid forEach")
            .contains(who)
        || List.of(ON_ARRAYS, INT4, STREAM, "Java loop").contains(who);
  }

  /** An empty name means the best device, and an empty folder no dump. */
  public static List<String> command(String device, String dump, Path scratch) {
    var command = new ArrayList<>(java(System.getProperty("java.class.path")));
    command.add("-Dnereid.library=" + System.getProperty("nereid.library"));
    // For JMH.
    command.addAll(List.of("--sun-misc-unsafe-memory-access=allow", "-Djmh.ignoreLock=true"));
    command.addAll(List.of(JavaWorker.class.getName(), device, dump, scratch.toString()));
    return command;
  }

  static List<String> java(String classPath) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return List.of(java, "--enable-native-access=ALL-UNNAMED", "-cp", classPath);
  }

  public static void main(String[] args) {
    JavaWorker worker;
    try {
      worker =
          new JavaWorker(
              args[0].isEmpty() ? Device.open() : Device.open(args[0]), args[1], Path.of(args[2]));
    } catch (NereidException e) {
      send(Reply.of(Status.FAILED, e.getMessage()));
      return;
    }
    send(Reply.of(Status.OK, worker.device.toString()));
    for (String line = IO.readln(); line != null; line = IO.readln()) {
      Reply reply = worker.answer(line);
      // Several workers share the card. Closing a device gives back the memory kept for reuse.
      Device.open(worker.device.name()).close();
      send(reply);
    }
  }

  private static void send(Reply reply) {
    IO.println(JSON.toJson(reply));
  }

  private Reply answer(String line) {
    try {
      return line.startsWith("[")
          ? compileAll(JSON.fromJson(line, Request[].class))
          : measure(JSON.fromJson(line, Request.class));
    } catch (CompileException | IllegalArgumentException e) {
      return Reply.of(Status.REFUSED, e.getMessage());
    } catch (RuntimeException | IOException e) {
      return Reply.of(Status.FAILED, e.toString());
    }
  }

  private Reply compileAll(Request[] requests) {
    try (var threads = Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors())) {
      // A failure stays in its future; it shows again when the contender is timed.
      for (Request request : requests) {
        threads.submit(() -> compile(request));
      }
    }
    return Reply.of(Status.OK, "");
  }

  private void compile(Request request) {
    try (Workload unfilled = Workload.of(deviceOf(request.problem()), request.problem())) {
      for (Launch launch : unfilled.launches(request.settings())) {
        unfilled.device.compile(launch.kernel(), launch.arguments());
      }
    }
  }

  private Reply measure(Request request) throws IOException {
    return switch (request.problem().task()) {
      case "launch" -> LaunchCost.measure(device, request);
      case "compile" -> FreshProcesses.compile(device, request);
      case "start" -> FreshProcesses.start(device, request);
      case "gpt2" -> Decoding.gpt2(device, cpu, request, scratch);
      case "llama" -> Decoding.llama(device, request, scratch);
      case String task when task.startsWith("part-") ->
          ModelParts.measure(device, cpu, request, stopwatch);
      case "upload" -> upload(request);
      case String task when task.startsWith("each-") -> measureLoop(request);
      case String _ when request.problem().isAlgorithm() ->
          ArrayWorkload.measure(request, deviceOf(request.problem()), stopwatch);
      default -> measure(request, workloadOf(request.problem()));
    };
  }

  private Reply measureLoop(Request request) {
    if (loop == null || !loop.problem.equals(request.problem())) {
      loop = new LoopWorkload(request.problem());
    }
    return loop.measure(request, deviceOf(request.problem()), stopwatch);
  }

  private Reply measure(Request request, Workload current) throws IOException {
    Runnable call;
    double error;
    if (request.who().equals("Java loop")) {
      JavaLoop loop = JavaLoop.of(request.problem());
      call = loop;
      error = current.errorOf(loop);
    } else {
      List<Launch> launches = current.launches(request.settings());
      call =
          () -> {
            for (Launch launch : launches) {
              current.device.launch(launch.kernel(), launch.grid(), launch.arguments());
            }
          };
      error = current.errorOf(call);
      // The grid has a say in the variant, so only a launch settles which one is shown.
      if (!dump.isEmpty()) {
        for (Launch launch : launches) {
          dump(request, launch);
        }
      }
    }
    Stopwatch timer = current.device == device ? stopwatch : new Stopwatch(cpu);
    List<Double> millis = Stopwatch.rounds(request, () -> timer.typicalMillis(call));
    return Reply.measured(request.problem(), millis, error);
  }

  private Reply upload(Request request) {
    float[] sent = new float[request.problem().size("N")];
    IntStream.range(0, sent.length).parallel().forEach(i -> sent[i] = i * 0x9E3779B9);
    try (Buffer buffer = device.allocate(float.class, sent.length)) {
      Runnable call = () -> buffer.copyFrom(sent);
      call.run();
      float[] received = new float[sent.length];
      buffer.copyTo(received);
      List<Double> millis = Stopwatch.rounds(request, () -> Stopwatch.medianWallMillis(call, 3));
      return Reply.measured(request.problem(), millis, Arrays.equals(sent, received) ? 0 : 1);
    }
  }

  private Device deviceOf(Problem problem) {
    return problem.sizes().is("on", "cpu") ? cpu : device;
  }

  private Workload workloadOf(Problem problem) {
    if (workload != null && !workload.problem.equals(problem)) {
      workload.close();
      workload = null;
    }
    if (workload == null) {
      workload = Workload.of(deviceOf(problem), problem);
    }
    return workload;
  }

  private void dump(Request request, Launch launch) throws IOException {
    String title = request.problem() + " " + request.settings() + " " + launch.kernel().name();
    String name = title.replaceAll("[^\\w-]+", "_");
    Path folder = Files.createDirectories(Path.of(dump));
    for (Stage stage : List.of(Stage.TTIR, Stage.ASM, Stage.REPORT)) {
      String text;
      try {
        text = workload.device.emit(launch.kernel(), stage, launch.arguments());
      } catch (CompileException e) {
        text = e.getMessage();
      }
      Files.writeString(folder.resolve(name + "." + stage.name().toLowerCase(Locale.ROOT)), text);
    }
  }
}
