package turboprop.admin.catalog.attribute;

import flyteidl.admin.MatchableResource;
import flyteidl.admin.MatchingAttributes;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Every attribute that applies to one workflow, the most specific first. */
public record Matching(List<Match> matches) {
  public record Match(Level level, MatchingAttributes attributes) {}

  public Matching {
    matches = matches.stream().sorted(Comparator.comparing(Match::level)).toList();
  }

  public List<Match> all(MatchableResource type) {
    return matches.stream()
        .filter(match -> AttributeKinds.typeOf(match.attributes()) == type)
        .toList();
  }

  public Optional<Match> first(MatchableResource type) {
    return all(type).stream().findFirst();
  }
}
