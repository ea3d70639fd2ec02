#include "Simulator/Ptx/Arithmetic.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace nereid::sim {
namespace {

/// A GPU's division never traps, so LLVM moves it out of the branch that guards its divisor. The
/// result of a division by zero is unspecified, and here all ones.
Value *divideWithoutTrap(IRBuilderBase &builder, Instruction::BinaryOps opcode, Value *a,
                         Value *b) {
  Type *type = a->getType();
  Value *byZero = builder.CreateIsNull(b);
  Value *traps = byZero;
  if (opcode == Instruction::SDiv || opcode == Instruction::SRem) {
    Value *least = builder.getInt(APInt::getSignedMinValue(type->getIntegerBitWidth()));
    traps = builder.CreateOr(
        traps, builder.CreateAnd(builder.CreateICmpEQ(a, least),
                                 builder.CreateICmpEQ(b, ConstantInt::getAllOnesValue(type))));
  }
  Value *result =
      builder.CreateBinOp(opcode, a, builder.CreateSelect(traps, ConstantInt::get(type, 1), b));
  return builder.CreateSelect(byZero, ConstantInt::getAllOnesValue(type), result);
}

/// Null for what is no type, or one of the narrowest floats.
Type *typeNamed(IRBuilderBase &builder, StringRef name) {
  bool isPair = name.consume_back("x2");
  Type *type = StringSwitch<Type *>(name)
                   .Case("pred", builder.getInt1Ty())
                   .Case("f16", builder.getHalfTy())
                   .Case("bf16", builder.getBFloatTy())
                   .Case("f32", builder.getFloatTy())
                   .Case("f64", builder.getDoubleTy())
                   .Default(nullptr);
  if (unsigned bits = 0; name.find_first_of("bsu") == 0 && to_integer(name.substr(1), bits, 10))
    type = builder.getIntNTy(bits);
  return isPair && type != nullptr ? FixedVectorType::get(type, 2) : type;
}

class Lifter {
public:
  Lifter(IRBuilderBase &builder, ArrayRef<StringRef> parts, ArrayRef<Value *> sources, Type *type)
      : builder(builder), name(parts.front()), qualifiers(parts.drop_front().drop_back()),
        sources(sources), type(type), isSigned(parts.back().starts_with("s")),
        bits(type->getScalarSizeInBits()) {}

  Value *lift() {
    if (name == "mov")
      return builder.CreateZExtOrTrunc(sources[0], bitsOf(type));
    if (name == "selp")
      return builder.CreateSelect(sources[2], in(0), in(1));
    if (name == "setp")
      return qualifiers.size() == 1 ? compare(qualifiers.front()) : nullptr;
    if (type->isFPOrFPVectorTy())
      return ofFloats();
    if (name == "cvt")
      return convert();
    if (name == "mul" || name == "mad")
      return multiply();
    if (name == "shf")
      return funnel();
    return qualifiers.empty() ? ofIntegers() : nullptr;
  }

  Type *bitsOf(Type *of) const { return builder.getIntNTy(of->getPrimitiveSizeInBits()); }

private:
  Value *in(unsigned index) const {
    return builder.CreateBitCast(builder.CreateZExtOrTrunc(sources[index], bitsOf(type)), type);
  }

  Value *word(unsigned index) const {
    return builder.CreateZExtOrTrunc(sources[index], builder.getInt32Ty());
  }

  Value *atMost(Value *number, uint64_t most) const {
    return builder.CreateBinaryIntrinsic(Intrinsic::umin, number,
                                         ConstantInt::get(number->getType(), most));
  }

  Value *compare(StringRef relation) const {
    using enum CmpInst::Predicate;
    static const StringMap<std::array<CmpInst::Predicate, 3>> ordinary = {
        {"eq", {FCMP_OEQ, ICMP_EQ, ICMP_EQ}},   {"ne", {FCMP_ONE, ICMP_NE, ICMP_NE}},
        {"lt", {FCMP_OLT, ICMP_SLT, ICMP_ULT}}, {"le", {FCMP_OLE, ICMP_SLE, ICMP_ULE}},
        {"gt", {FCMP_OGT, ICMP_SGT, ICMP_UGT}}, {"ge", {FCMP_OGE, ICMP_SGE, ICMP_UGE}}};
    if (relation == "nan" || relation == "num")
      return builder.CreateFCmp(relation == "nan" ? FCMP_UNO : FCMP_ORD, in(0), in(1));
    bool orUnordered = relation.consume_back("u");
    auto found = ordinary.find(relation);
    if (found == ordinary.end())
      return nullptr;
    auto [ofFloats, ofSigned, ofUnsigned] = found->second;
    if (type->isFPOrFPVectorTy())
      return builder.CreateFCmp(orUnordered ? CmpInst::getUnorderedPredicate(ofFloats) : ofFloats,
                                in(0), in(1));
    return builder.CreateICmp(isSigned ? ofSigned : ofUnsigned, in(0), in(1));
  }

  /// The simulator knows nearly all of these too, but a call for each would be slow.
  Value *ofFloats() const {
    if (bits < 32 || any_of(qualifiers, [](StringRef each) { return each != "rn"; }))
      return nullptr;
    if (name == "add")
      return builder.CreateFAdd(in(0), in(1));
    if (name == "sub")
      return builder.CreateFSub(in(0), in(1));
    if (name == "mul")
      return builder.CreateFMul(in(0), in(1));
    if (name == "fma")
      return builder.CreateFMA(in(0), in(1), in(2));
    return name == "copysign" ? builder.CreateCopySign(in(1), in(0)) : nullptr;
  }

