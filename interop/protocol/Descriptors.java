import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.*;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hbase.thirdparty.com.google.protobuf.Descriptors.FileDescriptor;

/** Writes the protobuf descriptors in HBase's jars to the file named by its argument. */
public class Descriptors {
  static final FileDescriptorSet.Builder files = FileDescriptorSet.newBuilder();

  static void add(FileDescriptor file) {
    if (!files.getFileList().contains(file.toProto())) {
      files.addFile(file.toProto());
      file.getDependencies().forEach(Descriptors::add);
    }
  }

  public static void main(String[] arguments) throws Exception {
    List.of(MasterProtos.getDescriptor(), AdminProtos.getDescriptor(), RPCProtos.getDescriptor(), RegistryProtos.getDescriptor(),
        ZooKeeperProtos.getDescriptor(), HFileProtos.getDescriptor()).forEach(Descriptors::add);
    // Endpoints are built with the protobuf that is not shaded.
    files.addFile(FileDescriptorProto.parseFrom(MultiRowMutationProtos.getDescriptor().toProto().toByteArray()));
    Files.write(Path.of(arguments[0]), files.build().toByteArray());
  }
}
