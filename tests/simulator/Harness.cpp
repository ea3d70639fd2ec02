#include "Harness.h"

#include "Artefact/LaunchBlock.h"
#include "Simulator/Simulator.h"
#include "Simulator/Translate.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

namespace nereid::sim {
namespace {

constexpr unsigned mapSlot = 16;

constexpr const char *frame = R"(
@shared = external addrspace(3) global [0 x i8], align 1024
define {0} void @kernel(ptr %block) !dbg !3 {{
  %tid = call i32 @{1}()
  %first = icmp eq i32 %tid, 0
  %dataSlot = getelementptr i64, ptr %block, i32 {2}
  %data = load ptr addrspace(1), ptr %dataSlot
  %fileSlot = getelementptr i64, ptr %block, i32 {3}
  %file = load ptr addrspace(1), ptr %fileSlot
  %map = getelementptr i64, ptr %block, i32 {4}
  {5}
  ret void
}
!llvm.dbg.cu = !{{!1}
!llvm.module.flags = !{{!0}
!0 = !{{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Java, file: !2)
!2 = !DIFile(filename: "Trial.java", directory: "")
!3 = distinct !DISubprogram(name: "kernel", file: !2, unit: !1, spFlags: DISPFlagDefinition)
)";

} // namespace

Trial &Trial::ir(const std::string &text) {
  body += formatv("{0}, !dbg !DILocation(line: {1}, scope: !3)\n", text, ++lines);
  return *this;
}

Trial &Trial::ptx(const std::string &text, const std::string &condition) {
  return ir("call void asm sideeffect \".reg .b32 tid, first, zero; .reg .b64 data, file, map; "
            "mov.b32 tid, $0; mov.b32 first, $1; mov.b32 zero, 0; mov.b64 data, $2; "
            "mov.b64 file, $3; mov.b64 map, $4; " +
            std::string(condition.empty() ? "" : "@$5 ") + text +
            ";\", \"r,b,l,l,l,b\"(i32 %tid, i1 %first, ptr addrspace(1) %data, "
            "ptr addrspace(1) %file, ptr %map, i1 " +
            (condition.empty() ? "true" : condition) + ")");
}

std::string Trial::run() {
  using namespace launch_block;
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto context = std::make_unique<LLVMContext>();
  SMDiagnostic problem;
  std::string text = formatv(frame, isAmd ? "amdgpu_kernel" : "ptx_kernel",
                             isAmd ? "llvm.amdgcn.workitem.id.x" : "llvm.nvvm.read.ptx.sreg.tid.x",
                             valueSlot(0), valueSlot(1), mapSlot, body);
  std::unique_ptr<Module> module = parseAssemblyString(text, problem, *context);
  if (!module)
    report_fatal_error(problem.getMessage() + " in " + problem.getLineContents());

  Artefact artefact{.threads = threads, .sharedBytes = sharedBytes, .clusterBlocks = blocks};
  artefact.signature.parameters.assign(3, {.isPointer = true});
  if (Error error = translate(*module, artefact, listing))
    return toString(std::move(error));
  if (verifyModule(*module, &errs()))
    report_fatal_error("the translation is no valid module");

  auto jit = cantFail(orc::LLJITBuilder().create());
  for (const HostSymbol &symbol : hostSymbols())
    cantFail(jit->getMainJITDylib().define(orc::absoluteSymbols(
        {{jit->mangleAndIntern(symbol.name),
          {orc::ExecutorAddr::fromPtr(symbol.address), JITSymbolFlags::Exported}}})));
  cantFail(jit->addIRModule({std::move(module), std::move(context)}));

  alignas(64) std::array<uint64_t, mapSlot + TensorMap::encodedBytes / 8> block{};
  for (auto [index, buffer] : {std::pair{0, &data}, {1, &file}}) {
    block[valueSlot(index)] = reinterpret_cast<uint64_t>(buffer->data());
    block[lengthSlot(index)] = buffer->size() * sizeof(uint32_t);
  }
  if (std::optional<TensorMap> placed = map) {
    placed->address += block[valueSlot(0)];
    block[valueSlot(2)] = placed->address;
    block[lengthSlot(2)] = ownsMapStart ? 1 : 0;
    if (Error error = encodeTensorMap(*placed, &block[mapSlot]))
      return toString(std::move(error));
  }
  void *entry = cantFail(jit->lookup(artefact.entry)).toPtr<void *>();
  return toString(runCluster(entry, artefact, block.data(), {programX}));
}

} // namespace nereid::sim
