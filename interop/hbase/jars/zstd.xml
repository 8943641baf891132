<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>reference</groupId><artifactId>zstd</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    <!-- HBase's own codec, which adds Hadoop's block framing. -->
    <dependency>
      <groupId>org.apache.hbase</groupId><artifactId>hbase-compression-zstd</artifactId><version>2.6.4-hadoop3</version>
      <exclusions><exclusion><groupId>org.apache.hbase</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
  </dependencies>
</project>
