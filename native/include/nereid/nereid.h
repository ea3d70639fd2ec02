// Nereid's C API: compiles kernels written in Triton IR and runs them on a GPU or the CPU.
//
// Errors. A function that can fail returns NULL on success, and otherwise an error that the caller
// destroys. Its output parameters are then left as they were.
//
// Ownership. Each handle that comes out of an output parameter belongs to the caller, who passes it
// once to its destroy function. Destroy functions accept NULL, and handles may be destroyed in any
// order. No function keeps a pointer that it was given, unless it says so.
//
// Threads. Any function may be called from any thread, and a handle may be used by several threads
// at once, except that its destroy function must be the last call on it. The calling thread's CUDA
// context is the same after a call as before.

#ifndef NEREID_NEREID_H
#define NEREID_NEREID_H

// NOLINTBEGIN: this header is C.

#include <stddef.h>
#include <stdint.h>

#define NEREID_API __attribute__((visibility("default")))
#define NEREID_CHECK __attribute__((warn_unused_result))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nereid_error nereid_error;
typedef struct nereid_bytes nereid_bytes;
typedef struct nereid_kernel nereid_kernel;
typedef struct nereid_device nereid_device;
typedef struct nereid_buffer nereid_buffer;
typedef struct nereid_queue nereid_queue;
typedef struct nereid_event nereid_event;
typedef struct nereid_graph nereid_graph;

/// The library's version, such as "0.1.0". The string is static.
NEREID_API const char *nereid_version(void);

// Errors and results

typedef enum nereid_failure {
  /// The kernel's text or options cannot be compiled. Nothing has changed.
  NEREID_FAILURE_COMPILE = 1,
  /// An argument of the call or of the launch is wrong. Nothing has changed.
  NEREID_FAILURE_ARGUMENT = 2,
  /// A kernel went out of bounds, failed an assertion or was cancelled. The device stays usable.
  NEREID_FAILURE_FAULT = 3,
  /// The device stays usable.
  NEREID_FAILURE_OUT_OF_MEMORY = 4,
  /// The device is unknown, absent or broken.
  NEREID_FAILURE_DEVICE = 5
} nereid_failure;

NEREID_API nereid_failure nereid_error_failure(const nereid_error *error);
/// UTF-8 text for the user, which lives as long as the error.
NEREID_API const char *nereid_error_message(const nereid_error *error);
NEREID_API void nereid_error_destroy(nereid_error *error);

/// The contents, followed by a zero byte. They live as long as the handle.
NEREID_API const char *nereid_bytes_data(const nereid_bytes *bytes);
NEREID_API size_t nereid_bytes_size(const nereid_bytes *bytes);
NEREID_API void nereid_bytes_destroy(nereid_bytes *bytes);

// Kernels

typedef enum nereid_type {
  /// One byte in memory.
  NEREID_TYPE_I1 = 0,
  NEREID_TYPE_I8 = 1,
  NEREID_TYPE_I16 = 2,
  NEREID_TYPE_I32 = 3,
  NEREID_TYPE_I64 = 4,
  NEREID_TYPE_F8E4M3 = 5,
  NEREID_TYPE_F8E5M2 = 6,
  NEREID_TYPE_F16 = 7,
  NEREID_TYPE_BF16 = 8,
  NEREID_TYPE_F32 = 9,
  NEREID_TYPE_F64 = 10,
  /// Memory that suits a pointer to any type.
  NEREID_TYPE_ANY = 255
} nereid_type;

/// The type's name in Triton IR, such as "bf16". The string is static.
NEREID_API const char *nereid_type_name(nereid_type type);

/// Set `size`, and leave at zero each field that should take its default.
typedef struct nereid_kernel_options {
  /// `sizeof(nereid_kernel_options)`, so that later versions can add fields.
  size_t size;
  /// The function to compile. By default, the only public one.
  const char *name;
  /// Names the text in diagnostics.
  const char *file_name;
  /// Such as "sm_80". By default, the best one for the device of each launch.
  const char *target;
  /// For a front end whose users count arguments differently: how messages refer to each parameter,
  /// in place of "argument 1 (x)". The array ends with NULL.
  const char *const *parameter_labels;
  /// The most warps in a GPU program: a power of two up to 32. By default 4.
  uint32_t warps;
  /// Depth of the load pipelines, up to 16. By default the compiler chooses.
  uint32_t stages;
  /// Non-zero leaves out the bounds checks.
  uint32_t unchecked;
} nereid_kernel_options;

/// Parses and verifies `size` bytes of Triton IR. Code is generated later, by the first launch that
/// needs it, and is kept in the kernel. `options` may be NULL.
NEREID_API NEREID_CHECK nereid_error *nereid_kernel_create(const char *text, size_t size,
                                                           const nereid_kernel_options *options,
                                                           nereid_kernel **kernel);
