#include "Prepare/Claims/Terms.h"

#include "Analysis/Loops.h"

using namespace mlir;

namespace nereid {
namespace {

/// Beyond these, a value is unknown. They bound the stack here and the time of a launch.
constexpr unsigned mostDepth = 200;
constexpr unsigned mostTerms = 32768;

unsigned widthOf(Value value) { return getElementTypeOrSelf(value).getIntOrFloatBitWidth(); }

std::optional<Term::Kind> kindOf(Operation *op) {
  using enum Term::Kind;
  return llvm::TypeSwitch<Operation *, std::optional<Term::Kind>>(op)
      .Case([](arith::AddIOp) { return Add; })
      .Case([](arith::SubIOp) { return Subtract; })
      .Case([](arith::MulIOp) { return Multiply; })
      .Case([](arith::AndIOp) { return And; })
      .Case([](arith::OrIOp) { return Or; })
      .Case([](arith::XOrIOp) { return Xor; })
      .Case<arith::MinSIOp, arith::MinUIOp>([](auto) { return Min; })
      .Case<arith::MaxSIOp, arith::MaxUIOp>([](auto) { return Max; })
      .Case<arith::DivSIOp, arith::DivUIOp>([](auto) { return Quotient; })
      .Case<arith::RemSIOp, arith::RemUIOp>([](auto) { return Remainder; })
      .Default([](Operation *) { return std::nullopt; });
}

/// Whether it picks the lesser or the greater of the two values that it compares.
std::optional<Term::Kind> extremeOf(arith::SelectOp select) {
  using enum arith::CmpIPredicate;
  auto compare = select.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!compare || !llvm::is_contained({slt, sle, sgt, sge}, compare.getPredicate()))
    return std::nullopt;
  std::pair compared(compare.getLhs(), compare.getRhs());
  if (compare.getPredicate() == sgt || compare.getPredicate() == sge)
    std::swap(compared.first, compared.second);
  auto are = [&](Value low, Value high) {
    return compared.first == low && compared.second == high;
  };
  if (are(select.getTrueValue(), select.getFalseValue()))
    return Term::Kind::Min;
  return are(select.getFalseValue(), select.getTrueValue()) ? std::optional(Term::Kind::Max)
                                                            : std::nullopt;
}

/// The same for floats. torch.compile writes `a > b || a != a ? a : b`, which passes on NaN.
std::optional<Term::Kind> floatExtremeOf(arith::SelectOp select) {
  using enum arith::CmpFPredicate;
  Value condition = select.getCondition();
  if (auto either = condition.getDefiningOp<arith::OrIOp>())
    if (auto isNan = either.getRhs().getDefiningOp<arith::CmpFOp>();
        isNan && isNan.getPredicate() == UNE && isNan.getLhs() == isNan.getRhs() &&
        isNan.getLhs() == select.getTrueValue())
      condition = either.getLhs();
  auto compare = condition.getDefiningOp<arith::CmpFOp>();
  if (!compare || compare.getLhs() != select.getTrueValue() ||
      compare.getRhs() != select.getFalseValue() ||
      !llvm::is_contained({OLT, OLE, OGT, OGE}, compare.getPredicate()))
    return std::nullopt;
  return llvm::is_contained({OLT, OLE}, compare.getPredicate()) ? Term::Kind::FloatMin
                                                                : Term::Kind::FloatMax;
}

} // namespace

Terms::Id Terms::make(Kind kind, unsigned width, Id a, Id b, Id c, int64_t number) {
  Term term{kind, static_cast<uint8_t>(width), a, b, c, number};
  auto [place, isNew] = ids.try_emplace(term, terms.size());
  if (!isNew)
    return place->second;
  traits.push_back(terms.empty() ? Traits{true, true, true} : traitsOf(term));
  terms.push_back(term);
  return place->second;
}

