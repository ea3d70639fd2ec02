#include "Backend/Pipeline.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace nereid {

constexpr StringLiteral gpuPasses =
    "always-inline,globaldce,"
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm),early-cse,"
    "instcombine<no-verify-fixpoint>,simplifycfg,adce,infer-alignment)";

/// InstCombine looks at every branch on a value for each use of it, and the thread's number has
/// many of both. The code generator does most of its work again.
constexpr StringLiteral longGpuPasses =
    "always-inline,globaldce,function(sroa,instsimplify,simplifycfg,adce)";
constexpr size_t mostCombinedBlocks = 6000;

constexpr StringLiteral hostPasses = "function(early-cse,simplifycfg,loop-mssa(licm),adce)";

static StringRef passesFor(const Module &module) {
  if (module.getTargetTriple().isX86())
    return hostPasses;
  bool isLong = any_of(module, [](const Function &f) { return f.size() > mostCombinedBlocks; });
  return isLong && module.getTargetTriple().isNVPTX() ? longGpuPasses : gpuPasses;
}

Error runPipeline(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraphs;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraphs, modules);

  ModulePassManager passes;
  // For NVIDIA, this answers the questions that libdevice asks about the chip.
  builder.invokePipelineStartEPCallbacks(passes, OptimizationLevel::O2);
  if (Error error = builder.parsePassPipeline(passes, passesFor(module)))
    return error;
  // Tells the runtime which hidden arguments and registers the kernel can do without.
  if (machine.getTargetTriple().isAMDGCN())
    cantFail(builder.parsePassPipeline(passes, "amdgpu-attributor"));
  passes.run(module, modules);
  return Error::success();
}

} // namespace nereid
