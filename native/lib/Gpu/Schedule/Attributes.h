#pragma once

// The decisions that the passes write onto a kernel's operations.

#include "Dialect/Sched.h"
#include "Layout/LinearMap.h"
#include "Layout/SharedMemory.h"

#include <optional>

namespace nereid::gpu::attribute {

// On the kernel. The request sets these.
constexpr llvm::StringLiteral target = "sched.target";
constexpr llvm::StringLiteral warps = "sched.warps";
constexpr llvm::StringLiteral checked = "sched.checked";
constexpr llvm::StringLiteral sharedBytes = "sched.shared_bytes";
/// The slots that each ring is to have. Without it, the passes choose.
constexpr llvm::StringLiteral stages = "sched.stages";
/// Shared memory has run short, so only a product's own operands go there, with no gaps.
constexpr llvm::StringLiteral frugal = "sched.frugal";
constexpr llvm::StringLiteral cyclesBetweenPolls = "sched.cycles_between_polls";
/// On an argument: it may share memory with another that has this mark.
constexpr llvm::StringLiteral overlaps = "sched.overlaps";

// On the kernel.
/// Every tile that lives in registers has its layout.
constexpr llvm::StringLiteral laidOut = "sched.laid_out";
/// Its blocks loop over programs.
constexpr llvm::StringLiteral persistent = "sched.persistent";
/// Those blocks run in clusters of two.
constexpr llvm::StringLiteral paired = "sched.paired";
/// The assembler has to leave a processor registers for so many blocks.
constexpr llvm::StringLiteral residentBlocks = "sched.resident_blocks";
/// What each of the producer's threads gets because the consumers can do without it.
constexpr llvm::StringLiteral spareRegisters = "sched.spare_registers";
/// The bytes of shared memory that it needs.
constexpr llvm::StringLiteral sharedUsed = "sched.shared_used";
/// The arguments that a program reads in one loop and again in a later one.
constexpr llvm::StringLiteral rereads = "sched.rereads";

/// On a ring: it tells every warp of a persistent block which program the producer has drawn.
constexpr llvm::StringLiteral drawnPrograms = "sched.drawn_programs";
/// On a ring: every thread of the producer publishes a slot, and not just the first.
constexpr llvm::StringLiteral allPublish = "sched.all_publish";

// On loops and branches.
/// The estimated cycles of a trip, if the loop has to poll.
constexpr llvm::StringLiteral tripCycles = "sched.trip_cycles";
/// Both the producer and the consumers run the loop.
constexpr llvm::StringLiteral joint = "sched.joint";
/// The first thread alone runs the loop.
constexpr llvm::StringLiteral spins = "sched.spins";
/// A free word of shared memory, for threads that learn of a poll through one. Roles have one
/// for all their loops.
constexpr llvm::StringLiteral pollWord = "sched.poll_word";
/// The loop is not to be unrolled.
constexpr llvm::StringLiteral rolled = "sched.rolled";
/// The branch fills a table for the coming trips; see `Lookahead::tabulate`.
constexpr llvm::StringLiteral renewsTable = "sched.renews_table";
/// The branch is known to be skipped in the trips that `sched.foresee` calls plain.
constexpr llvm::StringLiteral exceptional = "sched.exceptional";
/// The branch is rarely taken.
constexpr llvm::StringLiteral unlikely = "sched.unlikely";

// On accesses.
/// The index bits that one instruction covers, in memory order.
constexpr llvm::StringLiteral vector = "sched.vector";
/// The index bits along which the lanes of a load share one read.
constexpr llvm::StringLiteral repeats = "sched.repeats";
/// Of the threads that hold copies, one loads and tells the others.
constexpr llvm::StringLiteral readByOne = "sched.read_by_one";
/// It is to move aligned words, and shift them in registers.
constexpr llvm::StringLiteral skewed = "sched.skewed";
/// The store is to go in slabs along this axis, in threads that move this many bytes.
constexpr llvm::StringLiteral slabAxis = "sched.slab_axis";
constexpr llvm::StringLiteral slabChunk = "sched.slab_chunk";
/// The copy engine is to take those slabs.
constexpr llvm::StringLiteral slabsByEngine = "sched.slabs_by_engine";
/// The load starts where it stands, and the assembler may not put it off. Also on `sched.locate`.
constexpr llvm::StringLiteral pinned = "sched.pinned";
/// The pin of the next load holds this one too.
constexpr llvm::StringLiteral sharesPin = "sched.shares_pin";
/// One test covers the bounds of all of a thread's elements. If it fails, they go one by one.
constexpr llvm::StringLiteral checkedTogether = "sched.checked_together";
/// On the last of many pinned loads: all have started before anything after it does.
constexpr llvm::StringLiteral endsBurst = "sched.ends_burst";

/// On a fetch: its place leaves the tile's padding out.
constexpr llvm::StringLiteral packed = "sched.packed";
/// On the tensor map of a padded load: the rows and columns that the engine has to bring.
constexpr llvm::StringLiteral liveRows = "sched.live_rows";
constexpr llvm::StringLiteral liveColumns = "sched.live_columns";

// On products; see `Product`.
constexpr llvm::StringLiteral unit = "sched.unit";
constexpr llvm::StringLiteral transposed = "sched.transposed";
/// It only starts, and `sched.wait_products` ends it.
constexpr llvm::StringLiteral async = "sched.async";
/// It adds to the result of a product that may still be running.
constexpr llvm::StringLiteral chained = "sched.chained";

/// On an exponential: it gives zero for a denormal.
constexpr llvm::StringLiteral flushes = "sched.flushes";

// Ranges of shared memory.
/// Where a buffer lies, and a ring's `mbarrier`s.
constexpr llvm::StringLiteral extent = "sched.extent";
constexpr llvm::StringLiteral barriers = "sched.barriers";
/// Those of a ring for `sched.await_partner`.
constexpr llvm::StringLiteral partnerBarriers = "sched.partner_barriers";
/// What an operation has to itself while it runs.
constexpr llvm::StringLiteral scratch = "sched.scratch";

// For the report.
/// The operation's position in the kernel as it was written. Its copies keep it.
constexpr llvm::StringLiteral origin = "sched.origin";
/// What the copy is a rare fallback of.
constexpr llvm::StringLiteral standsInFor = "sched.stands_in_for";
/// Why no faster way is used.
constexpr llvm::StringLiteral reason = "sched.reason";

/// The layout in which an access, a product, a reduction or a scan works.
constexpr llvm::StringLiteral threads = "sched.threads";

void mark(mlir::Operation *op, llvm::StringRef name);
/// Zero where it is absent.
unsigned number(mlir::Operation *op, llvm::StringRef name);
void setNumber(mlir::Operation *op, llvm::StringRef name, unsigned value);
/// Empty where it is absent.
llvm::StringRef text(mlir::Operation *op, llvm::StringRef name);
void setText(mlir::Operation *op, llvm::StringRef name, const llvm::Twine &value);
std::optional<LinearMap> map(mlir::Operation *op, llvm::StringRef name);
void setMap(mlir::Operation *op, llvm::StringRef name, const LinearMap &value);
std::optional<SharedMemory::Range> range(mlir::Operation *op, llvm::StringRef name);
void setRange(mlir::Operation *op, llvm::StringRef name, SharedMemory::Range value);

/// `Layout::threads` of a tile that lives in registers. An operation lists those of its results in
/// `sched.layouts`, and those of its regions' arguments in `sched.argument_layouts`.
std::optional<LinearMap> layout(mlir::Value tile);
bool hasLayout(mlir::Value tile);
void setLayout(mlir::Value tile, const LinearMap &threads);
/// Adds a scalar argument, and leaves the arguments of later regions their layouts.
mlir::Value addArgument(mlir::Block *block, mlir::Type type);
/// Gives each of `to` the layout of its counterpart, where that has one.
void copyLayouts(mlir::ValueRange from, mlir::ValueRange to);
/// Gives an operation that stands in for another the other's attributes, but for its layouts.
void inherit(mlir::Operation *from, mlir::Operation *to);

} // namespace nereid::gpu::attribute
