package dev.nereid.internal.tile;

import dev.nereid.Float16;
import dev.nereid.Triton;

/**
 * Methods of {@code Math} and the box classes, for arguments that are only known at run time. They
 * are never run, only inlined into kernels. A method stands for those of its name and type.
 */
final class JdkMethods {
  private JdkMethods() {}

  static int floorDiv(int a, int b) {
    return (a ^ b) < 0 && a % b != 0 ? a / b - 1 : a / b;
  }

  static long floorDiv(long a, long b) {
    return (a ^ b) < 0 && a % b != 0 ? a / b - 1 : a / b;
  }

  static long floorDiv(long a, int b) {
    return floorDiv(a, (long) b);
  }

  static int floorMod(int a, int b) {
    return a - floorDiv(a, b) * b;
  }

  static long floorMod(long a, long b) {
    return a - floorDiv(a, b) * b;
  }

  static int floorMod(long a, int b) {
    return (int) floorMod(a, (long) b);
  }

  static int ceilDiv(int a, int b) {
    return (a ^ b) >= 0 && a % b != 0 ? a / b + 1 : a / b;
  }

  static long ceilDiv(long a, long b) {
    return (a ^ b) >= 0 && a % b != 0 ? a / b + 1 : a / b;
  }

  static long ceilDiv(long a, int b) {
    return ceilDiv(a, (long) b);
  }

  static int ceilMod(int a, int b) {
    return a - ceilDiv(a, b) * b;
  }

  static long ceilMod(long a, long b) {
    return a - ceilDiv(a, b) * b;
  }

  static int ceilMod(long a, int b) {
    return (int) ceilMod(a, (long) b);
  }

  static int clamp(long value, int low, int high) {
    return Triton.clamp(value, low, high).intValue();
  }

  static long clamp(long value, long low, long high) {
    return Triton.clamp(value, low, high).longValue();
  }

  static float clamp(float value, float low, float high) {
    return Triton.clamp(value, low, high).floatValue();
  }

  static double clamp(double value, double low, double high) {
    return Triton.clamp(value, low, high).doubleValue();
  }

  static int round(float x) {
    return (int) Math.floor(x + 0.5);
  }

  static long round(double x) {
    double below = Math.floor(x);
    return (long) (x - below >= 0.5 ? below + 1 : below);
  }

  static float signum(float x) {
    return x > 0 ? 1 : x < 0 ? -1 : x;
  }

  static double signum(double x) {
    return x > 0 ? 1 : x < 0 ? -1 : x;
  }

  static int signum(int x) {
    return compare(x, 0);
  }

  static int signum(long x) {
    return compare(x, 0L);
  }

  static float copySign(float size, float sign) {
    return Float.floatToRawIntBits(sign) < 0 ? -Math.abs(size) : Math.abs(size);
  }

  static double copySign(double size, double sign) {
    return Double.doubleToRawLongBits(sign) < 0 ? -Math.abs(size) : Math.abs(size);
  }

  static int getExponent(float x) {
    return Triton.getExponent(x).intValue();
  }

  static int getExponent(double x) {
    return Triton.getExponent(x).intValue();
  }

  static float scalb(float x, int exponent) {
    return Triton.scalb(x, exponent).floatValue();
  }

  static double scalb(double x, int exponent) {
    return Triton.scalb(x, exponent).doubleValue();
  }

  static float ulp(float x) {
    return Triton.ulp(x).floatValue();
  }

  static double ulp(double x) {
    return Triton.ulp(x).doubleValue();
  }

  static float nextUp(float x) {
    return Triton.nextUp(x).floatValue();
  }

  static double nextUp(double x) {
    return Triton.nextUp(x).doubleValue();
  }

  static float nextDown(float x) {
    return Triton.nextDown(x).floatValue();
  }

  static double nextDown(double x) {
    return Triton.nextDown(x).doubleValue();
  }

  static float nextAfter(float x, double direction) {
    return Triton.nextAfter(x, direction).floatValue();
  }

  static double nextAfter(double x, double direction) {
    return Triton.nextAfter(x, direction).doubleValue();
  }

  static double ieeeRemainder(double a, double b) {
    return Triton.ieeeRemainder(a, b).doubleValue();
  }

  static double toRadians(double degrees) {
    return degrees * (Math.PI / 180);
  }

  static double toDegrees(double radians) {
    return radians * (180 / Math.PI);
  }

  static boolean isNaN(float x) {
    return x != x;
  }

  static boolean isNaN(double x) {
    return x != x;
  }

  static boolean isInfinite(float x) {
    return Math.abs(x) > Float.MAX_VALUE;
  }

  static boolean isInfinite(double x) {
    return Math.abs(x) > Double.MAX_VALUE;
  }

  static boolean isFinite(float x) {
    return Math.abs(x) <= Float.MAX_VALUE;
  }

  static boolean isFinite(double x) {
    return Math.abs(x) <= Double.MAX_VALUE;
  }

  static int floatToIntBits(float x) {
    return isNaN(x) ? 0x7fc00000 : Float.floatToRawIntBits(x);
  }

  static long doubleToLongBits(double x) {
    return isNaN(x) ? 0x7ff8000000000000L : Double.doubleToRawLongBits(x);
  }

  static short floatToFloat16(float x) {
    return Triton.conv(Float16.class, x).bitcast(short.class).shortValue();
  }

  static float float16ToFloat(short bits) {
    return Triton.bitcast(Float16.class, bits).floatValue();
  }

