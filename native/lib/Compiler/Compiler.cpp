#include "Compiler/Compiler.h"

#include "Backend/Backend.h"
#include "Cpu/Cpu.h"
#include "Gpu/Lower/Entry.h"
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
  Compilation(Request request, Backend backend, bool isFrugal)
      : request(std::move(request)), backend(std::move(backend)), text(this->request.source),
        isFrugal(isFrugal) {}

  Error runThrough(Stage last) {
    for (Stage stage : {Stage::Ttir, Stage::Ttgir, Stage::Llir})
      if (stage <= last)
        if (Error error = run(stage))
          return error;
    return Error::success();
  }

  /// The passes can only estimate the shared memory that the code needs beside its buffers.
  bool lacksSharedMemory() const {
    return !backend.isHost() && artefact.sharedBytes != 0 &&
           artefact.sharedBytes > gpu::attribute::number(kernel, gpu::attribute::sharedBytes);
  }
  unsigned stages() const { return gpu::stagesOf(kernel); }

  std::string print(Stage stage) {
    if (stage == Stage::Asm)
      return backend.generate(*module, llvm::CodeGenFileType::AssemblyFile);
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
    return mlir::failed(stage == Stage::Ttir ? text.parse() : schedule()) ? text.takeError()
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

  mlir::LogicalResult schedule() {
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
    if (backend.isHost())
      return mlir::success();
    if (failed(gpu::applyRequest(kernel, request)))
      return mlir::failure();
    if (isFrugal)
      gpu::attribute::mark(kernel, gpu::attribute::frugal);
    auto passes = gpu::passesFor(request);
    if (!passes)
      return kernel.emitError() << toString(passes.takeError());
    return gpu::runPasses(text.module(), *passes, /*verifiesEach=*/false);
  }

  std::unique_ptr<llvm::Module> emit() {
    return backend.isHost() ? cpu::emit(kernel, request, processorOf(backend), context, artefact)
                            : gpu::lower(kernel, context, artefact, helpers);
  }

  Error compileHelpers() {
    for (llvm::StringRef name : helpers) {
      std::string helper;
      llvm::raw_string_ostream stream(helper);
      text.module().lookupSymbol(name)->print(stream, mlir::OpPrintingFlags().useLocalScope());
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
  bool isFrugal;
  tt::FuncOp kernel;
  llvm::SmallVector<llvm::StringRef> helpers;
  Artefact artefact;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
};

template <typename Result>
Expected<Result> withCompilation(const Request &request, Stage last,
                                 llvm::function_ref<Expected<Result>(Compilation &)> use) {
  bool isFrugal = false;
  for (Request attempt = request;;) {
    Expected<Backend> backend = Backend::forTarget(request.target);
    if (!backend)
      return backend.takeError();
    if (request.simulated && backend->isHost())
      return llvm::createStringError("the simulator runs GPU targets, not " + request.target);
    Compilation compilation(attempt, std::move(*backend), isFrugal);
    Error error = compilation.runThrough(last);
    if (!error)
      return use(compilation);
    if (!compilation.lacksSharedMemory())
      return error;
    if (request.stages == 0 && compilation.stages() > (isFrugal ? 1 : 2))
      attempt.stages = compilation.stages() - 1;
    else if (std::exchange(isFrugal, true))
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
