package dev.nereid.bench;

import dev.nereid.bench.nereid.JavaWorker;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Request;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A worker for Java, one for the peers, and the folder that they share. */
final class Lane implements AutoCloseable {
  final Worker java;
  final Worker peer;
  private final Turns.Seat seat;
  private final String python;
  private final Scratch scratch = Scratch.create();
  private final Map<Request, Reply> known = new HashMap<>();

  Lane(Turns.Seat seat, String device, String dump, String python) throws IOException {
    this.seat = seat;
    this.python = python;
    java = new Worker(JavaWorker.command(device, dump, scratch.folder()), seat);
    peer = newPeer();
  }

  Worker newPeer() {
    return new Worker(
        List.of(
            python,
            "-B",
            Path.of(System.getProperty("nereid.bench.peers", "bench/peers"), "worker.py")
                .toString(),
            System.getProperty("nereid.bench.native", ""),
            scratch.folder().toString()),
        seat);
  }

  /** A request that an earlier row made too is not measured again. */
  Reply measure(Request request, Duration limit) {
    return known.computeIfAbsent(request, _ -> ask(request, limit));
  }

  private Reply ask(Request request, Duration limit) {
    if (!request.who().equals(JavaWorker.STREAM)) {
      return (JavaWorker.runs(request.who()) ? java : peer).ask(request, limit);
    }
    // The JIT stops inlining a stream's lambda once it has seen several, which slows the stream.
    try (var fresh = new Worker(JavaWorker.command("cpu", "", scratch.folder()), seat)) {
      return fresh.ask(request, limit);
    }
  }

  @Override
  public void close() {
    try (scratch;
        java) {
      peer.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
