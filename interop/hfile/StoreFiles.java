import com.github.luben.zstd.ZstdInputStream;
import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.io.compress.Compression.Algorithm;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.CacheConfig;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.HStoreFile;
import org.apache.hadoop.hbase.regionserver.StoreFileInfo;
import org.apache.hadoop.hbase.regionserver.StoreFileReader;
import org.apache.hadoop.hbase.regionserver.StoreFileScanner;
import org.apache.hadoop.hbase.regionserver.StoreFileWriter;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.ChecksumType;
import org.apache.hadoop.io.compress.CompressionInputStream;
import org.apache.hadoop.io.compress.CompressionOutputStream;
import org.apache.hadoop.io.compress.Compressor;
import org.apache.hadoop.io.compress.Decompressor;
import org.apache.hadoop.io.compress.DefaultCodec;

/**
 * StoreFiles DIR: checks with HBase's reader that each file in DIR/minke holds the cells of DIR/cells, and writes
 * them to DIR/hbase with HBase's writer. A file is named COMPRESSION-ENCODING-BLOOM-CELLS, where CELLS is full,
 * bare (no tags or sequence numbers) or none.
 */
public class StoreFiles {
  static final Configuration conf = HBaseConfiguration.create();
  static FileSystem fs;

  public static void main(String[] args) throws Exception {
    conf.setInt("hfile.index.block.max.size", 256);
    conf.setInt("io.storefile.bloom.block.size", 256);
    conf.setInt("RowPrefixBloomFilter.prefix_length", 5);
    Thread.currentThread().setContextClassLoader(StoreFiles.class.getClassLoader());
    useZstd(BareZstd.class.getName());
    fs = FileSystem.getLocal(conf).getRawFileSystem();
    File folder = new File(args[0]);
    for (File file : new File(folder, "minke").listFiles()) {
      String[] name = file.getName().split("-");
      List<KeyValue> cells = load(new File(folder, "cells/" + name[3]));
      try {
        check(file, BloomType.valueOf(name[2]), cells);
      } catch (Throwable e) {
        throw new AssertionError(file.getName(), e);
      }
      write(folder, file.getName(), cells);
    }
    List<KeyValue> cells = load(new File(folder, "cells/full"));
    useZstd("org.apache.hadoop.hbase.io.compress.zstd.ZstdCodec");
    write(folder, "ZSTD-NONE-ROW-full-framed", cells);
  }

  /** Stands in for Hadoop's ZStandardCodec, which needs a native Hadoop: the same frames, from the same libzstd. */
  public static class BareZstd extends DefaultCodec {
    @Override
    public CompressionInputStream createInputStream(InputStream packed, Decompressor unused) throws IOException {
      return new CompressionInputStream(new ZstdInputStream(packed)) {
        @Override public int read() throws IOException { return in.read(); }
        @Override public int read(byte[] bytes, int offset, int length) throws IOException { return in.read(bytes, offset, length); }
        @Override public void resetState() {}
      };
    }

    @Override
    public CompressionOutputStream createOutputStream(OutputStream packed, Compressor unused) throws IOException {
      ZstdOutputStream frames = new ZstdOutputStream(packed).setCloseFrameOnFlush(true);
      return new CompressionOutputStream(packed) {
        @Override public void write(int b) throws IOException { frames.write(b); }
        @Override public void write(byte[] bytes, int offset, int length) throws IOException { frames.write(bytes, offset, length); }
        @Override public void finish() throws IOException { frames.flush(); }
        @Override public void resetState() {}
      };
    }
  }

  static void useZstd(String codec) {
    conf.set("hbase.io.compress.zstd.codec", codec);
    Algorithm.ZSTD.reload(conf);
  }

