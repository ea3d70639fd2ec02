#include "Launch.h"

#include "Analysis/Views.h"
#include "Artefact/LaunchBlock.h"
#include "Prepare/Prepare.h"
#include "Prover/Prover.h"

#include <cmath>
#include <stdexcept>

using namespace mlir;

namespace nereid::testing {

Kernel::Kernel(const Draft &draft) : text({.text = draft.text(), .fileName = "draft"}) {
  function = succeeded(text.parse()) ? text.kernel() : nullptr;
  if (!function || failed(prepare(function)))
    throw std::runtime_error(toString(text.takeError()));
}

void Kernel::specialiseFor(const Launch &launch) {
  std::array<uint64_t, launch_block::slotCount(4)> block{};
  block[launch_block::gridSlot(0)] = launch.programs;
  block[launch_block::lengthSlot(0)] = launch.length * sizeof(int32_t);
  Variant variant{.arguments = {{}}};
  for (auto [index, value] : llvm::enumerate(launch.scalars)) {
    block.at(launch_block::valueSlot(index + 1)) = static_cast<int64_t>(value);
    variant.arguments.push_back(
        {.isOne = value == 1,
         .divisor = 1U << std::countr_zero(static_cast<uint32_t>(value) | 16)});
  }
  Claims claims = signatureOf(function).claims;
  prover::Prover prover(claims.terms, block.data());
  for (const Claim &claim : claims.claims)
    variant.proven.push_back(prover.proves(claim) ? 1 : 0);
  if (failed(specialise(function, variant, /*checked=*/true)))
    throw std::runtime_error(toString(text.takeError()));
}

void BruteForce::run(tt::FuncOp function, const Launch &launch, Observer observe) {
  for (uint32_t program = 0; program < launch.programs; ++program) {
    BruteForce machine(program, observe);
    for (auto [index, value] : llvm::enumerate(launch.scalars))
      machine.values[function.getArgument(index + 1)] = {APInt(32, value, /*isSigned=*/true)};
    machine.run(function.getBody().front());
  }
}

void BruteForce::run(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      runLoop(loop);
      continue;
    }
    for (Value result : op.getResults()) {
      Lanes lanes;
      for (unsigned index = 0; index <= indexBits(result); ++index)
        lanes.push_back(lane(&op, index));
      values[result] = std::move(lanes);
    }
    observe(&op, *this);
  }
}

void BruteForce::runLoop(scf::ForOp loop) {
  auto pass = [&](ValueRange from, ValueRange to) {
    auto passed = llvm::map_to_vector(from, [&](Value value) { return values.at(value); });
    for (auto [name, lanes] : llvm::zip_equal(to, passed))
      values[name] = lanes;
  };
  auto scalar = [&](Value value) { return values.at(value).front().getSExtValue(); };
  pass(loop.getInitArgs(), loop.getRegionIterArgs());
  for (int64_t counter = scalar(loop.getLowerBound()); counter < scalar(loop.getUpperBound());
       counter += scalar(loop.getStep())) {
    values[loop.getInductionVar()] = {APInt(32, counter, /*isSigned=*/true)};
    observe(loop, *this);
    run(*loop.getBody());
    pass(loop.getYieldedValues(), loop.getRegionIterArgs());
  }
  pass(loop.getRegionIterArgs(), loop.getResults());
}

