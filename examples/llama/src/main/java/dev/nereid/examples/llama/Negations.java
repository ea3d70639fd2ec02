package dev.nereid.examples.llama;

import java.util.ArrayDeque;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Puts brackets around what each {@code not} of a template negates. In Jinja, {@code not x is
 * defined} negates the test, but Jinjava would negate {@code x} and test that.
 */
final class Negations {
  private static final Pattern COMMENT_OR_TAG = Pattern.compile("(?s)\\{#.*?#}|(\\{[{%])");
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?s)'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\""
              + "|is\\s+not\\b|not\\s+in\\b|\\w+|[-+]?%}|[-+]?}|\\S");
  private static final Set<String> OPENING = Set.of("(", "[", "{");
  private static final Set<String> LOOSER = Set.of("and", "or", "if", "else", ",", ":");

  private Negations() {}

  static String bracketed(String template) {
    var text = new StringBuilder();
    int done = 0;
    for (Matcher start = COMMENT_OR_TAG.matcher(template); start.find(done); ) {
      text.append(template, done, start.end());
      done = start.group(1) == null ? start.end() : copyTag(template, start.end(), text);
    }
    return text.append(template, done, template.length()).toString();
  }

  /** Copies up to the tag's closing brace, and returns the position after that. */
  private static int copyTag(String template, int done, StringBuilder text) {
    var open = new ArrayDeque<String>();
    for (Matcher next = TOKEN.matcher(template); next.find(done); ) {
      String token = next.group();
      boolean closes = token.equals(")") || token.equals("]") || token.endsWith("}");
      while ((closes || LOOSER.contains(token)) && "not".equals(open.peek())) {
        open.pop();
        text.append(')');
      }
      text.append(template, done, next.end());
      done = next.end();
      if (token.equals("not")) {
        open.push(token);
        text.append(" (");
      } else if (OPENING.contains(token)) {
        open.push(token);
      } else if (closes && open.poll() == null) {
        break;
      }
    }
    return done;
  }
}
