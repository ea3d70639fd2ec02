#include "Gpu/Transforms/Narrowness.h"

#include "Analysis/Formulas.h"
#include "Analysis/Loops.h"
#include "Analysis/Views.h"
#include "Dialect/Places.h"
#include "Layout/SharedLayout.h"

#include <llvm/Support/FormatVariadic.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

std::string nameOf(Value value) {
  Operation *op = ownerOf(value);
  if (isa<tt::FuncOp>(op)) {
    auto named = dyn_cast<NameLoc>(value.getLoc());
    return "argument " + std::to_string(cast<BlockArgument>(value).getArgNumber() + 1) +
           (named ? " (" + named.getName().str() + ")" : "");
  }
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return "the constant " + std::to_string(constant.getSExtValue());
  Place place = placeOf(op->getLoc());
  StringRef what = op->getName().stripDialect();
  if (isa<tt::GetProgramIdOp>(op))
    what = "program id";
  else if (isa<LoopLikeOpInterface>(op))
    what = scf::getForInductionVarOwner(value) ? "counter of the loop" : "variable of the loop";
  return llvm::formatv("the {0} at {1}:{2}", what, place.file, place.line);
}

/// Follows a value back through arithmetic for as long as `blame` picks an operand.
View traceBack(Value value, function_ref<Value(Operation *, const View &)> blame) {
  View view = resolveViews(value);
  for (Operation *op = view.source.getDefiningOp();
       op != nullptr && isPointwise(op) && !isa<tt::JoinOp>(op); op = view.source.getDefiningOp()) {
    Value operand = blame(op, view);
    if (!operand)
      break;
    View next = resolveViews(operand);
    view = {next.source, next.map.after(view.map)};
  }
  return view;
}

/// The value that keeps index bit `bit` from carrying on the run of neighbours.
Value breaksRun(const Coalescing &coalescing, Value offset, uint32_t bit) {
  return traceBack(offset,
                   [&](Operation *op, const View &view) -> Value {
                     uint32_t own = view.map(bit);
                     auto stepOf = [&](Value operand) {
                       return own == 0
                                  ? 0
                                  : coalescing.likelySteps(operand).steps[llvm::countr_zero(own)];
                     };
                     if (own == 0 ||
                         isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
                       return nullptr;
                     for (Value operand : op->getOperands())
                       if (!stepOf(operand))
                         return operand;
                     // Of a product it is the stride, and of a sum the term that moves.
                     for (Value operand : op->getOperands())
                       if ((stepOf(operand) == 0) == isa<arith::MulIOp>(op))
                         return operand;
                     return nullptr;
                   })
      .source;
}

/// The value whose steps along `bits` are only likely, though those of its operands are proven.
Value breaksProof(const Coalescing &coalescing, Value offset, uint32_t bits) {
  return traceBack(offset,
                   [&](Operation *op, const View &view) -> Value {
                     for (Value operand : op->getOperands()) {
                       Steps steps = coalescing.steps(operand);
                       if (llvm::any_of(bitsOf(view.map(bits)), [&](uint32_t bit) {
                             return !steps.steps[llvm::countr_zero(bit)];
                           }))
                         return operand;
                     }
                     return nullptr;
                   })
      .source;
}

/// The value that keeps the start of a run over `bits` from having `zeros` trailing zeros.
Value breaksAlignment(const Coalescing &coalescing, Value offset, uint32_t bits, unsigned zeros) {
  return traceBack(offset,
                   [&](Operation *op, const View &view) -> Value {
                     uint32_t own = view.map(bits);
                     Value worst;
                     for (Value operand :
                          op->getOperands().drop_front(isa<arith::SelectOp>(op) ? 1 : 0)) {
                       Steps steps = coalescing.likelySteps(operand);
                       // Of a product, the stride says more than the index.
                       bool isStride = isa<arith::MulIOp>(op) &&
                                       isa<BlockArgument>(resolveViews(operand).source);
                       if (steps.zerosWithout(own) < zeros && (!worst || isStride))
                         worst = operand;
                     }
                     return isa<arith::DivSIOp, arith::DivUIOp>(op) ? nullptr : worst;
                   })
      .source;
}

} // namespace

std::string whyNarrow(const Schedule &schedule, mem::AccessOpInterface access) {
  const Coalescing &coalescing = schedule.coalescing();
  Value offset = access.getOffset();
  unsigned elements = chunkBytes / accessBytes(access);
  unsigned wanted = llvm::Log2_32(elements);
  SmallVector<uint32_t> run = coalescing.run(access);
  if (run.size() < wanted) {
    uint32_t rest = indexBits(offset) & ~LinearMap(run).reach();
    return "its elements are not provably contiguous" +
           (rest == 0 ? "" : ", because of " + nameOf(breaksRun(coalescing, offset, rest & -rest)));
  }
  std::string misaligned = "its rows are not provably aligned to 16 bytes, because ";
  tt::FuncOp function = schedule.function;
  for (int argument : access.getPossibleArguments())
    if (argument != mem::madeFromInteger && argumentDivisor(function, argument) < chunkBytes)
      return misaligned + nameOf(function.getArgument(argument)) + " may start anywhere";
  uint32_t bits = LinearMap(ArrayRef(run).take_front(wanted)).reach();
  if (coalescing.likelySteps(offset).zerosWithout(bits) >= wanted)
    return "its elements are not provably contiguous, because " +
           nameOf(breaksProof(coalescing, offset, bits)) +
           " may be negative, or jump within a vector";
  return llvm::formatv("{0}{1} may be no multiple of {2}", misaligned,
                       nameOf(breaksAlignment(coalescing, offset, bits, wanted)), elements);
}

} // namespace nereid::gpu
