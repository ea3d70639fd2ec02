#ifndef NEREID_TT_TYPES
#define NEREID_TT_TYPES

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Tt_Dialect : Dialect {
  let name = "tt";
  let cppNamespace = "::nereid::tt";
  let summary = "Tile programs, spelt as Triton prints them";
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    void addOwnTypes();
    /// Reads `#tt.cache_policy` as a dictionary of `cache` and `evict`, for `upgradeSpellings`.
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
  }];
}

def Tt_Pointer : TypeDef<Tt_Dialect, "Pointer"> {
  let mnemonic = "ptr";
  let summary = "pointer";
  let description = "Points to a number in global memory or, as a block pointer, to a tile.";
  let parameters = (ins "::mlir::Type":$pointeeType);
  let builders = [TypeBuilderWithInferredContext<(ins "::mlir::Type":$pointeeType), [{
    return $_get(pointeeType.getContext(), pointeeType);
  }]>];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Tt_Descriptor : TypeDef<Tt_Dialect, "Descriptor"> {
  let mnemonic = "tensordesc";
  let summary = "tensor descriptor";
  let description = "A strided array in global memory that is read and written in blocks.";
  let parameters = (ins "::mlir::RankedTensorType":$blockType);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The block type without the signedness that integers have here alone.
    ::mlir::RankedTensorType getTileType() const;
  }];
}

class Tt_TileOf<Type element> : ShapedContainerType<[element],
    CPred<"::nereid::tt::hasTileShape($_self)">, "tile",
    "::mlir::RankedTensorType">;
class Tt_OneOrTileOf<Type element> : AnyTypeOf<[element, Tt_TileOf<element>]>;

def Tt_Integer : Type<CPred<"::nereid::tt::isInteger($_self)">, "integer">;
def Tt_Float : Type<CPred<"::nereid::tt::isFloat($_self)">, "float">;
def Tt_Number : Type<Or<[Tt_Integer.predicate, Tt_Float.predicate]>, "number">;
def Tt_ElementPointer : Type<CPred<"::nereid::tt::isElementPointer($_self)">, "pointer",
                             "::nereid::tt::PointerType">;
def Tt_BlockPointer : Type<CPred<"::nereid::tt::isBlockPointer($_self)">, "block pointer",
                           "::nereid::tt::PointerType">;
def Tt_Element : Type<Or<[Tt_Number.predicate, Tt_ElementPointer.predicate]>, "number or pointer">;

def Tt_Tile : Tt_TileOf<Tt_Element>;
def Tt_NumberTile : Tt_TileOf<Tt_Number>;
def Tt_Bools : Tt_OneOrTileOf<I1>;
def Tt_Integers : Tt_OneOrTileOf<Tt_Integer>;
def Tt_Floats : Tt_OneOrTileOf<Tt_Float>;
def Tt_Numbers : Tt_OneOrTileOf<Tt_Number>;
def Tt_Pointers : Tt_OneOrTileOf<Tt_ElementPointer>;
def Tt_Elements : Tt_OneOrTileOf<Tt_Element>;

// The numbers are part of the text: the generic form and Triton 2 print them in place of the words.
class Tt_Case<string name, int value, string word> : I32EnumAttrCase<name, value, word>;
class Tt_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::nereid::tt";
}

def Tt_GridAxis : Tt_Enum<"GridAxis", "x, y or z", [
  Tt_Case<"X", 0, "x">, Tt_Case<"Y", 1, "y">, Tt_Case<"Z", 2, "z">]>;

def Tt_CacheModifier : Tt_Enum<"CacheModifier", "cache modifier", [
  Tt_Case<"None", 1, "none">, Tt_Case<"CA", 2, "ca">, Tt_Case<"CG", 3, "cg">,
  Tt_Case<"WB", 4, "wb">, Tt_Case<"CS", 5, "cs">, Tt_Case<"WT", 6, "wt">, Tt_Case<"CV", 7, "cv">]>;

