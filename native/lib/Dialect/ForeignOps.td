// Operations that Triton prints, or once printed, and that no dialect in Nereid has. They exist to
// be parsed: `upgradeSpellings` replaces those that Triton 3.6 does not print.

include "TtTypes.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Foreign_Dialect<string prefix> : Dialect {
  let name = prefix;
  let cppNamespace = "::nereid::foreign";
}
def Foreign_Arith : Foreign_Dialect<"arith">;
def Foreign_Gpu : Foreign_Dialect<"gpu">;
def Foreign_Llvm : Foreign_Dialect<"llvm">;
def Foreign_Ttg : Foreign_Dialect<"ttg">;
def Foreign_Tt : Foreign_Dialect<"tt">;

def Foreign_BarrierOp : Op<Foreign_Gpu, "barrier"> {
  let assemblyFormat = "attr-dict";
}

def Foreign_TtgBarrierOp : Op<Foreign_Ttg, "barrier"> {
  let assemblyFormat = "custom<MemorySpaces>(attr-dict)";
}

def Foreign_UndefOp : Op<Foreign_Llvm, "mlir.undef"> {
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Foreign_AssumeOp : Op<Foreign_Llvm, "intr.assume"> {
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict `:` type($condition)";
}

class Foreign_ExtremumOp<string mnemonic>
    : Op<Foreign_Arith, mnemonic, [SameOperandsAndResultType]> {
  let arguments = (ins Tt_Floats:$lhs, Tt_Floats:$rhs);
  let results = (outs Tt_Floats:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}
def Foreign_MaxFOp : Foreign_ExtremumOp<"maxf">;
def Foreign_MinFOp : Foreign_ExtremumOp<"minf">;

class Foreign_RenamedOp<string mnemonic> : Op<Foreign_Tt, mnemonic> {
  let arguments = (ins Variadic<AnyType>:$srcs);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$srcs attr-dict `:` functional-type($srcs, $result)";
}
def Foreign_PureExternOp : Foreign_RenamedOp<"pure_extern_elementwise">;
def Foreign_ImpureExternOp : Foreign_RenamedOp<"impure_extern_elementwise">;

def Foreign_ViewOp : Op<Foreign_Tt, "view"> {
  let arguments = (ins AnyType:$src);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$src attr-dict `:` custom<Arrow>(type($src), type($result))";
}

class Foreign_DescriptorOp<string mnemonic, dag inputs, dag outputs, string format>
    : Op<Foreign_Tt, "experimental_descriptor_" # mnemonic> {
  let arguments = !con((ins Tt_Descriptor:$desc), inputs);
  let results = outputs;
  let assemblyFormat = "$desc `[` " # format;
}
def Foreign_DescriptorLoadOp : Foreign_DescriptorOp<"load",
    (ins Variadic<I32>:$indices, Tt_Cache:$cache, Tt_Evict:$evict), (outs AnyType:$result), [{
  $indices `]` oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict) attr-dict
  `:` qualified(type($desc)) `->` type($result)
}]>;
def Foreign_DescriptorStoreOp : Foreign_DescriptorOp<"store",
    (ins AnyType:$src, Variadic<I32>:$indices), (outs),
    "$indices `]` `,` $src attr-dict `:` qualified(type($desc)) `,` type($src)">;
def Foreign_DescriptorGatherOp : Foreign_DescriptorOp<"gather",
    (ins AnyType:$rows, I32:$column), (outs AnyType),
    "$rows `,` $column `]` attr-dict `:` functional-type(operands, results)">;
def Foreign_DescriptorScatterOp : Foreign_DescriptorOp<"scatter",
    (ins AnyType:$rows, I32:$column, AnyType:$src), (outs),
    "$rows `,` $column `]` `,` $src attr-dict `:` type(operands)">;
