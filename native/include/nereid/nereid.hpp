// Nereid's C++20 API: a header-only wrapper of nereid.h, whose rules on threads and lifetimes
// apply. Objects own their handles and can be moved. Every failure throws nereid::Error.
//
//   nereid::Device device;
//   nereid::Kernel saxpy(text);
//   std::vector<float> x{1, 2, 3}, y{10, 20, 30};
//   device.launch(saxpy, {1}, x, y, 2.0f, 3);

#ifndef NEREID_NEREID_HPP
#define NEREID_NEREID_HPP

#include <nereid/nereid.h>

#include <array>
#include <chrono>
#include <cstring>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace nereid {
inline namespace v1 {

class Error : public std::runtime_error {
public:
  Error(nereid_failure failure, const std::string &message)
      : std::runtime_error(message), kind(failure) {}

  nereid_failure failure() const { return kind; }

private:
  nereid_failure kind;
};

/// Small floats, as their bits.
enum class Float16 : uint16_t {};
enum class BFloat16 : uint16_t {};
enum class Float8E4M3 : uint8_t {};
enum class Float8E5M2 : uint8_t {};

/// The `nereid_type` of a C++ type, or -1. Specialise it for your own, such as CUDA's `__half`.
template <typename T>
inline constexpr int typeOf = !std::is_integral_v<T> ? -1
                              : sizeof(T) == 1       ? NEREID_TYPE_I8
                              : sizeof(T) == 2       ? NEREID_TYPE_I16
                              : sizeof(T) == 4       ? NEREID_TYPE_I32
                              : sizeof(T) == 8       ? NEREID_TYPE_I64
                                                     : -1;
// clang-format off
template <> inline constexpr int typeOf<bool> = NEREID_TYPE_I1;
template <> inline constexpr int typeOf<Float8E4M3> = NEREID_TYPE_F8E4M3;
template <> inline constexpr int typeOf<Float8E5M2> = NEREID_TYPE_F8E5M2;
template <> inline constexpr int typeOf<Float16> = NEREID_TYPE_F16;
template <> inline constexpr int typeOf<BFloat16> = NEREID_TYPE_BF16;
template <> inline constexpr int typeOf<float> = NEREID_TYPE_F32;
template <> inline constexpr int typeOf<double> = NEREID_TYPE_F64;
template <> inline constexpr int typeOf<std::byte> = NEREID_TYPE_ANY;
// clang-format on

template <typename T>
concept Element = typeOf<std::remove_const_t<T>> >= 0;

/// Contiguous host memory: a span, a vector, an array.
template <typename Range>
concept HostRange =
    requires(Range &range) { requires Element<typename decltype(std::span(range))::element_type>; };

namespace detail {

template <auto destroy>
struct Destroy {
  template <typename T>
  void operator()(T *handle) const {
    destroy(handle);
  }
};

template <typename T, auto destroy>
using Owned = std::unique_ptr<T, Destroy<destroy>>;

inline void check(nereid_error *result) {
  if (Owned<nereid_error, nereid_error_destroy> error{result})
    throw Error(nereid_error_failure(result), nereid_error_message(result));
}

/// Calls a function whose last parameter receives a T.
template <typename T, typename Function, typename... Inputs>
T result(Function function, Inputs... inputs) {
  T output{};
  check(function(inputs..., &output));
  return output;
}

template <typename Function, typename... Inputs>
std::string text(Function function, Inputs... inputs) {
  Owned<nereid_bytes, nereid_bytes_destroy> bytes(result<nereid_bytes *>(function, inputs...));
  return {nereid_bytes_data(bytes.get()), nereid_bytes_size(bytes.get())};
}

} // namespace detail

/// How many programs run along each axis.
struct Grid {
  uint32_t x = 1, y = 1, z = 1;
};

/// Some of a buffer's elements. It must not be used after the buffer is destroyed.
template <Element T>
class Slice {
public:
  size_t size() const { return count; }
  /// A CUDA device pointer, or on other devices a host pointer.
  T *data() const { return reinterpret_cast<T *>(nereid_buffer_address(buffer)) + first; }

  Slice slice(size_t offset, size_t length) const {
    if (offset > count || length > count - offset)
      throw Error(NEREID_FAILURE_ARGUMENT, "the slice is out of bounds");
    return {buffer, first + offset, length};
  }

protected:
  Slice(nereid_buffer *handle, size_t offset, size_t length)
      : buffer(handle), first(offset), count(length) {}

  friend class Argument;
  friend class Queue;

  nereid_buffer *buffer;
  size_t first, count;
};

/// Memory on a device.
template <Element T>
class Buffer : public Slice<T> {
public:
  /// Takes over a handle.
  explicit Buffer(nereid_buffer *handle)
      : Slice<T>(handle, 0, nereid_buffer_size(handle) / sizeof(T)), owned(handle) {}

  nereid_buffer *get() const { return owned.get(); }

private:
  detail::Owned<nereid_buffer, nereid_buffer_destroy> owned;
};

/// Device memory of the caller's own, as from `cudaMalloc`. Accesses are checked against `size`.
template <Element T>
struct DeviceSpan {
  T *data;
  size_t size;
};

template <typename T>
DeviceSpan(T *, size_t) -> DeviceSpan<T>;

/// What a launch converts each of its arguments to. It does not own the memory.
class Argument : public nereid_argument {
public:
  Argument(const nereid_argument &raw) : nereid_argument(raw) {}

  template <Element T>
  Argument(T scalar) : nereid_argument{NEREID_ARGUMENT_SCALAR, typeOf<T>, 0, 0, nullptr} {
    std::memcpy(&value, &scalar, sizeof scalar);
  }

  template <HostRange Range>
  Argument(Range &&range) : Argument(onHost(std::span(range))) {}

  template <typename T>
  Argument(const Slice<T> &slice)
      : nereid_argument{NEREID_ARGUMENT_BUFFER, typeOf<T>, slice.first * sizeof(T),
                        slice.count * sizeof(T), slice.buffer} {}

  template <typename T>
  Argument(DeviceSpan<T> span) : Argument(at(NEREID_ARGUMENT_DEVICE, span.data, span.size)) {}

private:
  template <typename T>
  static nereid_argument at(uint32_t where, const T *data, size_t count) {
    return {where, typeOf<T>, reinterpret_cast<uintptr_t>(data), count * sizeof(T), nullptr};
  }

  template <typename T, size_t extent>
  static nereid_argument onHost(std::span<T, extent> span) {
    return at(std::is_const_v<T> ? NEREID_ARGUMENT_CONST_HOST : NEREID_ARGUMENT_HOST, span.data(),
              span.size());
  }
};

/// Arguments whose number is known only at run time.
using Arguments = std::span<const nereid_argument>;

template <typename... Values>
concept ArgumentList = (std::is_convertible_v<Values, Argument> && ...);

namespace detail {

template <typename... Values>
std::array<nereid_argument, sizeof...(Values)> pack(Values &&...values) {
  return {Argument(std::forward<Values>(values))...};
}

} // namespace detail

/// As `nereid_kernel_options`.
struct KernelOptions {
  std::string name{};
  std::string fileName{};
  std::string target{};
  uint32_t warps = 4;
  uint32_t stages = 0;
  bool checked = true;
};

/// A function in Triton IR, with its options and the code that has been compiled from it.
class Kernel {
public:
  explicit Kernel(std::string_view text, const KernelOptions &options = {}) {
    nereid_kernel_options raw{
        sizeof raw, options.name.c_str(), options.fileName.c_str(), options.target.c_str(),
        nullptr,    options.warps,        options.stages,           !options.checked};
    owned.reset(
        detail::result<nereid_kernel *>(nereid_kernel_create, text.data(), text.size(), &raw));
  }

  /// Takes over a handle.
  explicit Kernel(nereid_kernel *handle) : owned(handle) {}

  /// Restores what `save` returned.
  static Kernel load(std::string_view saved) {
    return Kernel(detail::result<nereid_kernel *>(nereid_kernel_load, saved.data(), saved.size()));
  }

  std::string save() const { return detail::text(nereid_kernel_save, get()); }
  std::string_view name() const { return nereid_kernel_name(get()); }
  std::span<const nereid_parameter> parameters() const {
    return {nereid_kernel_parameters(get()), nereid_kernel_parameter_count(get())};
  }
  /// For the kernel's target, with no device.
  std::string emit(nereid_stage stage) const {
    return detail::text(nereid_kernel_emit, get(), stage);
  }
  nereid_kernel *get() const { return owned.get(); }

private:
  detail::Owned<nereid_kernel, nereid_kernel_destroy> owned;
};

/// A point in a queue's work.
class Event {
public:
  /// Takes over a handle.
  explicit Event(nereid_event *handle) : owned(handle) {}

  void synchronize() const { detail::check(nereid_event_synchronize(get())); }
  /// Waits for both events.
  std::chrono::nanoseconds since(const Event &start) const {
    return std::chrono::nanoseconds(
        detail::result<int64_t>(nereid_event_elapsed, start.get(), get()));
  }
  nereid_event *get() const { return owned.get(); }

private:
  detail::Owned<nereid_event, nereid_event_destroy> owned;
};

/// Launches that are prepared once, and launched together any number of times.
class Graph {
public:
  /// Takes over a handle.
  explicit Graph(nereid_graph *handle) : owned(handle) {}

  void add(const Kernel &kernel, Grid grid, Arguments arguments) {
    const uint32_t sizes[] = {grid.x, grid.y, grid.z};
    detail::check(nereid_graph_add(get(), kernel.get(), sizes, arguments.data(), arguments.size()));
  }
  template <typename... Values>
    requires ArgumentList<Values...>
  void add(const Kernel &kernel, Grid grid, Values &&...values) {
    add(kernel, grid, Arguments(detail::pack(std::forward<Values>(values)...)));
  }

  void launch() { detail::check(nereid_graph_launch(get())); }
  nereid_graph *get() const { return owned.get(); }

private:
  detail::Owned<nereid_graph, nereid_graph_destroy> owned;
};

/// Work in order. A fault is thrown once, by the next call that waits for the queue or reads what
/// the fault may have spoilt.
class Queue {
public:
  /// Takes over a handle.
  explicit Queue(nereid_queue *handle) : owned(handle) {}

  /// With host memory it returns when the results are there; otherwise it need not wait.
  void launch(const Kernel &kernel, Grid grid, Arguments arguments) {
    const uint32_t sizes[] = {grid.x, grid.y, grid.z};
    detail::check(
        nereid_queue_launch(get(), kernel.get(), sizes, arguments.data(), arguments.size()));
  }
  template <typename... Values>
    requires ArgumentList<Values...>
  void launch(const Kernel &kernel, Grid grid, Values &&...values) {
    launch(kernel, grid, Arguments(detail::pack(std::forward<Values>(values)...)));
  }

  void synchronize() { detail::check(nereid_queue_synchronize(get())); }
  /// Whether the work so far has finished. It does not wait.
  bool hasFinished() { return detail::result<uint32_t>(nereid_queue_query, get()) != 0; }
  /// Stops the launches so far, from any thread. One that is cut short counts as faulted.
  void cancel() { detail::check(nereid_queue_cancel(get())); }

  /// Copies between ranges of one length. With host memory, it waits.
  template <typename T>
  void copy(std::type_identity_t<std::span<const T>> from, const Slice<T> &to) {
    size_t bytes = sizeof(T) * sameLength(from.size(), to.count);
    detail::check(nereid_queue_write(get(), to.buffer, to.first * sizeof(T), from.data(), bytes));
  }
  template <typename T>
  void copy(const Slice<T> &from, std::type_identity_t<std::span<T>> to) {
    size_t bytes = sizeof(T) * sameLength(from.count, to.size());
    detail::check(nereid_queue_read(get(), from.buffer, from.first * sizeof(T), to.data(), bytes));
  }
  template <typename T>
  void copy(const Slice<T> &from, const Slice<T> &to) {
    size_t bytes = sizeof(T) * sameLength(from.count, to.count);
    detail::check(nereid_queue_copy(get(), to.buffer, to.first * sizeof(T), from.buffer,
                                    from.first * sizeof(T), bytes));
  }

  template <typename T>
  std::vector<T> download(const Slice<T> &from) {
    std::vector<T> host(from.size());
    copy(from, host);
    return host;
  }

  Event record() { return Event(detail::result<nereid_event *>(nereid_queue_record, get())); }
  void waitFor(const Event &event) { detail::check(nereid_queue_wait(get(), event.get())); }
  Graph newGraph() { return Graph(detail::result<nereid_graph *>(nereid_graph_create, get())); }
  nereid_queue *get() const { return owned.get(); }

private:
  static size_t sameLength(size_t from, size_t to) {
    if (from != to)
      throw Error(NEREID_FAILURE_ARGUMENT,
                  "cannot copy " + std::to_string(from) + " elements to " + std::to_string(to));
    return from;
  }

  detail::Owned<nereid_queue, nereid_queue_destroy> owned;
};

/// Somewhere to run kernels. It is also a queue: its own.
class Device : public Queue {
public:
  /// NEREID_DEVICE, else the first GPU, else the CPU.
  Device() : Device(open(nullptr)) {}
  /// "cuda", "cuda:N", "cpu" or "sim:ARCH".
  explicit Device(const std::string &name) : Device(open(name.c_str())) {}

  /// The names that can be opened here, best first.
  static std::vector<std::string> available() {
    std::string lines = detail::text(nereid_device_list);
    std::vector<std::string> names;
    for (size_t start = 0; start < lines.size(); start += names.back().size() + 1)
      names.push_back(lines.substr(start, lines.find('\n', start) - start));
    return names;
  }

  std::string_view name() const { return nereid_device_name(device()); }
  std::string_view description() const { return nereid_device_description(device()); }
  std::string_view target() const { return nereid_device_target(device()); }
  uint32_t processors() const { return nereid_device_processors(device()); }

  /// Zeroed.
  template <Element T>
  Buffer<T> allocate(size_t length) {
    uint64_t bytes = length > UINT64_MAX / sizeof(T) ? UINT64_MAX : length * sizeof(T);
    return Buffer<T>(detail::result<nereid_buffer *>(nereid_buffer_create, device(), bytes));
  }

  template <HostRange Range>
  auto upload(const Range &range) {
    std::span host(range);
    Buffer<typename decltype(host)::value_type> buffer(
        detail::result<nereid_buffer *>(nereid_buffer_reserve, device(), host.size_bytes()));
    copy(host, buffer);
    return buffer;
  }

  Queue newQueue() { return Queue(detail::result<nereid_queue *>(nereid_queue_create, device())); }
  /// A queue that works in the caller's `cudaStream_t`, which must outlive it.
  Queue queueOn(void *stream) {
    return Queue(detail::result<nereid_queue *>(nereid_queue_from_stream, device(), stream));
  }

  /// Compiles the variant that the arguments select, without running it.
  void compile(const Kernel &kernel, Arguments arguments) {
    detail::check(
        nereid_device_compile(device(), kernel.get(), arguments.data(), arguments.size()));
  }
  template <typename... Values>
    requires ArgumentList<Values...>
  void compile(const Kernel &kernel, Values &&...values) {
    compile(kernel, Arguments(detail::pack(std::forward<Values>(values)...)));
  }

  /// One stage of the variant that the arguments select.
  std::string emit(const Kernel &kernel, nereid_stage stage, Arguments arguments) {
    return detail::text(nereid_device_emit, device(), kernel.get(), arguments.data(),
                        arguments.size(), stage);
  }
  template <typename... Values>
    requires ArgumentList<Values...>
  std::string emit(const Kernel &kernel, nereid_stage stage, Values &&...values) {
    return emit(kernel, stage, Arguments(detail::pack(std::forward<Values>(values)...)));
  }

  /// Gives back pooled memory.
  void trim() { nereid_device_trim(device()); }
  nereid_device *device() const { return opened.get(); }

private:
  using Handle = detail::Owned<nereid_device, nereid_device_destroy>;

  static Handle open(const char *name) {
    return Handle(detail::result<nereid_device *>(nereid_device_open, name));
  }

  explicit Device(Handle handle)
      : Queue(detail::result<nereid_queue *>(nereid_queue_create, handle.get())),
        opened(std::move(handle)) {}

  Handle opened;
};

/// For people: the disk cache's folder, what it holds, and its limit.
inline std::string describeCache() { return detail::text(nereid_cache_describe); }
inline void clearCache() { detail::check(nereid_cache_clear()); }

} // namespace v1
} // namespace nereid

#endif
