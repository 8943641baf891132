package differential;

import java.util.Arrays;

/**
 * The few rows, columns, values and times that programs use, so that calls collide often.
 * No row is a filter's prefix with its last byte raised by one: there HBase's reversed seeks hang.
 */
final class Words {
  static final String[] ROWS = {"a1", "a1\\x00", "a3", "a5", "b1", "b3", "b3x", "b5", "c1", "c3", "c5", "\\xFF\\xFF"};
  /** Keys on, between and around the rows. */
  static final String[] BOUNDS = {"a", "a1", "a1\\x00", "a2", "a5", "b", "b1", "b3", "b3x", "b4", "c1", "c5", "d", "\\xFF\\xFF"};
  /** The empty one comes last. */
  static final String[] QUALIFIERS = {"p", "q", "qa", "r", "\\xFF", ""};
  static final String[] VALUES = {"1", "2", "10", "", "Ab", "ab\\x0A", "\\xC3\\x89", "\\x00\\xFF"};

  /** Families with random settings, written only with explicit timestamps. */
  static final String[] FAMILIES = {"f", "g"};
  /** The one-version family of increments and appends, which the server stamps. */
  static final String STAMPED = "n";
  /** Its column that is only incremented, and so always has eight bytes. */
  static final String COUNTER = "c";

  /** Timestamps rise by this many ticks over a program, so that no marker hides everything for good. */
  static final int LAST_TICK = 60;
  private static final int TICK_SPREAD = 8;

  private Words() {}

  static byte[] family(Dice dice) {
    return dice.oneIn(400) ? dice.quote("unknown") : dice.bytes(FAMILIES);
  }

  static long timestamp(Dice dice, int tick) {
    int chosen = tick + 1 + dice.below(TICK_SPREAD);
    dice.say("@" + chosen);
    return chosen * Dice.TICK;
  }

  /** Returns the start and end of a time range. */
  static long[] timeRange(Dice dice, int tick) {
    long[] range = {dice.oneIn(2) ? timestamp(dice, tick) : 0, timestamp(dice, tick)};
    if (dice.oneIn(3, "onwards")) range[0] = Long.MAX_VALUE;
    Arrays.sort(range);
    return range;
  }
}
