package dev.nereid.bench;

import dev.nereid.bench.protocol.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the command line's {@code ROW[:NAME=VALUE[/VALUE...],...]} into rows. */
final class Selection {
  private static final Set<String> SETTINGS =
      Set.of("BM BN BK GROUP SPLIT BLOCK warps stages target checked kernel".split(" "));
  private static final int TINY = 64;

  private Selection() {}

  static List<Row> of(List<Row> all, List<String> words) {
    var chosen = new LinkedHashMap<String, Row>();
    for (String word : words) {
      String[] parts = word.split(":", 2);
      List<Values> choices = expand(Values.parse(parts.length == 2 ? parts[1] : ""));
      for (Row row : named(all, parts[0])) {
        for (Values choice : choices) {
          Row changed = apply(row, choice);
          chosen.merge(row.name() + changed.problem(), changed, Selection::withTriesOfBoth);
        }
      }
    }
    return List.copyOf(chosen.values());
  }

  static List<Row> without(List<Row> rows, List<Row> all, List<String> globs) {
    List<String> names =
        globs.stream().flatMap(glob -> named(all, glob).stream()).map(Row::name).toList();
    List<Row> left = rows.stream().filter(row -> !names.contains(row.name())).toList();
    if (left.isEmpty()) {
      throw new IllegalArgumentException("--except leaves no row to run");
    }
    return left;
  }

  /** Cuts the sizes down, keeping odd ones odd, so that a simulator can run the row. */
  static Row shrink(Row row) {
    Values sizes = row.problem().sizes();
    for (var size : sizes.entries().entrySet()) {
      if (size.getValue().matches("\\d+") && sizes.number(size.getKey()) > TINY) {
        int tiny = size.getKey().equals("heads") ? 2 : TINY + sizes.number(size.getKey()) % 16;
        sizes = sizes.with(size.getKey(), tiny);
      }
    }
    return row.withSizes(sizes);
  }

  private static List<Row> named(List<Row> all, String glob) {
    String regex =
        Arrays.stream((glob.equals("sweep") ? "sweep-*" : glob).split("\\*", -1))
            .map(Pattern::quote)
            .collect(Collectors.joining(".*"));
    List<Row> rows = all.stream().filter(row -> row.name().matches(regex)).toList();
    if (rows.isEmpty()) {
      throw new IllegalArgumentException("no row is named '" + glob + "'; --list shows them");
    }
    return rows;
  }

  /** Every combination of the alternatives. */
  private static List<Values> expand(Values alternatives) {
    List<Values> combinations = List.of(Values.NONE);
    for (Map.Entry<String, String> entry : alternatives.entries().entrySet()) {
      var longer = new ArrayList<Values>();
      for (Values start : combinations) {
        for (String value : entry.getValue().split("/")) {
          longer.add(start.with(entry.getKey(), value));
        }
      }
      combinations = longer;
    }
    return combinations;
  }

  private static Row apply(Row row, Values choice) {
    Values sizes = row.problem().sizes();
    Values settings = row.tries().getFirst();
    for (String name : choice.entries().keySet()) {
      if (sizes.has(name)) {
        sizes = sizes.with(name, choice.text(name));
      } else if (SETTINGS.contains(name)) {
        settings = settings.with(name, choice.text(name));
      } else {
        throw new IllegalArgumentException(
            "%s is neither a size of %s (%s) nor a setting (%s)"
                .formatted(name, row.name(), sizes, SETTINGS.stream().sorted().toList()));
      }
    }
    return row.withSizes(sizes).withTries(List.of(settings));
  }

  private static Row withTriesOfBoth(Row first, Row second) {
    return first.withTries(
        Stream.concat(first.tries().stream(), second.tries().stream()).distinct().toList());
  }
}
