package turboprop.gateway.runners.pod.http;

import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.net.http.HttpClient;
import java.time.Duration;

/** Has the Kubernetes client send its requests and watches through a {@link TimedClient}. */
public final class TimedClients extends JdkHttpClientFactory {
  private final Duration timeout;

  /**
   * @param timeout the longest silence on a connection that is in use
   */
  public TimedClients(Duration timeout) {
    this.timeout = timeout;
  }

  @Override
  protected HttpClient.Builder createNewHttpClientBuilder() {
    HttpClient.Builder builder = super.createNewHttpClientBuilder();
    InvocationHandler buildingTimed =
        (proxy, method, arguments) -> {
          if (method.getName().equals("build")) {
            return new TimedClient(builder, timeout);
          }
          Object result = method.invoke(builder, arguments);
          return result instanceof HttpClient.Builder ? proxy : result;
        };
    return (HttpClient.Builder)
        Proxy.newProxyInstance(
            TimedClients.class.getClassLoader(),
            new Class<?>[] {HttpClient.Builder.class},
            buildingTimed);
  }
}
