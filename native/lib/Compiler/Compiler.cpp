#include "Compiler/Compiler.h"

#include "Backend/Backend.h"
#include "Cpu/Cpu.h"
#include "Gpu/Emit/Entry.h"
#include "Gpu/Passes/Passes.h"
#include "Prepare/KernelText.h"
#include "Prepare/Prepare.h"
#include "Simulator/Translate.h"

#include <llvm/Transforms/Utils/Cloning.h>

using llvm::Error;
using llvm::Expected;

namespace nereid {
namespace {

/// LLVM takes minutes to allocate the registers of much more.
constexpr unsigned mostAmdInstructions = 30000;

cpu::Processor processorOf(const Backend &backend) {
  unsigned vectorBytes = backend.hasFeature("avx2") ? 32 : 16;
  return {backend.hasFeature("avx512bw") ? 64 : vectorBytes, backend.hasFeature("f16c")};
}

/// One kernel on its way through the stages, each of which needs the one before.
class Compilation {
public:
  Compilation(Request request, Backend backend)
      : request(std::move(request)), backend(std::move(backend)), text(this->request.source) {}

  Error runThrough(Stage last) {
    for (Stage stage : {Stage::Ttir, Stage::Ttgir, Stage::Llir})
      if (stage <= last)
        if (Error error = run(stage))
          return error;
    return Error::success();
  }

  /// The stages to try after a failure, or 0. The plan can only estimate the shared memory that
  /// the code needs beside its rings.
  unsigned fewerStages() const {
    return gpuPlan && gpuPlan->stages > 1 && artefact.sharedBytes > gpuPlan->target.sharedBytes
               ? gpuPlan->stages - 1
               : 0;
  }

  std::string print(Stage stage) {
    if (stage == Stage::Asm)
      return backend.generate(*module, llvm::CodeGenFileType::AssemblyFile);
    if (stage == Stage::Ttgir && gpuPlan)
      gpu::annotate(*gpuPlan);
    if (stage != Stage::Llir)
      return text.print();
    std::string printed;
    llvm::raw_string_ostream(printed) << *module;
    return printed;
  }

  Expected<Artefact> finish() {
    using enum llvm::CodeGenFileType;
    if (!request.simulated) {
      artefact.code = backend.generate(*module, backend.isNvidia() ? AssemblyFile : ObjectFile);
    } else if (Error error = sim::translate(*module, artefact, ptxToSimulate())) {
      return error;
    } else {
      artefact.code = Backend::forSimulator().generate(*module, ObjectFile);
    }
    if (Error error = compileHelpers())
      return error;
    return std::move(artefact);
  }

private:
  std::string ptxToSimulate() const {
    // The code generator changes the module that it is given.
    return backend.isNvidia()
               ? backend.generate(*llvm::CloneModule(*module), llvm::CodeGenFileType::AssemblyFile)
               : "";
  }

  Error run(Stage stage) {
    if (stage == Stage::Llir) {
      module = emit();
      if (!module)
        return text.takeError();
      if (Error error = backend.optimise(*module))
        return error;
      return admitCodeSize();
    }
    return mlir::failed(stage == Stage::Ttir ? text.parse() : plan()) ? text.takeError()
                                                                      : Error::success();
  }

  Error admitCodeSize() {
    unsigned count = module->getInstructionCount();
    if (backend.isHost() || backend.isNvidia() || request.simulated || count <= mostAmdInstructions)
      return Error::success();
    kernel.emitError() << "a thread's code has " << count << " instructions; the limit on "
                       << request.target << " is " << mostAmdInstructions
                       << ", so use smaller tiles or more warps";
    return text.takeError();
  }

  mlir::LogicalResult admitAssembly() {
    mlir::WalkResult walk = kernel.walk([&](tt::InlineAsmOp op) -> mlir::WalkResult {
      if (!backend.isNvidia())
        return op.emitError()
               << "inline assembly is PTX, which runs only on NVIDIA targets, not on "
               << request.target;
      if (std::string name = op.getUnsafeInstruction(); request.checked && !name.empty())
        return op.emitError() << "'" << name << "' in inline assembly may touch memory, with no "
                              << "bounds to check; use unchecked() or --unchecked";
      return mlir::success();
    });
    return mlir::failure(walk.wasInterrupted());
  }

  mlir::LogicalResult plan() {
    kernel = text.kernel();
    if (!kernel)
      return mlir::failure();
    artefact.notes = notePromotions(kernel);
    if (failed(prepare(kernel)) || failed(admitAssembly()))
      return mlir::failure();
    artefact.signature = signatureOf(kernel);
    artefact.target = request.target;
    if (!request.variant)
      request.variant = hintedVariant(artefact.signature);
    else if (request.variant->arguments.empty())
      request.variant->arguments = hintedVariant(artefact.signature).arguments;
    // Code for the host tests each tile as a whole, which costs it next to nothing.
    if (backend.isHost())
      request.variant->proven.clear();
    if (failed(specialise(kernel, *request.variant, request.checked)))
      return mlir::failure();
    if (!backend.isHost())
      gpuPlan = gpu::planKernel(kernel, request);
    return mlir::success(backend.isHost() || gpuPlan);
  }

  std::unique_ptr<llvm::Module> emit() {
    return gpuPlan ? gpu::emit(*gpuPlan, context, artefact)
                   : cpu::emit(kernel, request, processorOf(backend), context, artefact);
  }

  Error compileHelpers() {
    for (const std::string &helper : gpuPlan ? gpuPlan->helpers : std::vector<std::string>()) {
      // The compiler wrote their masks. The host proves nothing of their launches.
      Expected<Artefact> compiled = compile({.source = {.text = helper, .fileName = "repack"},
                                             .target = request.target,
                                             .simulated = request.simulated,
                                             .checked = false,
                                             .variant = Variant()});
      if (!compiled)
        return compiled.takeError();
      artefact.helpers.push_back(std::move(*compiled));
    }
    return Error::success();
  }

  Request request;
  Backend backend;
  KernelText text;
  tt::FuncOp kernel;
  std::unique_ptr<gpu::Plan> gpuPlan;
  Artefact artefact;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
};

template <typename Result>
Expected<Result> withCompilation(const Request &request, Stage last,
                                 llvm::function_ref<Expected<Result>(Compilation &)> use) {
  for (Request attempt = request;;) {
    Expected<Backend> backend = Backend::forTarget(request.target);
    if (!backend)
      return backend.takeError();
    if (request.simulated && backend->isHost())
      return llvm::createStringError("the simulator runs GPU targets, not " + request.target);
    Compilation compilation(attempt, std::move(*backend));
    Error error = compilation.runThrough(last);
    if (!error)
      return use(compilation);
    attempt.stages = compilation.fewerStages();
    if (request.stages != 0 || attempt.stages == 0)
      return error;
    consumeError(std::move(error));
  }
}

} // namespace

Expected<Signature> inspect(const Source &source) {
  KernelText text(source);
  tt::FuncOp kernel = succeeded(text.parse()) ? text.kernel() : nullptr;
  if (!kernel || failed(prepare(kernel)))
    return text.takeError();
  return signatureOf(kernel);
}

Expected<Artefact> compile(const Request &request) {
  return withCompilation<Artefact>(request, Stage::Llir,
                                   [](Compilation &compilation) { return compilation.finish(); });
}

Expected<std::string> printStage(const Request &request, Stage stage) {
  return withCompilation<std::string>(
      request, stage, [&](Compilation &compilation) { return compilation.print(stage); });
}

} // namespace nereid
