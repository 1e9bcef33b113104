/**
 * The commands that call a running Turboprop through its gRPC API. They use no service's code and
 * start no Quarkus. The sandbox module's entry point lists them as subcommands.
 */
package turboprop.cli;
