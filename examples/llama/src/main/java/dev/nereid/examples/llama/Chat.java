package dev.nereid.examples.llama;

import dev.nereid.Device;
import dev.nereid.examples.models.ModelCommand;
import dev.nereid.examples.models.TextStream;
import dev.nereid.examples.models.Tokeniser;
import dev.nereid.examples.models.WeightType;
import dev.nereid.kernels.Sampling;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command that replies to a prompt. */
@Command(
    name = "llama",
    description = "Replies to a prompt with a model of the Llama family, on the best device.",
    footer = "The weights may be float32, bfloat16, int8 or int4.")
public final class Chat extends ModelCommand {
  @Parameters(paramLabel = "PROMPT", description = "What to ask.")
  private List<String> prompt = List.of("What is a graphics card for?");

  @Option(
      names = "--also",
      paramLabel = "PROMPT",
      description = "Another prompt for the same batch.",
      showDefaultValue = Visibility.NEVER)
  private List<String> others = new ArrayList<>();

  @Option(
      names = "--system",
      description = "The system's message.",
      showDefaultValue = Visibility.NEVER)
  private String system;

  @Option(names = "--raw", description = "Continue the text as it is, and not as a chat.")
  private boolean isRaw;

  @Option(names = "--temperature", description = "At 0, the likeliest token is always taken.")
  private float temperature;

  @Option(
      names = "--top-k",
      description = "Draw from this many of the likeliest tokens.",
      showDefaultValue = Visibility.NEVER)
  private int topK = Integer.MAX_VALUE;

  @Option(names = "--top-p", description = "Draw from the fewest whose chances add up to this.")
  private float topP = 1;

  @Option(names = "--seed", description = "The same seed draws the same tokens.")
  private long seed;

  Chat() {
    super("HuggingFaceTB/SmolLM2-135M-Instruct", WeightType.BFLOAT16, 256);
  }

  public static void main(String[] args) {
    System.exit(new Chat().execute(System.out, System.err, args));
  }

  @Override
  protected void run() {
    var sampling = new Sampling(temperature, topK, topP, seed);
    Path folder = folder();
    Config config = Config.read(folder);
    Optional<ChatTemplate> template = isRaw ? Optional.empty() : ChatTemplate.read(folder);
    require(system == null || template.isPresent(), "--system needs a chat model, and no --raw");
    try (var tokeniser = new Tokeniser(folder)) {
      // A template writes the model's marks itself.
      List<int[]> prompts =
          Stream.concat(Stream.of(String.join(" ", prompt)), others.stream())
              .map(text -> template.map(chat -> chat.render(system, text)).orElse(text))
              .map(text -> tokeniser.encode(text, template.isEmpty()))
              .toList();
      prompts.forEach(tokens -> config.check(tokens, count));
      try (Device device = openDevice();
          var llama = new Llama(device, folder, weights);
          var batch = new Batch(llama, prompts, count, sampling)) {
        timed(device, () -> reply(batch, tokeniser, prompts));
      }
    }
  }

  /** Prints the first reply as it comes, and then the others. */
  private int reply(Batch batch, Tokeniser tokeniser, List<int[]> prompts) {
    List<IntStream.Builder> replies = prompts.stream().map(_ -> IntStream.builder()).toList();
    int tokens;
    try (var first = new TextStream(tokeniser, out, prompts.getFirst())) {
      tokens =
          batch.generate(
              (sequence, token) -> (sequence == 0 ? first : replies.get(sequence)).accept(token));
    }
    for (int i = 1; i < prompts.size(); i++) {
      out.println();
      try (var text = new TextStream(tokeniser, out, prompts.get(i))) {
        replies.get(i).build().forEach(text);
      }
    }
    return tokens;
  }
}
