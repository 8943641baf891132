package differential;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.ipc.RemoteWithExtrasException;
import org.apache.hadoop.hbase.util.Bytes;

/** What a call gave, as lines that two correct servers agree on: a line for each cell, flag and exception. */
final class Answer {
  final List<String> lines = new ArrayList<>();
  boolean timedOut;
  /** The message of an exception. It is shown, but not compared. */
  String detail = "";

  void add(Object outcome) {
    if (outcome instanceof Result result) {
      if (result.getExists() != null) lines.add("exists " + result.getExists());
      if (!result.isEmpty()) for (Cell cell : result.rawCells()) lines.add(text(cell));
      lines.add(";");
    } else if (outcome instanceof CheckAndMutateResult checked) {
      lines.add(checked.isSuccess() ? "applied" : "not applied");
      add(checked.getResult());
    } else if (outcome instanceof RetriesExhaustedWithDetailsException failures) {
      failures.getCauses().forEach(this::add);
    } else if (outcome instanceof Throwable failure) {
      lines.add(failure instanceof RemoteWithExtrasException remote ? remote.getClassName() : failure.getClass().getName());
      detail = String.valueOf(failure.getMessage()).lines().findFirst().orElse("");
      for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
        timedOut |= cause.toString().contains("TimeoutException");
      }
    } else {
      lines.add(String.valueOf(outcome));
    }
  }

  private static String text(Cell cell) {
    long timestamp = cell.getTimestamp();
    boolean explicit = timestamp % Dice.TICK == 0;
    return "'" + Bytes.toStringBinary(CellUtil.cloneRow(cell)) + "' " + Bytes.toStringBinary(CellUtil.cloneFamily(cell)) + ":"
        + Bytes.toStringBinary(CellUtil.cloneQualifier(cell)) + "@" + (explicit ? timestamp / Dice.TICK : "now")
        + (cell.getType() == Cell.Type.Put ? "=" : " " + cell.getType() + " ") + Bytes.toStringBinary(CellUtil.cloneValue(cell));
  }

  /** Returns the index of the first line that differs, or -1. */
  int mismatch(Answer other) {
    if (lines.equals(other.lines)) return -1;
    int at = 0;
    while (at < lines.size() && at < other.lines.size() && lines.get(at).equals(other.lines.get(at))) at++;
    return at;
  }

  /** Shows a few lines around one. */
  String around(int at) {
    int from = Math.max(0, at - 2);
    int to = Math.min(lines.size(), at + 6);
    return (from > 0 ? "... " : "") + String.join("  ", lines.subList(from, to)) + (to < lines.size() ? " ..." : "")
        + (detail.isEmpty() ? "" : " (" + detail + ")");
  }
}
