package turboprop.cli.command;

import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;
import turboprop.runtime.config.ValueParsers;

/** Reads an option's value by the same rules as a value in a configuration file. */
abstract class ValueConverter<T> implements ITypeConverter<T> {
  abstract T parse(String text);

  @Override
  public T convert(String text) {
    try {
      return parse(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }

  static final class FromZero extends ValueConverter<Integer> {
    @Override
    Integer parse(String text) {
      return ValueParsers.integer(text, 0, Integer.MAX_VALUE);
    }
  }

  static final class FromOne extends ValueConverter<Integer> {
    @Override
    Integer parse(String text) {
      return ValueParsers.integer(text, 1, Integer.MAX_VALUE);
    }
  }

  static final class ToDuration extends ValueConverter<Duration> {
    @Override
    Duration parse(String text) {
      return ValueParsers.duration(text);
    }
  }
}
