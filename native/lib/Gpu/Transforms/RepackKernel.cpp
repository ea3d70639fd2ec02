#include "Gpu/Transforms/RepackKernel.h"

#include "Dialect/TileBuilder.h"
#include "Layout/SharedLayout.h"

#include <mlir/IR/OperationSupport.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

void writeRepacking(const RepackKernel &kernel, TileBuilder &b, ValueRange parameters) {
  Value from = parameters[0], to = parameters[1], length = parameters[2], pitch = parameters[3],
        packedPitch = parameters[4], lines = parameters[5];
  std::array<int64_t, 2> shape = {kernel.tileLines(), kernel.tileWidth()};
  Type integers = RankedTensorType::get(shape, b.getI64Type());
  auto everywhere = [&](Value scalar) { return b.spread(scalar, integers); };
  auto isUnder = [&](Value tile, Value end) -> Value {
    return b.create<arith::CmpIOp>(arith::CmpIPredicate::slt, tile, everywhere(end));
  };
  auto offsets = [&](Value row, Value rowLength, Value column) -> Value {
    return b.create<arith::AddIOp>(b.create<arith::MulIOp>(row, everywhere(rowLength)), column);
  };
  auto pointers = [&](Value base, Value offset) -> Value {
    Value bases = everywhere(base);
    return b.create<tt::AddPtrOp>(bases.getType(), bases, offset);
  };
  auto coordinates = [&](Value tile, unsigned axis) -> Value {
    return b.create<arith::AddIOp>(
        everywhere(b.apply<arith::MulIOp>(b.resize(tile, 64, false), shape.at(axis))),
        b.along(b.resize(b.range(shape.at(axis)), 64), axis, shape));
  };

  Value across = b.resize(b.apply<arith::CeilDivUIOp>(packedPitch, kernel.tileWidth()), 32);
  Value program = b.create<tt::GetProgramIdOp>(b.getI32Type(), tt::GridAxis::X);
  Value line = coordinates(b.create<arith::DivUIOp>(program, across), 0);
  Value place = coordinates(b.create<arith::RemUIOp>(program, across), 1);
  Value column = kernel.transposes ? line : place;
  Value source = offsets(kernel.transposes ? place : line, pitch, column);
  Value isData = b.create<arith::AndIOp>(isUnder(column, pitch), isUnder(source, length));
  Value tile =
      b.create<tt::LoadOp>(tt::withElement(integers, kernel.element), pointers(from, source),
                           isData, Value(), ArrayRef<int32_t>(), tt::PaddingAttr());
  for (Operation *conversion : kernel.conversions) {
    Operation *copy = b.clone(*conversion);
    copy->setLoc(b.getLoc());
    copy->setOperand(0, tile);
    tile = copy->getResult(0);
    tile.setType(tt::withElement(integers, getElementTypeOrSelf(tile)));
  }
  Value isInCopy = b.create<arith::AndIOp>(isUnder(line, lines), isUnder(place, packedPitch));
  b.create<tt::StoreOp>(pointers(to, offsets(line, packedPitch, place)), tile, isInCopy);
}

} // namespace

tt::FuncOp RepackKernel::addTo(ModuleOp module) const {
  ImplicitLocOpBuilder top =
      ImplicitLocOpBuilder::atBlockEnd(UnknownLoc::get(module.getContext()), module.getBody());
  Type converted =
      conversions.empty() ? element : getElementTypeOrSelf(conversions.back()->getResult(0));
  SmallVector<Type> types = {tt::PointerType::get(element), tt::PointerType::get(converted)};
  types.append(4, top.getI64Type());
  auto helper = top.create<tt::FuncOp>("repack", top.getFunctionType(types, {}), StringAttr(),
                                       ArrayAttr(), ArrayAttr());
  for (auto [parameter, divisor] :
       {std::pair(0, alignment), {1, chunkBytes}, {3, pitchDivisor}, {4, chunkBytes}})
    helper.setArgAttr(parameter, "tt.divisibility",
                      top.getI32IntegerAttr(static_cast<int32_t>(divisor)));
  top.setInsertionPointToEnd(helper.addEntryBlock());
  TileBuilder b(top.create<tt::ReturnOp>(ValueRange()));
  writeRepacking(*this, b, helper.getArguments());

  for (tt::FuncOp other : module.getOps<tt::FuncOp>()) {
    if (other != helper && other.getArgAttrsAttr() == helper.getArgAttrsAttr() &&
        OperationEquivalence::isRegionEquivalentTo(&other.getBody(), &helper.getBody(),
                                                   OperationEquivalence::IgnoreLocations)) {
      helper.erase();
      return other;
    }
  }
  helper->remove();
  SymbolTable(module).insert(helper);
  return helper;
}

} // namespace nereid::gpu
