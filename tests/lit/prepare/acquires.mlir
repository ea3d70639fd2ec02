// RUN: nereid-opt --split --prepare %s | FileCheck %s

// Nothing in the launch writes the flag, so its writer may have written the data too.
// CHECK-LABEL: @waits_for_another_launch
// CHECK:       mem.load
// CHECK-NOT:   isVolatile
// CHECK:       mem.atomic_rmw load, acquire
// CHECK:       mem.load {{.*}}isVolatile = true
tt.func public @waits_for_another_launch(%flag: !tt.ptr<i32>, %x: !tt.ptr<i32>, %y: !tt.ptr<i32>) {
  %one = tt.load %x : !tt.ptr<i32>
  %seen = tt.atomic_poll acquire, gpu, %flag, %one : !tt.ptr<i32>, i32 -> i1
  %data = tt.load %x : !tt.ptr<i32>
  tt.store %y, %data : !tt.ptr<i32>
  tt.return
}
// -----
// A lock among the launch's own programs leaves its inputs constant.
// CHECK-LABEL: @takes_a_ticket
// CHECK-NOT:   isVolatile
tt.func public @takes_a_ticket(%next: !tt.ptr<i32>, %x: !tt.ptr<i32>, %y: !tt.ptr<i32>) {
  %one = arith.constant 1 : i32
  %own = tt.atomic_rmw add, acq_rel, gpu, %next, %one : (!tt.ptr<i32>, i32) -> i32
  %at = tt.addptr %x, %own : !tt.ptr<i32>, i32
  %data = tt.load %at : !tt.ptr<i32>
  tt.store %y, %data : !tt.ptr<i32>
  tt.return
}
