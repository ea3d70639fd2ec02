#pragma once

#include "Artefact/Artefact.h"

#include <llvm/IR/IRBuilder.h>
#include <mlir/IR/Operation.h>

#include <map>
#include <tuple>

namespace nereid {

/// Numbers the places where a kernel can fail.
class FaultSites {
public:
  /// The `FaultRecord::site` of an access or a `tt.assert`. Asking again gives the same number.
  uint16_t add(mlir::Operation *op);
  /// For `Artefact::sites`.
  std::vector<FaultSite> take() { return std::move(sites); }

private:
  std::vector<FaultSite> sites;
  std::map<std::tuple<FaultSite::Kind, std::string, unsigned, std::string, bool, std::string>,
           uint16_t>
      numbers;
};

/// The `argument`, an i32, and the `index`, an i64, of a `FaultRecord`.
struct FaultFields {
  llvm::Value *argument;
  llvm::Value *index;
};

/// Adds the element to the fields, if `op` lies in a map whose faults name one. `first` is the
/// first argument of the map's region.
FaultFields withElement(llvm::IRBuilderBase &builder, mlir::Operation *op, FaultFields fields,
                        llvm::Value *first);

} // namespace nereid
