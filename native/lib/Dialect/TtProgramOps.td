// Functions, the grid, and what a program reports.

def Tt_FuncOp : Tt_Op<"func", [FunctionOpInterface, IsolatedFromAbove,
                               HasParent<"::mlir::ModuleOp">]> {
  let summary = "A kernel if it is public, else a helper";
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<StrAttr>:$sym_visibility,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region MinSizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    ::mlir::Region *getCallableRegion() { return &getBody(); }
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return getFunctionType().getResults(); }
  }];
}

def Tt_CallOp : Tt_Op<"call", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a helper; every call is inlined";
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$args);
  let results = (outs Variadic<AnyType>);
  let assemblyFormat = "$callee `(` $args `)` attr-dict `:` functional-type($args, results)";
}

def Tt_ReturnOp : Tt_Op<"return", [Pure, HasParent<"FuncOp">, ReturnLike, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$srcs);
  let assemblyFormat = "attr-dict ($srcs^ `:` type($srcs))?";
  let hasVerifier = 1;
}

class Tt_GridOp<string mnemonic> : Tt_Op<mnemonic, [Pure]> {
  let arguments = (ins Tt_GridAxis:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "`` custom<GridAxis>($axis) attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    unsigned getAxisAsInt() { return static_cast<unsigned>(getAxis()); }
  }];
}
def Tt_GetProgramIdOp : Tt_GridOp<"get_program_id">;
def Tt_GetNumProgramsOp : Tt_GridOp<"get_num_programs">;

class Tt_GridDependencyOp<string mnemonic> : Tt_Op<mnemonic> {
  let summary = "Does nothing, as a launch begins only when the one before it has ended";
  let assemblyFormat = "attr-dict";
}
def Tt_GridWaitOp : Tt_GridDependencyOp<"grid_dependency_wait">;
def Tt_GridLaunchOp : Tt_GridDependencyOp<"grid_dependency_launch_dependents">;

def Tt_AssertOp : Tt_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the launch unless every element is true";
  let arguments = (ins Tt_Bools:$condition, StrAttr:$message);
  let assemblyFormat = [{
    $condition `,` custom<AssertMessage>($message) attr-dict `:` type($condition)
  }];
}

def Tt_PrintOp : Tt_Op<"print", [MemoryEffects<[MemWrite]>]> {
  let summary = "Prints a line for each element of each operand";
  let arguments = (ins StrAttr:$prefix, DefaultValuedAttr<BoolAttr, "false">:$hex,
                       Variadic<Tt_Elements>:$args,
                       DefaultValuedAttr<DenseI32ArrayAttr, "{}">:$isSigned);
  let assemblyFormat = "$prefix attr-dict (`:` $args^ `:` type($args))?";
  let hasVerifier = 1;
}
