// A tile that is both operands of a loop's product changes its layout once.

// RUN: nereid-opt %s --through hoist-conversions --target sm_80 | FileCheck %s
// CHECK:      %[[X:.*]] = mem.load
// CHECK:      %[[CONVERTED:.*]] = sched.convert %[[X]]
// CHECK-NEXT: scf.for
// CHECK:        tt.dot %[[X]], %[[CONVERTED]]

tt.func public @repeats(%a: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %c: !tt.ptr<f32>, %trips: i32) {
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %lanes = tt.make_range {start = 0 : i32, end = 4096 : i32} : tensor<4096xi32>
  %cells = tt.reshape %lanes : tensor<4096xi32> -> tensor<64x64xi32>
  %as = tt.splat %a : !tt.ptr<f16> -> tensor<64x64x!tt.ptr<f16>>
  %sources = tt.addptr %as, %cells : tensor<64x64x!tt.ptr<f16>>, tensor<64x64xi32>
  %x = tt.load %sources : tensor<64x64x!tt.ptr<f16>>
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %result = scf.for %trip = %zero to %trips step %one iter_args(%sum = %zeros) -> tensor<64x64xf32> : i32 {
    %next = tt.dot %x, %x, %sum : tensor<64x64xf16> * tensor<64x64xf16> -> tensor<64x64xf32>
    scf.yield %next : tensor<64x64xf32>
  }
  %cs = tt.splat %c : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %targets = tt.addptr %cs, %cells : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  tt.store %targets, %result : tensor<64x64x!tt.ptr<f32>>
  tt.return
}
