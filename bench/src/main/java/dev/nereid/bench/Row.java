package dev.nereid.bench;

import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A problem, the settings that Nereid is tried with, and whom it is compared to.
 *
 * @param tries the fastest right one counts
 */
record Row(String name, Problem problem, List<Values> tries, List<Goal> goals) {
  static final String NEREID = "Nereid";
  static final String UNCHECKED = "Nereid unchecked";
  static final String CUDA_C = "CUDA C";

  /** The speed of {@code subject} over that of {@code against}; a target of 0 is none. */
  record Goal(String subject, String against, double floor, double aim) {}

  record Contender(String who, Values settings) {}

  static Row of(String name, String task, String sizes, double tolerance, String settings) {
    var problem = new Problem(task, Values.parse(sizes), tolerance);
    return new Row(name, problem, List.of(Values.parse(settings)), List.of());
  }

  Row goal(String subject, String against, double floor, double aim) {
    var more = new ArrayList<>(goals);
    more.add(new Goal(subject, against, floor, aim));
    return new Row(name, problem, tries, more);
  }

  Row against(String peer, double floor, double aim) {
    return goal(NEREID, peer, floor, aim);
  }

  Row beside(String peer) {
    return against(peer, 0, 0);
  }

  Row withCheapChecks() {
    return against(UNCHECKED, 0.95, 0.99);
  }

  Row withSizes(Values sizes) {
    return new Row(name, new Problem(problem.task(), sizes, problem.tolerance()), tries, goals);
  }

  Row withTries(List<Values> others) {
    return new Row(name, problem, others, goals);
  }

  boolean isSweep() {
    return name.startsWith("sweep");
  }

  /** Everyone whom a goal names. The cost of checks is left out when settings are compared. */
  List<Contender> contenders() {
    return goals.stream()
        .flatMap(goal -> Stream.of(goal.subject, goal.against))
        .distinct()
        .filter(who -> tries.size() == 1 || !who.equals(UNCHECKED))
        .flatMap(who -> settingsOf(who).stream().map(settings -> new Contender(who, settings)))
        .toList();
  }

  private List<Values> settingsOf(String who) {
    if (who.equals(UNCHECKED)) {
      return List.of(tries.getFirst().with("checked", 0));
    }
    return who.startsWith(NEREID) ? tries : List.of(Values.NONE);
  }
}
