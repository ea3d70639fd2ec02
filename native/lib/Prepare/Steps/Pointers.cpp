// Replaces each pointer by two integers, the parameter that it came from and an offset in elements,
// and each block pointer or descriptor by the scalars of a `Window`. In a kernel that can make a
// pointer to the middle of an element, a third integer holds the bytes that the offset leaves out.

#include "Dialect/Extensions.h"
#include "Prepare/Steps/Steps.h"
#include "Prepare/Steps/Windows.h"

#include <mlir/Dialect/UB/IR/UBOps.h>

#include <cmath>

using namespace mlir;

namespace nereid {
namespace {

using Parts = SmallVector<Value, 2>;

/// Where a pointer that is not aligned for its type is sent: outside every argument.
constexpr int64_t nowhere = int64_t{1} << 56;

/// Null unless `type` is a block pointer or a descriptor.
RankedTensorType blockOf(Type type) {
  if (auto descriptor = dyn_cast<tt::DescriptorType>(type))
    return descriptor.getTileType();
  return tt::isBlockPointer(type) ? cast<RankedTensorType>(tt::loadedTypeOf(type)) : nullptr;
}

bool hasParts(Type type) {
  return isa<tt::PointerType, tt::DescriptorType>(getElementTypeOrSelf(type));
}

int64_t pointeeBytes(Type pointers) {
  return llvm::divideCeil(getElementTypeOrSelf(tt::loadedTypeOf(pointers)).getIntOrFloatBitWidth(),
                          8);
}

bool canMisalign(Operation *op) {
  auto cast = dyn_cast<tt::BitcastOp>(op);
  return isa<tt::IntToPtrOp>(op) ||
         (cast && hasParts(cast.getType()) &&
          pointeeBytes(cast.getSrc().getType()) < pointeeBytes(cast.getType()));
}

/// A boolean takes a byte in memory.
Value toMemory(TileBuilder &b, Value value) {
  return getElementTypeOrSelf(value).isInteger(1) ? b.resize(value, 8, /*isSigned=*/false) : value;
}

Value fromMemory(TileBuilder &b, Value value, Type type) {
  return value.getType() == type ? value : b.compare(arith::CmpIPredicate::ne, value, 0);
}

Value maskOf(TileBuilder &b, const Lanes &lanes) {
  return lanes.mask ? lanes.mask : b.integer(tt::maskTypeFor(lanes.offset.getType()), 1);
}

Value paddingOf(TileBuilder &b, Value isNan, Type type) {
  if (getElementTypeOrSelf(type).isInteger())
    return b.zero(type);
  return b.select(isNan, b.real(type, NAN), b.zero(type));
}

Value emitLoad(TileBuilder &b, const Lanes &lanes, Value other, tt::CacheModifier cache,
               tt::EvictionPolicy evict, bool isVolatile = false) {
  Value stored = toMemory(b, other);
  return fromMemory(b,
                    b.create<mem::LoadOp>(stored.getType(), lanes.argument, lanes.offset,
                                          maskOf(b, lanes), stored, cache, evict, isVolatile),
                    other.getType());
}

void emitStore(TileBuilder &b, const Lanes &lanes, Value value,
               tt::CacheModifier cache = tt::CacheModifier::None,
               tt::EvictionPolicy evict = tt::EvictionPolicy::Normal) {
  b.create<mem::StoreOp>(lanes.argument, lanes.offset, toMemory(b, value), maskOf(b, lanes), cache,
                         evict);
}

Value emitAtomic(TileBuilder &b, const Lanes &lanes, Value value, tt::RMWOp kind,
                 tt::MemSemantic order, tt::MemSyncScope scope) {
  Value stored = toMemory(b, value);
  return fromMemory(b,
                    b.create<mem::AtomicRMWOp>(stored.getType(), lanes.argument, lanes.offset,
                                               stored, maskOf(b, lanes), kind, order, scope),
                    value.getType());
}

tt::RMWOp atomicKindOf(tt::DescriptorReduceOp op) {
  using enum tt::RMWOp;
  Type element = op.getDesc().getType().getBlockType().getElementType();
  switch (op.getKind()) {
  case tt::DescriptorReduceKind::Add:
    return element.isInteger() ? Add : FAdd;
  case tt::DescriptorReduceKind::Min:
    return element.isUnsignedInteger() ? UMin : Min;
  case tt::DescriptorReduceKind::Max:
    return element.isUnsignedInteger() ? UMax : Max;
  case tt::DescriptorReduceKind::And:
    return And;
  case tt::DescriptorReduceKind::Or:
    return Or;
  case tt::DescriptorReduceKind::Xor:
    return Xor;
  }
  llvm_unreachable("the verifier admits no other kind");
}

class PointerSplitter {
public:
  explicit PointerSplitter(tt::FuncOp kernel) : kernel(kernel) {
    kernel.walk([&](Operation *op) { keepsRest = keepsRest || canMisalign(op); });
  }

