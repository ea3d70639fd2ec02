// Scalar loads of neighbouring elements share one test of their bounds:
//
//   x[j] + x[j + 1] + x[j + 2] + x[j + 3]   ->   p = fits(j, j + 3) ? &x[j] : copy; p[0] + p[1] ...
//
// If the test fails, each is tested by itself on its way to the copy.

#include "Cpu/Access.h"
#include "Cpu/Prefetch.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/Matchers.h>

using namespace llvm;

namespace nereid::cpu {
namespace {

constexpr unsigned fewestLoads = 4;
constexpr int64_t mostElements = 32;
constexpr unsigned mostOperationsAhead = 256;
/// A shorter argument is likely to be in a near cache.
constexpr uint64_t streamBytes = 1 << 20;
constexpr int64_t indicesAhead = 32;

/// `base + constant`, which wraps at the width of `base`.
struct Offset {
  mlir::Value base;
  int64_t constant = 0;
};

Offset offsetOf(mem::LoadOp load) {
  mlir::Value value = load.getOffset();
  if (auto extension = value.getDefiningOp<mlir::arith::ExtSIOp>();
      extension && extension.getIn().getType().isInteger(32))
    value = extension.getIn();
  auto sum = value.getDefiningOp<mlir::arith::AddIOp>();
  std::optional<int64_t> constant = sum ? mlir::getConstantIntValue(sum.getRhs()) : std::nullopt;
  return constant && isInt<32>(*constant) ? Offset{sum.getLhs(), *constant} : Offset{value};
}

bool isPlain(mem::LoadOp load) {
  return load && load.getType().isIntOrFloat() && !load.getIsVolatile() &&
         mlir::matchPattern(load.getMask(), mlir::m_One());
}

/// Loads of one argument. Only loads and arithmetic lie between them, so all will run.
struct Group {
  unsigned argument = 0;
  /// With their distances from the first.
  SmallVector<std::pair<mem::LoadOp, int64_t>> members{};
  int64_t farthest = 0;
};

std::optional<Group> groupStartingAt(Access &access) {
  mem::LoadOp first = access.load;
  std::optional<unsigned> argument = access.op.getKnownArgument();
  if (!isPlain(first) || !argument)
    return std::nullopt;
  Group group{*argument};
  Offset start = offsetOf(first);
  mlir::Operation *op = first;
  for (unsigned seen = 0; op != nullptr && seen < mostOperationsAhead;
       op = op->getNextNode(), ++seen) {
    auto load = dyn_cast<mem::LoadOp>(op);
    if (load ? load.getIsVolatile() : !ElementEmitter::isElementwise(op))
      break;
    if (!isPlain(load) || load.getType() != first.getType() || access.program.tested.contains(op) ||
        cast<mem::AccessOpInterface>(op).getKnownArgument() != argument)
      continue;
    Offset offset = offsetOf(load);
    int64_t distance = offset.constant - start.constant;
    if (offset.base == start.base && distance >= 0 && distance < mostElements) {
      group.members.emplace_back(load, distance);
      group.farthest = std::max(group.farthest, distance);
    }
  }
  return group.members.size() < fewestLoads ? std::nullopt : std::optional(group);
}

/// The load that takes this one's result as its offset, or null.
mem::AccessOpInterface gatherBy(mem::LoadOp indices) {
  mlir::Value index = indices;
  if (index.hasOneUse() && isa<mlir::arith::ExtSIOp>(*index.user_begin()))
    index = index.user_begin()->getResult(0);
  for (mlir::Operation *user : index.getUsers())
    if (auto load = dyn_cast<mem::LoadOp>(user); isPlain(load) && load.getOffset() == index)
      return cast<mem::AccessOpInterface>(user);
  return nullptr;
}

/// Whether it is a variable of the loop, perhaps scaled and moved by what the loop does not change.
bool steps(mlir::Value value, mlir::LoopLikeOpInterface loop) {
  if (auto variable = dyn_cast<mlir::BlockArgument>(value))
    return variable.getOwner()->getParentOp() == loop;
  mlir::Operation *op = value.getDefiningOp();
  if (!isa<mlir::arith::AddIOp, mlir::arith::MulIOp>(op))
    return false;
  mlir::Value left = op->getOperand(0), right = op->getOperand(1);
  return loop.isDefinedOutsideOfLoop(right)
             ? steps(left, loop)
             : loop.isDefinedOutsideOfLoop(left) && steps(right, loop);
}

Value *firstOffset(Access &access) {
  return Cursor(access.program, access.program.builder.getInt64(0)).read(access.load.getOffset());
}

/// For a loop that steps through a long argument: its later elements, and what those are indices
/// of.
void prefetchStream(Access &access, const Group &group) {
  auto loop = access.load->getParentOfType<mlir::LoopLikeOpInterface>();
  if (!loop || !steps(offsetOf(access.load).base, loop))
    return;
  Program &program = access.program;
  IRBuilder<> &builder = program.builder;
  Value *first = firstOffset(access);
  uint64_t fewest = streamBytes * 8 / access.type->getScalarSizeInBits();
  Value *end = builder.CreateSelect(
      builder.CreateICmpUGE(access.length, builder.getInt64(fewest)),
      builder.CreateSub(access.length, builder.getInt64(group.farthest + indicesAhead)),
      builder.getInt64(0));
  program.when(builder.CreateICmpULT(first, end), [&] {
    Value *here = builder.CreateGEP(access.type, access.start, first);
    prefetchAhead(program, here, FixedVectorType::get(access.type, group.farthest + 1));
    for (auto [load, distance] : group.members) {
      mem::AccessOpInterface gather = gatherBy(load);
      if (!gather || !gather.getKnownArgument())
        continue;
      Access gathered(program, gather);
      gathered.locate(builder.getInt32(*gather.getKnownArgument()));
      Value *index = builder.CreateAlignedLoad(
          access.type, builder.CreateConstGEP1_64(access.type, here, distance + indicesAhead),
          Align(1));
      prefetchLine(program, builder.CreateGEP(gathered.type, gathered.start, index));
    }
  });
}

void testTogether(Access &access, const Group &group) {
  Program &program = access.program;
  IRBuilder<> &builder = program.builder;
  access.locate(builder.getInt32(group.argument));
  Type *width = program.elements.typeOf(offsetOf(access.load).base.getType());
  Value *first = firstOffset(access);
  Value *end = builder.CreateBinaryIntrinsic(
      Intrinsic::umin, access.length, builder.getInt64(maxIntN(width->getIntegerBitWidth())));
  Value *fits =
      builder.CreateICmpULT(first, builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, end,
                                                                 builder.getInt64(group.farthest)));

