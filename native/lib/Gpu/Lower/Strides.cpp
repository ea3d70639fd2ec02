#include "Gpu/Lower/Strides.h"

#include "Analysis/Views.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

class StrideFinder {
public:
  explicit StrideFinder(const Context &context) : context(context), code(context.code) {}

  Value *of(mlir::Value tile, const LinearMap &threads, uint32_t bit, uint32_t varying) {
    namespace arith = mlir::arith;
    if (bit == 0)
      return code.getInt64(0);
    if (!has_single_bit(bit) || visits++ >= mostVisits)
      return nullptr;
    const Coalescing &coalescing = context.schedule.coalescing();
    if (std::optional<int64_t> step = coalescing.steps(tile).steps[countr_zero(bit)])
      return code.getInt64(*step);
    if (std::optional<View> view = viewOf(tile))
      return view->offset != 0
                 ? nullptr
                 : of(view->source, view->map.after(threads), view->map(bit), view->map(varying));
    mlir::Operation *op = tile.getDefiningOp();
    if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
      return nullptr;

    auto ofOperand = [&](unsigned side) { return of(op->getOperand(side), threads, bit, varying); };
    if (!isa<arith::MulIOp>(op)) {
      Value *left = ofOperand(0);
      Value *right = left != nullptr ? ofOperand(1) : nullptr;
      if (right == nullptr)
        return nullptr;
      return isa<arith::AddIOp>(op) ? code.CreateAdd(left, right) : code.CreateSub(left, right);
    }
    for (unsigned side : {0, 1}) {
      mlir::Value factor = op->getOperand(side);
      if (context.schedule.isHeld(resolveViews(factor).source) ||
          (varying & ~coalescing.constantBits(factor)) != 0)
        continue;
      Value *stride = ofOperand(1 - side);
      return stride == nullptr
                 ? nullptr
                 : code.CreateMul(stride, context.values->at(factor, threads, 0U).front());
    }
    return nullptr;
  }

private:
  /// Terms that are shared would be visited once for each way to them.
  static constexpr unsigned mostVisits = 64;

  const Context &context;
  Code &code;
  unsigned visits = 0;
};

} // namespace

Value *strideOf(const Context &context, mlir::Value tile, const LinearMap &threads, uint32_t bit,
                uint32_t varying) {
  // Beside a copy engine, threads move tiles only rarely. LLVM would still work the strides out at
  // the start, and they would take registers from the products.
  if (context.schedule.roles)
    return nullptr;
  return StrideFinder(context).of(tile, threads, bit, varying);
}

} // namespace nereid::gpu
