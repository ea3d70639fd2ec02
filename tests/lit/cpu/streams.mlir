// The fast paths for long rows, and for programs that wait, are chosen.

// DEFINE: %{code} = nereid compile %s --target cpu --emit llir --kernel
// RUN: %{code} long_scan | FileCheck %s --check-prefix LONG
// RUN: %{code} short_copy | not grep -E 'prefetch|nontemporal'
// RUN: %{code} wait | FileCheck %s --check-prefix WAIT --implicit-check-not atomicrmw

// LONG-DAG: call void @llvm.prefetch
// LONG-DAG: store {{.*}} !nontemporal
// LONG-DAG: call void @llvm.x86.sse.sfence
tt.func public @long_scan(%x: !tt.ptr<i64>, %y: !tt.ptr<i64>) {
  %i = tt.make_range {start = 0 : i32, end = 8192 : i32} : tensor<8192xi32>
  %xs = tt.splat %x : !tt.ptr<i64> -> tensor<8192x!tt.ptr<i64>>
  %ys = tt.splat %y : !tt.ptr<i64> -> tensor<8192x!tt.ptr<i64>>
  %from = tt.addptr %xs, %i : tensor<8192x!tt.ptr<i64>>, tensor<8192xi32>
  %to = tt.addptr %ys, %i : tensor<8192x!tt.ptr<i64>>, tensor<8192xi32>
  %values = tt.load %from : tensor<8192x!tt.ptr<i64>>
  %sums = "tt.scan"(%values) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%a: i64, %b: i64):
    %sum = arith.addi %a, %b : i64
    tt.scan.return %sum : i64
  }) : (tensor<8192xi64>) -> tensor<8192xi64>
  tt.store %to, %sums : tensor<8192x!tt.ptr<i64>>
  tt.return
}

tt.func public @short_copy(%x: !tt.ptr<i64>, %y: !tt.ptr<i64>) {
  %i = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  %xs = tt.splat %x : !tt.ptr<i64> -> tensor<1024x!tt.ptr<i64>>
  %ys = tt.splat %y : !tt.ptr<i64> -> tensor<1024x!tt.ptr<i64>>
  %from = tt.addptr %xs, %i : tensor<1024x!tt.ptr<i64>>, tensor<1024xi32>
  %to = tt.addptr %ys, %i : tensor<1024x!tt.ptr<i64>>, tensor<1024xi32>
  %values = tt.load %from : tensor<1024x!tt.ptr<i64>>
  tt.store %to, %values : tensor<1024x!tt.ptr<i64>>
  tt.return
}

// WAIT-DAG: load atomic
// WAIT-DAG: call i32 @sched_yield
tt.func public @wait(%flag: !tt.ptr<i32>) {
  %zero = arith.constant 0 : i32
  scf.while : () -> () {
    %seen = tt.atomic_rmw add, relaxed, gpu, %flag, %zero : (!tt.ptr<i32>, i32) -> i32
    %waits = arith.cmpi eq, %seen, %zero : i32
    scf.condition(%waits)
  } do {
    scf.yield
  }
  tt.return
}
