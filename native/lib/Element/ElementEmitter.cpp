#include "Element/ElementEmitter.h"

#include "Dialect/Dialects.h"
#include "Element/MathFunctions.h"
#include "Element/Term.h"

#include <llvm/IR/IntrinsicsNVPTX.h>

#include <numbers>

namespace nereid {
namespace {

namespace arith = mlir::arith;
namespace math = mlir::math;
using llvm::Instruction;
using term::Term;
using Operands = llvm::ArrayRef<llvm::Value *>;

bool isElementCast(mlir::Operation *op) {
  return mlir::isa<arith::BitcastOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::ExtFOp,
                   arith::TruncFOp, arith::FPToSIOp, arith::FPToUIOp, arith::SIToFPOp,
                   arith::UIToFPOp, tt::BitcastOp, tt::FpToFpOp>(op);
}

std::optional<Instruction::BinaryOps> instructionFor(mlir::Operation *op) {
  return llvm::StringSwitch<std::optional<Instruction::BinaryOps>>(op->getName().getStringRef())
      .Case("arith.addi", Instruction::Add)
      .Case("arith.subi", Instruction::Sub)
      .Case("arith.muli", Instruction::Mul)
      .Case("arith.divsi", Instruction::SDiv)
      .Case("arith.divui", Instruction::UDiv)
      .Case("arith.remsi", Instruction::SRem)
      .Case("arith.remui", Instruction::URem)
      .Case("arith.andi", Instruction::And)
      .Case("arith.ori", Instruction::Or)
      .Case("arith.xori", Instruction::Xor)
      .Case("arith.shli", Instruction::Shl)
      .Case("arith.shrsi", Instruction::AShr)
      .Case("arith.shrui", Instruction::LShr)
      .Case("arith.addf", Instruction::FAdd)
      .Case("arith.subf", Instruction::FSub)
      .Case("arith.mulf", Instruction::FMul)
      .Cases("arith.divf", "tt.precise_divf", Instruction::FDiv)
      .Default(std::nullopt);
}

llvm::Intrinsic::ID intrinsicFor(mlir::Operation *op) {
  using namespace llvm::Intrinsic;
  return llvm::StringSwitch<ID>(op->getName().getStringRef())
      .Case("arith.maxsi", smax)
      .Case("arith.minsi", smin)
      .Case("arith.maxui", umax)
      .Case("arith.minui", umin)
      .Case("math.absi", llvm::Intrinsic::abs)
      .Case("math.ctlz", ctlz)
      .Case("math.cttz", cttz)
      .Case("math.ctpop", ctpop)
      .Case("arith.maximumf", maximum)
      .Case("arith.minimumf", minimum)
      .Case("arith.maxnumf", maxnum)
      .Case("arith.minnumf", minnum)
      .Case("math.absf", llvm::Intrinsic::fabs)
      .Case("math.ceil", llvm::Intrinsic::ceil)
      .Case("math.floor", llvm::Intrinsic::floor)
      .Case("math.trunc", llvm::Intrinsic::trunc)
      .Case("math.round", llvm::Intrinsic::round)
      .Case("math.roundeven", llvm::Intrinsic::rint)
      .Case("math.copysign", llvm::Intrinsic::copysign)
      .Case("math.fma", llvm::Intrinsic::fma)
      .Cases("math.sqrt", "tt.precise_sqrt", llvm::Intrinsic::sqrt)
      .Default(not_intrinsic);
}

/// Empty if the operation is no call of a math function.
llvm::StringRef mathNameFor(mlir::Operation *op) {
  if (auto external = mlir::dyn_cast<tt::ExternElementwiseOp>(op))
    return mathNameIn(external.getSymbol(), mlir::getElementTypeOrSelf(op->getOperand(0)).isF64());
  if (mlir::isa<arith::RemFOp>(op))
    return "fmod";
  if (mlir::isa<math::PowFOp>(op))
    return "pow";
  llvm::StringRef name = op->getName().getStringRef();
  return name.consume_front("math.") && mathSignature(name) ? name : "";
}

/// A small float is rounded after each operation, whether or not the hardware computes in it.
bool mayFuse(mlir::Operation *op) {
  auto flagged = mlir::dyn_cast<arith::ArithFastMathInterface>(op);
  return flagged && flagged.getFastMathFlagsAttr().getValue() == arith::FastMathFlags::contract &&
         mlir::getElementTypeOrSelf(op->getResult(0)).getIntOrFloatBitWidth() >= 32;
}

/// The function of a reduction or a scan runs for every element too.
bool dividesTiles(mlir::Operation *op) {
  return mlir::isa<mlir::ShapedType>(op->getResultTypes()[0]) ||
         op->getParentOfType<tt::ReduceOp>() || op->getParentOfType<tt::ScanOp>();
}

/// Applies what takes only scalars to each lane.
llvm::Value *laneByLane(llvm::IRBuilderBase &builder, Operands in,
                        llvm::function_ref<llvm::Value *(Operands)> apply) {
  auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(in[0]->getType());
  if (vector == nullptr)
    return apply(in);
  llvm::Value *result = nullptr;
  for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
    llvm::Value *element = apply(llvm::map_to_vector(
        in, [&](llvm::Value *operand) { return builder.CreateExtractElement(operand, lane); }));
    if (result == nullptr)
      result = llvm::PoisonValue::get(vector->getWithNewType(element->getType()));
    result = builder.CreateInsertElement(result, element, lane);
  }
  return result;
}

/// Of an 8-bit float. By way of a float, an infinity would come back saturated.
llvm::Value *changeSignOfByte(llvm::IRBuilderBase &builder, mlir::Operation *op, Operands in) {
  constexpr uint64_t sign = 0x80;
  if (mlir::isa<arith::NegFOp>(op))
    return builder.CreateXor(in[0], sign);
  llvm::Value *size = builder.CreateAnd(in[0], sign - 1);
  return mlir::isa<math::AbsFOp>(op) ? size
                                     : builder.CreateOr(size, builder.CreateAnd(in[1], sign));
}

/// The correctly rounded quotient of two floats, by way of doubles. The assembler's own is a call
/// in its rare cases, which can cost a whole kernel a third more registers.
llvm::Value *quotientInDoubles(llvm::IRBuilderBase &builder, Operands in) {
  Term a = Term(builder, in[0]).to(builder.getDoubleTy());
  Term b = Term(builder, in[1]).to(builder.getDoubleTy());
  Term rough = a.with(builder.CreateIntrinsic(llvm::Intrinsic::nvvm_rcp_approx_ftz_d, {b.value()}));
  Term inverse = fma(fma(-b, rough, 1), rough, rough);
  Term first = a * inverse;
  Term quotient = fma(fma(-b, first, a), inverse, first);
  // The steps turn an infinity into NaN, and lose the sign of a zero.
  return select(abs(quotient) > 0, quotient, a * rough).to(builder.getFloatTy()).value();
}

/// The hardware's quotient, which is Triton's for float32 tiles, is off by up to 2 ulp. One step on
/// the remainder lets it round correctly to a small float, without the branch of an IEEE division.
llvm::Value *quickQuotient(llvm::IRBuilderBase &builder, Operands in) {
  Term a(builder, in[0]);
  Term b(builder, in[1]);
  Term quotient = a.with(builder.CreateIntrinsic(llvm::Intrinsic::nvvm_div_full, in));
  Term inverse = a.with(builder.CreateIntrinsic(llvm::Intrinsic::nvvm_rcp_approx_ftz_f, {in[1]}));
  Term correction = fma(-b, quotient, a) * inverse;
  return select(abs(correction) < abs(quotient), quotient + correction, quotient).value();
}

} // namespace

