// Each element of a map is run by one thread, as a team of its own, with its own control flow.
// Neighbouring elements go to neighbouring lanes. A fault ends the element, and the thread then
// joins the others again.

#include "Analysis/Views.h"
#include "Gpu/Lower/Carried.h"
#include "Gpu/Lower/Lanes.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Lower/Polls.h"
#include "Gpu/Schedule/Conversions.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>
#include <mlir/IR/Matchers.h>

#include <deque>

using namespace llvm;

namespace nereid::gpu {

struct Element {
  /// The first argument of the map's region.
  Value *first;
  const DenseMap<unsigned, AllocaInst *> &localArrays;
  /// The branch that ends the block being written, which `emitLeaves` keeps for itself.
  mlir::Operation *deferred = nullptr;
};

namespace {

/// Clearing a longer array takes a loop, which keeps it out of registers.
constexpr unsigned mostClearedAtOnce = 64;
constexpr unsigned mostInShortTrip = 40;
constexpr unsigned shortTripsInTurn = 4;
constexpr unsigned mostInLightMap = 512;
constexpr unsigned mostElementsTogether = 4;

void failUnless(const Context &context, Value *holds, mlir::Operation *op, FaultFields fields) {
  Code &code = context.code;
  if (holds == code.getTrue())
    return;
  code.rarely(code.CreateNot(holds), [&] {
    fields = withElement(code, op, fields, context.element->first);
    context.launch.reportFault(code.getTrue(), op, fields.argument, fields.index);
    code.CreateBr(context.spinExit);
    code.SetInsertPoint(
        BasicBlock::Create(code.getContext(), "unreachable", context.spinExit->getParent()));
  });
}

KnownBits bitsKnownOf(const Context &context, mlir::Value scalar) {
  return computeKnownBits(context.values->scalar(scalar),
                          context.code.GetInsertBlock()->getDataLayout());
}

/// With more than the element's own, LLVM can merge neighbouring accesses into one.
Align alignmentOf(const Context &context, mem::AccessOpInterface access) {
  constexpr unsigned mostBits = 4;
  uint64_t bytes = accessBytes(access);
  std::optional<unsigned> argument = access.getKnownArgument();
  tt::FuncOp function = context.schedule.function;
  auto divisor = argument
                     ? function.getArgAttrOfType<mlir::IntegerAttr>(*argument, "tt.divisibility")
                     : nullptr;
  if (!divisor)
    return Align(bytes);
  unsigned zeros = bitsKnownOf(context, access.getOffset()).countMinTrailingZeros();
  return Align(std::max(bytes, MinAlign(divisor.getInt(), bytes << std::min(zeros, mostBits))));
}

/// Plain loads and stores are LLVM's own, which it can merge and move out of loops.
void emitElementAccess(const Context &context, mem::AccessOpInterface access) {
  Code &code = context.code;
  Values &values = *context.values;
  Lanes lanes(context, access, context.schedule.threadsOf(access), {0}, 1);
  Value *mask = values.scalar(access.getMask());
  failUnless(context, code.either(code.CreateNot(mask), lanes.inBounds.front()), access,
             {values.scalar(access.getArgument()), values.scalar(access.getOffset())});
  Value *address = lanes.addresses.front();
  Align alignment = alignmentOf(context, access);
  if (auto store = dyn_cast<mem::StoreOp>(*access)) {
    code.branch(mask, [&] {
      code.CreateAlignedStore(values.scalar(store.getValue()), address, alignment);
    });
  } else if (auto load = dyn_cast<mem::LoadOp>(*access)) {
    Variables result(code, values.scalar(load.getOther()));
    code.branch(mask, [&] {
      LoadInst *read = code.CreateAlignedLoad(context.elements.typeOf(load.getType()), address,
                                              alignment, load.getIsVolatile());
      // The assembler moves an invariant load past any pin.
      if (context.schedule.aliasing.readsConstantMemory(load) && !load->hasAttr(attribute::pinned))
        read->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(code.getContext(), {}));
      result.set(read);
    });
    values.define(load, result.only());
    if (load->hasAttr(attribute::endsBurst))
      context.launch.pin();
  } else {
    emitAtomic(context, access);
  }
}

/// Null if the code that makes the array was dead. Its accesses then never run.
Value *localAddress(const Context &context, unsigned number, Value *index) {
  AllocaInst *array = context.element->localArrays.lookup(number);
  return array == nullptr ? nullptr
                          : context.code.CreateInBoundsGEP(
                                array->getAllocatedType()->getArrayElementType(), array, index);
}

void clearLocalArray(const Context &context, mem::LocalArrayOp array) {
  Code &code = context.code;
  auto clear = [&](Value *index) {
    code.CreateStore(Constant::getNullValue(context.elements.typeOf(array.getElement())),
                     localAddress(context, array.getArray(), index));
  };
  if (array.getSize() > mostClearedAtOnce)
    return code.repeat(array.getSize(), clear);
  for (unsigned index : seq(array.getSize()))
    clear(code.getInt32(index));
}

/// Polls between strips of trips, so that each strip is a plain loop that the assembler can unroll.
void emitInStrips(const Context &context, mlir::scf::ForOp loop) {
  Code &code = context.code;
  Values &values = *context.values;
  Carried carried(context, loop.getRegionIterArgs());
  carried.receive(context, loop.getInitArgs());
  Variables counter(code, values.scalar(loop.getLowerBound()));
  Value *upper = values.scalar(loop.getUpperBound());
  auto strip = [&] {
    Value *trips = code.CreateBinaryIntrinsic(
        Intrinsic::umin, code.CreateSub(upper, counter.only()),
        ConstantInt::get(upper->getType(), bit_floor(Polls::tripsInBudget(context, loop))));
    Value *end = code.CreateAdd(counter.only(), trips);
    code.loop([&] {
      values.define(loop.getInductionVar(), counter.only());
      carried.bind(context, loop.getRegionIterArgs());
      emitBlock(context, *loop.getBody());
      carried.receive(context, loop.getYieldedValues());
      counter.set(code.CreateNSWAdd(counter.only(), ConstantInt::get(upper->getType(), 1)));
      return code.CreateICmpSLT(counter.only(), end);
    });
    return context.polls->afterTrip(context, loop, code.CreateICmpNE(end, upper),
                                    code.CreateTrunc(trips, code.getInt32Ty()));
  };
  code.branch(hasFirstTrip(context, loop), [&] { code.loop(strip); });
  carried.bind(context, loop.getResults());
}

/// Writes the block and then `rest`, once in each arm of the branches that the block ends with.
void emitLeaves(const Context &context, mlir::Block &block, function_ref<void()> rest) {
  Values &values = *context.values;
  auto branch = dyn_cast_if_present<mlir::scf::IfOp>(block.getTerminator()->getPrevNode());
  if (branch && branch.getElseRegion().empty())
    branch = nullptr;
  Element element = *context.element;
  element.deferred = branch;
  Context inner = context;
  inner.element = &element;
  emitBlock(inner, block);
  if (!branch)
    return rest();
  Value *condition = values.scalar(branch.getCondition());
  auto take = [&](mlir::Block &arm, bool isTaken) {
    values.define(branch.getCondition(), context.code.getInt1(isTaken));
    emitLeaves(context, arm, [&] {
      for (auto [result, yielded] : zip_equal(branch.getResults(), arm.back().getOperands()))
        values.define(result, values.scalar(yielded));
      rest();
    });
  };
  context.code.branch(
      condition, [&] { take(*branch.thenBlock(), true); },
      [&] { take(*branch.elseBlock(), false); });
  values.define(branch.getCondition(), condition);
}

/// How many trips of the loop share one count of its cycles.
unsigned tripsInTurn(mlir::scf::WhileOp loop) {
  unsigned operations = 0;
  mlir::WalkResult walk = loop->walk([&](mlir::Operation *op) {
    bool isLong =
        ++operations > mostInShortTrip || isa<mlir::math::MathDialect>(op->getDialect()) ||
        isa<tt::ExternElementwiseOp>(op) || (op != loop && isa<mlir::LoopLikeOpInterface>(op));
    return isLong ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  });
  return walk.wasInterrupted() || !loop->hasAttr(attribute::tripCycles) ? 1 : shortTripsInTurn;
}

/// A loop with several exits ends in branches that yield whether it goes on. Each arm then jumps
/// straight to its target, which LLVM does not bring about for a GPU. The poll is in a loop around
/// it, and all exits lead to one place, or the warp's lanes would have to meet in every trip:
///
///     do { poll(); while (trip() && !spend()) {} } while (isSpent())
void emitWithExits(const Context &context, mlir::scf::WhileOp loop) {
  Code &code = context.code;
  auto newBlock = [&] {
    return BasicBlock::Create(code.getContext(), "", context.spinExit->getParent());
  };
  Carried tested(context, loop.getBeforeArguments());
  Carried passed(context, loop.getAfterArguments());
  tested.receive(context, loop.getInits());
  BasicBlock *resume = newBlock();
  BasicBlock *head = newBlock();
  BasicBlock *left = newBlock();
  BasicBlock *done = newBlock();
  code.CreateBr(resume);
  code.SetInsertPoint(resume);
  context.polls->pollIfSpent(context, loop, code.getTrue());
  code.CreateBr(head);
  code.SetInsertPoint(head);
  unsigned trips = tripsInTurn(loop);
  for (unsigned trip = 0; trip < trips; ++trip) {
    BasicBlock *again = newBlock();
    code.branch(code.getTrue(), [&] {
      tested.bind(context, loop.getBeforeArguments());
      emitLeaves(context, *loop.getBeforeBody(), [&] {
        passed.receive(context, loop.getConditionOp().getArgs());
        tested.forget();
        code.CreateCondBr(context.values->scalar(loop.getConditionOp().getCondition()), again,
                          left);
        code.SetInsertPoint(newBlock());
      });
      code.CreateUnreachable();
      code.SetInsertPoint(again);
      passed.bind(context, loop.getAfterArguments());
      emitBlock(context, *loop.getAfterBody());
      tested.receive(context, loop.getYieldedValues());
    });
  }
  passed.forget();
  code.CreateCondBr(context.polls->spend(context, loop, code.getInt32(trips)), left, head);
  code.SetInsertPoint(left);
  code.CreateCondBr(context.polls->isSpent(context, loop), resume, done);
  code.SetInsertPoint(done);
  passed.bind(context, loop.getResults());
}

/// LLVM takes `x & 0xFFFFFFFFL` for a long like any other, and the assembler multiplies it twice.
bool multipliesWords(const Context &context, mlir::arith::MulIOp product) {
  auto fitsInWord = [&](mlir::Value factor) {
    return bitsKnownOf(context, factor).countMaxActiveBits() <= 32;
  };
  auto isMasked = [](mlir::Value factor) { return factor.getDefiningOp<mlir::arith::AndIOp>(); };
  return !context.schedule.target.isAmd() && product.getType().isInteger(64) &&
         any_of(product->getOperands(), isMasked) && all_of(product->getOperands(), fitsInWord);
}

/// Gives the results, which are zeros if the element fails.
Registers runElement(const Context &context, tt::MapElementwiseOp map, ArrayRef<Value *> arguments,
                     const DenseMap<unsigned, AllocaInst *> &localArrays) {
  Code &code = context.code;
  mlir::Block &body = map.getScalarOp().front();
  Team alone{code, context.team->machine, context.team->target, code.getInt32(0)};
  Values values = context.innerValues(alone);
  Element element{arguments.front(), localArrays};
  Context inner = context.with(values);
  inner.element = &element;
  inner.spinExit =
      BasicBlock::Create(code.getContext(), "ended", code.GetInsertBlock()->getParent());
  for (auto [name, argument] : zip_equal(body.getArguments(), arguments))
    values.define(name, argument);
  Variables results(code, map_to_vector(map.getResultTypes(), [&](mlir::Type type) -> Value * {
                      return Constant::getNullValue(context.elements.typeOf(type));
                    }));
  // In a scope of its own, since what it computes is lost where it fails.
  code.branch(code.getTrue(), [&] {
    emitBlock(inner, body);
    results.set(map_to_vector(body.getTerminator()->getOperands(),
                              [&](mlir::Value result) { return values.scalar(result); }));
  });
  code.CreateBr(inner.spinExit);
  code.SetInsertPoint(inner.spinExit);
  return results.get();
}

/// The branch of a map that runs only for its effects, all of which are in that branch. Null unless
/// the region is short and straight, and cannot fail.
mlir::scf::IfOp guardOfLightMap(const Context &context, tt::MapElementwiseOp map) {
  mlir::Block &body = map.getScalarOp().front();
  auto guard = dyn_cast_if_present<mlir::scf::IfOp>(body.getTerminator()->getPrevNode());
  if (!map->use_empty() || !guard || !guard.getElseRegion().empty())
    return nullptr;
  unsigned operations = 0;
  mlir::WalkResult walk = body.walk([&](mlir::Operation *op) {
    bool isLight = isa<mem::LoadOp, mem::StoreOp>(op)
                       ? guard->isAncestor(op) && !context.schedule.checks(op)
                       : ElementEmitter::isElementwise(op) ||
                             isa<mlir::scf::IfOp, mlir::scf::YieldOp, tt::MapReturnOp>(op);
    return isLight && ++operations <= mostInLightMap ? mlir::WalkResult::advance()
                                                     : mlir::WalkResult::interrupt();
  });
  return walk.wasInterrupted() ? nullptr : guard;
}

/// If all the thread's elements pass the guard, each operation runs for all of them. Their loads
/// are then under way together, and those that they have in common are made once.
void runTogether(const Context &context, tt::MapElementwiseOp map, mlir::scf::IfOp guard,
                 ArrayRef<Registers> sources, function_ref<void()> otherwise) {
  Code &code = context.code;
  mlir::Block &body = map.getScalarOp().front();
  Team alone{code, context.team->machine, context.team->target, code.getInt32(0)};
  DenseMap<unsigned, AllocaInst *> noArrays;
  Element element{nullptr, noArrays};
  std::deque<Values> elements;
  for (size_t turn : seq(sources.front().size())) {
    elements.push_back(context.innerValues(alone));
    for (auto [name, source] : zip_equal(body.getArguments(), sources))
      elements.back().define(name, source[turn]);
  }
  auto emitForAll = [&](mlir::Block &block) {
    for (mlir::Operation &op : block.without_terminator()) {
      if (&op == guard)
        return;
      code.SetCurrentDebugLocation(context.lines.at(op.getLoc()));
      for (Values &values : elements) {
        Context inner = context.with(values);
        inner.element = &element;
        emitOperation(inner, &op);
      }
    }
  };
  emitForAll(body);
  Value *allPass = code.getTrue();
  for (Values &values : elements)
    allPass = code.both(allPass, values.scalar(guard.getCondition()));
  code.branch(allPass, [&] { emitForAll(*guard.thenBlock()); }, otherwise);
}

/// Takes the first register, and adds one at the end.
Value *shift(Variables &queue, Value *last) {
  Registers all = queue.get();
  Value *first = all.front();
  all.erase(all.begin());
  all.push_back(last != nullptr ? last : first);
  queue.set(all);
  return first;
}

} // namespace

