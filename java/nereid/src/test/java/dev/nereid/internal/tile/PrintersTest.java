package dev.nereid.internal.tile;

import static dev.nereid.Triton.*;
import static dev.nereid.type.JavaType.FLOAT;
import static dev.nereid.type.JavaType.INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.junit.TritonCodeModel;
import dev.nereid.junit.TritonTestExtension;
import dev.nereid.junit.TritonTestExtension.TritonTestData;
import dev.nereid.type.ConstantType;
import dev.nereid.type.PtrType;
import dev.nereid.type.TypeElement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** One kernel in both printed forms, and the spellings that are easy to get wrong. */
@ExtendWith(TritonTestExtension.class)
class PrintersTest {
  private static final PtrType FLOATS = new PtrType(FLOAT);
  private static final List<TypeElement> TYPES = List.of(FLOATS, INT, new ConstantType(INT, 8));

  @TritonCodeModel(
      """
      module ()void -> {
        tt.func @"cdiv_int_8_int" (%0 : int)int -> {
          %1 : int = arith.constant @"8";
          %2 : int = arith.addi %0 %1;
          %3 : int = arith.constant @"1";
          %4 : int = arith.subi %2 %3;
          %5 : int = arith.divsi %4 %1;
          tt.return %5;
        };
        tt.func @"square_tensor<x8, float>_tensor<x8, float>"
            (%tile : tensor<x8, float>)tensor<x8, float> -> {
          %7 : tensor<x8, float> = arith.mulf %tile %tile;
          tt.return %7;
        };
        tt.func @"sumOfSquares_ptr<float>_int_8_void" (%x : ptr<float>, %n : int)void -> {
          %block : int = arith.constant @"8";
          %range : tensor<x8, int> = tt.make_range @start="0" @end="8";
          %zeros : tensor<x8, float> = arith.constant @"0.0";
          %13 : int = arith.constant @"0";
          %14 : int = tt.call %n @"cdiv_int_8_int";
          %15 : int = arith.constant @"1";
          %16 : Tuple<tensor<x8, float>, tensor<x8, int>> = scf.for %13 %14 %15 %zeros %range
              (%step : int, %total : tensor<x8, float>, %i : tensor<x8, int>)
              Tuple<tensor<x8, float>, tensor<x8, int>> -> {
            %20 : tensor<x8, ptr<float>> = tt.splat %x;
            %21 : tensor<x8, ptr<float>> = tt.addptr %20 %i;
            %22 : tensor<x8, int> = tt.splat %n;
            %23 : tensor<x8, int> = arith.cmpi %i %22 @"slt";
            %24 : tensor<x8, float> = tt.load %21 %23;
            %25 : tensor<x8, float> = tt.call %24 @"square_tensor<x8, float>_tensor<x8, float>";
            %26 : tensor<x8, float> = arith.addf %total %25;
            %27 : tensor<x8, int> = tt.splat %block;
            %28 : tensor<x8, int> = arith.addi %i %27;
            scf.yield %26 %28;
          };
          %29 : tensor<x8, float> = tuple.load %16 @"0";
          %30 : tensor<x8, int> = tuple.load %16 @"1";
          %31 : float = tt.reduce %29 @"0" (%32 : float, %33 : float)float -> {
            %34 : float = arith.addf %32 %33;
            tt.reduce.return %34;
          };
          tt.store %x %31;
          tt.return;
        };
        unreachable;
      };
      """)
  @CodeReflection
  static void sumOfSquares(Ptr x, int n, @Constant int block) {
    Tensor i = arange(0, block);
    Tensor total = zeros(float.class, block);
    for (int step = 0; step < cdiv(n, block); step++) {
      total = add(total, square(load(add(x, i), i.lt(n))));
      i = add(i, block);
    }
    store(x, sum(total, 0));
  }

  @CodeReflection
  static Tensor square(Tensor tile) {
    return mul(tile, tile);
  }

  @Test
  void sumOfSquares(TritonTestData kernel) {
    kernel.test(TYPES);
  }

