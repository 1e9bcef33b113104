/**
 * Flyte's filter language, sorting and paging, as parameterised SQL over a declared table of
 * fields. What a user wrote only ever becomes a parameter. Only {@link Page} touches the database.
 */
package turboprop.admin.base.listing;
