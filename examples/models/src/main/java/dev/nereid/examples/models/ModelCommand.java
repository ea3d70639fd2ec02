package dev.nereid.examples.models;

import dev.nereid.Device;
import dev.nereid.NereidException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.IntSupplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The options and the manners of a command that runs a model. */
@Command(showDefaultValues = true, sortOptions = false)
public abstract class ModelCommand implements Callable<Integer> {
  @Option(names = "--model", description = "A folder, or a model on the Hugging Face hub.")
  protected String model;

  @Option(names = "--weights", description = "The type that the matrices are held in.")
  protected WeightType weights;

  @Option(names = "--tokens", description = "The most tokens to add.")
  protected int count;

  @Option(names = "--device", description = "Such as cuda:1 or cpu.")
  private String deviceName;

  @Option(
      names = "--hub",
      defaultValue = "${env:HF_ENDPOINT:-https://huggingface.co}",
      description = "Where models come from.")
  private URI hub;

  @Option(
      names = "--cache",
      defaultValue = "${env:XDG_CACHE_HOME:-${sys:user.home}/.cache}/nereid-models",
      description = "Where they are kept.")
  private Path cache;

  @Option(names = "--help", usageHelp = true, description = "Print this.")
  private boolean help;

  protected PrintStream out;
  private PrintStream err;
  private CommandLine parser;

  /** Takes the defaults. */
  protected ModelCommand(String model, WeightType weights, int count) {
    this.model = model;
    this.weights = weights;
    this.count = count;
  }

  /** Runs the command, and returns its exit status. */
  public final int execute(PrintStream out, PrintStream err, String... args) {
    this.out = out;
    this.err = err;
    parser =
        new CommandLine(this).setCaseInsensitiveEnumValuesAllowed(true).setExpandAtFiles(false);
    return parser.setErr(new PrintWriter(err, true)).execute(args);
  }

  protected abstract void run();

  @Override
  public final Integer call() {
    require(count >= 1, "--tokens must be at least 1");
    require(
        List.of("http", "https").contains(String.valueOf(hub.getScheme())) && hub.getHost() != null,
        "--hub must start with https:// or http://");
    try {
      run();
      return 0;
    } catch (ModelException | NereidException e) {
      err.println(parser.getCommandName() + ": " + e.getMessage());
      return 1;
    }
  }

  protected final void require(boolean condition, String fault) {
    if (!condition) {
      throw new ParameterException(parser, fault);
    }
  }

  /** Returns the model's folder, which it downloads if need be. */
  protected final Path folder() {
    if (Files.isDirectory(Path.of(model))) {
      return Path.of(model);
    }
    return new Hub(hub, cache, System.getenv(), err).fetch(model);
  }

  protected final Device openDevice() {
    return deviceName == null ? Device.open() : Device.open(deviceName);
  }

  /** Runs what makes tokens and counts them, and reports its speed. */
  protected final void timed(Device device, IntSupplier generation) {
    long start = System.nanoTime();
    int tokens = generation.getAsInt();
    double seconds = (System.nanoTime() - start) / 1e9;
    err.printf("%d tokens, %.0f a second, on %s%n", tokens, tokens / seconds, device);
  }
}
