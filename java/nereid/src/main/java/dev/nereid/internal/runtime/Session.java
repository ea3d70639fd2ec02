package dev.nereid.internal.runtime;

import dev.nereid.LaunchException;
import dev.nereid.NereidException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One opening of a device: its own stream, and every resource that closes with it. */
public final class Session {
  /** How long closing waits for launches to finish, and then for them to stop. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final Backend backend;
  private final Backend.Stream stream;
  private final Members members = new Members(ConcurrentHashMap.newKeySet(), new AtomicBoolean());

  /** What resources know of their session. The cleaner holds them, so it must not lead there. */
  record Members(Set<Resource> resources, AtomicBoolean closed) {}

  /** Opens a back end. */
  public Session(Backend backend) {
    this.backend = backend;
    this.stream = backend.newStream();
    adopt(this, stream);
  }

  /** Returns the back end. */
  public Backend backend() {
    return backend;
  }

  /** Returns the device's own stream. */
  public Backend.Stream stream() {
    return stream;
  }

  /** Creates a stream, for the caller to {@link #adopt}. */
  public Backend.Stream newStream() {
    checkOpen();
    return backend.newStream();
  }

  /** Closes a resource with this session, or earlier if its owner becomes unreachable. */
  public <T extends Resource> T adopt(Object owner, T resource) {
    Resource.CLEANER.register(owner, resource);
    resource.join(members);
    if (members.closed.get()) {
      resource.close();
      checkOpen();
    }
    return resource;
  }

  /** Tells whether the device has yet to be closed. */
  public boolean isOpen() {
    return !members.closed.get();
  }

  /** Throws if the device is closed. */
  public void checkOpen() {
    if (!isOpen()) {
      throw new LaunchException("the device is closed");
    }
  }

  /** Stops the launches so far, in every stream. */
  public void cancel() {
    streams().forEach(Backend.Stream::cancel);
  }

  private List<Backend.Stream> streams() {
    var streams = new ArrayList<Backend.Stream>();
    for (Resource resource : members.resources) {
      if (resource instanceof Backend.Stream queue) {
        streams.add(queue);
      }
    }
    return streams;
  }

  /**
   * Gives every stream a while to finish and cancels those that do not, closes every resource, and
   * then throws any fault that a finished stream has left.
   */
  public void close() {
    if (members.closed.getAndSet(true)) {
      return;
    }
    List<Backend.Stream> busy = streams();
    var held = new ArrayList<Backend.Stream>();
    for (Backend.Stream queue : busy) {
      if (queue.tryAcquire()) {
        held.add(queue);
        queue.close();
      }
    }
    awaitAll(busy, held, _ -> {});
    List<Backend.Stream> cancelled = List.copyOf(busy);
    awaitAll(busy, held, Backend.Stream::cancel);

    NereidException failure = null;
    for (Backend.Stream queue : held) {
      try {
        // A cancellation is left to the threads that still wait for the results.
        if (!cancelled.contains(queue)) {
          queue.synchronize();
        }
      } catch (NereidException e) {
        if (failure == null) {
          failure = e;
        } else {
          failure.addSuppressed(e);
        }
      }
      if (busy.contains(queue)) {
        Thread.ofPlatform().daemon().name("nereid-close").start(queue::release);
      } else {
        queue.release();
      }
    }
    members.resources.forEach(Resource::close);
    backend.trim();
    if (failure != null) {
      throw failure;
    }
  }

  /** Takes each stream out of {@code busy} once it has finished and no other thread is in it. */
  private static void awaitAll(
      List<Backend.Stream> busy, List<Backend.Stream> held, Consumer<Backend.Stream> meanwhile) {
    Backend.Stream.await(
        () -> {
          busy.forEach(meanwhile);
          busy.removeIf(
              queue -> queue.users() <= (held.contains(queue) ? 1 : 0) && queue.hasFinished());
          return busy.isEmpty();
        },
        PATIENCE.toNanos());
  }
}
