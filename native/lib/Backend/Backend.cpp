#include "Backend/Backend.h"

#include "Backend/Libdevice.h"
#include "Backend/NvidiaFaults.h"
#include "Backend/Pipeline.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <mutex>

using namespace llvm;

namespace nereid {
namespace {

constexpr StringLiteral hostTriple = "x86_64-unknown-linux-gnu";

/// With the oldest PTX that has all that Nereid emits for each, so that old drivers can read it.
constexpr auto nvidiaTargets = std::to_array<std::pair<StringLiteral, StringLiteral>>({
    {"sm_61", "+ptx64"},
    {"sm_62", "+ptx64"},
    {"sm_70", "+ptx74"},
    {"sm_72", "+ptx74"},
    {"sm_75", "+ptx74"},
    {"sm_80", "+ptx74"},
    {"sm_86", "+ptx74"},
    {"sm_87", "+ptx74"},
    {"sm_89", "+ptx84"},
    {"sm_90", "+ptx84"},
    {"sm_90a", "+ptx84"},
    {"sm_100", "+ptx86"},
    {"sm_120", "+ptx87"},
});

constexpr auto hostLevels = std::to_array<StringLiteral>({"x86-64-v2", "x86-64-v3", "x86-64-v4"});

constexpr unsigned longKernelInstructions = 20000;
constexpr size_t longKernelBlocks = 2000;

void registerTargets() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  // Addresses in shared memory then take one register. There is no other way to ask for it.
  cl::getRegisteredOptions()["nvptx-short-ptr"]->addOccurrence(0, "", "true");
  // Below this many blocks, CodeGenPrepare starts over after each change, which is quadratic.
  cl::getRegisteredOptions()["cgpp-huge-func"]->addOccurrence(0, "", "200");
}

/// Moves between the registers of a running `wgmma` would make the assembler wait for it.
bool isLongWithoutGroupProducts(const Function &function) {
  return function.size() > longKernelBlocks &&
         none_of(instructions(function), [](const Instruction &instruction) {
           const auto *call = dyn_cast<CallInst>(&instruction);
           return call != nullptr && call->isInlineAsm() &&
                  StringRef(cast<InlineAsm>(call->getCalledOperand())->getAsmString())
                      .contains("wgmma");
         });
}

/// Leaves passes out whose time grows faster than a long kernel does. NVIDIA's assembler does their
/// work again anyway.
void limitQuadraticPasses(const Module &module) {
  const Triple &triple = module.getTargetTriple();
  bool onHost = triple.isX86() && module.getInstructionCount() > longKernelInstructions;
  bool onNvidia = triple.isNVPTX() && any_of(module, isLongWithoutGroupProducts);
  for (auto [name, value, limits] : {std::tuple("disable-lsr", "true", onHost),
                                     {"grow-region-complexity-budget", "200", onHost},
                                     {"disable-cgp", "true", onHost || onNvidia},
                                     {"disable-machine-cse", "true", onNvidia},
                                     {"join-liveintervals", "false", onNvidia}}) {
    cl::Option *option = cl::getRegisteredOptions()[name];
    option->reset();
    if (limits)
      option->addOccurrence(0, "", value);
  }
}

std::string hostFeatures() {
  SubtargetFeatures features;
  for (const auto &[name, isPresent] : sys::getHostCPUFeatures())
    features.AddFeature(name, isPresent);
  return features.getString();
}

} // namespace

Backend::Backend(StringRef triple, StringRef processor, StringRef features, CodeGenOptLevel level) {
  static std::once_flag registered;
  std::call_once(registered, registerTargets);
  std::string error;
  TargetOptions options;
  options.MCOptions.AsmVerbose = false;
  machine.reset(TargetRegistry::lookupTarget(triple, error)
                    ->createTargetMachine(Triple(triple), processor, features, options, Reloc::PIC_,
                                          CodeModel::Small, level));
}

Backend::Backend(Backend &&other) noexcept = default;
Backend::~Backend() = default;

Expected<Backend> Backend::forTarget(StringRef name) {
  for (auto [target, version] : nvidiaTargets)
    if (name == target)
      return Backend("nvptx64-nvidia-cuda", name, version, CodeGenOptLevel::Default);
  if (name == "gfx942")
    return Backend("amdgcn-amd-amdhsa", name, "", CodeGenOptLevel::Default);
  if (name == "cpu")
    return Backend(hostTriple, sys::getHostCPUName(), hostFeatures(), CodeGenOptLevel::Less);
  if (is_contained(hostLevels, name))
    return Backend(hostTriple, name, "", CodeGenOptLevel::Less);
  return createStringError("unknown target '" + name + "'; there are " +
                           join(make_first_range(nvidiaTargets), ", ") + ", gfx942, cpu, " +
                           join(hostLevels, ", "));
}

Backend Backend::forSimulator() {
  return {hostTriple, sys::getHostCPUName(), hostFeatures(), CodeGenOptLevel::None};
}

bool Backend::isNvidia() const { return machine->getTargetTriple().isNVPTX(); }

bool Backend::isHost() const { return machine->getTargetTriple().isX86(); }

bool Backend::hasFeature(StringRef feature) const {
  return machine->getMCSubtargetInfo()->checkFeatures(("+" + feature).str());
}

Error Backend::optimise(Module &module) const {
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  std::string complaint;
  if (raw_string_ostream stream(complaint); verifyModule(module, &stream))
    return createStringError("internal error: invalid LLVM IR: " + complaint.substr(0, 2000));
  if (Error error = linkLibdevice(module))
    return error;
  return runPipeline(module, *machine);
}

std::string Backend::generate(Module &module, CodeGenFileType kind) const {
  if (isNvidia()) {
    forbidMissingInstructions(*machine, module);
    hideComparedBytes(module);
  }
  limitQuadraticPasses(module);
  SmallString<0> code;
  {
    raw_svector_ostream stream(code);
    legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, stream, nullptr, kind);
    passes.run(module);
  }
  return isNvidia() ? avoidShortNegations(code) : std::string(code);
}

} // namespace nereid
