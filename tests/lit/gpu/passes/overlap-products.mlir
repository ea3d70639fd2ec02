// A trip's last product runs in the next trip, just after that one's first.

// RUN: nereid-opt %s --through overlap-products --target sm_90a --warps 8 | FileCheck %s
// CHECK:      } consumer {
// CHECK:      tt.dot
// CHECK:      %[[FIRST:.*]] = arith.truncf
// CHECK-NOT:  tt.dot
// CHECK:      %[[LOOP:.*]]:3 = scf.for {{.*}} iter_args(%[[SUM:.*]] = %{{.*}}, %[[P:.*]] = %[[FIRST]], %[[SLOT:.*]] = %{{.*}})
// CHECK:        tt.dot
// CHECK-NEXT:   sched.place %{{.*}}[%[[SLOT]]]
// CHECK:        tt.dot %[[P]], %{{.*}}, %[[SUM]] {sched.async
// CHECK:        sched.release %{{.*}}[%[[SLOT]]]
// CHECK:        math.exp2
// CHECK:      tt.dot %[[LOOP]]#1, %{{.*}}, %[[LOOP]]#0
// CHECK:      sched.release %{{.*}}[%[[LOOP]]#2]

// With two slots, holding the earlier trip's would leave the producer none.
// RUN: nereid-opt %s --through overlap-products --target sm_90a --warps 8 --stages 2 \
// RUN:   | FileCheck %s --check-prefix SHALLOW
// SHALLOW-COUNT-2: tt.dot
// SHALLOW-NOT:     tt.dot

tt.func public @chain(%a: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %c: !tt.ptr<f32>, %trips: i32) {
  %zeros = arith.constant dense<0.0> : tensor<128x64xf32>
  %tall = tt.make_range {start = 0 : i32, end = 8192 : i32} : tensor<8192xi32>
  %cells = tt.reshape %tall : tensor<8192xi32> -> tensor<128x64xi32>
  %as = tt.splat %a : !tt.ptr<f16> -> tensor<128x64x!tt.ptr<f16>>
  %sources = tt.addptr %as, %cells : tensor<128x64x!tt.ptr<f16>>, tensor<128x64xi32>
  %q = tt.load %sources : tensor<128x64x!tt.ptr<f16>>
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 64 : i32
  %unit = arith.constant 1 : i64
  %pitch = arith.constant 64 : i64
  %rows = arith.muli %trips, %size : i32
  %matrix = tt.make_tensor_descriptor %a, [%rows, %size], [%pitch, %unit] : <f16>, <tensor<64x64xf16>>
  %result = scf.for %trip = %zero to %trips step %one iter_args(%sum = %zeros) -> tensor<128x64xf32> : i32 {
    %top = arith.muli %trip, %size : i32
    %k = tt.descriptor_load %matrix[%top, %zero] : !tt.tensordesc<tensor<64x64xf16>> -> tensor<64x64xf16>
    %s = tt.dot %q, %k, %zeros : tensor<128x64xf16> * tensor<64x64xf16> -> tensor<128x64xf32>
    %e = math.exp2 %s : tensor<128x64xf32>
    %p = arith.truncf %e : tensor<128x64xf32> to tensor<128x64xf16>
    %next = tt.dot %p, %k, %sum : tensor<128x64xf16> * tensor<64x64xf16> -> tensor<128x64xf32>
    scf.yield %next : tensor<128x64xf32>
  }
  %cs = tt.splat %c : !tt.ptr<f32> -> tensor<128x64x!tt.ptr<f32>>
  %targets = tt.addptr %cs, %cells : tensor<128x64x!tt.ptr<f32>>, tensor<128x64xi32>
  tt.store %targets, %result : tensor<128x64x!tt.ptr<f32>>
  tt.return
}
