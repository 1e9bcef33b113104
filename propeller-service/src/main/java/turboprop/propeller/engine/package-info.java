/**
 * Decides what an execution does next. Start reading at {@link turboprop.propeller.engine.Engine},
 * which routes events and gives the runs their handlers.
 *
 * <p>This package and those below it use only the JDK, protobuf, the workflow model and the
 * runtime's {@code machine} package: no Mutiny, CDI, Kafka or SQL, and no clock, randomness or
 * hash-ordered iteration. Code that needs a blob starts a {@code BlobJob} and awaits its result.
 */
package turboprop.propeller.engine;
