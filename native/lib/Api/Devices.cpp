#include "Devices/Devices.h"
#include "Api/Handles.h"

using namespace nereid;
using namespace nereid::api;

namespace {

nereid_error *createBuffer(nereid_device *device, uint64_t size, bool zeroed,
                           nereid_buffer **buffer) {
  return producing(buffer, [&] {
    return new nereid_buffer{required(device, "the device").device.allocate(size, zeroed)};
  });
}

} // namespace

nereid_error *nereid_device_list(nereid_bytes **names) {
  return producing(names, [] {
    std::string lines;
    for (const std::string &name : devices::list())
      lines += name + "\n";
    return new nereid_bytes{lines};
  });
}

nereid_error *nereid_device_open(const char *name, nereid_device **device) {
  return producing(device, [&] { return new nereid_device{devices::open(name)}; });
}

void nereid_device_destroy(nereid_device *device) { delete device; }

const char *nereid_device_name(const nereid_device *device) {
  return device->device.backend->name.c_str();
}

const char *nereid_device_description(const nereid_device *device) {
  return device->device.backend->description.c_str();
}

const char *nereid_device_target(const nereid_device *device) {
  return device->device.backend->target.c_str();
}

uint32_t nereid_device_processors(const nereid_device *device) {
  return device->device.backend->processors;
}

nereid_error *nereid_device_free_memory(nereid_device *device, uint64_t *bytes) {
  return producing(bytes, [&] { return required(device, "the device").device.freeBytes(); });
}

void nereid_device_trim(nereid_device *device) {
  // A device that is lost has nothing to give back.
  nereid_error_destroy(
      guarded([&] { required(device, "the device").device.trimWithoutWaiting(); }));
}

nereid_error *nereid_buffer_create(nereid_device *device, uint64_t size, nereid_buffer **buffer) {
  return createBuffer(device, size, /*zeroed=*/true, buffer);
}

nereid_error *nereid_buffer_reserve(nereid_device *device, uint64_t size, nereid_buffer **buffer) {
  return createBuffer(device, size, /*zeroed=*/false, buffer);
}

nereid_error *nereid_buffer_wrap(nereid_device *device, uint64_t address, uint64_t size,
                                 nereid_buffer **buffer) {
  return producing(buffer, [&] {
    return new nereid_buffer{required(device, "the device").device.wrap(address, size)};
  });
}

void nereid_buffer_destroy(nereid_buffer *buffer) { delete buffer; }

nereid_error *nereid_buffer_synchronize(const nereid_buffer *handle, uint64_t offset, uint64_t size,
                                        uint32_t for_writing) {
  return guarded([&] {
    const runtime::Buffer &buffer = *required(handle, "the buffer").buffer;
    buffer.addressOf(offset, size);
    runtime::Queue::prepareForHost({.buffer = &buffer,
                                    .range = {offset, offset + size},
                                    .reads = for_writing == 0,
                                    .writes = for_writing != 0});
  });
}

uint64_t nereid_buffer_size(const nereid_buffer *buffer) { return buffer->buffer->size; }

uint64_t nereid_buffer_address(const nereid_buffer *buffer) {
  return buffer->buffer->piece.address;
}

nereid_error *nereid_host_memory_create(nereid_device *device, size_t size, void **memory) {
  return producing(memory, [&] {
    runtime::Backend &backend = *required(device, "the device").device.backend;
    void *allocated = backend.allocateOnHost(std::max<size_t>(size, 1));
    if (!allocated)
      fail(Failure::OutOfMemory, "the host is out of memory: ", backend.name, " cannot have ", size,
           " bytes of it");
    return allocated;
  });
}

void nereid_host_memory_destroy(nereid_device *device, void *memory) {
  if (memory)
    device->device.backend->releaseOnHost(memory);
}