Terms::Traits Terms::traitsOf(const Term &term) const {
  Traits a = traits[term.a];
  Traits b = traits[term.b];
  Traits c = traits[term.c];
  bool isUniform = a.isUniform && b.isUniform && c.isUniform && term.kind != Kind::Index &&
                   term.kind != Kind::Trip && term.kind != Kind::FromFloat;
  bool areBounded = isBounded(term.a) && isBounded(term.b) && isBounded(term.c);
  switch (term.kind) {
  case Kind::Unknown:
    return {};
  case Kind::Min:
    return {isUniform, a.hasFloor && b.hasFloor, a.hasCeiling || b.hasCeiling};
  case Kind::Max:
    return {isUniform, a.hasFloor || b.hasFloor, a.hasCeiling && b.hasCeiling};
  case Kind::Select:
    return {isUniform, b.hasFloor && c.hasFloor, b.hasCeiling && c.hasCeiling};
  case Kind::And:
    areBounded |= terms[term.b].kind == Kind::Constant && terms[term.b].number >= 0;
    [[fallthrough]];
  default:
    return {isUniform, areBounded, areBounded};
  }
}

Terms::Id Terms::unknown(unsigned width) {
  Id anything = make(Kind::Unknown, std::max(width, 8U), 0, 0, 0, terms.size());
  return width == 1 ? less(anything, 0) : anything;
}

Terms::Id Terms::of(Value value) { return at({value, LinearMap::shift(indexWidth(value))}); }

Terms::Id Terms::at(const View &given) {
  View element = resolveViews(given.source);
  // Columns of zeros at the end say nothing, and would keep equal terms apart.
  SmallVector<uint32_t> columns(element.map.after(given.map).columns());
  while (!columns.empty() && columns.back() == 0)
    columns.pop_back();
  element = {element.source, LinearMap(columns), element.map(given.offset) ^ element.offset};

  std::tuple key(element.source.getAsOpaquePointer(), element.map, element.offset);
  if (auto found = elements.find(key); found != elements.end())
    return found->second;
  ++depth;
  Id term = depth > mostDepth || terms.size() > mostTerms ? unknown(widthOf(element.source))
                                                          : derive(element);
  --depth;
  return elements[key] = term;
}

Terms::Id Terms::derive(const View &element) {
  Value value = element.source;
  unsigned width = widthOf(value);
  auto same = [&](Value other) { return at({other, element.map, element.offset}); };
  if (isa<FloatType>(getElementTypeOrSelf(value)))
    return ofFloat(value, same);
  if (APInt number; matchPattern(value, m_ConstantInt(&number)))
    return constant(width == 1 ? static_cast<int64_t>(number.isOne()) : number.getSExtValue());
  if (auto argument = dyn_cast<BlockArgument>(value))
    return width == 1 ? unknown(1) : ofArgument(argument, element);

  Operation *op = value.getDefiningOp();
  auto gridSize = [&](unsigned axis) { return make(Kind::GridSize, 32, 0, 0, 0, axis); };
  auto choice = [&](Value condition, Value a, Value b) {
    Id isFirst = same(condition);
    return width == 1 ? either(both(isFirst, same(a)), both(negation(isFirst), same(b)))
                      : make(Kind::Select, width, isFirst, same(a), same(b));
  };
  return llvm::TypeSwitch<Operation *, Id>(op)
      .Case([&](tt::GetNumProgramsOp count) { return gridSize(count.getAxisAsInt()); })
      .Case(
          [&](tt::GetProgramIdOp id) { return make(Kind::Index, 32, gridSize(id.getAxisAsInt())); })
      .Case([&](tt::MakeRangeOp range) {
        int64_t number = coordinates.try_emplace(element.map, coordinates.size()).first->second;
        Id coordinate = make(Kind::Index, 32, constant(element.map.reach() + 1), 0, 0, number);
        int64_t start = int64_t{static_cast<int32_t>(range.getStart())} + element.offset;
        return start == 0 ? coordinate : make(Kind::Add, 32, coordinate, constant(start));
      })
      .Case([&](arith::SelectOp select) {
        if (std::optional<Kind> kind = extremeOf(select); kind && width > 1) {
          Id first = same(select.getTrueValue());
          return make(*kind, width, first, same(select.getFalseValue()));
        }
        return choice(select.getCondition(), select.getTrueValue(), select.getFalseValue());
      })
      .Case([&](scf::IfOp branch) {
        SmallVector<Value, 2> sides = passedInto(value);
        return choice(branch.getCondition(), sides[0], sides[1]);
      })
      .Default([&](Operation *) {
        auto in = [&](unsigned operand) { return same(op->getOperand(operand)); };
        return width == 1 ? ofCondition(op, in) : ofInteger(op, in);
      });
}

