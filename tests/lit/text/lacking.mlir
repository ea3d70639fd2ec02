// What Nereid lacks is refused by name.
// RUN: %{refused}

tt.func @k(%x: f32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no operation 'tt.tensormap_create'
  %0 = tt.tensormap_create %x : f32 -> f32
  tt.return
}
// -----
tt.func @k() {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no operation 'ttg.local_dealloc'
  "ttg.local_dealloc"() : () -> ()
  tt.return
}
// -----
tt.func @k() {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no operation 'memref.alloc'
  %0 = memref.alloc() : memref<4xf32>
  tt.return
}
// -----
tt.func @k() {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no operation 'scf.execute_region'
  scf.execute_region {
    scf.yield
  }
  tt.return
}
// -----
tt.func @k() {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no operation 'mem.barrier'
  mem.barrier
  tt.return
}
// -----
tt.func @k(%p: !tt.ptr<i32>, %x: i32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no operation 'math.ipowi'
  %0 = math.ipowi %x, %x : i32
  tt.store %p, %0 : !tt.ptr<i32>
  tt.return
}
// -----
tt.func @k(%x: f32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no function '__nv_expd' from ('f32') to 'f32'
  %0 = tt.extern_elementwise %x {symbol = "__nv_expd"} : (f32) -> f32
  tt.return
}
// -----
tt.func @k(%x: f32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no function '__nv_exp'
  %0 = tt.extern_elementwise %x {symbol = "__nv_exp"} : (f32) -> f32
  tt.return
}
// -----
tt.func @k(%x: f32) {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no rounding 'upward'
  %0 = arith.truncf %x upward : f32 to f16
  tt.return
}
// -----
// CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no type 'f8E4M3FNUZ'
tt.func @k(%x: f8E4M3FNUZ) {
  tt.return
}
// -----
// CHECK: :[[#@LINE+1]]:{{.*}} each size of a tile must be a constant of 1 or more
tt.func @k(%x: tensor<?xf32>) {
  tt.return
}
// -----
// CHECK: :[[#@LINE+1]]:{{.*}} each size of a tile must be a constant of 1 or more, unlike in 'tensor<0xf32>'
tt.func @k(%x: tensor<0xf32>) {
  tt.return
}
// -----
#blocked = #ttg.blocked<{sizePerThread = [1], order = [0]}>
// CHECK: :[[#@LINE+1]]:{{.*}} a tile has a layout; Nereid reads Triton's first IR (ttir)
tt.func @k(%x: tensor<4xf32, #blocked>) {
  tt.return
}
// -----
// CHECK: :[[#@LINE+1]]:{{.*}} Nereid has no affine maps or sets
#map = affine_map<(i) -> (i)>
// -----
// CHECK: :[[#@LINE+1]]:{{.*}} 'arith.constant' must be inside a tt.func
%0 = arith.constant 0 : i32
// -----
tt.func @k(%p: !tt.ptr<i8>) {
  // CHECK: :[[#@LINE+1]]:{{.*}} Nereid has only arrays of i32 and i64
  %0 = "tt.load"(%p) <{operandSegmentSizes = array<i1: 1, 0, 0>}> : (!tt.ptr<i8>) -> i8
  tt.return
}
// -----
// CHECK: :[[#@LINE+1]]:{{.*}} Nereid reads no resources
{-# dialect_resources: {builtin: {blob: "0x0000008001"}} #-}
