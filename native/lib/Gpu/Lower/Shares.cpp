#include "Gpu/Lower/Shares.h"

#include "Analysis/Views.h"
#include "Artefact/HandOver.h"
#include "Gpu/Lower/Agreement.h"
#include "Gpu/Lower/Operations.h"
#include "Gpu/Lower/Persistence.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// Of a fraction of a program. A division of 64 bits would be a call, which serialises `wgmma`.
constexpr unsigned fractionBits = 16;
/// A look at a flag takes about as long as a trip. These bound the looks at a missing one.
constexpr unsigned fewestLooks = 16;
constexpr unsigned mostLooks = 4096;

/// `count * part / whole`, or slightly less, for a part under the whole.
Value *fractionOf(Code &code, Value *count, Value *part, Value *whole) {
  Value *fraction = code.CreateUDiv(code.CreateShl(part, fractionBits), whole);
  Value *product = code.CreateMul(code.CreateZExt(count, code.getInt64Ty()),
                                  code.CreateZExt(fraction, code.getInt64Ty()));
  return code.CreateTrunc(code.CreateLShr(product, fractionBits), code.getInt32Ty());
}

/// LLVM would otherwise work out what follows from it before the first program, and keep all that
/// in registers.
Value *notBefore(Code &code, Value *number) { return ptx::pin(code, number).front(); }

Value *blockNumber(const Context &context, int distance = 0) {
  return context.code.plus(notBefore(context.code, context.team->machine.programId(0)), distance);
}

Value *accessFlag(const Context &context, tt::RMWOp kind, tt::MemSemantic order, Value *block,
                  uint32_t value = 0, Value *condition = nullptr) {
  Code &code = context.code;
  Value *flags = code.advance(context.launch.counter(), launch_block::handOverFlagsOffset);
  AtomicForm form{.kind = kind,
                  .element = mlir::IntegerType::get(context.schedule.function->getContext(), 32),
                  .order = order};
  return context.team->machine
      .atomic(form, code.advance(flags, code.times(block, sizeof value)), condition,
              code.getInt32(value))
      .front();
}

/// Gives each vector of the thread's part of the tiles, with its place in a block's memory.
void forEachVector(const Context &context, Value *block, MutableArrayRef<Registers> tiles,
                   function_ref<void(Value *, MutableArrayRef<Value *>)> move) {
  using launch_block::handOverVectorBytes;
  constexpr unsigned wordsInVector = handOverVectorBytes / sizeof(uint32_t);
  Code &code = context.code;
  Value *thread = notBefore(code, context.team->id);
  Value *address = code.advance(context.launch.handOverMemory(),
                                code.CreateAdd(code.times(block, handOverBytes(context.schedule)),
                                               code.times(thread, handOverVectorBytes)));
  for (Registers &words : tiles)
    for (size_t first = 0; first < words.size(); first += wordsInVector) {
      move(address, MutableArrayRef(words).slice(first, wordsInVector));
      address = code.advance(address, context.team->size() * handOverVectorBytes);
    }
}

Value *programCount(const Context &context) {
  Launch &launch = context.launch;
  return context.code.CreateMul(launch.gridSize(0),
                                context.code.CreateMul(launch.gridSize(1), launch.gridSize(2)));
}

/// A block's stretch of the shared programs. It is worked out anew for each program, since it would
/// take registers from the products.
struct Stretch {
  struct Cut {
    Value *program;
    Value *trip;
  };

