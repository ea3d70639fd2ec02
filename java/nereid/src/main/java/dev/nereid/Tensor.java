package dev.nereid;

import dev.nereid.Triton.CompareKind;
import dev.nereid.Triton.Hint;
import dev.nereid.Triton.Precision;
import dev.nereid.internal.interpreter.Tile;
import dev.nereid.type.TensorType;
import java.io.Serial;
import java.util.function.BinaryOperator;

/**
 * A tile: an immutable block of numbers, booleans or pointers inside a kernel. Its element type and
 * its shape are known at compile time.
 *
 * <p>The methods are the operations of {@link Triton} with this tile as the first operand, so that
 * {@code a.add(b).exp()} is {@code exp(add(a, b))}. A tile of rank 0 is a scalar: {@link
 * #intValue()} and its like turn it into a Java value for a branch or a loop bound.
 */
public sealed class Tensor extends Number permits Ptr {
  @Serial private static final long serialVersionUID = 1L;

  final transient Tile values;

  Tensor(Tile values) {
    this.values = values;
  }

  /** Returns the element type and the shape, a constant. */
  @CodeReflection
  public final TensorType type() {
    return Primitives.type(this);
  }

  /** Returns the class of the elements, or of what they point to, a constant. */
  @CodeReflection
  public final Class<?> elementType() {
    return Primitives.elementType(this);
  }

  /** Returns the size of each axis, as constants. */
  @CodeReflection
  public final int[] shape() {
    return Primitives.shape(this);
  }

  /** Returns the number of axes, a constant. */
  @CodeReflection
  public final int rank() {
    return shape().length;
  }

  /** Returns the number of elements, a constant. */
  @CodeReflection
  public final int size() {
    return Reordering.product(shape(), 0, rank());
  }

  /** Returns the size of an axis, a constant; -1 is the last axis. */
  @CodeReflection
  public final int size(int axis) {
    return shape()[axis(axis)];
  }

  /** Checks an axis, and counts it from the front. */
  @CodeReflection
  final int axis(int axis) {
    Primitives.staticAssert(
        axis >= -rank() && axis < rank(), "there is no axis " + axis + " in " + type());
    return Reordering.axis(axis, rank());
  }

  /** Returns a tile of rank 0 as a {@code boolean}, converted as by {@link Triton#conv}. */
  @CodeReflection
  public final boolean booleanValue() {
    return (Boolean) Primitives.scalar(boolean.class, this);
  }

  /** Returns a tile of rank 0 as a {@code byte}, converted as by {@link Triton#conv}. */
  @Override
  @CodeReflection
  public final byte byteValue() {
    return (Byte) Primitives.scalar(byte.class, this);
  }

  /** Returns a tile of rank 0 as a {@code short}, converted as by {@link Triton#conv}. */
  @Override
  @CodeReflection
  public final short shortValue() {
    return (Short) Primitives.scalar(short.class, this);
  }

  /** Returns a tile of rank 0 as an {@code int}, converted as by {@link Triton#conv}. */
  @Override
  @CodeReflection
  public final int intValue() {
    return (Integer) Primitives.scalar(int.class, this);
  }

  /** Returns a tile of rank 0 as a {@code long}, converted as by {@link Triton#conv}. */
  @Override
  @CodeReflection
  public final long longValue() {
    return (Long) Primitives.scalar(long.class, this);
  }

  /** Returns a tile of rank 0 as a {@code float}, converted as by {@link Triton#conv}. */
  @Override
  @CodeReflection
  public final float floatValue() {
    return (Float) Primitives.scalar(float.class, this);
  }

  /** Returns a tile of rank 0 as a {@code double}, converted as by {@link Triton#conv}. */
  @Override
  @CodeReflection
  public final double doubleValue() {
    return (Double) Primitives.scalar(double.class, this);
  }

  /** See {@link Triton#conv}. */
  @CodeReflection
  public final Tensor to(Class<?> type) {
    return Triton.conv(type, this);
  }

  /** See {@link Triton#convUnsigned}. */
  @CodeReflection
  public final Tensor toUnsigned(Class<?> type) {
    return Triton.convUnsigned(type, this);
  }

  /** See {@link Triton#bitcast}. */
  @CodeReflection
  public final Tensor bitcast(Class<?> type) {
    return Triton.bitcast(type, this);
  }

