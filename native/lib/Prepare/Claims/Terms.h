#pragma once

#include "Analysis/Views.h"
#include "Artefact/Claims.h"
#include "Dialect/Dialects.h"

#include <map>

namespace nereid {

/// Restates a kernel's integers and conditions as terms for the host.
class Terms {
public:
  using Id = uint32_t;
  using Kind = Term::Kind;

  Terms() { constant(0); }

  /// Of a scalar, or of any one element of a tile. Tiles of one shape give the same element.
  Id of(mlir::Value value);
  /// How many trips the loop has made before the present one.
  Id tripOf(mlir::scf::ForOp loop);
  /// What the branches and loops around an operation say wherever it runs.
  Id conditionsAround(mlir::Operation *op);

  Id make(Kind kind, unsigned width, Id a, Id b = 0, Id c = 0, int64_t number = 0);
  Id division(Kind kind, unsigned width, Id a, Id b);
  Id constant(int64_t value) { return make(Kind::Constant, 64, 0, 0, 0, value); }
  Id less(Id a, Id b) { return make(Kind::Less, 8, a, b); }
  Id atMost(Id a, Id b) { return negation(less(b, a)); }
  Id both(Id a, Id b) { return make(Kind::Both, 8, a, b); }
  Id either(Id a, Id b) { return make(Kind::Either, 8, a, b); }
  Id negation(Id a) { return make(Kind::Not, 8, a); }
  Id isNatural(Id a) { return atMost(0, a); }

  /// Whether the host has a chance to bound it, which it has not for what memory holds.
  bool isBounded(Id term) const { return traits[term].hasFloor && traits[term].hasCeiling; }
  /// Whether it has one value throughout a launch.
  bool isUniform(Id term) const { return traits[term].isUniform; }

  /// Gives `claims` the terms that it needs, and renumbers its references to them.
  void moveInto(Claims &claims) const;

private:
  struct Traits {
    bool isUniform = false;
    bool hasFloor = false;
    bool hasCeiling = false;
  };

  Traits traitsOf(const Term &term) const;
  Id at(const View &element);
  Id derive(const View &element);
  Id ofArgument(mlir::BlockArgument argument, const View &element);
  Id ofCondition(mlir::Operation *op, llvm::function_ref<Id(unsigned)> in);
  Id ofInteger(mlir::Operation *op, llvm::function_ref<Id(unsigned)> in);
  Id ofFloat(mlir::Value value, llvm::function_ref<Id(mlir::Value)> same);
  Id comparison(mlir::arith::CmpIPredicate predicate, Id a, Id b);
  /// For an unsigned operation, which is its signed twin where neither operand is negative.
  Id whereNatural(Id twin, Id a, Id b);
  Id unknown(unsigned width);

  std::vector<Term> terms;
  std::vector<Traits> traits;
  std::map<Term, Id> ids;
  std::map<std::tuple<void *, LinearMap, uint32_t>, Id> elements;
  std::map<LinearMap, int64_t> coordinates;
  unsigned depth = 0;
};

} // namespace nereid