  @Test
  void theDialectHasHelpersInlined() {
    assertEquals(
        """
        module {
          tt.func public @sumOfSquares(%arg0: !tt.ptr<f32>, %arg1: i32) {
            %c8_i32 = arith.constant 8 : i32
            %c0_i32 = arith.constant 0 : i32
            %c1_i32 = arith.constant 1 : i32
            %cst_3 = arith.constant dense<0.0> : tensor<8xf32>
            %0 = tt.make_range {end = 8 : i32, start = 0 : i32} : tensor<8xi32>
            %1 = arith.divsi %arg1, %c8_i32 : i32
            %2 = arith.muli %1, %c8_i32 : i32
            %3 = arith.subi %arg1, %2 : i32
            %4 = arith.cmpi sgt, %3, %c0_i32 : i32
            %5 = arith.extui %4 : i1 to i32
            %6 = arith.addi %1, %5 : i32
            %7:2 = scf.for %arg2 = %c0_i32 to %6 step %c1_i32 \
        iter_args(%arg3 = %cst_3, %arg4 = %0) -> (tensor<8xf32>, tensor<8xi32>) : i32 {
              %8 = tt.splat %arg0 : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
              %9 = tt.addptr %8, %arg4 : tensor<8x!tt.ptr<f32>>, tensor<8xi32>
              %10 = tt.splat %arg1 : i32 -> tensor<8xi32>
              %11 = arith.cmpi slt, %arg4, %10 : tensor<8xi32>
              %12 = tt.load %9, %11 : tensor<8x!tt.ptr<f32>>
              %13 = arith.mulf %12, %12 : tensor<8xf32>
              %14 = arith.addf %arg3, %13 : tensor<8xf32>
              %15 = tt.splat %c8_i32 : i32 -> tensor<8xi32>
              %16 = arith.addi %arg4, %15 : tensor<8xi32>
              scf.yield %14, %16 : tensor<8xf32>, tensor<8xi32>
            }
            %17 = "tt.reduce"(%7#0) <{axis = 0 : i32}> ({
            ^bb0(%arg5: f32, %arg6: f32):
              %18 = arith.addf %arg5, %arg6 : f32
              tt.reduce.return %18 : f32
            }) : (tensor<8xf32>) -> f32
            tt.store %arg0, %17 : !tt.ptr<f32>
            tt.return
          }
        }
        """,
        text("sumOfSquares", TYPES)
            .replaceAll("(?m)^#loc.*\n| loc\\((#loc\\d+|\"\\w+\"\\(#loc\\d+\\))\\)", ""));
  }

  @Test
  void anInlinedOperationHasItsLineAndItsCallers() {
    String text = text("sumOfSquares", TYPES);
    String tensor = "Ldev/nereid/Tensor;";
    int helper = ClassCode.of(getClass()).method("square", "(" + tensor + ")" + tensor).firstLine();
    int kernel =
        ClassCode.of(getClass()).method("sumOfSquares", "(Ldev/nereid/Ptr;II)V").firstLine();
    String site =
        alias(text, "callsite(%s at %s)".formatted(line(text, helper), line(text, kernel + 3)));
    assertTrue(text.contains("tensor<8xf32> loc(" + site + ")"), text);
    assertTrue(text.contains("%arg1: i32 loc(\"n\"("), text);
  }

  @CodeReflection
  static void odd(Ptr x) {
    devicePrint("\"%s\\\n∑", Float.NaN, -0.0, 1e-45f, Long.MIN_VALUE, true);
    store(x, full(BFloat16.class, Float.NEGATIVE_INFINITY));
  }

  @Test
  void textAndOddNumbersSurvive() {
    String text = text("odd", List.of(FLOATS));
    for (String part :
        List.of(
            "\"\\22%s\\5C\\0A\\E2\\88\\91\"",
            "0x7fc00000 : f32",
            "-0.0 : f64",
            "1.401298464324817E-45 : f32",
            "-9223372036854775808 : i64",
            "0xff800000 : f32")) {
      assertTrue(text.contains(part), "no " + part + " in " + text);
    }
    assertEquals("odd", Kernel.ofIr(text).name());
  }

  private static String text(String kernel, List<TypeElement> types) {
    return Kernel.of(PrintersTest.class, kernel).emit(Kernel.Stage.TTIR, types);
  }

  private static String line(String text, int number) {
    return alias(text, "\"PrintersTest.java\":" + number + ":0");
  }

  private static String alias(String text, String location) {
    return text.lines()
        .filter(line -> line.endsWith(" = loc(" + location + ")"))
        .map(line -> line.substring(0, line.indexOf(' ')))
        .findAny()
        .orElseThrow(() -> new AssertionError("no " + location + " in " + text));
  }
}
