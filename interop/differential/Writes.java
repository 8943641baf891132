package differential;

import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.io.TimeRange;
import org.apache.hadoop.hbase.util.Bytes;

/** Draws mutations. */
record Writes(Dice dice, int tick, Schema.Style style, boolean conditional) {
  /** HBase notices an unknown family only if the condition holds, and Minke always. */
  private byte[] family() {
    return conditional ? dice.bytes(Words.FAMILIES) : Words.family(dice);
  }

  private byte[] qualifier() {
    return dice.bytes(Arrays.copyOf(Words.QUALIFIERS, Words.QUALIFIERS.length - (style == Schema.Style.EMPTY_QUALIFIER ? 0 : 1)));
  }

  private boolean severalMarkers() {
    return style != Schema.Style.NEW_VERSION_BEHAVIOR;
  }

  Put put(byte[] row) {
    dice.say("put");
    Put put = new Put(row);
    do {
      put.addColumn(family(), qualifier(), Words.timestamp(dice, tick), dice.bytes(Words.VALUES));
    } while (dice.oneIn(2));
    if (dice.oneIn(30, "ttl")) put.setTTL(dice.pick(1L, Long.MAX_VALUE / 2));
    return put;
  }

  Delete delete(byte[] row) {
    dice.say("delete");
    if (dice.oneIn(20, "row")) return new Delete(row, Words.timestamp(dice, tick));
    Delete delete = new Delete(row);
    do {
      switch (dice.pick("version", "version", "column", "column", "family-version", "family")) {
        case "version" -> delete.addColumn(family(), qualifier(), Words.timestamp(dice, tick));
        case "column" -> delete.addColumns(family(), qualifier(), Words.timestamp(dice, tick));
        case "family-version" -> delete.addFamilyVersion(family(), Words.timestamp(dice, tick));
        default -> delete.addFamily(family(), Words.timestamp(dice, tick));
      }
    } while (severalMarkers() && dice.oneIn(4));
    return delete;
  }

  /** Draws a delete that the server stamps. Send it between two pauses, so that it has a millisecond to itself. */
  Delete stampedDelete(byte[] row) {
    Delete delete = new Delete(row);
    dice.say("delete");
    if (dice.oneIn(4, "all-counters")) return delete.addFamily(Bytes.toBytes(Words.STAMPED));
    dice.say("latest");
    return delete.addColumn(family(), qualifier());
  }

  static void pause() {
    for (long until = System.currentTimeMillis() + 3; System.currentTimeMillis() < until; ) LockSupport.parkNanos(1_000_000);
  }

  /** Now and then it meets an appended value, which is not a number. */
  Increment increment(byte[] row) {
    dice.say("increment");
    Increment increment = new Increment(row);
    increment.addColumn(Bytes.toBytes(Words.STAMPED), dice.bytes(Words.COUNTER, Words.COUNTER, "s"), dice.between(-2, 5));
    if (dice.oneIn(4)) increment.addColumn(Bytes.toBytes(Words.STAMPED), dice.quote("d"), dice.between(0, 2));
    return increment.setReturnResults(!dice.oneIn(8, "no-result"));
  }

  Append append(byte[] row) {
    dice.say("append");
    return new Append(row).addColumn(Bytes.toBytes(Words.STAMPED), dice.bytes("s", "t"), dice.bytes(Words.VALUES))
        .setReturnResults(!dice.oneIn(8, "no-result"));
  }

  Mutation putOrDelete(byte[] row) {
    return dice.oneIn(3) ? delete(row) : put(row);
  }

  RowMutations rowMutations(byte[] row) throws IOException {
    dice.say("atomically {");
    RowMutations all = new RowMutations(row);
    all.add(putOrDelete(row));
    while (dice.below(3) > 0) all.add(severalMarkers() ? putOrDelete(row) : put(row));
    if (dice.oneIn(4)) all.add(dice.oneIn(2) ? append(row) : increment(row));
    dice.say("}");
    return all;
  }

  CheckAndMutate checkAndMutate(byte[] row) throws IOException {
    CheckAndMutate.Builder check = CheckAndMutate.newBuilder(row);
    dice.say("if");
    switch (dice.pick("absent", "value", "value", "filter")) {
      case "absent" -> check.ifNotExists(family(), qualifier());
      case "value" -> check.ifMatches(family(), qualifier(), dice.pick(Filters.OPERATORS), dice.bytes(Words.VALUES));
      default -> check.ifMatches(new Filters(dice, tick, false).condition());
    }
    if (dice.oneIn(6, "time")) {
      long[] range = Words.timeRange(dice, tick);
      check.timeRange(TimeRange.between(range[0], range[1]));
    }
    dice.say("then");
    Writes then = new Writes(dice, tick, style, true);
    return switch (dice.below(7)) {
      case 0, 1, 2 -> check.build(then.put(row));
      case 3 -> check.build(then.delete(row));
      case 4 -> check.build(then.increment(row));
      case 5 -> check.build(then.append(row));
      default -> check.build(then.rowMutations(row));
    };
  }
}
