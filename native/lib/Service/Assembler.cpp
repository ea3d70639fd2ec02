#include "Service/Assembler.h"

#include "Compiler/Compiler.h"
#include "Service/Failure.h"
#include "Service/Service.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

namespace nereid::service {
namespace {

struct TemporaryFile {
  explicit TemporaryFile(llvm::StringRef suffix) {
    if (std::error_code error = llvm::sys::fs::createTemporaryFile("nereid", suffix, path))
      fail(Failure::Compile, "cannot create a temporary file: ", error.message());
    remover.setFile(path);
  }

  std::string read() const {
    auto contents = llvm::MemoryBuffer::getFile(path);
    return contents ? (*contents)->getBuffer().str() : "";
  }

  llvm::SmallString<64> path;
  llvm::FileRemover remover;
};

struct ToolResult {
  std::string output;
  std::string log;
};

/// Runs `tool option... -o OUTPUT INPUT`.
ToolResult runTool(const char *tool, std::vector<llvm::StringRef> options,
                   const std::string &code) {
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(tool);
  if (!program)
    fail(Failure::Compile, "a binary for this target needs ", tool, ", which is not on the PATH");
  TemporaryFile input("in"), output("out"), log("log");
  if (std::error_code error = llvm::sys::writeFileWithEncoding(input.path, code))
    fail(Failure::Compile, "cannot write a temporary file: ", error.message());
  options.insert(options.begin(), tool);
  options.insert(options.end(), {"-o", output.path, input.path});
  std::string problem;
  if (llvm::sys::ExecuteAndWait(*program, options, std::nullopt,
                                {llvm::StringRef(), log.path.str(), log.path.str()},
                                /*SecondsToWait=*/0, /*MemoryLimit=*/0, &problem) != 0)
    fail(Failure::Compile, tool, " failed: ", problem, log.read());
  return {output.read(), log.read()};
}

bool isPtx(const Artefact &artefact) {
  return !artefact.simulated && artefact.target.starts_with("sm_");
}

bool isAmd(const Artefact &artefact) {
  return !artefact.simulated && artefact.target.starts_with("gfx");
}

ToolResult runPtxas(const Artefact &artefact) {
  return runTool("ptxas", {"-v", "-lineinfo", "-arch", artefact.target}, artefact.code);
}

unsigned numberIn(llvm::StringRef log, const char *pattern) {
  llvm::SmallVector<llvm::StringRef, 2> groups;
  unsigned number = 0;
  if (llvm::Regex(pattern).match(log, &groups))
    groups[1].getAsInteger(10, number);
  return number;
}

} // namespace

std::string assemble(const Artefact &artefact) {
  if (isPtx(artefact))
    return runPtxas(artefact).output;
  if (isAmd(artefact))
    return runTool("ld.lld", {"-shared", "--no-undefined"}, artefact.code).output;
  return artefact.code;
}

std::vector<std::string> remarksIn(std::string_view log) {
  std::vector<std::string> remarks;
  for (llvm::StringRef line : llvm::split(log, '\n'))
    if (line.contains("warning") || line.contains("Performance Loss"))
      remarks.push_back(line.split(": ").second.trim().str());
  return remarks;
}

std::optional<ThreadUsage> estimateUsage(const Request &request, const Artefact &artefact) {
  if (isAmd(artefact)) {
    std::string assembly = print(request, Stage::Asm);
    return ThreadUsage{numberIn(assembly, "\\.vgpr_count: +([0-9]+)"),
                       numberIn(assembly, "\\.private_segment_fixed_size: +([0-9]+)")};
  }
  if (!isPtx(artefact) || !llvm::sys::findProgramByName("ptxas"))
    return std::nullopt;
  std::string log = runPtxas(artefact).log;
  return ThreadUsage{numberIn(log, "Used ([0-9]+) registers"),
                     numberIn(log, "([0-9]+) bytes stack frame"), remarksIn(log)};
}

} // namespace nereid::service
