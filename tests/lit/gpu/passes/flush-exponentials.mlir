// The card's instruction takes the place of a choice that flushes by hand.

// RUN: nereid-opt %s --through flush-exponentials --target sm_80 | FileCheck %s
// CHECK:     %[[POWER:.*]] = math.exp2 {{.*}} {sched.flushes}
// CHECK-NOT: arith.select
// CHECK:     mem.store {{.*}} %[[POWER]]
// RUN: nereid-opt %s --through flush-exponentials --target gfx942 | not grep flushes

tt.func public @weighs(%a: !tt.ptr<f32>) {
  %zeros = arith.constant dense<0.0> : tensor<64xf32>
  %least = arith.constant dense<-126.0> : tensor<64xf32>
  %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
  %as = tt.splat %a : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %cells = tt.addptr %as, %lanes : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  %x = tt.load %cells : tensor<64x!tt.ptr<f32>>
  %power = math.exp2 %x : tensor<64xf32>
  %isTiny = arith.cmpf olt, %x, %least : tensor<64xf32>
  %result = arith.select %isTiny, %zeros, %power : tensor<64xi1>, tensor<64xf32>
  tt.store %cells, %result : tensor<64x!tt.ptr<f32>>
  tt.return
}
