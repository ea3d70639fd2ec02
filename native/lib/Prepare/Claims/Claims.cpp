#include "Prepare/Claims/Claims.h"

#include "Analysis/Loops.h"
#include "Analysis/Proven.h"
#include "Artefact/HandOver.h"
#include "Dialect/Places.h"
#include "Dialect/TileBuilder.h"
#include "Prepare/Claims/Terms.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;

namespace nereid {
namespace {

constexpr int64_t twoTo31 = int64_t{1} << 31;

SmallVector<scf::ForOp> outermostLoops(tt::FuncOp kernel) {
  SmallVector<scf::ForOp> loops;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      loops.push_back(loop);
    return isa<tt::FuncOp, scf::IfOp>(op) ? WalkResult::advance() : WalkResult::skip();
  });
  return loops;
}

/// States each claim with what follows from it. One kernel always gives the same list.
class ClaimFinder {
public:
  explicit ClaimFinder(tt::FuncOp kernel) {
    for (BlockArgument parameter : kernel.getArguments())
      if (!isa<tt::PointerType>(parameter.getType()))
        freeSlots.push_back(parameter.getArgNumber());
    kernel.walk([&](Operation *op) {
      llvm::TypeSwitch<Operation *>(op)
          .Case([&](mem::AccessOpInterface access) { claimBounds(access); })
          .Case([&](scf::ForOp loop) { claimFewTrips(loop); })
          .Case([&](tt::AssertOp check) { claimAssertion(check); })
          .Case([&](arith::ExtSIOp extension) { claimNoWrap(extension); })
          .Case<arith::DivSIOp, arith::RemSIOp, arith::DivUIOp, arith::RemUIOp>([&](auto) {
            claimUnguarded(op);
            claimNatural(op);
          });
    });
    claimMultiples();
    claimShortPasses(kernel);
    claimWaves(kernel);
    terms.moveInto(claims);
  }

  Claims claims;
  std::vector<std::function<void()>> consequences;
  bool folds = false;

private:
  using Id = Terms::Id;

  bool claim(Operation *op, StringRef what, Id holds, std::function<void()> consequence,
             std::optional<Id> given = {}) {
    if (!terms.isBounded(holds) || claims.claims.size() == Claims::limit)
      return false;
    Place place = placeOf(op->getLoc());
    claims.claims.push_back({given.value_or(terms.constant(1)), holds,
                             isa<mem::AccessOpInterface>(op), true,
                             llvm::formatv("at {0}:{1} {2}", place.file, place.line, what)});
    consequences.push_back(std::move(consequence));
    return true;
  }

  static std::function<void()> marking(Operation *op, StringRef mark) {
    return [=] { op->setAttr(mark, UnitAttr::get(op->getContext())); };
  }

  Id isWithin(Id term, Id first, Id end) {
    return terms.both(terms.atMost(first, term), terms.less(term, end));
  }

  void claimBounds(mem::AccessOpInterface access) {
    if (isTile(access.getOffset()))
      addressing.insert_range(std::array{access.getOffset(), access.getMask()});
    std::optional<unsigned> argument = access.getKnownArgument();
    if (!argument)
      return;
    Id bytes = terms.make(Term::Kind::Length, 64, 0, 0, 0, *argument);
    Id length = terms.make(Term::Kind::Quotient, 64, bytes,
                           terms.constant(access.getElementType().getIntOrFloatBitWidth() / 8));
    Id holds = isWithin(terms.of(access.getOffset()), 0, length);
    Id around = terms.conditionsAround(access);
    claim(access, "the access is in bounds", holds, marking(access, proven::inBounds),
          terms.both(around, terms.of(access.getMask())));
  }

  void claimAssertion(tt::AssertOp check) {
    auto drop = [this, check] {
      check->erase();
      folds = true;
    };
    Id holds = terms.of(check.getCondition());
    claim(check, "the assertion holds", holds, drop, terms.conditionsAround(check));
  }

  /// Such a loop need not poll. Nested ones must, as their bounds would multiply.
  void claimFewTrips(scf::ForOp loop) {
    WalkResult inner = loop.getBody()->walk([](LoopLikeOpInterface other) {
      return constantTrips(other) ? WalkResult::advance() : WalkResult::interrupt();
    });
    if (!constantTrips(loop) && !inner.wasInterrupted() &&
        !loop->getParentOfType<LoopLikeOpInterface>())
      claim(loop, llvm::formatv("the loop makes at most {0} trips", proven::mostTrips).str(),
            isWithin(terms.tripOf(loop), 0, terms.constant(proven::mostTrips)),
            marking(loop, proven::fewTrips));
  }

