// `any` and `all` take one vote of the warp, and no shuffle.
// RUN: nereid compile %s --target sm_90a --warps 1 --emit asm | FileCheck %s --implicit-check-not shfl

// CHECK: vote.sync.ballot
tt.func public @any(%x: !tt.ptr<i32>, %out: !tt.ptr<i32>) {
  %i = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %xs = tt.splat %x : !tt.ptr<i32> -> tensor<128x!tt.ptr<i32>>
  %from = tt.addptr %xs, %i : tensor<128x!tt.ptr<i32>>, tensor<128xi32>
  %values = tt.load %from : tensor<128x!tt.ptr<i32>>
  %matches = arith.cmpi eq, %values, %i : tensor<128xi32>
  %found = "tt.reduce"(%matches) <{axis = 0 : i32}> ({
  ^bb0(%a: i1, %b: i1):
    %either = arith.ori %a, %b : i1
    tt.reduce.return %either : i1
  }) : (tensor<128xi1>) -> i1
  %number = arith.extui %found : i1 to i32
  tt.store %out, %number : !tt.ptr<i32>
  tt.return
}
