// Operations on tiles that make no sense.
// RUN: %{refused}

tt.func @k() {
  // CHECK: :[[#@LINE+1]]:{{.*}} from 0 to 5 cannot give 'tensor<4xi32>'
  %0 = tt.make_range {start = 0 : i32, end = 5 : i32} : tensor<4xi32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a tile of one element
  %0 = tt.unsplat %x : tensor<4xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has axis 2, but the rank is 2
  %0 = tt.expand_dims %x {axis = 2 : i32} : tensor<4xf32> -> tensor<4x1xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a result of type 'tensor<1x4xf32>'
  %0 = tt.expand_dims %x {axis = 0 : i32} : tensor<4xf32> -> tensor<4x1xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} only axes of size 1 grow, and the rank stays
  %0 = tt.broadcast %x : tensor<4xf32> -> tensor<8xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} the numbers of elements differ
  %0 = tt.reshape %x : tensor<4xf32> -> tensor<4x8xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4x8xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs an order that names each of the 2 axes once
  %0 = tt.trans %x {order = array<i32: 1, 1>} : tensor<4x8xf32> -> tensor<4x8xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a result of type 'tensor<4x2xf32>'
  %0 = tt.join %x, %x : tensor<4xf32> -> tensor<2x4xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a result of type 'tensor<8xf32>'
  %0 = tt.cat %x, %x : tensor<4xf32> -> tensor<4xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4x8xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a last axis of size 2
  %0, %1 = tt.split %x : tensor<4x8xf32> -> tensor<4xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>, %i: tensor<4xi32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has axis 1, but the rank is 1
  %0 = tt.gather %x[%i] {axis = 1 : i32} : (tensor<4xf32>, tensor<4xi32>) -> tensor<4xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4x4xi32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a source and a result of rank 1
  %0 = tt.histogram %x : tensor<4x4xi32> -> tensor<4xi32>
  tt.return
}
// -----
tt.func @k(%d: tensor<4xi32>, %x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs one result of the same type for each source
  %0 = tt.counting_sort %d, %x {width = 2 : i32} : (tensor<4xi32>, tensor<4xf32>) -> tensor<4xi32>
  tt.return
}
// -----
tt.func @k(%x: f32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs two pointers or two numbers of one width
  %0 = tt.bitcast %x : f32 -> i64
  tt.return
}
// -----
tt.func @k(%a: tensor<4x8xf32>, %b: tensor<4x8xf32>, %c: tensor<4x8xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} cannot multiply 'tensor<4x8xf32>' by 'tensor<4x8xf32>'
  %0 = tt.dot %a, %b, %c : tensor<4x8xf32> * tensor<4x8xf32> -> tensor<4x8xf32>
  tt.return
}
// -----
tt.func @k(%a: tensor<4x4xf16>, %b: tensor<4x8xf32>, %c: tensor<4x8xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs one element type, not 'f16' and 'f32'
  %0 = tt.dot %a, %b, %c : tensor<4x4xf16> * tensor<4x8xf32> -> tensor<4x8xf32>
  tt.return
}
// -----
tt.func @k(%a: tensor<4x4xi8>, %b: tensor<4x8xi8>, %c: tensor<4x8xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} cannot accumulate 'i8' in 'f32'
  %0 = tt.dot %a, %b, %c : tensor<4x4xi8> * tensor<4x8xi8> -> tensor<4x8xf32>
  tt.return
}
// -----
tt.func @k(%a: tensor<64xi8>, %b: tensor<32x8xi8>, %c: tensor<8x8xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs matrices, or batches of them
  %0 = tt.dot_scaled %a, %b, %c lhs = e4m3 rhs = e4m3
      : tensor<64xi8> * tensor<32x8xi8> -> tensor<8x8xf32>
  tt.return
}
// -----
tt.func @k(%a: tensor<8x32xi8>, %b: tensor<32x8xi8>, %c: tensor<8x8xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} cannot read 'i8' as bf16
  %0 = tt.dot_scaled %a, %b, %c lhs = bf16 rhs = e4m3
      : tensor<8x32xi8> * tensor<32x8xi8> -> tensor<8x8xf32>
  tt.return
}
// -----
tt.func @k(%a: tensor<8x32xi8>, %b: tensor<32x8xi8>, %c: tensor<8x8xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} cannot multiply
  %0 = tt.dot_scaled %a, %b, %c lhs = e2m1 rhs = e4m3
      : tensor<8x32xi8> * tensor<32x8xi8> -> tensor<8x8xf32>
  tt.return
}
// -----
tt.func @k(%a: tensor<8x32xi8>, %b: tensor<32x8xi8>, %c: tensor<8x8xf32>, %s: tensor<1x8xi8>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} cannot scale 'tensor<8x32xi8>' by 'tensor<1x8xi8>'
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e4m3 rhs = e4m3
      : tensor<8x32xi8>, tensor<1x8xi8> * tensor<32x8xi8> -> tensor<8x8xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has axis -1, but the rank is 1
  %0 = "tt.reduce"(%x) <{axis = -1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> f32
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a result of type 'f32'
  %0 = "tt.reduce"(%x) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> tensor<4xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a region that takes ('f32') twice
  %0 = "tt.reduce"(%x) <{axis = 0 : i32}> ({
  ^bb0(%a: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> f32
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a region that ends in tt.scan.return of ('f32')
  %0 = "tt.scan"(%x) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.scan.return %a, %b : f32, f32
  }) : (tensor<4xf32>) -> tensor<4xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs at least one source, and one result for each
  %0:2 = "tt.reduce"(%x) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> (f32, f32)
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a pack that is a power of two
  %0 = "tt.map_elementwise"(%x) <{pack = 3 : i32}> ({
  ^bb0(%a: f32):
    tt.map_elementwise.return %a : f32
  }) : (tensor<4xf32>) -> tensor<4xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a region that takes ('f32')
  %0 = "tt.map_elementwise"(%x) <{pack = 1 : i32}> ({
  ^bb0(%a: i32):
    tt.map_elementwise.return %a : i32
  }) : (tensor<4xf32>) -> tensor<4xf32>
  tt.return
}
// -----
tt.func @k(%x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a region that returns ('f32', 'f32')
  %0 = "tt.map_elementwise"(%x) <{pack = 2 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.map_elementwise.return %a : f32
  }) : (tensor<4xf32>) -> tensor<4xf32>
  tt.return
}
