#include "Gpu/Lower/Agreement.h"

#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

Value *agree(const Context &context, function_ref<Value *()> question) {
  Code &code = context.code;
  const Schedule &schedule = context.schedule;
  Team &team = *context.team;
  auto inFirstConsumer = [&](Code::Body body) {
    if (!context.isProducer)
      code.branch(code.CreateIsNull(team.id), body);
  };
  Variables answer(code, code.getFalse());
  if (schedule.clusterBlocks() == 1) {
    inFirstConsumer([&] { answer.set(question()); });
  } else {
    // Only the second block of a pair ever ends before the other.
    Value *word = team.sharedAddress(attribute::range(schedule.roles, attribute::pollWord)->begin);
    inFirstConsumer([&] {
      code.branch(context.launch.leadsPair(),
                  [&] { code.CreateStore(code.CreateZExt(question(), code.getInt32Ty()), word); });
    });
    ptx::syncCluster(code);
    inFirstConsumer([&] { answer.set(code.CreateIsNotNull(ptx::loadFromFirstBlock(code, word))); });
    ptx::syncCluster(code);
  }
  return ptx::anyAtBarrier(code, 0, schedule.threads(), answer.only(), /*isAligned=*/false);
}

} // namespace nereid::gpu
