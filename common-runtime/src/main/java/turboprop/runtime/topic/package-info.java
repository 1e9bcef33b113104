/** Kafka as all three services use it: setting topics up, publishing, and heartbeats. */
package turboprop.runtime.topic;
