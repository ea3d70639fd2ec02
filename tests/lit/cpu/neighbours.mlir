// Scalar loads of neighbours are tested once, and a loop that steps through them prefetches both
// them and what they are indices of.

// RUN: nereid compile %s --kernel sum --target cpu --emit llir | FileCheck %s
// RUN: nereid compile %s --kernel sum --target cpu --emit llir | FileCheck %s --check-prefix STREAM
// RUN: nereid compile %s --kernel rows --target cpu --emit llir | FileCheck %s --check-prefix ELEMENT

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

// The same holds for the grouped trips of an element's own loop.
// ELEMENT-COUNT-5: call void @llvm.prefetch
tt.func public @rows(%starts: !tt.ptr<i32>, %x: !tt.ptr<i32>, %table: !tt.ptr<i32>, %out: !tt.ptr<i32>, %n: i32) {
  %one = arith.constant 1 : i32
  %all = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %unused = "tt.map_elementwise"(%all) <{pack = 1 : i32}> ({
  ^bb0(%i: i32):
    %row = tt.addptr %starts, %i : !tt.ptr<i32>, i32
    %start = tt.load %row : !tt.ptr<i32>
    %total = scf.for %k = %start to %n step %one iter_args(%sum = %i) -> i32 : i32 {
      %from = tt.addptr %x, %k : !tt.ptr<i32>, i32
      %index = tt.load %from : !tt.ptr<i32>
      %place = tt.addptr %table, %index : !tt.ptr<i32>, i32
      %term = tt.load %place : !tt.ptr<i32>
      %more = arith.addi %sum, %term : i32
      scf.yield %more : i32
    }
    %own = tt.addptr %out, %i : !tt.ptr<i32>, i32
    tt.store %own, %total : !tt.ptr<i32>
    tt.map_elementwise.return %i : i32
  }) : (tensor<128xi32>) -> tensor<128xi32>
  tt.return
}
