include "TtTypes.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mem_Dialect : Dialect {
  let name = "mem";
  let cppNamespace = "::nereid::mem";
  let summary = "Accesses to global memory, once pointers are gone";
  let description = [{
    An access names the kernel parameter that its pointer came from (`argument`) and the distance
    from that parameter's start in elements of the accessed type (`offset`), which is all that a
    bounds check needs. All operands have one shape, or are all scalars. `argument` is a constant
    unless the kernel chooses between parameters; `among` then lists what it can be.
  }];
}

def Mem_AccessOpInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::nereid::mem";
  let description = "A load, a store or an atomic.";
  let methods = [
    InterfaceMethod<"The parameter's index, as i32.", "::mlir::Value", "getArgument">,
    InterfaceMethod<"In elements from the parameter's start, as i64.", "::mlir::Value", "getOffset">,
    InterfaceMethod<"The lanes that take part.", "::mlir::Value", "getMask">,
    InterfaceMethod<"The type of one element in memory.", "::mlir::Type", "getElementType">,
    InterfaceMethod<"What `argument` can be.", "::llvm::ArrayRef<int32_t>", "getAmong">,
  ];
  let extraSharedClassDeclaration = [{
    /// Every value that `argument` can take; it may include `madeFromInteger`.
    ::llvm::SmallVector<int> getPossibleArguments() {
      return ::nereid::mem::possibleArguments($_op.getArgument(), $_op.getAmong());
    }
    /// The parameter, if it is always the same one.
    std::optional<unsigned> getKnownArgument() {
      ::llvm::SmallVector<int> possible = getPossibleArguments();
      if (possible.size() != 1 || possible[0] == ::nereid::mem::madeFromInteger)
        return std::nullopt;
      return possible[0];
    }
  }];
}

def Mem_Element : Type<And<[Tt_Number.predicate, Neg<I1.predicate>]>, "number other than i1">;
def Mem_Elements : Tt_OneOrTileOf<Mem_Element>;

class Mem_Like<string source, string name, int width> : TypesMatchWith<
    name # " has the shape of " # source, source, name,
    "::nereid::tt::withElement($_self, ::mlir::IntegerType::get($_self.getContext(), " # width # "))">;

class Mem_AccessOp<string mnemonic, string data, dag inputs, list<Trait> traits>
    : Op<Mem_Dialect, mnemonic, traits # [Mem_AccessOpInterface, Mem_Like<data, "argument", 32>,
                                          Mem_Like<data, "offset", 64>, Mem_Like<data, "mask", 1>]> {
  let arguments = !con((ins Tt_Integers:$argument, Tt_Integers:$offset), inputs,
                       (ins DefaultValuedAttr<DenseI32ArrayAttr, "{}">:$among));
  let extraClassDeclaration = "::mlir::Type getElementType() { return ::mlir::getElementTypeOrSelf("
      # !if(!eq(data, "other"), "getOther()", "getValue()") # "); }";
}

def Mem_LoadOp : Mem_AccessOp<"load", "other",
    (ins Tt_Bools:$mask, Mem_Elements:$other, Tt_Cache:$cache, Tt_Evict:$evict,
         DefaultValuedAttr<BoolAttr, "false">:$isVolatile),
    [AllTypesMatch<["other", "result"]>, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Gives `other` where the mask is false, and zero where the access is out of bounds";
  let results = (outs Mem_Elements:$result);
  let assemblyFormat = "$argument `[` $offset `]` `,` $mask `,` $other attr-dict `:` type($other)";
}

def Mem_StoreOp : Mem_AccessOp<"store", "value",
    (ins Mem_Elements:$value, Tt_Bools:$mask, Tt_Cache:$cache, Tt_Evict:$evict),
    [MemoryEffects<[MemWrite]>]> {
  let assemblyFormat = "$argument `[` $offset `]` `,` $value `,` $mask attr-dict `:` type($value)";
}

def Mem_AtomicRMWOp : Mem_AccessOp<"atomic_rmw", "value",
    (ins Mem_Elements:$value, Tt_Bools:$mask, Tt_RMWOp:$kind, Tt_MemSemantic:$sem,
         Tt_MemSyncScope:$scope),
    [AllTypesMatch<["value", "result"]>, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Gives what memory held, and zero in the lanes that take no part";
  let description = [{
    On floats `kind` is `fadd`, `exch`, or a `max` or `min` that propagates NaN. In any type, a
    `load` ignores `value` and writes nothing, and the result of a `store` is never used.
  }];
  let results = (outs Mem_Elements:$result);
  let assemblyFormat = [{
    $kind `,` $sem `,` $scope `,` $argument `[` $offset `]` `,` $value `,` $mask attr-dict
    `:` type($value)
  }];
}

def Mem_AtomicCASOp : Mem_AccessOp<"atomic_cas", "value",
    (ins Mem_Elements:$cmp, Mem_Elements:$value, Tt_Bools:$mask, Tt_MemSemantic:$sem,
         Tt_MemSyncScope:$scope),
    [AllTypesMatch<["cmp", "value", "result"]>, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Stores `value` where memory holds the bits of `cmp`, and gives what was there";
  let results = (outs Mem_Elements:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $argument `[` $offset `]` `,` $cmp `,` $value `,` $mask attr-dict
    `:` type($value)
  }];
}

// The local arrays of a map's element. Each has a number, and every index is in bounds.

def Mem_LocalArrayOp : Op<Mem_Dialect, "local_array", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fills a local array with zeros";
  let arguments = (ins I32Attr:$array, I32Attr:$size, TypeAttr:$element);
  let assemblyFormat = "$array `,` $size `of` $element attr-dict";
}

def Mem_LocalLoadOp : Op<Mem_Dialect, "local_load", [MemoryEffects<[MemRead]>]> {
  let arguments = (ins I32Attr:$array, I32:$index);
  let results = (outs Mem_Element:$result);
  let assemblyFormat = "$array `[` $index `]` attr-dict `:` type($result)";
}

def Mem_LocalStoreOp : Op<Mem_Dialect, "local_store", [MemoryEffects<[MemWrite]>]> {
  let arguments = (ins I32Attr:$array, I32:$index, Mem_Element:$value);
  let assemblyFormat = "$array `[` $index `]` `,` $value attr-dict `:` type($value)";
}

def Mem_BarrierOp : Op<Mem_Dialect, "barrier", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for all threads of the program";
  let assemblyFormat = "attr-dict";
}

def Mem_ClockOp : Op<Mem_Dialect, "clock", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Nanoseconds since some moment, the same in all threads of the program";
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Mem_AddressOp : Op<Mem_Dialect, "address", [Pure]> {
  let summary = "The address of a pointer parameter; the operand is always a scalar constant";
  let arguments = (ins I32:$argument);
  let results = (outs I64:$result);
  let assemblyFormat = "$argument attr-dict";
}
