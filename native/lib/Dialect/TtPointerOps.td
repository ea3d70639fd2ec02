// Pointers, block pointers and tensor descriptors, and the accesses through them.

def Tt_AddPtrOp : Tt_ElementwiseOp<"addptr", [AllTypesMatch<["ptr", "result"]>]> {
  let summary = "Moves a pointer by a signed number of elements";
  let arguments = (ins Tt_Pointers:$ptr, Tt_Integers:$offset);
  let results = (outs Tt_Pointers:$result);
  let assemblyFormat = "$ptr `,` $offset attr-dict `:` type($result) `,` type($offset)";
  let hasVerifier = 1;
}

defvar Tt_Address = AnyTypeOf<[Tt_Pointers, Tt_BlockPointer]>;
defvar Tt_CheckedAxes = DefaultValuedAttr<DenseI32ArrayAttr, "{}">;

def Tt_LoadOp : Tt_Op<"load", [AttrSizedOperandSegments]> {
  let arguments = (ins Tt_Address:$ptr, Optional<Tt_Bools>:$mask, Optional<Tt_Numbers>:$other,
                       Tt_CheckedAxes:$boundaryCheck, OptionalAttr<Tt_Padding>:$padding,
                       Tt_Cache:$cache, Tt_Evict:$evict,
                       DefaultValuedAttr<BoolAttr, "false">:$isVolatile);
  let results = (outs Tt_Numbers:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tt_StoreOp : Tt_Op<"store"> {
  let arguments = (ins Tt_Address:$ptr, Tt_Numbers:$value, Optional<Tt_Bools>:$mask,
                       Tt_CheckedAxes:$boundaryCheck, Tt_Cache:$cache, Tt_Evict:$evict);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tt_AtomicRMWOp : Tt_Op<"atomic_rmw", [AllTypesMatch<["val", "result"]>]> {
  let summary = "Combines a value into memory and gives what was there";
  let arguments = (ins Tt_RMWOp:$atomic_rmw_op, Tt_Pointers:$ptr, Tt_Numbers:$val,
                       Optional<Tt_Bools>:$mask, Tt_Sem:$sem, Tt_Scope:$scope);
  let results = (outs Tt_Numbers:$result);
  let assemblyFormat = [{
    $atomic_rmw_op `,` $sem `,` $scope `,` $ptr `,` $val (`,` $mask^)? attr-dict
    `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

def Tt_AtomicCASOp : Tt_Op<"atomic_cas", [AllTypesMatch<["cmp", "val", "result"]>]> {
  let summary = "Stores `val` where memory holds the bits of `cmp`, and gives what was there";
  let arguments = (ins Tt_Pointers:$ptr, Tt_Numbers:$cmp, Tt_Numbers:$val, Tt_Sem:$sem,
                       Tt_Scope:$scope);
  let results = (outs Tt_Numbers:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $ptr `,` $cmp `,` $val attr-dict `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

def Tt_AtomicLoadOp : Tt_Op<"atomic_load"> {
  let arguments = (ins Tt_Pointers:$ptr, Optional<Tt_Bools>:$mask, Tt_MemSemantic:$sem,
                       Tt_MemSyncScope:$scope);
  let results = (outs Tt_Numbers:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $ptr (`,` $mask^)? attr-dict `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

def Tt_AtomicStoreOp : Tt_Op<"atomic_store", [Tt_MaskFor<"ptr">,
    TypesMatchWith<"the value is what the pointer points to", "ptr", "value",
                   "::nereid::tt::loadedTypeOf($_self)">]> {
  let arguments = (ins Tt_Pointers:$ptr, Tt_Numbers:$value, Optional<Tt_Bools>:$mask,
                       Tt_MemSemantic:$sem, Tt_MemSyncScope:$scope);
  let assemblyFormat = [{
    $sem `,` $scope `,` $ptr `,` $value (`,` $mask^)? attr-dict `:` qualified(type($ptr))
  }];
  let hasVerifier = 1;
}

def Tt_AtomicPollOp : Tt_Op<"atomic_poll"> {
  let summary = "Waits for each element to be `expected`, and says which were within `timeout` ns";
  let arguments = (ins Tt_Pointers:$ptr, Tt_Integers:$expected, Optional<I64>:$timeout,
                       Tt_MemSemantic:$sem, Tt_MemSyncScope:$scope);
  let results = (outs Tt_Bools:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $ptr `,` $expected (`timeout` $timeout^)? attr-dict
    `:` qualified(type($ptr)) `,` type($expected) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tt_MakeTensorPtrOp : Tt_Op<"make_tensor_ptr", [Pure, SameVariadicOperandSize,
    TypesMatchWith<"the base points to the block's elements", "result", "base",
                   "::nereid::tt::baseTypeOf($_self)">]> {
  let summary = "A window at `offsets` into a strided array";
  let arguments = (ins Tt_ElementPointer:$base, Variadic<I64>:$shape, Variadic<I64>:$strides,
                       Variadic<I32>:$offsets);
  let results = (outs Tt_BlockPointer:$result);
  let assemblyFormat = [{
    $base `,` `[` $shape `]` `,` `[` $strides `]` `,` `[` $offsets `]` attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Tt_AdvanceOp : Tt_Op<"advance", [Pure, AllTypesMatch<["ptr", "result"]>]> {
  let summary = "Moves a block pointer's window";
  let arguments = (ins Tt_BlockPointer:$ptr, Variadic<I32>:$offsets);
  let results = (outs Tt_BlockPointer:$result);
  let assemblyFormat = "$ptr `,` `[` $offsets `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tt_MakeTensorDescOp : Tt_Op<"make_tensor_descriptor", [Pure, SameVariadicOperandSize]> {
  let summary = "A strided array whose edges pad loads and drop stores";
  let arguments = (ins Tt_ElementPointer:$base, Variadic<I32>:$shape, Variadic<I64>:$strides,
                       DefaultValuedAttr<Tt_Padding, "::nereid::tt::Padding::Zero">:$padding);
  let results = (outs Tt_Descriptor:$result);
  let assemblyFormat = [{
    $base `,` `[` $shape `]` `,` `[` $strides `]` attr-dict `:` type($base) `,` type($result)
  }];
  let hasVerifier = 1;
}

class Tt_DescriptorOp<string mnemonic> : Tt_Op<mnemonic> {
  let hasVerifier = 1;
}

def Tt_DescriptorLoadOp : Tt_DescriptorOp<"descriptor_load"> {
  let arguments = (ins Tt_Descriptor:$desc, Variadic<I32>:$indices, Tt_Cache:$cache,
                       Tt_Evict:$evict);
  let results = (outs Tt_NumberTile:$result);
  let assemblyFormat = [{
    $desc `[` $indices `]` oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict)
    attr-dict `:` qualified(type($desc)) `->` type($result)
  }];
}

def Tt_DescriptorStoreOp : Tt_DescriptorOp<"descriptor_store"> {
  let arguments = (ins Tt_Descriptor:$desc, Tt_NumberTile:$src, Variadic<I32>:$indices);
  let assemblyFormat = [{
    $desc `[` $indices `]` `,` $src attr-dict `:` qualified(type($desc)) `,` type($src)
  }];
}

def Tt_DescriptorReduceOp : Tt_DescriptorOp<"descriptor_reduce"> {
  let summary = "Combines a block into memory with relaxed atomics";
  let arguments = (ins Tt_DescriptorReduceKind:$kind, Tt_Descriptor:$desc, Tt_NumberTile:$src,
                       Variadic<I32>:$indices);
  let assemblyFormat = [{
    $kind `,` $desc `[` $indices `]` `,` $src attr-dict `:` qualified(type($desc)) `,` type($src)
  }];
}

def Tt_DescriptorGatherOp : Tt_DescriptorOp<"descriptor_gather"> {
  let summary = "Loads the rows `x_offsets`, from column `y_offset` on";
  let arguments = (ins Tt_Descriptor:$desc, Tt_TileOf<Tt_Integer>:$x_offsets, I32:$y_offset);
  let results = (outs Tt_NumberTile:$result);
  let assemblyFormat = [{
    $desc `[` $x_offsets `,` $y_offset `]` attr-dict `:` functional-type(operands, results)
  }];
}

def Tt_DescriptorScatterOp : Tt_DescriptorOp<"descriptor_scatter"> {
  let summary = "Stores the rows `x_offsets`, from column `y_offset` on";
  let arguments = (ins Tt_Descriptor:$desc, Tt_TileOf<Tt_Integer>:$x_offsets, I32:$y_offset,
                       Tt_NumberTile:$src);
  let assemblyFormat = "$desc `[` $x_offsets `,` $y_offset `]` `,` $src attr-dict `:` type(operands)";
}
