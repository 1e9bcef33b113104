/** Azure Blob Storage as the blob store, through Microsoft's client. */
package turboprop.runtime.blob.azure;
