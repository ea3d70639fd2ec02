// Inline assembly whose strings do not fit its operands is refused before LLVM sees it.
// RUN: %{refused}

tt.func @k(%x: tensor<8xi8>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has 2 constraints for 4 registers of results and 1 of operands
  %0 = tt.elementwise_inline_asm "" {constraints = "=r,r", packed_element = 4 : i32, pure = true}
      %x : tensor<8xi8> -> tensor<8xf32>
  tt.return
}
// -----
tt.func @k(%x: f32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} cannot use the constraint 'v' for $1
  %0 = tt.elementwise_inline_asm "" {constraints = "=r,v", packed_element = 1 : i32, pure = true}
      %x : f32 -> f32
  tt.return
}
// -----
tt.func @k() {
  // CHECK: :[[#@LINE+1]]:{{.*}} has a '$' that names none of its 1 registers
  %0 = tt.elementwise_inline_asm "mov.b32 $0, $1;"
      {constraints = "=r", packed_element = 1 : i32, pure = true} -> f32
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs operands and results of one shape
  %0 = tt.elementwise_inline_asm "" {constraints = "=r,r", packed_element = 1 : i32, pure = true}
      %x : tensor<4xf32> -> tensor<8xf32>
  tt.return
}
// -----
tt.func @k() {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a pack that is a power of two
  %0 = tt.elementwise_inline_asm "" {constraints = "=r", packed_element = 0 : i32, pure = true}
      -> f32
  tt.return
}
