// A scalar that is first used behind an assertion on another is loaded beside that one.

// RUN: nereid-opt --through pin-loads --target sm_90a %s | FileCheck %s
// CHECK:     mem.load
// CHECK-NOT: sched.pinned
// CHECK:     mem.load {{.*}}sched.pinned
// CHECK:     tt.assert
tt.func public @pair(%lengths: !tt.ptr<i32>, %rows: !tt.ptr<i32>, %to: !tt.ptr<i32>) {
  %zero = arith.constant 0 : i32
  %length = tt.load %lengths : !tt.ptr<i32>
  %row = tt.load %rows : !tt.ptr<i32>
  %is_sound = arith.cmpi sge, %length, %zero : i32
  tt.assert %is_sound, "a negative length" : i1
  tt.store %to, %row : !tt.ptr<i32>
  tt.return
}
