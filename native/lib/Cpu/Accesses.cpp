// Loads, stores and atomics. An access takes the quickest of four ways that is right for it:
//
// 1. One test shows that the tile is a rectangle inside its argument. Its loops then work on the
//    argument's memory itself.
// 2. The same holds for a part of the tile, and the rest is masked off. That part is copied row
//    by row.
// 3. Vector by vector, with masks and bounds in each lane, between memory and the workspace.
// 4. Element by element.

#include "Artefact/LaunchBlock.h"
#include "Cpu/Access.h"
#include "Cpu/Arrangement.h"
#include "Cpu/Prefetch.h"
#include "Cpu/Rectangle.h"

#include <llvm/IR/IntrinsicsX86.h>

using namespace llvm;

namespace nereid::cpu {
namespace {

constexpr uint64_t beyondCaches = 64 << 20;

class RectangleAccess : Access {
public:
  RectangleAccess(const Access &access, const Rectangle &rectangle, const Buffer &own)
      : Access(access), builder(program.builder), rectangle(rectangle), own(own),
        isAcross(rectangle.unitAxis != innerAxis(data)), fits(rectangle.holds),
        memory{builder.CreateGEP(type, start, rectangle.base), rectangle.strides},
        staged(arrangedAlong(isAcross ? program.allocate(nullptr, data) : own.data, data,
                             rectangle.unitAxis)) {
    if (program.request.checked) {
      Value *isInside = builder.CreateAnd(builder.CreateIsNotNeg(rectangle.least),
                                          builder.CreateICmpSLT(rectangle.greatest, length));
      fits = builder.CreateAnd(fits, builder.CreateOr(isInside, rectangle.isEmpty));
    }
    isWhole = builder.CreateAnd(fits, rectangle.isWhole);
    isPart = builder.CreateAnd(builder.CreateNot(rectangle.isWhole), fits);
    nearest = memoryOrStaged();
    memory.isStream = nearest.isStream = !isAcross && isLongRow(program, data);
  }

  Buffer emitLoad() {
    expectNextTurn(program, load, memory, rectangle.unitAxis);
    program.when(isPart, [&] {
      IndexMap order = leadingWith(data, axisBits(data, rectangle.unitAxis));
      forEachVector(program, data, [&](Cursor &cursor) {
        cursor.write({staged.data}, data, cursor.read(load.getOther(), order));
      });
      copyPart(memory, staged);
    });
    program.when(builder.CreateNot(fits), [&] { accessVectors(*this, own); });
    if (isAcross) {
      program.when(fits, [&] {
        copyAcross(program, data, nearest, rectangle.unitAxis, own, innerAxis(data));
      });
      return own;
    }
    if (nothingWrites() || program.fusion.isFoldedAtOnce(load))
      return nearest;
    program.buffers[data] = memory;
    program.when(isWhole, [&] { fill(program, own, data); });
    return own;
  }

  void emitStore() {
    // A part of a tile that is stored already costs only what that part is long.
    if (Buffer source = program.buffers.lookup(data); source.data != nullptr && !isAcross) {
      source.strides = stridesOf(source, data);
      program.when(isWhole, [&] { writeTo(memory); });
      program.when(isPart, [&] { copyPart(source, memory); });
      program.when(builder.CreateNot(fits), [&] { accessVectors(*this, own); });
      return;
    }
    writeTo(isAcross ? own : nearest);
    if (isAcross)
      program.when(fits, [&] {
        copyAcross(program, data, own, innerAxis(data), nearest, rectangle.unitAxis);
      });
    program.when(isPart, [&] { copyPart(staged, memory); });
    program.when(builder.CreateNot(fits), [&] { accessVectors(*this, own, /*isFilled=*/true); });
  }

private:
  void writeTo(const Buffer &target) {
    program.when(
        bypassesCache(),
        [&] {
          fill(program, {.data = memory.data, .bypassesCache = true}, data);
          builder.CreateIntrinsic(Intrinsic::x86_sse_sfence, {});
        },
        [&] { fill(program, target, data); });
  }

  /// A long row of a result that no cache could hold need not be fetched to be overwritten.
  Value *bypassesCache() {
    unsigned argument = *op.getKnownArgument();
    uint64_t bytes = type->getScalarSizeInBits() / 8;
    if (!memory.isStream || rectangle.spans.size() > 1 ||
        bytes << program.laneBitsFor(data) < bypassAlignment ||
        program.signature.parameters[argument].mayRead ||
        program.request.variant->arguments[argument].overlaps)
      return builder.getFalse();
    Value *address = builder.CreatePtrToInt(memory.data, builder.getInt64Ty());
    return builder.CreateAnd(
        {isWhole, builder.CreateIsNull(builder.CreateAnd(address, bypassAlignment - 1)),
         builder.CreateICmpUGE(length, builder.getInt64(beyondCaches / bytes))});
  }

