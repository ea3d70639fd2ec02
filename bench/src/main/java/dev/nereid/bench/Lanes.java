package dev.nereid.bench;

import dev.nereid.bench.protocol.Problem;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Shares rows out among lanes. */
final class Lanes implements AutoCloseable {
  private static final List<String> SLOWEST_FIRST = List.of("llama", "gpt2", "part-");

  /** These take no turn, since they start processes and compile while they are timed. */
  private static final List<String> ALONE = List.of("launch", "compile", "start");

  private final Turns turns;
  private final List<Lane> lanes = new ArrayList<>();

  Lanes(int count, String device, String dump, String python) throws IOException {
    turns = new Turns(count);
    for (int i = 0; i < count; i++) {
      lanes.add(new Lane(turns.seat(i), device, dump, python));
    }
  }

  List<Lane> all() {
    return List.copyOf(lanes);
  }

  /** Only the first lane is left open afterwards. */
  void run(List<Row> rows, BiConsumer<Lane, Row> action) {
    List<Row> left = rows;
    if (lanes.size() > 1) {
      Queue<List<Row>> queue = queue(rows.stream().filter(row -> !runsAlone(row)).toList());
      inParallel(
          lanes,
          lane -> {
            for (List<Row> next = queue.poll(); next != null; next = queue.poll()) {
              next.forEach(row -> action.accept(lane, row));
            }
          });
      closeFrom(1);
      left = rows.stream().filter(Lanes::runsAlone).toList();
    }
    left.forEach(row -> action.accept(lanes.getFirst(), row));
  }

  /** Rows with the same problem go to one lane, where they share their data and measurements. */
  private static Queue<List<Row>> queue(List<Row> rows) {
    return new ConcurrentLinkedQueue<>(
        rows.stream()
            .sorted(Comparator.comparingLong(row -> rank(row.problem())))
            .collect(Collectors.groupingBy(Row::problem, LinkedHashMap::new, Collectors.toList()))
            .values());
  }

  private static long rank(Problem problem) {
    return SLOWEST_FIRST.stream().takeWhile(kind -> !problem.task().startsWith(kind)).count();
  }

  private static boolean runsAlone(Row row) {
    return ALONE.contains(row.problem().task());
  }

  private static void inParallel(List<Lane> some, Consumer<Lane> action) {
    try (var threads = Executors.newCachedThreadPool()) {
      some.stream()
          .map(lane -> CompletableFuture.runAsync(() -> action.accept(lane), threads))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  private void closeFrom(int first) {
    List<Lane> closing = lanes.subList(first, lanes.size());
    try {
      inParallel(closing, Lane::close);
    } finally {
      closing.clear();
    }
  }

  @Override
  public void close() throws IOException {
    try (turns) {
      closeFrom(0);
    }
  }
}
