package dev.nereid.examples.models;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Has Gson read a model's settings into records, and words the faults. */
public final class Json {
  private static final Gson GSON =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .create();

  private Json() {}

  public static <T> T read(Path file, Class<T> type) {
    try {
      T value = GSON.fromJson(Files.readString(file), type);
      if (value == null) {
        throw new ModelException(file, "the JSON is empty");
      }
      return value;
    } catch (IOException e) {
      throw new ModelException(file, e);
    } catch (JsonParseException e) {
      String fault = (e.getCause() == null ? e : e.getCause()).getMessage();
      throw new ModelException(file, "bad JSON: " + fault.lines().findFirst().orElse(""));
    }
  }

  /** Refuses a setting that is present and has any other value than the supported one. */
  public static void expect(Path file, String key, Object found, Object supported) {
    if (found != null && !found.equals(supported)) {
      throw new ModelException(file, "%s is %s, but must be %s".formatted(key, found, supported));
    }
  }

  public static int positive(Path file, String key, int size) {
    if (size <= 0) {
      throw new ModelException(file, key + " is absent or not positive");
    }
    return size;
  }
}