/// Launches that are still running are not disturbed.
NEREID_API void nereid_kernel_destroy(nereid_kernel *kernel);

/// The string lives as long as the kernel.
NEREID_API const char *nereid_kernel_name(const nereid_kernel *kernel);
NEREID_API size_t nereid_kernel_parameter_count(const nereid_kernel *kernel);

typedef enum nereid_parameter_flag {
  NEREID_PARAMETER_POINTER = 1,
  NEREID_PARAMETER_MAY_READ = 2,
  NEREID_PARAMETER_MAY_WRITE = 4
} nereid_parameter_flag;

typedef struct nereid_parameter {
  /// Empty where the text gives none. The string lives as long as the kernel.
  const char *name;
  /// The scalar's `nereid_type`, or the one that the pointer points to.
  uint32_t type;
  /// A combination of `nereid_parameter_flag`.
  uint32_t flags;
} nereid_parameter;

/// The kernel's parameters, in order. The array lives as long as the kernel.
NEREID_API const nereid_parameter *nereid_kernel_parameters(const nereid_kernel *kernel);

typedef enum nereid_stage {
  /// Triton IR, as parsed.
  NEREID_STAGE_TTIR = 0,
  /// Triton IR with layouts.
  NEREID_STAGE_TTGIR = 1,
  NEREID_STAGE_LLIR = 2,
  /// PTX, AMDGCN or host assembly.
  NEREID_STAGE_ASM = 3,
  /// A cubin (made by `ptxas`), an AMD code object (linked by `ld.lld`) or a host object.
  NEREID_STAGE_BIN = 4,
  /// For people: registers, spills, shared memory, and what became of each dot and access.
  NEREID_STAGE_REPORT = 5
} nereid_stage;

/// One stage of the compiler, for the kernel's target and the variant that the text's hints allow.
/// It needs no device.
NEREID_API NEREID_CHECK nereid_error *nereid_kernel_emit(const nereid_kernel *kernel,
                                                         nereid_stage stage, nereid_bytes **output);

/// The kernel's text and options, with all the code that it has compiled so far.
NEREID_API NEREID_CHECK nereid_error *nereid_kernel_save(const nereid_kernel *kernel,
                                                         nereid_bytes **saved);
/// Restores a saved kernel. Code from another build of Nereid or for another processor is compiled
/// afresh. Damage is detected, but the bytes hold machine code: load only what you would run.
NEREID_API NEREID_CHECK nereid_error *nereid_kernel_load(const void *saved, size_t size,
                                                         nereid_kernel **kernel);

/// The making of one variant of a kernel for one device. Later versions may add fields.
typedef struct nereid_compilation {
  const char *device;
  /// Why no earlier variant would do, such as "argument 4 (n) is 1".
  const char *reason;
  int64_t nanoseconds;
  /// Non-zero if the code came from the disk cache or from a saved kernel.
  uint32_t cached;
} nereid_compilation;

/// The kernel's compilations, oldest first, and NULL past the last. Each lives as long as the
/// kernel.
NEREID_API const nereid_compilation *nereid_kernel_compilation(const nereid_kernel *kernel,
                                                               size_t index);

// The disk cache

/// For people: the cache's folder, what it holds, and its limit.
NEREID_API NEREID_CHECK nereid_error *nereid_cache_describe(nereid_bytes **text);
/// Removes compiled code, tuning results and reproducers. Other processes may be using the cache.
NEREID_API NEREID_CHECK nereid_error *nereid_cache_clear(void);

// Arguments

typedef enum nereid_argument_kind {
  /// `value` holds the scalar's bits in its low bytes. An integer suits any integer parameter that
  /// can hold it, and an f32 also suits an f64.
  NEREID_ARGUMENT_SCALAR = 0,
  /// `size` bytes of `buffer`, from byte `value` on.
  NEREID_ARGUMENT_BUFFER = 1,
  /// `size` bytes of host memory at address `value`, aligned or not. Elements that the kernel
  /// leaves
  /// alone are not written, so other threads may write them meanwhile.
  NEREID_ARGUMENT_HOST = 2,
  /// The same, for a parameter that the kernel does not write.
  NEREID_ARGUMENT_CONST_HOST = 3,
  /// `size` bytes at address `value` on the device, which the caller allocated (with `cudaMalloc`,
  /// say) and keeps until the launch has finished.
  NEREID_ARGUMENT_DEVICE = 4
} nereid_argument_kind;

typedef struct nereid_argument {
  /// A `nereid_argument_kind`.
  uint32_t kind;
  /// The `nereid_type` of the scalar or of the elements.
  uint32_t type;
  uint64_t value;
  uint64_t size;
  const nereid_buffer *buffer;
} nereid_argument;

