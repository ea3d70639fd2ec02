#include "Gpu/Transforms/Round.h"

#include "Gpu/Transforms/Lookahead.h"

using namespace mlir;

namespace nereid::gpu {

/// The position at which a block's terminator takes the value, if nothing else uses it.
static std::optional<unsigned> passedOnBy(Block *block, Value value) {
  if (!value.hasOneUse() || *value.user_begin() != block->getTerminator())
    return std::nullopt;
  return value.use_begin()->getOperandNumber();
}

static void passOnToo(Block *block, Value value) {
  Operation *end = block->getTerminator();
  end->insertOperands(end->getNumOperands(), value);
}

static Block *otherSide(scf::IfOp branch, Block *side) {
  return side == branch.thenBlock() ? branch.elseBlock() : branch.thenBlock();
}

std::optional<Round> Round::of(Block &block) {
  Operation *parent = block.getParentOp();
  auto tested = dyn_cast<scf::WhileOp>(parent);
  bool goesRound = tested
                       ? &block == tested.getAfterBody()
                       : isa<scf::ForOp>(isa<scf::IfOp>(parent) ? parent->getParentOp() : parent);
  return goesRound ? std::optional(Round(block)) : std::nullopt;
}

Operation *Round::loop() const {
  Operation *parent = block->getParentOp();
  return isa<scf::IfOp>(parent) ? parent->getParentOp() : parent;
}

OpResult Round::resultOf(Value first, Value last) const {
  auto arrival = dyn_cast<BlockArgument>(first);
  std::optional<unsigned> position = passedOnBy(block, last);
  auto keepsLayout = [&](Value on) { return attribute::layout(on) == attribute::layout(last); };
  if (!arrival || !position || !keepsLayout(first))
    return nullptr;
  if (auto tested = dyn_cast<scf::WhileOp>(loop())) {
    Value between = tested.getBeforeArguments()[*position];
    bool comesRound = arrival.getOwner() == block && first.hasOneUse() && keepsLayout(between) &&
                      passedOnBy(tested.getBeforeBody(), between) == arrival.getArgNumber() + 1;
    return comesRound ? tested->getOpResult(arrival.getArgNumber()) : nullptr;
  }
  auto counted = cast<scf::ForOp>(loop());
  auto branch = dyn_cast<scf::IfOp>(block->getParentOp());
  if (branch) {
    Value joined = branch.getResult(*position);
    if (otherSide(branch, block)->getTerminator()->getOperand(*position) != first ||
        !keepsLayout(joined))
      return nullptr;
    position = passedOnBy(counted.getBody(), joined);
  }
  bool comesRound = position && counted.getRegionIterArg(*position) == first &&
                    llvm::hasNItems(first.getUses(), branch ? 2 : 1);
  return comesRound ? counted->getOpResult(*position) : nullptr;
}

Value Round::carry(Value initial, Value value) {
  Type type = value.getType();
  if (isa<scf::WhileOp>(loop())) {
    Block *test = cast<scf::WhileOp>(widen(loop(), initial, type)).getBeforeBody();
    passOnToo(test, attribute::addArgument(test, type));
    passOnToo(block, value);
    return block->addArgument(type, value.getLoc());
  }
  Value earlier = gpu::carry(cast<scf::ForOp>(loop()).getBody(), initial).front();
  if (isa<scf::IfOp>(block->getParentOp())) {
    auto branch = cast<scf::IfOp>(widen(block->getParentOp(), {}, type));
    passOnToo(block, value);
    passOnToo(otherSide(branch, block), earlier);
    value = branch.getResults().back();
  }
  passOn(earlier, value);
  return earlier;
}

} // namespace nereid::gpu
