package dev.nereid.internal.runtime;

import dev.nereid.CompileException;
import dev.nereid.internal.ffi.NativeKernel;
import dev.nereid.type.TypeElement;
import java.io.Serial;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A kernel given as Triton IR. */
public final class IrDefinition implements Definition {
  @Serial private static final long serialVersionUID = 1L;

  private final transient Specialisation only;
  private final transient String name;
  private final transient List<Parameter> parameters;

  private record Saved(String text, String name) implements Serializable {
    @Serial
    private Object readResolve() {
      return new IrDefinition(text, name);
    }
  }

  /** Parses a module. An empty name picks its only public function. */
  public IrDefinition(String text, String function) {
    if (text == null || function == null) {
      throw new CompileException("the kernel's " + (text == null ? "text" : "name") + " is null");
    }
    only = new Specialisation(text, function, List.of(), Set.of());
    NativeKernel kernel = only.kernel(Options.DEFAULT);
    name = kernel.name();
    var found = new ArrayList<Parameter>();
    for (NativeKernel.Slot slot : kernel.slots()) {
      found.add(
          new Parameter(
              Parameter.label(found.size(), slot.name()),
              slot.isPointer() ? Parameter.Kind.POINTER : Parameter.Kind.SCALAR,
              slot.type().javaClass(),
              slot.type()));
    }
    parameters = List.copyOf(found);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public List<Parameter> parameters() {
    return parameters;
  }

  @Override
  public Specialisation specialise(Object[] arguments) {
    return only;
  }

  @Override
  public Specialisation specialise(List<TypeElement> types) {
    if (!types.isEmpty()) {
      throw new CompileException(name + " is Triton IR, which fixes its own types; pass none");
    }
    return only;
  }

  @Override
  public String codeModel(List<TypeElement> types) {
    throw new CompileException(name + " is Triton IR, so it has no Java code model");
  }

  @Serial
  private Object writeReplace() {
    return new Saved(only.text(), name);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof IrDefinition that
        && name.equals(that.name)
        && only.text().equals(that.only.text());
  }

  @Override
  public int hashCode() {
    return only.text().hashCode();
  }

  @Override
  public String toString() {
    return "@" + name;
  }
}
