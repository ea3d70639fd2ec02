package dev.nereid.internal.runtime;

import dev.nereid.CodeReflection;
import dev.nereid.CompileException;
import dev.nereid.Ptr;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.language.Signature;
import dev.nereid.internal.tile.TileModel;
import dev.nereid.type.ConstantType;
import dev.nereid.type.JavaType;
import dev.nereid.type.PtrType;
import dev.nereid.type.TypeElement;
import java.io.Serial;
import java.io.Serializable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A kernel given as a Java method. There is one for each method and each length of its lists, so
 * all its users share code.
 */
public final class JavaDefinition implements Definition {
  @Serial private static final long serialVersionUID = 1L;

  /** Beyond this many combinations of types and constants, the least recently used is dropped. */
  private static final int KEPT_SPECIALISATIONS = 256;

  private static final ClassValue<List<JavaDefinition>> DECLARED =
      new ClassValue<>() {
        @Override
        protected List<JavaDefinition> computeValue(Class<?> owner) {
          var kernels = new ArrayList<JavaDefinition>();
          for (Method method : owner.getDeclaredMethods()) {
            if (whyNoKernel(method) == null) {
              kernels.add(new JavaDefinition(method, List.of(), new ConcurrentHashMap<>()));
            }
          }
          return kernels;
        }
      };

  private final transient Method method;
  private final transient List<Integer> lengths;
  private final transient Map<List<Integer>, JavaDefinition> byLengths;
  private final transient Signature signature;
  private final transient List<Parameter> parameters;
  private final transient LinkedHashMap<List<Object>, Specialisation> kept =
      new LinkedHashMap<>(16, 0.75f, true);
  private transient volatile Recent recent;

  /** Many threads often make their first launch together, and one translation serves them all. */
  private final transient ReentrantLock translating = new ReentrantLock();

  private record Recent(Object[] key, Specialisation specialisation) {}

  private record Saved(Class<?> owner, String name, Class<?>[] parameterTypes)
      implements Serializable {
    @Serial
    private Object readResolve() {
      return find(owner, name, parameterTypes);
    }
  }

  private JavaDefinition(
      Method method, List<Integer> lengths, Map<List<Integer>, JavaDefinition> byLengths) {
    this.method = method;
    this.lengths = lengths;
    this.byLengths = byLengths;
    this.signature = new Signature(method, TileModel.parameterNames(method), lengths);
    var found = new ArrayList<Parameter>();
    for (Signature.Part leaf : signature.leaves()) {
      Parameter.Kind kind = Parameter.Kind.SCALAR;
      if (leaf.type() == Ptr.class) {
        kind = Parameter.Kind.POINTER;
      } else if (leaf.isConstant()) {
        kind = Parameter.Kind.CONSTANT;
      }
      found.add(new Parameter(leaf.label(), kind, leaf.type(), ElementType.find(leaf.type())));
    }
    this.parameters = List.copyOf(found);
  }

  /** Finds a kernel by name, and by its parameter types unless they are null. */
  public static JavaDefinition find(Class<?> owner, String name, Class<?>[] parameterTypes) {
    if (owner == null || name == null) {
      throw new CompileException("the kernel's " + (owner == null ? "class" : "name") + " is null");
    }
    for (Class<?> type = owner; type != null && type != Object.class; type = type.getSuperclass()) {
      var matches = new ArrayList<JavaDefinition>();
      for (JavaDefinition kernel : DECLARED.get(type)) {
        if (kernel.name().equals(name)
            && (parameterTypes == null
                || Arrays.equals(parameterTypes, kernel.method.getParameterTypes()))) {
          matches.add(kernel);
        }
      }
      if (matches.size() == 1) {
        return matches.getFirst();
      } else if (matches.size() > 1) {
        throw new CompileException(
            "%s has %d kernels named %s: %s; pass Kernel.of the parameter types of one"
                .formatted(owner.getName(), matches.size(), name, list(matches)));
      }
    }
    throw notFound(owner, name, parameterTypes);
  }

  private static CompileException notFound(Class<?> owner, String name, Class<?>[] types) {
    var kernels = new ArrayList<JavaDefinition>();
    String why = "";
    for (Class<?> type = owner; type != null && type != Object.class; type = type.getSuperclass()) {
      kernels.addAll(DECLARED.get(type));
      for (Method method : type.getDeclaredMethods()) {
        if (method.getName().equals(name) && whyNoKernel(method) != null) {
          why = " (the method of that name " + whyNoKernel(method) + ")";
        }
      }
    }
    return new CompileException(
        "%s has no kernel %s%s; %s"
            .formatted(
                owner.getName(),
                types == null ? name : signature(name, types),
                why,
                kernels.isEmpty() ? "it has none at all" : "its kernels are " + list(kernels)));
  }

  private static String whyNoKernel(Method method) {
    if (!method.isAnnotationPresent(CodeReflection.class)) {
      return "lacks @CodeReflection";
    } else if (!Modifier.isStatic(method.getModifiers())) {
      return "is not static";
    }
    return method.getReturnType() == void.class ? null : "does not return void";
  }

