// RUN: nereid run %s --kernel prints --grid 1 --out %t --device cpu \
// RUN:   | FileCheck %s --implicit-check-not idx
// RUN: nereid run %s --kernel prints --grid 1 --out %t --device sim:sm_80 | sort \
// RUN:   | FileCheck %s --implicit-check-not idx
// RUN: not nereid compile %s --kernel impure --target sm_80 2>&1 | FileCheck %s --check-prefix ASM

// CHECK:      idx (0, 0) x 5
// CHECK-NEXT: idx (0, 1) x 6
// CHECK-NEXT: idx (0, 2) x 7
// CHECK-NEXT: idx (1, 0) x 8
// CHECK-NEXT: idx (1, 1) x 9
// CHECK-NEXT: idx (1, 2) x 10
tt.func public @prints() {
  %row = tt.make_range {start = 5 : i32, end = 11 : i32} : tensor<6xi32>
  %tile = tt.reshape %row : tensor<6xi32> -> tensor<2x3xi32>
  tt.print "x" : %tile : tensor<2x3xi32>
  tt.return
}

// ASM: needs sizes that are powers of two; use 'tensor<128xi32>' and mask off the rest
tt.func public @impure() {
  %lanes = tt.make_range {start = 0 : i32, end = 96 : i32} : tensor<96xi32>
  %same = tt.elementwise_inline_asm "mov.b32 $0, $1;"
      {constraints = "=r,r", packed_element = 1 : i32, pure = false}
      %lanes : tensor<96xi32> -> tensor<96xi32>
  tt.return
}
