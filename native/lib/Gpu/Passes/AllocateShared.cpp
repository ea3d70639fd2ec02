// Gives each buffer its place in shared memory for as long as it lives, and each operation the
// scratch memory that it needs. Where bytes are used again, a barrier keeps the two uses apart.

#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/ScratchNeeds.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// More would cost programs their place on a processor, and save only a few barriers.
constexpr uint64_t maxRoundBytes = 32 * 1024;
constexpr uint64_t minRoundBytes = 1024;
constexpr unsigned wordBytes = 4;

/// Each thread runs the regions of the others by itself.
bool holdsWorkOfTeam(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op) && !op->hasAttr(attribute::spins);
}

class Allocator {
public:
  explicit Allocator(const Schedule &schedule)
      : schedule(schedule), memory(schedule.target.sharedBytes) {}

  void run() {
    schedule.function->walk([&](Operation *op) {
      if (ScratchNeed need = scratchFor(schedule, op); !need.pieces.empty())
        needs[op] = need;
      if (needs.contains(op) || isa<sched::AllocOp, sched::FreeOp>(op) || pollsThroughWord(op))
        for (Operation *outer = op; outer != nullptr && usingMemory.insert(outer).second;)
          outer = outer->getParentOp();
    });
    Block &body = schedule.function->getRegion(0).front();
    schedule.roles ? visit(body) : visitProgram(body);
    attribute::setNumber(schedule.function, attribute::sharedUsed,
                         std::min<uint64_t>(memory.peak(), INT32_MAX));
  }

private:
  bool pollsThroughWord(Operation *op) const {
    return schedule.target.isAmd() && op->hasAttr(attribute::tripCycles);
  }

  void visit(Block &block) {
    for (Operation &op : block) {
      llvm::TypeSwitch<Operation *>(&op)
          .Case([&](mem::BarrierOp) { memory.clean(); })
          .Case<sched::AllocOp, sched::RingOp>([&](auto buffer) {
            attribute::setRange(buffer, attribute::extent,
                                take(buffer, uint64_t{buffer.getSlots()} * buffer.getBytes()));
          })
          .Case([&](sched::FreeOp free) {
            memory.release(
                attribute::range(free.getBuffer().getDefiningOp(), attribute::extent).value());
          })
          .Case([&](sched::RolesOp roles) { visitRoles(roles); })
          .Default([&](Operation *other) {
            holdsWorkOfTeam(other) ? visitControl(other) : giveScratch(other);
          });
    }
  }

  /// The producer uses nothing but its rings.
  void visitRoles(sched::RolesOp roles) {
    for (sched::RingOp ring : roles->getBlock()->getOps<sched::RingOp>()) {
      uint64_t oneForEachSlot = uint64_t{mbarrierBytes} * ring.getSlots();
      attribute::setRange(ring, attribute::barriers, memory.take(2 * oneForEachSlot));
      if (llvm::any_of(ring->getUsers(), llvm::IsaPred<sched::AwaitPartnerOp>))
        attribute::setRange(ring, attribute::partnerBarriers, memory.take(oneForEachSlot));
    }
    attribute::setRange(roles, attribute::pollWord, memory.take(wordBytes));
    visitProgram(roles.getConsumer().front());
  }

  /// A persistent block comes to it from the end of another program.
  void visitProgram(Block &program) {
    if (schedule.function->hasAttr(attribute::persistent))
      memory.dirtyAll();
    visit(program);
  }

  /// Nothing is known of the free bytes where more than one path leads.
  void visitControl(Operation *op) {
    if (!usingMemory.contains(op))
      return;
    if (isa<LoopLikeOpInterface>(op))
      memory.dirtyAll();
    for (Region &region : op->getRegions()) {
      for (Block &block : region)
        visit(block);
      memory.dirtyAll();
    }
    // A poll waits before and after, so its word needs no barrier.
    if (pollsThroughWord(op) && memory.hasRoomFor(wordBytes)) {
      SharedMemory::Range word = memory.take(wordBytes);
      attribute::setRange(op, attribute::pollWord, word);
      memory.release(word);
    }
  }

  SharedMemory::Range take(Operation *user, uint64_t bytes) {
    // A gap that saves a barrier may be just what a later buffer lacks.
    if (schedule.function->hasAttr(attribute::frugal) && memory.isDirty({0, UINT64_MAX}))
      memory.dirtyAll();
    SharedMemory::Range range = memory.take(bytes);
    if (memory.isDirty(range)) {
      OpBuilder(user).create<mem::BarrierOp>(user->getLoc());
      memory.clean();
    }
    return range;
  }

  uint64_t bytesFor(const ScratchNeed &need) const {
    // Small pieces lie side by side, which saves the barriers between them.
    SharedMemory apart(UINT32_MAX);
    for (uint64_t piece : need.pieces)
      apart.release(apart.take(need.isDivisible ? std::min(piece, maxRoundBytes) : piece));
    if (memory.hasRoomFor(apart.peak()))
      return apart.peak();
    uint64_t bytes = *llvm::max_element(need.pieces);
    while (need.isDivisible &&
           (bytes > maxRoundBytes || (bytes > minRoundBytes && !memory.hasRoomFor(bytes))))
      bytes /= 2;
    return bytes;
  }

  void giveScratch(Operation *op) {
    auto found = needs.find(op);
    if (found == needs.end())
      return;
    SharedMemory::Range range = take(op, bytesFor(found->second));
    attribute::setRange(op, attribute::scratch, range);
    if (found->second.meets)
      memory.clean();
    memory.release(range);
  }

  const Schedule &schedule;
  SharedMemory memory;
  llvm::DenseMap<Operation *, ScratchNeed> needs;
  /// The operations that take or give back any, and those that hold such.
  llvm::DenseSet<Operation *> usingMemory;
};

} // namespace

void allocateShared(const Schedule &schedule) { Allocator(schedule).run(); }

} // namespace nereid::gpu