Terms::Id Terms::tripOf(scf::ForOp loop) {
  auto [trip, isNew] = elements.try_emplace({loop.getOperation(), LinearMap(), 0});
  if (isNew) {
    Id lower = of(loop.getLowerBound());
    Id upper = of(loop.getUpperBound());
    Id step = of(loop.getStep());
    // Loops with equal bounds still count their trips apart.
    trip->second = loop.getStep().getType().isInteger(1)
                       ? unknown(64)
                       : make(Kind::Trip, 64, lower, upper, step, terms.size());
  }
  return trip->second;
}

Terms::Id Terms::ofArgument(BlockArgument argument, const View &element) {
  unsigned width = widthOf(argument);
  Operation *owner = argument.getOwner()->getParentOp();
  if (isa<tt::FuncOp>(owner))
    return make(Kind::Argument, width, 0, 0, 0, argument.getArgNumber());
  if (isa<tt::MapElementwiseOp>(owner))
    return of(owner->getOperand(argument.getArgNumber()));
  auto loop = dyn_cast<scf::ForOp>(owner);
  if (!loop)
    return unknown(width);
  bool isCounter = argument == loop.getInductionVar();
  Value step = isCounter ? loop.getStep() : constantIncrement(loop, argument);
  if (!step)
    return unknown(width);
  Value first = isCounter ? loop.getLowerBound() : loop.getTiedLoopInit(argument)->get();
  Id trip = tripOf(loop);
  Id distance = make(Kind::Multiply, width, trip, at({step, element.map, element.offset}));
  return make(Kind::Add, width, at({first, element.map, element.offset}), distance);
}

Terms::Id Terms::ofCondition(Operation *op, function_ref<Id(unsigned)> in) {
  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (compare ? widthOf(compare.getLhs()) == 1
              : !isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return unknown(1);
  Id a = in(0);
  Id b = in(1);
  if (compare)
    return comparison(compare.getPredicate(), a, b);
  if (isa<arith::XOrIOp>(op))
    return either(both(a, negation(b)), both(negation(a), b));
  return isa<arith::AndIOp>(op) ? both(a, b) : either(a, b);
}

Terms::Id Terms::ofFloat(Value value, function_ref<Id(Value)> same) {
  Operation *op = value.getDefiningOp();
  if (op == nullptr || !getElementTypeOrSelf(value).isF32())
    return unknown(32);
  if (APFloat number(0.0F); matchPattern(value, m_ConstantFloat(&number)))
    return number.isFinite() ? constant(rankOf(number.convertToFloat())) : unknown(32);
  // Equal operations may round differently, as only some are fused. So no two share a term.
  auto rounded = [&](Kind kind, Id a, Id b = 0) { return make(kind, 32, a, b, 0, terms.size()); };
  auto binary = [&](Kind kind, unsigned first = 0) {
    Id a = same(op->getOperand(first));
    return rounded(kind, a, same(op->getOperand(first + 1)));
  };
  return llvm::TypeSwitch<Operation *, Id>(op)
      .Case([&](arith::SIToFPOp cast) {
        return widthOf(cast.getIn()) == 1 ? unknown(32)
                                          : rounded(Kind::ToFloat, same(cast.getIn()));
      })
      .Case([&](arith::AddFOp) { return binary(Kind::FloatAdd); })
      .Case([&](arith::SubFOp difference) {
        Id a = same(difference.getLhs());
        return rounded(Kind::FloatAdd, a, make(Kind::Subtract, 32, 0, same(difference.getRhs())));
      })
      .Case([&](arith::MulFOp) { return binary(Kind::FloatMultiply); })
      .Case<arith::MinimumFOp, arith::MinNumFOp>([&](auto) { return binary(Kind::FloatMin); })
      .Case<arith::MaximumFOp, arith::MaxNumFOp>([&](auto) { return binary(Kind::FloatMax); })
      .Case(
          [&](math::FloorOp floor) { return rounded(Kind::FloatFloor, same(floor.getOperand())); })
      .Case([&](arith::SelectOp select) {
        std::optional<Kind> kind = floatExtremeOf(select);
        return kind ? binary(*kind, 1) : unknown(32);
      })
      .Default([&](Operation *) { return unknown(32); });
}

Terms::Id Terms::comparison(arith::CmpIPredicate predicate, Id a, Id b) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case eq:
    return both(atMost(a, b), atMost(b, a));
  case slt:
    return less(a, b);
  case ult:
    return either(both(isNatural(b), both(isNatural(a), less(a, b))),
                  both(less(b, 0), either(isNatural(a), less(a, b))));
  case sgt:
  case ugt:
    return comparison(predicate == sgt ? slt : ult, b, a);
  default:
    return negation(comparison(arith::invertPredicate(predicate), a, b));
  }
}