  void run() {
    Block &entry = kernel.getBody().front();
    SmallVector<Operation *> original = llvm::to_vector(llvm::make_pointer_range(entry));
    TileBuilder b(&entry.front());
    for (BlockArgument parameter : entry.getArguments())
      if (hasParts(parameter.getType()))
        parts[parameter] = pointerParts(b.integer(b.getI32Type(), parameter.getArgNumber()),
                                        b.zero(b.getI64Type()), b.zero(b.getI64Type()));
    for (Operation *op : original)
      visit(op);
    for (Operation *op : replaced)
      op->dropAllReferences();
    for (Operation *op : replaced)
      op->erase();
    kernel.walk([&](Block *block) {
      if (block != &entry)
        block->eraseArguments([](BlockArgument argument) { return hasParts(argument.getType()); });
    });
  }

private:
  SmallVector<Type> partTypes(TypeRange types) const {
    SmallVector<Type> all;
    for (Type type : types) {
      MLIRContext *context = type.getContext();
      auto integers = [&](unsigned width) {
        return tt::withElement(type, IntegerType::get(context, width));
      };
      if (RankedTensorType block = blockOf(type))
        all.append(Window::typesOf(context, block.getRank()));
      else if (hasParts(type))
        all.append(keepsRest ? SmallVector<Type>{integers(32), integers(64), integers(64)}
                             : SmallVector<Type>{integers(32), integers(64)});
      else
        all.push_back(type);
    }
    return all;
  }

  Parts pointerParts(Value argument, Value offset, Value rest) const {
    return keepsRest ? Parts{argument, offset, rest} : Parts{argument, offset};
  }

  Value restOf(TileBuilder &b, const Parts &pointer) const {
    return keepsRest ? pointer[2] : b.zero(pointer[1].getType());
  }

  /// How far a pointer is from the start of its parameter.
  Value bytesOf(TileBuilder &b, Value pointer) const {
    Parts p = parts.at(pointer);
    return b.createOrFold<arith::AddIOp>(
        b.apply<arith::MulIOp>(p[1], pointeeBytes(pointer.getType())), restOf(b, p));
  }

  Parts partsOf(ValueRange values) const {
    Parts all;
    for (Value value : values)
      all.append(hasParts(value.getType()) ? parts.at(value) : Parts{value});
    return all;
  }

  void visit(Operation *op) {
    if (llvm::any_of(op->getOperandTypes(), hasParts) ||
        llvm::any_of(op->getResultTypes(), hasParts)) {
      TileBuilder b(op);
      bool isControl = isa<scf::SCFDialect>(op->getDialect());
      Operation *control = isControl ? splitControl(b, op) : nullptr;
      Parts values = isControl ? Parts(control->getResults()) : split(b, op);
      ArrayRef<Value> rest = values;
      for (Value result : op->getResults()) {
        size_t count = partTypes(result.getType()).size();
        if (hasParts(result.getType()))
          parts[result] = Parts(rest.take_front(count));
        else
          result.replaceAllUsesWith(rest.front());
        rest = rest.drop_front(count);
      }
      replaced.push_back(op);
      op = isControl ? control : op;
    }
    for (Region &region : op->getRegions())
      for (Operation *inner : llvm::to_vector(llvm::make_pointer_range(region.getOps())))
        visit(inner);
  }

