package dev.nereid.examples.models;

import java.io.IOException;
import java.io.Serial;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** A model's file, or a prompt, that cannot be used. The message is meant for the user. */
public final class ModelException extends RuntimeException {
  @Serial private static final long serialVersionUID = 1L;

  public ModelException(String message) {
    super(message);
  }

  public ModelException(Path file, String fault) {
    super(file + ": " + fault);
  }

  public ModelException(Path file, IOException cause) {
    super(file + ": " + (cause instanceof NoSuchFileException ? "no such file" : cause), cause);
  }
}
