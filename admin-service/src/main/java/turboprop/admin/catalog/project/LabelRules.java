package turboprop.admin.catalog.project;

import flyteidl.admin.Labels;
import java.util.regex.Pattern;
import turboprop.admin.base.error.InvalidRequest;

/** Labels end up on pods, so wherever they are set they follow Kubernetes' syntax. */
public final class LabelRules {
  private static final int MAX_LABELS = 16;
  private static final String NAME = "[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?";
  private static final String DNS_LABEL = "[a-z0-9]([a-z0-9-]*[a-z0-9])?";
  private static final Pattern KEY =
      Pattern.compile("((?=[^/]{1,253}/)" + DNS_LABEL + "(\\." + DNS_LABEL + ")*/)?" + NAME);
  private static final Pattern VALUE = Pattern.compile("(" + NAME + ")?");
  private static final String FORM =
      "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";

  private LabelRules() {}

  public static void check(String owner, Labels labels) {
    if (labels.getValuesCount() > MAX_LABELS) {
      throw new InvalidRequest(
          "The labels of %s are too many: %d, and the limit is %d"
              .formatted(owner, labels.getValuesCount(), MAX_LABELS));
    }
    labels.getValuesMap().forEach((key, value) -> check(owner, key, value));
  }

  private static void check(String owner, String key, String value) {
    if (!KEY.matcher(key).matches()) {
      throw new InvalidRequest(
          "The label '%s' of %s has a wrong key: after an optional DNS name and '/', it must be %s"
              .formatted(key, owner, FORM));
    }
    if (!VALUE.matcher(value).matches()) {
      throw new InvalidRequest(
          "The label '%s' of %s must be %s, got '%s'".formatted(key, owner, FORM, value));
    }
  }
}