  /** See {@link Triton#broadcastTo(Object, int...)}. */
  @CodeReflection
  public final Tensor broadcastTo(int... shape) {
    return Triton.broadcastTo(this, shape);
  }

  /** See {@link Triton#expand(Object, int)}. */
  @CodeReflection
  public final Tensor expand(int axis) {
    return Triton.expand(this, axis);
  }

  /** See {@link Triton#expandDims(Object, int)}. */
  @CodeReflection
  public final Tensor expandDims(int axis) {
    return Triton.expandDims(this, axis);
  }

  /** See {@link Triton#reshape(Tensor, int...)}. */
  @CodeReflection
  public final Tensor reshape(int... shape) {
    return Triton.reshape(this, shape);
  }

  /** See {@link Triton#ravel(Tensor)}. */
  @CodeReflection
  public final Tensor ravel() {
    return Triton.ravel(this);
  }

  /** See {@link Triton#permute(Tensor, int...)}. */
  @CodeReflection
  public final Tensor permute(int... order) {
    return Triton.permute(this, order);
  }

  /** See {@link Triton#trans(Tensor)}. */
  @CodeReflection
  public final Tensor trans() {
    return Triton.trans(this);
  }

  /** See {@link Triton#join(Object, Object)}. */
  @CodeReflection
  public final Tensor join(Object b) {
    return Triton.join(this, b);
  }

  /** See {@link Triton#split(Tensor)}. */
  @CodeReflection
  public final Tensor[] split() {
    return Triton.split(this);
  }

  /** See {@link Triton#interleave(Tensor, Tensor)}. */
  @CodeReflection
  public final Tensor interleave(Tensor b) {
    return Triton.interleave(this, b);
  }

  /** See {@link Triton#cat(Tensor, Tensor)}. */
  @CodeReflection
  public final Tensor cat(Tensor b) {
    return Triton.cat(this, b);
  }

  /** See {@link Triton#cat(Tensor, Tensor, int)}. */
  @CodeReflection
  public final Tensor cat(Tensor b, int axis) {
    return Triton.cat(this, b, axis);
  }

  /** See {@link Triton#flip(Tensor)}. */
  @CodeReflection
  public final Tensor flip() {
    return Triton.flip(this);
  }

  /** See {@link Triton#flip(Tensor, int)}. */
  @CodeReflection
  public final Tensor flip(int axis) {
    return Triton.flip(this, axis);
  }

  /** See {@link Triton#gather(Tensor, Tensor, int)}. */
  @CodeReflection
  public final Tensor gather(Tensor index, int axis) {
    return Triton.gather(this, index, axis);
  }

  /** See {@link Triton#add(Number, Number)}. */
  @CodeReflection
  public final Tensor add(Number b) {
    return Triton.add(this, b);
  }

  /** As {@link #add(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor add(boolean b) {
    return Triton.add(this, b);
  }

  /** As {@link #add(Number)}, for a char. */
  @CodeReflection
  public final Tensor add(char b) {
    return Triton.add(this, b);
  }

  /** See {@link Triton#sub(Number, Number)}. */
  @CodeReflection
  public final Tensor sub(Number b) {
    return Triton.sub(this, b);
  }

  /** As {@link #sub(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor sub(boolean b) {
    return Triton.sub(this, b);
  }

  /** As {@link #sub(Number)}, for a char. */
  @CodeReflection
  public final Tensor sub(char b) {
    return Triton.sub(this, b);
  }

  /** See {@link Triton#mul(Number, Number)}. */
  @CodeReflection
  public final Tensor mul(Number b) {
    return Triton.mul(this, b);
  }

  /** As {@link #mul(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor mul(boolean b) {
    return Triton.mul(this, b);
  }

  /** As {@link #mul(Number)}, for a char. */
  @CodeReflection
  public final Tensor mul(char b) {
    return Triton.mul(this, b);
  }

  /** See {@link Triton#div(Number, Number)}. */
  @CodeReflection
  public final Tensor div(Number b) {
    return Triton.div(this, b);
  }

  /** As {@link #div(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor div(boolean b) {
    return Triton.div(this, b);
  }

  /** As {@link #div(Number)}, for a char. */
  @CodeReflection
  public final Tensor div(char b) {
    return Triton.div(this, b);
  }

  /** See {@link Triton#mod(Number, Number)}. */
  @CodeReflection
  public final Tensor mod(Number b) {
    return Triton.mod(this, b);
  }

