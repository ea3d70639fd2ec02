// What threads must tell one another, and what a chip has to emulate.

// DEFINE: %{for} = nereid compile %s --target
// DEFINE: %{has} = FileCheck %s --check-prefix

// A warp sums by shuffles alone. Each lane adds the two terms in its own order, so the addition
// must not fuse with the product before it, or the lanes' copies of the sum would differ.
// RUN: %{for} sm_80 --kernel squares --warps 1 | %{has} ONE-WARP \
// RUN:   --implicit-check-not st.shared --implicit-check-not fma.rn
// ONE-WARP: shfl.sync.bfly
// ONE-WARP: add.rn.f32
// RUN: %{for} gfx942 --kernel squares --warps 1 | %{has} ONE-WAVE --implicit-check-not v_fma
// ONE-WAVE: v_add_f32
tt.func public @squares(%from: !tt.ptr<f32>, %to: !tt.ptr<f32>) {
  %i = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32>
  %froms = tt.splat %from : !tt.ptr<f32> -> tensor<32x!tt.ptr<f32>>
  %sources = tt.addptr %froms, %i : tensor<32x!tt.ptr<f32>>, tensor<32xi32>
  %x = tt.load %sources : tensor<32x!tt.ptr<f32>>
  %squares = arith.mulf %x, %x : tensor<32xf32>
  %total = "tt.reduce"(%squares) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tt.reduce.return %sum : f32
  }) : (tensor<32xf32>) -> f32
  tt.store %to, %total : !tt.ptr<f32>
  tt.return
}

// Several warps hold this tile. If each read it, they could see different values, and disagree on
// whether to go on waiting.
// RUN: %{for} sm_80 --kernel polls | %{has} POLLS
// POLLS-DAG: ld.volatile.global
// POLLS-DAG: st.shared
// POLLS-DAG: {{bar(rier)?}}.sync
// POLLS-DAG: ld.shared
tt.func public @polls(%flags: !tt.ptr<i32>, %to: !tt.ptr<i32>) {
  %i = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32>
  %starts = tt.splat %flags : !tt.ptr<i32> -> tensor<32x!tt.ptr<i32>>
  %sources = tt.addptr %starts, %i : tensor<32x!tt.ptr<i32>>, tensor<32xi32>
  scf.while : () -> () {
    %seen = tt.load %sources {isVolatile = true} : tensor<32x!tt.ptr<i32>>
    %least = "tt.reduce"(%seen) <{axis = 0 : i32}> ({
    ^bb0(%a: i32, %b: i32):
      %less = arith.minsi %a, %b : i32
      tt.reduce.return %less : i32
    }) : (tensor<32xi32>) -> i32
    %zero = arith.constant 0 : i32
    %waits = arith.cmpi eq, %least, %zero : i32
    scf.condition(%waits)
  } do {
    scf.yield
  }
  %many = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  %tos = tt.splat %to : !tt.ptr<i32> -> tensor<1024x!tt.ptr<i32>>
  %targets = tt.addptr %tos, %many : tensor<1024x!tt.ptr<i32>>, tensor<1024xi32>
  tt.store %targets, %many : tensor<1024x!tt.ptr<i32>>
  tt.return
}

// RUN: %{for} sm_90a --kernel adds --emit report | %{has} NATIVE
// NATIVE: atomic_rmw: atom.global, 2 bytes{{$}}
// RUN: %{for} sm_80 --kernel adds --emit report | %{has} EMULATED
// EMULATED:      atomic_rmw: a loop around atom.global.cas
// EMULATED-NEXT: no faster way: the target has no such atomic
tt.func public @adds(%total: !tt.ptr<bf16>, %x: bf16) {
  %old = tt.atomic_rmw fadd, acq_rel, gpu, %total, %x : (!tt.ptr<bf16>, bf16) -> bf16
  tt.return
}
