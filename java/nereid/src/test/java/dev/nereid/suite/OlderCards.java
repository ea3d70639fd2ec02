package dev.nereid.suite;

import dev.nereid.CompileException;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.opentest4j.MultipleFailuresError;

/** Skips a run whose tiles and stages do not fit the 48 or 64 KiB of sm_61, sm_75 or gfx942. */
final class OlderCards implements TestExecutionExceptionHandler {
  @Override
  public void handleTestExecutionException(ExtensionContext context, Throwable failure)
      throws Throwable {
    if (isTooLarge(failure)) {
      Assumptions.abort(failure.getMessage());
    }
    throw failure;
  }

  private static boolean isTooLarge(Throwable failure) {
    return failure instanceof MultipleFailuresError several
        ? several.getFailures().stream().allMatch(OlderCards::isTooLarge)
        : failure instanceof CompileException
            && failure
                .getMessage()
                .matches("(?s).*bytes of shared memory, and (sm_61|sm_75|gfx942) has.*");
  }
}
