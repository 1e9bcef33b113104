/**
 * The store of objects that services and tasks share: a folder or an S3 bucket. Touches files or
 * the network, on threads of its own.
 */
package turboprop.runtime.blob;
