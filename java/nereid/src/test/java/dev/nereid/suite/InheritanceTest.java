package dev.nereid.suite;

import static dev.nereid.Triton.store;
import static dev.nereid.suite.Faults.assertRefused;
import static dev.nereid.suite.ForEachTest.assertSame;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Ptr;
import dev.nereid.junit.OnDevices;
import java.io.Serializable;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;

/** Where several methods or fields have one name, a device uses the one that the JVM does. */
class InheritanceTest {
  interface Cost {
    @CodeReflection
    default int of(int amount) {
      return 0;
    }
  }

  interface Fee extends Cost, Serializable {
    @Override
    int of(int amount);

    @CodeReflection
    default long of(long amount) {
      return of((int) amount) + 100;
    }
  }

  interface Weights {
    int[] TABLE = {3, 4};

    default int weight() {
      return 7;
    }
  }

  static class Secretive {
    private static final int[] TABLE = {1, 2};

    private int weight() {
      return TABLE[0];
    }

    int own() {
      return weight();
    }
  }

  static final class Heir extends Secretive implements Weights {
    int at(int i) {
      return TABLE[i % 2];
    }
  }

  @OnDevices
  void aLambdaReplacesADefaultMethodThatItsInterfaceMakesAbstract(Device device) {
    Fee captured = amount -> amount + 5;
    assertSame(
        device,
        i -> {
          Fee own = amount -> amount * 3;
          Cost either = i % 2 == 0 ? own : captured;
          return either.of(i) + own.of((long) i);
        });
  }

  @OnDevices
  void privateMembersAreNotInherited(Device device) {
    assertSame(
        device,
        i -> {
          var heir = new Heir();
          return 100 * ((Weights) heir).weight() + 10 * heir.at(i) + heir.own();
        });
  }

  @OnDevices
  void refusesWhatDependsOnTheClassOfALambda(Device device) {
    assertRefused(
        () ->
            assertSame(
                device,
                i -> {
                  Predicate<Object> always = _ -> true;
                  return always.equals("text") ? 1 : 0;
                }),
        "no identity");
    assertRefused(
        () ->
            assertSame(
                device,
                i -> {
                  Fee first = amount -> amount;
                  Fee second = amount -> -amount;
                  return first.getClass() == second.getClass() ? 1 : 0;
                }),
        "getClass");
    assertRefused(
        () -> assertSame(device, i -> ((IntUnaryOperator & Serializable) x -> -x).applyAsInt(i)),
        "only one interface");
  }

  enum Side {
    LEFT,
    RIGHT;

    @CodeReflection
    static Side[] values(int count) {
      return new Side[count];
    }

    @CodeReflection
    static Side valueOf(int sign) {
      return sign < 0 ? LEFT : RIGHT;
    }
  }

  @CodeReflection
  static void overloads(Ptr out, int amount) {
    Fee fee = x -> x * 3;
    Cost cost = fee;
    store(out, cost.of(amount));
    store(out.offset(1), fee.of((long) amount));
    store(out.offset(2), Side.values(5).length + Side.values().length);
    store(out.offset(3), Side.valueOf(1).ordinal());
  }

  @OnDevices
  void aTileKernelTellsOverloadsApart(Device device) {
    long[] out = new long[4];
    device.launch(Grid.of(1), () -> overloads(Ptr.of(out), 4));
    assertArrayEquals(new long[] {12, 112, 7, 1}, out);
  }
}
