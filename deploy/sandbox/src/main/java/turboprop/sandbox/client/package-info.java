/** The commands that ask a running Turboprop. They use its gRPC API only, and start no Quarkus. */
package turboprop.sandbox.client;
