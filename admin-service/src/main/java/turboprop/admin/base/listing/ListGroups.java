package turboprop.admin.base.listing;

import java.util.List;
import java.util.Set;

/**
 * Divides the rows of a list into groups, for {@link ListQuery#selectMerged}. Each row that the
 * list may show must be in exactly one.
 *
 * @param alias what the listing calls its table
 * @param query yields one row for each group. Each ? stands for the next of the values
 * @param fields those that a group's rows share. The query yields their columns, and a filter on
 *     them picks whole groups
 * @param membership whether a row of the table belongs to the group called {@code grouped}
 */
public record ListGroups(
    String alias, String query, List<Object> values, Set<String> fields, String membership) {}
