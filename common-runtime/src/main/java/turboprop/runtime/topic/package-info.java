/** Kafka as all three services use it: topics, consumer groups, publishing and heartbeats. */
package turboprop.runtime.topic;
