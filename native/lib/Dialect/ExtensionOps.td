// The operations that Nereid adds to `tt`. Triton has none of them.

include "TtTypes.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tt_CountingSortOp : Op<Tt_Dialect, "counting_sort", [Pure, SameOperandsAndResultShape]> {
  let summary = "Reorders tiles of rank 1 so that `digits` ascend; equal digits keep their order";
  let description = "Only the lowest `width` bits of a digit count.";
  let arguments = (ins Tt_TileOf<I32>:$digits, Variadic<Tt_NumberTile>:$srcs,
                       ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<10>]>:$width);
  let results = (outs Variadic<Tt_NumberTile>:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Tt_MaskedAtomicCASOp : Op<Tt_Dialect, "masked_atomic_cas",
                              [AllTypesMatch<["cmp", "val", "result"]>]> {
  let summary = "An `atomic_cas` that touches nothing, and gives zero, where `mask` is false";
  let arguments = (ins Tt_Pointers:$ptr, Tt_Numbers:$cmp, Tt_Numbers:$val, Tt_Bools:$mask,
                       Tt_MemSemantic:$sem, Tt_MemSyncScope:$scope);
  let results = (outs Tt_Numbers:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $ptr `,` $cmp `,` $val `,` $mask attr-dict
    `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}
