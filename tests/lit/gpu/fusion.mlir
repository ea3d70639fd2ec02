// NVIDIA's assembler fuses a product and a sum unless one of them says how it rounds.
// RUN: nereid compile %s --kernel marked --target sm_90a | FileCheck %s --implicit-check-not fma
// RUN: nereid compile %s --kernel converted --target sm_90a | FileCheck %s --implicit-check-not fma
// RUN: nereid compile %s --kernel plain --target sm_90a | FileCheck %s --check-prefix PLAIN
// CHECK: mul.rn.f32
// PLAIN: fma.rn.f32

tt.func public @marked(%y: !tt.ptr<f32>, %a: f32, %b: f32) {
  %0 = arith.mulf %a, %b {nereid.unfused} : f32
  %1 = arith.addf %0, %b : f32
  tt.store %y, %1 : !tt.ptr<f32>
  tt.return
}

tt.func public @converted(%y: !tt.ptr<f32>, %a: f32, %b: f32) {
  %0 = arith.extf %a : f32 to f64
  %1 = arith.extf %b : f32 to f64
  %2 = arith.mulf %0, %1 : f64
  %3 = arith.truncf %2 : f64 to f32
  %4 = arith.addf %3, %b : f32
  tt.store %y, %4 : !tt.ptr<f32>
  tt.return
}

tt.func public @plain(%y: !tt.ptr<f32>, %a: f32, %b: f32) {
  %0 = arith.mulf %a, %b : f32
  %1 = arith.addf %0, %b : f32
  tt.store %y, %1 : !tt.ptr<f32>
  tt.return
}
