// A map is a loop over gangs of elements. Where the lanes of a gang disagree, both sides of a
// branch run, each under its mask, and a loop goes on until its last lane has left.

#include "Cpu/Gang.h"

using namespace llvm;

namespace nereid::cpu {
namespace {

/// Doing this much for idle lanes costs less than a branch that is hard to predict.
constexpr size_t mostSpeculated = 12;

bool isCheap(mlir::Block &block) {
  return hasNItemsOrLess(block, mostSpeculated) &&
         all_of(block.without_terminator(), [](mlir::Operation &op) {
           return isa<mlir::arith::ArithDialect>(op.getDialect()) &&
                  !isa<mlir::arith::DivSIOp, mlir::arith::DivUIOp, mlir::arith::RemSIOp,
                       mlir::arith::RemUIOp, mlir::arith::RemFOp>(op);
         });
}

/// A load from a place of each lane's own costs about this many operations on vectors.
constexpr unsigned gatherCost = 12;
/// Up to this many operations, a body's tests and branches weigh as much as its arithmetic.
constexpr unsigned shortBody = 64;

struct Census {
  Census(mlir::Operation *scope, const Divergence &divergence) {
    scope->walk([&](mlir::Operation *op) {
      auto access = dyn_cast<mem::AccessOpInterface>(op);
      hasLoop |= isa<mlir::LoopLikeOpInterface>(op);
      operations += isa<mlir::math::MathDialect, tt::TtDialect>(op->getDialect()) ? gatherCost : 1;
      if (access && divergence.varies(access.getOffset()) &&
          !divergence.counts(narrowOffset(access)))
        ++scattered;
    });
  }

