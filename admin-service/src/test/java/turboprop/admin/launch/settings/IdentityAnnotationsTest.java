package turboprop.admin.launch.settings;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.JsonFormat;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.v1.RunSettings;

class IdentityAnnotationsTest {
  private static final String ON =
      "flyteadmin: {injectIdentityAnnotations: true, identityAnnotationKeys: [email, sub], identityAnnotationPrefix: a.io}";

  private final LaunchFixture launch = new LaunchFixture();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                                             | {}
          {sub: ada, azp: flytectl, email: "ada@x.io"}                   | {a.io/user-email=ada@x.io, a.io/user-sub=ada}
          {sub: ada, client_id: flytectl, user_info: {email: "a@x.io"}}  | {a.io/user-email=a@x.io, a.io/user-sub=ada}
          {sub: ada}                                                     | {a.io/user-sub=ada}
          {sub: ci, cid: ci}                                             | {a.io/app-email=ci, a.io/app-sub=ci}
          {sub: u1, oid: u1, appid: ci}                                  | {a.io/app-email=ci, a.io/app-sub=ci}
          {sub: u1, azp: ci, preferred_username: "service-account-ci"}   | {a.io/app-email=ci, a.io/app-sub=ci}
          """)
  void comeFromTheTokenAndNeverFromTheRequest(String claims, String annotations)
      throws InvalidProtocolBufferException {
    JsonFormat.parser().merge(claims, launch.claims);
    launch.configured(ON).request.getAnnotationsBuilder().putValues("a.io/user-email", "eve@x.io");

    assertThat(new TreeMap<>(launch.resolve().run().getAnnotationsMap())).hasToString(annotations);
  }

  @Test
  void areOrdinaryAnnotationsWhileTheyAreOff() throws InvalidProtocolBufferException {
    JsonFormat.parser().merge("{sub: ada}", launch.claims);
    launch.configured("flyteadmin: {identityAnnotationKeys: [sub]}");
    launch.request.getAnnotationsBuilder().putValues("flyte.org/user-email", "mine");

    assertThat(launch.resolve().run().getAnnotationsMap())
        .containsOnly(entry("flyte.org/user-email", "mine"));
  }

  @Test
  void doNotHideTheAnnotationsOfAChildsLaunchPlan() {
    var parent = RunSettings.newBuilder().putAnnotations("a.io/user-sub", "ada").build();

    assertThat(launch.configured(ON).resolver().handedDown(parent).getAnnotations().getValuesMap())
        .isEmpty();
  }
}
