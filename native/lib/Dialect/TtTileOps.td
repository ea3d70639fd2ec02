// Operations that make tiles, move their elements, or combine them.

def Tt_SignedI32Attr : TypedSignlessIntegerAttrBase<I32, "int32_t", "32-bit integer"> {
  let convertFromStorage = "static_cast<int32_t>($_self.getInt())";
}

def Tt_MakeRangeOp : Tt_Op<"make_range", [Pure]> {
  let summary = "The integers from `start` up to, but without, `end`";
  let arguments = (ins Tt_SignedI32Attr:$start, Tt_SignedI32Attr:$end);
  let results = (outs Tt_TileOf<I32>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

class Tt_ShapeOp<string mnemonic, dag extra = (ins), Type source = Tt_Tile>
    : Tt_Op<mnemonic, [Pure, SameOperandsAndResultElementType]> {
  let arguments = !con((ins source:$src), extra);
  let results = (outs Tt_Tile:$result);
  let assemblyFormat = "$src attr-dict `:` custom<Arrow>(type($src), type($result))";
  let hasVerifier = 1;
}

def Tt_SplatOp : Tt_ShapeOp<"splat", (ins), Tt_Element> {
  let summary = "A tile with one value everywhere";
  let hasVerifier = 0;
}

def Tt_UnsplatOp : Tt_Op<"unsplat", [Pure, TypesMatchWith<"the result is the element", "src",
    "result", "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "The only element of a tile";
  let arguments = (ins Tt_Tile:$src);
  let results = (outs Tt_Element:$result);
  let assemblyFormat = "$src attr-dict `:` type($src)";
  let hasVerifier = 1;
}

def Tt_ExpandDimsOp : Tt_ShapeOp<"expand_dims", (ins I32Attr:$axis)> {
  let summary = "Inserts an axis of size 1";
}

def Tt_BroadcastOp : Tt_ShapeOp<"broadcast"> {
  let summary = "Repeats a tile along its axes of size 1";
}

def Tt_ReshapeOp : Tt_ShapeOp<"reshape", (ins UnitAttr:$allow_reorder)> {
  let summary = "Another shape for the same elements, in row-major order";
  let description = "Nereid keeps the order even where `allow_reorder` would let it choose.";
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
}

def Tt_TransOp : Tt_ShapeOp<"trans",
    (ins DefaultValuedAttr<DenseI32ArrayAttr, "{1, 0}">:$order)> {
  let summary = "Axis `i` of the result is axis `order[i]` of the source";
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
}

class Tt_PairOp<string mnemonic>
    : Tt_Op<mnemonic, [Pure, SameTypeOperands, SameOperandsAndResultElementType]> {
  let arguments = (ins Tt_Elements:$lhs, Tt_Elements:$rhs);
  let results = (outs Tt_Tile:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` custom<Arrow>(type($lhs), type($result))";
  let hasVerifier = 1;
}

def Tt_JoinOp : Tt_PairOp<"join"> {
  let summary = "Pairs two tiles along a new last axis of size 2";
}

def Tt_CatOp : Tt_PairOp<"cat"> {
  let summary = "One tile after the other, along the first axis";
}

def Tt_SplitOp : Tt_Op<"split", [Pure, SameOperandsAndResultElementType,
                                 AllTypesMatch<["outLHS", "outRHS"]>]> {
  let summary = "Undoes a join";
  let arguments = (ins Tt_Tile:$src);
  let results = (outs Tt_Elements:$outLHS, Tt_Elements:$outRHS);
  let assemblyFormat = "$src attr-dict `:` type($src) `->` type($outLHS)";
  let hasVerifier = 1;
}

def Tt_GatherOp : Tt_Op<"gather", [Pure, AllElementTypesMatch<["src", "result"]>,
                                   AllShapesMatch<["indices", "result"]>]> {
  let summary = "Picks elements along an axis; an index outside the axis gives zero";
  let arguments = (ins Tt_NumberTile:$src, Tt_TileOf<Tt_Integer>:$indices, I32Attr:$axis);
  let results = (outs Tt_NumberTile:$result);
  let assemblyFormat = "$src `[` $indices `]` attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

class Tt_MaskFor<string value> : OptionalTypesMatchWith<"the mask has the shape of " # value,
    value, "mask", "::nereid::tt::maskTypeFor($_self)">;

def Tt_HistogramOp : Tt_Op<"histogram", [Pure, Tt_MaskFor<"src">]> {
  let summary = "Counts each value from 0 to the result's size; others are left out";
  let arguments = (ins Tt_TileOf<Tt_Integer>:$src, Optional<Tt_Bools>:$mask);
  let results = (outs Tt_TileOf<I32>:$result);
  let assemblyFormat = "$src (`,` $mask^)? attr-dict `:` custom<Arrow>(type($src), type($result))";
  let hasVerifier = 1;
}

def Tt_DotOp : Tt_Op<"dot", [Pure, AllTypesMatch<["c", "d"]>]> {
  let summary = "`a * b + c` for matrices, or for batches of them";
  let arguments = (ins Tt_NumberTile:$a, Tt_NumberTile:$b, Tt_NumberTile:$c,
      DefaultValuedAttr<Tt_InputPrecision, "::nereid::tt::InputPrecision::IEEE">:$inputPrecision);
  let results = (outs Tt_NumberTile:$d);
  let assemblyFormat = [{
    $a `,` $b `,` $c (`,` `inputPrecision` `=` $inputPrecision^)? attr-dict
    `:` type($a) `*` type($b) `->` type($d)
  }];
  let hasVerifier = 1;
}

def Tt_DotScaledOp : Tt_Op<"dot_scaled",
                           [Pure, AttrSizedOperandSegments, AllTypesMatch<["c", "d"]>]> {
  let summary = "A `dot` of matrices in microscaling formats";
  let description = [{
    Each scale is a power of two in e8m0, or an e4m3, and stands for a run of elements along K. Both
    tiles of scales have K as their last axis. A byte holds two e2m1, the first in its low bits;
    they are neighbours along K, or along the other axis if `k_pack` is false.
  }];
  let arguments = (ins Tt_NumberTile:$a, Tt_NumberTile:$b, Tt_TileOf<F32>:$c,
                       Optional<Tt_NumberTile>:$a_scale, Optional<Tt_NumberTile>:$b_scale,
                       Tt_ScaledFormat:$a_elem_type, Tt_ScaledFormat:$b_elem_type,
                       DefaultValuedAttr<BoolAttr, "true">:$lhs_k_pack,
                       DefaultValuedAttr<BoolAttr, "true">:$rhs_k_pack);
  let results = (outs Tt_TileOf<F32>:$d);
  let assemblyFormat = [{
    $a (`scale` $a_scale^)? `,` $b (`scale` $b_scale^)? `,` $c
    `lhs` `=` $a_elem_type `rhs` `=` $b_elem_type attr-dict
    `:` type($a) (`,` type($a_scale)^)? `*` type($b) (`,` type($b_scale)^)? `->` type($d)
  }];
  let extraClassDeclaration = [{
    struct Factor {
      ::mlir::Value data;
      /// Null if there is none.
      ::mlir::Value scale;
      ScaledFormat format;
      /// The axis of `data` that is K, and the one along which bytes hold pairs.
      unsigned depthAxis;
      unsigned packedAxis;
    };
    std::array<Factor, 2> getFactors();
  }];
  let hasVerifier = 1;
}

def Tt_MapElementwiseOp : Tt_Op<"map_elementwise",
    [RecursiveMemoryEffects, SameOperandsAndResultShape]> {
  let summary = "Applies a function of scalars, which may branch and loop, to every element";
  let description = [{
    The region takes `pack` neighbouring elements of the first source, then as many of the second,
    and so on. It returns its results in the same order. With a `pack` of 1 it may access memory.
  }];
  let arguments = (ins Variadic<Tt_NumberTile>:$srcs, I32Attr:$pack);
  let results = (outs Variadic<Tt_NumberTile>:$result);
  let regions = (region MinSizedRegion<1>:$scalarOp);
  let hasRegionVerifier = 1;
}

def Tt_LocalArrayOp : Tt_Op<"local_array", [MemoryEffects<[MemWrite]>]> {
  let summary = "An array of zeros that belongs to one element of a map";
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$size);
  let results = (outs Tt_Pointers:$result);
  let assemblyFormat = "$size attr-dict `:` type($result)";
}

class Tt_CombiningOp<string mnemonic, dag extra = (ins)>
    : Tt_Op<mnemonic, [Pure, SameOperandsShape, SingleBlock]> {
  let description = [{
    The region takes one element of each source on the left, then one of each on the right, and
    must be associative. It may use scalars from outside, and may branch and loop.
  }];
  let arguments = !con((ins Variadic<Tt_NumberTile>:$srcs, I32Attr:$axis), extra);
  let results = (outs Variadic<Tt_Numbers>:$result);
  let regions = (region SizedRegion<1>:$combineOp);
  let hasRegionVerifier = 1;
}

def Tt_ReduceOp : Tt_CombiningOp<"reduce"> {
  let summary = "Combines all elements along an axis, and drops it";
}

def Tt_ScanOp : Tt_CombiningOp<"scan", (ins DefaultValuedAttr<BoolAttr, "false">:$reverse)> {
  let summary = "Combines each element with all that come before it along an axis";
}

class Tt_RegionReturnOp<string mnemonic, string parent>
    : Tt_Op<mnemonic, [Pure, HasParent<parent>, Terminator, ReturnLike]> {
  let arguments = (ins Variadic<Tt_Number>:$result);
  let assemblyFormat = "$result attr-dict `:` type($result)";
}
def Tt_ReduceReturnOp : Tt_RegionReturnOp<"reduce.return", "ReduceOp">;
def Tt_ScanReturnOp : Tt_RegionReturnOp<"scan.return", "ScanOp">;
def Tt_MapReturnOp : Tt_RegionReturnOp<"map_elementwise.return", "MapElementwiseOp">;
