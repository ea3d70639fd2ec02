// RUN: nereid-opt --prepare %s | FileCheck %s --implicit-check-not arith.muli --implicit-check-not proven

// A minimum as torch.compile writes it. The mark that only the host may give is dropped.
// CHECK: %[[LESS:.*]] = arith.cmpi sle, %arg1, %arg2
// CHECK: arith.select %[[LESS]], %arg1, %arg2
tt.func public @least(%to: !tt.ptr<i32>, %a: i32, %b: i32) {
  %first = arith.cmpi sle, %a, %b : i32
  %second = arith.cmpi slt, %b, %a : i32
  %x = arith.extui %first : i1 to i32
  %y = arith.extui %second : i1 to i32
  %ax = arith.muli %a, %x : i32
  %by = arith.muli %y, %b : i32
  %least = arith.addi %ax, %by : i32
  %place = tt.addptr %to, %least : !tt.ptr<i32>, i32
  %rest = arith.remsi %least, %b {proven.natural} : i32
  tt.store %place, %rest {proven.in_bounds} : !tt.ptr<i32>
  tt.return
}