  static long multiplyFull(int a, int b) {
    return (long) a * b;
  }

  static long multiplyHigh(long a, long b) {
    return Math.unsignedMultiplyHigh(a, b) - (a >> 63 & b) - (b >> 63 & a);
  }

  static int compare(int a, int b) {
    return a < b ? -1 : a == b ? 0 : 1;
  }

  static int compare(long a, long b) {
    return a < b ? -1 : a == b ? 0 : 1;
  }

  static int compare(float a, float b) {
    return a < b ? -1 : a > b ? 1 : compare(floatToIntBits(a), floatToIntBits(b));
  }

  static int compare(double a, double b) {
    return a < b ? -1 : a > b ? 1 : compare(doubleToLongBits(a), doubleToLongBits(b));
  }

  static int compareUnsigned(int a, int b) {
    return compare(a + Integer.MIN_VALUE, b + Integer.MIN_VALUE);
  }

  static int compareUnsigned(long a, long b) {
    return compare(a + Long.MIN_VALUE, b + Long.MIN_VALUE);
  }

  static int toUnsignedInt(byte x) {
    return x & 0xff;
  }

  static int toUnsignedInt(short x) {
    return x & 0xffff;
  }

  static long toUnsignedLong(byte x) {
    return toUnsignedInt(x);
  }

  static long toUnsignedLong(short x) {
    return toUnsignedInt(x);
  }

  static long toUnsignedLong(int x) {
    return x & 0xffffffffL;
  }

  static int sum(int a, int b) {
    return a + b;
  }

  static long sum(long a, long b) {
    return a + b;
  }

  static float sum(float a, float b) {
    return a + b;
  }

  static double sum(double a, double b) {
    return a + b;
  }

  static int rotateLeft(int x, int distance) {
    return x << distance | x >>> -distance;
  }

  static long rotateLeft(long x, int distance) {
    return x << distance | x >>> -distance;
  }

  static int rotateRight(int x, int distance) {
    return rotateLeft(x, -distance);
  }

  static long rotateRight(long x, int distance) {
    return rotateLeft(x, -distance);
  }

  static short reverseBytes(short x) {
    return (short) (x << 8 | x >> 8 & 0xff);
  }

  static int reverseBytes(int x) {
    return rotateLeft(x & 0x00ff00ff, 24) | rotateLeft(x & 0xff00ff00, 8);
  }

  static long reverseBytes(long x) {
    return (long) reverseBytes((int) x) << 32 | toUnsignedLong(reverseBytes((int) (x >> 32)));
  }

  static int reverse(int x) {
    return (int) (reverse((long) x) >> 32);
  }

  static long reverse(long x) {
    long pairs = (x & 0x5555555555555555L) << 1 | x >>> 1 & 0x5555555555555555L;
    long nibbles = (pairs & 0x3333333333333333L) << 2 | pairs >>> 2 & 0x3333333333333333L;
    return reverseBytes((nibbles & 0x0f0f0f0f0f0f0f0fL) << 4 | nibbles >>> 4 & 0x0f0f0f0f0f0f0f0fL);
  }

  static int compress(int x, int mask) {
    return (int) compress((long) x, toUnsignedLong(mask));
  }

  static long compress(long x, long mask) {
    long packed = 0;
    for (long left = mask, bit = 1; left != 0; left &= left - 1, bit <<= 1) {
      packed |= (x & lowestOneBit(left)) != 0 ? bit : 0;
    }
    return packed;
  }

  static int expand(int x, int mask) {
    return (int) expand((long) x, toUnsignedLong(mask));
  }

  static long expand(long x, long mask) {
    long spread = 0;
    for (long left = mask, bit = 1; left != 0; left &= left - 1, bit <<= 1) {
      spread |= (x & bit) != 0 ? lowestOneBit(left) : 0;
    }
    return spread;
  }

  static int bitCount(int x) {
    return bitCount(toUnsignedLong(x));
  }

  static int bitCount(long x) {
    long pairs = (x & 0x5555555555555555L) + (x >>> 1 & 0x5555555555555555L);
    long nibbles = (pairs & 0x3333333333333333L) + (pairs >>> 2 & 0x3333333333333333L);
    long bytes = (nibbles + (nibbles >>> 4)) & 0x0f0f0f0f0f0f0f0fL;
    return (int) (bytes * 0x0101010101010101L >>> 56);
  }

  static int numberOfTrailingZeros(int x) {
    return bitCount(~x & (x - 1));
  }

  static int numberOfTrailingZeros(long x) {
    return bitCount(~x & (x - 1));
  }

  static int numberOfLeadingZeros(int x) {
    return Integer.SIZE - bitCount(fillDown(toUnsignedLong(x)));
  }

  static int numberOfLeadingZeros(long x) {
    return Long.SIZE - bitCount(fillDown(x));
  }

  static int lowestOneBit(int x) {
    return x & -x;
  }

  static long lowestOneBit(long x) {
    return x & -x;
  }

  static int highestOneBit(int x) {
    return (int) highestOneBit(toUnsignedLong(x));
  }

  static long highestOneBit(long x) {
    long filled = fillDown(x);
    return filled ^ filled >>> 1;
  }

  /** Sets every bit below the highest one. */
  private static long fillDown(long x) {
    long filled = x;
    for (int distance = 1; distance < Long.SIZE; distance *= 2) {
      filled |= filled >>> distance;
    }
    return filled;
  }
}