  /// The same operation, carrying parts. The old block arguments stay until the end.
  Operation *splitControl(TileBuilder &b, Operation *op) {
    OperationState state(op->getLoc(), op->getName(), partsOf(op->getOperands()),
                         partTypes(op->getResultTypes()), op->getAttrs());
    for (Region &region : op->getRegions()) {
      for (BlockArgument old : llvm::to_vector(region.getArguments()))
        if (hasParts(old.getType()))
          for (Type type : partTypes(old.getType()))
            parts[old].push_back(region.insertArgument(old.getArgNumber(), type, old.getLoc()));
      state.addRegion()->takeBody(region);
    }
    return b.OpBuilder::create(state);
  }

  /// The parts of every result.
  Parts split(TileBuilder &b, Operation *op) {
    return llvm::TypeSwitch<Operation *, Parts>(op)
        .Case<tt::AddPtrOp, tt::BitcastOp, tt::IntToPtrOp, tt::PtrToIntOp, tt::LoadOp, tt::StoreOp,
              tt::AtomicRMWOp, tt::AtomicCASOp, tt::MaskedAtomicCASOp, tt::MakeTensorPtrOp,
              tt::AdvanceOp, tt::MakeTensorDescOp, tt::DescriptorLoadOp, tt::DescriptorStoreOp,
              tt::DescriptorReduceOp, tt::DescriptorGatherOp, tt::DescriptorScatterOp, tt::PrintOp,
              tt::InlineAsmOp, tt::LocalArrayOp, ub::PoisonOp>(
            [&](auto known) { return lower(b, known); })
        .Default([&](Operation *) { return movePartByPart(b, op); });
  }

  /// For a choice, or an operation that only moves elements.
  Parts movePartByPart(TileBuilder &b, Operation *op) {
    size_t count = partTypes(op->getResult(0).getType()).size();
    Parts values(count * op->getNumResults());
    for (size_t part = 0; part < count; ++part) {
      Operation *copy = b.clone(*op);
      for (OpOperand &operand : copy->getOpOperands())
        if (hasParts(operand.get().getType()))
          operand.set(parts.at(operand.get())[part]);
      for (OpResult result : copy->getResults()) {
        result.setType(partTypes(result.getType())[part]);
        values[result.getResultNumber() * count + part] = result;
      }
    }
    return values;
  }

  Value addressOf(TileBuilder &b, Value pointer) {
    Parts p = parts.at(pointer);
    Type type = p[1].getType();
    Value base = b.zero(type);
    for (BlockArgument parameter : kernel.getArguments())
      if (hasParts(parameter.getType())) {
        Value number = b.integer(b.getI32Type(), parameter.getArgNumber());
        base = b.select(b.compare(arith::CmpIPredicate::eq, p[0], parameter.getArgNumber()),
                        b.spread(b.create<mem::AddressOp>(b.getI64Type(), number), type), base);
      }
    return b.create<arith::AddIOp>(base, bytesOf(b, pointer));
  }

  Lanes lanesOf(TileBuilder &b, Value pointer, Value mask, ArrayRef<int32_t> checked = {}) {
    Parts p = parts.at(pointer);
    RankedTensorType block = blockOf(pointer.getType());
    return block ? Window::from(p).lanes(b, block.getShape(), checked) : Lanes{p[0], p[1], mask};
  }

  /// `data` has the block's elements, or those of `rows` blocks of one row.
  Lanes lanesOfBlock(TileBuilder &b, Value descriptor, ValueRange indices, Type data,
                     Value rows = {}) {
    Window window = Window::from(parts.at(descriptor));
    for (auto [start, index] : llvm::zip(llvm::drop_begin(window.starts, rows ? 1 : 0), indices))
      start = b.resize(index, 64);
    ArrayRef<int64_t> shape = tt::shapeOf(rows ? data : blockOf(descriptor.getType()));
    Lanes lanes = window.lanes(
        b, shape, llvm::to_vector(llvm::seq(static_cast<int32_t>(shape.size()))), rows);
    shape = tt::shapeOf(data);
    return {b.reshape(lanes.argument, shape), b.reshape(lanes.offset, shape),
            b.reshape(lanes.mask, shape)};
  }

  Parts lower(TileBuilder &b, tt::AddPtrOp op) {
    Parts p = parts.at(op.getPtr());
    bool isSigned = !getElementTypeOrSelf(op.getOffset()).isInteger(1);
    p[1] = b.create<arith::AddIOp>(p[1], b.resize(op.getOffset(), 64, isSigned));
    return p;
  }

