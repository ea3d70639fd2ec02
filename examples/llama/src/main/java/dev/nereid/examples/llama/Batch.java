package dev.nereid.examples.llama;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Graph;
import dev.nereid.examples.models.Allocations;
import dev.nereid.examples.models.ModelException;
import dev.nereid.kernels.PagedCache;
import dev.nereid.kernels.Sampling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Prompts of any lengths that are continued together. The prompts take one pass through the model.
 * Each later step replays one graph, since the tokens and their positions stay on the device.
 */
public final class Batch implements AutoCloseable {
  static final int PAGE = 16;

  /** A GPU takes this many steps between two looks at its tokens, since each look idles it. */
  private static final int GPU_STEPS = 16;

  /** Takes tokens as they are made. */
  public interface Listener {
    void accept(int sequence, int token);
  }

  private final Llama llama;
  private final Device device;
  private final Sampling sampling;
  private final Allocations memory;
  private final int[] lengths;
  private final List<PagedCache> caches = new ArrayList<>();
  private final Llama.Pass prompted;
  private final Llama.Pass latest;
  private final Graph step;

  // With an element for each sequence.
  private final DeviceArray lastRows;
  private final DeviceArray starts;
  private final DeviceArray tokens;
  private final DeviceArray positions;
  private final DeviceArray logits;

  /** The new tokens, with a row for each step. */
  private final DeviceArray made;

  /** Makes room for the prompts, and for up to {@code count} tokens after each. */
  public Batch(Llama llama, List<int[]> prompts, int count, Sampling sampling) {
    if (prompts.isEmpty() || count < 1) {
      throw new ModelException("a batch needs a prompt, and room for a token");
    }
    prompts.forEach(prompt -> llama.config.check(prompt, count));
    this.llama = llama;
    this.sampling = sampling;
    device = llama.device;
    memory = new Allocations(device);
    lengths = prompts.stream().mapToInt(prompt -> prompt.length).toArray();
    int size = lengths.length;
    try {
      allocateCaches(count);
      lastRows =
          upload(IntStream.range(0, size).map(i -> Arrays.stream(lengths, 0, i + 1).sum() - 1));
      starts = upload(IntStream.of(lengths).map(length -> length - 1));
      tokens = memory.zeros(int.class, size);
      positions = memory.zeros(int.class, size);
      logits = memory.zeros(float.class, size, llama.config.words());
      made = memory.zeros(int.class, count, size);
      prompted =
          llama
          .new Pass(
              memory,
              upload(prompts.stream().flatMapToInt(IntStream::of)),
              upload(
                  IntStream.range(0, size)
                      .flatMap(i -> IntStream.range(0, lengths[i]).map(_ -> i))),
              upload(IntStream.of(lengths).flatMap(length -> IntStream.range(0, length))));
      latest = llama.new Pass(memory, tokens, upload(IntStream.range(0, size)), positions);
      step =
          device.capture(
              () -> {
                latest.run(caches);
                draw();
              });
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
  }

  private DeviceArray upload(IntStream numbers) {
    int[] host = numbers.toArray();
    return memory.upload(host, host.length);
  }

  /** Each sequence gets the pages that it needs, and the same ones in every layer. */
  private void allocateCaches(int count) {
    int longest = Math.ceilDiv(IntStream.of(lengths).max().orElseThrow() + count, PAGE);
    int[] rows = new int[lengths.length * longest];
    int pages = 0;
    for (int i = 0; i < lengths.length; i++) {
      for (int page = 0; page < longest; page++) {
        rows[i * longest + page] = page * PAGE < lengths[i] + count ? pages++ : -1;
      }
    }
    DeviceArray table = memory.upload(rows, lengths.length, longest);
    int[] shape = {pages, PAGE, llama.config.keyHeads(), llama.config.depth()};
    for (int i = 0; i < llama.config.layers(); i++) {
      caches.add(
          new PagedCache(
              memory.zeros(llama.floats, shape), memory.zeros(llama.floats, shape), table));
    }
  }

  /**
   * Continues each prompt until its end token, or until its room is used up.
   *
   * @return how many tokens it passed on
   */
  public int generate(Listener listener) {
    prompted.run(caches, lengths);
    llama.kernels.embedding(prompted.state, lastRows, latest.state);
    device.copy(starts, positions);
    draw();

    int size = lengths.length;
    var ended = new BitSet();
    int passed = 0;
    for (int done = 0, steps = 1; steps > 0; ) {
      int[] fresh = new int[steps * size];
      made.slice(0, done, steps).copyTo(fresh);
      done += steps;
      for (int i = 0; i < fresh.length; i++) {
        if (llama.config.ends().contains(fresh[i])) {
          ended.set(i % size);
        } else if (!ended.get(i % size)) {
          listener.accept(i % size, fresh[i]);
          passed++;
        }
      }
      steps =
          ended.cardinality() == size
              ? 0
              : Math.min(made.size(0) - done, device.isGpu() ? GPU_STEPS : 1);
      for (int i = 0; i < steps; i++) {
        step.launch();
      }
    }
    return passed;
  }

  private void draw() {
    latest.logits(logits);
    llama.modelKernels.sample(logits, sampling, positions, tokens);
    advance(device, tokens, starts, positions, made);
  }

  private static void advance(
      Device device,
      DeviceArray tokens,
      DeviceArray starts,
      DeviceArray positions,
      DeviceArray made) {
    device.forEach(
        tokens.size(0),
        i -> {
          made.setInt(positions.getInt(i) - starts.getInt(i), i, tokens.getInt(i));
          positions.setInt(i, positions.getInt(i) + 1);
        });
  }

  /** Returns a sequence's logits in the latest step. */
  public float[] logits(int sequence) {
    float[] copy = new float[logits.size(1)];
    logits.select(0, sequence).copyTo(copy);
    return copy;
  }

  /**
   * Returns how surprised the model is by the first prompt, as the exponential of its mean loss.
   */
  double perplexity() {
    prompted.run(caches, lengths);
    int count = lengths[0] - 1;
    try (var scratch = new Allocations(device)) {
      DeviceArray all = scratch.zeros(float.class, prompted.tokens.size(0), logits.size(1));
      DeviceArray losses = scratch.zeros(float.class, count);
      prompted.logits(all);
      llama.kernels.crossEntropy(
          all.slice(0, 0, count), prompted.tokens.slice(0, 1, count), losses);
      return Math.exp(device.floats(losses.buffer()).sum() / count);
    }
  }

  @Override
  public void close() {
    step.close();
    memory.close();
  }
}
