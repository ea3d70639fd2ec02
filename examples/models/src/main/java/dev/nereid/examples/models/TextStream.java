package dev.nereid.examples.models;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.util.Arrays;
import java.util.function.IntConsumer;

/** Prints tokens as they come. Closing it ends the line. */
public final class TextStream implements IntConsumer, AutoCloseable {
  private final Tokeniser tokeniser;
  private final PrintStream out;

  /** The latest tokens that were printed, since a spelling can depend on them; then the others. */
  private int[] window;

  private int printed;

  /** The text goes on from some earlier tokens, or from none. */
  public TextStream(Tokeniser tokeniser, PrintStream out, int... earlier) {
    this.tokeniser = tokeniser;
    this.out = out;
    window = earlier.clone();
    printed = earlier.length;
  }

  @Override
  public void accept(int token) {
    window = Arrays.copyOf(window, window.length + 1);
    window[window.length - 1] = token;
    String fresh = fresh();
    // The bytes of a character may go on in the next token.
    if (!fresh.isEmpty() && !fresh.endsWith("\uFFFD")) {
      print(fresh);
      window = Arrays.copyOfRange(window, printed, window.length);
      printed = window.length;
    }
  }

  private String fresh() {
    String all = tokeniser.decode(window);
    int old = tokeniser.decode(Arrays.copyOf(window, printed)).length();
    return all.substring(Math.min(old, all.length()));
  }

  private void print(String text) {
    out.writeBytes(text.getBytes(UTF_8));
    out.flush();
  }

  @Override
  public void close() {
    print(fresh() + "\n");
  }
}
