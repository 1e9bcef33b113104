/**
 * Who may do what: the roles that a token's claims give, and the roles that each RPC and route
 * needs. What has no rule is refused. Pure: no I/O, clock, CDI or token verification.
 */
package turboprop.admin.edge.access;