// Devices

/// The names of the devices that can be opened here, best first, each on a line.
NEREID_API NEREID_CHECK nereid_error *nereid_device_list(nereid_bytes **names);
/// Opens "cuda", "cuda:N", "cpu" or "sim:ARCH". NULL takes the environment's NEREID_DEVICE, else
/// the first GPU, else the CPU. A CUDA device works in its primary context, as the CUDA runtime
/// does.
NEREID_API NEREID_CHECK nereid_error *nereid_device_open(const char *name, nereid_device **device);
/// The device's queues, buffers and events stay usable.
NEREID_API void nereid_device_destroy(nereid_device *device);

/// Such as "cuda:0". This string and the next two are static.
NEREID_API const char *nereid_device_name(const nereid_device *device);
NEREID_API const char *nereid_device_description(const nereid_device *device);
/// The best target that the device runs.
NEREID_API const char *nereid_device_target(const nereid_device *device);
/// A GPU's multiprocessors, the CPU's threads, or a small number for the simulator.
NEREID_API uint32_t nereid_device_processors(const nereid_device *device);

/// The bytes that new buffers can still take, with those that the device keeps for reuse.
NEREID_API NEREID_CHECK nereid_error *nereid_device_free_memory(nereid_device *device,
                                                                uint64_t *bytes);

/// Checks the arguments and compiles the variant that they select, without launching it.
NEREID_API NEREID_CHECK nereid_error *nereid_device_compile(nereid_device *device,
                                                            const nereid_kernel *kernel,
                                                            const nereid_argument *arguments,
                                                            size_t count);
/// One stage of the compiler, for the variant that these arguments select on this device.
NEREID_API NEREID_CHECK nereid_error *nereid_device_emit(nereid_device *device,
                                                         const nereid_kernel *kernel,
                                                         const nereid_argument *arguments,
                                                         size_t count, nereid_stage stage,
                                                         nereid_bytes **output);
/// Gives back the memory that the device keeps from destroyed buffers for new ones. A GPU would
/// wait for all its kernels to do so, and therefore keeps the memory while a queue has work.
NEREID_API void nereid_device_trim(nereid_device *device);

// Memory

/// Allocates zeroed device memory, aligned to 256 bytes.
NEREID_API NEREID_CHECK nereid_error *nereid_buffer_create(nereid_device *device, uint64_t size,
                                                           nereid_buffer **buffer);
/// The same without zeroing, for a buffer that is about to be filled: it may hold earlier data.
NEREID_API NEREID_CHECK nereid_error *nereid_buffer_reserve(nereid_device *device, uint64_t size,
                                                            nereid_buffer **buffer);
/// A buffer over the caller's device memory, which no other buffer may overlap. Before you free the
/// memory, destroy the graphs that use the buffer, synchronise it for writing, and destroy it.
NEREID_API NEREID_CHECK nereid_error *nereid_buffer_wrap(nereid_device *device, uint64_t address,
                                                         uint64_t size, nereid_buffer **buffer);
/// The memory is reused only after the launches and copies that were given the buffer have
/// finished. Other work that uses its address is the caller's to wait for.
NEREID_API void nereid_buffer_destroy(nereid_buffer *buffer);
/// Waits for the work of every queue that may write `size` bytes from `offset`, and returns any
/// fault that may have spoilt them and has not been returned yet. With `for_writing`, it waits for
/// the work that may read them too, and leaves faults in their queues. Copies do this by
/// themselves; call it before you use the buffer's address.
NEREID_API NEREID_CHECK nereid_error *nereid_buffer_synchronize(const nereid_buffer *buffer,
                                                                uint64_t offset, uint64_t size,
                                                                uint32_t for_writing);
NEREID_API uint64_t nereid_buffer_size(const nereid_buffer *buffer);
/// A CUDA device pointer, or on other devices a host address.
NEREID_API uint64_t nereid_buffer_address(const nereid_buffer *buffer);

/// Allocates host memory that the device copies fastest: page-locked, for a GPU. It is not zeroed.
NEREID_API NEREID_CHECK nereid_error *nereid_host_memory_create(nereid_device *device, size_t size,
                                                                void **memory);
NEREID_API void nereid_host_memory_destroy(nereid_device *device, void *memory);

// Queues. Work in one queue runs in order. A fault is kept in its queue, and returned once, by the
// next call that waits for the queue, or that would give the host data that the fault may have
// spoilt. A copy comes after the work of any queue that writes its bytes, or reads those it writes.

NEREID_API NEREID_CHECK nereid_error *nereid_queue_create(nereid_device *device,
                                                          nereid_queue **queue);