bool emitInElement(const Context &context, mlir::Operation *op) {
  Code &code = context.code;
  Values &values = *context.values;
  if (op == context.element->deferred)
    return true;
  if (auto access = dyn_cast<mem::AccessOpInterface>(op)) {
    emitElementAccess(context, access);
  } else if (auto tested = dyn_cast<mlir::scf::WhileOp>(op)) {
    emitWithExits(context, tested);
  } else if (auto check = dyn_cast<tt::AssertOp>(op)) {
    failUnless(context, values.scalar(check.getCondition()), op,
               {code.getInt32(0), code.getInt64(0)});
  } else if (auto array = dyn_cast<mem::LocalArrayOp>(op)) {
    clearLocalArray(context, array);
  } else if (auto load = dyn_cast<mem::LocalLoadOp>(op)) {
    Type *type = context.elements.typeOf(load.getType());
    Value *address = localAddress(context, load.getArray(), values.scalar(load.getIndex()));
    Value *zero = Constant::getNullValue(type);
    values.define(load, address != nullptr ? code.CreateLoad(type, address) : zero);
  } else if (auto store = dyn_cast<mem::LocalStoreOp>(op)) {
    if (Value *address = localAddress(context, store.getArray(), values.scalar(store.getIndex())))
      code.CreateStore(values.scalar(store.getValue()), address);
  } else if (auto loop = dyn_cast<mlir::scf::ForOp>(op);
             loop && loop->hasAttr(attribute::tripCycles) &&
             mlir::matchPattern(loop.getStep(), mlir::m_One()) &&
             loop.getStep().getType().getIntOrFloatBitWidth() >= 32) {
    emitInStrips(context, loop);
  } else if (auto product = dyn_cast<mlir::arith::MulIOp>(op);
             product && multipliesWords(context, product)) {
    Ptx wide(code, "mul.wide.u32");
    wide.result(code.getInt64Ty());
    for (mlir::Value factor : product->getOperands())
      wide.operand(code.CreateTrunc(values.scalar(factor), code.getInt32Ty()));
    values.define(product, wide.emitPure());
  } else {
    return false;
  }
  return true;
}

