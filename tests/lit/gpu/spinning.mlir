// A loop of scalars that waits on atomics runs in one thread, between two barriers.
// RUN: nereid compile %s --target sm_90a --emit asm | FileCheck %s
// RUN: nereid compile %s --target sm_90a --emit bin -o %t
// RUN: nereid compile %s --target sm_90a --emit report | FileCheck %s --check-prefix REPORT
// RUN: nereid compile %s --target sm_90a --emit asm | grep -c '\bbar' | grep -x 2

// CHECK: ld.relaxed.gpu.global.b64
// REPORT: while: one thread, with no barrier in the loop
tt.func public @look_back(%flags: !tt.ptr<i64>, %out: !tt.ptr<i64>) {
  %none = arith.constant 0 : i64
  %seen = scf.while : () -> i64 {
    %flag = tt.atomic_rmw add, relaxed, gpu, %flags, %none : (!tt.ptr<i64>, i64) -> i64
    %waits = arith.cmpi eq, %flag, %none : i64
    scf.condition(%waits) %flag : i64
  } do {
  ^bb0(%flag: i64):
    scf.yield
  }
  tt.store %out, %seen : !tt.ptr<i64>
  tt.return
}
