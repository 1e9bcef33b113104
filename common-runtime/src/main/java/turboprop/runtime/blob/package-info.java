/**
 * The store of objects that services and tasks share, and the interfaces that each kind of store
 * implements, starting from {@link turboprop.runtime.blob.StoreProvider}. It knows no kind itself.
 */
package turboprop.runtime.blob;
