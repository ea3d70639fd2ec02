// A tile whose elements all repeat goes round a loop as one value, and not as one for each element,
// which LLVM would take many minutes to merge. Here it says which argument the pointers are in.
//
// RUN: nereid compile %s --target sm_90a --emit llir | FileCheck %s
// CHECK: define {{.*}} @nereid_fills

!pointers = tensor<16384x!tt.ptr<i8>>

tt.func public @fills(%out: !tt.ptr<i8>, %stride: i32, %trips: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ones = arith.constant dense<1> : tensor<16384xi8>
  %lanes = tt.make_range {start = 0 : i32, end = 16384 : i32} : tensor<16384xi32>
  %strides = tt.splat %stride : i32 -> tensor<16384xi32>
  %base = tt.splat %out : !tt.ptr<i8> -> !pointers
  %first = tt.addptr %base, %lanes : !pointers, tensor<16384xi32>
  %last:2 = scf.while (%at = %first, %trip = %zero) : (!pointers, i32) -> (!pointers, i32) {
    %goesOn = arith.cmpi slt, %trip, %trips : i32
    %next = scf.if %goesOn -> !pointers {
      tt.store %at, %ones : !pointers
      %further = tt.addptr %at, %strides : !pointers, tensor<16384xi32>
      scf.yield %further : !pointers
    } else {
      scf.yield %base : !pointers
    }
    %later = arith.addi %trip, %one : i32
    scf.condition(%goesOn) %next, %later : !pointers, i32
  } do {
  ^bb0(%at: !pointers, %trip: i32):
    scf.yield %at, %trip : !pointers, i32
  }
  tt.return
}
