/**
 * Flyte's data proxy: lets clients upload and download objects in the blob store through signed
 * URLs that expire. It works the same for every kind of store.
 */
package turboprop.admin.read.data;
