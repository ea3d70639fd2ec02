#include "Gpu/Lower/Agreement.h"

#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

// The roles come here at different instructions. `barrier.red` would need no word, but NVIDIA's
// sanitizer allows that only of a plain barrier.
Value *agree(const Context &context, function_ref<Value *()> question) {
  Code &code = context.code;
  const Schedule &schedule = context.schedule;
  Team &team = *context.team;
  bool isPaired = schedule.clusterBlocks() > 1;
  auto meet = [&] { isPaired ? ptx::syncCluster(code) : ptx::syncRoles(code, schedule.threads()); };
  Value *word = team.sharedAddress(attribute::range(schedule.roles, attribute::pollWord)->begin);
  if (!context.isProducer) {
    // Only the second block of a pair ever ends before the other.
    Value *leads = isPaired ? context.launch.leadsPair() : code.getTrue();
    code.branch(code.both(code.CreateIsNull(team.id), leads),
                [&] { code.CreateStore(code.CreateZExt(question(), code.getInt32Ty()), word); });
  }
  meet();
  Value *answer =
      isPaired ? ptx::loadFromFirstBlock(code, word) : code.CreateLoad(code.getInt32Ty(), word);
  meet();
  return ptx::anyInWarp(code, code.CreateIsNotNull(answer));
}

} // namespace nereid::gpu
