package turboprop.workflow.cache;

import flyteidl.core.CatalogArtifactTag;
import flyteidl.core.CatalogMetadata;
import flyteidl.core.Identifier;

/**
 * Identifies a cached result, in the two parts that clients show. The dataset names the task, its
 * cache version and its interface, and the tag names the input values.
 */
public record CacheKey(Identifier dataset, String tag) {
  public static CacheKey from(CatalogMetadata metadata) {
    return new CacheKey(metadata.getDatasetId(), metadata.getArtifactTag().getName());
  }

  /** The whole key as 64 hexadecimal digits. */
  public String digest() {
    return CacheKeys.sha256(withTag(CatalogArtifactTag.newBuilder().setName(tag).build()));
  }

  /** The key under which another project keeps its own result for the same call. */
  public CacheKey keptBy(String project) {
    String name = dataset.getProject() + "/" + dataset.getName();
    return new CacheKey(dataset.toBuilder().setProject(project).setName(name).build(), tag);
  }

  /** The node's {@code catalog_key}, without the execution that produced the entry. */
  public CatalogMetadata metadata() {
    return withTag(CatalogArtifactTag.newBuilder().setName(tag).setArtifactId(digest()).build());
  }

  private CatalogMetadata withTag(CatalogArtifactTag artifactTag) {
    return CatalogMetadata.newBuilder().setDatasetId(dataset).setArtifactTag(artifactTag).build();
  }
}
