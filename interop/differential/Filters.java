package differential;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter.RowRange;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;

/**
 * Draws filter trees, apart from those that HBase answers wrongly: see docs/filters.md. Even a crash on a read must be
 * avoided, because it leaves a scanner open, and that changes what the next flush keeps.
 */
record Filters(Dice dice, int tick, boolean reversed) {
  static final CompareOperator[] OPERATORS = {CompareOperator.EQUAL, CompareOperator.NOT_EQUAL, CompareOperator.LESS,
      CompareOperator.LESS_OR_EQUAL, CompareOperator.GREATER, CompareOperator.GREATER_OR_EQUAL};
  private static final String[] PREFIXES = {"a", "b", "c", "a1", "b3", "b3x", "c5", "d", ""};

  /** Kinds of filter that are unsafe in some places. */
  private enum Risk {
    /** Misses family markers behind an empty qualifier, and loses cells in a reversed OR. */
    COLUMN_SEEK,
    /** Crashes or stops on the made-up rows that HBase shows it when a read names qualifiers. */
    ROW_KEY,
    /** Counts versions as columns unless they share a block: of an empty qualifier, and of named ones under the new version behavior. */
    COLUMN_COUNT,
    /** Takes a reversed scan for a forward one under SkipFilter and WhileMatchFilter. */
    DIRECTION,
    /** Crashes under SkipFilter. */
    RANGES,
    /** Crashes an AND in which it is not first. */
    FUZZY
  }

  Filter tree(Schema.Style style, Map<byte[], NavigableSet<byte[]>> columns, boolean raw) {
    boolean named = columns.values().stream().anyMatch(Objects::nonNull);
    boolean empty = style == Schema.Style.EMPTY_QUALIFIER;
    Set<Risk> avoid = with(Set.of(), Risk.COLUMN_SEEK, empty);
    avoid = with(avoid, Risk.COLUMN_COUNT, empty || raw || named && style == Schema.Style.NEW_VERSION_BEHAVIOR);
    return tree(3, with(avoid, Risk.ROW_KEY, named));
  }

  Filter condition() {
    return dice.oneIn(3) ? list(false, index -> valueTest()) : valueTest();
  }

  private static Set<Risk> with(Set<Risk> avoid, Risk risk, boolean when) {
    Set<Risk> more = new HashSet<>(avoid);
    if (when) more.add(risk);
    return more;
  }

  private Filter tree(int depth, Set<Risk> avoid) {
    int choice = depth == 0 ? 0 : dice.below(12);
    if (choice < 7) return leaf(avoid);
    if (choice < 9) return list(false, index -> tree(depth - 1, with(avoid, Risk.FUZZY, index > 0)));
    if (choice < 11) return list(true, index -> tree(depth - 1, with(avoid, Risk.COLUMN_SEEK, reversed)));
    Set<Risk> wrapped = with(avoid, Risk.DIRECTION, reversed);
    if (!avoid.contains(Risk.ROW_KEY) && dice.oneIn(2, "WHILE")) return new WhileMatchFilter(tree(depth - 1, wrapped));
    dice.say("SKIP");
    return new SkipFilter(tree(depth - 1, with(wrapped, Risk.RANGES, true)));
  }

  private Filter list(boolean any, IntFunction<Filter> member) {
    dice.say(any ? "OR(" : "AND(");
    List<Filter> members = new ArrayList<>();
    for (int size = dice.oneIn(40) ? 0 : 1 + dice.below(3); members.size() < size; ) {
      if (!members.isEmpty()) dice.say(",");
      members.add(member.apply(members.size()));
    }
    dice.say(")");
    return new FilterList(any ? FilterList.Operator.MUST_PASS_ONE : FilterList.Operator.MUST_PASS_ALL, members);
  }

  private Filter leaf(Set<Risk> avoid) {
    return switch (dice.below(avoid.contains(Risk.COLUMN_SEEK) ? 3 : 4)) {
      case 0 -> cellTest(avoid);
      case 1 -> valueTest();
      case 2 -> rowTest(avoid);
      default -> columnSeeker(avoid);
    };
  }

  private Filter cellTest(Set<Risk> avoid) {
    List<String> kinds = new ArrayList<>(List.of("KeyOnly", "FirstKeyOnly", "Family", "Qualifier", "Timestamps", "FirstKeyValueMatchingQualifiers"));
    if (!avoid.contains(Risk.COLUMN_COUNT)) kinds.addAll(List.of("ColumnCountGet", "ColumnPagination"));
    return switch (dice.pick(kinds.toArray(String[]::new))) {
      case "KeyOnly" -> new KeyOnlyFilter(dice.oneIn(2, "length"));
      case "FirstKeyOnly" -> new FirstKeyOnlyFilter();
      case "Family" -> new FamilyFilter(operator(), Comparators.draw(dice, Words.FAMILIES));
      case "Qualifier" -> new QualifierFilter(operator(), Comparators.draw(dice, Words.QUALIFIERS));
      case "ColumnCountGet" -> new ColumnCountGetFilter(dice.pick(1, 0, 3, 12));
      case "ColumnPagination" -> new ColumnPaginationFilter(dice.between(0, 3), dice.between(0, 3));
      case "Timestamps" -> new TimestampsFilter(several(() -> Words.timestamp(dice, tick)));
      default -> new FirstKeyValueMatchingQualifiersFilter(distinct(Words.QUALIFIERS));
    };
  }

