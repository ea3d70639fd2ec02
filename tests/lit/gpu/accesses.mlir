// An access is as wide as is proven safe, and no wider.

// DEFINE: %{kernel} = nereid compile %s --target sm_80 --kernel
// DEFINE: %{has} = FileCheck %s --check-prefix

// RUN: %{kernel} aligned | %{has} ALIGNED
// ALIGNED-DAG: ld.global.nc.v4.b32
// ALIGNED-DAG: st.global.v4.b32
// RUN: nereid compile %s --target gfx942 --kernel aligned | %{has} ALIGNED-AMD
// ALIGNED-AMD-DAG: global_load_dwordx4
// ALIGNED-AMD-DAG: global_store_dwordx4
tt.func public @aligned(%from: !tt.ptr<f32> {tt.divisibility = 16 : i32},
                        %to: !tt.ptr<f32> {tt.divisibility = 16 : i32},
                        %start: i32 {tt.divisibility = 16 : i32}) {
  %i = tt.call @counting(%start) : (i32) -> tensor<1024xi32>
  tt.call @copy(%from, %i, %to) : (!tt.ptr<f32>, tensor<1024xi32>, !tt.ptr<f32>) -> ()
  tt.return
}

// RUN: %{kernel} any_start --emit report | %{has} SINGLE
// SINGLE:      Copy.java:1: load: ld.global, 4 bytes
// SINGLE-NEXT: no faster way: its rows are not provably aligned to 16 bytes, because argument 3 may be no multiple of 4
tt.func public @any_start(%from: !tt.ptr<f32> {tt.divisibility = 16 : i32},
                          %to: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %start: i32) {
  %i = tt.call @counting(%start) : (i32) -> tensor<1024xi32>
  tt.call @copy(%from, %i, %to) : (!tt.ptr<f32>, tensor<1024xi32>, !tt.ptr<f32>) -> ()
  tt.return
}

// RUN: %{kernel} any_address --emit report | %{has} ADDRESS
// ADDRESS:      Copy.java:1: load: ld.global, 4 bytes
// ADDRESS-NEXT: no faster way: its rows are not provably aligned to 16 bytes, because argument 1 may start anywhere
tt.func public @any_address(%from: !tt.ptr<f32>, %to: !tt.ptr<f32> {tt.divisibility = 16 : i32},
                            %start: i32 {tt.divisibility = 16 : i32}) {
  %i = tt.call @counting(%start) : (i32) -> tensor<1024xi32>
  tt.call @copy(%from, %i, %to) : (!tt.ptr<f32>, tensor<1024xi32>, !tt.ptr<f32>) -> ()
  tt.return
}

// The read-only cache is not for memory that the kernel writes. Here each thread stores where
// another one loads, so a barrier comes between.
// RUN: %{kernel} shifts | %{has} WRITTEN --implicit-check-not ld.global.nc
// WRITTEN: ld.global
// WRITTEN: {{bar(rier)?}}.sync
// WRITTEN: st.global
// RUN: %{kernel} shifts --emit ttgir | %{has} BARRIER
// BARRIER: mem.load
// BARRIER: mem.barrier
// BARRIER: mem.store
tt.func public @shifts(%data: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %start: i32) {
  %i = tt.call @counting(%start) : (i32) -> tensor<1024xi32>
  tt.call @copy(%data, %i, %data) : (!tt.ptr<f32>, tensor<1024xi32>, !tt.ptr<f32>) -> ()
  tt.return
}

// RUN: %{kernel} in_place --emit ttgir | %{has} NO-BARRIER --implicit-check-not mem.barrier
// RUN: %{kernel} aligned --emit ttgir | %{has} NO-BARRIER --implicit-check-not mem.barrier
// NO-BARRIER: mem.store
tt.func public @in_place(%data: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %i = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  tt.call @copy(%data, %i, %data) : (!tt.ptr<f32>, tensor<1024xi32>, !tt.ptr<f32>) -> ()
  tt.return
}

tt.func private @counting(%start: i32) -> tensor<1024xi32> {
  %lanes = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  %starts = tt.splat %start : i32 -> tensor<1024xi32>
  %i = arith.addi %starts, %lanes : tensor<1024xi32>
  tt.return %i : tensor<1024xi32>
}

// to[0 .. 1023] = -from[i]
tt.func private @copy(%from: !tt.ptr<f32>, %i: tensor<1024xi32>, %to: !tt.ptr<f32>) {
  %froms = tt.splat %from : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %sources = tt.addptr %froms, %i : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
  %x = tt.load %sources : tensor<1024x!tt.ptr<f32>> loc("Copy.java":1:1)
  %y = arith.negf %x : tensor<1024xf32>
  %lanes = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  %tos = tt.splat %to : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %targets = tt.addptr %tos, %lanes : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
  tt.store %targets, %y : tensor<1024x!tt.ptr<f32>>
  tt.return
}
