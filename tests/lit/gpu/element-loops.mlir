// What keeps the loops of a map's elements short.
// RUN: nereid compile %s --kernel stream --target sm_90a --emit asm | FileCheck %s --check-prefix STREAM
// RUN: nereid compile %s --kernel light --target sm_90a --warps 4 --emit asm | grep global | FileCheck %s --check-prefix LIGHT
// RUN: nereid compile %s --kernel light --target gfx942 --warps 2 --emit bin -o %t
// RUN: nereid compile %s --kernel scramble --target sm_90a --emit asm | FileCheck %s --check-prefix SCRAMBLE
// RUN: nereid compile %s --kernel scramble --target sm_90a --emit bin -o %t
// RUN: nereid compile %s --kernel scramble --target gfx942 --emit bin -o %t

// Four trips share one load of their indices.
// STREAM: ld.global{{.*}}.v4.b32
tt.func public @stream(%at: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %x: !tt.ptr<i32>, %out: !tt.ptr<i32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %mask = arith.constant 255 : i32
  %all = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %unused = "tt.map_elementwise"(%all) <{pack = 1 : i32}> ({
  ^bb0(%i: i32):
    %total = scf.for %k = %zero to %n step %one iter_args(%sum = %i) -> i32 : i32 {
      %from = tt.addptr %at, %k : !tt.ptr<i32>, i32
      %index = tt.load %from : !tt.ptr<i32>
      %low = arith.andi %index, %mask : i32
      %place = tt.addptr %x, %low : !tt.ptr<i32>, i32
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

// Threads share the host's answers. Four trips share a count of cycles, and each multiplies words.
// SCRAMBLE: poll_hints
// SCRAMBLE-COUNT-4: mul.wide.u32
// SCRAMBLE-NOT: mul.lo.s64
tt.func public @scramble(%out: !tt.ptr<i64>, %goal: i64) {
  %low = arith.constant 4294967295 : i64
  %factor = arith.constant 3528531795 : i64
  %all = tt.make_range {start = 0 : i32, end = 128 : i32} : tensor<128xi32>
  %unused = "tt.map_elementwise"(%all) <{pack = 1 : i32}> ({
  ^bb0(%i: i32):
    %seed = arith.extsi %i : i32 to i64
    %last = scf.while (%state = %seed) : (i64) -> i64 {
      %goesOn = arith.cmpi ugt, %state, %goal : i64
      scf.condition(%goesOn) %state : i64
    } do {
    ^bb0(%state: i64):
      %word = arith.andi %state, %low : i64
      %next = arith.muli %word, %factor : i64
      scf.yield %next : i64
    }
    %own = tt.addptr %out, %i : !tt.ptr<i64>, i32
    tt.store %own, %last : !tt.ptr<i64>
    tt.map_elementwise.return %i : i32
  }) : (tensor<128xi32>) -> tensor<128xi32>
  tt.return
}

// A thread's four elements start their loads before any of them stores.
// LIGHT: ld.global
// LIGHT-NEXT: ld.global
// LIGHT-NEXT: ld.global
// LIGHT-NEXT: ld.global
// LIGHT-NEXT: st.global
tt.func public @light(%x: !tt.ptr<i32>, %n: i32) {
  %all = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %unused = "tt.map_elementwise"(%all) <{pack = 1 : i32}> ({
  ^bb0(%i: i32):
    %inside = arith.cmpi slt, %i, %n : i32
    scf.if %inside {
      %own = tt.addptr %x, %i : !tt.ptr<i32>, i32
      %old = tt.load %own : !tt.ptr<i32>
      %new = arith.muli %old, %n : i32
      tt.store %own, %new : !tt.ptr<i32>
    }
    tt.map_elementwise.return %i : i32
  }) : (tensor<512xi32>) -> tensor<512xi32>
  tt.return
}
