// RUN: sed 's/TYPE/f32/g; s/TEST/ogt/' %s | nereid-opt --prepare | grep arith.maximumf
// RUN: sed 's/TYPE/f16/g; s/TEST/olt/' %s | nereid-opt --prepare | grep arith.minimumf
// RUN: sed 's/TYPE/f32/g; s/TEST/one/' %s | nereid-opt --prepare | grep arith.select
// RUN: sed 's/TYPE/f64/g; s/TEST/ogt/' %s | nereid-opt --prepare | grep arith.select

// A reduction to an extreme, as torch.compile writes it.
tt.func public @extreme(%memory: !tt.ptr<TYPE>) {
  %lanes = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
  %start = tt.splat %memory : !tt.ptr<TYPE> -> tensor<64x!tt.ptr<TYPE>>
  %places = tt.addptr %start, %lanes : tensor<64x!tt.ptr<TYPE>>, tensor<64xi32>
  %tile = tt.load %places : tensor<64x!tt.ptr<TYPE>>
  %extreme = "tt.reduce"(%tile) <{axis = 0 : i32}> ({
  ^bb0(%a: TYPE, %b: TYPE):
    %wins = arith.cmpf TEST, %a, %b : TYPE
    %isNan = arith.cmpf une, %a, %a : TYPE
    %keeps = arith.ori %wins, %isNan : i1
    %kept = arith.select %keeps, %a, %b : TYPE
    tt.reduce.return %kept : TYPE
  }) : (tensor<64xTYPE>) -> TYPE
  tt.store %memory, %extreme : !tt.ptr<TYPE>
  tt.return
}
