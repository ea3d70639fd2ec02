// Loops and branches. A scalar that they carry is a phi, and a tile is a buffer that is filled at
// each edge.

#include "Cpu/Atomics.h"
#include "Cpu/Cursor.h"

using namespace llvm;

namespace nereid::cpu {
namespace {

bool isTileValue(mlir::Value value) { return isa<mlir::RankedTensorType>(value.getType()); }

/// The values that meet at one place.
class Junction {
public:
  /// Each of `values` keeps its own buffer until it is dead.
  Junction(Program &program, mlir::ValueRange values)
      : program(program), block(program.newBlock()) {
    for (mlir::Value value : values)
      holders.push_back(
          isTileValue(value)
              ? program.allocate(value, value)
              : PHINode::Create(program.elements.typeOf(value.getType()), 2, "", block));
  }

  /// Hands `values` over. The caller then branches to `target()`.
  void receive(mlir::ValueRange values) {
    for (auto [holder, value] : zip_equal(holders, values))
      if (isTileValue(value))
        fill(program, {holder}, value);
    for (auto [holder, value] : zip_equal(holders, values))
      if (!isTileValue(value))
        cast<PHINode>(holder)->addIncoming(program.scalars.lookup(value),
                                           program.builder.GetInsertBlock());
  }

  void enterWith(mlir::ValueRange values) {
    receive(values);
    program.builder.CreateBr(block);
  }

  /// Goes on from here, where `names` are what was handed over.
  void resumeAs(mlir::ValueRange names) {
    program.builder.SetInsertPoint(block);
    bind(names);
  }

  void bind(mlir::ValueRange names) {
    for (auto [holder, name] : zip_equal(holders, names)) {
      if (isTileValue(name))
        program.buffers[name] = {holder};
      else
        program.scalars[name] = holder;
    }
  }

private:
  Program &program;
  BasicBlock *block;
  Values holders;
};

/// A counter that wrapped past the upper bound would start the loop again.
Value *nextCounter(Program &program, mlir::scf::ForOp loop, Value *counter) {
  IRBuilder<> &builder = program.builder;
  Value *upper = program.scalars.lookup(loop.getUpperBound());
  Value *step = program.scalars.lookup(loop.getStep());
  if (step != ConstantInt::get(step->getType(), 1))
    step = builder.CreateBinaryIntrinsic(Intrinsic::umin, step, builder.CreateSub(upper, counter));
  return builder.CreateAdd(counter, step);
}

/// Whether a loop does nothing with memory but watch it for what other programs write.
bool waits(mlir::scf::WhileOp loop) {
  bool watches = false;
  bool doesMore = false;
  loop.walk(
      [&](mem::AccessOpInterface access) { (onlyLoads(access) ? watches : doesMore) = true; });
  return watches && !doesMore;
}

} // namespace

void emitIf(Program &program, mlir::scf::IfOp branch) {
  Junction after(program, branch.getResults());
  std::array blocks = {program.newBlock(), program.newBlock()};
  program.builder.CreateCondBr(program.scalars.lookup(branch.getCondition()), blocks[0], blocks[1]);
  for (auto [block, region] : zip_equal(blocks, branch->getRegions())) {
    program.builder.SetInsertPoint(block);
    if (!region.empty())
      emitBlock(program, region.front());
    after.enterWith(region.empty() ? mlir::ValueRange() : region.front().back().getOperands());
  }
  after.resumeAs(branch.getResults());
}

void emitWhile(Program &program, mlir::scf::WhileOp loop) {
  Junction before(program, loop.getBeforeArguments());
  Junction tested(program, loop.getResults());
  before.enterWith(loop.getInits());
  BasicBlock *entered = program.builder.GetInsertBlock();
  before.resumeAs(loop.getBeforeArguments());
  PHINode *trips =
      waits(loop) ? program.builder.CreatePHI(program.builder.getInt32Ty(), 2) : nullptr;
  emitBlock(program, *loop.getBeforeBody());
  tested.enterWith(loop.getConditionOp().getArgs());

  tested.resumeAs(loop.getAfterArguments());
  BasicBlock *body = program.newBlock();
  BasicBlock *after = program.newBlock();
  program.builder.CreateCondBr(program.scalars.lookup(loop.getConditionOp().getCondition()), body,
                               after);
  program.builder.SetInsertPoint(body);
  emitPoll(program, loop);
  emitBlock(program, *loop.getAfterBody());
  Value *trip =
      trips != nullptr ? program.builder.CreateAdd(trips, program.builder.getInt32(1)) : nullptr;
  if (trip != nullptr)
    emitYield(program, trip);
  before.enterWith(loop.getYieldOp().getOperands());
  if (trips != nullptr) {
    trips->addIncoming(program.builder.getInt32(0), entered);
    trips->addIncoming(trip, program.builder.GetInsertBlock());
  }

  program.builder.SetInsertPoint(after);
  tested.bind(loop.getResults());
  for (mlir::Value argument : loop.getBeforeArguments())
    program.workspace.release(argument);
}

void emitFor(Program &program, mlir::scf::ForOp loop) {
  IRBuilder<> &builder = program.builder;
  // The next value of a tile may read any carried tile anywhere, so each has a spare buffer to be
  // written to, and the two change places.
  Values initial = {program.scalars.lookup(loop.getLowerBound())};
  for (auto [result, first] : zip_equal(loop.getResults(), loop.getInitArgs())) {
    if (!isTileValue(result)) {
      initial.push_back(program.scalars.lookup(first));
      continue;
    }
    initial.push_back(program.allocate(result, result));
    fill(program, {initial.back()}, first);
    initial.push_back(program.allocate(result, result));
  }
  BasicBlock *before = builder.GetInsertBlock();
  BasicBlock *head = program.newBlock();
  BasicBlock *body = program.newBlock();
  BasicBlock *after = program.newBlock();
  builder.CreateBr(head);

  builder.SetInsertPoint(head);
  auto state = map_to_vector(initial, [&](Value *first) {
    PHINode *phi = builder.CreatePHI(first->getType(), 2);
    phi->addIncoming(first, before);
    return phi;
  });
  program.scalars[loop.getInductionVar()] = state[0];
  size_t position = 1;
  for (auto [result, carried] : zip_equal(loop.getResults(), loop.getRegionIterArgs())) {
    for (mlir::Value name : {mlir::Value(result), mlir::Value(carried)}) {
      if (isTileValue(name))
        program.buffers[name] = {state[position]};
      else
        program.scalars[name] = state[position];
    }
    position += isTileValue(result) ? 2 : 1;
  }
  builder.CreateCondBr(
      builder.CreateICmpSLT(state[0], program.scalars.lookup(loop.getUpperBound())), body, after);

  builder.SetInsertPoint(body);
  emitPoll(program, loop);
  emitBlock(program, *loop.getBody());
  Values next = {nextCounter(program, loop, state[0])};
  for (mlir::Value value : loop.getYieldedValues()) {
    if (!isTileValue(value)) {
      next.push_back(program.scalars.lookup(value));
      continue;
    }
    Value *current = state[next.size()];
    Value *spare = state[next.size() + 1];
    if (program.buffers.lookup(value).data != current) {
      fill(program, {spare}, value);
      std::swap(current, spare);
    }
    next.append({current, spare});
  }
  for (auto [phi, value] : zip_equal(state, next))
    phi->addIncoming(value, builder.GetInsertBlock());
  builder.CreateBr(head);
  builder.SetInsertPoint(after);
}

} // namespace nereid::cpu
