/** Google Cloud Storage as the blob store, through the JSON API of Google's client. */
package turboprop.runtime.blob.gcs;
