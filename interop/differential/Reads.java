package differential;

import java.io.IOException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Query;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.util.Bytes;

/** Draws gets and scans. */
record Reads(Dice dice, int tick, Schema.Style style) {
  Get get(byte[] row, boolean mayFilter) throws IOException {
    dice.say("get");
    Get get = new Get(row);
    if (dice.oneIn(2)) columns(get::addFamily, get::addColumn, true);
    if (dice.oneIn(2, "versions")) get.readVersions(dice.pick(1000, 2, 3));
    if (dice.oneIn(4, "time")) {
      long[] range = Words.timeRange(dice, tick);
      get.setTimeRange(range[0], range[1]);
    }
    familyTime(get);
    if (dice.oneIn(10, "store-limit")) get.setMaxResultsPerColumnFamily(dice.between(1, 3));
    if (dice.oneIn(10, "store-offset")) get.setRowOffsetPerColumnFamily(dice.between(1, 3));
    if (mayFilter && dice.oneIn(2, "filter")) get.setFilter(new Filters(dice, tick, false).tree(style, get.getFamilyMap(), false));
    return get.setCheckExistenceOnly(dice.oneIn(15, "existence-only"));
  }

  Scan scan() throws IOException {
    dice.say("scan");
    Scan scan = whole().setReversed(dice.oneIn(4, "reversed"));
    bounds(scan);
    if (style != Schema.Style.EMPTY_QUALIFIER && dice.oneIn(8, "raw")) raw(scan);
    // A raw scan that names a column is an error.
    if (dice.oneIn(scan.isRaw() ? 20 : 2)) columns(scan::addFamily, scan::addColumn, !scan.isRaw());
    if (dice.oneIn(2, "versions")) scan.readVersions(dice.pick(1000, 2, 3));
    if (dice.oneIn(4, "time")) {
      long[] range = Words.timeRange(dice, tick);
      scan.setTimeRange(range[0], range[1]);
    }
    familyTime(scan);
    if (dice.below(3) > 0) {
      dice.say("filter");
      scan.setFilter(new Filters(dice, tick, scan.isReversed()).tree(style, scan.getFamilyMap(), scan.isRaw()));
      if (!scan.isReversed()) scan.setLoadColumnFamiliesOnDemand(dice.oneIn(2, "on-demand"));
    }
    paging(scan);
    return scan;
  }

  /** Everything that is visible, or everything that is stored. */
  static Scan dump(boolean raw) {
    Scan scan = whole().readAllVersions();
    if (raw) raw(scan);
    return scan;
  }

  /** Without a fixed read type, HBase ends a reply once it has read a few blocks. */
  private static Scan whole() {
    return new Scan().setReadType(Scan.ReadType.PREAD).setLoadColumnFamiliesOnDemand(false);
  }

  /** How many stamped versions are stored depends on timing. */
  private static void raw(Scan scan) {
    scan.setRaw(true);
    for (String family : Words.FAMILIES) scan.addFamily(Bytes.toBytes(family));
  }

  private void bounds(Scan scan) {
    int low = dice.below(Words.BOUNDS.length);
    int high = low + dice.below(Words.BOUNDS.length - low);
    if (dice.oneIn(2, "from")) scan.withStartRow(dice.quote(Words.BOUNDS[scan.isReversed() ? high : low]), !dice.oneIn(3, "exclusive"));
    if (dice.oneIn(2, "to")) scan.withStopRow(dice.quote(Words.BOUNDS[scan.isReversed() ? low : high]), dice.oneIn(3, "inclusive"));
  }

  private void columns(Consumer<byte[]> addFamily, BiConsumer<byte[], byte[]> addColumn, boolean orStamped) {
    do {
      if (orStamped && dice.oneIn(8, "family")) addFamily.accept(dice.quote(Words.STAMPED));
      else if (dice.oneIn(3, "family")) addFamily.accept(Words.family(dice));
      else addColumn.accept(Words.family(dice), dice.bytes(Words.QUALIFIERS));
    } while (dice.below(3) > 0);
  }

  private void familyTime(Query query) {
    if (!dice.oneIn(12, "family-time")) return;
    byte[] family = dice.bytes(Words.FAMILIES);
    long[] range = Words.timeRange(dice, tick);
    query.setColumnFamilyTimeRange(family, range[0], range[1]);
  }

  private void paging(Scan scan) {
    if (dice.oneIn(6, "limit")) scan.setLimit(dice.between(1, 5));
    if (dice.oneIn(12, "caching")) scan.setCaching(dice.between(3, 9));
    // Where a size ends a reply depends on HBase's memory layout, and filters and store limits can tell.
    if (!scan.hasFilter() && !scan.isRaw() && dice.oneIn(15, "max-size")) {
      scan.setMaxResultSize(dice.pick(3000, 800));
      return;
    }
    if (dice.oneIn(10, "store-limit")) scan.setMaxResultsPerColumnFamily(dice.between(1, 3));
    if (dice.oneIn(10, "store-offset")) scan.setRowOffsetPerColumnFamily(dice.between(1, 3));
    if (!(scan.hasFilter() && scan.getFilter().hasFilterRow()) && dice.oneIn(8, "batch")) scan.setBatch(dice.between(1, 5));
  }
}
