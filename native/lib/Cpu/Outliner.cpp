#include "Cpu/Outliner.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

using namespace llvm;

namespace nereid::cpu {

/// A call costs nothing beside this much work.
constexpr uint64_t longestRun = 1000;

uint64_t Outliner::length() const {
  return operations + builder.GetInsertBlock()->getParent()->getMaxBlockNumber() - outlined;
}

Outliner::Run Outliner::beginRun() {
  auto *first = BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
  builder.CreateBr(first);
  builder.SetInsertPoint(first);
  return {first, length()};
}

void Outliner::extend(Run &run) {
  ++operations;
  if (length() - run.lengthBefore < longestRun)
    return;
  outlined += length() - run.lengthBefore;
  Run next = beginRun();
  parts.emplace_back(run.first, next.first);
  run = next;
}

void Outliner::finish(Function &function) {
  if (parts.empty())
    return;
  // A part that ends the program then has one more way out, not one for each place.
  auto *exit = BasicBlock::Create(function.getContext(), "", &function);
  for (BasicBlock &block : function)
    if (auto *end = dyn_cast_if_present<ReturnInst>(block.getTerminator())) {
      end->eraseFromParent();
      BranchInst::Create(exit, &block);
    }
  ReturnInst::Create(function.getContext(), exit);

  CodeExtractorAnalysisCache cache(function);
  for (auto [first, after] : parts) {
    df_iterator_default_set<BasicBlock *> reached;
    reached.insert(after);
    reached.insert(exit);
    SmallVector<BasicBlock *> blocks;
    for (BasicBlock *block : depth_first_ext(first, reached))
      blocks.push_back(block);
    CodeExtractor(blocks).extractCodeRegion(cache);
  }
}

} // namespace nereid::cpu
