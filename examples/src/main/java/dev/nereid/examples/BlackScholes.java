package dev.nereid.examples;

import static dev.nereid.SpecialFunctions.normalCdf;

import dev.nereid.Buffer;
import dev.nereid.Device;

/** Prices call options. The device runs the same plain method that the JVM checks it with. */
public final class BlackScholes {
  private static final double RATE = 0.02;
  private static final double VOLATILITY = 0.3;

  private BlackScholes() {}

  static double call(double spot, double strike, double years) {
    double spread = VOLATILITY * Math.sqrt(years);
    double d = (Math.log(spot / strike) + RATE * years) / spread + spread / 2;
    return spot * normalCdf(d) - strike * Math.exp(-RATE * years) * normalCdf(d - spread);
  }

  static Outcome run(Device device, Scale scale) {
    int n = scale.pick(1_001, 200_001, 2_000_001);
    float[] spot = Outcome.random(1, n);
    for (int i = 0; i < n; i++) {
      spot[i] = 100 + 10 * spot[i];
    }
    float[] price = new float[n];

    try (Buffer spots = device.upload(spot);
        Buffer prices = device.allocate(float.class, n)) {
      Runnable launch =
          () -> device.forEach(n, i -> prices.setFloat(i, (float) call(spots.getFloat(i), 100, 2)));
      var time = Outcome.time(device, launch);
      prices.copyTo(price);
      return new Outcome("" + n, Outcome.error(price, i -> call(spot[i], 100, 2)), 1e-7, time);
    }
  }
}
