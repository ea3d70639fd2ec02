package dev.nereid.junit;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Ptr;
import dev.nereid.Triton;
import dev.nereid.type.JavaType;
import dev.nereid.type.PtrType;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.opentest4j.AssertionFailedError;

@ExtendWith(TritonTestExtension.class)
class CodeModelsTest {
  private static final String MODEL =
      """
      module ()void -> {
          tt.func @"put_ptr<int>_int_void" (%0 : ptr<int>, %1 : int)void -> {
              %2 : int = arith.muli %1 %1;
              %3 : int = arith.subi %2 %1;
              tt.store %0 %3;
              tt.return;
          };
          unreachable;
      };
      """;

  @TritonCodeModel(MODEL)
  @CodeReflection
  static void put(Ptr x, int n) {
    Triton.store(x, n * n - n);
  }

  @TritonTestExtension.Kernel("put")
  @Test
  void theExtensionComparesForTheGivenTypes(TritonTestExtension.TritonTestData kernel) {
    kernel.test(List.of(new PtrType(JavaType.INT), JavaType.INT));
    var failure =
        assertThrows(
            AssertionFailedError.class,
            () -> kernel.test(List.of(new PtrType(JavaType.LONG), JavaType.INT)));
    assertTrue(
        failure.getMessage().contains("+ %4 : long = arith.extsi %3;"), failure.getMessage());
  }

  @TritonCodeModel(
      """
      module ()void -> {
          tt.func @"unused_int_8_void" (%0 : int)void -> {
              tt.consume %0;
              %1 : tensor<x8, int> = tt.make_range @start="0" @end="8";
              tt.consume %1;
              tt.return;
          };
          unreachable;
      };
      """)
  @CodeReflection
  static void unused(int n, @Constant int size) {
    TritonTest.consume(n);
    TritonTest.consume(Triton.arange(0, size));
  }

  @TritonTestExtension.Kernel("unused")
  @Test
  void aLambdaHasTheModelOfItsCall(TritonTestExtension.TritonTestData kernel) {
    kernel.test(() -> unused(1, 8));
    assertThrows(AssertionFailedError.class, () -> kernel.test(() -> unused(1, 16)));
  }

  @TritonCodeModel("")
  @Test
  void aBodyOfForEachHasAModel(TritonTestExtension.TritonTestData body) {
    var x = new int[1];
    body.test(_ -> {});
    String diff =
        assertThrows(AssertionFailedError.class, () -> body.test(i -> x[i] = i * i)).getMessage();
    assertTrue(diff.contains("arith.muli %index0, %index0") && !diff.contains("loc("), diff);
  }

  @CodeReflection
  static void consuming(Ptr x) {
    TritonTest.consume(x);
    Triton.store(x, 3);
  }

  @OnDevices
  void aLaunchIgnoresWhatIsConsumed(Device device) {
    var x = new int[1];
    device.launch(Grid.of(1), () -> consuming(Ptr.of(x)));
    assertEquals(3, x[0]);
  }

  @Test
  void whitespaceAndValueNumbersDoNotCount() {
    String other = MODEL.replace("%", "%7").replace(" : ", ":").replaceAll("\\s+", "\r\n\t");
    assertDoesNotThrow(() -> CodeModels.assertAlike("put", other, MODEL));
  }

  @Test
  void exchangedOperandsDoCount() {
    assertEquals(
        List.of("- %3 : int = arith.subi %1 %2;", "+ %3 : int = arith.subi %2 %1;"),
        changes(MODEL.replace("subi %2 %1", "subi %1 %2")));
  }

  @Test
  void oneMoreOperationIsOneLineOfTheDiff() {
    assertEquals(
        List.of("- %9 : int = arith.addi %1 %1;"),
        changes(MODEL.replace("%2 : int =", "%9 : int = arith.addi %1 %1; %2 : int =")));
  }

  private static List<String> changes(String expected) {
    return assertThrows(
            AssertionFailedError.class, () -> CodeModels.assertAlike("put", expected, MODEL))
        .getMessage()
        .lines()
        .filter(line -> line.matches("[-+] .*"))
        .toList();
  }
}