  /** As {@link #mod(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor mod(boolean b) {
    return Triton.mod(this, b);
  }

  /** As {@link #mod(Number)}, for a char. */
  @CodeReflection
  public final Tensor mod(char b) {
    return Triton.mod(this, b);
  }

  /** See {@link Triton#multipleOf(Tensor, int)}. */
  @CodeReflection
  public final Tensor multipleOf(int factor) {
    return Triton.multipleOf(this, factor);
  }

  /** See {@link Triton#cdiv(Number, Number)}. */
  @CodeReflection
  public final Tensor cdiv(Number b) {
    return Triton.cdiv(this, b);
  }

  /** See {@link Triton#floorDiv(Number, Number)}. */
  @CodeReflection
  public final Tensor floorDiv(Number b) {
    return Triton.floorDiv(this, b);
  }

  /** See {@link Triton#floorMod(Number, Number)}. */
  @CodeReflection
  public final Tensor floorMod(Number b) {
    return Triton.floorMod(this, b);
  }

  /** See {@link Triton#ceilDiv(Number, Number)}. */
  @CodeReflection
  public final Tensor ceilDiv(Number b) {
    return Triton.ceilDiv(this, b);
  }

  /** See {@link Triton#ceilMod(Number, Number)}. */
  @CodeReflection
  public final Tensor ceilMod(Number b) {
    return Triton.ceilMod(this, b);
  }

  /** See {@link Triton#multiplyHigh(Number, Number)}. */
  @CodeReflection
  public final Tensor multiplyHigh(Number b) {
    return Triton.multiplyHigh(this, b);
  }

  /** See {@link Triton#divUnsigned(Number, Number)}. */
  @CodeReflection
  public final Tensor divUnsigned(Number b) {
    return Triton.divUnsigned(this, b);
  }

  /** See {@link Triton#modUnsigned(Number, Number)}. */
  @CodeReflection
  public final Tensor modUnsigned(Number b) {
    return Triton.modUnsigned(this, b);
  }

  /** See {@link Triton#umulhi(Number, Number)}. */
  @CodeReflection
  public final Tensor umulhi(Number b) {
    return Triton.umulhi(this, b);
  }

  /** See {@link Triton#maximum(Number, Number)}. */
  @CodeReflection
  public final Tensor maximum(Number b) {
    return Triton.maximum(this, b);
  }

  /** See {@link Triton#minimum(Number, Number)}. */
  @CodeReflection
  public final Tensor minimum(Number b) {
    return Triton.minimum(this, b);
  }

  /** See {@link Triton#clamp(Number, Number, Number)}. */
  @CodeReflection
  public final Tensor clamp(Number low, Number high) {
    return Triton.clamp(this, low, high);
  }

  /** See {@link Triton#fma(Number, Number, Number)}. */
  @CodeReflection
  public final Tensor fma(Number b, Number c) {
    return Triton.fma(this, b, c);
  }

  /** See {@link Triton#neg(Number)}. */
  @CodeReflection
  public final Tensor neg() {
    return Triton.neg(this);
  }

  /** See {@link Triton#abs(Number)}. */
  @CodeReflection
  public final Tensor abs() {
    return Triton.abs(this);
  }

  /** See {@link Triton#signum(Number)}. */
  @CodeReflection
  public final Tensor signum() {
    return Triton.signum(this);
  }

  /** See {@link Triton#copySign(Number, Number)}. */
  @CodeReflection
  public final Tensor copySign(Number sign) {
    return Triton.copySign(this, sign);
  }

  /** See {@link Triton#getExponent(Number)}. */
  @CodeReflection
  public final Tensor getExponent() {
    return Triton.getExponent(this);
  }

  /** See {@link Triton#scalb(Number, Number)}. */
  @CodeReflection
  public final Tensor scalb(Number exponent) {
    return Triton.scalb(this, exponent);
  }

  /** See {@link Triton#ulp(Number)}. */
  @CodeReflection
  public final Tensor ulp() {
    return Triton.ulp(this);
  }

  /** See {@link Triton#nextUp(Number)}. */
  @CodeReflection
  public final Tensor nextUp() {
    return Triton.nextUp(this);
  }

  /** See {@link Triton#nextDown(Number)}. */
  @CodeReflection
  public final Tensor nextDown() {
    return Triton.nextDown(this);
  }

