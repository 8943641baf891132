import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression.Algorithm;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Tables DIR: fills HBase with tables to migrate, each with a snapshot of its own name. Compactions are off,
 * so that the snapshots list references, links, and references to links.
 */
public class Tables {
  static final Configuration conf = HBaseConfiguration.create();
  static final String[] FAMILIES = {"a", "b", "c", "d", "e"};
  static final Random random = new Random(1);
  static Connection connection;
  static Admin admin;

  public static void main(String[] args) throws Exception {
    connection = ConnectionFactory.createConnection(conf);
    admin = connection.getAdmin();
    admin.compactionSwitch(false, List.of());
    admin.createNamespace(NamespaceDescriptor.create("shop").build());
    TableName orders = TableName.valueOf("shop:orders.v1"), clone = TableName.valueOf("clone");
    admin.createTable(TableDescriptorBuilder.newBuilder(orders).setValue("owner", "sales").setColumnFamilies(List.of(
        family("a", Algorithm.NONE, DataBlockEncoding.NONE).build(),
        family("b", Algorithm.GZ, DataBlockEncoding.PREFIX).setBloomFilterType(BloomType.ROWCOL).build(),
        family("c", Algorithm.SNAPPY, DataBlockEncoding.FAST_DIFF).setKeepDeletedCells(KeepDeletedCells.TRUE).build(),
        family("d", Algorithm.LZ4, DataBlockEncoding.DIFF).setCompressTags(true).build(),
        family("e", Algorithm.NONE, DataBlockEncoding.ROW_INDEX_V1).setMaxVersions(1).build())).build(), new byte[][] {row(500)});
    write(orders);
    bulkLoad(orders, new File(args[0], "bulk"));
    write(orders);
    split(orders, 250);
    write(orders);
    admin.snapshot("orders", orders);

    admin.cloneSnapshot("orders", clone);
    write(clone);
    split(clone, 750);
    write(clone);
    admin.snapshot("clone", clone);

    // A table that is dropped leaves its snapshot's files in the archive.
    TableName dropped = TableName.valueOf("dropped"), mob = TableName.valueOf("mob");
    admin.createTable(TableDescriptorBuilder.newBuilder(dropped).setColumnFamily(ColumnFamilyDescriptorBuilder.of("a")).build());
    connection.getTable(dropped).put(new Put(row(1)).addColumn(Bytes.toBytes("a"), row(2), 3, row(4)));
    admin.disableTable(dropped);
    admin.snapshot("dropped", dropped);
    admin.deleteTable(dropped);

    admin.createTable(TableDescriptorBuilder.newBuilder(mob)
        .setColumnFamily(ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes("a")).setMobEnabled(true).setMobThreshold(10).build()).build());
    connection.getTable(mob).put(new Put(row(1)).addColumn(Bytes.toBytes("a"), row(2), 3, new byte[5000]));
    admin.snapshot("mob", mob);
    connection.close();
  }

  static ColumnFamilyDescriptorBuilder family(String name, Algorithm compression, DataBlockEncoding encoding) {
    return ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(name)).setCompressionType(compression)
        .setDataBlockEncoding(encoding).setMaxVersions(3).setBlocksize(2048);
  }

  static byte[] row(int number) {
    return Bytes.toBytes(String.format("row%03d", number));
  }

  /** Writes and flushes. Timestamps are few, so that files have equal keys and their order matters. */
  static void write(TableName name) throws Exception {
    List<Row> changes = new ArrayList<>();
    for (int i = 0; i < 4000; i++) {
      byte[] row = row(random.nextInt(200) * 5), family = Bytes.toBytes(FAMILIES[random.nextInt(5)]), qualifier = {(byte) random.nextInt(2)};
      long time = 1 + random.nextInt(6);
      Put put = new Put(row).addColumn(family, qualifier, time, Bytes.toBytes(random.nextLong()));
      changes.add(switch (random.nextInt(60)) {
        case 0 -> new Delete(row).addColumn(family, qualifier, time);
        case 1 -> new Delete(row).addColumns(family, qualifier, time);
        case 2 -> new Delete(row).addFamily(family, time);
        case 3 -> new Delete(row).addFamilyVersion(family, time);
        case 4, 5 -> put.setTTL(1L << 50);
        default -> put;
      });
    }
    try (Table table = connection.getTable(name)) {
      table.batch(changes, new Object[changes.size()]);
    }
    admin.flush(name);
  }

  static void bulkLoad(TableName name, File folder) throws Exception {
    Path path = new Path(new File(folder, "a/cells").toURI());
    try (HFile.Writer writer = HFile.getWriterFactoryNoCache(conf).withPath(FileSystem.getLocal(conf).getRawFileSystem(), path)
        .withFileContext(new HFileContextBuilder().build()).create()) {
      for (int i = 0; i < 500; i += 5) {
        writer.append(new KeyValue(row(i), Bytes.toBytes("a"), new byte[] {0}, 6, Bytes.toBytes("bulk")));
      }
    }
    BulkLoadHFiles.create(conf).bulkLoad(name, Map.of(Bytes.toBytes("a"), List.of(path)));
  }

  static void split(TableName name, int at) throws Exception {
    admin.splitRegionAsync(connection.getRegionLocator(name).getRegionLocation(row(at), true).getRegion().getRegionName(), row(at)).get();
  }
}