  /// The result is extended to fill a register of any width.
  Value *convert() const {
    Type *to = qualifiers.size() == 1 ? typeNamed(builder, qualifiers.front()) : nullptr;
    if (to == nullptr || !to->isIntegerTy())
      return nullptr;
    return builder.CreateIntCast(builder.CreateIntCast(in(0), to, isSigned), builder.getInt64Ty(),
                                 qualifiers.front().starts_with("s"));
  }

  Value *multiply() const {
    if (qualifiers.size() != 1 || qualifiers.front() == "hi")
      return nullptr;
    Type *result = qualifiers.front() == "wide" ? builder.getIntNTy(2 * bits) : type;
    Value *product = builder.CreateMul(builder.CreateIntCast(in(0), result, isSigned),
                                       builder.CreateIntCast(in(1), result, isSigned));
    return name == "mul"
               ? product
               : builder.CreateAdd(product, builder.CreateZExtOrTrunc(sources[2], result));
  }

  Value *funnel() const {
    Value *count =
        qualifiers.back() == "wrap" ? builder.CreateAnd(word(2), 31) : atMost(word(2), 32);
    auto wide = [&](Value *half) { return builder.CreateZExt(half, builder.getInt64Ty()); };
    Value *both = builder.CreateOr(builder.CreateShl(wide(in(1)), 32), wide(in(0)));
    return qualifiers.front() == "r" ? builder.CreateLShr(both, wide(count))
                                     : builder.CreateLShr(builder.CreateShl(both, wide(count)), 32);
  }

  /// A count past the width shifts everything out.
  Value *shift(Instruction::BinaryOps kind, Value *number, Value *count) const {
    Value *shifted =
        builder.CreateBinOp(kind, number, builder.CreateZExtOrTrunc(atMost(count, bits - 1), type));
    return kind == Instruction::AShr
               ? shifted
               : builder.CreateSelect(builder.CreateICmpULT(count, builder.getInt32(bits)), shifted,
                                      Constant::getNullValue(type));
  }

  Value *lowBits(Value *count) const {
    return builder.CreateNot(shift(Instruction::Shl, Constant::getAllOnesValue(type), count));
  }

  Value *extractField() const {
    Value *length = builder.CreateAnd(word(2), 255);
    Value *field = builder.CreateAnd(shift(isSigned ? Instruction::AShr : Instruction::LShr, in(0),
                                           builder.CreateAnd(word(1), 255)),
                                     lowBits(length));
    if (!isSigned)
      return field;
    Value *rest = builder.CreateSub(builder.getInt32(bits), atMost(length, bits));
    return shift(Instruction::AShr, shift(Instruction::Shl, field, rest), rest);
  }

  Value *insertField() const {
    Value *start = builder.CreateAnd(word(2), 255);
    Value *mask = shift(Instruction::Shl, lowBits(builder.CreateAnd(word(3), 255)), start);
    return builder.CreateOr(builder.CreateAnd(shift(Instruction::Shl, in(0), start), mask),
                            builder.CreateAnd(in(1), builder.CreateNot(mask)));
  }

  Value *ofIntegers() const {
    auto opcode = StringSwitch<std::optional<Instruction::BinaryOps>>(name)
                      .Case("add", Instruction::Add)
                      .Case("sub", Instruction::Sub)
                      .Case("and", Instruction::And)
                      .Case("or", Instruction::Or)
                      .Case("xor", Instruction::Xor)
                      .Case("div", isSigned ? Instruction::SDiv : Instruction::UDiv)
                      .Case("rem", isSigned ? Instruction::SRem : Instruction::URem)
                      .Default(std::nullopt);
    if (opcode && Instruction::isIntDivRem(*opcode))
      return divideWithoutTrap(builder, *opcode, in(0), in(1));
    if (opcode)
      return builder.CreateBinOp(*opcode, in(0), in(1));
    if (name == "min")
      return builder.CreateBinaryIntrinsic(isSigned ? Intrinsic::smin : Intrinsic::umin, in(0),
                                           in(1));
    if (name == "max")
      return builder.CreateBinaryIntrinsic(isSigned ? Intrinsic::smax : Intrinsic::umax, in(0),
                                           in(1));
    if (name == "abs" || name == "clz")
      return builder.CreateBinaryIntrinsic(name == "abs" ? Intrinsic::abs : Intrinsic::ctlz, in(0),
                                           builder.getFalse());
    if (name == "popc" || name == "brev")
      return builder.CreateUnaryIntrinsic(name == "popc" ? Intrinsic::ctpop : Intrinsic::bitreverse,
                                          in(0));
    if (name == "not" || name == "neg")
      return name == "not" ? builder.CreateNot(in(0)) : builder.CreateNeg(in(0));
    if (name == "shl")
      return shift(Instruction::Shl, in(0), word(1));
    if (name == "shr")
      return shift(isSigned ? Instruction::AShr : Instruction::LShr, in(0), word(1));
    if (name == "bfe")
      return extractField();
    return name == "bfi" ? insertField() : nullptr;
  }

  IRBuilderBase &builder;
  StringRef name;
  /// Between the name and the last type.
  ArrayRef<StringRef> qualifiers;
  ArrayRef<Value *> sources;
  Type *type;
  bool isSigned;
  unsigned bits;
};

} // namespace

Value *liftArithmetic(IRBuilderBase &builder, StringRef mnemonic, ArrayRef<Value *> sources) {
  SmallVector<StringRef> parts;
  mnemonic.split(parts, '.');
  Type *type = parts.size() > 1 ? typeNamed(builder, parts.back()) : nullptr;
  if (type == nullptr)
    return nullptr;
  Lifter lifter(builder, parts, sources, type);
  Value *result = lifter.lift();
  return result != nullptr ? builder.CreateBitCast(result, lifter.bitsOf(result->getType()))
                           : nullptr;
}

} // namespace nereid::sim
