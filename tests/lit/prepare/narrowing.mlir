// What promotion widens is computed narrow again, but only where no bit can differ.
// RUN: nereid-opt --split --prepare %s | FileCheck %s

// CHECK-LABEL: @exact_constant
// CHECK-NOT: f32
// CHECK: arith.maximumf %{{[^ ]+}}, %{{[^ ]+}} : tensor<4xf16>
// CHECK-NEXT: arith.mulf %{{[^ ]+}}, %{{[^ ]+}} : tensor<4xf16>
// CHECK-NEXT: tt.print
tt.func @exact_constant(%start: !tt.ptr<f16>) {
  %p = tt.splat %start : !tt.ptr<f16> -> tensor<4x!tt.ptr<f16>>
  %x = tt.load %p : tensor<4x!tt.ptr<f16>>
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %half = arith.constant dense<0.5> : tensor<4xf32>
  %0 = arith.extf %x : tensor<4xf16> to tensor<4xf32>
  %1 = arith.maximumf %0, %zero : tensor<4xf32>
  %2 = arith.mulf %1, %half : tensor<4xf32>
  %3 = arith.truncf %2 : tensor<4xf32> to tensor<4xf16>
  tt.print "" : %3 : tensor<4xf16>
  tt.return
}
// -----
// CHECK-LABEL: @doubles
// CHECK: tt.precise_divf %{{[^ ]+}}, %{{[^ ]+}} : tensor<4xf32>
// CHECK: arith.cmpf ogt, %{{[^ ]+}}, %{{[^ ]+}} : tensor<4xf32>
// CHECK: arith.mulf %{{[^ ]+}}, %{{[^ ]+}} : tensor<4xf64>
tt.func @doubles(%start: !tt.ptr<f32>) {
  %p = tt.splat %start : !tt.ptr<f32> -> tensor<4x!tt.ptr<f32>>
  %x = tt.load %p : tensor<4x!tt.ptr<f32>>
  %three = arith.constant dense<3.0> : tensor<4xf64>
  %tenth = arith.constant dense<0.1> : tensor<4xf64>
  %0 = arith.extf %x : tensor<4xf32> to tensor<4xf64>
  %1 = arith.divf %0, %three : tensor<4xf64>
  %2 = arith.truncf %1 : tensor<4xf64> to tensor<4xf32>
  %3 = arith.cmpf ogt, %0, %tenth : tensor<4xf64>
  %4 = arith.mulf %0, %tenth : tensor<4xf64>
  %5 = arith.truncf %4 : tensor<4xf64> to tensor<4xf32>
  tt.print "" : %2, %3, %5 : tensor<4xf32>, tensor<4xi1>, tensor<4xf32>
  tt.return
}
// -----
// CHECK-LABEL: @bytes
// CHECK: arith.andi %{{[^ ]+}}, %{{[^ ]+}} : tensor<4xi8>
// CHECK: arith.sitofp %{{[^ ]+}} : tensor<4xi8> to tensor<4xf16>
// CHECK: arith.addi %{{[^ ]+}}, %{{[^ ]+}} : tensor<4xi8>
// CHECK: arith.sitofp %{{[^ ]+}} : tensor<4xi32> to tensor<4xf16>
tt.func @bytes(%start: !tt.ptr<i8>) {
  %p = tt.splat %start : !tt.ptr<i8> -> tensor<4x!tt.ptr<i8>>
  %x = tt.load %p : tensor<4x!tt.ptr<i8>>
  %fifteen = arith.constant dense<15> : tensor<4xi32>
  %0 = arith.extsi %x : tensor<4xi8> to tensor<4xi32>
  %1 = arith.andi %0, %fifteen : tensor<4xi32>
  %2 = arith.sitofp %1 : tensor<4xi32> to tensor<4xf16>
  %3 = arith.addi %0, %fifteen : tensor<4xi32>
  %4 = arith.trunci %3 : tensor<4xi32> to tensor<4xi8>
  %5 = arith.muli %0, %fifteen : tensor<4xi32>
  %6 = arith.sitofp %5 : tensor<4xi32> to tensor<4xf16>
  tt.print "" : %2, %4, %6 : tensor<4xf16>, tensor<4xi8>, tensor<4xf16>
  tt.return
}
