#include "Gpu/Lower/Agreement.h"

#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

// The roles come here at different instructions. `barrier.red` would need no word, but NVIDIA's
// sanitizer allows that only of a plain barrier. It also sees a race unless the word is atomic.
Value *agree(const Context &context, function_ref<Value *()> question) {
  Code &code = context.code;
  const Schedule &schedule = context.schedule;
  Team &team = *context.team;
  bool isPaired = schedule.clusterBlocks() > 1;
  auto meet = [&] { isPaired ? ptx::syncCluster(code) : ptx::syncRoles(code, schedule.threads()); };
  Value *word = team.sharedAddress(attribute::range(schedule.roles, attribute::pollWord)->begin);
  auto update = [&](AtomicRMWInst::BinOp kind, Value *operand) -> Value * {
    return code.CreateAtomicRMW(kind, word, operand, {}, AtomicOrdering::Monotonic,
                                team.machine.programScope());
  };
  if (!context.isProducer) {
    // Only the second block of a pair ever ends before the other.
    Value *leads = isPaired ? context.launch.leadsPair() : code.getTrue();
    code.branch(code.both(code.CreateIsNull(team.id), leads), [&] {
      update(AtomicRMWInst::Xchg, code.CreateZExt(question(), code.getInt32Ty()));
    });
  }
  meet();
  Variables answer(code, code.getInt32(0));
  code.branch(team.lacks(team.target.warpSize() - 1), [&] {
    answer.set(isPaired ? ptx::loadFromFirstBlock(code, word)
                        : update(AtomicRMWInst::Or, code.getInt32(0)));
  });
  meet();
  return ptx::anyInWarp(code, code.CreateIsNotNull(answer.only()));
}

} // namespace nereid::gpu