def Tt_EvictionPolicy : Tt_Enum<"EvictionPolicy", "eviction policy", [
  Tt_Case<"Normal", 1, "evict_normal">, Tt_Case<"EvictFirst", 2, "evict_first">,
  Tt_Case<"EvictLast", 3, "evict_last">]>;

def Tt_Padding : Tt_Enum<"Padding", "padding", [
  Tt_Case<"Zero", 1, "zero">, Tt_Case<"NaN", 2, "nan">]>;

def Tt_RMWOp : Tt_Enum<"RMWOp", "atomic operation", [
  Tt_Case<"And", 1, "and">, Tt_Case<"Or", 2, "or">, Tt_Case<"Xor", 3, "xor">,
  Tt_Case<"Add", 4, "add">, Tt_Case<"FAdd", 5, "fadd">, Tt_Case<"Max", 6, "max">,
  Tt_Case<"Min", 7, "min">, Tt_Case<"UMax", 8, "umax">, Tt_Case<"UMin", 9, "umin">,
  Tt_Case<"Exchange", 10, "exch">,
  // Nereid's own: what `tt.atomic_load` and `tt.atomic_store` become.
  Tt_Case<"Load", 11, "load">, Tt_Case<"Store", 12, "store">]>;

def Tt_DescriptorReduceKind : Tt_Enum<"DescriptorReduceKind", "reduction", [
  Tt_Case<"Add", 1, "add">, Tt_Case<"Min", 2, "min">, Tt_Case<"Max", 3, "max">,
  Tt_Case<"And", 6, "and">, Tt_Case<"Or", 7, "or">, Tt_Case<"Xor", 8, "xor">]>;

def Tt_MemSemantic : Tt_Enum<"MemSemantic", "memory ordering", [
  Tt_Case<"Relaxed", 1, "relaxed">, Tt_Case<"Acquire", 2, "acquire">,
  Tt_Case<"Release", 3, "release">, Tt_Case<"AcquireRelease", 4, "acq_rel">]>;

def Tt_MemSyncScope : Tt_Enum<"MemSyncScope", "memory scope", [
  Tt_Case<"Gpu", 1, "gpu">, Tt_Case<"Cta", 2, "cta">, Tt_Case<"System", 3, "sys">]>;

def Tt_RoundingMode : Tt_Enum<"RoundingMode", "rounding mode", [
  Tt_Case<"TowardZero", 0, "rtz">, Tt_Case<"NearestEven", 1, "rtne">]>;

def Tt_PropagateNan : Tt_Enum<"PropagateNan", "NaN rule", [
  Tt_Case<"None", 0, "none">, Tt_Case<"All", 0xFFFF, "all">]>;

def Tt_InputPrecision : Tt_Enum<"InputPrecision", "input precision", [
  Tt_Case<"TF32", 0, "tf32">, Tt_Case<"TF32x3", 1, "tf32x3">, Tt_Case<"IEEE", 2, "ieee">,
  Tt_Case<"BF16x3", 3, "bf16x3">, Tt_Case<"BF16x6", 4, "bf16x6">]>;

def Tt_ScaledFormat : Tt_Enum<"ScaledFormat", "element format", [
  Tt_Case<"E4M3", 0, "e4m3">, Tt_Case<"E5M2", 1, "e5m2">, Tt_Case<"E2M1", 4, "e2m1">,
  Tt_Case<"BF16", 5, "bf16">, Tt_Case<"F16", 6, "fp16">]>;

defvar Tt_Cache = DefaultValuedAttr<Tt_CacheModifier, "::nereid::tt::CacheModifier::None">;
defvar Tt_Evict = DefaultValuedAttr<Tt_EvictionPolicy, "::nereid::tt::EvictionPolicy::Normal">;
defvar Tt_Sem = DefaultValuedAttr<Tt_MemSemantic, "::nereid::tt::MemSemantic::AcquireRelease">;
defvar Tt_Scope = DefaultValuedAttr<Tt_MemSyncScope, "::nereid::tt::MemSyncScope::Gpu">;

#endif
