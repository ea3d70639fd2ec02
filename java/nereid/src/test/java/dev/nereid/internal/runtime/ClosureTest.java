package dev.nereid.internal.runtime;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CompileException;
import java.io.Serializable;
import org.junit.jupiter.api.Test;

@SuppressWarnings("serial")
class ClosureTest {
  private interface Body extends Serializable {
    void run(int i);
  }

  private record Named() implements Body {
    @Override
    public void run(int i) {}
  }

  private static Body filling(long[] array, long value) {
    return i -> array[i] = value;
  }

  private void visit(int i) {}

  @Test
  void lambdasOfOneExpressionDifferOnlyInWhatTheyCapture() {
    var array = new long[1];
    Closure closure = Closure.of(filling(array, 1));
    assertSame(closure, Closure.of(filling(array, 2)));
    assertArrayEquals(new Object[] {array, 3L}, closure.captured(filling(array, 3)));
    assertEquals("([JJI)V", closure.code().descriptor());
  }

  @Test
  void aMethodReferenceCapturesItsReceiver() {
    Body body = this::visit;
    assertEquals("visit", Closure.of(body).code().name());
    assertArrayEquals(new Object[] {this}, Closure.of(body).captured(body));
  }

  @Test
  void anOrdinaryClassIsRefused() {
    var refusal = assertThrows(CompileException.class, () -> Closure.of(new Named()));
    assertTrue(refusal.getMessage().contains("pass a lambda"), refusal::getMessage);
  }
}
