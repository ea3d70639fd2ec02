#include "Runtime/Steps.h"

#include "Artefact/HandOver.h"
#include "Service/Failure.h"

#include <cstring>

namespace nereid::runtime {
namespace {

constexpr Grid largestGrid = {INT32_MAX, UINT16_MAX, UINT16_MAX};

/// The unit of a tensor map's address and strides.
constexpr uint64_t mapAlignment = 16;
constexpr uint64_t mostScratchBytes = uint64_t{16} << 30;
constexpr uint64_t packedLineAlignment = 128;
constexpr uint64_t scratchAlignment = 256;
/// Padding a few elements to whole lines can cost far more than it gains.
constexpr uint64_t mostPaddingFactor = 8;
constexpr uint64_t harmlessScratchBytes = 16 << 20;
/// With fewer threads, a processor spends its time waiting even for the cache.
constexpr uint64_t leastBusyThreads = 512;
/// Blocks that hold this much shared memory between them keep a processor's copy engine busy. On an
/// H100, more of them slowed products of small tiles by a tenth to a third.
constexpr uint64_t saturatingSharedBytes = 144 << 10;
/// However large their tiles, fewer would leave the tensor cores waiting.
constexpr uint64_t leastFetchingBlocks = 4;

uint64_t divideUp(uint64_t count, uint64_t unit) { return (count + unit - 1) / unit; }

uint64_t programsIn(const Grid &grid) { return uint64_t{grid[0]} * grid[1] * grid[2]; }

/// How the copy engine gets at one tile source.
struct Route {
  /// Zero if it does not.
  uint64_t pitch = 0;
  uint64_t elements = 0;
  /// The rest is for a repacked copy.
  uint64_t lines = 0;
  uint64_t packedPitch = 0;
  uint64_t scratchBytes = 0;
};

/// It may wrap around. The program compares it with its own pitch.
uint64_t pitchOf(const TileSource &source, const Block &block) {
  uint64_t pitch = 0;
  for (const PitchTerm &term : source.pitch) {
    auto product = static_cast<uint64_t>(term.factor);
    for (unsigned argument : term.arguments)
      product *= block.value(argument);
    pitch += product;
  }
  return pitch;
}

/// Of an element before any widening. It is not the parameter's if the kernel casts its pointer.
unsigned accessedBytes(const TileSource &source, const Module &module) {
  if (!source.repack)
    return source.elementBytes;
  const Artefact &helper = module.artefact->helpers[source.repack->helper];
  return byteSize(helper.signature.parameters.front().type);
}

Route routeFor(const TileSource &source, const Call &call, const Module &module) {
  const Block &block = call.step.block;
  unsigned accessed = accessedBytes(source, module);
  Route route{.pitch = pitchOf(source, block),
              .elements = block.length(source.argument) / accessed};
  if (route.pitch == 0 || route.pitch >= mapSideLimit || route.elements == 0 ||
      route.elements / route.pitch >= mapSideLimit - 1 ||
      block.value(source.argument) % accessed != 0)
    return {};

  bool isAligned =
      (block.value(source.argument) | route.pitch * source.elementBytes) % mapAlignment == 0;
  if (isAligned && !(source.repack && source.repack->always))
    return route;
  if (!source.repack)
    return {};
  route.lines = divideUp(route.elements, route.pitch);
  uint64_t width = route.pitch;
  if (source.repack->transposes)
    std::swap(route.lines, width);
  uint64_t lineBytes =
      divideUp(width * source.elementBytes, packedLineAlignment) * packedLineAlignment;
  route.packedPitch = lineBytes / source.elementBytes;
  route.scratchBytes = divideUp(route.lines * lineBytes, scratchAlignment) * scratchAlignment;
  uint64_t worthwhile =
      std::max(mostPaddingFactor * route.elements * source.elementBytes, harmlessScratchBytes);
  return route.scratchBytes < std::min(worthwhile, mostScratchBytes) ? route : Route{};
}

/// The fewest that take no more waves. Each wave then shares the caches and the card's power among
/// fewer programs, which made large products 1 to 2% faster on an H100.
uint64_t evenedBlocks(uint64_t programs, uint64_t blocks) {
  return divideUp(programs, divideUp(programs, blocks));
}

/// As many as the device runs at once, unless fewer are enough for the copy engine or for the same
/// number of waves, or would keep what their programs read again in the cache.
uint64_t persistentBlocks(const Block &block, const Program &program, const Artefact &artefact,
                          uint64_t programs) {
  uint64_t blocks = std::min<uint64_t>(programs, program.residentBlocks);
  if (!artefact.tileSources.empty() && programs > blocks) {
    uint64_t enough = std::max(leastFetchingBlocks, saturatingSharedBytes / artefact.sharedBytes);
    blocks = std::min(blocks, enough * program.processors);
    if (blocks == program.processors && !artefact.drawsPrograms && artefact.handOverBytes == 0)
      blocks = evenedBlocks(programs, blocks);
  }
  uint64_t reread = 0;
  for (unsigned argument : artefact.rereadArguments)
    reread += block.length(argument) / programs;
  // The rest of the cache goes to what the programs write.
  uint64_t fitting =
      program.cacheBytes * 9 / 16 / program.processors / std::max<uint64_t>(reread, 1);
  if (fitting * artefact.threads >= leastBusyThreads)
    blocks = std::min(blocks, fitting * program.processors);
  return divideUp(blocks, artefact.clusterBlocks) * artefact.clusterBlocks;
}

/// The scratch memory with which the blocks can even out their last wave, if it is mostly empty.
uint64_t handOverBytes(const Block &block, const Module &module, uint64_t programs) {
  const Artefact &artefact = *module.artefact;
  if (artefact.handOverBytes == 0 || programs >= launch_block::mostSplitPrograms ||
      programs % artefact.clusterBlocks != 0)
    return 0;
  uint64_t blocks = persistentBlocks(block, *module.program, artefact, programs);
  bool gains = programs % blocks != 0 &&
               100 * (programs % blocks) <= launch_block::fullestSplitWave * blocks;
  return !gains || blocks > launch_block::mostSplittingBlocks ? 0 : blocks * artefact.handOverBytes;
}

void aim(Step &step, const Program &program, const Artefact &artefact, const Grid &grid,
         uint64_t faultAddress, uint64_t tag) {
  step.program = &program;
  step.blocks = grid;
  if (artefact.persistent) {
    uint64_t blocks = persistentBlocks(step.block, program, artefact, programsIn(grid));
    step.blocks = {static_cast<uint32_t>(blocks), 1, 1};
    tag |= blocks << 32;
  }
  step.block.slots[launch_block::faultSlot] = faultAddress;
  step.block.slots[launch_block::tagSlot] = tag;
  for (unsigned axis = 0; axis < grid.size(); ++axis)
    step.block.slots[launch_block::gridSlot(axis)] = grid[axis];
}

void addRepack(const Call &call, const Module &module, const TileSource &source, const Route &route,
               uint64_t scratch, uint64_t faultAddress, uint32_t tag, StepSink &sink) {
  const Repack &repack = *source.repack;
  Step step;
  const std::pair<uint64_t, uint64_t> arguments[] = {
      {call.step.block.value(source.argument), call.step.block.length(source.argument)},
      {scratch, route.scratchBytes},
      {route.elements, 0},
      {route.pitch, 0},
      {route.packedPitch, 0},
      {route.lines, 0}};
  for (unsigned i = 0; i < std::size(arguments); ++i)
    std::tie(step.block.value(i), step.block.length(i)) = arguments[i];
  auto programs = static_cast<uint32_t>(divideUp(route.lines, repack.tileLines) *
                                        divideUp(route.packedPitch, repack.tileWidth));
  aim(step, *module.helpers[repack.helper], module.artefact->helpers[repack.helper],
      {programs, 1, 1}, faultAddress, tag);
  sink.add(step);
}

/// Fills in the slots, unless the device refuses a map.
bool encodeMaps(Backend &backend, const TileSource &source, const Route &route, uint64_t data,
                launch_block::TileSourceSlots &slots) {
  uint64_t pitch = route.scratchBytes > 0 ? route.packedPitch : route.pitch;
  auto encode = [&](uint64_t width, uint64_t rows, void *encoded) {
    if (source.repack && source.repack->transposes)
      std::swap(width, rows);
    return backend.encode({.address = data,
                           .sizes = {width, rows},
                           .pitchBytes = pitch * source.elementBytes,
                           .box = {source.boxWidth, source.boxRows},
                           .elementBytes = source.elementBytes,
                           .swizzleBytes = source.boxWidth * source.elementBytes},
                          encoded);
  };
  slots.rows = route.elements / route.pitch;
  slots.rest = route.elements % route.pitch;
  if ((slots.rows != 0 && !encode(route.pitch, slots.rows, slots.wideMap)) ||
      (slots.rest != 0 && !encode(slots.rest, slots.rows + 1, slots.narrowMap)))
    return false;
  // A tile that is masked off altogether is filled by way of the wide map.
  if (slots.rows == 0)
    std::memcpy(slots.wideMap, slots.narrowMap, sizeof slots.wideMap);
  slots.pitch = static_cast<int64_t>(route.pitch);
  slots.inversePitch = UINT64_MAX / route.pitch;
  slots.packedPitch = static_cast<int64_t>(route.packedPitch);
  return true;
}

/// Fills in what follows the arguments in the block, with the launch's one piece of scratch memory.
void prepareTileSources(Call &call, const Module &module, const Grid &grid, uint64_t faultAddress,
                        uint32_t tag, StepSink &sink) {
  const std::vector<TileSource> &sources = module.artefact->tileSources;
  uint64_t handedBytes = handOverBytes(call.step.block, module, programsIn(grid));
  uint64_t scratchBytes = handedBytes;
  for (const TileSource &source : sources)
    scratchBytes += routeFor(source, call, module).scratchBytes;
  uint64_t scratch = scratchBytes > 0 ? sink.scratch(scratchBytes) : 0;
  if (module.artefact->handOverBytes != 0)
    call.step.block.slots[launch_block::handOverOffset(call.arguments.size(), sources.size()) /
                          sizeof scratch] =
        scratch != 0 && handedBytes != 0 ? scratch + scratchBytes - handedBytes : 0;

  char *destination =
      reinterpret_cast<char *>(call.step.block.slots) +
      launch_block::tileSourcesOffset(launch_block::slotCount(call.arguments.size()));
  for (const TileSource &source : sources) {
    Route route = routeFor(source, call, module);
    bool isPacked = route.scratchBytes > 0;
    launch_block::TileSourceSlots slots{.pitch = -1};
    uint64_t data = isPacked ? scratch : call.step.block.value(source.argument);
    // There may have been no room for the scratch memory.
    if (route.pitch > 0 && data != 0 &&
        encodeMaps(*call.device.backend, source, route, data, slots) && isPacked) {
      addRepack(call, module, source, route, scratch, faultAddress, tag, sink);
      scratch += route.scratchBytes;
    }
    std::memcpy(destination, &slots, sizeof slots);
    destination += sizeof slots;
  }
}

/// Empty if it has one.
std::string_view whyNoMap(const TileSource &source, const Call &call, const Module &module) {
  Route route = routeFor(source, call, module);
  if (route.pitch == 0)
    return "its size, its pitch or its alignment does not suit a tensor map";
  // Only a launch has scratch memory, so the argument's own address stands in for that.
  uint64_t data = call.step.block.value(source.argument) & -mapAlignment;
  launch_block::TileSourceSlots slots{};
  return encodeMaps(*call.device.backend, source, route, data, slots)
             ? ""
             : "the driver refused its tensor map";
}

} // namespace

std::string describeMissingMaps(const Call &call, const Module &module) {
  std::string text;
  for (const TileSource &source : module.artefact->tileSources) {
    std::string_view reason = whyNoMap(source, call, module);
    std::string lines =
        concat(module.labels[source.argument],
               ": threads move its tiles, in place of TMA\n  no faster way: ", reason, "\n");
    if (!reason.empty() && text.find(lines) == std::string::npos)
      text += lines;
  }
  return text;
}

bool hasPrograms(const Grid &grid) {
  if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0)
    return false;
  if (grid[0] > largestGrid[0] || grid[1] > largestGrid[1] || grid[2] > largestGrid[2])
    fail(Failure::Argument, "the grid is ", grid[0], " x ", grid[1], " x ", grid[2],
         ", but the limit is ", largestGrid[0], " x ", largestGrid[1], " x ", largestGrid[2]);
  return true;
}

void addSteps(Call &call, const Module &module, const Grid &grid, uint64_t faultAddress,
              uint32_t tag, StepSink &sink) {
  if (!module.artefact->tileSources.empty())
    prepareTileSources(call, module, grid, faultAddress, tag, sink);
  if (module.artefact->usesCounter())
    call.step.block.slots[launch_block::counterSlot] = sink.counter();
  aim(call.step, *module.program, *module.artefact, grid, faultAddress, tag);
  sink.add(call.step);
}

} // namespace nereid::runtime
