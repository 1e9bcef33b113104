package turboprop.admin.history.notification;

import com.google.common.html.HtmlEscapers;
import flyteidl.core.Identifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.Transition;
import turboprop.workflow.Text;

/**
 * Fills Flyte's placeholders for one outcome. It makes a single pass, so a value that looks like a
 * placeholder stays as it is. So does a placeholder that is not known.
 */
final class MailTemplate {
  static final String SUBJECT = "{{ launch_plan.name }} {{ phase }} in {{ project }}/{{ domain }}";
  static final String BODY =
      """
      Execution {{ project }}/{{ domain }}/{{ name }} of {{ launch_plan.name }}: {{ phase }}.{{ error }}

      {{ url }}
      """;

  static final int MAX_ERROR_CHARS = 4000;
  static final int MAX_BODY_CHARS = 64_000;
  private static final int MAX_SUBJECT_CHARS = 200;

  private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{ ?([a-z_.]{1,30}) ?}}");
  private static final Pattern NOT_ON_A_LINE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]+");

  /** The mail library encodes a header char by char, and so would split these surrogate pairs. */
  private static final Pattern SUPPLEMENTARY = Pattern.compile("[^\\x{0}-\\x{FFFF}]");

  private final Map<String, String> values = new HashMap<>();

  /** The URL is that of the execution's page, or empty. */
  MailTemplate(Transition outcome, String url) {
    WorkflowExecutionIdentifier id = outcome.getExecution().getRef().getId();
    ExecutionChanged end = outcome.getExecutionChanged();
    values.put("project", id.getProject());
    values.put("domain", id.getDomain());
    values.put("name", id.getName());
    values.put("phase", end.getPhase().name().toLowerCase(Locale.ROOT));
    values.put("error", Text.shorten(error(end), MAX_ERROR_CHARS));
    values.put("url", url);
    put("workflow.", outcome.getExecution().getWorkflow());
    put("launch_plan.", outcome.getExecution().getLaunchPlan());
  }

  /** One line, in which nothing can end the header or be read as a MIME encoded word. */
  String subject(String template) {
    String line = NOT_ON_A_LINE.matcher(text(template)).replaceAll(" ").replace("=?", "= ?");
    return Text.shorten(
        SUPPLEMENTARY.matcher(line).replaceAll("\uFFFD").strip(), MAX_SUBJECT_CHARS);
  }

  String text(String template) {
    return fill(template, value -> value);
  }

  String html(String template) {
    return fill(template, HtmlEscapers.htmlEscaper()::escape);
  }

  private String fill(String template, UnaryOperator<String> encode) {
    Matcher placeholder = PLACEHOLDER.matcher(Text.shorten(template, MAX_BODY_CHARS));
    StringBuilder filled = new StringBuilder();
    while (filled.length() <= MAX_BODY_CHARS && placeholder.find()) {
      String value = values.get(placeholder.group(1));
      placeholder.appendReplacement(
          filled,
          Matcher.quoteReplacement(value == null ? placeholder.group() : encode.apply(value)));
    }
    return Text.shorten(placeholder.appendTail(filled).toString(), MAX_BODY_CHARS);
  }

  private void put(String prefix, Identifier id) {
    values.put(prefix + "project", id.getProject());
    values.put(prefix + "domain", id.getDomain());
    values.put(prefix + "name", id.getName());
    values.put(prefix + "version", id.getVersion());
  }

  /** It starts with a space, because templates put it straight after a full stop. */
  private static String error(ExecutionChanged end) {
    if (end.hasError()) {
      return " The error was: " + end.getError().getMessage();
    }
    return end.getReason().isEmpty() ? "" : " The cause was: " + end.getReason();
  }
}
