// An operand that the threads have computed goes through shared memory, for as long as it is needed.

// RUN: nereid-opt %s --through stage-operands --target sm_90a | FileCheck %s
// CHECK:      %[[FIRST:.*]] = tt.dot
// CHECK:      %[[NARROW:.*]] = arith.truncf %[[FIRST]]
// CHECK:      %[[BUFFER:.*]] = sched.alloc 1 of 8192
// CHECK:      sched.write %[[NARROW]] to %[[PLACE:.*]] {
// CHECK-NEXT: sched.fence
// CHECK-NEXT: mem.barrier
// CHECK-NEXT: %[[READ:.*]] = sched.read %[[PLACE]]
// CHECK-NEXT: tt.dot %[[NARROW]], %[[READ]]
// CHECK-NEXT: sched.free %[[BUFFER]]

// With no room for it, `mma.sync` takes it from registers, after a change of layout.
// RUN: nereid-opt %s --through insert-conversions --target sm_80 --shared-bytes 4096 \
// RUN:   | FileCheck %s --check-prefix TIGHT --implicit-check-not sched.write
// TIGHT:      %[[NARROW:.*]] = arith.truncf
// TIGHT:      %[[CONVERTED:.*]] = sched.convert %[[NARROW]]
// TIGHT-NEXT: tt.dot %{{.*}}, %[[CONVERTED]]

tt.func public @squares(%a: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %c: !tt.ptr<f32>) {
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %lanes = tt.make_range {start = 0 : i32, end = 4096 : i32} : tensor<4096xi32>
  %cells = tt.reshape %lanes : tensor<4096xi32> -> tensor<64x64xi32>
  %as = tt.splat %a : !tt.ptr<f16> -> tensor<64x64x!tt.ptr<f16>>
  %sources = tt.addptr %as, %cells : tensor<64x64x!tt.ptr<f16>>, tensor<64x64xi32>
  %x = tt.load %sources : tensor<64x64x!tt.ptr<f16>>
  %square = tt.dot %x, %x, %zeros : tensor<64x64xf16> * tensor<64x64xf16> -> tensor<64x64xf32>
  %y = arith.truncf %square : tensor<64x64xf32> to tensor<64x64xf16>
  %fourth = tt.dot %y, %y, %zeros : tensor<64x64xf16> * tensor<64x64xf16> -> tensor<64x64xf32>
  %cs = tt.splat %c : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %targets = tt.addptr %cs, %cells : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  tt.store %targets, %fourth : tensor<64x64x!tt.ptr<f32>>
  tt.return
}
