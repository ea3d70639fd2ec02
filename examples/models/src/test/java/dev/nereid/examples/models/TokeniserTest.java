package dev.nereid.examples.models;

import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.djl.util.Utils;
import java.lang.invoke.MethodHandles;
import org.junit.jupiter.api.Test;

class TokeniserTest {
  /** Otherwise the library looks for a cloud's metadata service, and reports what it finds. */
  @Test
  void theLibraryIsKeptOffTheNetwork() throws IllegalAccessException {
    MethodHandles.lookup().ensureInitialized(Tokeniser.class);
    assertTrue(Utils.isOfflineMode());
  }
}
