// An element of a map is a thread, with no barrier and no shared memory.
// RUN: nereid compile %s --target sm_90a --emit asm | FileCheck %s --implicit-check-not bar. --implicit-check-not .shared
// RUN: nereid compile %s --target sm_90a --emit report | FileCheck %s --check-prefix REPORT
// RUN: nereid compile %s --target sm_90a --emit bin -o %t
// RUN: nereid compile %s --target gfx942 --emit bin -o %t
// RUN: nereid-opt --through hoist-loop-bounds %s | FileCheck %s --check-prefix PREPARED

// CHECK: ld.global.nc
// CHECK: sqrt.rn.f32
// REPORT: map_elementwise: a thread for each element

// The bound is read once.
// PREPARED: mem.load
// PREPARED-NEXT: scf.while
tt.func public @roots(%ends: !tt.ptr<i32>, %x: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %all = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %unused = "tt.map_elementwise"(%all) <{pack = 1 : i32}> ({
  ^bb0(%i: i32):
    %roots = tt.local_array 100 : !tt.ptr<f32>
    %ownEnd = tt.addptr %ends, %i : !tt.ptr<i32>, i32
    %count = scf.while (%k = %zero) : (i32) -> i32 {
      %end = tt.load %ownEnd : !tt.ptr<i32>
      %goesOn = arith.cmpi slt, %k, %end : i32
      scf.condition(%goesOn) %k : i32
    } do {
    ^bb0(%k: i32):
      %from = tt.addptr %x, %k : !tt.ptr<f32>, i32
      %to = tt.addptr %roots, %k : !tt.ptr<f32>, i32
      %square = tt.load %from : !tt.ptr<f32>
      %wide = arith.extf %square : f32 to f64
      %root = tt.precise_sqrt %wide : f64
      %narrow = arith.truncf %root : f64 to f32
      tt.store %to, %narrow : !tt.ptr<f32>
      %next = arith.addi %k, %one : i32
      scf.yield %next : i32
    }
    %picked = tt.addptr %roots, %i : !tt.ptr<f32>, i32
    %result = tt.load %picked : !tt.ptr<f32>
    %own = tt.addptr %out, %i : !tt.ptr<f32>, i32
    tt.store %own, %result : !tt.ptr<f32>
    tt.map_elementwise.return %i : i32
  }) : (tensor<128xi32>) -> tensor<128xi32>
  tt.return
}
