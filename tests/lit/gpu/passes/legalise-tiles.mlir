// Two loads that differ only in their masks become one.

// RUN: nereid-opt %s --through legalise-tiles --target sm_80 | FileCheck %s --implicit-check-not scf.if
// CHECK:      %[[MASK:.*]] = arith.select %arg2
// CHECK-NEXT: mem.load %{{.*}}[%{{.*}}], %[[MASK]]
// CHECK-NOT:  mem.load

tt.func public @merges(%a: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %c: !tt.ptr<f32>, %flag: i1, %factor: f32) {
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %lanes = tt.make_range {start = 0 : i32, end = 4096 : i32} : tensor<4096xi32>
  %cells = tt.reshape %lanes : tensor<4096xi32> -> tensor<64x64xi32>
  %as = tt.splat %a : !tt.ptr<f16> -> tensor<64x64x!tt.ptr<f16>>
  %sources = tt.addptr %as, %cells : tensor<64x64x!tt.ptr<f16>>, tensor<64x64xi32>
  %end = arith.constant dense<4000> : tensor<64x64xi32>
  %inside = arith.cmpi slt, %cells, %end : tensor<64x64xi32>
  %x = scf.if %flag -> tensor<64x64xf16> {
    %edge = tt.load %sources, %inside : tensor<64x64x!tt.ptr<f16>>
    scf.yield %edge : tensor<64x64xf16>
  } else {
    %whole = tt.load %sources : tensor<64x64x!tt.ptr<f16>>
    scf.yield %whole : tensor<64x64xf16>
  }
  %result = tt.dot %x, %x, %zeros : tensor<64x64xf16> * tensor<64x64xf16> -> tensor<64x64xf32>
  %cs = tt.splat %c : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %targets = tt.addptr %cs, %cells : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  tt.store %targets, %result : tensor<64x64x!tt.ptr<f32>>
  tt.return
}
