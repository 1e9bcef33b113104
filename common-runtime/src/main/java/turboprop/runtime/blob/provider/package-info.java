/** Lists the kinds of blob store, and picks the one that the configuration or a URI names. */
package turboprop.runtime.blob.provider;