  /** See {@link Triton#nextAfter(Number, Number)}. */
  @CodeReflection
  public final Tensor nextAfter(Number direction) {
    return Triton.nextAfter(this, direction);
  }

  /** See {@link Triton#ieeeRemainder(Number, Number)}. */
  @CodeReflection
  public final Tensor ieeeRemainder(Number b) {
    return Triton.ieeeRemainder(this, b);
  }

  /** See {@link Triton#and(Object, Object)}. */
  @CodeReflection
  public final Tensor and(Number b) {
    return Triton.and(this, b);
  }

  /** As {@link #and(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor and(boolean b) {
    return Triton.and(this, b);
  }

  /** As {@link #and(Number)}, for a char. */
  @CodeReflection
  public final Tensor and(char b) {
    return Triton.and(this, b);
  }

  /** See {@link Triton#or(Object, Object)}. */
  @CodeReflection
  public final Tensor or(Number b) {
    return Triton.or(this, b);
  }

  /** As {@link #or(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor or(boolean b) {
    return Triton.or(this, b);
  }

  /** As {@link #or(Number)}, for a char. */
  @CodeReflection
  public final Tensor or(char b) {
    return Triton.or(this, b);
  }

  /** See {@link Triton#xor(Object, Object)}. */
  @CodeReflection
  public final Tensor xor(Number b) {
    return Triton.xor(this, b);
  }

  /** As {@link #xor(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor xor(boolean b) {
    return Triton.xor(this, b);
  }

  /** As {@link #xor(Number)}, for a char. */
  @CodeReflection
  public final Tensor xor(char b) {
    return Triton.xor(this, b);
  }

  /** See {@link Triton#not(Object)}. */
  @CodeReflection
  public final Tensor not() {
    return Triton.not(this);
  }

  /** See {@link Triton#bitCount(Number)}. */
  @CodeReflection
  public final Tensor bitCount() {
    return Triton.bitCount(this);
  }

  /** See {@link Triton#shl(Object, Object)}. */
  @CodeReflection
  public final Tensor shl(Number b) {
    return Triton.shl(this, b);
  }

  /** As {@link #shl(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor shl(boolean b) {
    return Triton.shl(this, b);
  }

  /** As {@link #shl(Number)}, for a char. */
  @CodeReflection
  public final Tensor shl(char b) {
    return Triton.shl(this, b);
  }

  /** See {@link Triton#shr(Object, Object)}. */
  @CodeReflection
  public final Tensor shr(Number b) {
    return Triton.shr(this, b);
  }

  /** As {@link #shr(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor shr(boolean b) {
    return Triton.shr(this, b);
  }

  /** As {@link #shr(Number)}, for a char. */
  @CodeReflection
  public final Tensor shr(char b) {
    return Triton.shr(this, b);
  }

  /** See {@link Triton#ushr(Object, Object)}. */
  @CodeReflection
  public final Tensor ushr(Number b) {
    return Triton.ushr(this, b);
  }

  /** As {@link #ushr(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor ushr(boolean b) {
    return Triton.ushr(this, b);
  }

  /** As {@link #ushr(Number)}, for a char. */
  @CodeReflection
  public final Tensor ushr(char b) {
    return Triton.ushr(this, b);
  }

  /** See {@link Triton#compare(Object, Object, CompareKind)}. */
  @CodeReflection
  public final Tensor compare(Object b, CompareKind kind) {
    return Triton.compare(this, b, kind);
  }

  /** See {@link Triton#compareUnsigned(Number, Number, CompareKind)}. */
  @CodeReflection
  public final Tensor compareUnsigned(Number b, CompareKind kind) {
    return Triton.compareUnsigned(this, b, kind);
  }

  /** Returns the booleans {@code this == other}. */
  @CodeReflection
  public final Tensor eq(Number other) {
    return Triton.compare(this, other, CompareKind.Equal);
  }

  /** As {@link #eq(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor eq(boolean other) {
    return Triton.compare(this, other, CompareKind.Equal);
  }

  /** As {@link #eq(Number)}, for a char. */
  @CodeReflection
  public final Tensor eq(char other) {
    return Triton.compare(this, other, CompareKind.Equal);
  }

  /** Returns the booleans {@code this != other}. */
  @CodeReflection
  public final Tensor ne(Number other) {
    return Triton.compare(this, other, CompareKind.NotEqual);
  }

