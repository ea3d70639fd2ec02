package dev.nereid.examples.models;

import dev.nereid.safetensors.Safetensors;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;

/**
 * Fetches models from the Hugging Face hub into {@code CACHE/OWNER/NAME/COMMIT}. Once that folder
 * is whole, the file {@code commit} beside it names it, and the hub is asked no more.
 */
public final class Hub {
  private static final Pattern NAME = Pattern.compile("\\w[\\w.-]*/\\w[\\w.-]*");
  private static final Pattern COMMIT = Pattern.compile("\\p{XDigit}{40}");
  private static final List<String> OPTIONAL =
      List.of("tokenizer_config.json", "generation_config.json", "chat_template.jinja");

  private final HttpUrl endpoint;
  private final Path cache;
  private final PrintStream progress;
  private final Map<String, String> environment;

  /** The environment may give a token and a proxy. */
  public Hub(URI endpoint, Path cache, Map<String, String> environment, PrintStream progress) {
    this.endpoint = HttpUrl.get(endpoint.toString());
    this.cache = cache;
    this.environment = environment;
    this.progress = progress;
  }

  /** Returns the folder of a model such as {@code openai-community/gpt2}. */
  public Path fetch(String model) {
    if (!NAME.matcher(model).matches()) {
      throw new ModelException(
          model + " is neither a folder nor a name such as openai-community/gpt2");
    }
    Path home = cache.resolve(model);
    Path pin = home.resolve("commit");
    try {
      if (Files.exists(pin) && Files.isDirectory(home.resolve(Files.readString(pin)))) {
        return home.resolve(Files.readString(pin));
      }
      OkHttpClient client = Connections.to(endpoint, environment);
      try {
        return new Fetch(client, model).into(home, pin);
      } finally {
        client.connectionPool().evictAll();
      }
    } catch (IOException e) {
      String why = e.getClass() == IOException.class ? e.getMessage() : e.toString();
      throw new ModelException(
          "cannot download %s from %s: %s".formatted(model, endpoint.host(), why));
    }
  }

  private final class Fetch {
    private final OkHttpClient client;
    private final String model;
    private String revision = "main";
    private Path folder;

    Fetch(OkHttpClient client, String model) {
      this.client = client;
      this.model = model;
    }

    Path into(Path home, Path pin) throws IOException {
      try (Response answer = ask(Checkpoint.CONFIG)) {
        revision = header(succeeded(answer, Checkpoint.CONFIG), "X-Repo-Commit");
      }
      if (!COMMIT.matcher(revision).matches()) {
        throw new IOException("the hub names no commit");
      }
      folder = Files.createDirectories(home.resolve(revision));
      // Two commands at once would write the same partial file.
      try (var lock =
          FileChannel.open(
              home.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
        if (lock.tryLock() == null) {
          progress.println("Waiting for another download of " + model);
          lock.lock();
        }
        allFiles();
        Files.move(
            Files.writeString(home.resolve("commit.part"), revision),
            pin,
            StandardCopyOption.ATOMIC_MOVE);
      }
      return folder;
    }

    private void allFiles() throws IOException {
      file(Checkpoint.CONFIG, true);
      file(Tokeniser.FILE, true);
      for (String name : OPTIONAL) {
        file(name, false);
      }
      if (!file(Safetensors.FILE, false)) {
        if (!file(Safetensors.INDEX, false)) {
          throw new IOException("it has neither " + Safetensors.FILE + " nor " + Safetensors.INDEX);
        }
        for (String shard : Safetensors.shards(folder.resolve(Safetensors.INDEX))) {
          file(shard, true);
        }
      }
    }

    /** Returns whether the model has such a file. */
    private boolean file(String name, boolean isNeeded) throws IOException {
      if (Files.exists(folder.resolve(name))) {
        return true;
      }
      Download download;
      try (Response answer = ask(name)) {
        // The hub's redirect to a large file has its size and its hash, whatever the store answers.
        String size = header(answer, "X-Linked-Size");
        String hash = header(answer, "X-Linked-ETag");
        if (size.isEmpty() && answer.code() == 404 && !isNeeded) {
          return false;
        } else if (size.isEmpty()) {
          size = succeeded(answer, name).header("Content-Length", "");
        }
        download =
            Download.of(
                folder.resolve(name), size, hash.isEmpty() ? answer.header("ETag", "") : hash);
      }
      download.run(client, request(name).build(), progress);
      return true;
    }

    private Response ask(String name) throws IOException {
      return client.newCall(request(name).head().build()).execute();
    }

    /** OkHttp drops the token from a request that is redirected to another server. */
    private Request.Builder request(String name) throws IOException {
      HttpUrl.Builder url = endpoint.newBuilder().addPathSegments(model + "/resolve/" + revision);
      var request =
          new Request.Builder()
              .url(url.addPathSegment(name).build())
              .header("Accept-Encoding", "identity");
      String token = environment.getOrDefault("HF_TOKEN", "").strip();
      if (!token.matches("\\p{Graph}*")) {
        throw new IOException("HF_TOKEN has a character that no token has");
      }
      return token.isEmpty() ? request : request.header("Authorization", "Bearer " + token);
    }
  }

  private static Response succeeded(Response answer, String name) throws IOException {
    if (answer.isSuccessful()) {
      return answer;
    }
    String advice =
        switch (answer.code()) {
          case 401, 403 -> "; check the name, and set HF_TOKEN if the model is private or gated";
          case 404 -> "; is that the name of a model, or of a folder?";
          default -> "";
        };
    throw new IOException(name + " has status " + answer.code() + advice);
  }

  /** Takes the first answer in a chain of redirects that has the header. */
  private static String header(Response answer, String name) {
    String earlier = answer.priorResponse() == null ? "" : header(answer.priorResponse(), name);
    return earlier.isEmpty() ? answer.header(name, "") : earlier;
  }
}
