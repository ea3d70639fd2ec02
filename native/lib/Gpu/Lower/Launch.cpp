#include "Gpu/Lower/Launch.h"

#include "Artefact/HandOver.h"
#include "Artefact/Overlap.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

using launch_block::TileSourceSlots;

constexpr unsigned slotBytes = 8;
/// Each fault that waits for its report takes registers.
constexpr unsigned largestBatch = 8;

constexpr unsigned pollHints = 64;
/// Of a period in nanoseconds.
constexpr unsigned periodBits = 20;
/// A hint that says to go on is odd.
constexpr unsigned hasStopped = 2;

unsigned Launch::blockBytes(bool handsOver) const {
  return tileSources == 0
             ? launch_block::slotCount(arguments) * slotBytes
             : launch_block::handOverOffset(arguments, tileSources) + (handsOver ? slotBytes : 0);
}

Value *Launch::read(unsigned offset, Type *type) {
  Value *&field = fields[{offset, type}];
  if (field == nullptr) {
    // At the entry, so that all that depends on it alone can leave any loop.
    Function *entry = code.GetInsertBlock()->getParent();
    IRBuilder<> first(&entry->getEntryBlock(), entry->getEntryBlock().begin());
    field = first.CreateAlignedLoad(
        type, first.CreateConstInBoundsGEP1_32(first.getInt8Ty(), entry->getArg(0), offset),
        commonAlignment(Align(slotBytes), offset));
  }
  return field;
}

Value *Launch::scalar(unsigned argument, Type *type) {
  unsigned offset = launch_block::valueSlot(argument) * slotBytes;
  return type->isIntegerTy(1) ? code.CreateIsNotNull(read(offset, code.getInt8Ty()))
                              : read(offset, type);
}

Value *Launch::address(unsigned argument) { return scalar(argument, code.getInt64Ty()); }

Value *Launch::lengthInBytes(unsigned argument) {
  return read(launch_block::lengthSlot(argument) * slotBytes, code.getInt64Ty());
}

std::pair<Value *, Value *> Launch::reciprocal(unsigned argument) {
  unsigned offset = launch_block::lengthSlot(argument) * slotBytes;
  return {read(offset, code.getInt32Ty()), read(offset + 4, code.getInt32Ty())};
}

Value *Launch::gridSize(unsigned axis) {
  return read(launch_block::gridSlot(axis) * slotBytes, code.getInt32Ty());
}

Value *Launch::blockCount() {
  return read(launch_block::tagSlot * slotBytes + 4, code.getInt32Ty());
}

Value *Launch::leadsPair() { return code.CreateIsNull(code.CreateAnd(machine.programId(0), 1)); }

Value *Launch::prefetchingBlocks() {
  return read(launch_block::prefetchingBlocksOffset, code.getInt32Ty());
}

Value *Launch::admitsNext() { return read(launch_block::admitsNextOffset, code.getInt32Ty()); }

Value *Launch::counter() {
  return code.CreateIntToPtr(read(launch_block::counterSlot * slotBytes, code.getInt64Ty()),
                             code.getPtrTy(globalAddressSpace));
}

Value *Launch::handOverMemory() {
  return code.CreateIntToPtr(
      read(launch_block::handOverOffset(arguments, tileSources), code.getInt64Ty()),
      code.getPtrTy(globalAddressSpace));
}

TileSourceValues Launch::tileSource(unsigned number) {
  unsigned start = launch_block::tileSourcesOffset(launch_block::slotCount(arguments)) +
                   number * sizeof(TileSourceSlots);
  return {code.advance(code.GetInsertBlock()->getParent()->getArg(0), start),
          read(start + offsetof(TileSourceSlots, pitch), code.getInt64Ty()),
          read(start + offsetof(TileSourceSlots, inversePitch), code.getInt64Ty()),
          read(start + offsetof(TileSourceSlots, rows), code.getInt32Ty()),
          read(start + offsetof(TileSourceSlots, rest), code.getInt32Ty())};
}

void Launch::reportFault(Value *condition, mlir::Operation *op, Value *argument, Value *index) {
  if (condition == code.getFalse())
    return;
  if (batch != nullptr && batch->scope == code.scope()) {
    batch->faults.push_back({condition, op, argument, index});
    if (batch->faults.size() == largestBatch)
      batch->report();
    return;
  }
  storeFault(condition, describeFault(op, argument, index));
}

Registers Launch::describeFault(mlir::Operation *op, Value *argument, Value *index) {
  Registers words = code.pack(index);
  words.push_back(code.CreateOr(code.CreateShl(argument, 16), sites.add(op)));
  return words;
}