bool ElementEmitter::isElementwise(mlir::Operation *op) {
  return mlir::isa<arith::ConstantOp, arith::SelectOp, arith::CmpIOp, arith::CmpFOp, arith::NegFOp,
                   tt::ClampFOp, tt::MulhiUIOp, tt::ExternElementwiseOp>(op) ||
         isElementCast(op) || instructionFor(op) ||
         intrinsicFor(op) != llvm::Intrinsic::not_intrinsic || !mathNameFor(op).empty();
}

llvm::Value *ElementEmitter::emit(mlir::Operation *op, Operands operands) {
  if (auto literal = mlir::dyn_cast<arith::ConstantOp>(op))
    return constant(literal.getValue());
  if (mlir::isa<arith::SelectOp>(op))
    return builder.CreateSelect(operands[0], operands[1], operands[2]);
  if (isElementCast(op))
    return emitCast(op, operands[0]);
  mlir::Type type = mlir::getElementTypeOrSelf(op->getOperand(0));
  if (type.isInteger())
    return emitInteger(op, operands);

  if (type.isFloat(8) && mlir::isa<arith::NegFOp, math::AbsFOp, math::CopySignOp>(op))
    return changeSignOfByte(builder, op, operands);
  bool isNative = type.isF32() || type.isF64();
  if (flavour == Flavour::Nvidia && (type.isF16() || (type.isBF16() && capability >= 90)))
    isNative =
        mlir::isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp, math::FmaOp,
                  math::AbsFOp>(op) ||
        (capability >= 80 &&
         mlir::isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp>(op));
  if (isNative)
    return emitFloat(op, operands);
  llvm::Value *result = emitFloat(
      op, llvm::map_to_vector(operands, [&](llvm::Value *each) { return widen(each, type); }));
  return mlir::isa<arith::CmpFOp>(op) ? result : narrow(result, type);
}

