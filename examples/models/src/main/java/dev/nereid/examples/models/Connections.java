package dev.nereid.examples.models;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import okhttp3.Credentials;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;

/** Makes a client that honours the usual proxy variables, or else the JVM's proxy settings. */
final class Connections {
  private Connections() {}

  static OkHttpClient to(HttpUrl hub, Map<String, String> environment) throws IOException {
    var client =
        new OkHttpClient.Builder()
            .connectTimeout(Duration.ofSeconds(30))
            .readTimeout(Duration.ofMinutes(5));
    String name = hub.scheme() + "_proxy";
    String address = variable(environment, name);
    if (address.isEmpty()) {
      return client.build();
    }
    HttpUrl proxy = HttpUrl.parse(address.contains("://") ? address : "http://" + address);
    if (proxy == null || proxy.isHttps()) {
      throw new IOException(name + " must look like http://HOST:PORT");
    }
    client.proxySelector(new Selector(proxy, variable(environment, "no_proxy")));
    if (!proxy.username().isEmpty()) {
      String credentials = Credentials.basic(proxy.username(), proxy.password());
      client.proxyAuthenticator(
          (_, refusal) ->
              refusal.request().header("Proxy-Authorization") != null
                  ? null
                  : refusal
                      .request()
                      .newBuilder()
                      .header("Proxy-Authorization", credentials)
                      .build());
    }
    return client.build();
  }

  private static String variable(Map<String, String> environment, String name) {
    return environment
        .getOrDefault(name, environment.getOrDefault(name.toUpperCase(Locale.ROOT), ""))
        .strip();
  }

  private static final class Selector extends ProxySelector {
    private final Proxy proxy;
    private final List<String> exceptions;

    Selector(HttpUrl proxy, String exceptions) {
      this.proxy =
          new Proxy(
              Proxy.Type.HTTP, InetSocketAddress.createUnresolved(proxy.host(), proxy.port()));
      this.exceptions =
          Arrays.stream(exceptions.toLowerCase(Locale.ROOT).split("[,\\s]+"))
              .map(domain -> domain.replaceFirst("^\\*?\\.", ""))
              .toList();
    }

    @Override
    public List<Proxy> select(URI uri) {
      String host = "." + uri.getHost();
      boolean isDirect =
          exceptions.stream().anyMatch(domain -> domain.equals("*") || host.endsWith("." + domain));
      return List.of(isDirect ? Proxy.NO_PROXY : proxy);
    }

    @Override
    public void connectFailed(URI uri, SocketAddress address, IOException fault) {
      // There is no other proxy to try.
    }
  }
}
