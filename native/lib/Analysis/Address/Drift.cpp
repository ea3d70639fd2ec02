#include "Analysis/Address/Drift.h"

#include "Analysis/Loops.h"
#include "Analysis/Views.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/TypeUtilities.h>

#include <bit>

using namespace mlir;

namespace nereid {
namespace {

/// It bounds the stack.
constexpr unsigned mostDepth = 64;

/// How many low bits of each element stay the same through all the trips of a loop.
class SteadyBits {
public:
  SteadyBits(Operation *loop, const StepAnalysis &proven) : loop(loop), proven(proven) {}

  unsigned of(Value value, unsigned depth = 0) {
    unsigned width = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
    if (loop == nullptr || !loop->isAncestor(ownerOf(value)))
      return width;
    if (auto found = known.find(value); found != known.end())
      return found->second;
    unsigned bits = std::max(depth < mostDepth ? derive(value, depth + 1) : 0, zerosOf(value));
    return known[value] = std::min(bits, width);
  }

private:
  unsigned zerosOf(Value value) const { return proven.of(value).zerosWithout(0); }

  unsigned derive(Value value, unsigned depth) {
    if (std::optional<View> view = viewOf(value))
      return of(view->source, depth);
    Operation *op = ownerOf(value);
    auto in = [&](unsigned operand) { return of(op->getOperand(operand), depth); };
    return llvm::TypeSwitch<Operation *, unsigned>(op)
        .Case<arith::AddIOp, arith::SubIOp>([&](auto) { return std::min(in(0), in(1)); })
        .Case([&](arith::MulIOp product) {
          return std::min(in(0) + zerosOf(product.getRhs()), in(1) + zerosOf(product.getLhs()));
        })
        .Case<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>([&](auto) { return in(0); })
        .Case([&](scf::ForOp counted) -> unsigned {
          auto argument = dyn_cast<BlockArgument>(value);
          if (value == counted.getInductionVar())
            return std::min(of(counted.getLowerBound(), depth), zerosOf(counted.getStep()));
          Value step = argument ? constantIncrement(counted, argument) : Value();
          return step ? std::min(of(counted.getTiedLoopInit(argument)->get(), depth), zerosOf(step))
                      : 0;
        })
        .Default([](Operation *) { return 0; });
  }

  Operation *loop;
  const StepAnalysis &proven;
  llvm::DenseMap<Value, unsigned> known;
};

} // namespace

bool lanesStayApart(Value tile, Operation *loop, const StepAnalysis &proven) {
  // Two sums of steps first differ in the lowest bit of a step, if no two steps have the same one.
  uint64_t lowest = 0;
  for (std::optional<int64_t> step : proven.of(tile).steps) {
    auto bits = static_cast<uint64_t>(step.value_or(0));
    if ((bits & -bits & ~lowest) == 0)
      return false;
    lowest |= bits & -bits;
  }
  return std::cmp_less_equal(std::bit_width(lowest), SteadyBits(loop, proven).of(tile));
}

} // namespace nereid
