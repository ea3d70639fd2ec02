#include "Api/Handles.h"

using namespace nereid;
using namespace nereid::api;

namespace {

runtime::Queue &queueOf(nereid_queue *queue) { return *required(queue, "the queue").queue; }

const runtime::Buffer &bufferOf(const nereid_buffer *buffer) {
  return *required(buffer, "the buffer").buffer;
}

runtime::Grid gridOf(const uint32_t *sizes) {
  return {required(sizes, "the grid"), sizes[1], sizes[2]};
}

const runtime::Marker &markerOn(const runtime::Device &device, const nereid_event *event) {
  if (&required(event, "the event").device != &device)
    fail(Failure::Argument, "the event belongs to another device, ", event->device.backend->name);
  return *event->marker;
}

nereid_error *createQueue(nereid_device *device, std::optional<void *> stream,
                          nereid_queue **queue) {
  return producing(queue, [&] {
    return new nereid_queue{required(device, "the device").device.openQueue(stream)};
  });
}

} // namespace

nereid_error *nereid_queue_create(nereid_device *device, nereid_queue **queue) {
  return createQueue(device, std::nullopt, queue);
}

nereid_error *nereid_queue_from_stream(nereid_device *device, void *stream, nereid_queue **queue) {
  return createQueue(device, stream, queue);
}

void *nereid_queue_stream(const nereid_queue *queue) { return queue->queue->streamHandle(); }

void nereid_queue_destroy(nereid_queue *queue) {
  // A graph may keep the queue itself alive.
  if (queue)
    nereid_error_destroy(guarded([&] { queue->queue->releaseAll(); }));
  delete queue;
}

nereid_error *nereid_queue_launch(nereid_queue *queue, const nereid_kernel *kernel,
                                  const uint32_t grid[3], const nereid_argument *arguments,
                                  size_t count) {
  return guarded([&] {
    runtime::Call call = callOf(queueOf(queue).device, kernel, arguments, count);
    queue->queue->launch(call, gridOf(grid));
  });
}

nereid_error *nereid_queue_run(nereid_queue *queue, const nereid_kernel *kernel,
                               const uint32_t grid[3], const nereid_argument *arguments,
                               size_t count) {
  return guarded([&] {
    runtime::Call call = callOf(queueOf(queue).device, kernel, arguments, count);
    queue->queue->run(call, gridOf(grid));
  });
}

nereid_error *nereid_queue_synchronize(nereid_queue *queue) {
  return guarded([&] { queueOf(queue).synchronize(); });
}

nereid_error *nereid_queue_cancel(nereid_queue *queue) {
  return guarded([&] { queueOf(queue).cancel(); });
}

nereid_error *nereid_queue_query(nereid_queue *queue, uint32_t *finished) {
  return producing(finished, [&] { return queueOf(queue).releaseFinished() ? 1U : 0U; });
}

nereid_error *nereid_queue_write(nereid_queue *queue, nereid_buffer *buffer, uint64_t offset,
                                 const void *source, size_t size) {
  return guarded([&] {
    requireMemory(source, size, "the source");
    queueOf(queue).write(bufferOf(buffer), offset, source, size);
  });
}

nereid_error *nereid_queue_read(nereid_queue *queue, const nereid_buffer *buffer, uint64_t offset,
                                void *destination, size_t size) {
  return guarded([&] {
    requireMemory(destination, size, "the destination");
    queueOf(queue).read(bufferOf(buffer), offset, destination, size);
  });
}

nereid_error *nereid_queue_copy(nereid_queue *queue, nereid_buffer *destination,
                                uint64_t destination_offset, const nereid_buffer *source,
                                uint64_t source_offset, uint64_t size) {
  return guarded([&] {
    queueOf(queue).copy(bufferOf(destination), destination_offset, bufferOf(source), source_offset,
                        size);
  });
}

nereid_error *nereid_graph_create(nereid_queue *queue, nereid_graph **graph) {
  return producing(
      graph, [&] { return new nereid_graph{runtime::Graph(required(queue, "the queue").queue)}; });
}

nereid_error *nereid_graph_add(nereid_graph *handle, const nereid_kernel *kernel,
                               const uint32_t grid[3], const nereid_argument *arguments,
                               size_t count) {
  return guarded([&] {
    runtime::Graph &graph = required(handle, "the graph").graph;
    runtime::Call call = callOf(graph.queue->device, kernel, arguments, count);
    graph.add(call, gridOf(grid));
  });
}

nereid_error *nereid_graph_launch(nereid_graph *graph) {
  return guarded([&] { required(graph, "the graph").graph.launch(); });
}

void nereid_graph_destroy(nereid_graph *graph) { delete graph; }

nereid_error *nereid_queue_record(nereid_queue *queue, nereid_event **event) {
  return producing(event,
                   [&] { return new nereid_event{queueOf(queue).device, queue->queue->mark()}; });
}

nereid_error *nereid_queue_wait(nereid_queue *queue, const nereid_event *event) {
  return guarded([&] { queueOf(queue).holdUntil(markerOn(queue->queue->device, event)); });
}

nereid_error *nereid_event_synchronize(const nereid_event *event) {
  return guarded([&] { required(event, "the event").marker->wait(); });
}

nereid_error *nereid_event_elapsed(const nereid_event *start, const nereid_event *end,
                                   int64_t *nanoseconds) {
  return producing(nanoseconds, [&] {
    const runtime::Marker &first = markerOn(required(end, "the event").device, start);
    first.wait();
    end->marker->wait();
    return end->marker->nanosecondsSince(first);
  });
}

void nereid_event_destroy(nereid_event *event) { delete event; }
