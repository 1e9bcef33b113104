/** The signed URLs that admin itself serves: all of a folder's, and a few of a bucket's. */
package turboprop.admin.read.data.local;
