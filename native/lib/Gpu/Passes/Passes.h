#pragma once

// The passes that decide how a kernel runs on a GPU. Each reads only the IR, and writes its
// decision there: as operations of the `sched` dialect, or as the attributes in `Attributes.h`.

#include "Artefact/Request.h"
#include "Gpu/Schedule/Schedule.h"

#include <llvm/Support/Error.h>
#include <mlir/Pass/PassManager.h>

namespace nereid::gpu {

/// Writes a request onto a prepared kernel. A failure has reported an error.
mlir::LogicalResult applyRequest(tt::FuncOp kernel, const Request &request);

/// In the order in which they run.
llvm::SmallVector<llvm::StringRef> passNames();
/// Those that run for a request. An experimental pass has yet to prove itself on a card, so it runs
/// only if the request names it. Any other name there is an error.
llvm::Expected<llvm::SmallVector<llvm::StringRef>> passesFor(const Request &request);
/// Runs the named passes on the module's kernel. With `verifiesEach`, checks the IR after each.
mlir::LogicalResult runPasses(mlir::ModuleOp module, llvm::ArrayRef<llvm::StringRef> names,
                              bool verifiesEach);

// Each file of this folder says what its pass does.
void legaliseTiles(const Schedule &schedule);
void flushExponentials(const Schedule &schedule);
void chooseWarps(const Schedule &schedule);
void selectMma(const Schedule &schedule);
void placePolls(const Schedule &schedule);
void selectCopies(const Schedule &schedule);
void markStores(const Schedule &schedule);
void markSkews(const Schedule &schedule);
void specialiseWarps(const Schedule &schedule);
void multicastTiles(const Schedule &schedule);
void markSpins(const Schedule &schedule);
void pipelineCopies(const Schedule &schedule);
void assignLayouts(const Schedule &schedule);
void cacheRereads(const Schedule &schedule);
void insertBarriers(const Schedule &schedule);
void selectAccesses(const Schedule &schedule);
void hoistConversions(const Schedule &schedule);
void orderStores(const Schedule &schedule);
void sinkMultiplications(const Schedule &schedule);
void pinLoads(const Schedule &schedule);
void pipelineLoads(const Schedule &schedule);
void overlapProducts(const Schedule &schedule);
void stageOperands(const Schedule &schedule);
void placeWaits(const Schedule &schedule);
void insertConversions(const Schedule &schedule);
void allocateShared(const Schedule &schedule);
void overlapStores(const Schedule &schedule);
void limitRegisters(const Schedule &schedule);
void hoistLocates(const Schedule &schedule);
void prefetchFirstTrips(const Schedule &schedule);
void splitPrograms(const Schedule &schedule);

} // namespace nereid::gpu
