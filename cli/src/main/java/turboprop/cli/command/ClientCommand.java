package turboprop.cli.command;

import picocli.CommandLine.Mixin;
import turboprop.cli.connection.AdminConnection;
import turboprop.cli.output.OutputOption;

/** A command that calls admin, with the {@code --endpoint} and {@code --output} options. */
abstract class ClientCommand {
  @Mixin AdminConnection connection = new AdminConnection();
  @Mixin OutputOption output = new OutputOption();
}
