/** A folder as the blob store. It is the default, and what the sandbox uses. */
package turboprop.runtime.blob.folder;