Terms::Id Terms::division(Kind kind, unsigned width, Id a, Id b) {
  Id quotient = make(Kind::Quotient, width, a, b);
  return kind == Kind::Quotient ? quotient : make(kind, width, a, b, quotient);
}

Terms::Id Terms::whereNatural(Id twin, Id a, Id b) {
  unsigned width = terms[twin].width;
  Id otherwise = unknown(width);
  traits[otherwise] = traits[twin];
  return make(Kind::Select, width, both(isNatural(a), isNatural(b)), twin, otherwise);
}

Terms::Id Terms::ofInteger(Operation *op, function_ref<Id(unsigned)> in) {
  if (op->getNumResults() != 1)
    return unknown(64);
  unsigned width = widthOf(op->getResult(0));
  if (std::optional<Kind> kind = kindOf(op)) {
    Id a = in(0);
    Id b = in(1);
    Id twin = kind == Kind::Quotient || kind == Kind::Remainder ? division(*kind, width, a, b)
                                                                : make(*kind, width, a, b);
    return isa<arith::MinUIOp, arith::MaxUIOp, arith::DivUIOp, arith::RemUIOp>(op)
               ? whereNatural(twin, a, b)
               : twin;
  }
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op)) {
    APInt count;
    if (!matchPattern(op->getOperand(1), m_ConstantInt(&count)) || count.uge(width - 1))
      return unknown(width);
    Id power = constant(int64_t{1} << count.getZExtValue());
    return isa<arith::ShLIOp>(op)
               ? make(Kind::Multiply, width, in(0), power)
               : whereNatural(division(Kind::Quotient, width, in(0), power), in(0), 0);
  }
  if (isa<math::AbsIOp>(op))
    return make(Kind::Select, width, less(in(0), 0), make(Kind::Subtract, width, 0, in(0)), in(0));
  if (isa<arith::FPToSIOp>(op))
    return make(Kind::FromFloat, width, in(0));
  if (isa<arith::TruncIOp>(op))
    return make(Kind::Add, width, in(0));
  if (!isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return unknown(width);
  bool isSigned = isa<arith::ExtSIOp>(op);
  unsigned from = widthOf(op->getOperand(0));
  if (from == 1)
    return make(Kind::Select, width, in(0), constant(isSigned ? -1 : 1), 0);
  return isSigned ? in(0)
                  : make(Kind::Select, width, isNatural(in(0)), in(0),
                         make(Kind::Add, width, in(0), constant(int64_t{1} << from)));
}

Terms::Id Terms::conditionsAround(Operation *op) {
  Id all = constant(1);
  for (; !isa<tt::FuncOp>(op); op = op->getParentOp()) {
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp())) {
      Id taken = of(branch.getCondition());
      all = both(all, op->getBlock() == branch.thenBlock() ? taken : negation(taken));
    } else if (auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
               loop && widthOf(loop.getStep()) > 1) {
      Id lower = of(loop.getLowerBound());
      all = both(all, less(lower, of(loop.getUpperBound())));
    }
  }
  return all;
}

void Terms::moveInto(Claims &claims) const {
  SmallVector<Id *> roots;
  for (Claim &claim : claims.claims)
    roots.append({&claim.given, &claim.holds});
  for (Reciprocal &reciprocal : claims.reciprocals)
    roots.push_back(&reciprocal.divisor);
  llvm::BitVector isNeeded(terms.size());
  for (const Id *root : roots)
    isNeeded.set(*root);
  for (Id id = terms.size(); id-- > 0;)
    if (isNeeded[id])
      isNeeded.set(terms[id].a).set(terms[id].b).set(terms[id].c);

  std::vector<Id> renumbered(terms.size());
  for (Id id : isNeeded.set_bits()) {
    renumbered[id] = claims.terms.size();
    Term &term = claims.terms.emplace_back(terms[id]);
    for (Id *operand : {&term.a, &term.b, &term.c})
      *operand = renumbered[*operand];
  }
  for (Id *root : roots)
    *root = renumbered[*root];
}

} // namespace nereid
