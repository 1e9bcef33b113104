package turboprop.admin.catalog.registry;

import flyteidl.admin.TaskResourceSpec;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.workflow.compiler.GraphLimits;
import turboprop.workflow.compiler.Quantity;

/** What registration refuses as too large. An empty resource limit is none. */
public record CatalogSettings(GraphLimits limits, TaskResourceSpec resourceLimits) {
  public static CatalogSettings read(Configuration configuration) {
    var usual = GraphLimits.DEFAULT;
    int nodes =
        configuration
            .section("turboprop.admin")
            .integer("maxWorkflowNodes", usual.workflowNodes(), 1, Integer.MAX_VALUE);
    var resources = configuration.section("task_resources.limits");
    return new CatalogSettings(
        new GraphLimits(nodes, usual.dynamicNodes(), usual.nesting()),
        TaskResourceSpec.newBuilder()
            .setCpu(quantity(resources, "cpu"))
            .setGpu(quantity(resources, "gpu"))
            .setMemory(quantity(resources, "memory"))
            .setEphemeralStorage(quantity(resources, "ephemeralStorage"))
            .build());
  }

  private static String quantity(Section section, String key) {
    return section.value(key, Quantity::parse).map(Quantity::toString).orElse("");
  }
}
