package turboprop.cli.command;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;
import turboprop.runtime.config.ValueParsers;

/** Reads an option that is a whole number from 0. */
class CountConverter implements ITypeConverter<Integer> {
  @Override
  public Integer convert(String text) {
    try {
      return ValueParsers.integer(text, least(), Integer.MAX_VALUE);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }

  int least() {
    return 0;
  }

  static final class AtLeastOne extends CountConverter {
    @Override
    int least() {
      return 1;
    }
  }
}
