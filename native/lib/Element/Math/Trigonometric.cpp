#include "Element/Math/Recipes.h"

namespace nereid::term {
namespace {

using std::numbers::pi;

constexpr unsigned twoOverPiBits = 1216;
constexpr llvm::StringLiteral twoOverPi =
    "A2F9836E4E441529FC2757D1F534DDC0DB6295993C439041FE5163ABDEBBC561B7246E3A424D"
    "D2E006492EEA09D1921CFE1DEB1CB129A73EE88235F52EBB4484E99C7026B45F7E413991D639"
    "835339F49C845F8BBDF9283B1FF897FFDE05980FEF2F118B5A0A6D1F6D367ECF27CB09B74F46"
    "3F669E5FEA2D7527BAC7EBE5F17B3D0739F78A5292EA6BFB5FB11F8D5D0856033046FC7B6BAB";

constexpr double halfPiTail = 6.123233995736766e-17;

/// An angle as `quarters * pi / 2 + rest`. Only the low two bits of `quarters` count.
struct Angle {
  Term quarters;
  Term rest;
};

/// Payne and Hanek's reduction of a large scalar: multiplies by just those bits of 2/pi that decide
/// the last two whole bits and the fraction.
Angle reduceLarge(Term x) {
  llvm::IRBuilderBase &builder = x.builder();
  constexpr int window = 192;
  llvm::Type *word = builder.getInt64Ty();
  Term bits = abs(x).bits();
  Term exponent = atMost(atLeast((bits >> 52) - 1075, -32), 971);
  Term significand = (bits & (0x1p52 - 1)) | 0x1p52;
  // One spare bit keeps the table positive.
  Term table = x.with(builder.getInt(llvm::APInt(twoOverPiBits + 1, twoOverPi, 16)));
  Term digits = table >> (twoOverPiBits - (window - 2) - exponent).zeroExtended(twoOverPiBits + 1);
  Term product = digits.to(builder.getIntNTy(window)) * significand.zeroExtended(window);

  Term quarters = ((product >> (window - 3)).to(word) + 1) >> 1;
  Term high = (product >> (window - 66)).to(word).to(x.type());
  Term low = x.with(builder.CreateUIToFP((product >> (window - 130)).to(word).value(), x.type()));
  Term fraction = fma(low, 0x1p-64, high) * 0x1p-64;
  Term rest = fma(fraction, pi / 2, fraction * halfPiTail);
  return {select(x < 0, -quarters, quarters), select(x < 0, -rest, rest)};
}

Angle reduceAngle(Term x) {
  llvm::IRBuilderBase &builder = x.builder();
  Term aligner = x.like(0x1.8p52);
  Term sum = fma(x, 2 / pi, aligner);
  Term whole = sum - aligner;
  Term rest = fma(whole, -pi / 2, x);
  rest = fma(whole, 1.4973849048591698e-33, fma(whole, -halfPiTail, rest));

  auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(x.type());
  unsigned lanes = vector != nullptr ? vector->getNumElements() : 1;
  Term isLarge = (abs(x) > 0x1p30) & (abs(x) < INFINITY);
  Term first = select(any(isLarge), x.with(builder.getInt32(0)), lanes);
  Terms done = repeatWhile(
      {first, sum.bits(), rest}, [&](const Terms &state) { return state[0] < lanes; },
      [&](const Terms &state) -> Terms {
        if (vector == nullptr) {
          Angle angle = reduceLarge(x);
          return {state[0] + 1, angle.quarters, angle.rest};
        }
        llvm::Value *lane = state[0].value();
        Angle angle = reduceLarge(x.with(builder.CreateExtractElement(x.value(), lane)));
        auto update = [&](Term all, Term one) {
          return select(isLarge,
                        x.with(builder.CreateInsertElement(all.value(), one.value(), lane)), all);
        };
        return {state[0] + 1, update(state[1], angle.quarters), update(state[2], angle.rest)};
      });
  return {done[1], done[2]};
}

/// The angle `x * pi`.
Angle reduceTurns(Term x) {
  Term turn = x - floor(abs(x) * 0.5) * copySign(2, x);
  Term sum = fma(turn, 2, 0x1.8p52);
  Term rest = fma(sum - 0x1.8p52, -0.5, turn);
  return {sum.bits(), fma(rest, pi, rest * (2 * halfPiTail))};
}

double alternating(int i) { return i % 2 == 0 ? 1 : -1; }

/// The sine of the angle, `later` quarters on.
Term sineOf(const Angle &angle, int later) {
  Term r = angle.rest;
  Term squared = r * r;
  auto odd = series(8, [](int i) { return -alternating(i) / factorial(2 * i + 3); });
  auto even = series(9, [](int i) { return alternating(i) / factorial(2 * i); });
  Term quarters = angle.quarters + later;
  Term value = select(equal(quarters & 1, 0), fma(r * squared, polynomial(squared, odd), r),
                      polynomial(squared, even));
  return select(equal(quarters & 2, 0), value, -value);
}

Term sin(Term x) { return select(equal(x, 0), x, sineOf(reduceAngle(x), 0)); }
Term cos(Term x) { return sineOf(reduceAngle(x), 1); }

Term tan(Term x) {
  Angle angle = reduceAngle(x);
  return select(equal(x, 0), x, sineOf(angle, 0) / sineOf(angle, 1));
}

Term sinpi(Term x) {
  Term value = sineOf(reduceTurns(x), 0);
  return select(equal(value, 0), copySign(0, x), value);
}

Term cospi(Term x) { return sineOf(reduceTurns(x), 1) + 0; }

Term atan2(Term y, Term x) {
  Term isSteep = abs(y) > abs(x);
  Term small = select(isSteep, abs(x), abs(y));
  Term large = select(isSteep, abs(y), abs(x));
  Term ratio = select(equal(small, 0), 0, select(equal(small, large), 1, small / large));

  // atan(t) = atan(c) + atan((t - c) / (1 + t c)), with c the quarter at or below t.
  Term centre = floor(ratio * 4) * 0.25;
  Term u = (ratio - centre) / fma(ratio, centre, 1);
  auto tail = series(13, [](int i) { return -alternating(i) / (2 * i + 3); });
  Term angle = fma(u * u * u, polynomial(u * u, tail), u);
  Term start = x.like(0);
  for (double quarter : {0.25, 0.5, 0.75, 1.0})
    start = select(equal(centre, quarter), std::atan(quarter), start);
  angle = start + angle;

  // Each octant rounds once, so that a right angle is the nearest double from either side.
  Term steep = pi / 2 - (select(isNegative(x), -angle, angle) - halfPiTail);
  angle = select(isSteep, steep, select(isNegative(x), pi - (angle - 2 * halfPiTail), angle));
  return select(isNan(x), x, copySign(angle, y));
}

Term atan(Term x) { return call("atan2", {x, x.like(1)}); }
Term asin(Term x) { return call("atan2", {x, sqrt(fma(-x, x, 1))}); }
Term acos(Term x) { return call("atan2", {sqrt(fma(-x, x, 1)), x}); }

} // namespace

llvm::ArrayRef<Recipe> trigonometricRecipes() {
  using enum Recipe::Form;
  static constexpr auto recipes = std::to_array<Recipe>({
      {"sin", "ff", Double, ofOne<sin>},
      {"cos", "ff", Double, ofOne<cos>},
      {"tan", "ff", Double, ofOne<tan>},
      {"sinpi", "ff", Double, ofOne<sinpi>},
      {"cospi", "ff", Double, ofOne<cospi>},
      {"asin", "ff", Double, ofOne<asin>},
      {"acos", "ff", Double, ofOne<acos>},
      {"atan", "ff", Double, ofOne<atan>},
      {"atan2", "fff", Double, ofTwo<atan2>},
  });
  return recipes;
}

} // namespace nereid::term