  /** As {@link #ne(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor ne(boolean other) {
    return Triton.compare(this, other, CompareKind.NotEqual);
  }

  /** As {@link #ne(Number)}, for a char. */
  @CodeReflection
  public final Tensor ne(char other) {
    return Triton.compare(this, other, CompareKind.NotEqual);
  }

  /** Returns the booleans {@code this < other}. */
  @CodeReflection
  public final Tensor lt(Number other) {
    return Triton.compare(this, other, CompareKind.LessThan);
  }

  /** As {@link #lt(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor lt(boolean other) {
    return Triton.compare(this, other, CompareKind.LessThan);
  }

  /** As {@link #lt(Number)}, for a char. */
  @CodeReflection
  public final Tensor lt(char other) {
    return Triton.compare(this, other, CompareKind.LessThan);
  }

  /** Returns the booleans {@code this <= other}. */
  @CodeReflection
  public final Tensor le(Number other) {
    return Triton.compare(this, other, CompareKind.LessThanOrEqual);
  }

  /** As {@link #le(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor le(boolean other) {
    return Triton.compare(this, other, CompareKind.LessThanOrEqual);
  }

  /** As {@link #le(Number)}, for a char. */
  @CodeReflection
  public final Tensor le(char other) {
    return Triton.compare(this, other, CompareKind.LessThanOrEqual);
  }

  /** Returns the booleans {@code this > other}. */
  @CodeReflection
  public final Tensor gt(Number other) {
    return Triton.compare(this, other, CompareKind.GreaterThan);
  }

  /** As {@link #gt(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor gt(boolean other) {
    return Triton.compare(this, other, CompareKind.GreaterThan);
  }

  /** As {@link #gt(Number)}, for a char. */
  @CodeReflection
  public final Tensor gt(char other) {
    return Triton.compare(this, other, CompareKind.GreaterThan);
  }

  /** Returns the booleans {@code this >= other}. */
  @CodeReflection
  public final Tensor ge(Number other) {
    return Triton.compare(this, other, CompareKind.GreaterThanOrEqual);
  }

  /** As {@link #ge(Number)}, for a Java boolean. */
  @CodeReflection
  public final Tensor ge(boolean other) {
    return Triton.compare(this, other, CompareKind.GreaterThanOrEqual);
  }

  /** As {@link #ge(Number)}, for a char. */
  @CodeReflection
  public final Tensor ge(char other) {
    return Triton.compare(this, other, CompareKind.GreaterThanOrEqual);
  }

  /** See {@link Triton#isNaN(Number)}. */
  @CodeReflection
  public final Tensor isNaN() {
    return Triton.isNaN(this);
  }

  /** See {@link Triton#isInfinite(Number)}. */
  @CodeReflection
  public final Tensor isInfinite() {
    return Triton.isInfinite(this);
  }

  /** See {@link Triton#isFinite(Number)}. */
  @CodeReflection
  public final Tensor isFinite() {
    return Triton.isFinite(this);
  }

  /** See {@link Triton#where(Object, Object, Object)}. */
  @CodeReflection
  public final Tensor where(Object a, Object b) {
    return Triton.where(this, a, b);
  }

  /** See {@link Triton#floor(Number)}. */
  @CodeReflection
  public final Tensor floor() {
    return Triton.floor(this);
  }

  /** See {@link Triton#ceil(Number)}. */
  @CodeReflection
  public final Tensor ceil() {
    return Triton.ceil(this);
  }

  /** See {@link Triton#rint(Number)}. */
  @CodeReflection
  public final Tensor rint() {
    return Triton.rint(this);
  }

  /** See {@link Triton#round(Number)}. */
  @CodeReflection
  public final Tensor round() {
    return Triton.round(this);
  }

  /** See {@link Triton#sqrt(Number)}. */
  @CodeReflection
  public final Tensor sqrt() {
    return Triton.sqrt(this);
  }

  /** See {@link Triton#rsqrt(Number)}. */
  @CodeReflection
  public final Tensor rsqrt() {
    return Triton.rsqrt(this);
  }

  /** See {@link Triton#cbrt(Number)}. */
  @CodeReflection
  public final Tensor cbrt() {
    return Triton.cbrt(this);
  }

  /** See {@link Triton#exp(Number)}. */
  @CodeReflection
  public final Tensor exp() {
    return Triton.exp(this);
  }

  /** See {@link Triton#exp2(Number)}. */
  @CodeReflection
  public final Tensor exp2() {
    return Triton.exp2(this);
  }