void Launch::storeFault(Value *condition, Registers words) {
  words.push_back(read(launch_block::tagSlot * slotBytes, code.getInt32Ty()));
  machine.store(code.CreateIntToPtr(read(launch_block::faultSlot * slotBytes, code.getInt64Ty()),
                                    code.getPtrTy(globalAddressSpace)),
                condition, words, {});
}

Value *Launch::poll() {
  using launch_block::Signals;
  Value *signals = code.CreateIntToPtr(read(launch_block::faultSlot * slotBytes, code.getInt64Ty()),
                                       code.getPtrTy(globalAddressSpace));
  Value *tag = read(launch_block::tagSlot * slotBytes, code.getInt32Ty());
  auto signal = [&](unsigned offset) {
    return code.CreateAlignedLoad(tag->getType(), code.advance(signals, offset), Align(4),
                                  /*isVolatile=*/true);
  };
  Value *faulted = signal(Signals::faultTagOffset);
  Value *cancelled = signal(offsetof(Signals, cancelled));
  Value *hasFaulted = code.CreateICmpEQ(faulted, tag);
  Value *stops = code.CreateOr(hasFaulted, code.CreateIsNotNull(cancelled));
  code.branch(stops, [&] {
    code.CreateAlignedStore(tag, code.advance(signals, offsetof(Signals, stopped)), Align(4),
                            /*isVolatile=*/true);
  });
  return stops;
}

// A card's reads of the signals go one after another, and each takes most of a microsecond. So a
// word on the card notes the period in which the host was last asked. It is only a hint: a thread
// stops on nothing but the host's own answer.
Value *Launch::pollOrReuse() {
  Module &module = *code.GetInsertBlock()->getModule();
  auto *type = ArrayType::get(code.getInt32Ty(), pollHints);
  Constant *hints = module.getOrInsertGlobal("poll_hints", type, [&] {
    return new GlobalVariable(module, type, false, GlobalValue::InternalLinkage,
                              Constant::getNullValue(type), "poll_hints", nullptr,
                              GlobalValue::NotThreadLocal, globalAddressSpace);
  });
  Value *queue = code.CreateLShr(read(launch_block::faultSlot * slotBytes, code.getInt32Ty()),
                                 Log2_32(sizeof(launch_block::Signals)));
  Value *hint =
      code.CreateInBoundsGEP(code.getInt32Ty(), hints, code.CreateAnd(queue, pollHints - 1));
  auto note = [&](Value *word) { code.CreateStore(word, hint, /*isVolatile=*/true); };
  Value *period = code.CreateTrunc(code.CreateLShr(machine.clock(), periodBits), code.getInt32Ty());
  // Queues that share a word, and the launches of one queue, do not take each other's answers.
  Value *tag = read(launch_block::tagSlot * slotBytes, code.getInt32Ty());
  Value *goesOn = code.CreateOr(
      code.CreateShl(code.CreateAdd(code.CreateAdd(period, queue), code.CreateShl(tag, 16)), 1), 1);
  Value *seen = code.CreateLoad(code.getInt32Ty(), hint, /*isVolatile=*/true);
  Variables stops(code, code.getFalse());
  code.branch(code.CreateICmpNE(seen, goesOn), [&] {
    // The others go on meanwhile, unless one has stopped.
    code.branch(code.CreateICmpNE(seen, code.getInt32(hasStopped)), [&] { note(goesOn); });
    stops.set(poll());
    note(code.choose(stops.only(), code.getInt32(hasStopped), goesOn));
  });
  return stops.only();
}

void Launch::pin() {
  // No grid is empty, but the assembler cannot know.
  machine.store(code.CreateIntToPtr(read(launch_block::faultSlot * slotBytes, code.getInt64Ty()),
                                    code.getPtrTy(globalAddressSpace)),
                code.CreateIsNull(gridSize(0)), gridSize(0), {});
}

void Launch::fence() { ptx::exitIf(code, code.CreateIsNull(gridSize(0))); }

FaultBatch::FaultBatch(Launch &launch, bool collects)
    : launch(launch), outer(std::exchange(launch.batch, collects ? this : nullptr)),
      scope(launch.code.scope()) {}

FaultBatch::~FaultBatch() {
  report();
  launch.batch = outer;
}

void FaultBatch::report() {
  if (faults.empty())
    return;
  Code &code = launch.code;
  Value *any = code.getFalse();
  for (const Fault &fault : faults)
    any = code.either(any, fault.condition);
  code.rarely(any, [&] {
    // With a store for each, the assembler would set registers aside for all the records at once.
    Registers last;
    for (const Fault &fault : faults) {
      Registers words = launch.describeFault(fault.op, fault.argument, fault.index);
      for (auto [word, earlier] : zip(words, last))
        word = code.choose(fault.condition, word, earlier);
      last = words;
    }
    launch.storeFault(code.getTrue(), last);
  });
  faults.clear();
}

} // namespace nereid::gpu
