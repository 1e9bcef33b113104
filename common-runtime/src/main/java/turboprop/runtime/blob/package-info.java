/** The store of objects that services and tasks share. Touches files, on threads of its own. */
package turboprop.runtime.blob;
