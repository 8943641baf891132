import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.protobuf.generated.ClientProtos.MutationProto.MutationType;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos.*;
import org.apache.hadoop.hbase.util.Bytes;

/** Uses the table t through each cell codec and compressor. The argument is ZooKeeper's address. */
public class Codecs {
  static final byte[] FAMILY = Bytes.toBytes("f"), COLUMN = Bytes.toBytes("q");

  static void check(Table table, String name) throws Throwable {
    byte[] first = Bytes.toBytes(name + " 1"), second = Bytes.toBytes(name + " 2"), value = Bytes.toBytes(name.repeat(10_000));
    table.put(List.of(new Put(first).addColumn(FAMILY, COLUMN, value)));
    var rows = MutateRowsRequest.newBuilder()
        .addMutationRequest(ProtobufUtil.toMutation(MutationType.PUT, new Put(second).addColumn(FAMILY, COLUMN, value))).build();
    Map<byte[], MutateRowsResponse> replies = table.batchCoprocessorService(
        MultiRowMutationService.getDescriptor().findMethodByName("MutateRows"), rows, second, second, MutateRowsResponse.getDefaultInstance());
    Result[] scanned = table.getScanner(new Scan().withStartRow(first).withStopRow(second, true)).next(3);
    Result appended = table.append(new Append(first).addColumn(FAMILY, FAMILY, value));
    for (Result result : List.of(table.get(new Get(second)), table.get(List.of(new Get(first), new Get(second)))[1], scanned[0], scanned[1], appended)) {
      if (!Bytes.equals(result.value(), value) || replies.size() != 1) throw new AssertionError(name + ": got " + result);
    }
  }

  public static void main(String[] arguments) throws Throwable {
    for (String codec : List.of("", "KeyValueCodec", "KeyValueCodecWithTags", "CellCodec", "CellCodecWithTags")) {
      for (String compressor : List.of("", "GzipCodec", "DefaultCodec", "SnappyCodec")) {
        Configuration configuration = HBaseConfiguration.create();
        configuration.set("hbase.zookeeper.quorum", arguments[0]);
        configuration.setInt("hbase.client.retries.number", 1);
        configuration.set("hbase.client.default.rpc.codec", codec.isEmpty() ? "" : "org.apache.hadoop.hbase.codec." + codec);
        if (!compressor.isEmpty()) configuration.set("hbase.client.rpc.compressor", "org.apache.hadoop.io.compress." + compressor);
        try (Connection connection = ConnectionFactory.createConnection(configuration)) {
          check(connection.getTable(TableName.valueOf("t")), codec + "/" + compressor);
        }
      }
    }
  }
}
