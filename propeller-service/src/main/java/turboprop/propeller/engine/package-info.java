/**
 * Decides what an execution does next. Uses the JDK, protobuf, the workflow model and the machine
 * vocabulary only: no Mutiny, CDI, Kafka or SQL, and no clock, randomness or hash-ordered
 * iteration. To reach a blob, it sends an {@link turboprop.propeller.engine.Errand} and awaits the
 * result.
 *
 * <p>An execution is a tree of runs: the workflow, its nodes, their nodes and elements. {@code
 * Lifecycle} takes every run through the same stages, and a {@code Handler} for each kind of work
 * supplies the attempt in the middle. Start reading at {@link turboprop.propeller.engine.Engine}.
 */
package turboprop.propeller.engine;
