// RUN: nereid-opt --through unroll-element-loops %s | FileCheck %s

// The test `k < n && k * k < i` takes one branch. A division would have to wait for the first part.
// CHECK: scf.while
// CHECK-NOT: scf.if
// CHECK: arith.muli
// CHECK: arith.andi
// CHECK: scf.if
// CHECK-NOT: scf.if
// CHECK: scf.while
// CHECK: scf.if
// CHECK: arith.divsi
tt.func public @roots(%out: !tt.ptr<i32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %false = arith.constant false
  %all = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %unused = "tt.map_elementwise"(%all) <{pack = 1 : i32}> ({
  ^bb0(%i: i32):
    %own = tt.addptr %out, %i : !tt.ptr<i32>, i32
    %up = scf.while (%k = %zero) : (i32) -> i32 {
      %below = arith.cmpi slt, %k, %n : i32
      %next, %again = scf.if %below -> (i32, i1) {
        %square = arith.muli %k, %k : i32
        %small = arith.cmpi slt, %square, %i : i32
        %stepped = scf.if %small -> i32 {
          tt.store %own, %k : !tt.ptr<i32>
          %more = arith.addi %k, %one : i32
          scf.yield %more : i32
        } else {
          scf.yield %zero : i32
        }
        scf.yield %stepped, %small : i32, i1
      } else {
        scf.yield %zero, %false : i32, i1
      }
      scf.condition(%again) %next : i32
    } do {
    ^bb0(%k: i32):
      scf.yield %k : i32
    }
    %down = scf.while (%k = %n) : (i32) -> i32 {
      %above = arith.cmpi sgt, %k, %zero : i32
      %next, %again = scf.if %above -> (i32, i1) {
        %quotient = arith.divsi %i, %k : i32
        %large = arith.cmpi slt, %quotient, %k : i32
        %stepped = scf.if %large -> i32 {
          tt.store %own, %k : !tt.ptr<i32>
          %less = arith.subi %k, %one : i32
          scf.yield %less : i32
        } else {
          scf.yield %zero : i32
        }
        scf.yield %stepped, %large : i32, i1
      } else {
        scf.yield %zero, %false : i32, i1
      }
      scf.condition(%again) %next : i32
    } do {
    ^bb0(%k: i32):
      scf.yield %k : i32
    }
    tt.map_elementwise.return %i : i32
  }) : (tensor<128xi32>) -> tensor<128xi32>
  tt.return
}
