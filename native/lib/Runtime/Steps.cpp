#include "Runtime/Steps.h"

#include "Service/Failure.h"

#include <cstring>

namespace nereid::runtime {
namespace {

constexpr Grid largestGrid = {INT32_MAX, UINT16_MAX, UINT16_MAX};

/// The unit of a tensor map's address and strides.
constexpr uint64_t mapAlignment = 16;
constexpr uint64_t mostMappedBytes = uint64_t{16} << 30;
constexpr uint64_t packedLineAlignment = 128;
constexpr uint64_t scratchAlignment = 256;
/// Padding a few elements to whole lines can cost far more than it gains.
constexpr uint64_t mostPaddingFactor = 8;
constexpr uint64_t harmlessScratchBytes = 16 << 20;
/// With fewer threads, a processor spends its time waiting even for the cache.
constexpr uint64_t leastBusyThreads = 512;

uint64_t divideUp(uint64_t count, uint64_t unit) { return (count + unit - 1) / unit; }

/// How the copy engine gets at one tile source.
struct Route {
  /// Zero if it does not.
  uint64_t pitch = 0;
  /// The rest is for a repacked copy.
  uint64_t elements = 0;
  uint64_t lines = 0;
  uint64_t width = 0;
  uint64_t packedPitch = 0;
  uint64_t scratchBytes = 0;
};

Route routeFor(const TileSource &source, const Call &call) {
  const Block &block = call.step.block;
  int64_t pitch = source.pitchFactor;
  for (unsigned argument : source.pitchArguments)
    if (__builtin_mul_overflow(pitch, static_cast<int64_t>(block.value(argument)), &pitch))
      return {};
  uint64_t bytes = block.length(source.argument);
  if (pitch <= 0 || static_cast<uint64_t>(pitch) >= mostMappedBytes || bytes == 0 ||
      bytes >= mostMappedBytes)
    return {};

  Route route{.pitch = static_cast<uint64_t>(pitch)};
  bool isAligned = (block.value(source.argument) | pitch * source.elementBytes) % mapAlignment == 0;
  if (isAligned && !(source.repack && source.repack->always))
    return route;
  if (!source.repack)
    return {};
  route.elements = bytes / byteSize(call.kernel.signature.parameters[source.argument].type);
  route.lines = divideUp(route.elements, pitch);
  route.width = pitch;
  if (source.repack->transposes)
    std::swap(route.lines, route.width);
  uint64_t lineBytes =
      divideUp(route.width * source.elementBytes, packedLineAlignment) * packedLineAlignment;
  route.packedPitch = lineBytes / source.elementBytes;
  route.scratchBytes = divideUp(route.lines * lineBytes, scratchAlignment) * scratchAlignment;
  uint64_t worthwhile =
      std::max(mostPaddingFactor * route.elements * source.elementBytes, harmlessScratchBytes);
  return route.scratchBytes < std::min(worthwhile, mostMappedBytes) ? route : Route{};
}

/// As many as the device runs at once, or as keep what their programs read again in the cache.
uint64_t persistentBlocks(const Block &block, const Program &program, const Artefact &artefact,
                          uint64_t programs) {
  uint64_t blocks = std::min<uint64_t>(programs, program.residentBlocks);
  uint64_t reread = 0;
  for (unsigned argument : artefact.rereadArguments)
    reread += block.length(argument) / programs;
  // The rest of the cache goes to what the programs write.
  uint64_t fitting =
      program.cacheBytes * 9 / 16 / program.processors / std::max<uint64_t>(reread, 1);
  return fitting * artefact.threads < leastBusyThreads
             ? blocks
             : std::min(blocks, fitting * program.processors);
}

void aim(Step &step, const Program &program, const Artefact &artefact, const Grid &grid,
         uint64_t faultAddress, uint64_t tag) {
  step.program = &program;
  step.blocks = grid;
  if (artefact.persistent) {
    uint64_t programs = uint64_t{grid[0]} * grid[1] * grid[2];
    uint64_t blocks = persistentBlocks(step.block, program, artefact, programs);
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

/// A map must be able to step back by a whole box.
bool boxFitsMap(const TileSource &source, uint64_t pitch) {
  return (source.boxRows * pitch + source.boxWidth) * source.elementBytes < mostMappedBytes;
}

/// False if the box does not fit, or the device refuses the map.
bool encodeMap(Backend &backend, const TileSource &source, uint64_t data, uint64_t pitch,
               void *encoded) {
  if (!boxFitsMap(source, pitch))
    return false;
  return backend.encode(
      {.address = data,
       .sizes = {source.boxWidth, source.boxRows, 2 * uint64_t{mapOrigin}, mapOrigin + 1},
       .strides = {pitch * source.elementBytes, mapAlignment, mapOriginStride},
       .box = {source.boxWidth, source.boxRows, 1, 1},
       .elementBytes = source.elementBytes,
       .swizzleBytes = source.boxWidth * source.elementBytes},
      encoded);
}

void prepareTileSources(Call &call, const Module &module, uint64_t faultAddress, uint32_t tag,
                        StepSink &sink) {
  const std::vector<TileSource> &sources = module.artefact->tileSources;
  uint64_t scratchBytes = 0;
  for (const TileSource &source : sources)
    scratchBytes += routeFor(source, call).scratchBytes;
  uint64_t scratch = scratchBytes > 0 ? sink.scratch(scratchBytes) : 0;

  char *destination =
      reinterpret_cast<char *>(call.step.block.slots) +
      launch_block::tileSourcesOffset(launch_block::slotCount(call.arguments.size()));
  for (const TileSource &source : sources) {
    Route route = routeFor(source, call);
    bool isPacked = route.scratchBytes > 0;
    launch_block::TileSourceSlots slots{.pitch = -1};
    uint64_t data = isPacked ? scratch : call.step.block.value(source.argument);
    // There may have been no room for the scratch memory.
    if (route.pitch > 0 && data != 0 &&
        encodeMap(*call.device.backend, source, data, isPacked ? route.packedPitch : route.pitch,
                  slots.tensorMap)) {
      slots.pitch = route.pitch;
      slots.packedPitch = route.packedPitch;
      slots.packedWidth = route.width;
      if (isPacked) {
        addRepack(call, module, source, route, scratch, faultAddress, tag, sink);
        scratch += route.scratchBytes;
      }
    }
    std::memcpy(destination, &slots, sizeof slots);
    destination += sizeof slots;
  }
}

/// Empty if it has one.
std::string_view whyNoMap(const TileSource &source, const Call &call) {
  Route route = routeFor(source, call);
  uint64_t pitch = route.scratchBytes > 0 ? route.packedPitch : route.pitch;
  if (pitch == 0 || !boxFitsMap(source, pitch))
    return "its size, its pitch or its alignment does not suit a tensor map";
  // Only a launch has scratch memory, so the argument's own address stands in for that.
  uint64_t data = call.step.block.value(source.argument) & -mapAlignment;
  launch_block::TileSourceSlots slots{};
  return encodeMap(*call.device.backend, source, data, pitch, slots.tensorMap)
             ? ""
             : "the driver refused its tensor map";
}

} // namespace

std::string describeMissingMaps(const Call &call, const Module &module) {
  std::string text;
  for (const TileSource &source : module.artefact->tileSources) {
    std::string_view reason = whyNoMap(source, call);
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
    prepareTileSources(call, module, faultAddress, tag, sink);
  aim(call.step, *module.program, *module.artefact, grid, faultAddress, tag);
  sink.add(call.step);
}

} // namespace nereid::runtime
