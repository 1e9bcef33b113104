/** Runs Hibernate Reactive's sessions for the packages that have entities. It knows no table. */
package turboprop.admin.base.orm;
