package turboprop.admin.launch.placement;

/**
 * One cluster, as one execution sees it.
 *
 * @param weight above zero, unless it is excluded
 * @param excludedBecause empty if the execution can go there
 */
public record Candidate(String cluster, double weight, String excludedBecause) {
  static Candidate excluded(String cluster, String because) {
    return new Candidate(cluster, 0, because);
  }

  public boolean isOpen() {
    return excludedBecause.isEmpty();
  }
}
