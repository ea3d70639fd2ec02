#include "Analysis/Address/Demand.h"

#include "Analysis/Formulas.h"
#include "Analysis/Views.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace nereid {
namespace {

class Tracer {
public:
  explicit Tracer(Operation *origin) : demand{.position = origin} {}

  std::optional<Demand> trace(Value tile, unsigned axis) {
    reach(tile, axis);
    for (size_t next = 0; next < reached.size(); ++next) {
      auto [value, along] = reached[next];
      for (OpOperand &use : value.getUses())
        if (!follow(use, along))
          return std::nullopt;
    }
    return demand;
  }

private:
  bool reach(ValueRange values, unsigned axis) {
    for (Value value : values)
      reached.insert({value, axis});
    return true;
  }

  bool carry(scf::ForOp loop, unsigned slot, unsigned axis) {
    if (loop->isAncestor(demand.position))
      demand.position = loop;
    return reach({loop.getRegionIterArg(slot), loop.getResult(slot)}, axis);
  }

  bool follow(OpOperand &use, unsigned axis) {
    unsigned operand = use.getOperandNumber();
    return llvm::TypeSwitch<Operation *, bool>(use.getOwner())
        .Case([&](mem::StoreOp store) {
          demand.stores.emplace_back(store, axis);
          return &use == &store.getValueMutable();
        })
        .Case([&](tt::DotOp dot) {
          unsigned rank = shapeOf(use.get()).size();
          bool isSummed = (operand == 0 && axis == rank - 1) || (operand == 1 && axis == rank - 2);
          return !isSummed && reach(dot->getResults(), axis);
        })
        .Case([&](tt::ReduceOp reduce) {
          return axis != reduce.getAxis() &&
                 reach(reduce->getResults(), axis > reduce.getAxis() ? axis - 1 : axis);
        })
        .Case([&](tt::ExpandDimsOp expand) {
          return reach(expand->getResults(), axis >= expand.getAxis() ? axis + 1 : axis);
        })
        .Case([&](tt::ReshapeOp reshape) {
          for (unsigned kept = 0; kept < shapeOf(reshape.getResult()).size(); ++kept)
            if (shapeOf(use.get())[axis] > 1 &&
                axisMap(reshape.getResult(), kept) == axisMap(use.get(), axis))
              return reach(reshape->getResults(), kept);
          return false;
        })
        .Case([&](tt::BroadcastOp broadcast) {
          return shapeOf(use.get())[axis] == shapeOf(broadcast->getResult(0))[axis] &&
                 reach(broadcast->getResults(), axis);
        })
        .Case([&](tt::TransOp trans) {
          ArrayRef<int32_t> order = trans.getOrder();
          return reach(trans->getResults(),
                       llvm::find(order, static_cast<int32_t>(axis)) - order.begin());
        })
        .Case([&](scf::ForOp loop) {
          return carry(loop, operand - loop.getNumControlOperands(), axis);
        })
        .Case([&](scf::YieldOp yield) {
          Operation *parent = yield->getParentOp();
          if (auto loop = dyn_cast<scf::ForOp>(parent))
            return carry(loop, operand, axis);
          return isa<scf::IfOp>(parent) && reach(parent->getResult(operand), axis);
        })
        .Default([&](Operation *op) { return isPointwise(op) && reach(op->getResults(), axis); });
  }

  Demand demand;
  llvm::SetVector<std::pair<Value, unsigned>> reached;
};

} // namespace

std::optional<Demand> demandFor(Value tile, unsigned axis) {
  return Tracer(tile.getDefiningOp()).trace(tile, axis);
}

} // namespace nereid