  bool nothingWrites() {
    unsigned argument = *op.getKnownArgument();
    return !program.signature.parameters[argument].mayWrite &&
           !program.request.variant->arguments[argument].overlaps;
  }

  Buffer memoryOrStaged() {
    Buffer chosen{builder.CreateSelect(isWhole, memory.data, staged.data), staged.strides};
    for (auto [axis, stride] : enumerate(memory.strides))
      if (stride != chosen.strides[axis] && axisBits(data, axis).count > 0)
        chosen.strides[axis] = builder.CreateSelect(isWhole, stride, chosen.strides[axis]);
    return chosen.strides == stridesOf({chosen.data}, data) ? Buffer{chosen.data} : chosen;
  }

  /// Copies the elements that are not masked off.
  void copyPart(const Buffer &source, const Buffer &target) {
    program.when(builder.CreateNot(rectangle.isEmpty), [&] { copyRows(source, target, 0); });
  }

  /// Loops over `axis` and those after it, of which the unit axis makes the rows.
  void copyRows(Buffer source, Buffer target, unsigned axis) {
    auto countOf = [&](Span span) { return builder.CreateSub(span.end, span.first); };
    if (axis == rectangle.spans.size()) {
      Value *bytes = builder.CreateMul(countOf(rectangle.spans[rectangle.unitAxis]),
                                       builder.getInt64(type->getScalarSizeInBits() / 8));
      builder.CreateMemCpy(target.data, Align(1), source.data, Align(1), bytes);
      return;
    }
    Span span = rectangle.spans[axis];
    bool isOnce = axis == rectangle.unitAxis || axisBits(data, axis).count == 0;
    program.repeat(
        isOnce ? builder.getInt64(1) : countOf(span), 1, {}, [&](Value *step, const Values &) {
          Value *coordinate = builder.CreateAdd(span.first, step);
          for (Buffer *buffer : {&source, &target})
            buffer->data = builder.CreateGEP(type, buffer->data,
                                             builder.CreateMul(coordinate, buffer->strides[axis]));
          copyRows(source, target, axis + 1);
          return Values();
        });
  }

  IRBuilder<> &builder;
  const Rectangle &rectangle;
  /// The tile in the workspace.
  Buffer own;
  /// Whether memory holds the tile transposed.
  bool isAcross;
  /// Whether the rectangle holds and is in bounds; and then, whether it is all of the tile or not.
  Value *fits;
  Value *isWhole = nullptr;
  Value *isPart = nullptr;
  Buffer memory;
  /// In the workspace, but arranged as in memory.
  Buffer staged;
  /// The memory if the rectangle is whole, else what is staged.
  Buffer nearest;
};

} // namespace

Access::Access(Program &program, mem::AccessOpInterface op)
    : program(program), op(op), load(dyn_cast<mem::LoadOp>(op.getOperation())),
      store(dyn_cast<mem::StoreOp>(op.getOperation())),
      data(store ? store.getValue() : op->getResult(0)), type(program.storedType(data)) {}

void Access::locate(Value *argument) {
  IRBuilder<> &builder = program.builder;
  Value *slots = builder.CreateShl(argument, 1);
  auto slot = [&](unsigned first, Type *slotType) {
    return program.slot(builder.CreateAdd(slots, builder.getInt32(first)), slotType);
  };
  start = slot(launch_block::valueSlot(0), builder.getPtrTy());
  length = builder.CreateLShr(slot(launch_block::lengthSlot(0), builder.getInt64Ty()),
                              Log2_32(type->getScalarSizeInBits() / 8));
  if (is_contained(op.getPossibleArguments(), mem::madeFromInteger))
    start = builder.CreateSelect(builder.CreateIsNeg(argument),
                                 Constant::getNullValue(start->getType()), start);
}

void emitAccess(Program &program, mem::AccessOpInterface op) {
  Access access(program, op);
  if (loadWithNeighbours(access))
    return;
  mlir::Value data = access.data;
  std::optional<unsigned> argument = op.getKnownArgument();
  bool isPlain = access.store || (access.load && !access.load.getIsVolatile());
  if (!argument || !isPlain || program.laneBitsFor(data) < 2)
    return accessElements(access);

  access.locate(program.builder.getInt32(*argument));
  Buffer result{program.allocate(access.load ? data : nullptr, data)};
  if (std::optional<Rectangle> rectangle = describeRectangle(program, op); !rectangle)
    accessVectors(access, result);
  else if (access.load)
    result = RectangleAccess(access, *rectangle, result).emitLoad();
  else
    RectangleAccess(access, *rectangle, result).emitStore();
  if (access.load)
    program.buffers[data] = result;
}

} // namespace nereid::cpu
