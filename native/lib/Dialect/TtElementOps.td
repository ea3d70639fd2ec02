// The element-wise operations that `arith` and `math` lack.

class Tt_ElementwiseOp<string mnemonic, list<Trait> traits = []>
    : Tt_Op<mnemonic, traits # [Pure, Elementwise]>;

class Tt_CastOp<string mnemonic, Type from, Type to> : Tt_ElementwiseOp<mnemonic> {
  let arguments = (ins from:$src);
  let results = (outs to:$result);
  let assemblyFormat = "$src attr-dict `:` custom<Arrow>(type($src), type($result))";
}

def Tt_BitcastOp : Tt_CastOp<"bitcast", Tt_Elements, Tt_Elements> {
  let summary = "The same bits as another number, or the same address as another pointer";
  let hasVerifier = 1;
}

def Tt_IntToPtrOp : Tt_CastOp<"int_to_ptr", Tt_OneOrTileOf<I64>, Tt_Pointers>;
def Tt_PtrToIntOp : Tt_CastOp<"ptr_to_int", Tt_Pointers, Tt_OneOrTileOf<I64>>;

def Tt_FpToFpOp : Tt_CastOp<"fp_to_fp", Tt_Floats, Tt_Floats> {
  let summary = "Converts between any two float types";
  let arguments = (ins Tt_Floats:$src, OptionalAttr<Tt_RoundingMode>:$rounding);
  let assemblyFormat = [{
    $src attr-dict (`,` `rounding` `=` $rounding^)? `:` custom<Arrow>(type($src), type($result))
  }];
}

class Tt_UniformOp<string mnemonic, Type type, dag inputs, string format>
    : Tt_ElementwiseOp<mnemonic, [SameOperandsAndResultType]> {
  let arguments = inputs;
  let results = (outs type:$result);
  let assemblyFormat = format # " attr-dict `:` type($result)";
}

def Tt_ClampFOp : Tt_UniformOp<"clampf", Tt_Floats,
    (ins Tt_Floats:$x, Tt_Floats:$min, Tt_Floats:$max, Tt_PropagateNan:$propagateNan),
    "$x `,` $min `,` $max `,` `propagateNan` `=` $propagateNan">;

def Tt_MulhiUIOp : Tt_UniformOp<"mulhiui", Tt_Integers,
    (ins Tt_Integers:$x, Tt_Integers:$y), "$x `,` $y"> {
  let summary = "The upper half of an unsigned product";
}

def Tt_PreciseSqrtOp : Tt_UniformOp<"precise_sqrt", Tt_Floats, (ins Tt_Floats:$x), "$x">;
def Tt_PreciseDivFOp : Tt_UniformOp<"precise_divf", Tt_Floats,
    (ins Tt_Floats:$x, Tt_Floats:$y), "$x `,` $y">;

def Tt_ApproxDivFOp : Tt_UniformOp<"approx_divf", Tt_Floats,
    (ins Tt_Floats:$x, Tt_Floats:$y), "$x `,` $y">;

def Tt_ExternElementwiseOp : Tt_ElementwiseOp<"extern_elementwise"> {
  let summary = "A math function under its libdevice name; no library is ever opened for it";
  let arguments = (ins Variadic<Tt_Numbers>:$srcs, StrAttr:$symbol);
  let results = (outs Tt_Numbers:$result);
  let assemblyFormat = "$srcs attr-dict `:` functional-type($srcs, $result)";
}

def Tt_InlineAsmOp : Tt_Op<"elementwise_inline_asm",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Runs PTX on `packed_element` elements of each operand at a time";
  let description = [{
    The registers are numbered through the results and then the operands. Elements of 8 or 16 bits
    share registers of up to 32.
  }];
  let arguments = (ins StrAttr:$asm_string, StrAttr:$constraints, BoolAttr:$pure,
                       I32Attr:$packed_element, Variadic<Tt_Elements>:$args);
  let results = (outs Variadic<Tt_Numbers>:$result);
  let assemblyFormat = "$asm_string attr-dict ($args^ `:` type($args))? `->` type($result)";
  let extraClassDeclaration = [{
    /// How many elements of a result or an operand share a register.
    unsigned getElementsInRegister(::mlir::Type type);
    /// The constraint's letter for each register, such as `r`; 0 for one that Nereid lacks.
    std::string getRegisterClasses();
    /// The first instruction that may do more than compute on registers; empty if there is none.
    std::string getUnsafeInstruction();
  }];
  let hasVerifier = 1;
}
