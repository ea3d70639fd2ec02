class Example {
  @CodeReflection
  static void solve(Ptr a, Ptr b) {
    var i = arange(0, 4);
    store(b.add(i), recurrence(load(a.add(i)), load(b.add(i))));
  }

  void check() {
    float[] x = {5, 5};
    device.launch(Kernel.of(Kernels.class, "softmaxRows"), Grid.of(1), x, x, 2, 4);
    assertClose(new double[] {0.5, 0.5}, x, 1e-6, 0);

    int[] y = {1, 1, 1, 1};
    device.launch(Kernel.of(Example.class, "solve"), Grid.of(1), new int[] {2, 2, 2, 2}, y);
    assertArrayEquals(new int[] {1, 3, 7, 15}, y);

    int[] divisors = new int[64];
    divisors[1] = 7;
    int[] quotients = new int[64];
    device.launch(Kernel.of(Example.class, "ratios"), Grid.of(1), divisors, divisors, quotients);
    assertArrayEquals(new int[] {-1, 1}, new int[] {quotients[0], quotients[1]});

    float[] a = {1, 2};
    float[] c = new float[4];
    device.launch(Kernel.of(Example.class, "matmul"), Grid.of(1, 1), a, a, c, 2, 2, 1);
    assertArrayEquals(new float[] {1, 2, 2, 4}, c);
  }
}
