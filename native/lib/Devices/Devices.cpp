#include "Devices/Devices.h"

#include "Devices/Cuda/Cuda.h"
#include "Devices/Host/Host.h"
#include "Devices/TargetChoice.h"
#include "Service/Failure.h"

#include <charconv>

namespace nereid::devices {
namespace {

std::unique_ptr<runtime::Backend> createBackend(const std::string &name) {
  if (name == "cpu")
    return openCpu();
  if (name.starts_with("sim:") && isGpuTarget(name.substr(4)))
    return openSimulator(name.substr(4));
  if (name.starts_with("cuda:")) {
    unsigned ordinal = 0;
    std::from_chars(name.data() + 5, name.data() + name.size(), ordinal);
    if (name == concat("cuda:", ordinal))
      return openCuda(ordinal);
  }
  if (name == "interpreter")
    fail(Failure::Device, "the interpreter runs Java, so only Java can open it; use cpu");
  fail(Failure::Device, "unknown device '", name,
       "'; the devices are cuda, cuda:N, cpu, interpreter (from Java), and sim:ARCH with an ARCH "
       "such as sm_61, sm_80, sm_90a or gfx942");
}

} // namespace

runtime::Device &open(const char *given) {
  const char *preferred = std::getenv("NEREID_DEVICE");
  std::string name = given                     ? given
                     : preferred && *preferred ? preferred
                     : countCudaCards() > 0    ? "cuda"
                                               : "cpu";
  if (name == "cuda")
    name = "cuda:0";
  else if (name.starts_with("cuda:GPU-") || name.starts_with("cuda:MIG-"))
    name = concat("cuda:", findCudaCard(name.substr(5)));

  [[clang::no_destroy]] static std::mutex mutex;
  [[clang::no_destroy]] static std::map<std::string, runtime::Device> opened;
  std::lock_guard lock(mutex);
  if (auto known = opened.find(name); known != opened.end())
    return known->second;
  return opened.try_emplace(name, createBackend(name)).first->second;
}

std::vector<std::string> list() {
  std::vector<std::string> names;
  for (unsigned ordinal = 0, count = countCudaCards(); ordinal < count; ++ordinal)
    names.push_back(concat("cuda:", ordinal));
  names.insert(names.end(), {"cpu", "sim:sm_90a", "sim:sm_80", "sim:sm_61", "sim:gfx942"});
  return names;
}

} // namespace nereid::devices
