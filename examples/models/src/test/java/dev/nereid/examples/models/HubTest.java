package dev.nereid.examples.models;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The downloader, against two local servers: a hub, and the store that it sends weights to. */
class HubTest {
  private static final String COMMIT = "c0".repeat(20);
  private static final String WEIGHTS = "model.safetensors";
  private static final String DATA = "0123456789".repeat(20_000);

  private record Seen(String server, String path, String token, String range) {}

  @TempDir Path cache;
  private final Map<String, String> files =
      new ConcurrentHashMap<>(Map.of("config.json", "{}", "tokenizer.json", "[]", WEIGHTS, DATA));
  private final List<Seen> seen = new CopyOnWriteArrayList<>();
  private final ByteArrayOutputStream progress = new ByteArrayOutputStream();
  private volatile UnaryOperator<String> transit = UnaryOperator.identity();
  private volatile boolean servesRanges = true;
  private HttpServer hub;
  private HttpServer store;

  @BeforeEach
  void start() throws IOException {
    var local = new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0);
    hub = HttpServer.create(local, 0, "/", exchange -> serve("hub", exchange));
    store = HttpServer.create(local, 0, "/", exchange -> serve("store", exchange));
    hub.start();
    store.start();
  }

  @AfterEach
  void stop() {
    hub.stop(0);
    store.stop(0);
  }

  private static String address(HttpServer server) {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private static String hash(String algorithm, String text) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance(algorithm).digest(text.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }

  /** A request for another server is served as if by a proxy. */
  private void serve(String server, HttpExchange exchange) throws IOException {
    try (exchange) {
      URI uri = exchange.getRequestURI();
      var asked = exchange.getRequestHeaders();
      var headers = exchange.getResponseHeaders();
      String range = asked.getFirst("Range");
      seen.add(
          new Seen(
              uri.isAbsolute() ? "proxy" : server,
              uri.getPath(),
              asked.getFirst("Authorization"),
              range));
      String name = Path.of(uri.getPath()).getFileName().toString();
      String text = files.get(name);
      if (uri.isAbsolute() && !"Basic bWU6cHc=".equals(asked.getFirst("Proxy-Authorization"))) {
        exchange.sendResponseHeaders(407, -1);
      } else if (text == null || !uri.getPath().matches("/some/tiny/resolve/.*|/blobs/.*")) {
        exchange.sendResponseHeaders(uri.getPath().contains("gated") ? 401 : 404, -1);
      } else if (uri.getPath().startsWith("/blobs/")
          && exchange.getRequestMethod().equals("HEAD")) {
        // A signed address may be good for one method only.
        exchange.sendResponseHeaders(403, -1);
      } else if (uri.getPath().startsWith("/blobs/")) {
        int from =
            range == null || !servesRanges ? 0 : Integer.parseInt(range.replaceAll("\\D", ""));
        headers.set(
            "Content-Range", "bytes " + from + "-" + (text.length() - 1) + "/" + text.length());
        send(exchange, from == 0 ? 200 : 206, transit.apply(text.substring(from)));
      } else if (name.endsWith(".safetensors")) {
        headers.set("X-Linked-ETag", '"' + hash("SHA-256", text) + '"');
        headers.set("X-Linked-Size", "" + text.length());
        headers.set("Location", address(store) + "/blobs/" + name);
        exchange.sendResponseHeaders(308, -1);
      } else {
        headers.set("X-Repo-Commit", COMMIT);
        headers.set("ETag", '"' + hash("SHA-1", "blob " + text.length() + "\0" + text) + '"');
        send(exchange, 200, text);
      }
    }
  }

  /** In chunks, so that a short body ends as cleanly as a whole one. */
  private static void send(HttpExchange exchange, int status, String body) throws IOException {
    if (exchange.getRequestMethod().equals("HEAD")) {
      exchange.getResponseHeaders().set("Content-Length", "" + body.length());
      exchange.sendResponseHeaders(status, -1);
    } else {
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(body.getBytes(UTF_8));
    }
  }

  private Path fetch(String model, Map<String, String> environment) {
    return new Hub(URI.create(address(hub)), cache, environment, new PrintStream(progress))
        .fetch(model);
  }

  private void assertFetches(Map<String, String> environment) throws IOException {
    Path folder = fetch("some/tiny", environment);
    for (var file : files.entrySet()) {
      assertEquals(file.getValue(), Files.readString(folder.resolve(file.getKey())));
    }
  }

  private void assertFails(String model, String part) {
    String message = assertThrows(ModelException.class, () -> fetch(model, Map.of())).getMessage();
    assertTrue(message.contains(model) && message.contains(part), message);
    assertFalse(Files.exists(cache.resolve("some/tiny").resolve(COMMIT).resolve(WEIGHTS)));
  }

  @Test
  void takesOneCommitAndShowsTheTokenOnlyToTheHub() throws IOException {
    assertFetches(Map.of("HF_TOKEN", "secret"));
    assertEquals(1, seen.stream().filter(each -> each.path.contains("/main/")).count());
    for (Seen each : seen.subList(1, seen.size())) {
      assertEquals(each.server.equals("hub") ? "Bearer secret" : null, each.token);
      assertEquals(each.server.equals("hub"), each.path.contains(COMMIT));
    }
    assertTrue(progress.toString().contains(WEIGHTS + ": 0.2 of 0.2 MB"), progress.toString());
    seen.clear();
    assertFetches(Map.of());
    assertEquals(List.of(), seen);
  }

  @Test
  void takesEveryShard() throws IOException {
    files.put("a.safetensors", files.remove(WEIGHTS));
    files.put("b.safetensors", "b");
    assertFails("some/tiny", "neither");
    files.put(
        WEIGHTS + ".index.json",
        "{\"weight_map\": {\"x\": \"a.safetensors\", \"y\": \"b.safetensors\"}}");
    assertFetches(Map.of());
  }

  @Test
  void aShortBodyIsResumed() throws IOException {
    transit = body -> body.substring(0, Math.max(0, body.length() - 50_000));
    assertFails("some/tiny", "broke off after 150000 of 200000 bytes");
    seen.clear();
    transit = body -> body.substring(0, Math.min(body.length(), 30_000));
    assertFetches(Map.of());
    assertEquals(
        List.of("bytes=150000-", "bytes=180000-"),
        seen.stream()
            .filter(each -> each.server.equals("store") && each.range != null)
            .map(Seen::range)
            .toList());
  }

  @Test
  void aServerMayIgnoreRanges() throws IOException {
    servesRanges = false;
    transit = body -> body.substring(0, 7);
    assertFails("some/tiny", "broke off after 7 of");
    transit = UnaryOperator.identity();
    assertFetches(Map.of());
  }

  @Test
  void aChangedOrLongBodyIsThrownAway() throws IOException {
    transit = body -> body.replace('7', '8');
    assertFails("some/tiny", "hash");
    transit = body -> body + "0";
    assertFails("some/tiny", "size");
    transit = UnaryOperator.identity();
    assertFetches(Map.of());
  }

  @Test
  void goesThroughAProxy() throws IOException {
    assertFetches(Map.of("HTTP_PROXY", address(store).replace("//", "//me:pw@")));
    assertEquals(List.of("proxy"), seen.stream().map(Seen::server).distinct().toList());
  }

  @Test
  void aHostCanBeKeptFromTheProxy() throws IOException {
    assertFetches(Map.of("http_proxy", address(store), "NO_PROXY", ".invalid, 127.0.0.1"));
    assertEquals(List.of("hub", "store"), seen.stream().map(Seen::server).distinct().toList());
  }

  @Test
  void aRefusalIsExplained() {
    assertFails("some/other", "404");
    assertFails("some/gated", "HF_TOKEN");
    assertThrows(ModelException.class, () -> fetch("some/tiny", Map.of("HF_TOKEN", "a\nb")));
    assertFails("../tiny", "neither a folder nor a name");
  }
}
