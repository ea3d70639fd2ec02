#include "Cpu/Cpu.h"

#include "Artefact/LaunchBlock.h"
#include "Cpu/Arrangement.h"
#include "Cpu/Cursor.h"
#include "Dialect/Extensions.h"
#include "Element/PrintFormat.h"

#include <ctime>
#include <ratio>

using namespace llvm;

namespace nereid::cpu {
namespace {

/// Each thread that runs programs has a workspace of its own.
constexpr uint64_t largestWorkspace = 256 << 20;

Buffer stored(Program &program, mlir::Value owner, mlir::Value tile) {
  Buffer buffer{program.allocate(owner, tile)};
  fill(program, buffer, tile);
  return buffer;
}

void emitTranspose(Program &program, tt::TransOp op) {
  Buffer source = program.buffers.lookup(op.getSrc());
  if (source.data == nullptr)
    source = stored(program, nullptr, op.getSrc());
  Values strides = stridesOf(source, op.getSrc());
  source.strides = map_to_vector<4>(op.getOrder(), [&](int32_t axis) { return strides[axis]; });
  Buffer result{program.allocate(op, op)};
  copyAcross(program, op, source, sourceAxisOf(op), result, innerAxis(op));
  program.buffers[op] = result;
}

void emitAssert(Program &program, tt::AssertOp op) {
  IRBuilder<> &builder = program.builder;
  forEachVector(program, op.getCondition(), [&](Cursor &cursor) {
    Value *holds = cursor.read(op.getCondition());
    BasicBlock *passed = program.newBlock();
    BasicBlock *failed = program.newBlock();
    builder.CreateCondBr(holds->getType()->isVectorTy() ? builder.CreateAndReduce(holds) : holds,
                         passed, failed);
    builder.SetInsertPoint(failed);
    program.reportFault(op, builder.getInt32(0), builder.getInt64(0));
    builder.CreateRetVoid();
    builder.SetInsertPoint(passed);
  });
}

void emitPrint(Program &program, tt::PrintOp op) {
  IRBuilder<> &builder = program.builder;
  auto printLine = [&](unsigned operand, Value *index, Value *element) {
    PrintFormat line =
        PrintFormat::of(builder, program.elements, op,
                        {program.programId(0), program.programId(1), program.programId(2)}, operand,
                        index, element);
    // Straight to standard output: a JVM never flushes the C library's buffer.
    line.arguments.insert(line.arguments.begin(),
                          {builder.getInt32(1), builder.CreateGlobalString(line.format)});
    auto *type =
        FunctionType::get(builder.getInt32Ty(), {builder.getInt32Ty(), builder.getPtrTy()}, true);
    program.when(line.isLive, [&] {
      builder.CreateCall(program.module.getOrInsertFunction("dprintf", type), line.arguments);
    });
  };
  if (op.getArgs().empty())
    printLine(0, nullptr, nullptr);
  for (auto [operand, value] : enumerate(op.getArgs()))
    program.repeat(uint64_t{1} << indexBits(value), 1, [&](Value *counter) {
      Value *element = Cursor(program, counter).read(value);
      printLine(operand, builder.CreateTrunc(counter, builder.getInt32Ty()), element);
    });
}

/// An index as an i64, and whether it lies under `size`. Outside, the index is 0.
std::pair<Value *, Value *> confined(IRBuilder<> &builder, Value *index, uint64_t size) {
  index = builder.CreateIntCast(index, builder.getInt64Ty(), !index->getType()->isIntegerTy(1));
  Value *isInside = builder.CreateICmpULT(index, builder.getInt64(size));
  return {builder.CreateSelect(isInside, index, builder.getInt64(0)), isInside};
}

void emitGather(Program &program, tt::GatherOp op) {
  IRBuilder<> &builder = program.builder;
  Buffer source = program.buffers.lookup(op.getSrc());
  if (source.data == nullptr || !source.strides.empty())
    source = stored(program, nullptr, op.getSrc());
  Buffer result{program.allocate(op, op)};
  Type *type = program.storedType(op);
  BitRange from = axisBits(op.getSrc(), op.getAxis());
  BitRange to = axisBits(op, op.getAxis());
  program.repeat(uint64_t{1} << indexBits(op), 1, [&](Value *counter) {
    Cursor cursor(program, counter);
    auto [picked, isInside] = confined(builder, cursor.read(op.getIndices()), 1U << from.count);
    Value *outer = builder.CreateShl(builder.CreateLShr(counter, to.end()), from.end());
    Value *inner = builder.CreateAnd(counter, (1U << to.first) - 1);
    Value *index = builder.CreateOr({outer, builder.CreateShl(picked, from.first), inner});
    Value *element = builder.CreateLoad(type, builder.CreateGEP(type, source.data, index));
    cursor.write(result, op, builder.CreateSelect(isInside, element, Constant::getNullValue(type)));
  });
  program.buffers[op] = result;
}

/// For a body so short that the loop's own instructions would count. `size` is a power of two.
void forEachElement(Program &program, uint64_t size, function_ref<void(Value *index)> body) {
  uint64_t unrolled = std::min<uint64_t>(size, 4);
  program.repeat(size, unrolled, [&](Value *first) {
    for (uint64_t further : seq(unrolled))
      body(program.builder.CreateNUWAdd(first, program.builder.getInt64(further)));
  });
}

void emitHistogram(Program &program, tt::HistogramOp op) {
  IRBuilder<> &builder = program.builder;
  Buffer counts{program.allocate(op, op)};
  Type *type = builder.getInt32Ty();
  forEachVector(program, op, [&](Cursor &cursor) {
    cursor.write(counts, op, cursor.spread(builder.getInt32(0)));
  });
  forEachElement(program, uint64_t{1} << indexBits(op.getSrc()), [&](Value *counter) {
    Cursor cursor(program, counter);
    auto [bin, counted] = confined(builder, cursor.read(op.getSrc()), 1U << indexBits(op));
    if (op.getMask())
      counted = builder.CreateAnd(counted, cursor.read(op.getMask()));
    Value *place = builder.CreateGEP(type, counts.data, bin);
    Value *count = builder.CreateLoad(type, place);
    builder.CreateStore(builder.CreateAdd(count, builder.CreateZExt(counted, type)), place);
  });
  program.buffers[op] = counts;
}

void emitCountingSort(Program &program, tt::CountingSortOp op) {
  IRBuilder<> &builder = program.builder;
  Type *word = builder.getInt32Ty();
  uint64_t size = uint64_t{1} << indexBits(op.getDigits());
  uint64_t digitCount = uint64_t{1} << op.getWidth();
  auto at = [&](Type *type, Value *data, Value *index) {
    return builder.CreateGEP(type, data, index);
  };
  // Each holds a digit, and above it the element's rank among those with that digit.
  Value *ranked = stored(program, nullptr, op.getDigits()).data;
  // Each holds a digit's count at first, and then its start.
  Value *starts = program.allocate(nullptr, digitCount * sizeof(uint32_t));
  auto entryOf = [&](Value *digit) {
    return at(word, starts, builder.CreateAnd(digit, digitCount - 1));
  };
  program.repeat(digitCount, 1, [&](Value *digit) {
    builder.CreateStore(builder.getInt32(0), at(word, starts, digit));
  });
  forEachElement(program, size, [&](Value *index) {
    Value *digit =
        builder.CreateAnd(builder.CreateLoad(word, at(word, ranked, index)), digitCount - 1);
    Value *rank = builder.CreateLoad(word, entryOf(digit));
    builder.CreateStore(builder.CreateAdd(rank, builder.getInt32(1)), entryOf(digit));
    builder.CreateStore(builder.CreateOr(builder.CreateShl(rank, op.getWidth()), digit),
                        at(word, ranked, index));
  });
  program.repeat(digitCount, 1, {builder.getInt32(0)}, [&](Value *digit, const Values &start) {
    Value *count = builder.CreateLoad(word, at(word, starts, digit));
    builder.CreateStore(start.front(), at(word, starts, digit));
    return Values{builder.CreateAdd(start.front(), count)};
  });
  for (auto [source, result] : zip_equal(op.getSrcs(), op.getResults())) {
    Type *type = program.storedType(source);
    Buffer from = program.buffers.lookup(source);
    if (from.data == nullptr || !from.strides.empty())
      from = stored(program, nullptr, source);
    Value *to = program.allocate(result, result);
    forEachElement(program, size, [&](Value *index) {
      Value *both = builder.CreateLoad(word, at(word, ranked, index));
      Value *position = builder.CreateAdd(builder.CreateLoad(word, entryOf(both)),
                                          builder.CreateLShr(both, op.getWidth()));
      builder.CreateStore(builder.CreateLoad(type, at(type, from.data, index)),
                          at(type, to, builder.CreateZExt(position, builder.getInt64Ty())));
    });
    program.buffers[result] = Buffer{to};
  }
}

Value *readClock(Program &program) {
  IRBuilder<> &builder = program.builder;
  Type *word = builder.getInt64Ty();
  Value *time = program.allocate(nullptr, sizeof(timespec));
  builder.CreateCall(program.module.getOrInsertFunction("clock_gettime", builder.getInt32Ty(),
                                                        builder.getInt32Ty(), builder.getPtrTy()),
                     {builder.getInt32(CLOCK_MONOTONIC), time});
  Value *seconds = builder.CreateLoad(word, time);
  Value *rest = builder.CreateLoad(word, builder.CreateConstGEP1_32(word, time, 1));
  return builder.CreateAdd(builder.CreateMul(seconds, builder.getInt64(std::nano::den)), rest);
}

Value *scalarResult(Program &program, mlir::Operation *op) {
  IRBuilder<> &builder = program.builder;
  if (auto id = dyn_cast<tt::GetProgramIdOp>(op))
    return program.programId(id.getAxisAsInt());
  if (auto count = dyn_cast<tt::GetNumProgramsOp>(op))
    return program.slot(launch_block::gridSlot(count.getAxisAsInt()), builder.getInt32Ty());
  if (isa<mem::ClockOp>(op))
    return readClock(program);
  if (auto address = dyn_cast<mem::AddressOp>(op))
    return program.slot(
        launch_block::valueSlot(mem::possibleArguments(address.getArgument(), {})[0]),
        builder.getInt64Ty());
  Cursor first(program, builder.getInt64(0));
  Values operands =
      map_to_vector<4>(op->getOperands(), [&](mlir::Value v) { return first.read(v); });
  return isa<tt::UnsplatOp>(op) ? operands.front() : first.apply(op, operands);
}

void emitPure(Program &program, mlir::Operation *op) {
  for (mlir::Value result : op->getResults()) {
    if (isa<mlir::RankedTensorType>(result.getType())) {
      Buffer buffer = stored(program, result, result);
      program.buffers[result] = buffer;
    } else {
      Value *scalar = scalarResult(program, op);
      program.scalars[result] = scalar;
    }
  }
}

void emitOperation(Program &program, mlir::Operation *op) {
  llvm::TypeSwitch<mlir::Operation *>(op)
      .Case([&](mlir::scf::ForOp loop) { emitFor(program, loop); })
      .Case([&](mlir::scf::WhileOp loop) { emitWhile(program, loop); })
      .Case([&](mlir::scf::IfOp branch) { emitIf(program, branch); })
      .Case([&](mem::AccessOpInterface access) { emitAccess(program, access); })
      .Case([&](tt::DotOp dot) { emitDot(program, dot); })
      .Case([&](tt::ReduceOp reduce) { emitReduce(program, reduce); })
      .Case([&](tt::ScanOp scan) { emitScan(program, scan); })
      .Case([&](tt::MapElementwiseOp map) { emitMap(program, map); })
      .Case([&](tt::GatherOp gather) { emitGather(program, gather); })
      .Case([&](tt::HistogramOp histogram) { emitHistogram(program, histogram); })
      .Case([&](tt::CountingSortOp sort) { emitCountingSort(program, sort); })
      .Case([&](tt::AssertOp assertion) { emitAssert(program, assertion); })
      .Case([&](tt::PrintOp print) { emitPrint(program, print); })
      // A program is one thread.
      .Case([](mem::BarrierOp) {})
      .Default([&](mlir::Operation *) {
        if (turnsRows(op))
          emitTranspose(program, cast<tt::TransOp>(op));
        else
          emitPure(program, op);
      });
}

} // namespace

void emitBlock(Program &program, mlir::Block &block) {
  Outliner::Run run = program.outliner.beginRun();
  for (mlir::Operation &op : block) {
    if (!program.fusion.isFused(&op) && !op.hasTrait<mlir::OpTrait::IsTerminator>())
      emitOperation(program, &op);
    // What the terminator reads is released early, but its caller allocates nothing before that.
    for (mlir::Value dead : program.fusion.deadAfter(&op))
      program.workspace.release(dead);
    program.workspace.release(nullptr);
    program.outliner.extend(run);
  }
}

std::unique_ptr<Module> emit(tt::FuncOp kernel, const Request &request, Processor processor,
                             LLVMContext &context, Artefact &artefact) {
  auto module = std::make_unique<Module>("kernel", context);
  Program program(kernel, request, artefact.signature, processor, *module);
  for (mlir::BlockArgument parameter : kernel.getArguments()) {
    if (parameter.use_empty())
      continue;
    Value *bits = program.slot(launch_block::valueSlot(parameter.getArgNumber()),
                               program.storedType(parameter));
    program.scalars[parameter] =
        parameter.getType().isInteger(1) ? program.builder.CreateIsNotNull(bits) : bits;
  }
  emitBlock(program, kernel.getBody().front());
  program.builder.CreateRetVoid();
  program.outliner.finish(*program.entry);

  if (program.workspace.size() > largestWorkspace) {
    kernel.emitError() << "the tiles that are alive at once take " << program.workspace.size()
                       << " bytes; the limit on the CPU is " << largestWorkspace
                       << ", so use smaller tiles";
    return nullptr;
  }
  artefact.entry = program.entry->getName();
  artefact.sharedBytes = program.workspace.size();
  artefact.sites = program.sites.take();
  return module;
}

} // namespace nereid::cpu