  Parts lower(TileBuilder &b, tt::BitcastOp op) {
    Parts p = parts.at(op.getSrc());
    int64_t from = pointeeBytes(op.getSrc().getType());
    int64_t to = pointeeBytes(op.getType());
    if (from == to)
      return p;
    Value rest = restOf(b, p);
    auto inSmallerElements = [&] {
      return b.createOrFold<arith::AddIOp>(b.apply<arith::MulIOp>(p[1], from / to),
                                           b.apply<arith::ShRSIOp>(rest, llvm::Log2_64(to)));
    };
    if (to == 1 || !keepsRest)
      return pointerParts(p[0], inSmallerElements(), b.zero(rest.getType()));
    // A pointer that was not aligned for its old type may not be for a smaller one either.
    Value bytes = bytesOf(b, op.getSrc());
    Value stray =
        b.apply<arith::AndIOp>(b.create<arith::OrIOp>(bytes, addressOf(b, op.getSrc())), to - 1);
    Value whole = from > to ? inSmallerElements()
                            : b.createOrFold<arith::AddIOp>(
                                  p[1], b.apply<arith::ShRSIOp>(rest, llvm::Log2_64(from)));
    Value isAligned = b.compare(arith::CmpIPredicate::eq, stray, 0);
    if (from < to)
      whole = b.apply<arith::ShRSIOp>(whole, llvm::Log2_64(to / from));
    Value offset = b.select(isAligned, whole, b.integer(p[1].getType(), nowhere));
    return {p[0], offset, b.create<arith::SubIOp>(bytes, b.apply<arith::MulIOp>(offset, to))};
  }

  Parts lower(TileBuilder &b, tt::IntToPtrOp op) {
    int64_t size = pointeeBytes(op.getType());
    return {b.integer(partTypes(op.getType())[0], mem::madeFromInteger),
            b.apply<arith::ShRUIOp>(op.getSrc(), llvm::Log2_64(size)),
            b.apply<arith::AndIOp>(op.getSrc(), size - 1)};
  }

  Parts lower(TileBuilder &b, tt::PtrToIntOp op) { return {addressOf(b, op.getSrc())}; }

  Parts lower(TileBuilder &b, tt::LocalArrayOp op) {
    Type element = tt::loadedTypeOf(op.getType());
    b.create<mem::LocalArrayOp>(localArrays, op.getSize(),
                                element.isInteger(1) ? b.getI8Type() : element);
    Value zero = b.zero(b.getI64Type());
    return pointerParts(b.integer(b.getI32Type(), localArgument(localArrays++)), zero, zero);
  }

  Parts lower(TileBuilder &b, ub::PoisonOp op) {
    Parts values;
    for (Type type : partTypes(op.getType()))
      values.push_back(b.integer(type, values.empty() ? undefinedArgument : 0));
    return values;
  }

  /// The same operation, on addresses in place of pointers.
  Parts lower(TileBuilder &b, Operation *op) {
    Operation *copy = b.clone(*op);
    for (OpOperand &operand : copy->getOpOperands())
      if (hasParts(operand.get().getType())) {
        TileBuilder before(copy);
        operand.set(addressOf(before, operand.get()));
      }
    return Parts(copy->getResults());
  }

  Parts lower(TileBuilder &b, tt::LoadOp op) {
    Value other = op.getOther();
    if (!other)
      other =
          op.getPadding() == tt::Padding::NaN ? b.real(op.getType(), NAN) : b.zero(op.getType());
    return {emitLoad(b, lanesOf(b, op.getPtr(), op.getMask(), op.getBoundaryCheck()), other,
                     op.getCache(), op.getEvict(), op.getIsVolatile())};
  }

  Parts lower(TileBuilder &b, tt::StoreOp op) {
    emitStore(b, lanesOf(b, op.getPtr(), op.getMask(), op.getBoundaryCheck()), op.getValue(),
              op.getCache(), op.getEvict());
    return {};
  }

  Parts lower(TileBuilder &b, tt::AtomicRMWOp op) {
    return {emitAtomic(b, lanesOf(b, op.getPtr(), op.getMask()), op.getVal(), op.getAtomicRmwOp(),
                       op.getSem(), op.getScope())};
  }

