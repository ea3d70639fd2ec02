#pragma once

#include "Runtime/Device.h"
#include "Runtime/Kernel.h"

struct nereid_buffer {
  std::shared_ptr<nereid::runtime::Buffer> buffer;
};

namespace nereid::runtime {

const char *nameOf(ScalarType type);

/// A kernel with checked arguments, on its way to a launch.
class Call {
public:
  Call(Device &device, const Kernel &kernel, std::span<const nereid_argument> arguments);

  /// Compiles the variant if need be. Ahead of a launch, there is no grid yet.
  const Module &module(const Grid &grid = {});

  /// Appends one for each argument that is a buffer.
  void listAccesses(std::vector<Access> &accesses) const;

  /// Finds device memory for the host arguments that need it. Until then they have made-up
  /// addresses, which select the same variant.
  void placeHostMemory();
  void upload(Stream &stream);
  /// Copies back only the elements that the kernel has changed: other threads may own the rest.
  void download(Stream &stream) const;

  Device &device;
  const Kernel &kernel;
  const std::span<const nereid_argument> arguments;
  /// Has the arguments' slots filled in.
  Step step;
  bool hasHostMemory = false;

private:
  /// Host arguments that overlap, and so share one allocation.
  struct Group {
    std::vector<unsigned> members;
    /// The host address that the allocation's first byte stands for.
    uint64_t origin = 0;
    uint64_t bytes = 0;
    std::shared_ptr<Buffer> buffer;
    /// What was uploaded, if the kernel may write any of it.
    std::unique_ptr<std::byte[]> original;
  };

  template <typename... Parts>
  [[noreturn]] void refuse(unsigned argument, const Parts &...parts) const;
  uint64_t scalarBits(unsigned argument) const;
  uint64_t addressOf(unsigned argument) const;
  void groupHostMemory();
  void addGroup(std::vector<unsigned> members);
  void moveTo(const Group &group, uint64_t address);

  std::vector<Group> groups;
};

} // namespace nereid::runtime
