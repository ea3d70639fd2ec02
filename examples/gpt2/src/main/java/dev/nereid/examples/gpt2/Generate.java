package dev.nereid.examples.gpt2;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nereid.Device;
import dev.nereid.examples.models.ModelCommand;
import dev.nereid.examples.models.TextStream;
import dev.nereid.examples.models.Tokeniser;
import dev.nereid.examples.models.WeightType;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The command that continues a prompt. */
@Command(
    name = "gpt2",
    description = "Continues a prompt with the likeliest tokens, on the best device.",
    footer = "The weights may be float32, bfloat16 or int8.")
public final class Generate extends ModelCommand {
  @Parameters(paramLabel = "PROMPT", description = "The text to continue.")
  private List<String> prompt =
      List.of("Alan Turing theorized that computers would one day become");

  Generate() {
    super("openai-community/gpt2", WeightType.FLOAT32, 50);
  }

  public static void main(String[] args) {
    System.exit(new Generate().execute(System.out, System.err, args));
  }

  @Override
  protected void run() {
    Path folder = folder();
    String text = String.join(" ", prompt);
    Config config = Config.read(folder);
    try (var tokeniser = new Tokeniser(folder)) {
      // In training, each text began after the end of another.
      int[] tokens =
          text.isEmpty() && config.end() >= 0
              ? new int[] {config.end()}
              : tokeniser.encode(text, false);
      config.checkRoom(tokens.length, count);
      try (Device device = openDevice();
          var gpt2 = new Gpt2(device, folder, weights)) {
        out.writeBytes(text.getBytes(UTF_8));
        timed(
            device,
            () -> {
              try (var stream = new TextStream(tokeniser, out, tokens)) {
                return gpt2.generate(tokens, count, stream);
              }
            });
      }
    }
  }
}
