#include "Dialect/Extensions.h"
#include "Dialect/Foreign.h"
#include "Dialect/Syntax.h"

#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/IR/DialectImplementation.h>

#define GET_OP_CLASSES
#include "Dialect/ExtensionOps.cpp.inc"
#define GET_OP_CLASSES
#include "Dialect/ForeignOps.cpp.inc"

using namespace mlir;

namespace nereid {
namespace {

// Stand-ins for very large dialects, of which Triton's first IR has four operations.
struct GpuStandIn : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GpuStandIn)
  static StringRef getDialectNamespace() { return "gpu"; }
  explicit GpuStandIn(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<GpuStandIn>()) {
    addOperations<foreign::BarrierOp>();
  }
};

struct LlvmStandIn : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LlvmStandIn)
  static StringRef getDialectNamespace() { return "llvm"; }
  explicit LlvmStandIn(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<LlvmStandIn>()) {
    addOperations<foreign::UndefOp, foreign::AssumeOp>();
  }

  /// They are hints on loops, which Nereid ignores.
  Attribute parseAttribute(DialectAsmParser &, Type) const override {
    return UnitAttr::get(getContext());
  }
};

struct TtgStandIn : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TtgStandIn)
  static StringRef getDialectNamespace() { return "ttg"; }
  explicit TtgStandIn(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<TtgStandIn>()) {
    addOperations<foreign::TtgBarrierOp>();
    allowUnknownTypes();
  }

  /// They are layouts, which are refused where a tile has one.
  Attribute parseAttribute(DialectAsmParser &, Type) const override {
    return UnitAttr::get(getContext());
  }
};

template <typename... Ops>
void addTo(Dialect *dialect) {
  (RegisteredOperationName::insert<Ops>(*dialect), ...);
}

} // namespace

void registerDialects(DialectRegistry &registry) {
  registry.insert<tt::TtDialect, mem::MemDialect, arith::ArithDialect, math::MathDialect,
                  scf::SCFDialect, cf::ControlFlowDialect, ub::UBDialect, GpuStandIn, LlvmStandIn,
                  TtgStandIn>();
  registry.addExtension(+[](MLIRContext *, arith::ArithDialect *dialect) {
    addTo<foreign::MaxFOp, foreign::MinFOp>(dialect);
  });
  registry.addExtension(+[](MLIRContext *, tt::TtDialect *dialect) {
    addTo<tt::CountingSortOp, tt::MaskedAtomicCASOp>(dialect);
    addTo<foreign::ViewOp, foreign::PureExternOp, foreign::ImpureExternOp,
          foreign::DescriptorLoadOp, foreign::DescriptorStoreOp, foreign::DescriptorGatherOp,
          foreign::DescriptorScatterOp>(dialect);
  });
}

} // namespace nereid