  private static String list(List<JavaDefinition> kernels) {
    var sorted = new TreeSet<String>();
    for (JavaDefinition kernel : kernels) {
      sorted.add(signature(kernel.name(), kernel.method.getParameterTypes()));
    }
    return String.join(", ", sorted);
  }

  private static String signature(String name, Class<?>[] types) {
    var text = new StringJoiner(", ", name + "(", ")");
    for (Class<?> type : types) {
      text.add(type == null ? "null" : type.getSimpleName());
    }
    return text.toString();
  }

  Method method() {
    return method;
  }

  /** Returns the same kernel with a parameter for each element of these arguments' lists. */
  public JavaDefinition fitting(Object[] arguments) {
    return byLengths.computeIfAbsent(
        signature.lengthsOf(arguments), key -> new JavaDefinition(method, key, byLengths));
  }

  /** Returns how the declared parameters come apart into {@link #parameters}. */
  public Signature signature() {
    return signature;
  }

  @Override
  public String name() {
    return method.getName();
  }

  @Override
  public List<Parameter> parameters() {
    return parameters;
  }

  /** Returns what the compiled code depends on in an argument. */
  private Object keyOf(int index, Object argument) {
    if (argument instanceof Elements elements) {
      return elements.element();
    }
    Parameter parameter = parameters.get(index);
    return parameter.kind() == Parameter.Kind.CONSTANT ? argument : parameter.type();
  }

  @Override
  public Specialisation specialise(Object[] arguments) {
    Recent last = recent;
    boolean same = last != null;
    for (int i = 0; same && i < arguments.length; i++) {
      same = keyOf(i, arguments[i]).equals(last.key[i]);
    }
    if (same) {
      return last.specialisation;
    }
    Object[] key = keyOf(arguments);
    Specialisation found = lookUp(Arrays.asList(key));
    recent = new Recent(key, found);
    return found;
  }

  private Object[] keyOf(Object[] arguments) {
    var key = new Object[arguments.length];
    for (int i = 0; i < key.length; i++) {
      key[i] = keyOf(i, arguments[i]);
    }
    return key;
  }

  private Specialisation lookUp(List<Object> key) {
    Specialisation known = recall(key);
    if (known != null) {
      return known;
    }
    translating.lock();
    try {
      known = recall(key);
      return known == null ? translate(key) : known;
    } finally {
      translating.unlock();
    }
  }

  private Specialisation recall(List<Object> key) {
    synchronized (kept) {
      return kept.get(key);
    }
  }

  private Specialisation translate(List<Object> key) {
    var event = Flight.isOn() ? new Flight.Specialise(name(), reasonFor(key)) : null;
    Specialisation made = specialise(typesOf(key));
    if (event != null) {
      event.commit();
    }
    synchronized (kept) {
      kept.put(key, made);
      if (kept.size() > KEPT_SPECIALISATIONS) {
        kept.pollFirstEntry();
      }
    }
    return made;
  }

  private String reasonFor(List<Object> key) {
    Recent last = recent;
    var changes = new StringJoiner("; ").setEmptyValue("first use");
    for (int i = 0; last != null && i < key.size(); i++) {
      if (!key.get(i).equals(last.key[i])) {
        Parameter parameter = parameters.get(i);
        String verb = parameter.kind() == Parameter.Kind.POINTER ? " holds " : " is ";
        changes.add(parameter.label() + verb + key.get(i));
      }
    }
    return changes.toString();
  }

  private List<TypeElement> typesOf(List<Object> key) {
    var types = new ArrayList<TypeElement>();
    for (Parameter parameter : parameters) {
      Object part = key.get(types.size());
      JavaType declared = JavaType.of(parameter.declared());
      if (parameter.kind() == Parameter.Kind.POINTER) {
        types.add(new PtrType(JavaType.of(((ElementType) part).javaClass())));
      } else if (parameter.kind() == Parameter.Kind.CONSTANT) {
        types.add(new ConstantType(declared, part));
      } else {
        types.add(declared);
      }
    }
    return types;
  }

  @Override
  public Specialisation specialise(List<TypeElement> types) {
    var sources = new HashSet<ClassCode>();
    String text = ClassCode.noting(sources, () -> TileModel.of(method, lengths, types).toMlir());
    return new Specialisation(text, "", parameters, sources);
  }

  @Override
  public String codeModel(List<TypeElement> types) {
    return TileModel.of(method, lengths, types).toCodeModel();
  }

  /** Prints the code model for some arguments, which the parameters have accepted. */
  public String codeModel(Object[] arguments) {
    return codeModel(typesOf(Arrays.asList(keyOf(arguments))));
  }

  @Serial
  private Object writeReplace() {
    return new Saved(method.getDeclaringClass(), name(), method.getParameterTypes());
  }

  @Override
  public String toString() {
    return signature(
        method.getDeclaringClass().getName() + "." + name(), method.getParameterTypes());
  }
}
