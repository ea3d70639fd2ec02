package dev.nereid.internal.scalar;

import dev.nereid.Kernel;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.runtime.Staleness;
import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Inputs.Parameter;
import dev.nereid.internal.scalar.Inputs.Role;
import java.util.ArrayList;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A translated body, and the kernels that were made from it. */
final class Program {
  final Inputs inputs;
  final Races races;
  final Set<Input> written;
  final int rank;
  final Type indexType;

  private final String aliases;
  private final String constants;
  private final String body;
  private final Set<ClassCode> sources;
  private final Map<Tiling, Kernel> kernels = new ConcurrentHashMap<>();

  Program(Object lambda, Range range) {
    var translator = new Translator(lambda, range);
    String text = translator.ir.region.text.toString();
    inputs = translator.inputs;
    races = new Races(translator.accesses, range.rank());
    written = translator.written;
    rank = range.rank();
    indexType = range.indexType();
    aliases = translator.ir.aliases.toString();
    constants = translator.ir.constants.toString();
    body = translator.localArrays.declarations(text) + text;
    sources = translator.members.sources;
  }

  /** Returns a boxed primitive as the JVM computes with it. */
  static Number number(Object boxed) {
    return switch (boxed) {
      case Boolean truth -> truth ? 1 : 0;
      case Character character -> (int) character;
      default -> (Number) boxed;
    };
  }

  /** Returns the operations of one element, without their places in the source. */
  String codeModel() {
    return (constants + body).replaceAll("(?m) loc\\(#\\w+\\)$", "");
  }

  Kernel kernel(Tiling tiling) {
    return kernels.computeIfAbsent(tiling, this::compile);
  }

  private Kernel compile(Tiling tiling) {
    sources.forEach(Staleness::check);
    var parameters = new ArrayList<String>();
    for (Parameter parameter : inputs.parameters) {
      Object type =
          parameter.role() == Role.NUMBER ? parameter.type() : "!tt.ptr<" + parameter.type() + ">";
      parameters.add(
          "%s: %s loc(%s)"
              .formatted(parameter.name(), type, Emitter.quote(parameter.input().name)));
    }
    parameters.addAll(tiling.parameters());
    return Kernel.ofIr(
        "%stt.func public @forEach(%s) {\n%s%stt.return\n}\n"
            .formatted(aliases, String.join(", ", parameters), constants, tiling.around(body)));
  }
}
