// Scalar loads of neighbours are tested once, and a loop that steps through them prefetches both
// them and what they are indices of.

// RUN: nereid compile %s --target cpu --emit llir | FileCheck %s
// RUN: nereid compile %s --target cpu --emit llir | FileCheck %s --check-prefix STREAM

// CHECK: call i64 @llvm.usub.sat.i64(i64 %{{.*}}, i64 3)
// STREAM-COUNT-2: call void @llvm.prefetch
tt.func public @sum(%x: !tt.ptr<i32>, %table: !tt.ptr<i32>, %out: !tt.ptr<i32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %total = scf.for %j = %zero to %n step %four iter_args(%sum = %zero) -> i32 : i32 {
    %k = arith.addi %j, %one : i32
    %l = arith.addi %k, %one : i32
    %m = arith.addi %l, %one : i32
    %p0 = tt.addptr %x, %j : !tt.ptr<i32>, i32
    %p1 = tt.addptr %x, %k : !tt.ptr<i32>, i32
    %p2 = tt.addptr %x, %l : !tt.ptr<i32>, i32
    %p3 = tt.addptr %x, %m : !tt.ptr<i32>, i32
    %a = tt.load %p0 : !tt.ptr<i32>
    %b = tt.load %p1 : !tt.ptr<i32>
    %c = tt.load %p2 : !tt.ptr<i32>
    %index = tt.load %p3 : !tt.ptr<i32>
    %place = tt.addptr %table, %index : !tt.ptr<i32>, i32
    %d = tt.load %place : !tt.ptr<i32>
    %s0 = arith.addi %sum, %a : i32
    %s1 = arith.addi %s0, %b : i32
    %s2 = arith.addi %s1, %c : i32
    %s3 = arith.addi %s2, %d : i32
    scf.yield %s3 : i32
  }
  tt.store %out, %total : !tt.ptr<i32>
  tt.return
}