/// A queue that works in the caller's `cudaStream_t` or `CUstream`. The stream must belong to the
/// device's primary context and outlive the queue.
NEREID_API NEREID_CHECK nereid_error *nereid_queue_from_stream(nereid_device *device, void *stream,
                                                               nereid_queue **queue);
/// The queue's `CUstream`, in which other libraries may work too; NULL on other devices.
NEREID_API void *nereid_queue_stream(const nereid_queue *queue);
/// Waits for the queue's work, so cancel an endless kernel first. A fault that has not been
/// returned is left to the buffers that it may have spoilt. The queue's graphs stay usable.
NEREID_API void nereid_queue_destroy(nereid_queue *queue);

/// Runs `grid[0] * grid[1] * grid[2]` programs: up to 2^31 - 1 along the first axis, and 65,535
/// along the others. With a host argument it is `nereid_queue_run`; otherwise it need not wait.
NEREID_API NEREID_CHECK nereid_error *
nereid_queue_launch(nereid_queue *queue, const nereid_kernel *kernel, const uint32_t grid[3],
                    const nereid_argument *arguments, size_t count);
/// Waits for the queue, launches, and waits again. A fault of this launch goes to this caller, even
/// if other threads share the queue.
NEREID_API NEREID_CHECK nereid_error *
nereid_queue_run(nereid_queue *queue, const nereid_kernel *kernel, const uint32_t grid[3],
                 const nereid_argument *arguments, size_t count);
/// Waits for the queue's work.
NEREID_API NEREID_CHECK nereid_error *nereid_queue_synchronize(nereid_queue *queue);
/// Tells whether the queue's launches and copies have finished, without waiting for them. It gives
/// zero while another thread is using the queue. Faults stay in the queue.
NEREID_API NEREID_CHECK nereid_error *nereid_queue_query(nereid_queue *queue, uint32_t *finished);
/// Stops the launches that the queue has been given so far, and returns at once. A launch that is
/// cut short counts as faulted, and what it may write is unspecified. Later launches run as usual.
NEREID_API NEREID_CHECK nereid_error *nereid_queue_cancel(nereid_queue *queue);

/// Copies `size` bytes from the host into the buffer, and waits for the queue.
NEREID_API NEREID_CHECK nereid_error *nereid_queue_write(nereid_queue *queue, nereid_buffer *buffer,
                                                         uint64_t offset, const void *source,
                                                         size_t size);
/// Copies `size` bytes from the buffer to the host, and waits for the queue.
NEREID_API NEREID_CHECK nereid_error *nereid_queue_read(nereid_queue *queue,
                                                        const nereid_buffer *buffer,
                                                        uint64_t offset, void *destination,
                                                        size_t size);
/// Copies between two ranges of device memory that do not overlap. It need not wait.
NEREID_API NEREID_CHECK nereid_error *
nereid_queue_copy(nereid_queue *queue, nereid_buffer *destination, uint64_t destination_offset,
                  const nereid_buffer *source, uint64_t source_offset, uint64_t size);

// Graphs. A graph is a sequence of launches that is checked and compiled once, and then costs
// little to launch again and again. On a GPU, a sequence of several becomes a CUDA graph.

/// An empty graph, which will run in `queue`.
NEREID_API NEREID_CHECK nereid_error *nereid_graph_create(nereid_queue *queue,
                                                          nereid_graph **graph);
/// Appends a launch without host arguments, to a graph that has not been launched yet. The graph
/// keeps the code and the buffers until it is destroyed.
NEREID_API NEREID_CHECK nereid_error *
nereid_graph_add(nereid_graph *graph, const nereid_kernel *kernel, const uint32_t grid[3],
                 const nereid_argument *arguments, size_t count);
/// Puts all the launches in the graph's queue, in order. It need not wait.
NEREID_API NEREID_CHECK nereid_error *nereid_graph_launch(nereid_graph *graph);
/// Launches that are still running are not disturbed.
NEREID_API void nereid_graph_destroy(nereid_graph *graph);

// Events

/// Marks the point that the queue's work has reached so far.
NEREID_API NEREID_CHECK nereid_error *nereid_queue_record(nereid_queue *queue,
                                                          nereid_event **event);
/// Holds back the queue's later work until the event, of the same device, has happened.
NEREID_API NEREID_CHECK nereid_error *nereid_queue_wait(nereid_queue *queue,
                                                        const nereid_event *event);
/// Waits for the event. Faults stay in their queue.
NEREID_API NEREID_CHECK nereid_error *nereid_event_synchronize(const nereid_event *event);
/// Waits for both events, and gives the time between them on the device's clock.
NEREID_API NEREID_CHECK nereid_error *
nereid_event_elapsed(const nereid_event *start, const nereid_event *end, int64_t *nanoseconds);
NEREID_API void nereid_event_destroy(nereid_event *event);

#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif
