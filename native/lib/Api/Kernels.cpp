#include "Api/Handles.h"
#include "Runtime/Report.h"
#include "Runtime/Steps.h"
#include "Service/DiskCache.h"
#include "Service/Service.h"

using namespace nereid;
using namespace nereid::api;

namespace {

runtime::Kernel::Definition definitionOf(std::string text, const nereid_kernel_options *given) {
  nereid_kernel_options options{};
  if (given && given->size < sizeof options)
    fail(Failure::Argument, "the options' size must be sizeof(nereid_kernel_options)");
  if (given)
    options = *given;
  runtime::Kernel::Definition definition{
      .text = std::move(text),
      .fileName = options.file_name && *options.file_name ? options.file_name : "kernel.ttir",
      .name = options.name ? options.name : "",
      .target = options.target ? options.target : "",
      .stages = options.stages,
      .checked = options.unchecked == 0};
  if (options.warps != 0)
    definition.warps = options.warps;
  for (const char *const *label = options.parameter_labels; label && *label; ++label)
    definition.labels.emplace_back(*label);
  return definition;
}

nereid_bytes *emitStage(const runtime::Kernel &kernel, const Request &request, uint32_t stage,
                        runtime::Call *call) {
  if (stage > NEREID_STAGE_REPORT)
    fail(Failure::Argument, "there is no stage ", stage);
  if (stage == NEREID_STAGE_REPORT && call == nullptr)
    return new nereid_bytes{runtime::report(kernel, request, nullptr)};
  if (stage == NEREID_STAGE_REPORT)
    return new nereid_bytes{runtime::report(kernel, request, call->module().program.get()) +
                            runtime::describeMissingMaps(*call, call->module())};
  if (stage == NEREID_STAGE_BIN)
    return new nereid_bytes{service::assemble(*kernel.artefactFor(request))};
  return new nereid_bytes{service::print(request, static_cast<Stage>(stage))};
}

} // namespace

nereid_kernel::nereid_kernel(std::unique_ptr<runtime::Kernel> made) : kernel(std::move(made)) {
  for (const Parameter &parameter : kernel->signature.parameters)
    parameters.push_back({parameter.name.c_str(), static_cast<uint32_t>(parameter.type),
                          (parameter.isPointer ? NEREID_PARAMETER_POINTER : 0U) |
                              (parameter.mayRead ? NEREID_PARAMETER_MAY_READ : 0U) |
                              (parameter.mayWrite ? NEREID_PARAMETER_MAY_WRITE : 0U)});
}

const char *nereid_type_name(nereid_type type) {
  return type <= NEREID_TYPE_F64 ? runtime::nameOf(static_cast<ScalarType>(type)) : "any";
}

nereid_error *nereid_kernel_create(const char *text, size_t size,
                                   const nereid_kernel_options *options, nereid_kernel **kernel) {
  return producing(kernel, [&] {
    requireMemory(text, size, "the text");
    return new nereid_kernel(runtime::Kernel::create(definitionOf({text, text + size}, options)));
  });
}

void nereid_kernel_destroy(nereid_kernel *kernel) { delete kernel; }

const char *nereid_kernel_name(const nereid_kernel *kernel) {
  return kernel->kernel->signature.name.c_str();
}

size_t nereid_kernel_parameter_count(const nereid_kernel *kernel) {
  return kernel->parameters.size();
}

const nereid_parameter *nereid_kernel_parameters(const nereid_kernel *kernel) {
  return kernel->parameters.data();
}

const nereid_compilation *nereid_kernel_compilation(const nereid_kernel *kernel, size_t index) {
  return kernel->kernel->compilation(index);
}

nereid_error *nereid_kernel_emit(const nereid_kernel *handle, nereid_stage stage,
                                 nereid_bytes **output) {
  return producing(output, [&] {
    const runtime::Kernel &kernel = *required(handle, "the kernel").kernel;
    Request request = kernel.request();
    if (request.target.empty() && stage != NEREID_STAGE_TTIR)
      fail(Failure::Compile, "without a device, kernel ", kernel.signature.name,
           " needs a target, such as sm_80");
    // The text as parsed is the same for every target.
    if (request.target.empty())
      request.target = "cpu";
    return emitStage(kernel, request, stage, nullptr);
  });
}

nereid_error *nereid_kernel_save(const nereid_kernel *kernel, nereid_bytes **saved) {
  return producing(saved,
                   [&] { return new nereid_bytes{required(kernel, "the kernel").kernel->save()}; });
}

nereid_error *nereid_kernel_load(const void *saved, size_t size, nereid_kernel **kernel) {
  return producing(kernel, [&] {
    requireMemory(saved, size, "the saved kernel");
    return new nereid_kernel(runtime::Kernel::restore({static_cast<const char *>(saved), size}));
  });
}

nereid_error *nereid_device_compile(nereid_device *device, const nereid_kernel *kernel,
                                    const nereid_argument *arguments, size_t count) {
  return guarded(
      [&] { callOf(required(device, "the device").device, kernel, arguments, count).module(); });
}

nereid_error *nereid_device_emit(nereid_device *device, const nereid_kernel *kernel,
                                 const nereid_argument *arguments, size_t count, nereid_stage stage,
                                 nereid_bytes **output) {
  return producing(output, [&] {
    runtime::Call call = callOf(required(device, "the device").device, kernel, arguments, count);
    return emitStage(call.kernel, call.kernel.request(*call.device.backend, call.step.block), stage,
                     &call);
  });
}

nereid_error *nereid_cache_describe(nereid_bytes **text) {
  return producing(text, [] {
    disk_cache::Contents contents = disk_cache::measure();
    std::string folder = disk_cache::folder();
    return new nereid_bytes{concat("folder   ", folder.empty() ? "none; set NEREID_CACHE" : folder,
                                   "\nentries  ", contents.entries, "\nsize     ",
                                   contents.bytes >> 10, " KiB\nlimit    ", contents.limit >> 20,
                                   " MiB\n")};
  });
}

nereid_error *nereid_cache_clear() { return guarded(disk_cache::clear); }
