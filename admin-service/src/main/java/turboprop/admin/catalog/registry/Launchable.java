package turboprop.admin.catalog.registry;

import flyteidl.admin.LaunchPlan;
import flyteidl.core.Identifier;
import flyteidl.core.WorkflowMetadata;
import turboprop.v1.BlobRef;

/**
 * What a launch needs from the catalog. None of it ever changes.
 *
 * @param plan without its state and times
 * @param closure a serialized CompiledWorkflowClosure
 */
public record Launchable(
    LaunchPlan plan, Identifier workflowId, WorkflowMetadata workflowMetadata, BlobRef closure) {}