llvm::Value *ElementEmitter::emitInteger(mlir::Operation *op, Operands in) {
  if (std::optional<Instruction::BinaryOps> instruction = instructionFor(op))
    return builder.CreateBinOp(*instruction, in[0], in[1]);
  if (auto compare = mlir::dyn_cast<arith::CmpIOp>(op)) {
    using enum llvm::CmpInst::Predicate;
    constexpr std::array predicates = {ICMP_EQ,  ICMP_NE,  ICMP_SLT, ICMP_SLE, ICMP_SGT,
                                       ICMP_SGE, ICMP_ULT, ICMP_ULE, ICMP_UGT, ICMP_UGE};
    return builder.CreateICmp(predicates.at(static_cast<size_t>(compare.getPredicate())), in[0],
                              in[1]);
  }
  llvm::Type *type = in[0]->getType();
  if (mlir::isa<tt::MulhiUIOp>(op)) {
    llvm::Type *wide = type->getWithNewBitWidth(2 * type->getScalarSizeInBits());
    llvm::Value *product =
        builder.CreateMul(builder.CreateZExt(in[0], wide), builder.CreateZExt(in[1], wide));
    return builder.CreateTrunc(builder.CreateLShr(product, type->getScalarSizeInBits()), type);
  }
  llvm::SmallVector<llvm::Value *> arguments(in);
  if (mlir::isa<math::AbsIOp, math::CountLeadingZerosOp, math::CountTrailingZerosOp>(op))
    arguments.push_back(builder.getFalse()); // No input is poison.
  return builder.CreateIntrinsic(intrinsicFor(op), {type}, arguments);
}

