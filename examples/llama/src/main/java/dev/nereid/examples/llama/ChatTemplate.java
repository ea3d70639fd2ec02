package dev.nereid.examples.llama;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.hubspot.jinjava.Jinjava;
import com.hubspot.jinjava.JinjavaConfig;
import com.hubspot.jinjava.LegacyOverrides;
import com.hubspot.jinjava.interpret.InterpretException;
import dev.nereid.examples.models.Json;
import dev.nereid.examples.models.ModelException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The Jinja template with which a chat model wants a conversation written out. */
record ChatTemplate(Path file, String source, Map<String, String> marks) {
  private static final JinjavaConfig AS_IN_TRANSFORMERS =
      JinjavaConfig.newBuilder()
          .withTrimBlocks(true)
          .withLstripBlocks(true)
          // Otherwise braces in the user's text would be run as a template too.
          .withNestedInterpretationEnabled(false)
          .withLegacyOverrides(
              LegacyOverrides.Builder.from(LegacyOverrides.ALL)
                  .withWhitespaceRequiredWithinTokens(false)
                  .build())
          .build();

  /** Finds none in a model that only continues texts. */
  static Optional<ChatTemplate> read(Path folder) {
    Path file = folder.resolve("tokenizer_config.json");
    JsonObject settings = Files.exists(file) ? Json.read(file, JsonObject.class) : new JsonObject();
    var marks = new HashMap<String, String>();
    for (String name : settings.keySet()) {
      if (name.endsWith("_token")) {
        text(settings.get(name), "content").ifPresent(mark -> marks.put(name, mark));
      }
    }
    Path own = folder.resolve("chat_template.jinja");
    try {
      if (Files.exists(own)) {
        // Jinja drops a template's last line break.
        return Optional.of(
            new ChatTemplate(
                own, Files.readString(own).replace("\r\n", "\n").replaceFirst("\n\\z", ""), marks));
      }
    } catch (IOException e) {
      throw new ModelException(own, e);
    }
    JsonElement template = settings.get("chat_template");
    if (template instanceof JsonArray named) {
      template =
          named.asList().stream()
              .filter(each -> text(each, "name").equals(Optional.of("default")))
              .findFirst()
              .orElse(null);
    }
    return text(template, "template")
        .map(source -> new ChatTemplate(file, source.replaceFirst("\n\\z", ""), marks));
  }

  /** A text is saved as itself, or under a key of an object. */
  private static Optional<String> text(JsonElement saved, String key) {
    JsonElement value = saved instanceof JsonObject object ? object.get(key) : saved;
    return value instanceof JsonPrimitive text && text.isString()
        ? Optional.of(text.getAsString())
        : Optional.empty();
  }

  /** Writes out a question, up to where the reply begins. The system's message may be null. */
  String render(String system, String question) {
    var messages = new ArrayList<Map<String, String>>();
    if (system != null) {
      messages.add(Map.of("role", "system", "content", system));
    }
    messages.add(Map.of("role", "user", "content", question));
    var variables = new HashMap<String, Object>(marks);
    variables.put("messages", messages);
    variables.put("add_generation_prompt", true);
    try {
      return new Jinjava(AS_IN_TRANSFORMERS).render(Negations.bracketed(source), variables);
    } catch (InterpretException e) {
      throw new ModelException(
          file, "its chat template fails (" + e.getMessage() + "); --raw does without it");
    }
  }
}
