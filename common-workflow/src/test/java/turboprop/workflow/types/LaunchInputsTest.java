package turboprop.workflow.types;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.workflow.Samples.COLOR;
import static turboprop.workflow.Samples.FLOAT;
import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.STRING;
import static turboprop.workflow.Samples.literals;
import static turboprop.workflow.Samples.variables;

import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.Parameter;
import flyteidl.core.ParameterMap;
import flyteidl.core.Variable;
import flyteidl.core.VariableMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import turboprop.workflow.ValidationException;

class LaunchInputsTest {
  private static final VariableMap WORKFLOW =
      variables(Map.of("n", INT, "color", COLOR, "rate", FLOAT));
  private static final LiteralMap FIXED = literals(Map.of("rate", Literals.of(0.5)));
  private static final ParameterMap EXPECTED =
      LaunchInputs.expected(
          ParameterMap.newBuilder()
              .putParameters("color", parameter(COLOR).setDefault(Literals.of("red")).build())
              .build(),
          FIXED,
          WORKFLOW);

  @Test
  void inputsThatAreNeitherDefaultedNorFixedAreRequired() {
    assertThat(EXPECTED.getParametersMap())
        .containsOnlyKeys("color", "n")
        .containsEntry("n", parameter(INT).setRequired(true).build());
  }

  @Test
  void defaultsAndFixedInputsFillInTheRest() {
    assertThat(LaunchInputs.resolve(EXPECTED, FIXED, literals(Map.of("n", Literals.of(3)))))
        .isEqualTo(
            literals(
                Map.of(
                    "n", Literals.of(3), "color", Literals.of("red"), "rate", Literals.of(0.5))));
    assertThat(
            LaunchInputs.resolve(
                    EXPECTED,
                    FIXED,
                    literals(Map.of("n", Literals.of(3), "color", Literals.of("green"))))
                .getLiteralsMap())
        .containsEntry("color", Literals.of("green"));
  }

  @Test
  void everyBadInputIsListed() {
    LiteralMap given =
        literals(Map.of("color", Literals.of(1), "rate", Literals.of(1.0), "typo", Literals.of(1)));
    assertThatThrownBy(() -> LaunchInputs.resolve(EXPECTED, FIXED, given))
        .isInstanceOf(ValidationException.class)
        .hasMessage(
            """
        Invalid inputs: 4 problems
        - input 'color' must be enum[red, green], got integer
        - input 'rate' is fixed by the launch plan and cannot be set
        - there is no input 'typo'
        - input 'n' (integer) is required""");
  }

  @Test
  void aLaunchPlanMustFitItsWorkflow() {
    ParameterMap defaults =
        ParameterMap.newBuilder()
            .putParameters("color", parameter(STRING).setDefault(Literals.of("blue")).build())
            .putParameters("n", parameter(INT).build())
            .putParameters("rate", parameter(INT).setRequired(true).build())
            .build();
    assertThatThrownBy(
            () ->
                LaunchInputs.expected(defaults, literals(Map.of("typo", Literals.of(1))), WORKFLOW))
        .hasMessage(
            """
        Invalid launch plan inputs: 4 problems
        - fixed input 'typo' is not an input of the workflow
        - default input 'color' must be enum[red, green], got string (the value is 'blue', which is not a member)
        - default input 'n' must have a default or be required
        - default input 'rate' must be float, got integer""");
  }

  private static Parameter.Builder parameter(LiteralType type) {
    return Parameter.newBuilder().setVar(Variable.newBuilder().setType(type));
  }
}
