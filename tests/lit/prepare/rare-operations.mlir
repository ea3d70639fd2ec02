// RUN: nereid-opt --split --through resolve-externals %s | FileCheck %s

// CHECK-LABEL: @descriptor(%arg0: !tt.ptr<f16>, %arg1: i32, %arg2: i64)
// CHECK-NEXT: %0 = tt.make_tensor_descriptor %arg0, [%arg1], [%arg2]
// CHECK-NEXT: tt.descriptor_load %0[%arg1]
tt.func @descriptor(%d: !tt.tensordesc<tensor<8xf16>>, %size: i32, %stride: i64) {
  %0 = tt.descriptor_load %d[%size] : !tt.tensordesc<tensor<8xf16>> -> tensor<8xf16>
  tt.return
}
// -----
// CHECK-LABEL: @promises
// CHECK-NEXT: arith.addi %arg0, %arg0 : i32
// CHECK-NEXT: arith.mulf %arg1, %arg1 fastmath<contract> : f32
// CHECK-NEXT: scf.for
// CHECK-NEXT: } {tt.num_stages = 3 : i32}
// CHECK-NEXT: tt.return
tt.func @promises(%i: i32, %x: f32, %c: i1) {
  %0 = arith.addi %i, %i overflow<nsw> {tt.divisibility = dense<16> : tensor<1xi32>} : i32
  %1 = arith.mulf %x, %x fastmath<fast> : f32
  llvm.intr.assume %c : i1
  scf.for %k = %i to %0 step %i : i32 {
  } {tt.flatten, tt.num_stages = 3 : i32}
  tt.return
}
// -----
// CHECK-LABEL: @equivalents
tt.func @equivalents(%x: f32, %c: i1) {
  // CHECK-NEXT: mem.barrier
  gpu.barrier
  // CHECK-NEXT: tt.assert %arg1, "holds"
  cf.assert %c, "holds"
  // CHECK-NEXT: tt.fp_to_fp %arg0 : f32 -> f8E5M2
  %0 = arith.truncf %x : f32 to f8E5M2
  // CHECK-NEXT: tt.fp_to_fp %arg0, rounding = rtz : f32 -> f16
  %1 = arith.truncf %x toward_zero : f32 to f16
  // CHECK-NEXT: arith.cmpf uno, %arg0, %arg0
  %2 = math.isnan %x : f32
  // CHECK-NEXT: %[[ZERO:.*]] = arith.constant dense<0> : tensor<4xi32>
  %3 = ub.poison : tensor<4xi32>
  // CHECK-NEXT: tt.join %[[ZERO]], %[[ZERO]]
  // CHECK-NEXT: tt.trans {{.*}} -> tensor<2x4xi32>
  // CHECK-NEXT: tt.reshape {{.*}} -> tensor<8xi32>
  %4 = tt.cat %3, %3 : tensor<4xi32> -> tensor<8xi32>
  // CHECK-NEXT: arith.constant 7 : i64
  %5 = arith.constant 7 : index
  tt.return
}
// -----
// CHECK-LABEL: @shortMap
// CHECK-NOT: tt.map_elementwise
// CHECK: %[[INSIDE:.*]] = arith.cmpi slt, {{.*}} : tensor<4xi32>
// CHECK: %[[X:.*]] = tt.load %{{.*}}, %[[INSIDE]] : tensor<4x!tt.ptr<f32>>
// CHECK: %[[Y:.*]] = tt.precise_divf %[[X]]
// CHECK: arith.select %[[INSIDE]], %[[Y]]
tt.func @shortMap(%p: !tt.ptr<f32>, %n: i32, %f: f32) {
  %i = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
  %0 = "tt.map_elementwise"(%i) <{pack = 1 : i32}> ({
  ^bb0(%a: i32):
    %inside = arith.cmpi slt, %a, %n : i32
    %1 = scf.if %inside -> (f32) {
      %at = tt.addptr %p, %a : !tt.ptr<f32>, i32
      %x = tt.load %at : !tt.ptr<f32>
      %y = arith.divf %x, %f : f32
      scf.yield %y : f32
    } else {
      scf.yield %f : f32
    }
    tt.map_elementwise.return %1 : f32
  }) : (tensor<4xi32>) -> tensor<4xf32>
  tt.print "" {isSigned = array<i32: 0>} : %0 : tensor<4xf32>
  tt.return
}
// -----
// CHECK-LABEL: @mapWithLoop
// CHECK: "tt.reduce"
// CHECK-NEXT: ^bb0(%[[X:.*]]: i32, %{{.*}}: f32, %{{.*}}: i32, %{{.*}}: f32):
// CHECK: %[[Y:.*]] = arith.sitofp %[[X]]
// CHECK-NEXT: tt.reduce.return %[[X]], %[[Y]]
// CHECK-NEXT: (tensor<4x2xi32>, tensor<4x2xf32>) -> (tensor<4xi32>, tensor<4xf32>)
tt.func @mapWithLoop() {
  %x = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
  %0 = "tt.map_elementwise"(%x) <{pack = 1 : i32}> ({
  ^bb0(%a: i32):
    scf.for %k = %a to %a step %a : i32 {
    }
    %1 = arith.sitofp %a : i32 to f32
    tt.map_elementwise.return %1 : f32
  }) : (tensor<4xi32>) -> tensor<4xf32>
  tt.print "" {isSigned = array<i32: 0>} : %0 : tensor<4xf32>
  tt.return
}
// -----
// CHECK-LABEL: @externals
tt.func @externals(%x: f32, %i: i64) {
  // CHECK-NEXT: math.floor %arg0
  %0 = tt.extern_elementwise %x {symbol = "__nv_floorf"} : (f32) -> f32
  // CHECK-NEXT: math.ctpop %arg1
  // CHECK-NEXT: arith.trunci
  %1 = tt.extern_elementwise %i {symbol = "__nv_popcll"} : (i64) -> i32
  // CHECK-NEXT: symbol = "__nv_erff"
  %2 = tt.extern_elementwise %x {libpath = "/no/such/file", symbol = "__nv_erff"} : (f32) -> f32
  // An `arith.mulf` could be fused with a sum, which is what this function is there to prevent.
  // CHECK-NEXT: symbol = "__nv_fmul_rn"
  %3 = tt.extern_elementwise %x, %x {symbol = "__nv_fmul_rn"} : (f32, f32) -> f32
  tt.return
}
