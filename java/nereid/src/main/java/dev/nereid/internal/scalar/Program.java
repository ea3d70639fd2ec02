package dev.nereid.internal.scalar;

import dev.nereid.Kernel;
import dev.nereid.Queue;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.runtime.Staleness;
import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Inputs.Parameter;
import dev.nereid.internal.scalar.Inputs.Role;
import dev.nereid.internal.tile.ir.Linkage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A translated body, and the kernels that were made from it. */
final class Program {
  private static final int MOST_LIGHT_OPERATIONS = 1024;
  private static final Pattern HEAVY =
      Pattern.compile("scf\\.while|math\\.(?!abs|fma)|tt\\.(atomic|extern|precise|local)");
  private static final Pattern LOOP = Pattern.compile("scf\\.for \\S+ = (\\S+) to (\\S+) ");

  final Inputs inputs;
  final Races races;
  final Set<Input> written;
  final boolean hasRows;
  final Object shape;
  final boolean isTotal;
  final boolean accessesMemory;
  final Object identity = new Object();

  private final boolean isLight;
  private final String aliases;
  private final String constants;
  private final String body;
  private final String returned;
  private final String resultTypes;
  private final Set<ClassCode> sources;
  private final Map<Object, Kernel> kernels = new ConcurrentHashMap<>();
  private volatile Plan recent;

  /** A kernel with the way it shares out a range. */
  record Plan(Range range, boolean isCpu, Tiling tiling, Tiling.Part first, Kernel kernel) {
    /** Fills in the last arguments, which are the tiling's. */
    void launch(Queue queue, Object[] arguments) {
      for (Tiling.Part part = first; part != null; part = tiling.next(range, part)) {
        Object[] numbers = part.numbers();
        for (int i = 0; i < numbers.length; i++) {
          arguments[arguments.length - numbers.length + i] = numbers[i];
        }
        queue.launch(kernel, part.grid(), arguments);
      }
    }
  }

  Program(Translator translator, Object shape, int rank) {
    String text = translator.ir.region.text.toString();
    inputs = translator.inputs;
    inputs.forgetSamples();
    races = new Races(translator, rank);
    written = translator.written;
    hasRows = inputs.parameters.stream().anyMatch(x -> x.role() == Role.ROWS);
    this.shape = shape;
    isTotal = LinkedFunction.isTotal(text);
    accessesMemory = LinkedFunction.accessesMemory(text);
    isLight = isLight(text, translator.ir.constants.toString());
    returned = Emitter.typed(translator.results);
    resultTypes = Emitter.types(translator.results);
    aliases = translator.ir.aliases.toString();
    constants = translator.ir.constants.toString();
    body = translator.localArrays.declarations(text) + text;
    sources = translator.members.sources;
  }

  /** Tells whether a body is short even with its loops unrolled, and so waits mostly for memory. */
  private static boolean isLight(String body, String constants) {
    double operations = body.lines().count();
    for (Matcher loop = LOOP.matcher(body); loop.find(); ) {
      operations *= Math.abs(valueOf(loop.group(2), constants) - valueOf(loop.group(1), constants));
    }
    return operations <= MOST_LIGHT_OPERATIONS && !HEAVY.matcher(body).find();
  }

  /** Returns NaN for an int that is no constant. */
  private static double valueOf(String name, String constants) {
    Matcher line =
        Pattern.compile(Pattern.quote(name) + " = arith.constant (\\S+)").matcher(constants);
    return line.find() ? Integer.parseInt(line.group(1)) : Double.NaN;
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

  Plan plan(String name, Range range, boolean isCpu) {
    Plan last = recent;
    if (last == null || last.isCpu != isCpu || !last.range.equals(range)) {
      Tiling tiling = Tiling.of(range, isCpu, isLight);
      Kernel kernel = kernel(tiling, () -> compile(name, tiling));
      last = new Plan(range, isCpu, tiling, tiling.first(range), kernel);
      recent = last;
    }
    return last;
  }

  Kernel kernel(Object key, Supplier<Kernel> making) {
    return kernels.computeIfAbsent(key, _ -> making.get());
  }

  /** Returns the body as a function, whose own parameters come before those of the inputs. */
  Linkage.Function function(String name, String operands) {
    sources.forEach(Staleness::check);
    var parameters = new ArrayList<>(List.of(operands));
    parameters.addAll(declarations());
    String text =
        "tt.func private @%s(%s) -> (%s) {\n%s%stt.return%s\n}\n"
            .formatted(name, String.join(", ", parameters), resultTypes, constants, body, returned);
    return new Linkage.Function(
        name, aliases, text, inputs.parameters.stream().map(Program::captured).toList());
  }

  private static Linkage.Captured captured(Parameter parameter) {
    String type = parameter.type().toString();
    return new Linkage.Captured(
        parameter.role() == Role.NUMBER ? type : "!tt.ptr<" + type + ">",
        "loc(" + Emitter.quote(parameter.input().name) + ")");
  }

  private List<String> declarations() {
    var declarations = new ArrayList<String>();
    for (Parameter parameter : inputs.parameters) {
      Linkage.Captured value = captured(parameter);
      declarations.add("%s: %s %s".formatted(parameter.name(), value.type(), value.location()));
    }
    return declarations;
  }

  private Kernel compile(String name, Tiling tiling) {
    sources.forEach(Staleness::check);
    List<String> parameters = declarations();
    parameters.addAll(tiling.parameters());
    return Kernel.ofIr(
            "%stt.func public @%s(%s) {\n%s%stt.return\n}\n"
                .formatted(
                    aliases, name, String.join(", ", parameters), constants, tiling.around(body)))
        .withWarps(tiling.warps());
  }
}