  static List<KeyValue> load(File file) throws Exception {
    List<KeyValue> cells = new ArrayList<>();
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(Files.readAllBytes(file.toPath())))) {
      while (in.available() > 0) {
        byte[] bytes = in.readNBytes(in.readInt());
        KeyValue cell = new KeyValue(bytes, 0, bytes.length);
        cell.setSequenceId(in.readLong());
        cells.add(cell);
      }
    }
    return cells;
  }

  static void write(File folder, String fileName, List<KeyValue> cells) throws Exception {
    String[] name = fileName.split("-");
    boolean full = name[3].equals("full");
    DataBlockEncoding encoding = DataBlockEncoding.valueOf(name[1]);
    var context = new HFileContextBuilder().withCompression(Algorithm.valueOf(name[0])).withDataBlockEncoding(encoding)
        .withBlockSize(name[2].equals("NONE") ? 600_000 : 1024).withIncludesTags(full).withIncludesMvcc(full)
        .withCompressTags(full && encoding != DataBlockEncoding.NONE)
        .withChecksumType(ChecksumType.values()[encoding.ordinal() % 3]).withBytesPerCheckSum(700).build();
    StoreFileWriter writer = new StoreFileWriter.Builder(conf, CacheConfig.DISABLED, fs).withFilePath(new Path(folder + "/hbase/" + fileName))
        .withBloomType(BloomType.valueOf(name[2])).withMaxKeyCount(cells.size() + 1).withFileContext(context).build();
    for (KeyValue cell : cells) {
      writer.append(cell);
    }
    writer.appendMetadata(1L << 50, true);
    writer.close();
  }

  static void check(File file, BloomType bloom, List<KeyValue> cells) throws Exception {
    // HBase opens a store file only under a name of hex digits.
    File linked = new File(file.getParentFile().getParentFile(), Integer.toHexString(file.getName().hashCode()));
    Files.createLink(linked.toPath(), file.toPath());
    HStoreFile store = new HStoreFile(StoreFileInfo.createStoreFileInfoForHFile(conf, fs, new Path(linked.getPath()), true), bloom, CacheConfig.DISABLED);
    store.initReader();
    StoreFileReader reader = store.getReader();
    expect(reader.getEntries() == cells.size() && store.getMaxSequenceId() == 1L << 50 && store.isMajorCompactionResult(), "file info");
    StoreFileScanner scanner = store.getPreadScanner(false, Long.MAX_VALUE, 0, false);
    scanner.seek(KeyValue.LOWESTKEY);
    for (KeyValue cell : cells) {
      same(cell, scanner.next());
    }
    expect(scanner.next() == null, "the end");
    if (!cells.isEmpty()) {
      expect(reader.getBloomFilterType() == bloom, "bloom type");
      expect(CellUtil.equals(reader.getLastKey().get(), cells.get(cells.size() - 1)), "last key");
      expect(reader.midKey().isPresent(), "middle key");
      checkSeeks(scanner, cells);
      checkBlooms(reader, bloom, cells);
    }
    scanner.close();
    store.closeStoreFile(true);
  }

  static void checkSeeks(StoreFileScanner scanner, List<KeyValue> cells) throws Exception {
    KeyValue rowStart = cells.get(0);
    for (int i = 1; i < cells.size(); i++) {
      KeyValue cell = cells.get(i);
      if (i % 23 == 0 && PrivateCellUtil.compareKeyIgnoresMvcc(CellComparator.getInstance(), cells.get(i - 1), cell) != 0) {
        scanner.seek(cell);
        same(cell, scanner.peek());
      }
      if (!CellUtil.matchingRows(rowStart, cell)) {
        if (i % 11 == 0) {
          scanner.seek(PrivateCellUtil.createFirstOnRow(cell));
          same(cell, scanner.peek());
          scanner.seekToPreviousRow(cell);
          same(rowStart, scanner.peek());
        }
        rowStart = cell;
      }
    }
  }

  static void checkBlooms(StoreFileReader reader, BloomType bloom, List<KeyValue> cells) throws Exception {
    var passes = StoreFileReader.class.getDeclaredMethod("passesBloomFilter", Scan.class, java.util.SortedSet.class);
    passes.setAccessible(true);
    int asked = 0, absentPassed = 0;
    for (int i = 0; i < cells.size(); i += 3, asked++) {
      KeyValue cell = cells.get(i);
      byte[] row = CellUtil.cloneRow(cell);
      TreeSet<byte[]> columns = new TreeSet<>(Bytes.BYTES_COMPARATOR);
      columns.add(CellUtil.cloneQualifier(cell));
      expect(bloom == BloomType.NONE || (boolean) passes.invoke(reader, new Scan(new Get(row)), columns), "bloom for " + cell);
      if (PrivateCellUtil.isDeleteFamily(cell) || PrivateCellUtil.isDeleteFamilyVersion(cell)) {
        expect(reader.passesDeleteFamilyBloomFilter(row, 0, row.length), "delete-family bloom for " + cell);
      }
      row[2] = '#';
      absentPassed += bloom != BloomType.NONE && (boolean) passes.invoke(reader, new Scan(new Get(row)), columns) ? 1 : 0;
    }
    expect(absentPassed < asked / 10, absentPassed + " absent rows of " + asked + " passed the bloom");
  }

  static void same(KeyValue want, Cell got) {
    expect(got != null && CellUtil.equals(want, got) && CellUtil.matchingValue(want, got) && want.getSequenceId() == got.getSequenceId()
        && Arrays.equals(PrivateCellUtil.cloneTags(want), PrivateCellUtil.cloneTags(got)), want + ", got " + got);
  }

  static void expect(boolean holds, String what) {
    if (!holds) {
      throw new AssertionError("wrong: " + what);
    }
  }
}