llvm::Value *ElementEmitter::emitFloat(mlir::Operation *op, Operands in) {
  llvm::Type *type = in[0]->getType();
  if (flavour == Flavour::Nvidia && type->getScalarType()->isFloatTy()) {
    auto approximate = [&](llvm::Intrinsic::ID id, llvm::Value *x) {
      return laneByLane(builder, x,
                        [&](Operands lane) { return builder.CreateIntrinsic(id, lane); });
    };
    if (mlir::isa<math::ExpOp>(op))
      return approximate(llvm::Intrinsic::nvvm_ex2_approx_f,
                         (Term(builder, in[0]) * std::numbers::log2e).value());
    if (mlir::isa<math::Exp2Op>(op))
      return approximate(llvm::Intrinsic::nvvm_ex2_approx_f, in[0]);
    if (mlir::isa<math::RsqrtOp>(op))
      return approximate(llvm::Intrinsic::nvvm_rsqrt_approx_f, in[0]);
    if (mlir::isa<arith::DivFOp>(op) && dividesTiles(op))
      return laneByLane(builder, in, [&](Operands lane) -> llvm::Value * {
        return mlir::getElementTypeOrSelf(op->getResult(0)).isF32()
                   ? builder.CreateIntrinsic(llvm::Intrinsic::nvvm_div_full, lane)
                   : quickQuotient(builder, lane);
      });
    // Only these cards are quick with doubles, and even they only for a program's few scalars.
    if (mlir::isa<arith::DivFOp, tt::PreciseDivFOp>(op) && !dividesTiles(op) &&
        !op->getParentOfType<tt::MapElementwiseOp>() && !type->isVectorTy() &&
        llvm::is_contained({70U, 80U, 90U, 100U}, capability))
      return quotientInDoubles(builder, in);
  }

  if (std::optional<Instruction::BinaryOps> instruction = instructionFor(op)) {
    llvm::FastMathFlags flags;
    flags.setAllowContract(mayFuse(op));
    return builder.CreateBinOpFMF(*instruction, in[0], in[1], flags);
  }
  if (auto compare = mlir::dyn_cast<arith::CmpFOp>(op)) {
    using enum llvm::CmpInst::Predicate;
    constexpr std::array predicates = {FCMP_FALSE, FCMP_OEQ, FCMP_OGT, FCMP_OGE, FCMP_OLT, FCMP_OLE,
                                       FCMP_ONE,   FCMP_ORD, FCMP_UEQ, FCMP_UGT, FCMP_UGE, FCMP_ULT,
                                       FCMP_ULE,   FCMP_UNE, FCMP_UNO, FCMP_TRUE};
    return builder.CreateFCmp(predicates.at(static_cast<size_t>(compare.getPredicate())), in[0],
                              in[1]);
  }
  if (mlir::isa<arith::NegFOp>(op))
    return builder.CreateFNeg(in[0]);
  if (auto clamp = mlir::dyn_cast<tt::ClampFOp>(op))
    return clamp.getPropagateNan() == tt::PropagateNan::All
               ? builder.CreateMinimum(builder.CreateMaximum(in[0], in[1]), in[2])
               : builder.CreateMinNum(builder.CreateMaxNum(in[0], in[1]), in[2]);
  if (llvm::Intrinsic::ID id = intrinsicFor(op); id != llvm::Intrinsic::not_intrinsic)
    return builder.CreateIntrinsic(id, {type}, in);
  return callMath(mathNameFor(op), in);
}

llvm::Value *ElementEmitter::callMath(llvm::StringRef name, Operands in) {
  // libdevice's hypot overflows where the answer is the largest double.
  if (flavour != Flavour::Nvidia ||
      (name == "hypot" && in[0]->getType()->getScalarType()->isDoubleTy()))
    return emitPortableMath(builder, name, in);
  return laneByLane(builder, in, [&](Operands lane) {
    llvm::Type *real = lane[0]->getType();
    auto *type = llvm::FunctionType::get(
        mathSignature(name).value_or("").starts_with("i") ? builder.getInt32Ty() : real,
        llvm::map_to_vector(lane, [](llvm::Value *each) { return each->getType(); }), false);
    llvm::CallInst *call =
        builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                               libdeviceSymbol(name, real->isDoubleTy()), type),
                           lane);
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    return call;
  });
}

} // namespace nereid
