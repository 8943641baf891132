package differential;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.filter.*;

/** Draws comparators. Those that HBase lets read past a value's end are drawn only for values that are long enough. */
final class Comparators {
  private Comparators() {}

  static ByteArrayComparable draw(Dice dice, String[] operands) {
    return switch (dice.pick("binary", "binary", "binary", "binaryprefix", "substring", "regex", "bit", "null")) {
      case "binary" -> new BinaryComparator(dice.bytes(operands));
      case "binaryprefix" -> new BinaryPrefixComparator(dice.bytes(operands));
      case "substring" -> new SubstringComparator(dice.pick("a", "B", "1", "Q", "\u00e9", "\ufffd"));
      case "regex" -> regex(dice);
      case "bit" -> new BitComparator(dice.bytes(operands), dice.pick(BitComparator.BitwiseOp.values()));
      default -> new NullComparator();
    };
  }

  static ByteArrayComparable numeric(Dice dice) {
    return dice.pick("long", "decimal").equals("long")
        ? new LongComparator(dice.between(-2, 9)) : new BigDecimalComparator(new BigDecimal(dice.pick("3", "4.0", "2.5", "-1e1")));
  }

  private static ByteArrayComparable regex(Dice dice) {
    RegexStringComparator regex = new RegexStringComparator(
        dice.pick("a", "b$", "^.$", "^..$", "^\\d+$", "[^a-c&&\\p{Alpha}]", "^(?!a).", "(.)\\1", "\\xFF", "\u00e9", "\\b1", "^$"),
        dice.pick(Pattern.DOTALL, 0, Pattern.CASE_INSENSITIVE, Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE, Pattern.MULTILINE));
    if (dice.oneIn(3, "latin-1")) regex.setCharset(StandardCharsets.ISO_8859_1);
    return regex;
  }
}
