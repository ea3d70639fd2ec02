// A thread screens the arguments of an exponential if it has many.

// RUN: nereid-opt %s --through screen-exponentials --target sm_80 | FileCheck %s
// CHECK: math.exp2 {{.*}} sched.screened
// RUN: nereid-opt %s --through screen-exponentials --target sm_80 --warps 16 | not grep screened

tt.func public @weighs(%a: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %c: !tt.ptr<f32>, %flag: i1, %factor: f32) {
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %lanes = tt.make_range {start = 0 : i32, end = 4096 : i32} : tensor<4096xi32>
  %cells = tt.reshape %lanes : tensor<4096xi32> -> tensor<64x64xi32>
  %as = tt.splat %a : !tt.ptr<f16> -> tensor<64x64x!tt.ptr<f16>>
  %sources = tt.addptr %as, %cells : tensor<64x64x!tt.ptr<f16>>, tensor<64x64xi32>
  %x = tt.load %sources : tensor<64x64x!tt.ptr<f16>>
  %scores = tt.dot %x, %x, %zeros : tensor<64x64xf16> * tensor<64x64xf16> -> tensor<64x64xf32>
  %result = math.exp2 %scores : tensor<64x64xf32>
  %cs = tt.splat %c : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %targets = tt.addptr %cs, %cells : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  tt.store %targets, %result : tensor<64x64x!tt.ptr<f32>>
  tt.return
}
