/** What the kinds of store that have a server share. It uses none of their client libraries. */
package turboprop.runtime.blob.bucket;
