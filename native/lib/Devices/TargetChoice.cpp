#include "Devices/TargetChoice.h"

#include "Service/Failure.h"

#include <cstdio>

namespace nereid::devices {
namespace {

constexpr unsigned targetCapabilities[] = {120, 100, 90, 89, 87, 86, 80, 75, 72, 70, 62, 61};
/// Its own instructions run on no other card, not even a later one.
constexpr unsigned hopper = 90;

/// CUDA N.m reads PTX (N-4).m, except that 12.6 brought no new version.
std::pair<int, int> newestPtx(int driver) {
  int major = driver / 1000, minor = driver % 1000 / 10;
  return {major - 4, major == 12 && minor >= 6 ? minor - 1 : minor};
}

} // namespace

bool isGpuTarget(const std::string &name) { return name == "gfx942" || capabilityOf(name) != 0; }

std::string bestTarget(unsigned capability, int driver) {
  // Its products of 8-bit floats came with PTX 8.4.
  if (capability == 89 && newestPtx(driver) < std::pair(8, 4))
    return "sm_87";
  if (capability == hopper)
    return "sm_90a";
  for (unsigned known : targetCapabilities)
    if (known <= capability)
      return concat("sm_", known);
  return "";
}

unsigned capabilityOf(const std::string &target) {
  for (unsigned known : targetCapabilities)
    if (target == concat("sm_", known))
      return known;
  return target == "sm_90a" ? hopper : 0;
}

bool cardRuns(unsigned capability, const std::string &target) {
  unsigned needed = capabilityOf(target);
  return target == "sm_90a" ? capability == hopper : needed != 0 && needed <= capability;
}

std::string ptxForDriver(std::string ptx, int driver) {
  size_t at = ptx.find(".version ");
  std::pair<int, int> version, newest = newestPtx(driver);
  int length = 0;
  if (at != ptx.npos &&
      std::sscanf(&ptx[at], ".version %d.%d%n", &version.first, &version.second, &length) == 2 &&
      version > newest)
    ptx.replace(at, length, concat(".version ", newest.first, ".", newest.second));
  return ptx;
}

} // namespace nereid::devices
