package turboprop.gateway.runners.pod.kind;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.runtime.config.Configuration;

class ResourceRetentionTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                                                                | 1  | 0
          {propeller: {max-ttl-hours: 2}}                                                   | 2  | 2
          {plugins: {k8s: {delete-resource-on-finalize: false}}}                            | 23 | 23
          {propeller: {max-ttl-hours: 2}, plugins: {k8s: {delete-resource-on-finalize: 1}}} | 0  | 0
          {propeller: {max-ttl-hours: 2}, turboprop: {pods: {keepSucceeded: 0s}}}           | 2  | 0
          """)
  void followsFlytesKeysUnlessOursAreSet(String yaml, int failedHours, int succeededHours) {
    assertThat(ResourceRetention.read(Configuration.parse("test.yaml", yaml)))
        .isEqualTo(
            new ResourceRetention(Duration.ofHours(failedHours), Duration.ofHours(succeededHours)));
  }
}