  private Filter valueTest() {
    String kind = dice.pick("Value", "SingleColumnValue", "SingleColumnValueExclude", "ColumnValue", "DependentColumn");
    if (kind.equals("Value")) return new ValueFilter(operator(), Comparators.draw(dice, Words.VALUES));
    boolean counter = !kind.equals("DependentColumn") && dice.oneIn(5);
    byte[] family = counter ? dice.quote(Words.STAMPED) : dice.bytes(Words.FAMILIES);
    byte[] qualifier = counter ? dice.quote(Words.COUNTER) : dice.bytes(Words.QUALIFIERS);
    if (kind.equals("DependentColumn") && dice.oneIn(2)) return new DependentColumnFilter(family, qualifier, dice.oneIn(2, "drop"));
    CompareOperator operator = dice.pick(OPERATORS);
    ByteArrayComparable comparator = counter ? Comparators.numeric(dice) : Comparators.draw(dice, Words.VALUES);
    if (kind.equals("ColumnValue")) return new ColumnValueFilter(family, qualifier, operator, comparator);
    if (kind.equals("DependentColumn")) return new DependentColumnFilter(family, qualifier, dice.oneIn(2, "drop"), operator, comparator);
    SingleColumnValueFilter test = kind.equals("SingleColumnValue")
        ? new SingleColumnValueFilter(family, qualifier, operator, comparator)
        : new SingleColumnValueExcludeFilter(family, qualifier, operator, comparator);
    test.setFilterIfMissing(dice.oneIn(2, "if-missing"));
    test.setLatestVersionOnly(!dice.oneIn(3, "any-version"));
    return test;
  }

  private Filter rowTest(Set<Risk> avoid) {
    List<String> kinds = new ArrayList<>(List.of("Row", "Row", "Page", "InclusiveStop", "RandomRow"));
    if (!avoid.contains(Risk.ROW_KEY)) kinds.addAll(List.of("Prefix", "Prefix", "RowComponent"));
    if (!avoid.contains(Risk.RANGES)) kinds.add("MultiRowRange");
    if (!avoid.contains(Risk.FUZZY)) kinds.add("FuzzyRow");
    if (avoid.contains(Risk.DIRECTION)) kinds.removeAll(List.of("InclusiveStop", "Prefix", "MultiRowRange", "FuzzyRow"));
    return switch (dice.pick(kinds.toArray(String[]::new))) {
      case "Prefix" -> new PrefixFilter(dice.bytes(PREFIXES));
      case "Row" -> new RowFilter(operator(), Comparators.draw(dice, Words.BOUNDS));
      case "RowComponent" -> new RowFilter(operator(), new BinaryComponentComparator(dice.bytes("3", "b", "1"), dice.between(0, 1)));
      case "Page" -> new PageFilter(dice.between(0, 5));
      case "InclusiveStop" -> new InclusiveStopFilter(dice.bytes(Words.BOUNDS));
      case "MultiRowRange" -> new MultiRowRangeFilter(several(this::range));
      case "FuzzyRow" -> new FuzzyRowFilter(several(this::template));
      default -> new RandomRowFilter(dice.pick(2f, -1f));
    };
  }

  private Filter columnSeeker(Set<Risk> avoid) {
    List<String> kinds = new ArrayList<>(List.of("ColumnPrefix", "MultipleColumnPrefix", "ColumnRange", "HintingTimestamps"));
    if (!avoid.contains(Risk.COLUMN_COUNT)) kinds.add("ColumnPaginationFrom");
    return switch (dice.pick(kinds.toArray(String[]::new))) {
      case "ColumnPrefix" -> new ColumnPrefixFilter(dice.bytes(Words.QUALIFIERS));
      case "MultipleColumnPrefix" -> new MultipleColumnPrefixFilter(distinct("q", "p", "r", "o", "\\xFF").toArray(byte[][]::new));
      case "ColumnRange" -> new ColumnRangeFilter(qualifierBound(), dice.pick(true, false), qualifierBound(), dice.pick(true, false));
      case "ColumnPaginationFrom" -> new ColumnPaginationFilter(dice.between(0, 3), dice.bytes(Words.QUALIFIERS));
      default -> new TimestampsFilter(several(() -> Words.timestamp(dice, tick)), true);
    };
  }

  private CompareOperator operator() {
    return dice.oneIn(40) ? dice.say(CompareOperator.NO_OP) : dice.pick(OPERATORS);
  }

  private byte[] qualifierBound() {
    return dice.oneIn(4, "open") ? null : dice.bytes(Words.QUALIFIERS);
  }

  private RowRange range() {
    int low = dice.below(Words.BOUNDS.length);
    int high = Math.min(low + dice.below(5), Words.BOUNDS.length - 1);
    return new RowRange(dice.quote(dice.oneIn(10) ? "" : Words.BOUNDS[low]), dice.say(low == high || dice.oneIn(2)),
        dice.quote(!reversed && dice.oneIn(10) ? "" : Words.BOUNDS[high]), dice.say(low == high || dice.oneIn(2)));
  }

  private Pair<byte[], byte[]> template() {
    byte[] key = dice.bytes("?1", "?3", "?5", "?7", "b?", "a?", "c3", "??x", "b?x", "??");
    byte[] mask = new byte[key.length];
    for (int i = 0; i < key.length; i++) mask[i] = (byte) (key[i] == '?' ? 1 : 0);
    return new Pair<>(key, mask);
  }

  private Set<byte[]> distinct(String... options) {
    Set<byte[]> chosen = new TreeSet<>(Bytes.BYTES_COMPARATOR);
    chosen.addAll(several(() -> dice.bytes(options)));
    return chosen;
  }

  private <T> List<T> several(Supplier<T> draw) {
    List<T> drawn = new ArrayList<>();
    for (int left = 1 + dice.below(3); left > 0; left--) drawn.add(draw.get());
    return drawn;
  }
}
