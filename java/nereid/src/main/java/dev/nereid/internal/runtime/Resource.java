package dev.nereid.internal.runtime;

import dev.nereid.LaunchException;
import java.util.concurrent.atomic.AtomicInteger;

/** Something that one thread may close while others use it. The last of them frees it. */
public abstract class Resource implements AutoCloseable, Runnable {
  /** Closes the resources whose owners were dropped. */
  public static final Reaper CLEANER = new Reaper();

  private static final int CLOSED = Integer.MIN_VALUE;

  /** The number of users, with the sign bit set once closed. */
  private final AtomicInteger state = new AtomicInteger();

  private final String noun;
  private volatile Session.Members siblings;
  private volatile boolean dropped;

  /** Takes what messages call the resource. */
  protected Resource(String noun) {
    this.noun = noun;
  }

  /** Runs once, when the resource is closed and unused. */
  protected abstract void free();

  /** Keeps the resource until {@link #release}, unless it is closed. */
  public final boolean tryAcquire() {
    for (int users = state.get(); users >= 0; users = state.get()) {
      if (state.compareAndSet(users, users + 1)) {
        return true;
      }
    }
    return false;
  }

  /** Keeps the resource until {@link #release}, or throws if it is closed. */
  public final void acquire() {
    if (!tryAcquire()) {
      throw new LaunchException(
          "the " + (siblings != null && siblings.closed().get() ? "device" : noun) + " is closed");
    }
  }

  /** Ends one use. */
  public final void release() {
    if (state.decrementAndGet() == CLOSED) {
      try {
        free();
      } finally {
        if (siblings != null) {
          siblings.resources().remove(this);
        }
      }
    }
  }

  final int users() {
    return state.get() & ~CLOSED;
  }

  final void join(Session.Members members) {
    siblings = members;
    members.resources().add(this);
  }

  /** Waits for the work so far in each open stream of the session. Faults stay in their streams. */
  protected final void awaitStreams() {
    for (Resource sibling : siblings.resources()) {
      if (sibling instanceof Backend.Stream stream && stream.tryAcquire()) {
        try (Backend.Marker end = stream.record()) {
          end.synchronize();
        } finally {
          stream.release();
        }
      }
    }
  }

  /** Tells whether the owner became unreachable without closing it. */
  protected final boolean wasDropped() {
    return dropped;
  }

  @Override
  public final void close() {
    if (tryAcquire()) {
      for (int users = state.get(); !state.compareAndSet(users, users | CLOSED); ) {
        users = state.get();
      }
      release();
    }
  }

  /** Closes the resource, as a cleaner's action. */
  @Override
  public final void run() {
    dropped = true;
    close();
  }
}
