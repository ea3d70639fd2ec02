package dev.nereid.safetensors;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** The JSON file that says which shard holds each array. */
final class Index {
  /** An index from elsewhere must not lead out of its own folder. */
  private static final Pattern FILE_NAME = Pattern.compile("(?!\\.\\.?$)[^/\\\\:\\x00]+");

  private Index() {}

  static Map<String, String> read(Path file) throws IOException {
    JsonElement json;
    try {
      json = JsonParser.parseString(Files.readString(file));
    } catch (JsonParseException e) {
      throw new IOException("its JSON is damaged: " + Header.firstLine(e), e);
    }
    if (!(json instanceof JsonObject index && index.get("weight_map") instanceof JsonObject map)) {
      throw new IOException("it has no weight_map");
    }
    var shards = new LinkedHashMap<String, String>();
    for (var pair : map.entrySet()) {
      JsonElement shard = pair.getValue();
      if (!shard.isJsonPrimitive() || !FILE_NAME.matcher(shard.getAsString()).matches()) {
        throw new IOException(
            "the shard of %s is %s, not a file beside the index".formatted(pair.getKey(), shard));
      }
      shards.put(pair.getKey(), shard.getAsString());
    }
    return shards;
  }

  static String encode(Map<String, String> shards, long bytes) {
    var index = new LinkedHashMap<String, Object>();
    index.put("metadata", Map.of("total_size", bytes));
    index.put("weight_map", shards);
    return new GsonBuilder().setPrettyPrinting().create().toJson(index) + "\n";
  }
}
