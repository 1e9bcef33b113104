/**
 * Lets clients put and get objects in the blob store through signed URLs that expire. {@link
 * turboprop.admin.read.data.Transfers} is all that depends on the kind of store.
 */
package turboprop.admin.read.data;
