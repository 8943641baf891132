"""Writes and reads a table through Thrift 1. The optional argument is the port."""

import sys

import happybase

port = int(sys.argv[1]) if len(sys.argv) > 1 else 9090
connection = happybase.Connection("127.0.0.1", port)
connection.create_table("whales", {"info": {}})
whales = connection.table("whales")

with whales.batch() as batch:
    batch.put(b"blue", {b"info:metres": b"30"})
    batch.put(b"minke", {b"info:metres": b"10"})

print(whales.row(b"minke"))
for key, columns in whales.scan(filter=b"ValueFilter(=, 'binary:30')"):
    print(key, columns)

connection.delete_table("whales", disable=True)
