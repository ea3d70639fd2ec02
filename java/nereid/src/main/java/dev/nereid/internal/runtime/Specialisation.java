package dev.nereid.internal.runtime;

import dev.nereid.CompileException;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.ffi.NativeKernel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A kernel as Triton IR, with its types and constants fixed. */
public final class Specialisation {
  private final String text;
  private final String name;
  private final List<String> labels = new ArrayList<>();
  private final Map<Options, NativeKernel> kernels = new ConcurrentHashMap<>();

  /** The class files behind the text. The interpreter runs the loaded code, and needs no check. */
  private final Set<ClassCode> sources;

  /** Takes the kernel's parameters for their labels; without any, the text's own names are used. */
  Specialisation(String text, String name, List<Parameter> parameters, Set<ClassCode> sources) {
    this.sources = sources;
    this.text = text;
    this.name = name;
    for (Parameter parameter : parameters) {
      if (parameter.kind() != Parameter.Kind.CONSTANT) {
        labels.add(parameter.label());
      }
    }
  }

  /** Returns the Triton IR. */
  public String text() {
    return text;
  }

  /** Returns the native library's kernel for some options. */
  public NativeKernel kernel(Options options) {
    NativeKernel kernel = kernels.get(options);
    if (kernel == null) {
      checkSources();
      kernels.putIfAbsent(options, NativeKernel.create(text, name, labels, options));
      kernel = kernels.get(options);
    }
    return kernel;
  }

  /** Prints a stage of the most general variant. */
  public String emit(Options options, Stage stage) {
    if (stage == Stage.TTIR) {
      checkSources();
      return text;
    } else if (options.target().isEmpty()) {
      throw new CompileException(stage + " needs a target: call withTarget(\"sm_80\"), say");
    }
    return kernel(options).emit(stage);
  }

  private void checkSources() {
    for (ClassCode source : sources) {
      Staleness.check(source);
    }
  }
}
