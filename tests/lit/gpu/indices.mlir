// A thread does not work out each of its elements' indices by itself.

// DEFINE: %{kernel} = nereid compile %s --target sm_80 --kernel
// DEFINE: %{has} = FileCheck %s --check-prefix

// Its eight rows are a stride apart, so only the first takes a product of two registers.
// RUN: %{kernel} rows --unchecked | grep -cE 'm(ul|ad).lo.s64.*%%rd.*%%rd.*%%rd' | %{has} STRIDES
// STRIDES: {{^1$}}
tt.func public @rows(%to: !tt.ptr<f32>, %pitch: i64) {
  %lanes = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32>
  %wide = arith.extsi %lanes : tensor<32xi32> to tensor<32xi64>
  %pitches = tt.splat %pitch : i64 -> tensor<32xi64>
  %starts = arith.muli %wide, %pitches : tensor<32xi64>
  %row = tt.expand_dims %starts {axis = 1 : i32} : tensor<32xi64> -> tensor<32x1xi64>
  %column = tt.expand_dims %wide {axis = 0 : i32} : tensor<32xi64> -> tensor<1x32xi64>
  %rows = tt.broadcast %row : tensor<32x1xi64> -> tensor<32x32xi64>
  %columns = tt.broadcast %column : tensor<1x32xi64> -> tensor<32x32xi64>
  %offsets = arith.addi %rows, %columns : tensor<32x32xi64>
  %base = tt.splat %to : !tt.ptr<f32> -> tensor<32x32x!tt.ptr<f32>>
  %places = tt.addptr %base, %offsets : tensor<32x32x!tt.ptr<f32>>, tensor<32x32xi64>
  %zeros = arith.constant dense<0.0> : tensor<32x32xf32>
  tt.store %places, %zeros : tensor<32x32x!tt.ptr<f32>>
  tt.return
}

// Its masks compare the room that is left with constants.
// RUN: %{kernel} prefix --unchecked | %{has} ROOM
// ROOM: setp.gt.u32 %p{{[0-9]+}}, [[ROOM:%r[0-9]+]], 128;
// ROOM: setp.gt.u32 %p{{[0-9]+}}, [[ROOM]], 896;
tt.func public @prefix(%to: !tt.ptr<f32>, %n: i32) {
  %lanes = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  %ends = tt.splat %n : i32 -> tensor<1024xi32>
  %live = arith.cmpi slt, %lanes, %ends : tensor<1024xi32>
  %base = tt.splat %to : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %places = tt.addptr %base, %lanes : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
  %zeros = arith.constant dense<0.0> : tensor<1024xf32>
  tt.store %places, %zeros, %live : tensor<1024x!tt.ptr<f32>>
  tt.return
}

// The faults of several loads share one store, and so the registers of one record.
// RUN: %{kernel} chain | %{has} FAULTS
// FAULTS:     st.global.v4.b32
// FAULTS-NOT: st.global.v4.b32
tt.func public @chain(%links: !tt.ptr<i32>, %to: !tt.ptr<i32>) {
  %first = tt.load %links : !tt.ptr<i32>
  %at_second = tt.addptr %links, %first : !tt.ptr<i32>, i32
  %second = tt.load %at_second : !tt.ptr<i32>
  %at_third = tt.addptr %links, %second : !tt.ptr<i32>, i32
  %third = tt.load %at_third : !tt.ptr<i32>
  tt.store %to, %third : !tt.ptr<i32>
  tt.return
}
