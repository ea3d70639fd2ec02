package dev.nereid.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** Lets one lane at a time have the machine to itself, by stopping the others' processes. */
final class Turns implements AutoCloseable {
  private final ReentrantLock turn = new ReentrantLock(true);
  private final List<Seat> seats;

  /** Null for one lane, whose workers stay in the terminal's group. */
  private final ProcessGroups groups;

  Turns(int lanes) throws IOException {
    seats = Stream.generate(Seat::new).limit(lanes).toList();
    groups = lanes > 1 ? new ProcessGroups() : null;
  }

  Seat seat(int lane) {
    return seats.get(lane);
  }

  @Override
  public void close() throws IOException {
    if (groups != null) {
      groups.close();
    }
  }

  /** One lane's part in the turns. The thread that takes a turn gives it back, and turns nest. */
  final class Seat {
    /** Guarded by the turn. */
    private final List<Process> processes = new ArrayList<>();

    private boolean stopped;
    private long ran;
    private long continuedAt = System.nanoTime();

    /** Waits for a turn in progress to end, since the new process would run during it. */
    Process start(List<String> command) throws IOException {
      if (groups == null) {
        return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
      }
      turn.lock();
      try {
        processes.add(groups.start(command));
        return processes.getLast();
      } finally {
        turn.unlock();
      }
    }

    void take() {
      turn.lock();
      if (turn.getHoldCount() == 1) {
        setOthersStopped(true);
      }
    }

    void giveBack() {
      try {
        if (turn.getHoldCount() == 1) {
          setOthersStopped(false);
        }
      } finally {
        turn.unlock();
      }
    }

    void giveBackAll() {
      while (turn.isHeldByCurrentThread()) {
        giveBack();
      }
    }

    /** A clock that stands still while another lane has the turn. */
    synchronized long nanos() {
      return stopped ? ran : ran + System.nanoTime() - continuedAt;
    }

    private synchronized void setStopped(boolean stop) {
      ran = nanos();
      continuedAt = System.nanoTime();
      stopped = stop;
    }

    private void setOthersStopped(boolean stop) {
      if (groups != null) {
        List<Seat> others = seats.stream().filter(seat -> seat != this).toList();
        others.forEach(seat -> seat.setStopped(stop));
        groups.signal(
            stop ? "STOP" : "CONT",
            others.stream().flatMap(seat -> seat.processes.stream()).toList());
      }
    }
  }
}
