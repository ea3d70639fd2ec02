package dev.nereid.bench;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Reply.Status;
import dev.nereid.bench.protocol.Turn;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A child process that runs contenders. One that hangs, dies or loses its device is replaced, so
 * that a failure costs one measurement and not the rest.
 */
final class Worker implements AutoCloseable {
  private static final Gson JSON = new Gson();
  private static final String REPLY_MARK = "{\"status\"";
  private static final Duration START_LIMIT = Duration.ofMinutes(2);

  private static final Duration EXIT_LIMIT = Duration.ofSeconds(5);
  private static final long SHORTEST_WAIT_NANOS = 50_000_000;

  /** How setsid says that it cannot run a program. */
  private static final List<Integer> CANNOT_RUN = List.of(126, 127);

  private final List<String> command;
  private final Turns.Seat seat;
  private Process process;
  private Reply greeting;

  Worker(List<String> command, Turns.Seat seat) {
    this.command = command;
    this.seat = seat;
  }

  /** Starts the process if need be, and returns what it says of itself. */
  Reply start() {
    if (process == null && (greeting == null || greeting.status() == Status.OK)) {
      try {
        Process started = seat.start(command);
        process = started;
        greeting = receive(START_LIMIT);
        if (process == null && CANNOT_RUN.contains(started.exitValue())) {
          greeting = Reply.of(Status.ABSENT, "cannot run " + command.getFirst());
        }
      } catch (IOException e) {
        greeting = Reply.of(Status.ABSENT, e.getMessage());
      }
    }
    return greeting;
  }

  Reply ask(Object request, Duration limit) {
    if (start().status() != Status.OK) {
      return greeting;
    }
    send(JSON.toJson(request));
    return receive(limit);
  }

  private void send(String line) {
    new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8).println(line);
  }

  private Reply receive(Duration limit) {
    Reply reply;
    try {
      reply = serveTurns(seat.nanos() + limit.toNanos());
    } catch (TimeoutException _) {
      reply = Reply.of(Status.FAILED, "no answer in " + limit.toSeconds() + " s");
      kill();
    } catch (ExecutionException | InterruptedException | JsonParseException e) {
      reply = Reply.of(Status.FAILED, e.toString());
    } finally {
      seat.giveBackAll();
    }
    if (reply.status() == Status.FAILED) {
      close();
    }
    return reply;
  }

  private Reply serveTurns(long deadline)
      throws ExecutionException, InterruptedException, TimeoutException {
    BufferedReader lines = process.inputReader(StandardCharsets.UTF_8);
    while (true) {
      var reading = new FutureTask<>(() -> nextMessage(lines));
      Thread.ofPlatform().daemon().start(reading);
      switch (await(reading, deadline)) {
        case null -> {
          return Reply.of(Status.FAILED, "the worker's process ended");
        }
        case Turn.TAKE -> {
          seat.take();
          send("");
        }
        case Turn.GIVE_BACK -> seat.giveBack();
        case String reply -> {
          return JSON.fromJson(reply, Reply.class);
        }
      }
    }
  }

  /** Passes on whatever else is printed, by a profiler or a dying JVM, say. */
  private static String nextMessage(BufferedReader lines) throws IOException {
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      if (line.startsWith(REPLY_MARK) || line.equals(Turn.TAKE) || line.equals(Turn.GIVE_BACK)) {
        return line;
      }
      System.out.println(line);
    }
    return null;
  }

  /** The deadline is on the lane's clock, so other lanes' turns put it off. */
  private <T> T await(Future<T> future, long deadline)
      throws ExecutionException, InterruptedException, TimeoutException {
    while (true) {
      try {
        long nanos = Math.max(deadline - seat.nanos(), SHORTEST_WAIT_NANOS);
        return future.get(nanos, TimeUnit.NANOSECONDS);
      } catch (TimeoutException e) {
        if (seat.nanos() >= deadline) {
          throw e;
        }
      }
    }
  }

  private void kill() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
    process = null;
  }

  @Override
  public void close() {
    if (process == null) {
      return;
    }
    try {
      process.getOutputStream().close();
      await(process.onExit(), seat.nanos() + EXIT_LIMIT.toNanos());
    } catch (ExecutionException | InterruptedException | TimeoutException _) {
      // It is killed below.
    } catch (IOException e) {
      if (process.isAlive()) {
        throw new UncheckedIOException(e);
      }
    } finally {
      kill();
    }
  }
}
