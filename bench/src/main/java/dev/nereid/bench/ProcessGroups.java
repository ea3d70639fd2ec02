package dev.nereid.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Starts each process in a group of its own, so that one signal reaches its descendants too. A
 * shell sends the signals. It outlives this JVM however that ends, and then kills the groups, which
 * might otherwise stay stopped for ever.
 */
final class ProcessGroups implements AutoCloseable {
  private static final String SHELL =
      """
      trap '' PIPE
      while read -r order targets; do
        case $order in
          WATCH) watched=$targets ;;
          *) kill -s "$order" -- $targets ;;
        esac
        echo done
      done
      kill -s KILL -- $watched
      """;

  private final Set<Process> leaders = new HashSet<>();
  private final Process shell;

  ProcessGroups() throws IOException {
    shell =
        new ProcessBuilder("setsid", "sh", "-c", SHELL)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
  }

  synchronized Process start(List<String> command) throws IOException {
    Process leader =
        new ProcessBuilder(Stream.concat(Stream.of("setsid"), command.stream()).toList())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    leaders.add(leader);
    send("WATCH", leaders);
    leader.onExit().thenAccept(this::bury);
    return leader;
  }

  /** Leaves out those that have ended, whose numbers may be another program's by now. */
  synchronized void signal(String signal, Collection<Process> processes) {
    send(signal, processes.stream().filter(leaders::contains).toList());
  }

  private synchronized void bury(Process leader) {
    if (leaders.remove(leader)) {
      send("KILL", List.of(leader));
      send("WATCH", leaders);
    }
  }

  private void send(String order, Collection<Process> processes) {
    // A leader is named as well as its group, which does not exist until setsid has run.
    String targets =
        processes.stream()
            .map(leader -> (leader.isAlive() ? " " + leader.pid() : "") + " -" + leader.pid())
            .collect(Collectors.joining());
    try {
      shell.outputWriter().append(order).append(targets).append('\n').flush();
      if (shell.inputReader().readLine() == null) {
        throw new IOException("the shell that stops and continues the lanes has ended");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public synchronized void close() throws IOException {
    leaders.clear();
    shell.getOutputStream().close();
  }
}
