package turboprop.sandbox.up;

import io.quarkus.bootstrap.logging.InitialConfigurator;
import io.quarkus.runtime.StartupEvent;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.logging.ErrorManager;
import java.util.logging.Handler;

/**
 * Keeps a log that cannot be written from printing a stack trace on the terminal. The cause is a
 * full disk, which {@link DiskState} reports.
 */
@Singleton
final class LogErrorSilencer {
  void silence(@Observes @Priority(0) StartupEvent start) {
    for (Handler handler : InitialConfigurator.DELAYED_HANDLER.getHandlers()) {
      handler.setErrorManager(
          new ErrorManager() {
            @Override
            public synchronized void error(String message, Exception cause, int code) {}
          });
    }
  }
}
