package dev.nereid.suite;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Device;
import java.lang.reflect.Method;

/** Random Java methods, which the build's {@code randomJava} task writes, give the JVM's bits. */
class RandomJavaTest {
  @OnCompilers
  void agreeWithTheJvm(Device device) throws ReflectiveOperationException {
    // The simulators share the methods out.
    int stride = device.name().startsWith("sim") ? 3 : 1;
    int first = Math.floorMod(device.name().hashCode(), stride);
    for (int seed = first; seed < RandomMethods.COUNT; seed += stride) {
      Class<?> trial = Class.forName(RandomMethods.class.getName() + "$Seed" + seed);
      long[] actual = new long[70];
      trial.getMethod("run", Device.class, long[].class).invoke(null, device, actual);
      Method onJvm = trial.getMethod("at", int.class);
      for (int i = 0; i < actual.length; i++) {
        assertEquals(onJvm.invoke(null, i), actual[i], "seed " + seed + ", element " + i);
      }
    }
  }
}