  /** See {@link Triton#expm1(Number)}. */
  @CodeReflection
  public final Tensor expm1() {
    return Triton.expm1(this);
  }

  /** See {@link Triton#log(Number)}. */
  @CodeReflection
  public final Tensor log() {
    return Triton.log(this);
  }

  /** See {@link Triton#log2(Number)}. */
  @CodeReflection
  public final Tensor log2() {
    return Triton.log2(this);
  }

  /** See {@link Triton#log10(Number)}. */
  @CodeReflection
  public final Tensor log10() {
    return Triton.log10(this);
  }

  /** See {@link Triton#log1p(Number)}. */
  @CodeReflection
  public final Tensor log1p() {
    return Triton.log1p(this);
  }

  /** See {@link Triton#sin(Number)}. */
  @CodeReflection
  public final Tensor sin() {
    return Triton.sin(this);
  }

  /** See {@link Triton#cos(Number)}. */
  @CodeReflection
  public final Tensor cos() {
    return Triton.cos(this);
  }

  /** See {@link Triton#tan(Number)}. */
  @CodeReflection
  public final Tensor tan() {
    return Triton.tan(this);
  }

  /** See {@link Triton#asin(Number)}. */
  @CodeReflection
  public final Tensor asin() {
    return Triton.asin(this);
  }

  /** See {@link Triton#acos(Number)}. */
  @CodeReflection
  public final Tensor acos() {
    return Triton.acos(this);
  }

  /** See {@link Triton#atan(Number)}. */
  @CodeReflection
  public final Tensor atan() {
    return Triton.atan(this);
  }

  /** See {@link Triton#sinh(Number)}. */
  @CodeReflection
  public final Tensor sinh() {
    return Triton.sinh(this);
  }

  /** See {@link Triton#cosh(Number)}. */
  @CodeReflection
  public final Tensor cosh() {
    return Triton.cosh(this);
  }

  /** See {@link Triton#tanh(Number)}. */
  @CodeReflection
  public final Tensor tanh() {
    return Triton.tanh(this);
  }

  /** See {@link Triton#erf(Number)}. */
  @CodeReflection
  public final Tensor erf() {
    return Triton.erf(this);
  }

  /** See {@link Triton#sigmoid(Number)}. */
  @CodeReflection
  public final Tensor sigmoid() {
    return Triton.sigmoid(this);
  }

  /** See {@link Triton#pow(Number, Number)}. */
  @CodeReflection
  public final Tensor pow(Number b) {
    return Triton.pow(this, b);
  }

  /** See {@link Triton#atan2(Number, Number)}. */
  @CodeReflection
  public final Tensor atan2(Number b) {
    return Triton.atan2(this, b);
  }

  /** See {@link Triton#hypot(Number, Number)}. */
  @CodeReflection
  public final Tensor hypot(Number b) {
    return Triton.hypot(this, b);
  }

  /** See {@link Triton#toRadians(Number)}. */
  @CodeReflection
  public final Tensor toRadians() {
    return Triton.toRadians(this);
  }

  /** See {@link Triton#toDegrees(Number)}. */
  @CodeReflection
  public final Tensor toDegrees() {
    return Triton.toDegrees(this);
  }

  /** See {@link Triton#softmax(Tensor)}. */
  @CodeReflection
  public final Tensor softmax() {
    return Triton.softmax(this);
  }

  /** See {@link Triton#softmax(Tensor, int)}. */
  @CodeReflection
  public final Tensor softmax(int axis) {
    return Triton.softmax(this, axis);
  }

  /** See {@link Triton#sum(Tensor)}. */
  @CodeReflection
  public final Tensor sum() {
    return Triton.sum(this);
  }

  /** See {@link Triton#sum(Tensor, int)}. */
  @CodeReflection
  public final Tensor sum(int axis) {
    return Triton.sum(this, axis);
  }

  /** See {@link Triton#sum(Tensor, int, boolean)}. */
  @CodeReflection
  public final Tensor sum(int axis, boolean keepDims) {
    return Triton.sum(this, axis, keepDims);
  }

  /** See {@link Triton#max(Tensor)}. */
  @CodeReflection
  public final Tensor max() {
    return Triton.max(this);
  }

  /** See {@link Triton#max(Tensor, int)}. */
  @CodeReflection
  public final Tensor max(int axis) {
    return Triton.max(this, axis);
  }

