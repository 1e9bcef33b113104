/**
 * The table of RPCs, the errors that callers can see, and the gRPC services built from both. It
 * knows no feature: each feature package adds its handlers through an {@link RpcProvider}.
 */
package turboprop.admin.edge.grpc;

import turboprop.admin.base.api.RpcProvider;