  Parts lower(TileBuilder &b, tt::AtomicCASOp op) { return lowerSwap(b, op, {}); }
  Parts lower(TileBuilder &b, tt::MaskedAtomicCASOp op) { return lowerSwap(b, op, op.getMask()); }

  template <typename Op>
  Parts lowerSwap(TileBuilder &b, Op op, Value mask) {
    Lanes lanes = lanesOf(b, op.getPtr(), mask);
    Value value = toMemory(b, op.getVal());
    Value expected = toMemory(b, op.getCmp());
    Value old = b.create<mem::AtomicCASOp>(value.getType(), lanes.argument, lanes.offset, expected,
                                           value, maskOf(b, lanes), op.getSem(), op.getScope());
    return {fromMemory(b, old, op.getType())};
  }

  static SmallVector<Value> widened(TileBuilder &b, ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return b.resize(value, 64); });
  }

  Parts lower(TileBuilder &b, tt::MakeTensorPtrOp op) {
    Parts p = parts.at(op.getBase());
    return Window{p[0],
                  p[1],
                  b.zero(b.getI1Type()),
                  op.getShape(),
                  op.getStrides(),
                  widened(b, op.getOffsets())}
        .parts();
  }

  Parts lower(TileBuilder &b, tt::AdvanceOp op) {
    Window window = Window::from(parts.at(op.getPtr()));
    for (auto [start, step] : llvm::zip(window.starts, op.getOffsets()))
      start = b.createOrFold<arith::AddIOp>(start, b.resize(step, 64));
    return window.parts();
  }

  Parts lower(TileBuilder &b, tt::MakeTensorDescOp op) {
    Parts p = parts.at(op.getBase());
    return Window{p[0],
                  p[1],
                  b.integer(b.getI1Type(), op.getPadding() == tt::Padding::NaN ? 1 : 0),
                  widened(b, op.getShape()),
                  op.getStrides(),
                  SmallVector<Value>(op.getShape().size(), b.zero(b.getI64Type()))}
        .parts();
  }

  Value paddingFor(TileBuilder &b, Value descriptor, Type data) {
    return paddingOf(b, Window::from(parts.at(descriptor)).padsWithNan, data);
  }

  Parts lower(TileBuilder &b, tt::DescriptorLoadOp op) {
    Lanes lanes = lanesOfBlock(b, op.getDesc(), op.getIndices(), op.getType());
    return {emitLoad(b, lanes, paddingFor(b, op.getDesc(), op.getType()), op.getCache(),
                     op.getEvict())};
  }

  Parts lower(TileBuilder &b, tt::DescriptorStoreOp op) {
    emitStore(b, lanesOfBlock(b, op.getDesc(), op.getIndices(), op.getSrc().getType()),
              op.getSrc());
    return {};
  }

  Parts lower(TileBuilder &b, tt::DescriptorReduceOp op) {
    emitAtomic(b, lanesOfBlock(b, op.getDesc(), op.getIndices(), op.getSrc().getType()),
               op.getSrc(), atomicKindOf(op), tt::MemSemantic::Relaxed, tt::MemSyncScope::Gpu);
    return {};
  }

  Parts lower(TileBuilder &b, tt::DescriptorGatherOp op) {
    Lanes lanes = lanesOfBlock(b, op.getDesc(), op.getYOffset(), op.getType(), op.getXOffsets());
    return {emitLoad(b, lanes, paddingFor(b, op.getDesc(), op.getType()), tt::CacheModifier::None,
                     tt::EvictionPolicy::Normal)};
  }

  Parts lower(TileBuilder &b, tt::DescriptorScatterOp op) {
    emitStore(
        b, lanesOfBlock(b, op.getDesc(), op.getYOffset(), op.getSrc().getType(), op.getXOffsets()),
        op.getSrc());
    return {};
  }

  tt::FuncOp kernel;
  bool keepsRest = false;
  unsigned localArrays = 0;
  DenseMap<Value, Parts> parts;
  SmallVector<Operation *> replaced;
};

} // namespace

LogicalResult splitPointers(tt::FuncOp kernel) {
  PointerSplitter(kernel).run();
  return success();
}

} // namespace nereid