  /** See {@link Triton#max(Tensor, int, boolean)}. */
  @CodeReflection
  public final Tensor max(int axis, boolean keepDims) {
    return Triton.max(this, axis, keepDims);
  }

  /** See {@link Triton#min(Tensor)}. */
  @CodeReflection
  public final Tensor min() {
    return Triton.min(this);
  }

  /** See {@link Triton#min(Tensor, int)}. */
  @CodeReflection
  public final Tensor min(int axis) {
    return Triton.min(this, axis);
  }

  /** See {@link Triton#min(Tensor, int, boolean)}. */
  @CodeReflection
  public final Tensor min(int axis, boolean keepDims) {
    return Triton.min(this, axis, keepDims);
  }

  /** See {@link Triton#argmax(Tensor)}. */
  @CodeReflection
  public final Tensor argmax() {
    return Triton.argmax(this);
  }

  /** See {@link Triton#argmax(Tensor, int)}. */
  @CodeReflection
  public final Tensor argmax(int axis) {
    return Triton.argmax(this, axis);
  }

  /** See {@link Triton#argmax(Tensor, int, boolean)}. */
  @CodeReflection
  public final Tensor argmax(int axis, boolean keepDims) {
    return Triton.argmax(this, axis, keepDims);
  }

  /** See {@link Triton#argmin(Tensor)}. */
  @CodeReflection
  public final Tensor argmin() {
    return Triton.argmin(this);
  }

  /** See {@link Triton#argmin(Tensor, int)}. */
  @CodeReflection
  public final Tensor argmin(int axis) {
    return Triton.argmin(this, axis);
  }

  /** See {@link Triton#argmin(Tensor, int, boolean)}. */
  @CodeReflection
  public final Tensor argmin(int axis, boolean keepDims) {
    return Triton.argmin(this, axis, keepDims);
  }

  /** See {@link Triton#any(Tensor)}. */
  @CodeReflection
  public final Tensor any() {
    return Triton.any(this);
  }

  /** See {@link Triton#any(Tensor, int)}. */
  @CodeReflection
  public final Tensor any(int axis) {
    return Triton.any(this, axis);
  }

  /** See {@link Triton#all(Tensor)}. */
  @CodeReflection
  public final Tensor all() {
    return Triton.all(this);
  }

  /** See {@link Triton#all(Tensor, int)}. */
  @CodeReflection
  public final Tensor all(int axis) {
    return Triton.all(this, axis);
  }

  /** See {@link Triton#xorSum(Tensor)}. */
  @CodeReflection
  public final Tensor xorSum() {
    return Triton.xorSum(this);
  }

  /** See {@link Triton#xorSum(Tensor, int)}. */
  @CodeReflection
  public final Tensor xorSum(int axis) {
    return Triton.xorSum(this, axis);
  }

  /** See {@link Triton#reduce(Tensor, int, BinaryOperator)}. */
  @CodeReflection
  public final Tensor reduce(int axis, BinaryOperator<Tensor> combine) {
    return Triton.reduce(this, axis, combine);
  }

  /** See {@link Triton#associativeScan(Tensor, int, BinaryOperator)}. */
  @CodeReflection
  public final Tensor associativeScan(int axis, BinaryOperator<Tensor> combine) {
    return Triton.associativeScan(this, axis, combine);
  }

  /** See {@link Triton#associativeScan(Tensor, int, BinaryOperator, boolean)}. */
  @CodeReflection
  public final Tensor associativeScan(int axis, BinaryOperator<Tensor> combine, boolean reverse) {
    return Triton.associativeScan(this, axis, combine, reverse);
  }

  /** See {@link Triton#cumsum(Tensor, int)}. */
  @CodeReflection
  public final Tensor cumsum(int axis) {
    return Triton.cumsum(this, axis);
  }

  /** See {@link Triton#cumsum(Tensor, int, boolean)}. */
  @CodeReflection
  public final Tensor cumsum(int axis, boolean reverse) {
    return Triton.cumsum(this, axis, reverse);
  }

  /** See {@link Triton#cumprod(Tensor, int)}. */
  @CodeReflection
  public final Tensor cumprod(int axis) {
    return Triton.cumprod(this, axis);
  }

  /** See {@link Triton#cumprod(Tensor, int, boolean)}. */
  @CodeReflection
  public final Tensor cumprod(int axis, boolean reverse) {
    return Triton.cumprod(this, axis, reverse);
  }

