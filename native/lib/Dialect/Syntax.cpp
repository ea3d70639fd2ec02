#include "Dialect/Syntax.h"

#include <mlir/IR/DialectImplementation.h>
#include <mlir/Interfaces/FunctionImplementation.h>

using namespace mlir;

namespace nereid {

ParseResult parseArrow(OpAsmParser &parser, Type &from, Type &to) {
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseType(from))
    return failure();
  auto old = dyn_cast<FunctionType>(from);
  if (!old)
    return failure(parser.parseArrow() || parser.parseType(to));
  if (old.getNumInputs() == 0 || !llvm::all_equal(old.getInputs()) || old.getNumResults() != 1)
    return parser.emitError(start, "expected one operand type and one result type");
  from = old.getInput(0);
  to = old.getResult(0);
  return success();
}

void printArrow(OpAsmPrinter &printer, Operation *, Type from, Type to) {
  printer << from << " -> " << to;
}

ParseResult parseGridAxis(OpAsmParser &parser, tt::GridAxisAttr &axis) {
  SMLoc start = parser.getCurrentLocation();
  StringRef word;
  NamedAttrList old;
  if (succeeded(parser.parseOptionalKeyword(&word))) {
    if (std::optional<tt::GridAxis> named = tt::symbolizeGridAxis(word))
      axis = tt::GridAxisAttr::get(parser.getContext(), *named);
  } else if (succeeded(parser.parseOptionalAttrDict(old))) {
    axis = dyn_cast_or_null<tt::GridAxisAttr>(old.get("axis"));
  }
  return axis ? ParseResult(success()) : parser.emitError(start, "expected the axis x, y or z");
}

void printGridAxis(OpAsmPrinter &printer, Operation *, tt::GridAxisAttr axis) {
  printer << ' ' << stringifyGridAxis(axis.getValue());
}

ParseResult parseAssertMessage(OpAsmParser &parser, StringAttr &message) {
  std::string text;
  if (parser.parseString(&text))
    return failure();
  message = parser.getBuilder().getStringAttr(text);
  if (failed(parser.parseOptionalComma()))
    return success();
  std::string name;
  int64_t line = 0;
  return failure(parser.parseString(&name) || parser.parseComma() || parser.parseString(&name) ||
                 parser.parseComma() || parser.parseInteger(line));
}

void printAssertMessage(OpAsmPrinter &printer, Operation *, StringAttr message) {
  printer << message;
}

ParseResult parseMemorySpaces(OpAsmParser &parser, NamedAttrList &attributes) {
  do {
    if (StringRef space; parser.parseKeyword(&space))
      return failure();
  } while (succeeded(parser.parseOptionalVerticalBar()));
  return parser.parseOptionalAttrDict(attributes);
}

void printMemorySpaces(OpAsmPrinter &printer, Operation *, DictionaryAttr) { printer << "all"; }

} // namespace nereid

namespace nereid::tt {
namespace {

/// Parses the attribute dictionary. MLIR would silently drop an entry of the wrong kind.
template <typename Op>
ParseResult parseAttributes(OpAsmParser &parser, OperationState &state) {
  SMLoc start = parser.getCurrentLocation();
  return failure(parser.parseOptionalAttrDict(state.attributes) ||
                 failed(Op::verifyInherentAttrs(state.name, state.attributes,
                                                [&] { return parser.emitError(start); })));
}

ParseResult parseConversion(OpAsmParser &parser, OpAsmParser::UnresolvedOperand source,
                            OperationState &state) {
  Type from;
  return failure(parser.parseColon() || parseArrow(parser, from, state.types.emplace_back()) ||
                 parser.resolveOperand(source, from, state.operands));
}

template <typename Enum>
ParseResult parseHint(AsmParser &parser, StringRef keyword, StringRef attribute,
                      NamedAttrList &attributes) {
  if (failed(parser.parseOptionalKeyword(keyword)))
    return success();
  SMLoc start = parser.getCurrentLocation();
  StringRef word;
  if (parser.parseEqual() || parser.parseKeyword(&word))
    return failure();
  std::optional<Enum> value = symbolizeEnum<Enum>(word);
  if (!value)
    return parser.emitError(start) << "unknown " << keyword << " '" << word << "'";
  attributes.append(attribute, parser.getBuilder().getI32IntegerAttr(static_cast<int>(*value)));
  return success();
}

/// Parses all of a load or a store, and gives the type of its data. Triton 2 named that type, after
/// the pointer's if it was a block pointer; Triton 3 names the pointer's type alone.
template <typename Op>
FailureOr<Type> parseAccess(OpAsmParser &parser, OperationState &state, unsigned required,
                            unsigned maskPosition) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  Type address;
  if (parser.parseOperandList(operands) ||
      parseHint<CacheModifier>(parser, "cacheModifier", "cache", state.attributes) ||
      parseHint<EvictionPolicy>(parser, "evictionPolicy", "evict", state.attributes) ||
      parseAttributes<Op>(parser, state) || parser.parseColonType(address))
    return failure();
  if (operands.size() < required || operands.size() > 3)
    return parser.emitError(start) << "expected " << required << " to 3 operands";

