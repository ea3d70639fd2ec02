#include "Runtime/Uses.h"

#include "Runtime/Device.h"

#include <algorithm>

namespace nereid::runtime {

std::vector<Use> Uses::note(std::span<const Access> accesses,
                            const std::shared_ptr<Progress> &progress, uint64_t work) {
  using enum Use::Kind;
  std::vector<Use> sources;
  for (const Access &access : accesses) {
    Uses &known = access.buffer->uses;
    std::lock_guard lock(known.mutex);
    known.add(progress, work, access.range, access.writes ? Writes : Reads);
    for (const Use &use : known.uses)
      if (use.progress != progress && access.reads && use.kind != Reads &&
          use.range.overlaps(access.range) && !use.isOver())
        sources.push_back(use);
  }
  for (const Use &source : sources)
    for (const Access &access : accesses)
      if (access.writes) {
        std::lock_guard lock(access.buffer->uses.mutex);
        access.buffer->uses.add(source.progress, source.work, access.range, Feeds);
      }
  return sources;
}

void Uses::add(const std::shared_ptr<Progress> &progress, uint64_t work, Range range,
               Use::Kind kind) {
  for (Use &use : uses)
    if (use.progress == progress && use.kind == kind) {
      use.range = use.isOver() ? range : use.range.hull(range);
      use.work = std::max(use.work, work);
      return;
    }
  std::erase_if(uses, [](const Use &use) { return use.isOver(); });
  uses.push_back({progress, work, range, kind});
}

std::vector<Use> Uses::overlapping(Range range, const Progress *own) const {
  std::vector<Use> found;
  std::lock_guard lock(mutex);
  std::ranges::copy_if(uses, std::back_inserter(found), [&](const Use &use) {
    return use.progress.get() != own && use.range.overlaps(range) && !use.isOver();
  });
  return found;
}

} // namespace nereid::runtime
