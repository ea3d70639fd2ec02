package dev.nereid.examples;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Answers a query over a table of orders, whose columns stay on the device.
 *
 * <pre>
 * SELECT customer, SUM(cents) FROM orders WHERE due &lt; today
 * GROUP BY customer ORDER BY 2 DESC LIMIT 1
 * </pre>
 */
public final class Orders {
  private static final int TODAY = 200;

  private Orders() {}

  record Debt(int customer, long cents) {}

  static Debt largestDebt(Device device, Buffer customer, Buffer due, Buffer cents) {
    int n = (int) customer.length();
    try (DeviceArray late = device.range(n).filter(i -> due.getInt(i) < TODAY).toDeviceArray();
        DeviceArray keys = device.ints(late).map(i -> customer.getInt(i)).toDeviceArray()) {
      device.algorithms().sort(keys, late);
      int rows = keys.size(0);
      try (DeviceArray groups =
              device
                  .range(rows + 1)
                  .filter(i -> i == 0 || i == rows || keys.getInt(i) != keys.getInt(i - 1))
                  .toDeviceArray();
          DeviceArray debts =
              device
                  .ints(late)
                  .mapToLong(i -> cents.getLong(i))
                  .reduceSegments(groups, 0, Long::sum)
                  .toDeviceArray()) {
        int worst = (int) device.longs(debts).argmax().orElseThrow();
        return new Debt(keys.getInt(groups.getInt(worst)), debts.getLong(worst));
      }
    }
  }

  static Outcome run(Device device, Scale scale) {
    int n = scale.pick(1_001, 1_000_001, 10_000_001);
    var random = new SplittableRandom(1);
    int[] customer = random.ints(n, 0, n / 100).toArray();
    int[] due = random.ints(n, 0, 365).toArray();
    long[] cents = random.longs(n, 100, 100_000).toArray();
    long[] debts = new long[n / 100];
    for (int i = 0; i < n; i++) {
      debts[customer[i]] += due[i] < TODAY ? cents[i] : 0;
    }
    long largest = Arrays.stream(debts).max().orElseThrow();

    try (Buffer customers = device.upload(customer);
        Buffer dues = device.upload(due);
        Buffer amounts = device.upload(cents)) {
      var found = new Debt[1];
      var time =
          Outcome.time(device, () -> found[0] = largestDebt(device, customers, dues, amounts));
      long miss = Math.abs(found[0].cents - largest) + largest - debts[found[0].customer];
      return new Outcome(n + " rows", (double) miss / largest, 0, time);
    }
  }
}