APInt BruteForce::lane(Operation *op, unsigned index) const {
  Value result = op->getResult(0);
  unsigned width = getElementTypeOrSelf(result).getIntOrFloatBitWidth();
  if (APInt constant; matchPattern(result, m_ConstantInt(&constant)))
    return constant;
  if (APFloat constant(0.0F); matchPattern(result, m_ConstantFloat(&constant)))
    return constant.bitcastToAPInt();
  if (std::optional<View> view = viewOf(result))
    return values.at(view->source)[view->map(index) ^ view->offset];
  auto in = [&](unsigned operand) { return values.at(op->getOperand(operand))[index]; };
  // The scalars of a box are worked out even where its condition then fails.
  auto divisor = [&] { return in(1).isZero() ? APInt(width, 1) : in(1); };
  auto real = [&](unsigned operand) { return in(operand).bitsToFloat(); };
  return llvm::TypeSwitch<Operation *, APInt>(op)
      .Case([&](arith::SIToFPOp) {
        return APInt::floatToBits(static_cast<float>(in(0).getSExtValue()));
      })
      .Case([&](arith::AddFOp) { return APInt::floatToBits(real(0) + real(1)); })
      .Case([&](arith::SubFOp) {
        // Every other program fuses the product, as a back end may.
        auto product = op->getOperand(0).getDefiningOp<arith::MulFOp>();
        auto factor = [&](Value value) { return values.at(value)[index].bitsToFloat(); };
        return APInt::floatToBits(
            product && program % 2 != 0
                ? std::fma(factor(product.getLhs()), factor(product.getRhs()), -real(1))
                : real(0) - real(1));
      })
      .Case([&](arith::MulFOp) { return APInt::floatToBits(real(0) * real(1)); })
      .Case([&](math::FloorOp) { return APInt::floatToBits(std::floor(real(0))); })
      .Case([&](arith::CmpFOp compare) {
        bool holds =
            arith::applyCmpPredicate(compare.getPredicate(), APFloat(real(0)), APFloat(real(1)));
        return APInt(1, holds ? 1 : 0);
      })
      .Case([&](arith::FPToSIOp) {
        llvm::APSInt whole(width, /*isUnsigned=*/false);
        bool isExact = false;
        APFloat(real(0)).convertToInteger(whole, APFloat::rmTowardZero, &isExact);
        return APInt(whole);
      })
      .Case([&](math::AbsIOp) { return in(0).abs(); })
      .Case([&](tt::GetProgramIdOp) { return APInt(32, program); })
      .Case([&](tt::MakeRangeOp range) { return APInt(32, range.getStart() + index); })
      .Case([&](mem::LoadOp) { return (in(1) * 0x9E3779B1).trunc(32).ashr(in(1)[0] ? 27 : 0); })
      .Case([&](arith::AddIOp) { return in(0) + in(1); })
      .Case([&](arith::SubIOp) { return in(0) - in(1); })
      .Case([&](arith::MulIOp) { return in(0) * in(1); })
      .Case([&](arith::DivSIOp) { return in(0).sdiv(divisor()); })
      .Case([&](arith::DivUIOp) { return in(0).udiv(divisor()); })
      .Case([&](arith::RemSIOp) { return in(0).srem(divisor()); })
      .Case([&](arith::RemUIOp) { return in(0).urem(divisor()); })
      .Case([&](arith::AndIOp) { return in(0) & in(1); })
      .Case([&](arith::OrIOp) { return in(0) | in(1); })
      .Case([&](arith::XOrIOp) { return in(0) ^ in(1); })
      .Case([&](arith::ShLIOp) { return in(0).shl(in(1)); })
      .Case([&](arith::ShRSIOp) { return in(0).ashr(in(1)); })
      .Case([&](arith::ShRUIOp) { return in(0).lshr(in(1)); })
      .Case([&](arith::MinSIOp) { return in(0).slt(in(1)) ? in(0) : in(1); })
      .Case([&](arith::MaxSIOp) { return in(0).sgt(in(1)) ? in(0) : in(1); })
      .Case([&](arith::MinUIOp) { return in(0).ult(in(1)) ? in(0) : in(1); })
      .Case([&](arith::MaxUIOp) { return in(0).ugt(in(1)) ? in(0) : in(1); })
      .Case<arith::ExtSIOp, arith::TruncIOp>([&](auto) { return in(0).sextOrTrunc(width); })
      .Case([&](arith::ExtUIOp) { return in(0).zext(width); })
      .Case([&](arith::SelectOp) { return in(0).isOne() ? in(1) : in(2); })
      .Case([&](arith::CmpIOp compare) {
        return APInt(1, arith::applyCmpPredicate(compare.getPredicate(), in(0), in(1)) ? 1 : 0);
      })
      .Default([](Operation *other) -> APInt {
        throw std::runtime_error("no meaning for " + other->getName().getStringRef().str());
      });
}

} // namespace nereid::testing