  BasicBlock &entry = program.entry->getEntryBlock();
  Value *copy = IRBuilder<>(&entry, entry.begin())
                    .CreateAlloca(ArrayType::get(access.type, group.farthest + 1));
  auto copyEach = [&] {
    for (auto [load, distance] : group.members) {
      Value *offset = builder.CreateSExt(
          builder.CreateTrunc(builder.CreateAdd(first, builder.getInt64(distance)), width),
          builder.getInt64Ty());
      Values element = program.choose(
          builder.CreateICmpULT(offset, access.length),
          [&] {
            return Values{builder.CreateAlignedLoad(
                access.type, builder.CreateGEP(access.type, access.start, offset), Align(1))};
          },
          [&] {
            program.reportFault(load, builder.getInt32(group.argument), offset);
            return Values{Constant::getNullValue(access.type)};
          });
      builder.CreateStore(element.front(), builder.CreateConstGEP1_64(access.type, copy, distance));
    }
    return Values{copy};
  };
  Value *inPlace = builder.CreateGEP(access.type, access.start, first);
  Value *source = program.request.checked
                      ? program.choose(
                                   fits, [&] { return Values{inPlace}; }, copyEach)
                            .front()
                      : inPlace;
  prefetchStream(access, group);
  for (auto [load, distance] : group.members)
    program.tested[load] = builder.CreateConstGEP1_64(access.type, source, distance);
}

} // namespace

void prefetchNeighbours(Access &access, DenseSet<mlir::Operation *> &covered) {
  std::optional<Group> group =
      covered.contains(access.load) ? std::nullopt : groupStartingAt(access);
  if (!group)
    return;
  prefetchStream(access, *group);
  for (mem::LoadOp load : make_first_range(group->members))
    covered.insert(load);
}

bool loadWithNeighbours(Access &access) {
  Program &program = access.program;
  if (!program.tested.contains(access.load)) {
    std::optional<Group> group = groupStartingAt(access);
    if (!group)
      return false;
    testTogether(access, *group);
  }
  program.scalars[access.data] =
      program.builder.CreateAlignedLoad(access.type, program.tested.at(access.load), Align(1));
  program.tested.erase(access.load);
  return true;
}

} // namespace nereid::cpu
