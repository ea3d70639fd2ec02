#include "Cpu/Gang.h"

#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace nereid::cpu {

Value *Gang::spread(Value *value) const {
  return value->getType()->isVectorTy() ? value : builder.CreateVectorSplat(lanes, value);
}

Value *Gang::maskWhere(Value *flags) const {
  return builder.CreateAnd(builder.CreateSExt(spread(flags), mask->getType()), mask);
}

Value *Gang::bits(Value *flags) const {
  return builder.CreateBitCast(flags, builder.getIntNTy(lanes));
}

void Gang::failWhere(Value *flags, mlir::Operation *op, FaultFields fields) const {
  auto failing = [&] { return bits(builder.CreateIsNeg(maskWhere(flags))); };
  BasicBlock *failed = program.newBlock();
  BasicBlock *passed = program.newBlock();
  builder.CreateCondBr(flags->getType()->isVectorTy() ? builder.CreateIsNotNull(failing()) : flags,
                       failed, passed,
                       MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(failed);
  Value *lane = builder.CreateBinaryIntrinsic(Intrinsic::cttz, failing(), builder.getTrue());
  auto own = [&](Value *value) {
    return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, lane) : value;
  };
  fields = {own(fields.argument), builder.CreateSExt(own(fields.index), builder.getInt64Ty())};
  fields = withElement(builder, op, fields, own(get(map->getRegion(0).getArgument(0))));
  program.reportFault(op, fields.argument, fields.index);
  builder.CreateRetVoid();
  builder.SetInsertPoint(passed);
}

} // namespace nereid::cpu