void emitMap(const Context &context, tt::MapElementwiseOp map) {
  Code &code = context.code;
  Team &team = *context.team;
  Layout layout = layoutOfElements(context.schedule, map);
  DenseMap<unsigned, AllocaInst *> localArrays;
  BasicBlock &entry = code.GetInsertBlock()->getParent()->getEntryBlock();
  map.walk([&](mem::LocalArrayOp array) {
    localArrays[array.getArray()] =
        IRBuilder<>(&entry, entry.begin())
            .CreateAlloca(ArrayType::get(context.elements.typeOf(array.getElement()),
                                         std::max(array.getSize(), 1U)));
  });

  // A thread's elements take turns in one copy of the region.
  auto sources = map_to_vector(map.getSrcs(), [&](mlir::Value source) {
    return Variables(code, context.values->in(source, layout.threads).registers);
  });
  auto results = map_to_vector(map.getResultTypes(), [&](mlir::Type type) {
    return Variables(code, Registers(layout.registerCount(),
                                     Constant::getNullValue(context.elements.typeOf(type))));
  });
  auto runInTurn = [&] {
    code.repeat(layout.registerCount(), [&](Value *) {
      auto arguments =
          map_to_vector(sources, [](Variables &queue) { return shift(queue, nullptr); });
      for (auto [queue, result] :
           zip_equal(results, runElement(context, map, arguments, localArrays)))
        shift(queue, result);
    });
  };
  unsigned count = layout.registerCount();
  mlir::scf::IfOp guard =
      count > 1 && count <= mostElementsTogether ? guardOfLightMap(context, map) : nullptr;
  code.branch(team.owns(layout.threads), [&] {
    if (!guard)
      return runInTurn();
    runTogether(context, map, guard, map_to_vector(sources, std::mem_fn(&Variables::get)),
                runInTurn);
  });
  for (auto [result, queue] : zip_equal(map.getResults(), results)) {
    if (result.use_empty())
      continue;
    Held tile{layout, queue.get()};
    context.values->define(result, layout.threads.ignored() == 0
                                       ? tile
                                       : exchangeFromOwners(team, tile, layout.threads));
  }
  std::string several =
      std::to_string(count) + " elements a thread, " + (guard ? "together" : "in turn");
  context.note(map, count == 1 ? "a thread for each element" : several);
}

} // namespace nereid::gpu
