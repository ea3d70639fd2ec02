// Pointers and accesses that make no sense.
// RUN: %{refused}

// CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no pointer to 'i3'
tt.func @k(%p: !tt.ptr<i3>) {
  tt.return
}
// -----
// CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no pointer into address space 3
tt.func @k(%p: !tt.ptr<f32, 3>) {
  tt.return
}
// -----
// CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no descriptor with blocks of 'tensor<0xf32>'
tt.func @k(%p: !tt.tensordesc<tensor<0xf32>>) {
  tt.return
}
// -----
tt.func @k(%p: tensor<4x!tt.ptr<f32>>, %i: i32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs an offset of type
  %0 = tt.addptr %p, %i : tensor<4x!tt.ptr<f32>>, i32
  tt.return
}
// -----
tt.func @k(%p: tensor<4x!tt.ptr<f32>>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} expected 1 to 3 operands
  %0 = tt.load %p, %p, %p, %p : tensor<4x!tt.ptr<f32>>
  tt.return
}
// -----
tt.func @k(%p: tensor<4x!tt.ptr<f32>>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} unknown cacheModifier 'often'
  %0 = tt.load %p cacheModifier = often : tensor<4x!tt.ptr<f32>>
  tt.return
}
// -----
tt.func @k(%p: index) {
  // CHECK: :[[#@LINE+1]]:{{.*}} cannot access memory through 'index'
  %0 = tt.load %p : index
  tt.return
}
// -----
tt.func @k(%p: tensor<4x!tt.ptr<f32>>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs data of type 'tensor<4xf32>', not 'tensor<4xi32>'
  %0 = tt.load %p : tensor<4x!tt.ptr<f32>> -> tensor<4xi32>
  tt.return
}
// -----
tt.func @k(%p: tensor<4x!tt.ptr<f32>>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} takes a boundaryCheck only with a block pointer
  %0 = tt.load %p {boundaryCheck = array<i32: 0>} : tensor<4x!tt.ptr<f32>>
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<tensor<4xf32>>, %m: tensor<4xi1>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} takes no mask with a block pointer
  %0 = tt.load %p, %m : !tt.ptr<tensor<4xf32>>
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<tensor<4xf32>>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has axis 1, but the rank is 1
  %0 = tt.load %p {boundaryCheck = array<i32: 1>} : !tt.ptr<tensor<4xf32>>
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<tensor<4xi32>>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} cannot pad integers with NaN
  %0 = tt.load %p {padding = 2 : i32} : !tt.ptr<tensor<4xi32>>
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<f32>, %x: f32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} takes a default only with a mask
  %0 = "tt.load"(%p, %x) <{operandSegmentSizes = array<i32: 1, 0, 1>}> : (!tt.ptr<f32>, f32) -> f32
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<f32>, %x: f32, %m: tensor<4xi1>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a mask of type 'i1'
  "tt.store"(%p, %x, %m) : (!tt.ptr<f32>, f32, tensor<4xi1>) -> ()
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<f32>, %x: f32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has no 'xor' of 'f32'
  %0 = tt.atomic_rmw xor, relaxed, gpu, %p, %x : (!tt.ptr<f32>, f32) -> f32
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<f32>, %x: i32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs data of type 'f32'
  %0 = tt.atomic_cas relaxed, gpu, %p, %x, %x : (!tt.ptr<f32>, i32, i32) -> i32
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<f32>, %n: i64, %i: i32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a size, a stride and an offset for each axis
  %0 = tt.make_tensor_ptr %p, [%n], [%n], [%i, %i] : <tensor<4xf32>>
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<f32>, %n: i64, %i: i32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has 1 sizes for a block of
  %0 = tt.make_tensor_ptr %p, [%n], [%n], [%i] : <tensor<4x8xf32>>
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<tensor<4xf32>>, %i: i32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has 2 offsets for a block of
  %0 = tt.advance %p, [%i, %i] : <tensor<4xf32>>
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<f32>, %n: i64, %i: i32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a size and a stride for each axis
  %0 = tt.make_tensor_descriptor %p, [%i], [%n, %n] : <f32>, <tensor<4x8xf32>>
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<i32>, %n: i64, %i: i32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs a base of type '!tt.ptr<f32>'
  %0 = tt.make_tensor_descriptor %p, [%i], [%n] : <i32>, <tensor<4xf32>>
  tt.return
}
// -----
tt.func @k(%d: !tt.tensordesc<tensor<4x8xf32>>, %i: i32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has 1 indices for a block of
  %0 = tt.descriptor_load %d[%i] : !tt.tensordesc<tensor<4x8xf32>> -> tensor<4x8xf32>
  tt.return
}
// -----
tt.func @k(%d: !tt.tensordesc<tensor<4x8xf32>>, %i: i32, %x: tensor<4xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs data of type 'tensor<4x8xf32>'
  tt.descriptor_store %d[%i, %i], %x : !tt.tensordesc<tensor<4x8xf32>>, tensor<4xf32>
  tt.return
}
// -----
tt.func @k(%d: !tt.tensordesc<tensor<4x8xf32>>, %i: i32, %x: tensor<4x8xf32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} has no 'and' of floats
  tt.descriptor_reduce and, %d[%i, %i], %x : !tt.tensordesc<tensor<4x8xf32>>, tensor<4x8xf32>
  tt.return
}
// -----
tt.func @k(%d: !tt.tensordesc<tensor<4x8xf32>>, %i: i32, %r: tensor<4xi32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} needs blocks of one row, and a list of rows
  %0 = tt.descriptor_gather %d[%r, %i]
      : (!tt.tensordesc<tensor<4x8xf32>>, tensor<4xi32>, i32) -> tensor<4x8xf32>
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<i32>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} is relaxed or acquire, not release
  %0 = tt.atomic_load release, gpu, %p : (!tt.ptr<i32>) -> i32
  tt.return
}
// -----
// CHECK: :[[#@LINE+1]]:{{.*}} needs a tt.padding of "zero", or of "nan" for floats
tt.func @k(%d: !tt.tensordesc<8xi32> {tt.padding = "nan"}, %size: i32, %stride: i64) {
  tt.return
}
