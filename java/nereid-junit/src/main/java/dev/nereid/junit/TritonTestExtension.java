package dev.nereid.junit;

import dev.nereid.Body;
import dev.nereid.KernelCall;
import dev.nereid.type.TypeElement;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;
import java.util.List;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;

/**
 * Lets a test compare a kernel's code model with the one in its {@link TritonCodeModel}. It needs
 * no device.
 *
 * {@snippet :
 * @TritonTestExtension.Kernel("scale")
 * @Test
 * void hasItsModel(TritonTestExtension.TritonTestData data) {
 *   data.test(List.of(new PtrType(JavaType.FLOAT), JavaType.FLOAT));
 * }
 * }
 */
public final class TritonTestExtension implements ParameterResolver {
  /** Names the kernel that a test is about. Without it, that is the kernel with the test's name. */
  @Documented
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.METHOD)
  public @interface Kernel {
    /**
     * Names the kernel.
     *
     * @return the name of a method of the test's class, or of a class around it
     */
    String value();
  }

  /** The parameter through which a test reaches its kernel. */
  public static final class TritonTestData {
    private final List<Method> overloads;

    private TritonTestData(List<Method> overloads) {
      this.overloads = overloads;
    }

    /**
     * Asserts that the kernel has its {@link TritonCodeModel}. A failure shows the lines that
     * differ.
     *
     * @param argumentTypes one for each parameter; their number tells overloads apart
     * @throws dev.nereid.CompileException if the kernel cannot be compiled with these types
     */
    public void test(List<? extends TypeElement> argumentTypes) {
      List<Method> fitting =
          overloads.stream()
              .filter(
                  each -> overloads.size() == 1 || each.getParameterCount() == argumentTypes.size())
              .toList();
      if (fitting.size() != 1) {
        throw new ExtensionConfigurationException(
            "%d kernels named %s have @TritonCodeModel and %d parameters; exactly one must"
                .formatted(fitting.size(), overloads.getFirst().getName(), argumentTypes.size()));
      }
      Method kernel = fitting.getFirst();
      CodeModels.assertAlike(
          kernel.getName(),
          kernel.getAnnotation(TritonCodeModel.class).value(),
          dev.nereid.Kernel.of(kernel).codeModel(argumentTypes));
    }

    /**
     * Asserts that a lambda has the {@link TritonCodeModel} of the test's kernel.
     *
     * @param call a kernel's call, whose arguments give the types and the constants
     * @throws dev.nereid.CompileException if the kernel cannot be compiled with these arguments
     */
    public void test(KernelCall call) {
      assertHas(call.codeModel());
    }

    /**
     * Asserts that a body of {@code forEach} has a {@link TritonCodeModel}, which the test method
     * itself may carry.
     *
     * @param body the lambda
     * @throws dev.nereid.CompileException if it cannot run on a device
     */
    public void test(Body body) {
      assertHas(body.codeModel());
    }

    private void assertHas(String model) {
      Method kernel = overloads.getFirst();
      if (overloads.size() != 1) {
        throw new ExtensionConfigurationException(
            "%d methods named %s have @TritonCodeModel; to test a lambda, exactly one must"
                .formatted(overloads.size(), kernel.getName()));
      }
      CodeModels.assertAlike(
          kernel.getName(), kernel.getAnnotation(TritonCodeModel.class).value(), model);
    }
  }

  /** Creates the extension, which JUnit does for {@code @ExtendWith}. */
  public TritonTestExtension() {}

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == TritonTestData.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    Method test = context.getRequiredTestMethod();
    String name =
        AnnotationSupport.findAnnotation(test, Kernel.class)
            .map(Kernel::value)
            .orElse(test.getName());
    Class<?> testClass = context.getRequiredTestClass();
    for (Class<?> owner = testClass; owner != null; owner = owner.getEnclosingClass()) {
      List<Method> found =
          AnnotationSupport.findAnnotatedMethods(
                  owner, TritonCodeModel.class, HierarchyTraversalMode.TOP_DOWN)
              .stream()
              .filter(method -> method.getName().equals(name))
              .toList();
      if (!found.isEmpty()) {
        return new TritonTestData(found);
      }
    }
    throw new ExtensionConfigurationException(
        "%s has no method %s with @TritonCodeModel; name the kernel in @TritonTestExtension.Kernel"
            .formatted(testClass.getName(), name));
  }
}