  Stretch(const Context &context, Value *trips) {
    Code &code = context.code;
    Value *blocks = notBefore(code, context.launch.blockCount());
    Value *rest = code.CreateURem(programCount(context), blocks);
    firstShared = code.CreateSub(programCount(context), code.CreateAdd(blocks, rest));

    Value *inCluster = code.getInt32(context.schedule.clusterBlocks());
    auto cutBefore = [&](Value *block) -> Cut {
      Value *clusters = code.CreateUDiv(blocks, inCluster);
      Value *extra =
          code.CreateMul(code.CreateUDiv(block, inCluster), code.CreateUDiv(rest, inCluster));
      return {code.CreateAdd(code.CreateAdd(firstShared, block),
                             code.CreateMul(code.CreateUDiv(extra, clusters), inCluster)),
              fractionOf(code, trips, code.CreateURem(extra, clusters), clusters)};
    };
    Value *block = blockNumber(context);
    start = cutBefore(block);
    end = cutBefore(code.CreateAdd(block, inCluster));
    firstRun = code.choose(code.CreateIsNull(end.trip), code.CreateSub(end.program, inCluster),
                           end.program);
  }

  /// Of all blocks' stretches.
  Value *firstShared;
  Cut start{}, end{};
  /// The program in it that the block runs first.
  Value *firstRun;
};

/// For one thread: whether the heads of all its cluster's tails are there.
Value *hasHeads(const Context &context) {
  Value *all = context.code.getTrue();
  for (int back = 1; std::cmp_less_equal(back, context.schedule.clusterBlocks()); ++back) {
    Value *flag =
        accessFlag(context, tt::RMWOp::Load, tt::MemSemantic::Acquire, blockNumber(context, -back));
    all = context.code.both(all, context.code.CreateIsNotNull(flag));
  }
  return all;
}

/// Whether they come in good time. If one thread looped alone, the assembler would keep all that
/// follows out of uniform registers.
Value *awaitHeads(const Context &context, Value *tripsInHead) {
  Code &code = context.code;
  Value *worthwhile =
      code.CreateBinaryIntrinsic(Intrinsic::umin, tripsInHead, code.getInt32(mostLooks));
  Variables looks(code, code.plus(worthwhile, fewestLooks));
  Variables haveCome(code);
  code.loop([&] {
    haveCome.set(agree(context, [&] { return hasHeads(context); }));
    looks.set(code.plus(looks.only(), -1));
    return code.both(code.CreateNot(haveCome.only()), code.CreateIsNotNull(looks.only()));
  });
  code.keepLastLoopRolled();
  return haveCome.only();
}

} // namespace

uint64_t handOverBytes(const Schedule &schedule) {
  uint64_t bytes = 0;
  schedule.function->walk([&](sched::HandOverOp hand) {
    for (mlir::Value tile : hand.getTiles())
      bytes += uint64_t{schedule.layoutOf(tile).registerCount()} * elementBytes(tile);
  });
  return bytes << schedule.threadBits();
}

Shares::Shares(const Context &context, sched::OwnTripsOp ownTrips) {
  Code &code = context.code;
  Launch &launch = context.launch;
  mlir::Block &count = ownTrips.getCount().front();
  emitBlock(context, count);
  trips = context.values->scalar(count.getTerminator()->getOperand(0));

  // The host gives memory only if there is a whole wave, and a part of another.
  Variables pays(code, code.getFalse());
  code.branch(code.CreateIsNotNull(launch.handOverMemory()), [&] {
    Value *blocks = notBefore(code, launch.blockCount());
    Value *rest = code.CreateURem(programCount(context), blocks);
    Value *gain = fractionOf(code, trips, code.CreateSub(blocks, rest), blocks);
    pays.set(code.CreateICmpUGE(gain, code.getInt32(ownTrips.getLeastGain())));
  });
  splits = pays.only();
}

Value *Shares::firstProgram(const Context &context) const {
  Code &code = context.code;
  Variables first(code, blockNumber(context));
  code.branch(splits, [&] {
    Stretch stretch(context, trips);
    first.set(code.choose(code.CreateIsNull(stretch.firstShared), stretch.firstRun, first.only()));
  });
  return first.only();
}

