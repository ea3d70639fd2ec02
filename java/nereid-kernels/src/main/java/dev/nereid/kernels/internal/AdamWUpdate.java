package dev.nereid.kernels.internal;

import static dev.nereid.Triton.pick;
import static dev.nereid.Triton.programId;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Ptr;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.AdamW;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The launches of one step of AdamW. Each takes several arrays of the same types. */
public final class AdamWUpdate {
  private static final int BLOCK = 1024;
  private static final int ARRAYS_PER_LAUNCH = 16;

  /** A stretch's length is an int. */
  private static final int LONGEST_STRETCH = 1 << 30;

  /** A stretch of one array, whose programs start at {@code first}. */
  record Stretch(Ptr weights, Ptr gradients, Ptr means, Ptr squares, int length, int first) {
    int end() {
      return first + Math.ceilDiv(length, BLOCK);
    }
  }

  /** The weights of the newest value in a running mean and of the rest, and the latter's log. */
  record Average(float fresh, float beta, float logBeta) {
    static Average of(double beta) {
      return new Average((float) (1 - beta), (float) beta, (float) Math.log(beta));
    }

    /** The value comes with its weight, which keeps a large gradient's square from overflowing. */
    @CodeReflection
    Tensor next(Tensor old, Tensor weighted) {
      return old.mul(beta).add(weighted);
    }

    /** The sum of the weights so far, which is less than 1 as the mean began at zero. */
    @CodeReflection
    Tensor coverage(Tensor steps) {
      return steps.mul(logBeta).expm1().neg();
    }
  }

  private final List<List<Stretch>> launches = new ArrayList<>();
  private final Map<List<Class<?>>, List<Stretch>> filling = new LinkedHashMap<>();

  public static void check(List<DeviceArray> weights, List<DeviceArray> gradients) {
    var check = new ArrayOperands("AdamW");
    check.require(weights != null && gradients != null, "a list is null");
    check.require(
        weights.size() == gradients.size(),
        "there are %d weights, but %d gradients",
        weights.size(),
        gradients.size());
    for (int i = 0; i < weights.size(); i++) {
      checkDense(check, "weights " + i, weights.get(i));
      checkDense(check, "gradients " + i, gradients.get(i));
      check.input("gradients " + i, gradients.get(i), FLOATS, weights.get(i).shape());
    }
    for (int i = 0; i < weights.size(); i++) {
      check.output("weights " + i, weights.get(i), FLOATS, weights.get(i).shape());
    }
  }

  private static void checkDense(ArrayOperands check, String name, DeviceArray array) {
    int[] shape = check.shapeOf(name, array);
    long stride = 1;
    for (int axis = shape.length - 1; axis >= 0 && array.length() > 0; stride *= shape[axis--]) {
      check.require(
          shape[axis] == 1 || array.stride(axis) == stride,
          "%s must be row-major, with no gaps",
          name);
    }
  }

  public void add(Buffer weights, Buffer gradients, Buffer means, Buffer squares) {
    List<Class<?>> types = List.of(weights.element(), gradients.element());
    for (long at = 0; at < weights.length(); at += LONGEST_STRETCH) {
      List<Stretch> launch = filling.get(types);
      if (launch == null || launch.size() == ARRAYS_PER_LAUNCH) {
        launch = new ArrayList<>();
        launches.add(launch);
        filling.put(types, launch);
      }
      int length = (int) Math.min(weights.length() - at, LONGEST_STRETCH);
      launch.add(
          new Stretch(
              Ptr.of(weights.slice(at, length)),
              Ptr.of(gradients.slice(at, length)),
              Ptr.of(means.slice(at, length)),
              Ptr.of(squares.slice(at, length)),
              length,
              launch.isEmpty() ? 0 : launch.getLast().end()));
    }
  }

  public void launch(Queue queue, DeviceArray steps, AdamW.Settings settings, float rate) {
    Average mean = Average.of(settings.beta1());
    Average square = Average.of(settings.beta2());
    float epsilon = (float) settings.epsilon();
    float kept = (float) (1 - rate * settings.weightDecay());
    queue.launch(Grid.of(1), () -> count(steps));
    for (List<Stretch> launch : launches) {
      Stretch[] all = launch.toArray(Stretch[]::new);
      queue.launch(
          Grid.of(launch.getLast().end()),
          () -> update(all, steps, mean, square, rate, epsilon, kept));
    }
  }

  @CodeReflection
  static void count(DeviceArray steps) {
    steps.pointer().store(steps.pointer().load().add(1));
  }

  @CodeReflection
  static void update(
      Stretch[] all,
      DeviceArray steps,
      Average mean,
      Average square,
      float rate,
      float epsilon,
      float kept) {
    int index = -1;
    for (Stretch each : all) {
      index += each.first <= programId(0) ? 1 : 0;
    }
    Stretch own = pick(all, index);
    int at = programId(0) - own.first;
    TiledView weights = own.weights.shaped(own.length).tiled(BLOCK);
    TiledView means = own.means.shaped(own.length).tiled(BLOCK);
    TiledView squares = own.squares.shaped(own.length).tiled(BLOCK);
    Tensor weight = weights.load(at).to(float.class);
    Tensor gradient = own.gradients.shaped(own.length).tiled(BLOCK).load(at).to(float.class);
    Tensor m = mean.next(means.load(at), gradient.mul(mean.fresh));
    Tensor v = square.next(squares.load(at), gradient.mul(square.fresh).mul(gradient));
    Tensor step = steps.pointer().load().to(float.class);
    Tensor spread = v.sqrt().mul(square.coverage(step).rsqrt()).add(epsilon);
    weights.store(
        weight.mul(kept).sub(m.div(spread).mul(rate / mean.coverage(step).floatValue())), at);
    means.store(m, at);
    squares.store(v, at);
  }
}
