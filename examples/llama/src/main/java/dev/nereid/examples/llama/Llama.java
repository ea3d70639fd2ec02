package dev.nereid.examples.llama;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.examples.llama.Products.Places;
import dev.nereid.examples.llama.Weights.Layer;
import dev.nereid.examples.models.Allocations;
import dev.nereid.examples.models.Checkpoint;
import dev.nereid.examples.models.WeightType;
import dev.nereid.kernels.Kernels;
import dev.nereid.kernels.ModelKernels;
import dev.nereid.kernels.PagedCache;
import java.nio.file.Path;
import java.util.List;

/** A Llama on a device. A {@link Batch} makes tokens with it. */
public final class Llama implements AutoCloseable {
  final Device device;
  final Config config;
  final Kernels kernels;
  final ModelKernels modelKernels;

  /** The type of the cache and of the products' inputs. */
  final Class<?> floats;

  private final Allocations memory;
  private final Weights weights;
  private final DeviceArray frequencies;

  /** Loads the model in a folder, as transformers saves it. */
  public Llama(Device device, Path folder, WeightType type) {
    this.device = device;
    config = Config.read(folder);
    kernels = Kernels.on(device);
    modelKernels = ModelKernels.on(device);
    floats = type.floats();
    memory = new Allocations(device);
    try (var file = new Checkpoint(folder, "model.", memory)) {
      weights = new Weights(config, file, type, memory);
      frequencies = memory.upload(config.frequencies(), config.depth() / 2);
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
  }

  /** Some tokens on their way through the network, with their working memory. */
  final class Pass {
    final DeviceArray tokens;

    /** A row for each token. Every layer adds onto it. */
    final DeviceArray state;

    private final Places places;
    private final DeviceArray heads;
    private final DeviceArray attended;
    private final DeviceArray gated;
    private final Products products;

    Pass(Allocations memory, DeviceArray tokens, DeviceArray sequences, DeviceArray positions) {
      this.tokens = tokens;
      places = new Places(sequences, positions, frequencies);
      int count = tokens.size(0);
      state = memory.zeros(float.class, count, config.width());
      heads = memory.zeros(floats, count, config.heads() + 2 * config.keyHeads(), config.depth());
      attended = memory.zeros(floats, count, config.heads(), config.depth());
      gated = memory.zeros(floats, count, config.inner());
      products = new Products(Llama.this, memory, count);
    }

    /**
     * Takes the tokens through the layers, and appends them to each layer's cache.
     *
     * @param prompts the lengths of the whole prompts that the tokens are; or none, if each token
     *     follows others in the cache
     */
    void run(List<PagedCache> caches, int... prompts) {
      int keyHeads = config.keyHeads();
      DeviceArray q = heads.slice(1, 0, config.heads());
      DeviceArray k = heads.slice(1, config.heads(), keyHeads);
      DeviceArray v = heads.slice(1, config.heads() + keyHeads, keyHeads);
      products.embed(weights.words, tokens, state);
      for (int i = 0; i < config.layers(); i++) {
        Layer layer = weights.layers.get(i);
        products.headsOfNorm(
            state,
            layer.beforeAttention(),
            layer.queriesKeysValues(),
            heads,
            places,
            caches.get(i));
        if (prompts.length == 0) {
          modelKernels.pagedAttention(
              q, places.sequences(), places.positions(), caches.get(i), attended);
        } else {
          attendWithin(prompts, q, k, v);
        }
        products.addOnto(flat(attended), layer.merge(), state);
        products.gatedOfNorm(state, layer.beforeExpansion(), layer.gateAndUp(), gated);
        products.addOnto(gated, layer.down(), state);
      }
    }

    private void attendWithin(int[] prompts, DeviceArray q, DeviceArray k, DeviceArray v) {
      int first = 0;
      for (int length : prompts) {
        kernels.causalAttention(
            byHead(q, first, length),
            byHead(k, first, length),
            byHead(v, first, length),
            byHead(attended, first, length));
        first += length;
      }
    }

    /** Computes, from each token's state, a score for each token that may follow it. */
    void logits(DeviceArray logits) {
      products.ofNorm(state, weights.last, weights.output, logits);
    }
  }

  private static DeviceArray flat(DeviceArray heads) {
    return heads.reshape(heads.size(0), heads.size(1) * heads.size(2));
  }

  private static DeviceArray byHead(DeviceArray heads, int first, int length) {
    return heads.slice(0, first, length).transposed(0, 1);
  }

  @Override
  public void close() {
    memory.close();
  }
}
