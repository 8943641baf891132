import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.stumbleupon.async.Deferred;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.hbase.async.*;

/** Does with asynchbase what OpenTSDB does, on the table t, which is split at m. The argument is ZooKeeper's address. */
public class AsyncHBase {
  static final long WAIT = 20_000;
  static final byte[] TABLE = bytes("t"), FAMILY = bytes("f"), COLUMN = bytes("q");
  static HBaseClient client;

  static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }

  static void expect(String what, Object got, Object want) {
    if (!got.equals(want)) throw new AssertionError(what + ": got " + got + ", want " + want);
  }

  static String value(String row) throws Exception {
    List<KeyValue> cells = client.get(new GetRequest(TABLE, bytes(row))).join(WAIT);
    return cells.isEmpty() ? "absent" : new String(cells.get(0).value(), ISO_8859_1);
  }

  static List<String> scan(Consumer<Scanner> setUp) throws Exception {
    Scanner scanner = client.newScanner(TABLE);
    scanner.setMaxNumRows(2);
    setUp.accept(scanner);
    List<String> keys = new ArrayList<>();
    for (ArrayList<ArrayList<KeyValue>> rows; (rows = scanner.nextRows().join(WAIT)) != null;) {
      rows.forEach(row -> keys.add(new String(row.get(0).key(), ISO_8859_1)));
    }
    scanner.close().join(WAIT);
    return keys;
  }

  static void check() throws Exception {
    client.ensureTableFamilyExists(TABLE, FAMILY).join(WAIT);
    List<String> rows = List.of("a\0\n1", "a\u00ff\n2", "b\0\n1", "x\0\n1", "x\u00ff\n2");
    List<Deferred<Object>> puts = new ArrayList<>();
    rows.forEach(row -> puts.add(client.put(new PutRequest(TABLE, bytes(row), FAMILY, COLUMN, bytes("v")))));
    Deferred.group(puts).join(WAIT);

    expect("scan", scan(scanner -> {}), rows);
    expect("regex", scan(scanner -> scanner.setKeyRegexp("(?s)^.\\Q\u00ff\\E.{2}$", ISO_8859_1)), List.of(rows.get(1), rows.get(4)));
    var pattern = new FuzzyRowFilter.FuzzyFilterPair(bytes("\0\0\n1"), new byte[] {1, 0, 0, 0});
    expect("fuzzy", scan(scanner -> scanner.setFilter(new FuzzyRowFilter(List.of(pattern)))), List.of(rows.get(0), rows.get(2), rows.get(3)));
    expect("scanners opened", client.stats().scannersOpened(), 6L);

    client.atomicIncrement(new AtomicIncrementRequest(TABLE, bytes("id"), FAMILY, COLUMN, 2)).join(WAIT);
    expect("increment", client.atomicIncrement(new AtomicIncrementRequest(TABLE, bytes("id"), FAMILY, COLUMN)).join(WAIT), 3L);
    for (boolean first : List.of(true, false)) {
      expect("create", client.atomicCreate(new PutRequest(TABLE, bytes("name"), FAMILY, COLUMN, bytes("1"))).join(WAIT), first);
    }
    for (boolean withResult : List.of(true, false)) {
      AppendRequest append = new AppendRequest(TABLE, bytes("name"), FAMILY, COLUMN, bytes("+"));
      append.returnResult(withResult);
      client.append(append).join(WAIT);
    }
    expect("append", value("name"), "1++");
    client.delete(new DeleteRequest(TABLE, bytes("name"))).join(WAIT);
    expect("delete", value("name"), "absent");

    var batch = client.get(List.of(new GetRequest(TABLE, bytes(rows.get(0))), new GetRequest(TABLE, bytes(rows.get(2))))).join(WAIT);
    expect("batch of gets", batch.stream().map(result -> result.getCells().size()).toList(), List.of(1, 1));
  }

  public static void main(String[] arguments) {
    client = new HBaseClient(arguments[0]);
    try {
      check();
    } catch (Exception | AssertionError failure) {
      failure.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }
}
