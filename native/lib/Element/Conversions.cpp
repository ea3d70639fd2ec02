// The types of elements, and the conversions between them.

#include "Dialect/Dialects.h"
#include "Element/ElementEmitter.h"
#include "Element/SmallFloats.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include <cmath>

namespace nereid {

/// Two signed bytes as two 16-bit floats. A byte is its low bits less its sign bit, and each of
/// those fits into the fraction of a float whose last place is 1.
static llvm::Value *widenBytePair(llvm::IRBuilderBase &builder, llvm::Value *bytes,
                                  llvm::Type *pair) {
  llvm::Value *word =
      builder.CreateZExt(builder.CreateBitCast(bytes, builder.getInt16Ty()), builder.getInt32Ty());
  llvm::Value *exponent = builder.getInt32(pair->getScalarType()->isHalfTy() ? 0x64 : 0x43);
  word = builder.CreateIntrinsic(llvm::Intrinsic::nvvm_prmt,
                                 {exponent, word, builder.getInt32(0x0504)});
  return builder.CreateFSub(builder.CreateBitCast(builder.CreateAnd(word, 0xFF7FFF7F), pair),
                            builder.CreateBitCast(builder.CreateAnd(word, 0xFF80FF80), pair));
}

namespace {

using term::Term;

constexpr unsigned firstWithFp8 = 89;

bool isEightBitFloat(mlir::Type type) {
  return mlir::isa<mlir::Float8E4M3FNType, mlir::Float8E5M2Type>(type);
}

/// Applies an instruction that converts two elements at once to a scalar or a vector.
llvm::Value *inPairs(llvm::IRBuilderBase &builder, llvm::Value *value,
                     llvm::function_ref<llvm::Value *(llvm::Value *)> convertPair) {
  auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  if (vector == nullptr)
    return builder.CreateExtractElement(convertPair(builder.CreateVectorSplat(2, value)),
                                        uint64_t{0});
  int count = static_cast<int>(vector->getNumElements());
  llvm::Value *result = nullptr;
  for (int first = 0; first < count; first += 2) {
    int second = std::min(first + 1, count - 1);
    llvm::Value *pair = convertPair(builder.CreateShuffleVector(value, {first, second}));
    if (result == nullptr)
      result = llvm::PoisonValue::get(vector->getWithNewType(pair->getType()->getScalarType()));
    for (int lane = first; lane <= second; ++lane)
      result = builder.CreateInsertElement(result, builder.CreateExtractElement(pair, lane - first),
                                           lane);
  }
  return result;
}

Term saturatingCast(Term x, unsigned width, bool isSigned) {
  llvm::IRBuilderBase &builder = x.builder();
  llvm::Type *type = x.type()->getWithNewType(builder.getIntNTy(width));
  auto bound = [&](const llvm::APInt &value) {
    return x.with(llvm::ConstantInt::get(type, value));
  };
  double limit = std::ldexp(1, static_cast<int>(isSigned ? width - 1 : width));
  Term above = atLeast(x, isSigned ? -limit : 0);
  Term inside = x.with(isSigned ? builder.CreateFPToSI(above.value(), type)
                                : builder.CreateFPToUI(above.value(), type));
  Term largest =
      bound(isSigned ? llvm::APInt::getSignedMaxValue(width) : llvm::APInt::getMaxValue(width));
  return select(isNan(x), 0, select(x >= limit, largest, inside));
}

/// The card saturates as Java does. It gives 0 for NaN too, unless either side has 64 bits.
llvm::Value *castOnCard(Term x, unsigned width) {
  llvm::IRBuilderBase &builder = x.builder();
  bool isDouble = x.type()->isDoubleTy();
  auto *convert = llvm::InlineAsm::get(
      llvm::FunctionType::get(builder.getIntNTy(std::max(width, 32U)), x.type(), false),
      "cvt.rzi.s" + std::to_string(width) + (isDouble ? ".f64" : ".f32") + " $0, $1;",
      std::string(width == 64 ? "=l," : "=r,") + (isDouble ? "d" : "f"), /*hasSideEffects=*/false);
  bool mendsSource = width == 64 && !isDouble;
  llvm::CallInst *call =
      builder.CreateCall(convert, (mendsSource ? select(isNan(x), 0, x) : x).value());
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  Term whole = x.with(builder.CreateTrunc(call, builder.getIntNTy(width)));
  return (isDouble ? select(isNan(x), 0, whole) : whole).value();
}

/// Makes an integer exact as a float without changing the bf16 that is nearest to it: low bits that
/// the float would round away become one sticky bit.
Term stickyForBFloat(Term x, bool isSigned) {
  llvm::IRBuilderBase &builder = x.builder();
  auto power = [&](unsigned bit) {
    return x.with(llvm::ConstantInt::get(x.type(), uint64_t{1} << bit));
  };
  llvm::Value *size = (isSigned ? select(x < 0, -x, x) : x).value();
  // From 2^bit on, a bf16 counts in steps of 2^(bit - 7), and 14 more bits fit into the float.
  for (unsigned bit = 24; bit < x.type()->getScalarSizeInBits(); bit += 14) {
    Term sticky = power(bit - 10);
    Term odd = (x | ((x & (sticky - 1)) + (sticky - 1))) & -sticky;
    x = select(x.with(builder.CreateICmpUGE(size, power(bit).value())), odd, x);
  }
  return x;
}

} // namespace

llvm::Type *ElementEmitter::typeOf(mlir::Type type) const {
  mlir::Type element = mlir::getElementTypeOrSelf(type);
  if (element.isF64())
    return builder.getDoubleTy();
  if (element.isF32())
    return builder.getFloatTy();
  if (flavour == Flavour::Nvidia && element.isF16())
    return builder.getHalfTy();
  if (flavour == Flavour::Nvidia && element.isBF16())
    return builder.getBFloatTy();
  return builder.getIntNTy(element.getIntOrFloatBitWidth());
}

llvm::Constant *ElementEmitter::constant(mlir::Attribute value) const {
  if (auto splat = mlir::dyn_cast<mlir::SplatElementsAttr>(value))
    value = splat.getSplatValue<mlir::Attribute>();
  if (auto integer = mlir::dyn_cast<mlir::IntegerAttr>(value))
    return builder.getInt(integer.getValue());
  auto real = mlir::cast<mlir::FloatAttr>(value);
  return llvm::ConstantExpr::getBitCast(builder.getInt(real.getValue().bitcastToAPInt()),
                                        typeOf(real.getType()));
}

llvm::Value *ElementEmitter::widen(llvm::Value *value, mlir::Type from) {
  if (from.isF32() || from.isF64())
    return value;
  Term x(builder, value);
  llvm::Type *half = builder.getHalfTy();
  if (flavour != Flavour::Baseline && from.isF16())
    return x.as(half).to(builder.getFloatTy()).value();
  if (flavour != Flavour::Baseline && mlir::isa<mlir::Float8E5M2Type>(from))
    return (x.zeroExtended(16) << 8).as(half).to(builder.getFloatTy()).value();
  if (flavour == Flavour::Nvidia && capability >= firstWithFp8 && isEightBitFloat(from)) {
    llvm::Value *halves = inPairs(builder, value, [&](llvm::Value *pair) {
      return builder.CreateIntrinsic(llvm::Intrinsic::nvvm_e4m3x2_to_f16x2_rn,
                                     {builder.CreateBitCast(pair, builder.getInt16Ty())});
    });
    return x.with(halves).to(builder.getFloatTy()).value();
  }
  return decodeSmallFloat(x.bits(), from).value();
}

llvm::Value *ElementEmitter::narrow(llvm::Value *value, mlir::Type to) {
  Term x(builder, value);
  if (to.isF32() || to.isF64())
    return x.to(typeOf(to)).value();
  if (x.isDouble())
    x = roundToOddFloat(x);
  if (flavour != Flavour::Baseline && to.isF16())
    return x.to(builder.getHalfTy()).as(typeOf(to)).value();
  if (flavour == Flavour::Nvidia && to.isBF16())
    return x.to(typeOf(to)).value();
  if (flavour == Flavour::Nvidia && capability >= firstWithFp8)
    return inPairs(builder, x.value(), [&](llvm::Value *pair) {
      llvm::Value *packed = builder.CreateIntrinsic(
          mlir::isa<mlir::Float8E5M2Type>(to) ? llvm::Intrinsic::nvvm_ff_to_e5m2x2_rn
                                              : llvm::Intrinsic::nvvm_ff_to_e4m3x2_rn,
          {builder.CreateExtractElement(pair, 1), builder.CreateExtractElement(pair, uint64_t{0})});
      return builder.CreateBitCast(packed, llvm::FixedVectorType::get(builder.getInt8Ty(), 2));
    });
  return encodeSmallFloat(x, to).value();
}

llvm::Value *ElementEmitter::convertFloat(llvm::Value *value, mlir::Type from, mlir::Type to) {
  from = mlir::getElementTypeOrSelf(from);
  to = mlir::getElementTypeOrSelf(to);
  return from == to ? value : narrow(widen(value, from), to);
}

llvm::Value *ElementEmitter::emitCast(mlir::Operation *op, llvm::Value *value) {
  namespace arith = mlir::arith;
  mlir::Type from = mlir::getElementTypeOrSelf(op->getOperand(0));
  mlir::Type to = mlir::getElementTypeOrSelf(op->getResult(0));
  llvm::Type *type = value->getType()->getWithNewType(typeOf(to));
  Term x(builder, value);

  if (mlir::isa<arith::BitcastOp, tt::BitcastOp>(op))
    return builder.CreateBitCast(value, type);
  if (mlir::isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
    return builder.CreateIntCast(value, type, mlir::isa<arith::ExtSIOp>(op));
  if (flavour == Flavour::Nvidia && mlir::isa<arith::FPToSIOp>(op) && !type->isVectorTy() &&
      !to.isInteger(1))
    return castOnCard(x.with(widen(value, from)), to.getIntOrFloatBitWidth());
  if (mlir::isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return saturatingCast(x.with(widen(value, from)), to.getIntOrFloatBitWidth(),
                          mlir::isa<arith::FPToSIOp>(op))
        .value();

  if (mlir::isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
    bool isSigned = mlir::isa<arith::SIToFPOp>(op);
    if (flavour == Flavour::Nvidia &&
        value->getType() == llvm::FixedVectorType::get(builder.getInt8Ty(), 2) && isSigned &&
        from.isInteger(8) && (to.isF16() || (to.isBF16() && capability >= 90))) {
      return widenBytePair(builder, value, type->getWithNewType(typeOf(to)));
    }
    if (from.getIntOrFloatBitWidth() < 32)
      value = builder.CreateIntCast(value, x.type()->getWithNewBitWidth(32), isSigned);
    // The other small floats overflow before a float starts to round.
    if (to.isBF16() && from.getIntOrFloatBitWidth() >= 32)
      value = stickyForBFloat(x, isSigned).value();
    llvm::Type *real = type->getWithNewType(to.isF64() ? typeOf(to) : builder.getFloatTy());
    if (flavour != Flavour::Nvidia || to.isF64() || from.getIntOrFloatBitWidth() > 16)
      return narrow(
          isSigned ? builder.CreateSIToFP(value, real) : builder.CreateUIToFP(value, real), to);
    // Two additions run at several times the rate of the conversion instruction.
    Term aligner = x.with(llvm::ConstantFP::get(real, 0x1.8p23));
    Term exact = (x.with(value) + aligner.bits()).as(builder.getFloatTy()) - aligner;
    if (to.isBF16() && from.getIntOrFloatBitWidth() <= 8)
      return (exact.bits() >> 16).to(builder.getInt16Ty()).as(typeOf(to)).value();
    return narrow(exact.value(), to);
  }

  Term nearest = x.with(convertFloat(value, from, to));
  auto conversion = mlir::dyn_cast<tt::FpToFpOp>(op);
  if (!conversion || conversion.getRounding() != tt::RoundingMode::TowardZero || to.isF64())
    return nearest.value();
  Term exact = x.with(widen(value, from));
  Term back = x.with(widen(nearest.value(), to)).to(exact.type()->getScalarType());
  return select(abs(back) > abs(exact), nearest.bits() - 1, nearest.bits()).as(typeOf(to)).value();
}

} // namespace nereid
