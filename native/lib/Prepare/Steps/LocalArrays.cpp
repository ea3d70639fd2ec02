// A pointer into a local array is split as any other is, with an `argument` of its own. Once the
// arguments of an access are known, it chooses among them:
//
//   load a[i]   ->   if (a == local 0) { assert(i < size); local_load 0[i] } else { load a[i] }

#include "Dialect/TileBuilder.h"
#include "Prepare/Limits.h"
#include "Prepare/Steps/Steps.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;

namespace nereid {
namespace {

/// The values that stand for the pointer after this use of it.
SmallVector<Value, 2> successorsOf(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return {loop.getTiedLoopRegionIterArg(&use), loop.getTiedLoopResult(&use)};
  if (auto loop = dyn_cast<scf::WhileOp>(user))
    return {loop.getBeforeArguments()[number]};
  if (isa<scf::ConditionOp>(user)) {
    auto loop = cast<scf::WhileOp>(user->getParentOp());
    return {loop.getAfterArguments()[number - 1], loop.getResult(number - 1)};
  }
  if (!isa<scf::YieldOp>(user))
    return llvm::filter_to_vector<2>(ValueRange(user->getResults()), [](Value result) {
      return tt::isElementPointer(result.getType());
    });
  Operation *parent = user->getParentOp();
  if (auto loop = dyn_cast<scf::WhileOp>(parent))
    return {loop.getBeforeArguments()[number]};
  if (auto loop = dyn_cast<scf::ForOp>(parent))
    return {loop.getRegionIterArg(number), loop.getResult(number)};
  return {parent->getResult(number)};
}

/// An array has one place, so a trip of a loop cannot use the one that an earlier trip made.
bool outlivesItsTrip(tt::LocalArrayOp array) {
  llvm::SetVector<std::pair<Value, unsigned>> reached;
  reached.insert({array, 0});
  for (size_t next = 0; next < reached.size(); ++next) {
    auto [pointer, isOld] = reached[next];
    for (OpOperand &use : pointer.getUses()) {
      Operation *user = use.getOwner();
      if (isOld != 0 && isa<tt::LoadOp, tt::StoreOp>(user))
        return true;
      for (Value successor : successorsOf(use)) {
        bool goesRound = isa<scf::YieldOp>(user) && isa<BlockArgument>(successor) &&
                         user->getParentOp()->isAncestor(array);
        reached.insert({successor, goesRound ? 1 : isOld});
      }
    }
  }
  return false;
}

using Body = function_ref<SmallVector<Value, 1>()>;

SmallVector<Value, 1> choose(TileBuilder &b, Value condition, TypeRange types, Body then,
                             Body otherwise) {
  OpBuilder::InsertionGuard guard(b);
  auto fork = b.create<scf::IfOp>(types, condition, true, true);
  for (auto [block, body] : {std::pair(fork.thenBlock(), then), {fork.elseBlock(), otherwise}}) {
    b.setInsertionPointToEnd(block);
    b.create<scf::YieldOp>(body());
  }
  return SmallVector<Value, 1>(fork.getResults());
}

SmallVector<Value, 1> accessLocally(TileBuilder &b, mem::AccessOpInterface access,
                                    mem::LocalArrayOp array) {
  auto load = dyn_cast<mem::LoadOp>(*access);
  auto perform = [&]() -> SmallVector<Value, 1> {
    b.create<tt::AssertOp>(
        b.compare(arith::CmpIPredicate::ult, access.getOffset(), array.getSize()),
        "index out of bounds of a local array, whose length is " + std::to_string(array.getSize()));
    Value index = b.resize(access.getOffset(), 32);
    if (load)
      return {b.create<mem::LocalLoadOp>(load.getType(), array.getArray(), index)};
    b.create<mem::LocalStoreOp>(array.getArray(), index, cast<mem::StoreOp>(*access).getValue());
    return {};
  };
  return choose(b, access.getMask(), access->getResultTypes(), perform, [&] {
    return load ? SmallVector<Value, 1>{load.getOther()} : SmallVector<Value, 1>();
  });
}

SmallVector<Value, 1> accessAmong(TileBuilder &b, mem::AccessOpInterface access,
                                  ArrayRef<mem::LocalArrayOp> arrays, ArrayRef<int> parameters) {
  if (arrays.empty()) {
    Value first = b.integer(b.getI32Type(), parameters.front());
    Operation *global = b.clone(*access);
    if (parameters.size() == 1)
      global->setOperand(0, first);
    global->setAttr("among", b.getDenseI32ArrayAttr(parameters));
    return SmallVector<Value, 1>(global->getResults());
  }
  mem::LocalArrayOp array = arrays.front();
  auto local = [&] { return accessLocally(b, access, array); };
  if (arrays.size() == 1 && parameters.empty())
    return local();
  return choose(
      b, b.compare(arith::CmpIPredicate::eq, access.getArgument(), localArgument(array.getArray())),
      access->getResultTypes(), local,
      [&] { return accessAmong(b, access, arrays.drop_front(), parameters); });
}

} // namespace

LogicalResult admitLocalArrays(tt::FuncOp kernel) {
  DenseMap<Operation *, int64_t> bytes;
  WalkResult walk = kernel.walk([&](tt::LocalArrayOp array) -> WalkResult {
    auto map = array->getParentOfType<tt::MapElementwiseOp>();
    if (!map || !tt::isElementPointer(array.getType()))
      return array.emitError("a local array is one pointer, in the function of a map");
    unsigned width = tt::loadedTypeOf(array.getType()).getIntOrFloatBitWidth();
    bytes[map] += int64_t{array.getSize()} * llvm::divideCeil(width, 8);
    if (bytes[map] > limits::localBytes)
      return array.emitError() << "the local arrays of an element are over the limit of "
                               << limits::localBytes << " bytes";
    if (outlivesItsTrip(array))
      return array.emitError("a later trip of the loop uses this local array; make the array "
                             "before the loop");
    return success();
  });
  return failure(walk.wasInterrupted());
}

LogicalResult localiseAccesses(tt::FuncOp kernel) {
  DenseMap<int, mem::LocalArrayOp> byArgument;
  kernel.walk([&](mem::LocalArrayOp op) { byArgument[localArgument(op.getArray())] = op; });
  if (byArgument.empty())
    return success();
  WalkResult walk = kernel.walk([&](mem::AccessOpInterface access) -> WalkResult {
    SmallVector<mem::LocalArrayOp> arrays;
    SmallVector<int> parameters;
    SmallVector<int> possible = access.getPossibleArguments();
    for (int argument : possible) {
      if (argument > localArgument(0))
        parameters.push_back(argument);
      else if (byArgument.contains(argument))
        arrays.push_back(byArgument[argument]);
    }
    if (parameters.size() == possible.size())
      return success();
    if (!isa<mem::LoadOp, mem::StoreOp>(access) || !access.getOffset().getType().isInteger() ||
        (arrays.empty() && parameters.empty()) ||
        llvm::any_of(arrays, [&](auto op) { return op.getElement() != access.getElementType(); }))
      return access.emitError("a local array takes only loads and stores of its own type");
    TileBuilder b(access);
    replaceOperation(access, accessAmong(b, access, arrays, parameters));
    return success();
  });
  return walk.wasInterrupted() ? failure() : simplifyKernel(kernel);
}

} // namespace nereid
