// RUN: nereid-opt --split --prepare %s | FileCheck %s

// CHECK-LABEL: @uniform
// CHECK-NEXT: %0 = math.exp %arg0 : f32
// CHECK-NEXT: %1 = tt.splat %0 : f32 -> tensor<4x8xf32>
// CHECK-NEXT: tt.print "" : %1
tt.func @uniform(%x: f32) {
  %0 = tt.splat %x : f32 -> tensor<4x1xf32>
  %1 = math.exp %0 : tensor<4x1xf32>
  %2 = tt.broadcast %1 : tensor<4x1xf32> -> tensor<4x8xf32>
  tt.print "" : %2 : tensor<4x8xf32>
  tt.return
}
// -----
// CHECK-LABEL: @rank_zero
// CHECK-NEXT: %0 = arith.addf %arg0, %arg0 fastmath<contract> : f32
// CHECK-NEXT: tt.print "" : %0 : f32
tt.func @rank_zero(%x: f32) {
  %0 = tt.splat %x : f32 -> tensor<f32>
  %1 = arith.addf %0, %0 : tensor<f32>
  tt.print "" : %1 : tensor<f32>
  tt.return
}
// -----
// CHECK-LABEL: @accumulation
// CHECK: %[[A:.*]] = tt.splat %arg0
// CHECK: %[[C:.*]] = tt.splat %arg1
// CHECK-NEXT: tt.dot %[[A]], %[[A]], %[[C]]
// CHECK-NEXT: tt.print
tt.func @accumulation(%x: f32, %y: f32) {
  %zero = arith.constant dense<0.0> : tensor<4x4xf32>
  %a = tt.splat %x : f32 -> tensor<4x4xf32>
  %0 = tt.dot %a, %a, %zero : tensor<4x4xf32> * tensor<4x4xf32> -> tensor<4x4xf32>
  %c = tt.splat %y : f32 -> tensor<4x4xf32>
  %1 = arith.addf %c, %0 : tensor<4x4xf32>
  tt.print "" : %1 : tensor<4x4xf32>
  tt.return
}
// -----
// The difference of these bounds overflows.
// CHECK-LABEL: @long_loop
// CHECK: scf.for
tt.func @long_loop() {
  %least = arith.constant -2147483648 : i32
  %most = arith.constant 1073741824 : i32
  scf.for %i = %least to %most step %most : i32 {
    tt.print "" : %i : i32
  }
  tt.return
}
// -----
// A tile that only drifts goes through control flow as a scalar.
// CHECK-LABEL: @drift
// CHECK: scf.for {{.*}} -> (i64)
// CHECK: scf.while {{.*}} : (i64) -> i64
// CHECK: arith.select %arg2, %arg1, %c0_i64 : i64
!tile = tensor<4xi64>
tt.func @drift(%n: i64, %step: i64, %c: i1) {
  %range = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
  %start = arith.extsi %range : tensor<4xi32> to !tile
  %steps = tt.splat %step : i64 -> !tile
  %0 = scf.for %i = %step to %n step %step iter_args(%t = %start) -> !tile : i64 {
    %next = arith.addi %t, %steps : !tile
    scf.yield %next : !tile
  }
  %1 = scf.while (%t = %start) : (!tile) -> !tile {
    scf.condition(%c) %t : !tile
  } do {
  ^bb0(%t: !tile):
    %next = arith.subi %t, %steps : !tile
    scf.yield %next : !tile
  }
  %2 = scf.if %c -> !tile {
    %next = arith.addi %steps, %start : !tile
    scf.yield %next : !tile
  } else {
    scf.yield %start : !tile
  }
  tt.print "" : %0, %1, %2 : !tile, !tile, !tile
  tt.return
}