void Shares::begin(const Context &context, Value *program,
                   function_ref<void(Value *, Value *)> follows) {
  Code &code = context.code;
  Variables part(code, {code.getInt32(0), trips});
  code.branch(splits, [&] {
    Stretch stretch(context, trips);
    Value *isLast = code.CreateICmpEQ(program, stretch.start.program);
    part.set(
        {code.choose(isLast, stretch.start.trip, code.getInt32(0)),
         code.choose(code.CreateICmpEQ(program, stretch.end.program), stretch.end.trip, trips)});
    auto isShared = [&](Value *any) { return code.CreateICmpUGE(any, stretch.firstShared); };
    Value *inTurn = code.CreateAdd(program, context.launch.blockCount());
    follows(code.choose(isShared(program),
                        code.CreateSub(program, code.getInt32(context.schedule.clusterBlocks())),
                        code.choose(isShared(inTurn), stretch.firstRun, inTurn)),
            isLast);
  });
  firstTrip = part.get().front();
  endTrip = part.get().back();
  handsOver = code.CreateICmpNE(endTrip, trips);
}

void Shares::run(const Context &context, Code::Body program) {
  Code &code = context.code;
  end = BasicBlock::Create(code.getContext(), "next", code.GetInsertBlock()->getParent());
  program();
  code.CreateBr(end);
  code.SetInsertPoint(end);
}

void Shares::defineTrips(const Context &context, sched::OwnTripsOp ownTrips) {
  Code &code = context.code;
  Variables hasHead(code, code.getFalse());
  code.rarely(code.CreateIsNotNull(firstTrip),
              [&] { hasHead.set(awaitHeads(context, firstTrip)); });
  takesOver = hasHead.only();
  context.values->define(ownTrips.getFirst(), code.choose(takesOver, firstTrip, code.getInt32(0)));
  context.values->define(ownTrips.getEnd(), endTrip);
}

void Shares::takeOver(const Context &context, sched::TakeOverOp take) const {
  Code &code = context.code;
  SmallVector<Registers> tiles;
  SmallVector<Variables> results;
  for (auto [tile, result] : zip_equal(take.getTiles(), take.getResults())) {
    Registers own = context.values->in(tile, context.schedule.layoutOf(result).threads).registers;
    results.emplace_back(code, own);
    tiles.push_back(code.pack(own));
  }
  code.rarely(takesOver, [&] {
    Value *giver = blockNumber(context, -static_cast<int>(context.schedule.clusterBlocks()));
    forEachVector(context, giver, tiles, [&](Value *address, MutableArrayRef<Value *> words) {
      Registers unused(words.size(), PoisonValue::get(code.getInt32Ty()));
      copy(context.team->machine.load(address, nullptr, unused, {.cache = tt::CacheModifier::CG}),
           words.begin());
    });
    for (auto [result, words, type] : zip_equal(results, tiles, take.getResultTypes()))
      result.set(code.unpack(words, context.elements.typeOf(type)));
  });
  for (auto [name, result] : zip_equal(take.getResults(), results))
    context.values->define(name, result.get());
}

void Shares::handOver(const Context &context, sched::HandOverOp hand) const {
  Code &code = context.code;
  Team &team = *context.team;
  code.rarely(handsOver, [&] {
    if (!context.isProducer) {
      SmallVector<Registers> tiles = map_to_vector(hand.getTiles(), [&](mlir::Value tile) {
        return code.pack(context.values->definition(tile));
      });
      forEachVector(context, blockNumber(context), tiles, [&](Value *address, auto words) {
        team.machine.store(address, nullptr, words, {.cache = tt::CacheModifier::CG});
      });
      team.sync();
      accessFlag(context, tt::RMWOp::Store, tt::MemSemantic::Release, blockNumber(context), 1,
                 code.CreateIsNull(team.id));
    }
    code.leaveFor(end);
  });
}

void Shares::finish(const Context &context) const {
  Code &code = context.code;
  code.branch(splits, [&] {
    countEndedBlock(context, tt::MemSemantic::AcquireRelease, [&] {
      code.repeat(context.launch.blockCount(), [&](Value *block) {
        accessFlag(context, tt::RMWOp::Store, tt::MemSemantic::Relaxed, block);
      });
    });
  });
}

} // namespace nereid::gpu