  /** See {@link Triton#sort(Tensor)}. */
  @CodeReflection
  public final Tensor sort() {
    return Triton.sort(this);
  }

  /** See {@link Triton#sort(Tensor, int)}. */
  @CodeReflection
  public final Tensor sort(int axis) {
    return Triton.sort(this, axis);
  }

  /** See {@link Triton#sort(Tensor, int, boolean)}. */
  @CodeReflection
  public final Tensor sort(int axis, boolean descending) {
    return Triton.sort(this, axis, descending);
  }

  /** See {@link Triton#topk(Tensor, int)}. */
  @CodeReflection
  public final Tensor topk(int k) {
    return Triton.topk(this, k);
  }

  /** See {@link Triton#topk(Tensor, int, int)}. */
  @CodeReflection
  public final Tensor topk(int k, int axis) {
    return Triton.topk(this, k, axis);
  }

  /** See {@link Triton#argsort(Tensor)}. */
  @CodeReflection
  public final Tensor argsort() {
    return Triton.argsort(this);
  }

  /** See {@link Triton#argsort(Tensor, int)}. */
  @CodeReflection
  public final Tensor argsort(int axis) {
    return Triton.argsort(this, axis);
  }

  /** See {@link Triton#argsort(Tensor, int, boolean)}. */
  @CodeReflection
  public final Tensor argsort(int axis, boolean descending) {
    return Triton.argsort(this, axis, descending);
  }

  /** See {@link Triton#argtopk(Tensor, int)}. */
  @CodeReflection
  public final Tensor argtopk(int k) {
    return Triton.argtopk(this, k);
  }

  /** See {@link Triton#argtopk(Tensor, int, int)}. */
  @CodeReflection
  public final Tensor argtopk(int k, int axis) {
    return Triton.argtopk(this, k, axis);
  }

  /** See {@link Triton#histogram(Tensor, int)}. */
  @CodeReflection
  public final Tensor histogram(int bins) {
    return Triton.histogram(this, bins);
  }

  /** See {@link Triton#histogram(Tensor, int, Object)}. */
  @CodeReflection
  public final Tensor histogram(int bins, Object mask) {
    return Triton.histogram(this, bins, mask);
  }

  /** See {@link Triton#dot(Tensor, Tensor)}. */
  @CodeReflection
  public final Tensor dot(Tensor b) {
    return Triton.dot(this, b);
  }

  /** See {@link Triton#dot(Tensor, Tensor, Precision)}. */
  @CodeReflection
  public final Tensor dot(Tensor b, Precision precision) {
    return Triton.dot(this, b, precision);
  }

  /** See {@link Triton#dot(Tensor, Tensor, Tensor)}. */
  @CodeReflection
  public final Tensor dot(Tensor b, Tensor accumulator) {
    return Triton.dot(this, b, accumulator);
  }

  /** See {@link Triton#dot(Tensor, Tensor, Tensor, Precision)}. */
  @CodeReflection
  public final Tensor dot(Tensor b, Tensor accumulator, Precision precision) {
    return Triton.dot(this, b, accumulator, precision);
  }

  /** See {@link Triton#load(Tensor, Hint...)}. */
  @CodeReflection
  public final Tensor load(Hint... hints) {
    return Triton.load(this, hints);
  }

  /** See {@link Triton#load(Tensor, Object, Hint...)}. */
  @CodeReflection
  public final Tensor load(Object mask, Hint... hints) {
    return Triton.load(this, mask, hints);
  }

  /** See {@link Triton#load(Tensor, Object, Object, Hint...)}. */
  @CodeReflection
  public final Tensor load(Object mask, Object other, Hint... hints) {
    return Triton.load(this, mask, other, hints);
  }

  /** See {@link Triton#store(Tensor, Object, Hint...)}. */
  @CodeReflection
  public final void store(Object value, Hint... hints) {
    Triton.store(this, value, hints);
  }

  /** See {@link Triton#store(Tensor, Object, Object, Hint...)}. */
  @CodeReflection
  public final void store(Object value, Object mask, Hint... hints) {
    Triton.store(this, value, mask, hints);
  }

  /**
   * Returns the values as nested lists, which is how a debugger shows a tile on the interpreter.
   */
  @Override
  public final String toString() {
    return this instanceof Ptr named && named.memory != null
        ? "Ptr.of(" + named.memory + ")"
        : values.toString();
  }
}
