import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/** Creates a table, writes a value and reads it back. The argument is the ZooKeeper address. */
public class Whales {
  public static void main(String[] args) throws Exception {
    Configuration configuration = HBaseConfiguration.create();
    configuration.set("hbase.zookeeper.quorum", args.length > 0 ? args[0] : "localhost:2181");
    TableName name = TableName.valueOf("whales");
    byte[] row = Bytes.toBytes("minke"), info = Bytes.toBytes("info"), metres = Bytes.toBytes("metres");
    try (Connection connection = ConnectionFactory.createConnection(configuration);
        Admin admin = connection.getAdmin();
        Table table = connection.getTable(name)) {
      admin.createTable(TableDescriptorBuilder.newBuilder(name).setColumnFamily(ColumnFamilyDescriptorBuilder.of(info)).build());
      table.put(new Put(row).addColumn(info, metres, Bytes.toBytes("10")));
      System.out.println(Bytes.toString(table.get(new Get(row)).getValue(info, metres)));
    }
  }
}