  /// For a claim about several loops. One that named a loop's trip would be decided only for the
  /// programs in which that loop runs.
  Id endsWithin(scf::ForOp loop, int64_t trips) {
    Id step = terms.of(loop.getStep());
    Id distance = terms.make(Term::Kind::Multiply, 64, step, terms.constant(trips));
    Id reach = terms.make(Term::Kind::Add, 64, terms.of(loop.getLowerBound()), distance);
    return terms.both(terms.less(0, step), terms.atMost(terms.of(loop.getUpperBound()), reach));
  }

  /// A kernel that passes over its rows in loops is best compiled in another way if they are short.
  /// Each claim can cost a variant, so it covers all the loops, and is made only where it matters:
  /// if rows are read again, or have narrow elements.
  void claimShortPasses(tt::FuncOp kernel) {
    if (kernel.walk([](tt::DotOp) { return WalkResult::interrupt(); }).wasInterrupted())
      return;
    SmallVector<scf::ForOp> passes;
    bool isNarrow = false;
    Id areShort = terms.constant(1);
    Id areSingle = areShort;
    for (scf::ForOp loop : outermostLoops(kernel)) {
      auto accesses = llvm::filter_to_vector(loop.getOps<mem::AccessOpInterface>(),
                                             [](auto each) { return isTile(each.getOffset()); });
      if (accesses.empty() || constantTrips(loop))
        continue;
      Id first = terms.of(loop.getLowerBound());
      Id end = terms.of(loop.getUpperBound());
      if (!terms.isBounded(terms.tripOf(loop)) || !terms.isUniform(end))
        continue;
      passes.push_back(loop);
      for (mem::AccessOpInterface access : accesses)
        isNarrow |= access.getElementType().getIntOrFloatBitWidth() < 32;
      areShort = terms.both(areShort, endsWithin(loop, static_cast<int64_t>(mostShortTrips(loop))));
      areSingle = terms.both(areSingle, terms.both(terms.less(first, end), endsWithin(loop, 1)));
    }
    auto claimOfAll = [&](StringRef what, Id holds, StringRef mark) {
      auto markAll = [this, passes, mark] {
        for (scf::ForOp loop : passes)
          marking(loop, mark)();
        folds |= mark == proven::oneTrip;
      };
      if (claim(passes.front(), what, holds, markAll))
        claims.claims.back().isExpected = false;
    };
    if (passes.size() > 1 || isNarrow)
      claimOfAll("the loops make few trips", areShort, proven::isShort);
    if (passes.size() > 1)
      claimOfAll("the loops make one trip", areSingle, proven::oneTrip);
  }

  /// Programs with a loop of products run in waves. One that runs alone wants a quick start and
  /// end. The code that evens out several waves adds a third to the time that it takes to compile.
  void claimWaves(tt::FuncOp kernel) {
    auto loops = llvm::filter_to_vector(
        outermostLoops(kernel), [](scf::ForOp loop) { return !loop.getOps<tt::DotOp>().empty(); });
    if (loops.empty())
      return;
    auto claimOfKernel = [&](StringRef what, Id holds, StringRef mark) {
      if (claim(loops.front(), what, holds, marking(kernel, mark)))
        claims.claims.back().isExpected = false;
    };
    auto times = [&](Id a, Id b) { return terms.make(Term::Kind::Multiply, 64, a, b); };
    Id programs = terms.constant(1);
    for (unsigned axis = 0; axis < 3; ++axis)
      programs = times(programs, terms.make(Term::Kind::GridSize, 32, 0, 0, 0, axis));
    Id wave = terms.make(Term::Kind::Wave, 32, 0);
    claimOfKernel("the programs make one wave", terms.atMost(programs, wave), proven::oneWave);
    if (loops.size() != 1 || !terms.isUniform(terms.of(loops.front().getUpperBound())))
      return;
    Id rest = terms.division(Term::Kind::Remainder, 64, programs,
                             terms.make(Term::Kind::Max, 64, wave, terms.constant(1)));
    Id isSparse = terms.atMost(times(rest, terms.constant(100)),
                               times(wave, terms.constant(launch_block::fullestSplitWave)));
    claimOfKernel("the last wave of programs is mostly empty",
                  terms.both(terms.both(terms.less(wave, programs), terms.less(0, rest)), isSparse),
                  proven::unevenWaves);
  }

  void claimNoWrap(arith::ExtSIOp extension) {
    if (!isTile(extension) || !getElementTypeOrSelf(extension.getIn()).isInteger(32))
      return;
    Id narrow = terms.of(extension.getIn());
    Id isSmall = isWithin(narrow, terms.constant(-twoTo31 / 2), terms.constant(twoTo31 / 2));
    claim(extension, "32 bits hold the index", terms.either(terms.isNatural(narrow), isSmall),
          marking(extension, proven::noWrap));
  }

