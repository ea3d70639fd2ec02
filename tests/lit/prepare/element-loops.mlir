// RUN: nereid-opt --through unroll-element-loops %s | FileCheck %s

// Four trips load their indices, then gather, then add. The loop itself takes what is left over.
// CHECK: scf.for
// CHECK-COUNT-8: mem.load
// CHECK-COUNT-4: arith.addi
// CHECK: scf.for
// CHECK-COUNT-2: mem.load
// CHECK: scf.yield
// A loop of three trips is gone.
// CHECK-NOT: scf.for
// CHECK-COUNT-3: mem.store
tt.func public @gather(%columns: !tt.ptr<i32>, %x: !tt.ptr<i32>, %out: !tt.ptr<i32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %all = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %unused = "tt.map_elementwise"(%all) <{pack = 1 : i32}> ({
  ^bb0(%i: i32):
    %total = scf.for %k = %zero to %i step %one iter_args(%sum = %zero) -> i32 : i32 {
      %at = tt.addptr %columns, %k : !tt.ptr<i32>, i32
      %column = tt.load %at : !tt.ptr<i32>
      %from = tt.addptr %x, %column : !tt.ptr<i32>, i32
      %value = tt.load %from : !tt.ptr<i32>
      %more = arith.addi %sum, %value : i32
      scf.yield %more : i32
    }
    scf.for %k = %zero to %three step %one : i32 {
      %to = tt.addptr %out, %k : !tt.ptr<i32>, i32
      tt.store %to, %total : !tt.ptr<i32>
    }
    tt.map_elementwise.return %i : i32
  }) : (tensor<128xi32>) -> tensor<128xi32>
  tt.return
}
