// The structures of Thrift 1. Its methods are listed in ../one.go, and rows are written straight from their cells.

struct ColumnDescriptor {
  1: binary name
  2: i32 maxVersions = 3
  3: string compression = "NONE"
  4: bool inMemory
  5: string bloomFilterType = "NONE"
  6: i32 bloomFilterVectorSize
  7: i32 bloomFilterNbHashes
  8: bool blockCacheEnabled
  9: i32 timeToLive = 0x7fffffff
}

struct Region {
  1: binary startKey
  2: binary endKey
  3: i64 id
  4: binary name
  5: i8 version
  6: optional binary serverName
  7: i32 port
}

struct Mutation {
  1: bool isDelete
  2: binary column
  3: binary value
  4: bool writeToWAL = true
}

struct BatchMutation {
  1: binary row
  2: list<Mutation> mutations
}

struct Increment {
  1: binary table
  2: binary row
  3: binary column
  4: i64 amount
}

struct Append {
  1: binary table
  2: binary row
  3: list<binary> columns
  4: list<binary> values
}

struct Scan {
  1: binary startRow
  2: binary stopRow
  3: i64 timestamp = 0x7fffffffffffffff
  4: list<binary> columns
  5: i32 caching
  6: binary filterString
  7: i32 batchSize
  8: bool sortColumns
  9: bool reversed
  10: bool cacheBlocks = true
}
