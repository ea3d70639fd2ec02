// Runs the compiler's steps and passes on IR text, for its tests and its developers.

#include "Gpu/Passes/Passes.h"
#include "Prepare/KernelText.h"
#include "Prepare/Prepare.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/MemoryBuffer.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

namespace cl = llvm::cl;
using namespace nereid;

namespace {

struct Options {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> input{cl::Positional, cl::desc("<file>"), cl::init("-"), cl::cat(category)};
  cl::opt<std::string> kernel{"kernel", cl::desc("The kernel's name"), cl::cat(category)};
  cl::opt<std::string> through{"through", cl::desc("Go as far as this step or pass"),
                               cl::value_desc("step"), cl::cat(category)};
  cl::opt<std::string> target{"target", cl::desc("Prepare, and run the passes for this GPU"),
                              cl::cat(category)};
  cl::opt<unsigned> warps{"warps", cl::desc("For --target"), cl::init(4), cl::cat(category)};
  cl::opt<unsigned> stages{"stages", cl::desc("For --target"), cl::cat(category)};
  cl::opt<unsigned> sharedBytes{"shared-bytes", cl::desc("For --target"), cl::cat(category)};
  cl::opt<std::string> experiments{"experiments", cl::desc("For --target"), cl::cat(category)};
  cl::opt<bool> scheduled{"scheduled", cl::desc("Read IR that the GPU passes have printed"),
                          cl::cat(category)};
  cl::list<std::string> passes{"pass", cl::desc("Run this pass on such IR"), cl::CommaSeparated,
                               cl::cat(category)};
  cl::opt<bool> prepare{"prepare", cl::desc("Run every step"), cl::cat(category)};
  cl::opt<bool> signature{"signature", cl::desc("Prepare, and print the signature"),
                          cl::cat(category)};
  cl::opt<bool> split{"split", cl::desc("Take each part between '// -----' lines by itself"),
                      cl::cat(category)};
};

void printSignature(const Signature &signature) {
  llvm::outs() << signature.name << '\n';
  for (auto [index, p] : llvm::enumerate(signature.parameters))
    llvm::outs() << index << " '" << p.name << "'" << (p.mayRead ? " reads" : "")
                 << (p.mayWrite ? " writes" : "") << (p.useful.isOne ? " stride" : "")
                 << " useful=" << p.useful.divisor << " hinted=" << p.hinted.divisor << '\n';
}

mlir::LogicalResult schedule(tt::FuncOp kernel, const Options &options) {
  Request request{.target = options.target,
                  .warps = options.warps,
                  .stages = options.stages,
                  .sharedBytesLimit = options.sharedBytes,
                  .experiments = options.experiments,
                  .variant = hintedVariant(signatureOf(kernel))};
  llvm::SmallVector<llvm::StringRef> passes = llvm::ExitOnError()(gpu::passesFor(request));
  if (const auto *last = llvm::find(passes, options.through); last != passes.end())
    passes.truncate(last - passes.begin() + 1);
  return mlir::success(
      succeeded(specialise(kernel, *request.variant, request.checked)) &&
      succeeded(gpu::applyRequest(kernel, request)) &&
      succeeded(gpu::runPasses(kernel->getParentOfType<mlir::ModuleOp>(), passes, true)));
}

mlir::LogicalResult processScheduled(llvm::StringRef text, const Options &options) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registry.insert<sched::SchedDialect>();
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  auto module = mlir::parseSourceString<mlir::ModuleOp>(text, &context, options.input);
  llvm::SmallVector<llvm::StringRef> passes(options.passes.begin(), options.passes.end());
  if (!module || failed(gpu::runPasses(*module, passes, true)))
    return mlir::failure();
  module->print(llvm::outs());
  return mlir::success();
}

mlir::LogicalResult process(KernelText &text, const Options &options) {
  if (failed(text.parse()))
    return mlir::failure();
  if (options.prepare || options.signature || !options.through.empty() || !options.target.empty()) {
    tt::FuncOp kernel = text.kernel();
    if (!kernel)
      return mlir::failure();
    for (const PrepareStep &step : prepareSteps()) {
      if (failed(step.run(kernel)) || failed(verify(text.module())))
        return mlir::failure();
      if (step.name == options.through)
        break;
    }
    if (!options.target.empty() && failed(schedule(kernel, options)))
      return mlir::failure();
    if (options.signature) {
      printSignature(signatureOf(kernel));
      return mlir::success();
    }
  }
  llvm::outs() << text.print();
  return mlir::success();
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM initialised(argc, argv);
  Options options;
  llvm::SmallVector<llvm::StringRef> steps;
  for (const PrepareStep &step : prepareSteps())
    steps.push_back(step.name);
  std::string overview = "Reads Triton IR and prints it. The steps are:\n" +
                         llvm::join(steps, " ") + "\nThe GPU passes are:\n" +
                         llvm::join(gpu::passNames(), " ");
  cl::HideUnrelatedOptions(options.category);
  mlir::registerAsmPrinterCLOptions();
  cl::ParseCommandLineOptions(argc, argv, overview);
  if (!options.target.empty())
    steps = gpu::passNames();
  if (!options.through.empty() && !llvm::is_contained(steps, options.through)) {
    llvm::errs() << "there is no step '" << options.through << "'\n";
    return 2;
  }
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(options.input);
  if (!file) {
    llvm::errs() << options.input << ": " << file.getError().message() << '\n';
    return 1;
  }

  llvm::SmallVector<llvm::StringRef> parts;
  (*file)->getBuffer().split(parts, "\n// -----\n", options.split ? -1 : 0);
  // Blank lines stand for the parts before, so that errors give lines of the whole file.
  std::string padding;
  int status = 0;
  for (llvm::StringRef part : parts) {
    if (part.data() != parts.front().data())
      llvm::outs() << "\n// -----\n";
    KernelText text({padding + part.str(), options.input, options.kernel});
    if (options.scheduled || !options.passes.empty()) {
      status |= failed(processScheduled(padding + part.str(), options)) ? 1 : 0;
    } else if (failed(process(text, options))) {
      llvm::outs().flush();
      llvm::errs() << toString(text.takeError()) << '\n';
      status = 1;
    }
    padding.append(part.count('\n') + 2, '\n');
  }
  return status;
}
