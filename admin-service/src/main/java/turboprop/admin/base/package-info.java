/** What every area of admin uses. It depends on no other area. */
package turboprop.admin.base;