  unsigned operations = 0;
  unsigned scattered = 0;
  bool hasLoop = false;
};

unsigned chooseLaneBits(const Program &program, tt::MapElementwiseOp map) {
  Divergence divergence(map, /*hasOneLane=*/false);
  // Vectors gain nothing in a loop whose lanes each walk through memory, and end at their own time.
  mlir::WalkResult walk = map.walk([&](mlir::LoopLikeOpInterface loop) {
    auto counted = dyn_cast<mlir::scf::ForOp>(*loop);
    bool diverges =
        counted
            ? divergence.anyVaries({counted.getInductionVar(), counted.getUpperBound()})
            : divergence.varies(cast<mlir::scf::WhileOp>(*loop).getConditionOp().getCondition());
    Census census(loop, divergence);
    return diverges && census.operations < gatherCost * census.scattered
               ? mlir::WalkResult::interrupt()
               : mlir::WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return 0;
  Census census(map, divergence);
  unsigned bits = program.laneBitsFor(map.getOperand(0));
  bool streams = !census.hasLoop && census.scattered == 0 && census.operations <= shortBody;
  return streams ? std::min({bits + 2, indexBits(map.getOperand(0)), 5U}) : bits;
}

class GangEmitter {
public:
  explicit GangEmitter(Gang &gang) : gang(gang), program(gang.program), builder(gang.builder) {}

  /// Gives the operands of the terminator.
  Values run(mlir::Block &block) {
    Outliner::Run part = program.outliner.beginRun();
    for (mlir::Operation &op : block.without_terminator()) {
      emit(&op);
      program.outliner.extend(part);
    }
    return valuesOf(block.getTerminator()->getOperands());
  }

  void bind(mlir::ValueRange names, ArrayRef<Value *> values) {
    for (auto [name, value] : zip_equal(names, shapedAs(names, values)))
      program.scalars[name] = value;
  }

private:
  Values valuesOf(mlir::ValueRange names) const {
    return map_to_vector<4>(names, [&](mlir::Value name) { return gang.get(name); });
  }

  Values shapedAs(mlir::ValueRange names, ArrayRef<Value *> values) const {
    Values shaped;
    for (auto [name, value] : zip_equal(names, values))
      shaped.push_back(gang.divergence.varies(name) ? gang.spread(value) : value);
    return shaped;
  }

  Values zerosFor(mlir::ValueRange names) const {
    return shapedAs(names, map_to_vector(names, [&](mlir::Value name) -> Value * {
                      return Constant::getNullValue(program.elements.typeOf(name.getType()));
                    }));
  }

  Values blend(Value *flags, ArrayRef<Value *> chosen, ArrayRef<Value *> others) const {
    Values blended;
    for (auto [a, b] : zip_equal(chosen, others))
      blended.push_back(builder.CreateSelect(flags, gang.spread(a), gang.spread(b)));
    return blended;
  }

  void emit(mlir::Operation *op) {
    TypeSwitch<mlir::Operation *>(op)
        .Case([&](mlir::scf::IfOp branch) {
          bool isGuard = branch->getParentOp() == gang.map && branch.getNumResults() == 0 &&
                         Census(branch, gang.divergence).operations <= shortBody;
          isGuard ? emitGuard(branch) : emitBranch(branch);
        })
        .Case([&](mlir::scf::ForOp loop) { emitCounted(loop); })
        .Case([&](mlir::scf::WhileOp loop) { emitTested(loop); })
        .Case([&](mem::AccessOpInterface access) { emitGangAccess(gang, access); })
        .Case([&](mem::LocalArrayOp array) { clearLocalArray(gang, array); })
        .Case([&](mem::LocalLoadOp load) { emitLocalLoad(gang, load); })
        .Case([&](mem::LocalStoreOp store) { emitLocalStore(gang, store); })
        .Case([&](tt::AssertOp check) {
          gang.failWhere(builder.CreateNot(gang.get(check.getCondition())), op,
                         {builder.getInt32(0), builder.getInt64(0)});
        })
        .Default([&](mlir::Operation *) { emitArithmetic(op); });
  }

  void emitArithmetic(mlir::Operation *op) {
    Values in = valuesOf(op->getOperands());
    if (gang.divergence.counts(op->getResult(0))) {
      Value *first = program.elements.emit(op, map_to_vector(op->getOperands(), [&](mlir::Value v) {
                                             return gang.divergence.counts(v) ? gang.firsts.at(v)
                                                                              : gang.get(v);
                                           }));
      gang.firsts[op->getResult(0)] = first;
    }
    bool divides =
        isa<mlir::arith::DivSIOp, mlir::arith::DivUIOp, mlir::arith::RemSIOp, mlir::arith::RemUIOp>(
            op);
    // What is known of a divisor is known only of the active lanes.
    if (divides && in[1]->getType()->isVectorTy())
      in[1] = builder.CreateSelect(gang.active(), in[1], ConstantInt::get(in[1]->getType(), 1));
    if (gang.divergence.varies(op->getResult(0)))
      for (Value *&operand : in)
        operand = gang.spread(operand);
    bind(op->getResults(), Cursor(program, nullptr, Log2_32(gang.lanes)).apply(op, in));
  }

  /// A scalar that is true only if the condition holds in every lane; false if that takes vectors.
  Value *holdsInAll(mlir::Value condition, unsigned depth = 4) const {
    if (!gang.divergence.varies(condition))
      return gang.get(condition);
    if (auto both = condition.getDefiningOp<mlir::arith::AndIOp>(); both && depth > 0) {
      Value *left = holdsInAll(both.getLhs(), depth - 1);
      return builder.CreateAnd(left, holdsInAll(both.getRhs(), depth - 1));
    }
    auto test = condition.getDefiningOp<mlir::arith::CmpIOp>();
    if (!test || test.getPredicate() != mlir::arith::CmpIPredicate::slt ||
        !gang.divergence.counts(test.getLhs()) || gang.divergence.varies(test.getRhs()))
      return builder.getFalse();
    Value *last = builder.CreateBinaryIntrinsic(Intrinsic::sadd_sat, gang.firsts.at(test.getLhs()),
                                                builder.getInt32(gang.lanes - 1));
    return builder.CreateICmpSLT(last, gang.get(test.getRhs()));
  }

  /// A short body gets a copy without masks, for the gangs that its test of the range lets in
  /// whole.
  void emitGuard(mlir::scf::IfOp branch) {
    program.when(
        holdsInAll(branch.getCondition()), [&] { run(*branch.thenBlock()); },
        [&] { emitBranch(branch); });
  }

  void emitBranch(mlir::scf::IfOp branch) {
    mlir::ValueRange results = branch.getResults();
    auto take = [&](mlir::Region &side) {
      return side.empty() ? Values() : shapedAs(results, run(side.front()));
    };
    Value *condition = gang.get(branch.getCondition());
    if (!gang.divergence.varies(branch.getCondition()))
      return bind(results, program.choose(
                               condition, [&] { return take(branch.getThenRegion()); },
                               [&] { return take(branch.getElseRegion()); }));
    auto takeWhere = [&](Value *flags, mlir::Region &side) {
      if (side.empty() || isCheap(side.front()))
        return take(side);
      Value *outer = std::exchange(gang.mask, gang.maskWhere(flags));
      Values found = program.choose(
          gang.any(gang.active()), [&] { return take(side); }, [&] { return zerosFor(results); });
      gang.mask = outer;
      return found;
    };
    Values first = takeWhere(condition, branch.getThenRegion());
    Values second = takeWhere(builder.CreateNot(condition), branch.getElseRegion());
    bind(results, blend(condition, first, second));
  }

  /// Whether a lane makes another trip, and the loop's results if it does not.
  using Test = std::pair<Value *, Values>;

  /// Each trip binds `carried`, and gives their next values. Lanes that have left go on computing,
  /// but their results are set aside.
  void emitLoop(mlir::Operation *loop, mlir::ValueRange carried, const Values &initial,
                bool diverges, function_ref<Test()> test,
                function_ref<Values(const Values &)> trip) {
    mlir::ValueRange results = loop->getResults();
    Value *outer = gang.mask;
    Values first = shapedAs(carried, initial);
    if (diverges) {
      first.push_back(outer);
      first.append(zerosFor(results));
    }
    BasicBlock *before = builder.GetInsertBlock();
    BasicBlock *head = program.newBlock();
    builder.CreateBr(head);
    builder.SetInsertPoint(head);
    Values state = map_to_vector<4>(first, [&](Value *value) -> Value * {
      PHINode *phi = builder.CreatePHI(value->getType(), 2);
      phi->addIncoming(value, before);
      return phi;
    });
    bind(carried, ArrayRef(state).take_front(carried.size()));
    if (diverges)
      gang.mask = state[carried.size()];

    auto [goesOn, passed] = test();
    Values last = passed;
    if (diverges) {
      last = blend(gang.active(), passed, ArrayRef(state).take_back(results.size()));
      gang.mask = gang.maskWhere(goesOn);
      goesOn = gang.any(gang.active());
    }
    BasicBlock *body = program.newBlock();
    BasicBlock *after = program.newBlock();
    builder.CreateCondBr(goesOn, body, after);

    builder.SetInsertPoint(body);
    emitPoll(program, loop);
    Values next = shapedAs(carried, trip(passed));
    if (diverges) {
      next.push_back(gang.mask);
      next.append(last);
    }
    for (auto [phi, value] : zip_equal(state, next))
      cast<PHINode>(phi)->addIncoming(value, builder.GetInsertBlock());
    builder.CreateBr(head);
    builder.SetInsertPoint(after);
    gang.mask = outer;
    bind(results, last);
  }

  void emitTested(mlir::scf::WhileOp loop) {
    auto test = [&] {
      Values operands = run(*loop.getBeforeBody());
      return Test(operands.front(), Values(drop_begin(operands)));
    };
    emitLoop(loop, loop.getBeforeArguments(), valuesOf(loop.getInits()),
             gang.divergence.varies(loop.getConditionOp().getCondition()), test,
             [&](const Values &passed) {
               bind(loop.getAfterArguments(), passed);
               return run(*loop.getAfterBody());
             });
  }

  void emitCounted(mlir::scf::ForOp loop) {
    mlir::Value counter = loop.getInductionVar();
    bool diverges = gang.divergence.anyVaries({counter, loop.getUpperBound()});
    auto read = [&](mlir::Value v, bool asVector) {
      return asVector ? gang.vector(v) : gang.get(v);
    };
    auto test = [&] {
      return Test(
          builder.CreateICmpSLT(read(counter, diverges), read(loop.getUpperBound(), diverges)),
          valuesOf(loop.getRegionIterArgs()));
    };
    auto trip = [&](const Values &) {
      Values next = run(*loop.getBody());
      Value *step = read(loop.getStep(), gang.divergence.varies(counter));
      // A counter that wrapped past the upper bound would start the loop again.
      next.insert(next.begin(), step == ConstantInt::get(step->getType(), 1)
                                    ? builder.CreateAdd(gang.get(counter), step)
                                    : builder.CreateBinaryIntrinsic(Intrinsic::sadd_sat,
                                                                    gang.get(counter), step));
      return next;
    };
    Values initial = valuesOf(loop.getInitArgs());
    initial.insert(initial.begin(), gang.get(loop.getLowerBound()));
    emitLoop(loop, loop.getBody()->getArguments(), initial, diverges, test, trip);
  }

  Gang &gang;
  Program &program;
  IRBuilder<> &builder;
};

} // namespace

void emitMap(Program &program, tt::MapElementwiseOp map) {
  IRBuilder<> &builder = program.builder;
  mlir::Block &body = map.getScalarOp().front();
  unsigned laneBits = chooseLaneBits(program, map);
  Gang gang{program, builder, map, Divergence(map, laneBits == 0), 1U << laneBits};
  map.walk([&](mem::AccessOpInterface op) {
    if (std::optional<unsigned> argument = op.getKnownArgument()) {
      Access access(program, op);
      access.locate(builder.getInt32(*argument));
      gang.extents[op] = {access.start, access.length};
    }
  });
  mlir::Value owner = body.getArgument(0);
  map.walk([&](mem::LocalArrayOp array) {
    uint64_t bytes = array.getElement().getIntOrFloatBitWidth() / 8;
    gang.localArrays[array.getArray()] =
        program.allocate(owner, bytes * gang.lanes * std::max(array.getSize(), 1U));
  });
  for (mlir::Value result : map.getResults())
    if (!result.use_empty())
      program.buffers[result] = {program.allocate(result, result)};

  program.repeat(uint64_t{1} << indexBits(map.getOperand(0)), gang.lanes, [&](Value *counter) {
    GangEmitter emitter(gang);
    Cursor cursor(program, counter, laneBits);
    gang.mask = gang.spread(builder.getInt32(-1));
    Cursor firstLane(program, counter);
    for (auto [source, argument] : zip_equal(map.getSrcs(), body.getArguments())) {
      emitter.bind(argument, (gang.divergence.varies(argument) ? cursor : firstLane).read(source));
      if (gang.divergence.counts(argument))
        gang.firsts[argument] = firstLane.read(source);
    }
    for (auto [result, lanes] : zip_equal(map.getResults(), emitter.run(body)))
      if (!result.use_empty())
        cursor.write(program.buffers.lookup(result), result, gang.spread(lanes));
  });
  program.workspace.release(owner);
}

} // namespace nereid::cpu
