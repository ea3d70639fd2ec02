package dev.nereid.internal.tile;

import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.tile.ir.Refusal;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicCallSiteDesc;
import java.lang.constant.MethodTypeDesc;

/** What javac leaves to {@code invokedynamic}: lambdas, concatenation and pattern switches. */
final class CallSites {
  private final Evaluation evaluation;
  private final Class<?> user;

  CallSites(Evaluation evaluation, Class<?> user) {
    this.evaluation = evaluation;
    this.user = user;
  }

  Object link(DynamicCallSiteDesc site, Object[] arguments) {
    ConstantDesc[] details = site.bootstrapArgs();
    String bootstrap = ((DirectMethodHandleDesc) site.bootstrapMethod()).methodName();
    return switch (bootstrap) {
      case "metafactory", "altMetafactory" -> {
        var lambda =
            new Lambda(
                site.invocationName(),
                (MethodTypeDesc) details[0],
                (DirectMethodHandleDesc) details[1],
                user);
        yield new Aggregate(resolve(site.invocationType().returnType()), arguments, lambda, null);
      }
      case "makeConcatWithConstants" -> concatenate(details, site.invocationType(), arguments);
      case "typeSwitch", "enumSwitch" -> evaluation.ir.constant(firstMatch(details, arguments));
      default ->
          throw new Refusal(
              "the generated method "
                  + site.invocationName()
                  + " of "
                  + user.getSimpleName()
                  + " cannot be compiled; use the components themselves");
    };
  }

  private String concatenate(ConstantDesc[] details, MethodTypeDesc type, Object[] arguments) {
    var text = new StringBuilder();
    int argument = 0;
    int detail = 1;
    for (char c : ((String) details[0]).toCharArray()) {
      if (c == '\1') {
        Class<?> declared = resolve(type.parameterType(argument));
        text.append(JdkCalls.text(arguments[argument++], declared));
      } else if (c == '\2') {
        text.append(details[detail++]);
      } else {
        text.append(c);
      }
    }
    evaluation.spend(text.length() / 16);
    return text.toString();
  }

  /** The arguments are the selector and the label to start from. */
  private int firstMatch(ConstantDesc[] labels, Object[] arguments) {
    Object selector = arguments[0];
    if (selector == null) {
      return -1;
    }
    int index = Evaluation.constant(arguments[1], "a guard in a pattern switch").intValue();
    while (index < labels.length && !matches(labels[index], selector)) {
      index++;
    }
    return index;
  }

  private boolean matches(ConstantDesc label, Object selector) {
    if (label instanceof ClassDesc type) {
      return resolve(type).isAssignableFrom(Classes.of(selector));
    } else if (label instanceof String name) {
      return name.equals(selector instanceof Enum<?> constant ? constant.name() : selector);
    } else if (label instanceof Integer number && Aggregate.unboxed(selector) != null) {
      return Evaluation.constant(Aggregate.unboxed(selector), "the selector of a pattern switch")
              .intValue()
          == number;
    }
    throw new Refusal("this case of a pattern switch cannot be compiled; use if and ==");
  }

  private Class<?> resolve(ClassDesc name) {
    return Symbols.resolve(name, user);
  }
}
