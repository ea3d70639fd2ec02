package dev.nereid.examples.gpt2;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Graph;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Triton;
import dev.nereid.examples.gpt2.Layers.Fusion;
import dev.nereid.examples.gpt2.Weights.Layer;
import dev.nereid.examples.gpt2.Weights.Linear;
import dev.nereid.examples.gpt2.Weights.Norm;
import dev.nereid.examples.models.Allocations;
import dev.nereid.examples.models.Checkpoint;
import dev.nereid.examples.models.ModelException;
import dev.nereid.examples.models.WeightType;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntConsumer;

/** GPT-2 on a device, continuing one sequence at a time with the likeliest tokens. */
public final class Gpt2 implements AutoCloseable {
  private static final Kernel EMBED = Kernel.of(Layers.class, "embed");
  private static final Kernel LINEAR = Kernel.of(Layers.class, "linear");
  private static final Kernel ATTEND = Kernel.of(Layers.class, "attend").withWarps(8).withStages(1);
  private static final Kernel CHOOSE = Kernel.of(Layers.class, "choose").withWarps(16);

  /** A GPU takes this many steps between two looks at its tokens, since each look idles it. */
  private static final int GPU_STEPS = 8;

  private final Device device;
  private final Config config;
  private final Allocations memory;
  private final Weights weights;
  private final List<Buffer> caches;
  private final Buffer tokens;
  private final Buffer position;
  private final Buffer hidden;
  private final Buffer attended;
  private final Buffer expanded;
  private final Buffer logits;
  private final Graph step;

  /** Loads the model in a folder, as transformers saves it. */
  public Gpt2(Device device, Path folder, WeightType type) {
    if (type == WeightType.INT4) {
      throw new ModelException("the weights of GPT-2 must be float32, bfloat16 or int8");
    }
    this.device = device;
    memory = new Allocations(device);
    config = Config.read(folder);
    int context = config.context();
    try (var file = new Checkpoint(folder, "transformer.", memory)) {
      weights = new Weights(config, file, type, memory);
      caches =
          weights.layers.stream()
              .map(_ -> allocate(type.floats(), context * 3 * config.width()))
              .toList();
      tokens = allocate(int.class, context);
      position = allocate(int.class, 1);
      hidden = allocate(float.class, context * config.width());
      attended = allocate(float.class, context * config.width());
      expanded = allocate(float.class, context * config.inner());
      logits = allocate(float.class, config.words());
      step = device.capture(() -> advance(1));
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
  }

  private Buffer allocate(Class<?> element, int length) {
    return memory.zeros(element, length).buffer();
  }

  /**
   * Passes on up to {@code count} tokens that follow a prompt, and stops at the end of the text.
   *
   * @return how many it passed on
   */
  public int generate(int[] prompt, int count, IntConsumer listener) {
    check(prompt, count);
    tokens.slice(0, prompt.length).copyFrom(prompt);
    position.copyFrom(new int[1]);
    for (int done = 0; done < count; ) {
      int[] fresh = new int[Math.min(count - done, device.isGpu() ? GPU_STEPS : 1)];
      for (int i = done; i < done + fresh.length; i++) {
        if (i == 0) {
          advance(prompt.length);
        } else {
          step.launch();
        }
      }
      tokens.slice(prompt.length + done, fresh.length).copyTo(fresh);
      for (int token : fresh) {
        if (token == config.end()) {
          return done;
        }
        listener.accept(token);
        done++;
      }
    }
    return count;
  }

  /** Returns the logits of the latest step. */
  public float[] logits() {
    float[] copy = new float[config.words()];
    logits.copyTo(copy);
    return copy;
  }

  private void check(int[] prompt, int count) {
    if (prompt.length == 0) {
      throw new ModelException("the prompt is empty");
    }
    config.checkRoom(prompt.length, count);
    for (int token : prompt) {
      if (token < 0 || token >= config.words()) {
        throw new ModelException(
            "the prompt has token %d, but the model has %d words".formatted(token, config.words()));
      }
    }
  }

  /** Takes the next {@code count} tokens through the model, and appends one. */
  private void advance(int count) {
    int width = config.width();
    Linear words = weights.words;
    device.launch(
        EMBED,
        Grid.of(count),
        tokens,
        position,
        words.matrix(),
        words.scales(),
        weights.places,
        hidden,
        width);
    var noNorm = new Norm(weights.none, weights.none);
    for (int i = 0; i < caches.size(); i++) {
      Layer layer = weights.layers.get(i);
      Buffer cache = caches.get(i);
      linear(count, hidden, layer.beforeAttention(), layer.queries(), Fusion.CACHE, cache);
      device.launch(
          ATTEND,
          Grid.of(count, config.heads()),
          cache,
          position,
          attended,
          width,
          width / config.heads());
      linear(count, attended, noNorm, layer.merge(), Fusion.RESIDUAL, hidden);
      linear(count, hidden, layer.beforeExpansion(), layer.expand(), Fusion.GELU, expanded);
      linear(count, expanded, noNorm, layer.contract(), Fusion.RESIDUAL, hidden);
    }
    linear(
        1,
        hidden.slice((long) (count - 1) * width, width),
        weights.last,
        words,
        Fusion.LOGITS,
        logits);
    device.launch(CHOOSE, Grid.of(1), logits, tokens, position, count, config.words());
  }

  private void linear(int count, Buffer x, Norm norm, Linear layer, Fusion fusion, Buffer y) {
    // Small tiles put a whole matrix in flight at once, but each program repeats the normalisation.
    int elements = !device.isGpu() ? 16_384 : fusion == Fusion.RESIDUAL ? 4096 : 8192;
    int rows = Math.clamp(elements / Triton.nextPowerOf2(layer.inputs()), 1, 64);
    device.launch(
        LINEAR,
        Grid.of(count, Math.ceilDiv(layer.outputs(), rows)),
        x,
        norm.gain(),
        norm.shift(),
        config.epsilon(),
        layer.matrix(),
        layer.scales(),
        layer.bias(),
        y,
        position,
        layer.inputs(),
        layer.outputs(),
        rows,
        fusion);
  }

  @Override
  public void close() {
    step.close();
    memory.close();
  }
}