  Type element = getElementTypeOrSelf(address);
  if (isInteger(element) || isFloat(element))
    address = withElement(address, PointerType::get(element));
  else if (!isa<PointerType>(element))
    return parser.emitError(start) << "cannot access memory through " << address;
  Type data = loadedTypeOf(address);
  if (succeeded(parser.parseOptionalArrow()) || succeeded(parser.parseOptionalComma()))
    if (parser.parseType(data))
      return failure();

  SmallVector<Type> types = {address, data, data};
  types[maskPosition] = maskTypeFor(data);
  types.truncate(operands.size());
  if (parser.resolveOperands(operands, types, start, state.operands))
    return failure();
  return data;
}

template <typename Op>
void printAccess(OpAsmPrinter &printer, Op op, SmallVector<StringRef> hidden) {
  printer << ' ' << op->getOperands();
  if (op.getCache() != CacheModifier::None)
    printer << " cacheModifier = " << stringifyEnum(op.getCache());
  if (op.getEvict() != EvictionPolicy::Normal)
    printer << " evictionPolicy = " << stringifyEnum(op.getEvict());
  hidden.append({"cache", "evict"});
  if (op.getBoundaryCheck().empty())
    hidden.push_back("boundaryCheck");
  printer.printOptionalAttrDict(op->getAttrs(), hidden);
  printer << " : " << op.getPtr().getType();
}

} // namespace

Attribute TtDialect::parseAttribute(DialectAsmParser &parser, Type) const {
  NamedAttrList hints;
  auto parseEntry = [&] {
    return failure(parseHint<CacheModifier>(parser, "cache_modifier", "cache", hints) ||
                   parseHint<EvictionPolicy>(parser, "eviction_policy", "evict", hints));
  };
  if (parser.parseKeyword("cache_policy") ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, parseEntry))
    return {};
  if (hints.findDuplicate()) {
    parser.emitError(parser.getNameLoc(), "a cache policy gives one hint twice");
    return {};
  }
  return hints.getDictionary(getContext());
}

ParseResult LoadOp::parse(OpAsmParser &parser, OperationState &state) {
  FailureOr<Type> data = parseAccess<LoadOp>(parser, state, 1, 1);
  if (failed(data))
    return failure();
  state.addTypes(*data);
  state.getOrAddProperties<Properties>().operandSegmentSizes = {1, state.operands.size() > 1,
                                                                state.operands.size() > 2};
  return success();
}

void LoadOp::print(OpAsmPrinter &printer) {
  SmallVector<StringRef> hidden = {"operandSegmentSizes"};
  if (!getIsVolatile())
    hidden.push_back("isVolatile");
  printAccess(printer, *this, hidden);
}

ParseResult StoreOp::parse(OpAsmParser &parser, OperationState &state) {
  return failure(failed(parseAccess<StoreOp>(parser, state, 2, 2)));
}

void StoreOp::print(OpAsmPrinter &printer) { printAccess(printer, *this, {}); }

ParseResult ReshapeOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand source;
  if (parser.parseOperand(source))
    return failure();
  bool reorder = succeeded(parser.parseOptionalKeyword("allow_reorder"));
  (void)parser.parseOptionalKeyword("efficient_layout");
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  // Before Triton 3.2 this was a boolean in the dictionary.
  if (Attribute old = state.attributes.erase("allow_reorder"))
    reorder = old != parser.getBuilder().getBoolAttr(false);
  if (reorder)
    state.addAttribute("allow_reorder", parser.getBuilder().getUnitAttr());
  return parseConversion(parser, source, state);
}

void ReshapeOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getSrc() << (getAllowReorder() ? " allow_reorder" : "");
  printer.printOptionalAttrDict((*this)->getAttrs(), {"allow_reorder"});
  printer << " : " << getSrc().getType() << " -> " << getType();
}

ParseResult TransOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand source;
  return failure(parser.parseOperand(source) || parseAttributes<TransOp>(parser, state) ||
                 parseConversion(parser, source, state));
}

// A declarative format would leave out the order where it is the default, which only Triton 2 did.
void TransOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getSrc();
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << getSrc().getType() << " -> " << getType();
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &state) {
  auto functionType = [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
                         function_interface_impl::VariadicFlag,
                         std::string &) { return builder.getFunctionType(inputs, results); };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false, getFunctionTypeAttrName(state.name), functionType,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void FuncOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(printer, *this, /*isVariadic=*/false,
                                           getFunctionTypeAttrName(), getArgAttrsAttrName(),
                                           getResAttrsAttrName());
}

} // namespace nereid::tt