  /// A division takes 1 in place of a divisor for which it is not defined.
  void claimUnguarded(Operation *division) {
    auto guard = resolveViews(division->getOperand(1)).source.getDefiningOp<arith::SelectOp>();
    // In a loop, it also guards the trips that are prepared but never come.
    if (!guard || !matchPattern(guard.getTrueValue(), m_One()) ||
        guard->getParentOfType<LoopLikeOpInterface>() || !guards.insert(guard).second)
      return;
    auto drop = [this, guard]() mutable {
      Value isSpecial = guard.getCondition();
      if (matchPattern(isSpecial, m_Constant()))
        return;
      TileBuilder b(guard);
      b.setInsertionPointAfterValue(isSpecial);
      isSpecial.replaceAllUsesWith(b.zero(isSpecial.getType()));
      folds = true;
    };
    claim(division, "the divisor is not 0 or -1", terms.negation(terms.of(guard.getCondition())),
          drop);
  }

  void claimNatural(Operation *division) {
    unsigned width = getElementTypeOrSelf(division->getResult(0)).getIntOrFloatBitWidth();
    Id dividend = terms.of(division->getOperand(0));
    Id divisor = terms.of(division->getOperand(1));
    Id end = terms.constant(twoTo31);
    if (width < 32 ||
        (terms.isUniform(dividend) && matchPattern(division->getOperand(1), m_Constant())))
      return;
    if (width == 64)
      claim(division, "the division has no negative operand",
            terms.both(terms.isNatural(dividend), terms.less(0, divisor)),
            marking(division, proven::natural));
    std::optional<unsigned> slot;
    if (terms.isUniform(divisor) && terms.isBounded(dividend) &&
        !matchPattern(division->getOperand(1), m_Constant()))
      slot = reciprocalSlot(divisor);
    auto mark = [division, slot] {
      marking(division, proven::natural)();
      marking(division, proven::narrow)();
      if (slot)
        division->setAttr(proven::reciprocal, Builder(division).getI32IntegerAttr(*slot));
    };
    Id fits = isWithin(dividend, 0, end);
    claim(division, "the division has no negative operand, nor one of 2^31 or more",
          terms.both(fits, isWithin(divisor, terms.constant(1), end)), mark);
  }

  std::optional<unsigned> reciprocalSlot(Id divisor) {
    for (const Reciprocal &reciprocal : claims.reciprocals)
      if (reciprocal.divisor == divisor)
        return reciprocal.argument;
    if (freeSlots.empty())
      return std::nullopt;
    return claims.reciprocals.emplace_back(divisor, freeSlots.pop_back_val()).argument;
  }

  /// A row length such as `k / 2` decides the width of accesses just as an argument does.
  void claimMultiples() {
    for (size_t next = 0; next < addressing.size(); ++next) {
      Value value = addressing[next];
      Operation *op = value.getDefiningOp();
      if (!getElementTypeOrSelf(value).isInteger() || isa_and_present<mem::AccessOpInterface>(op))
        continue;
      if (!isTile(value) && isa_and_present<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
                                            arith::RemUIOp, arith::ShRSIOp, arith::ShRUIOp>(op)) {
        Id low = terms.make(Term::Kind::And, 64, terms.of(value),
                            terms.constant(proven::multipleOf - 1));
        if (terms.isUniform(low) && !isa<arith::RemSIOp, arith::RemUIOp>(op))
          claim(op, "the quotient is a multiple of 16", terms.atMost(low, 0),
                marking(op, proven::multiple));
      } else if (auto loop = scf::getForInductionVarOwner(value)) {
        addressing.insert_range(std::array{loop.getLowerBound(), loop.getStep()});
      } else if (op != nullptr && op->getNumRegions() == 0) {
        addressing.insert_range(op->getOperands());
      } else {
        addressing.insert_range(passedInto(value));
      }
    }
  }

  Terms terms;
  SmallVector<unsigned> freeSlots;
  llvm::DenseSet<Operation *> guards;
  llvm::SetVector<Value> addressing;
};

} // namespace

Claims claimsOf(tt::FuncOp kernel) { return ClaimFinder(kernel).claims; }

bool assumeClaims(tt::FuncOp kernel, ArrayRef<uint8_t> proven) {
  ClaimFinder finder(kernel);
  for (auto [holds, consequence] : llvm::zip(proven, finder.consequences))
    if (holds != 0)
      consequence();
  return finder.folds;
}

} // namespace nereid
